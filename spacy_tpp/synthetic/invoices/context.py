"""The values of one invoice, and the fields and phrases that print them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from decimal import Decimal

from ...document.links import KEY_LABEL, VALUE_LABEL
from ..blocks import Annotation, Block
from ..context import Field, PageContext, append_colon
from ..fonts import TextStyle
from ..text import capitalize_first
from .amounts import Amounts, sample_amounts
from .dates import InvoiceDateFormatter
from .identifiers import sample_identifiers, sample_party
from .markup import mark_role, parse_markup
from .money import MoneyFormatter
from .wording import Phrases, Wording, load_phrases, select_translations

_PLACEHOLDER = re.compile(r"<(\w+)>")
_CASE_WEIGHTS: dict[Callable[[str], str], float] = {str: 76, str.upper: 21, str.lower: 1.5}
_PARTY_LAYOUT_WEIGHTS = {"plain": 38, "bold": 24, "ruled": 7, "filled": 9, "beside": 9, "list": 13}
_TYPE_WEIGHTS = {"invoice": 74, "credit_note": 10, "other": 16}


@dataclass(slots=True, kw_only=True)
class InvoiceField(Field):
    """A field whose value has a fixed annotation, which may have roles."""

    value_annotation: Annotation

    def create_value_annotation(self) -> Annotation:
        return self.value_annotation


@dataclass(slots=True, kw_only=True)
class InvoiceContext(PageContext):
    """A page context with an invoice.

    Attributes:
        document_type: "invoice", "credit_note", "receipt", or "other" for a quote or an order.
        values: The marked text of each value, by role or placeholder name.
        wording: Additional variants of `phrases`.
        second_language: The phrases that translate keys, if the page is bilingual.
        party_layout, party_style, party_colon: The arrangement, font and colon of parties' keys.
        printed: The names of the values that the page has so far.
    """

    document_type: str
    amounts: Amounts
    money: MoneyFormatter
    values: dict[str, str]
    phrases: Phrases
    wording: Phrases
    second_language: Phrases
    convert_case: Callable[[str], str]
    party_layout: str
    party_style: TextStyle
    party_colon: str
    printed: set[str] = field(default_factory=set)

    def has_chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sample_optional(self, text: str, probability: float) -> str:
        """With `probability`, return `text`; otherwise an empty string."""
        return text if self.has_chance(probability) else ""

    def use_value(self, name: str) -> str:
        """Return the marked text of a value, and record that it is printed."""
        self.printed.add(name)
        return self.values[name]

    def sample_text(self, value_type: str) -> str:
        """Return a random value of a type of the general lexicon."""
        return " ".join(self.sampler.sample_value(value_type))

    def sample_phrase(self, name: str, skew: float = 1.3, **values: str) -> str:
        """Return a phrase with its placeholders expanded. `values` adds to the invoice's."""
        phrase = self.sampler.expand_phrase(self.rng.choose_ranked(self.phrases[name], skew))
        return _PLACEHOLDER.sub(lambda m: values.get(m[1]) or self.use_value(m[1]), phrase)

    def sample_key(self, name: str, **values: str) -> str:
        """Return a key in the page's case. A few are misspelled or have a translation."""
        rng = self.rng
        if self.document_type == "receipt" and f"receipt_{name}" in self.phrases:
            name = f"receipt_{name}" if rng.random() < 0.8 else name
        key = self.sample_phrase(name, 1.9, **values)
        if name.startswith("column") and rng.random() < 0.03:
            # No lexicon has all headers, so the cells must also tell a column's role.
            key = " ".join(self.sampler.sample_fragment(1, 2))
        elif name in self.wording and rng.random() < 0.12:
            key = rng.choice(self.wording[name])
        elif rng.random() < 0.02 and not name.endswith("title"):
            if len(word := max(key.split(), key=len)) > 6 and word.isalpha():
                ending = rng.choice([".", "", word[-2:]])
                key = key.replace(word, word[: rng.randint(4, 6)] + ending)
        elif rng.random() < 0.06:
            key = capitalize_first(" ".join(w.lower() if w.istitle() else w for w in key.split()))
        if name in self.second_language and "<" not in self.second_language[name][0]:
            key += f" / {self.second_language[name][0]}"
        return self.convert_case(key)

    def build_field(self, key: str, text: str, value_type: str, colon: str = "") -> InvoiceField:
        """Return a field with a marked `key` and a marked `text` as its value."""
        key = append_colon(key, colon)
        key_rows, annotation = parse_markup(key, KEY_LABEL, self.parents, value_type)
        rows, value = parse_markup(text, VALUE_LABEL, (annotation,), value_type)
        return InvoiceField(key_rows[0], rows, value_type, annotation, value_annotation=value)

    def build_named_field(self, name: str, value_type: str, colon: str, text: str = "") -> Field:
        """Return a field with a key from the phrases `name`. `text` defaults to that value."""
        text = text or self.use_value(name)
        return self.build_field(self.sample_key(name), text, value_type, colon)

    def sample_plain_field(self, group: str, value_types: tuple[str, ...], colon: str) -> Field:
        """Return a field of the general lexicon that has no role."""
        entries = self.sampler.lexicon[group]
        value_type = self.rng.choice([name for name in value_types if name in entries] or ["code"])
        keys = entries.get(value_type, self.phrases["party_code"])
        key = self.sampler.expand_phrase(self.rng.choose_ranked(keys, 2))
        return self.build_field(key, self.sample_text(value_type), value_type, colon)


InvoicePart = Callable[[InvoiceContext, float], Block]


def sample_invoice_context(
    ctx: PageContext, item_count: int, wording: Wording | None
) -> InvoiceContext:
    """Add an invoice with `item_count` lines to `ctx`. It is a receipt if the topic is."""
    rng, sampler, is_receipt = ctx.rng, ctx.sampler, ctx.topic == "receipt"
    locale_name, phrases = sampler.locale.name, load_phrases(sampler.locale.name)
    document_type = "receipt" if is_receipt else rng.choose_weighted(_TYPE_WEIGHTS)
    sign = -1 if rng.random() < (0.5 if document_type == "credit_note" else 0.01) else 1
    rates = [Decimal(rate) for rate in sampler.lexicon["value"]["rate"]]
    amounts = sample_amounts(rng, item_count, rates, is_receipt=is_receipt, sign=sign)
    sampler.formatter = formatter = InvoiceDateFormatter(rng, sampler.locale)
    issue_date, due_date = formatter.sample_issue_and_due_dates()
    money = MoneyFormatter(sampler, amounts.precision)
    values = {
        **sample_identifiers(sampler, phrases),
        **sample_party(sampler, phrases, "seller", is_receipt),
        **sample_party(sampler, phrases, "buyer"),
        "issue_date": mark_role("issue_date", issue_date),
        "due_date": mark_role("due_date", due_date),
        "currency": mark_role("currency", money.currency_code),
        "tax_name": rng.choose_ranked(phrases["tax_name"], 1.5),
        "percent": f"{amounts.discount_rate or 10}%",
    }
    role = "total" if amounts.amount_due == amounts.total else "amount_due"
    values["payable"] = mark_role(role, money.format_amount(amounts.amount_due))
    is_bilingual = not locale_name.startswith("en") and rng.random() < 0.05
    return InvoiceContext(
        **{attribute.name: getattr(ctx, attribute.name) for attribute in fields(ctx)},
        document_type=document_type,
        amounts=amounts,
        money=money,
        values=values,
        phrases=phrases,
        wording=select_translations(wording, locale_name[:2]) if wording else {},
        second_language=load_phrases("en_GB") if is_bilingual else {},
        convert_case=rng.choose_weighted(_CASE_WEIGHTS),
        party_layout=rng.choose_weighted(_PARTY_LAYOUT_WEIGHTS),
        party_style=ctx.sample_style(0.85, 1.25, bold_rate=0.7),
        party_colon=ctx.sample_colon(0.7),
    )
