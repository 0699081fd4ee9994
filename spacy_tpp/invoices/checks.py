"""The checks of an invoice other than its sums."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from ..document.invoices import FIELD_TYPES
from ..document.known_values import normalize_text
from .candidates import Proposal
from .texts import check_iban, check_tax_id


def check_fields(
    fields: Mapping[str, Proposal], embedded_invoices: Sequence[Mapping[str, Sequence[str]]]
) -> dict[str, bool | None]:
    """Return the result of each check, or None if `fields` lack the values for it."""
    values = {name: proposal.value for name, proposal in fields.items()}
    issue_date, due_date = values.get("issue_date"), values.get("due_date")
    tax_ids = [values[name] for name in ("seller_tax_id", "buyer_tax_id") if name in values]
    matches = [_match_embedded_invoice(values, embedded) for embedded in embedded_invoices]
    return {
        "dates": issue_date <= due_date if issue_date and due_date else None,
        "iban": check_iban(values["iban"]) if "iban" in values else None,
        "tax_ids": _combine_results(map(check_tax_id, tax_ids)),
        "embedded_xml": True if True in matches else _combine_results(matches),
    }


def _match_embedded_invoice(
    values: Mapping[str, object], embedded: Mapping[str, Sequence[str]]
) -> bool | None:
    return _combine_results(
        any(_match_value(name, values[name], text) for text in texts)
        for name, texts in embedded.items()
        if name in values
    )


def _match_value(name: str, printed: object, expected: str) -> bool:
    if FIELD_TYPES[name] is Decimal:
        # A credit note has positive amounts in XML, whichever sign it prints.
        return abs(Decimal(str(printed))) == abs(Decimal(expected))
    actual = normalize_text(str(printed))
    if name == "seller_name":
        return actual in normalize_text(expected) or normalize_text(expected) in actual
    return actual == normalize_text(expected)


def _combine_results(results: Iterable[bool | None]) -> bool | None:
    known_results = [result for result in results if result is not None]
    return all(known_results) if known_results else None
