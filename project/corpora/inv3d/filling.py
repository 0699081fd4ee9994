"""Fill a template. Each value becomes a `<span data-name data-role data-occurrence>`."""

import re
from collections import Counter
from copy import deepcopy
from html import escape

from lxml import html
from lxml.html import HtmlElement

from spacy_tpp.synthetic.values import ValueSampler

from .values import sample_amounts, sample_dates, sample_text
from .wording import Wording, sample_translation, translate_text

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_TITLE = re.compile(
    r"((commercial|proforma|(simple|blank|rental|freelance writer)) )?invoice( template)?", re.I
)
_BLOCK_TAGS = ("br", "p", "div", "td", "th", "li", "h1", "h2", "h3", "h4", "h5")
_ROLES = {
    **{"invoice_number": "number", "order_number": "order_number", "invoice_date": "issue_date"},
    **{"invoice_due_date": "due_date", "beneficiary.iban": "iban"},
    **{"seller.company.name": "seller_name", "beneficiary.name": "seller_name"},
    **{"buyer.company.name": "buyer_name", "summary.balance": "total"},
    **{"seller.tax_id": "seller_tax_id", "buyer.tax_id": "buyer_tax_id"},
    **{"summary.tax_total": "tax_total", "summary.discount": "discount"},
    **{"summary.shipping.price": "charge", "summary.subtotal": "net_total"},
    **{"title": "invoice_title", "credit_note_title": "credit_note_title"},
}
_ADDRESS_ROLES = {"seller.address": "seller_address", "buyer.bill.address": "buyer_address"}


def fill_template(body: HtmlElement, wording: Wording, sampler: ValueSampler) -> str:
    """Return the HTML inside `body` with generated values, in the language of `sampler`."""
    body = deepcopy(body)
    row_count = _resize_item_table(body, sampler)
    _remove_optional_totals(body, sampler)
    names = set(_PLACEHOLDER.findall(body.text_content()))
    values, is_adjusted = sample_amounts(names, row_count, sampler)
    values |= sample_dates(sampler)
    values["seller.company.name"] = values["beneficiary.name"] = sample_text("company", sampler)
    roles = dict(_ROLES)
    if is_adjusted:
        roles["summary.subtotal"] = "subtotal"
        if "summary.shipping.price" not in names:
            roles["summary.subtotal_less_discount"] = "net_total"
    if "buyer.company.name" not in names:
        roles["buyer.bill.contact"] = "buyer_name"
    elif sampler.rng.random() < 0.25:
        values["buyer.company.name"] = sample_text("contact", sampler)
        values["buyer.bill.contact"] = ""
    _rewrite_fixed_text(body, values, wording, sampler)
    markup = "".join(html.tostring(child, encoding="unicode") for child in body)
    markup = _add_placeholders(markup, names, wording, sampler)
    occurrences: Counter[str] = Counter()

    def render_value(match: re.Match[str]) -> str:
        name = match[1]
        occurrences[name] += 1
        if name not in values:
            values[name] = "" if name.startswith("products.") else sample_text(name, sampler)
        text, role = values[name], roles.get(name, "")
        for prefix, address_role in _ADDRESS_ROLES.items():
            role = address_role if name.startswith(prefix) else role
        if name.startswith("buyer.") and occurrences[name] > 1:
            # The repetition is in a delivery or remittance address.
            text, role = sample_text(name, sampler), ""
        attributes = f'data-name="{name}" data-role="{role}" data-occurrence="{occurrences[name]}"'
        return f"<span {attributes}>{escape(text).replace('\n', '<br>')}</span>"

    return _PLACEHOLDER.sub(render_value, markup)


def _resize_item_table(body: HtmlElement, sampler: ValueSampler) -> int:
    """Add or remove rows of the item table. Return the number of rows to fill."""
    rng = sampler.rng
    rows = [row for row in body.xpath(".//tr[not(.//tr)]") if "products." in row.text_content()]
    row_count = rng.choose_ranked(range(1, 16), 2)
    if not rows or rows[0].getparent().xpath("tr/td[@rowspan]"):
        return min(row_count, max(len(rows), 1))
    while len(rows) < row_count:
        markup = html.tostring(rows[-1], encoding="unicode")
        markup = re.sub(r"products\.\d+", f"products.{len(rows)}", markup)
        rows[-1].addnext(html.fragment_fromstring(markup))
        rows.append(rows[-1].getnext())
    if rng.random() < 0.65:
        for row in rows[row_count:]:
            if all("products." in name for name in _PLACEHOLDER.findall(row.text_content())):
                row.drop_tree()
    return row_count


def _remove_optional_totals(body: HtmlElement, sampler: ValueSampler) -> None:
    """On half of the pages, remove the discount and shipping, which most real invoices lack."""
    if sampler.rng.random() < 0.5:
        for row in body.xpath(".//tr[not(.//tr)][not(../tr/td[@rowspan])]"):
            names = _PLACEHOLDER.findall(row.text_content())
            if len(names) == 1 and re.search(r"discount|shipping\.price", names[0]):
                row.drop_tree()


def _rewrite_fixed_text(
    body: HtmlElement, values: dict[str, str], wording: Wording, sampler: ValueSampler
) -> None:
    """Translate the text between placeholders, and replace a title with a placeholder."""
    # Word splits a phrase over several text nodes.
    runs: list[list[tuple[HtmlElement, str]]] = [[]]
    for node in body.xpath(".//text() | .//*"):
        if isinstance(node, HtmlElement):
            runs += [[]] if node.tag in _BLOCK_TAGS else []
        elif "{{" in node:
            runs += [[(node.getparent(), "tail" if node.is_tail else "text")], []]
        else:
            runs[-1].append((node.getparent(), "tail" if node.is_tail else "text"))
    is_english = sampler.locale.name.startswith("en")
    for run in runs:
        texts = [getattr(*node) for node in run]
        parts = re.split(r"(\{\{.+?\}\})", re.sub(r"\s+", " ", "".join(texts)))
        original_parts = parts.copy()
        for index in range(0, len(parts), 2):
            text = re.sub(r"\d+%", values["summary.tax_rate"], parts[index])
            text = re.sub(r"GBP100|\bGBP\b|\bUSD\b|\(\$\)|, \$|^ ?\$ ?$|(?i:your logo)", "", text)
            if _TITLE.fullmatch(text.strip()) or text.strip().lower() == "credit memo":
                text = text.replace(text.strip(), _sample_title(text, values, wording, sampler))
            elif not is_english:
                text = translate_text(text, wording, sampler)
            parts[index] = text
        if run and parts != original_parts:
            for node in run:
                setattr(*node, "")
            longest = max(range(len(run)), key=lambda index: len(texts[index].strip()))
            setattr(*run[longest], "".join(parts))


def _sample_title(
    text: str, values: dict[str, str], wording: Wording, sampler: ValueSampler
) -> str:
    """Return the placeholder of the title, and add its value in the case of `text` to `values`."""
    if not values.keys() & {"title", "credit_note_title"}:
        is_credit_note = sampler.rng.random() < 0.08
        name, key = (
            ("credit_note_title", "credit-note") if is_credit_note else ("title", "standard")
        )
        title = sample_translation(f"invoice.title.{key}", wording, sampler)
        if title == "Invoice":
            title = sampler.rng.choose_ranked([title, "Tax Invoice", "Commercial Invoice"], 4)
        values[name] = title.upper() if text.isupper() else title
    return "{{ title }}" if "title" in values else "{{ credit_note_title }}"


def _add_placeholders(markup: str, names: set[str], wording: Wording, sampler: ValueSampler) -> str:
    """Add the names that some templates lack, and the tax ids and order number that all lack."""
    rng = sampler.rng

    def insert_text(pattern: str, replacement: str) -> None:
        nonlocal markup
        markup = re.sub(r"\{\{\s*" + pattern + r"\s*\}\}", replacement, markup, count=1)

    if "seller.company.name" not in names:
        insert_text(r"seller\.address(\.street)?", r"{{ seller.company.name }}<br>\g<0>")
    if not names & {"buyer.company.name", "buyer.bill.contact"}:
        insert_text(r"buyer\.bill\.address(\.street)?", r"{{ buyer.bill.contact }}<br>\g<0>")
    for pattern, name, key_suffixes, probability in (
        (r"seller\.(address(\.city)?|email)", "seller.tax_id", "vat-number", 0.5),
        (r"buyer\.bill\.address(\.city)?", "buyer.tax_id", "vat-number", 0.3),
        (r"(buyer\.bill\.phone_number|payment_terms)", "order_number", "order-id", 0.25),
    ):
        if rng.random() < probability:
            key = escape(sample_translation(key_suffixes, wording, sampler)) + rng.choice([":", ""])
            insert_text(pattern, rf"\g<0><br>{key} {{{{ {name} }}}}")
    return markup
