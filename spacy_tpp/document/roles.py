"""The gold invoice roles of a training Doc, stored as the spans of `doc.spans["tpp_roles"]`.

They are apart from `doc.spans["tpp"]`, so that one page trains both the `forms` and the `invoices`
entities on a shared encoder.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from .entities import TokenPath, read_path_group, set_path_group
from .storage import get_group_attrs

ROLES_KEY = "tpp_roles"

# Each label marks a value without its key, at every position where it is printed in that role.
INVOICE_ROLES = (
    "invoice_title",  # The words that name the document type, such as "Tax Invoice".
    "credit_note_title",
    "other_title",  # The title of a quote, an order, a delivery note or a reminder.
    "number",
    "order_number",
    "issue_date",
    "due_date",
    "seller_name",
    "seller_address",
    "seller_tax_id",
    "buyer_name",
    "buyer_address",
    "buyer_tax_id",
    "iban",
    "currency",  # A code or name that stands alone. A symbol belongs to the amount beside it.
    "net_total",  # The tax basis, after discounts and charges on the whole invoice.
    "tax_total",  # The tax of the whole invoice, also where it has only one rate.
    "total",  # The gross total, also where it is the amount due.
    "amount_due",  # The balance, where it is printed apart from the total.
    "subtotal",  # The sum of the lines, before discounts and charges on the whole invoice.
    "tax_part",  # The tax at one of several rates.
    "discount",  # On the whole invoice.
    "charge",  # Freight, a fee, a tip or rounding on the whole invoice.
    "paid",  # A prepayment, or the tendered amount.
)


class Roles(NamedTuple):
    """The roles of a Doc. A Doc that is no invoice has no `paths`.

    Attributes:
        paths: Entities with labels from `INVOICE_ROLES`.
        incomplete: The labels that may also apply to text outside `paths`.
    """

    paths: Sequence[TokenPath]
    incomplete: Sequence[str] = ()


def set_roles(doc: Doc, roles: Roles) -> None:
    """Replace the Doc's gold roles."""
    set_path_group(doc, ROLES_KEY, {"incomplete": list(roles.incomplete)}, roles.paths)


def get_roles(doc: Doc) -> Roles | None:
    """Return the Doc's gold roles, or None if they are not labelled."""
    if (attrs := get_group_attrs(doc, ROLES_KEY)) is None:
        return None
    return Roles(read_path_group(doc, ROLES_KEY), attrs["incomplete"])
