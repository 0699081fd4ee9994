"""The phrases of `lexicon/invoices/`, and optional key variants from software translations.

A file has lines `name: phrase|phrase`, with the most frequent phrase first. Lines below `[US CA]`
replace the language's in those countries. Most names are those of the values that the phrases are
keys of. `<name>` is a placeholder for a value of the invoice, and `{type}` for a random value.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from ..locales import load_locale, transliterate_phrases

# Records with a `language`, a `key` and a `text`, and optionally a `business_term` of EN 16931.
Wording = Sequence[Mapping[str, str]]
Phrases = dict[str, list[str]]

# The business terms, and the last segments of the translation keys, for each phrase name.
_WORDING_KEYS = {
    "invoice_title": "invoice.title.standard untdid.380 untdid.326 untdid.386 untdid.389",
    "credit_note_title": "title.credit-note untdid.381",
    "number": "BT-1 invoice-pdf.invoice-id",
    "issue_date": "BT-2 summary.issue_date invoice-pdf.date",
    "due_date": "BT-9 due_dates.one",
    "order_number": "BT-13 summary.order invoice-pdf.order-id order_number",
    "currency": "BT-5 summary.currency",
    "other_code": "BT-10 BT-11 BT-12 BT-15 BT-16 BT-17 BT-19 BT-83 BT-89 BT-90 summary.contract",
    "other_date": "BT-7 BT-72 summary.value_date summary.operation_date invoice-pdf.order-date",
    "method": "BT-82 payment_method invoice-pdf.payment-method",
    "terms": "BT-20 terms.key",
    "seller": "BG-4 supplier.title",
    "buyer": "BG-7 customer.title billing_address invoice-pdf.bill-to",
    "other_party": "receiver.title shipping_address invoice-pdf.ship-to",
    "vat_id": "BT-31 BT-48 invoice-pdf.vat-number",
    "party_code": "BT-29 BT-30 BT-34",
    "subtotal": "BT-106 totals.sum subtotal item_total",
    "discount": "BT-107 totals.discount invoice-pdf.discount",
    "charge": "BT-108 totals.charge invoice-pdf.shipping-handling",
    "tax_total": "BT-110 totals.taxes invoice-pdf.tax",
    "total": "BT-112 totals.total_with_tax invoice-pdf.grand-total order_total",
    "paid": "BT-113 totals.advance",
    "rounding": "BT-114 totals.rounding",
    "amount_due": "BT-115 totals.total_to_pay totals.due_sum balance_due",
    "carry": "totals.carried_fwd totals.brought_fwd",
    "column_code": "BT-155 lines.ref invoice-pdf.sku",
    "column_name": "BT-153 lines.description invoice-pdf.product-name",
    "column_quantity": "BT-129 lines.quantity invoice-pdf.qty",
    "column_unit": "BT-130 lines.unit",
    "column_unit_price": "BT-146 lines.price invoice-pdf.price",
    "column_discount": "lines.discount",
    "column_tax_rate": "BT-152 taxes.rate",
    "column_amount": "BT-131 lines.total",
    "column_base": "taxes.base",
    "section_totals": "BG-22 totals.title",
    "section_taxes": "BG-23 taxes.title",
}
_NAMES_BY_KEY = {key: name for name, keys in _WORDING_KEYS.items() for key in keys.split()}
# The short variants that receipts prefer. Other languages use their regular phrases instead.
_ENGLISH_PREFIXES = ("receipt_column", "receipt_net", "receipt_tax", "receipt_charge")
# The last indexed records and their index. Training passes the same records for every page.
_last_index: tuple[Wording, dict[str, Phrases]] = ((), {})


@cache
def load_phrases(locale_name: str) -> Phrases:
    """Return the phrases of a locale. What its language lacks comes from English."""
    language, country = locale_name.split("_")
    fallback = _read_phrases("en", "")
    if alphabet := load_locale(locale_name).lexicon["vocabulary"].get("alphabet"):
        return {name: transliterate_phrases(fallback[name], alphabet[0]) for name in fallback}
    names = [name for name in fallback if not name.startswith(_ENGLISH_PREFIXES)]
    return {name: fallback[name] for name in names} | _read_phrases(language, country)


def _read_phrases(language: str, country: str) -> Phrases:
    phrases: Phrases = {}
    countries: list[str] = []
    path = files("spacy_tpp.synthetic") / "lexicon" / "invoices" / f"{language}.txt"
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("["):
            countries = line.strip("[]").split()
        elif not countries or country in countries:
            names, text = line.split(": ", 1)
            phrases |= dict.fromkeys(names.split(","), text.split("|"))
    return phrases


def select_translations(wording: Wording, language: str) -> Phrases:
    """Return the texts of `wording` in `language`, by phrase name."""
    global _last_index
    records, index = _last_index
    if records is not wording:
        index = {}
        for record in wording:
            segments, text = record["key"].split("."), record["text"].rstrip(": ")
            keys = [record.get("business_term", ""), *(".".join(segments[-n:]) for n in (1, 2, 3))]
            name = next((_NAMES_BY_KEY[key] for key in keys if key in _NAMES_BY_KEY), "")
            if name and text and text.isprintable() and set(text).isdisjoint("{}<>:"):
                texts = index.setdefault(record["language"].split("-")[0], {}).setdefault(name, [])
                if text not in texts:
                    texts.append(text)
        _last_index = wording, index
    return index.get(language, {})
