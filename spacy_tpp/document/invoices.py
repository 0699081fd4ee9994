"""The invoices of a Doc, stored in the attrs of `doc.spans["tpp_invoices"]`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..values.parsing import Conventions
from .entities import (
    SPANS_KEY,
    Entity,
    TokenPath,
    build_entities,
    read_entities,
    set_paths,
    set_spans_key,
)
from .storage import get_group_attrs, set_group

INVOICES_KEY = "tpp_invoices"
EMBEDDED_KEY = "tpp_einvoice"

# The type of each field's value, in the order of the output columns.
FIELD_TYPES: dict[str, type] = {
    "number": str,
    "issue_date": date,
    "due_date": date,
    "order_number": str,
    "seller_name": str,
    "seller_address": str,
    "seller_tax_id": str,
    "buyer_name": str,
    "buyer_address": str,
    "buyer_tax_id": str,
    "iban": str,
    "currency": str,
    "net_total": Decimal,
    "tax_total": Decimal,
    "total": Decimal,
    "amount_due": Decimal,
}
LINE_TYPES: dict[str, type] = {
    "description": str,
    "code": str,
    "quantity": Decimal,
    "unit": str,
    "unit_price": Decimal,
    "tax_rate": Decimal,
    "amount": Decimal,
}
CHECK_NAMES = ("totals", "lines", "amount_due", "dates", "iban", "tax_ids", "embedded_xml")

# A verified invoice has these fields, and is confident of them and of its other totals.
_REQUIRED_FIELDS = ("number", "issue_date", "seller_name", "currency", "total")
_CONFIDENT_FIELDS = (*_REQUIRED_FIELDS, "net_total", "tax_total")
_MIN_VERIFIED_SCORE = 0.8
# Its other checks are advisory, since they concern none of these fields.
_REQUIRED_CHECKS = ("totals", "lines", "amount_due", "dates", "embedded_xml")


@dataclass(frozen=True)
class InvoiceValue[Value]:
    """A value that is printed on an invoice.

    Attributes:
        value: The text, date or number.
        text: The text as printed.
        score: The confidence, from 0 to 1.
        entity: Its entity in `doc._.entities`. Two fields can share one, such as a total and the
            currency beside it.
    """

    value: Value
    text: str
    score: float
    entity: Entity = field(repr=False)


@dataclass(frozen=True)
class InvoiceLine:
    """A line of an invoice. A missing value is None. `amount` is net where both are printed."""

    description: InvoiceValue[str] | None = None
    code: InvoiceValue[str] | None = None
    quantity: InvoiceValue[Decimal] | None = None
    unit: InvoiceValue[str] | None = None
    unit_price: InvoiceValue[Decimal] | None = None
    tax_rate: InvoiceValue[Decimal] | None = None
    amount: InvoiceValue[Decimal] | None = None


@dataclass(frozen=True)
class Invoice:
    """An invoice, credit note or till receipt. A field that was not found is None.

    Attributes:
        pages: Its page numbers, from 1.
        type: "invoice" or "credit_note".
        checks: Whether each check passed, or None if the values for it are not printed.
        lines: Its lines, in order.
        currency: The ISO 4217 code.
        total: The gross total.
    """

    pages: tuple[int, ...]
    type: str
    checks: Mapping[str, bool | None] = field(hash=False)
    lines: tuple[InvoiceLine, ...] = ()
    number: InvoiceValue[str] | None = None
    issue_date: InvoiceValue[date] | None = None
    due_date: InvoiceValue[date] | None = None
    order_number: InvoiceValue[str] | None = None
    seller_name: InvoiceValue[str] | None = None
    seller_address: InvoiceValue[str] | None = None
    seller_tax_id: InvoiceValue[str] | None = None
    buyer_name: InvoiceValue[str] | None = None
    buyer_address: InvoiceValue[str] | None = None
    buyer_tax_id: InvoiceValue[str] | None = None
    iban: InvoiceValue[str] | None = None
    currency: InvoiceValue[str] | None = None
    net_total: InvoiceValue[Decimal] | None = None
    tax_total: InvoiceValue[Decimal] | None = None
    total: InvoiceValue[Decimal] | None = None
    amount_due: InvoiceValue[Decimal] | None = None

    @property
    def problems(self) -> list[str]:
        """Why the invoice is not verified, such as "number missing" or "totals check failed"."""
        problems = [f"{name} missing" for name in _REQUIRED_FIELDS if not getattr(self, name)]
        problems += [
            f"{name} uncertain"
            for name in _CONFIDENT_FIELDS
            if (value := getattr(self, name)) and value.score < _MIN_VERIFIED_SCORE
        ]
        problems += [
            f"{name} check failed" for name in _REQUIRED_CHECKS if self.checks[name] is False
        ]
        if self.total and self.checks["totals"] is None and self.checks["lines"] is None:
            problems.append("no sum confirms the total")
        return problems

    @property
    def verified(self) -> bool:
        """Whether number, date, seller, currency and totals are confident and the checks hold."""
        return not self.problems


class StoredValue(NamedTuple):
    """An `InvoiceValue` as plain data.

    Attributes:
        entity: The index of its path.
        value: The text, the ISO date or the decimal number.
        alternatives: For an ambiguous `value`, the value and the score under each date order or
            decimal mark.
    """

    entity: int
    value: str
    text: str
    score: float
    alternatives: Mapping[str, tuple[str, float]] = {}


class StoredInvoice(NamedTuple):
    """An `Invoice` as plain data. Missing fields and cells are omitted."""

    pages: Sequence[int]
    type: str
    checks: Mapping[str, bool | None]
    fields: Mapping[str, StoredValue]
    lines: Sequence[Mapping[str, StoredValue]]


def set_embedded_invoices(doc: Doc, invoices: Sequence[Mapping[str, Sequence[str]]]) -> None:
    """Store the texts by field of the e-invoices that are attached to the Doc's file."""
    set_group(doc, EMBEDDED_KEY, {"invoices": invoices})


def get_embedded_invoices(doc: Doc) -> Sequence[Mapping[str, Sequence[str]]]:
    return (get_group_attrs(doc, EMBEDDED_KEY) or {}).get("invoices", ())


def has_invoices(doc: Doc) -> bool:
    """Return whether invoices were predicted, even if there are none."""
    return INVOICES_KEY in doc.spans


def set_invoices(doc: Doc, paths: Sequence[TokenPath], invoices: Sequence[StoredInvoice]) -> None:
    """Replace the Doc's entities by `paths`, and its invoices by ones that refer to them."""
    set_spans_key(doc, SPANS_KEY)
    set_paths(doc, paths)
    set_group(doc, INVOICES_KEY, {"labels": [path.label for path in paths], "invoices": invoices})


def get_invoices(doc: Doc, conventions: Conventions | None = None) -> list[Invoice]:
    """Return the value of `doc._.invoices`. A value whose entity was removed is omitted.

    Args:
        doc: A Doc, which has invoices if `token_path_invoices` processed it.
        conventions: The formats of the values that their invoice leaves ambiguous.
    """
    attrs = get_group_attrs(doc, INVOICES_KEY)
    if not attrs:
        return []
    labels = {str(index): label for index, label in enumerate(attrs["labels"])}
    entities = {
        int(key): entity
        for entity in build_entities(doc, read_entities(doc, SPANS_KEY).paths)
        if labels.get(key := entity.spans[0].id_) == entity.label
    }

    def decode_values(values: Mapping[str, Any], types: Mapping[str, type]) -> dict[str, Any]:
        decoded = {}
        for name, (index, value, text, score, alternatives) in values.items():
            for convention in conventions or ():
                value, score = alternatives.get(convention, (value, score))
            parse = date.fromisoformat if types[name] is date else types[name]
            if index in entities:
                decoded[name] = InvoiceValue(parse(value), text, score, entities[index])
        return decoded

    return [
        Invoice(
            tuple(pages),
            invoice_type,
            {name: checks.get(name) for name in CHECK_NAMES},
            tuple(InvoiceLine(**decode_values(line, LINE_TYPES)) for line in lines),
            **decode_values(fields, FIELD_TYPES),
        )
        for pages, invoice_type, checks, fields, lines in attrs["invoices"]
    ]
