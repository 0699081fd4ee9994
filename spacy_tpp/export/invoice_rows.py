"""Describes the `invoices` of a record for the terminal, spreadsheets and the viewer."""

from decimal import Decimal

from .rows import Record, Row, describe_pages, flatten_record

# The fields that a failed check puts in doubt.
_CHECKED_FIELDS = {
    "totals": ("net_total", "tax_total", "total"),
    "amount_due": ("amount_due",),
    "dates": ("issue_date", "due_date"),
    "iban": ("iban",),
    "tax_ids": ("seller_tax_id", "buyer_tax_id"),
}
# The other numbers are money, which has at least two decimals.
PLAIN_NUMBERS = ("quantity", "tax_rate")
_TITLE_LABELS = ("invoice_title", "credit_note_title")


def get_record_invoices(record: Record) -> list[Record]:
    """Return the record's invoices. A record from release 0.1.0 has no such key."""
    return record.get("invoices") or []


def get_invoice_values(invoice: Record) -> list[Record]:
    """Return the values that were found for the fields and the lines of `invoice`."""
    groups = (invoice["fields"], *invoice["lines"])
    return [value for group in groups for value in group.values() if value]


def flatten_outside_invoices(record: Record) -> list[Row]:
    """Return the rows of `flatten_record` that are no part of an invoice."""
    invoices = get_record_invoices(record)
    entity_ids = {value["entity"] for invoice in invoices for value in get_invoice_values(invoice)}
    return [
        row
        for row in flatten_record(record)
        if row.entity_ids[-1] not in entity_ids and row.label not in _TITLE_LABELS
    ]


def describe_invoice(invoice: Record, number: int) -> str:
    """Return a caption such as `Credit note 1 (page 1, verified)`."""
    name = invoice["type"].replace("_", " ").capitalize()
    state = "verified" if invoice["verified"] else "not verified"
    return f"{name} {number} ({describe_pages(invoice['pages'])}, {state})"


def format_invoice_value(name: str, value: Record) -> str:
    """Return the parsed value of the field or line cell `name` as text."""
    if isinstance(value["value"], str):
        return value["value"]
    number = Decimal(str(value["value"]))
    return f"{number:.2f}" if name not in PLAIN_NUMBERS and not 100 * number % 1 else f"{number:f}"


def list_line_names(invoice: Record) -> list[str]:
    """Return the columns in which a line of `invoice` has a value."""
    lines = invoice["lines"]
    return [name for name in (lines[0] if lines else ()) if any(line[name] for line in lines)]


def list_review_reasons(invoice: Record) -> list[str]:
    """Return why `invoice` is not verified, its advisory checks that failed, and its low scores."""
    reasons = list(invoice["problems"])
    reasons += [f"{name} check failed" for name, ok in invoice["checks"].items() if ok is False]
    reasons += [f"{name} uncertain" for name in find_doubtful_names(invoice["fields"])]
    if any(map(find_doubtful_names, invoice["lines"])):
        reasons.append("lines uncertain")
    return list(dict.fromkeys(reasons))


def find_marked_names(invoice: Record) -> set[str]:
    """Return the fields that `list_review_reasons` concerns."""
    fields, checks = invoice["fields"], invoice["checks"]
    reasons = list_review_reasons(invoice)
    names = {name for name in fields if {f"{name} missing", f"{name} uncertain"} & set(reasons)}
    for check, checked_names in _CHECKED_FIELDS.items():
        names.update(name for name in checked_names if checks[check] is False and fields[name])
    return names


def find_doubtful_names(values: Record) -> list[str]:
    """Return the names of the fields or line cells `values` that are below `--min-score`."""
    return [name for name, value in values.items() if value and value["doubtful"]]
