"""The texts in the cells of an invoice's lines."""

from collections.abc import Sequence
from decimal import Decimal

from ..text import capitalize_first
from .amounts import Item
from .context import InvoiceContext
from .markup import remove_marks

_CODE_PATTERNS = (
    *("#####", "######", "AA-###", "AA####", "#############", "AAA-##-A", "A###", "###.###.##"),
    *("####-##", "AAA###A#", "###", "########", "AAAA_####", "##-AAAA-###"),
)
_NOTE_FIELDS = (
    *(("column_unit_price", "amount"), ("column_discount", "amount"), ("item_detail", "percent")),
    *(("column_tax_rate", "percent"), ("column_other", "word"), ("column_name", "product")),
)
_NAME_SOURCES = (
    *("service", "service product", "product", "product fragment service", "service fragment"),
    "grocery product",
)
_SERVICE_SUFFIXES = (" - {monthyear}", " ({period})", " {word}", ": {product}", " ({count} h)")
_GOODS_SUFFIXES = (" {word}", " {model}", " {size}", " {###}g")


class ItemFormatter:
    """Formats the lines of one table consistently. `columns` has the table's cell roles."""

    def __init__(self, ctx: InvoiceContext, columns: Sequence[str]) -> None:
        rng, is_receipt = ctx.rng, ctx.document_type == "receipt"
        self._ctx, self._columns = ctx, columns
        self._has_currency = ctx.has_chance(0.12 if is_receipt else 0.55)
        self._price_has_currency = self._has_currency and ctx.has_chance(0.9)
        self._extra_decimals = rng.choice([1, 2, 2]) if ctx.has_chance(0.07) else 0
        self._has_percent_signs = ctx.has_chance(0.75)
        self._rate_format = rng.choice(["{}"] * 12 + ["{tax} {}", "{} {tax}", "{} (S)", "S {}"])
        self._has_absolute_discounts = ctx.has_chance(0.25)
        self._quantity_format = "{}"
        if "unit" not in columns and ctx.has_chance(0.1 if is_receipt else 0.27):
            self._quantity_format = rng.choice(["{} {unit}"] * 6 + ["{}{unit}", "{} x", "{}x"])
        self._units = [ctx.sample_phrase("unit") for _ in range(rng.choice([1, 1, 3]))]
        self._position_format = rng.choice(
            ["{}"] * 8 + ["{}.", "{}.", "{}0", "{:03}", "{:02}", "1.{}"]
        )
        self._code_pattern = rng.choice(_CODE_PATTERNS)
        self._other_type = rng.choice(
            ["short_code", "short_code", "weight", "count", "model", "word", "product"]
        )
        self._name_format = "{}"
        if "code" not in columns and ctx.has_chance(0.07):
            self._name_format = rng.choice(
                ["[{code}] {}", "{code} - {}", "{} ({code})", "{}\n{code}"]
            )
        sources = "grocery grocery grocery goods" if is_receipt else rng.choice(_NAME_SOURCES)
        self._name_sources = sources.split()
        self._code_row_count = 2 if ctx.has_chance(0.15) and not is_receipt else 1
        self._is_uppercase = ctx.has_chance(0.07)

    def _sample_name(self) -> str:
        ctx, source = self._ctx, self._ctx.rng.choice(self._name_sources)
        if source == "fragment":
            name = " ".join(ctx.sampler.sample_fragment(1, ctx.rng.choice([3, 6, 14])))
        elif source in ctx.phrases:
            name = ctx.sample_phrase(source, 1)
            if ctx.has_chance(0.3):
                suffixes = _SERVICE_SUFFIXES if source == "service" else _GOODS_SUFFIXES
                name += ctx.sampler.expand_phrase(ctx.rng.choice(suffixes))
        else:
            name = capitalize_first(ctx.sample_text(source))
        name = self._name_format.format(name, code=ctx.sampler.expand_pattern(self._code_pattern))
        return name.upper() if self._is_uppercase else name

    def sample_note(self) -> str:
        ctx, draw = self._ctx, self._ctx.rng.random()
        if draw < 0.3:
            return " ".join(ctx.sampler.sample_fragment(2, 12))
        if draw < 0.5:
            name, value_type = ctx.rng.choice(_NOTE_FIELDS)
            return remove_marks(f"{ctx.sample_phrase(name)}: {ctx.sample_text(value_type)}")
        return remove_marks(ctx.sample_phrase("item_note", 1))

    def format_item(self, item: Item, index: int) -> dict[str, str]:
        """Return the text of each cell role."""
        ctx, money, unit = self._ctx, self._ctx.money, self._ctx.rng.choice(self._units)
        tax = round(item.amount * item.tax_rate / 100, ctx.amounts.precision)
        price = money.format_amount(item.unit_price, self._price_has_currency, self._extra_decimals)
        rate = money.format_rate(item.tax_rate, self._has_percent_signs)
        patterns = [self._code_pattern, "#############"][: self._code_row_count]
        texts = {
            "position": self._position_format.format(index + 1),
            "code": ctx.sample_optional("\n".join(map(ctx.sampler.expand_pattern, patterns)), 0.95),
            "name": self._sample_name(),
            "quantity": self._quantity_format.format(
                money.format_quantity(item.quantity), unit=unit
            ),
            "unit": unit,
            "unit_price": price if item.price_base == 1 else f"{price} / {item.price_base}",
            "tax_rate": self._rate_format.format(rate, tax=ctx.values["tax_name"]),
            "tax": money.format_amount(tax, self._has_currency),
            "amount": money.format_amount(item.amount, self._has_currency),
            "gross": money.format_amount(item.amount + tax, self._has_currency),
        }
        if self._has_absolute_discounts:
            discount = item.quantity * item.unit_price / item.price_base - item.amount
            texts["discount"] = money.format_amount(round(discount, 2), self._has_currency)
        elif item.discount or not self._has_percent_signs:
            texts["discount"] = money.format_rate(item.discount, self._has_percent_signs)
        for role, value_type in ("date", "date"), ("other", self._other_type):
            if role in self._columns:
                texts[role] = ctx.sample_text(value_type)
        return texts

    def format_detail(self, item: Item) -> dict[str, str]:
        """Return a levy, a discount or a sub-item, which the amount of `item` already includes."""
        ctx, money = self._ctx, self._ctx.money
        if "quantity" in self._columns and ctx.has_chance(0.3):
            quantity = money.format_quantity(Decimal(ctx.rng.randint(1, 20)))
            return {"name": f"- {self._sample_name()}", "quantity": quantity}
        value = round(item.amount * ctx.rng.choice([-10, -5, -3, 2]) / 100, ctx.amounts.precision)
        role = "unit_price" if "unit_price" in self._columns and ctx.has_chance(0.4) else "amount"
        texts = {"quantity": "1", "tax_rate": money.format_rate(item.tax_rate)}
        texts = texts if ctx.has_chance(0.2) else {}
        texts[role] = money.format_amount(value, self._has_currency)
        return texts | {"name": ctx.sample_phrase("item_detail")}
