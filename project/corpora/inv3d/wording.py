"""Translate the fixed text of a template with the strings of `invoice-wording`."""

import re
from pathlib import Path

import srsly

from spacy_tpp.synthetic.values import ValueSampler

# The strings of each language, by key.
Wording = dict[str, dict[str, list[str]]]

# The first pattern that matches the English text gives the suffixes of the keys that translate it.
_KEY_SUFFIXES = {
    r"^(commercial |proforma |rental )?invoice$": "invoice.title.standard",
    r"(invoice|credit) (no|number|#)": "invoice-pdf.invoice-id",
    r"^(total|amount|balance) due$|to pay|balance": "total_to_pay due_sum totals.total_with_tax",
    r"due|expiry": "due_dates.one",
    r"delivery date": "tax_points.delivery summary.operation_date",
    r"date": "invoice-pdf.date invoice.summary.issue_date methods.date",
    r"without vat|less discount": "subtotal-excl-tax spree.subtotal",
    r"sub ?total|total labor": "spree.subtotal subtotal-excl-tax totals.sum",
    r"discount": "totals.discount lines.discount",
    r"tax rate": "taxes.rate spree.tax",
    r"tax|vat": "spree.tax totals.taxes invoice-pdf.tax-amount",
    r"ship to|shipping address": "invoice-pdf.ship-to spree.ship_address invoice.receiver.title",
    r"shipping (method|terms)|shipped via": "spree.shipping_method",
    r"shipping|s&h": "invoice-pdf.shipping-handling spree.shipping totals.charge",
    r"grand total|invoice total|total amount$": "grand-total totals.total_with_tax",
    r"total|^amount( \(\$\))?$": "invoice.lines.total taxes.amount spree.total_price",
    r"qty|quantity|^hours": "invoice.lines.quantity spree.qty spree.quantity",
    r"price|cost|^rate|each|\$ /|unit value|^rent$": "invoice.lines.price spree.price",
    r"^unit$": "invoice.lines.unit",
    r"^id$|^item ?#": "spree.sku invoice.lines.ref",
    r"description|^items?\b|^product|services": "lines.description spree.item product-name",
    r"from$|^my details|^your (company|business)": "invoice.supplier.title order.seller.title",
    r"customer id|^number|reference": "instructions.ref",
    r"^(bill(ed)? |invoice )?to$|billing|client|customer|recipient": "bill-to customer.title",
    r"p\.o\.|purchase order": "invoice-pdf.order-id summary.order",
    r"iban": "instructions.iban",
    r"swift": "instructions.bic",
    r"account (number|no)": "instructions.account_number",
    r"^bank( name| address|$)": "instructions.bank_name",
    r"bank|payment (to|instr|info)|payable": "bank-details invoice.payment.title",
    r"terms": "invoice-pdf.payment-terms invoice.payment.terms.key",
    r"notes|comments|remarks|instructions": "invoice.notes.title",
    r"^(phone|tel)": "spree.phone party.tel",
    r"^e-?mail": "spree.email",
    r"^salesperson": "order.seller.title",
    r"name$|holder": "spree.name",
    r"^company$": "spree.company",
    r"^city": "spree.city",
    r"^zip": "spree.zipcode",
    r"address$|^street": "spree.address1",
}


def read_translations(path: Path) -> Wording:
    wording: Wording = {}
    for string in srsly.read_jsonl(path):
        text = re.sub(r"%\{\w+\}", "", string["text"]).strip(" :")
        wording.setdefault(string["language"][:2], {}).setdefault(string["key"], []).append(text)
    return wording


def sample_translation(key_suffixes: str, wording: Wording, sampler: ValueSampler) -> str:
    """Return a string in the language of `sampler` whose key has one of `key_suffixes`."""
    suffixes = tuple(key_suffixes.split())
    strings = wording[sampler.locale.name[:2]]
    texts = [text for key in strings if key.endswith(suffixes) for text in strings[key]]
    return sampler.rng.choice(sorted(set(texts)))


def translate_text(text: str, wording: Wording, sampler: ValueSampler) -> str:
    """Return the translation of the English `text`, with its case and outer punctuation."""
    label = text.strip(" :|-,")
    if len(re.findall(r"\w\w+", label)) > 5 or "thank" in label.lower():
        return " ".join(sampler.sample_sentences([("letter", "closing"), ("prose", "terms")], 1))
    for pattern, key_suffixes in _KEY_SUFFIXES.items():
        if re.search(pattern, label.lower()):
            translation = sample_translation(key_suffixes, wording, sampler)
            return text.replace(label, translation.upper() if label.isupper() else translation)
    return text
