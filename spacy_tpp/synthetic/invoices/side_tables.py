"""The tables that do not list an invoice's lines: taxes, payments, adjustments and returns."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from ...document.links import KEY_LABEL, VALUE_LABEL
from ..blocks import Block
from ..grid_layout import Cell, Row, typeset_grid
from ..grid_styles import GridStyle, sample_grid_style
from .context import InvoiceContext
from .markup import mark_role, parse_markup

# Columns are named after the phrases of their headers. The default cell role is "other".
_NUMERIC_ROLES = {
    "column_tax_rate": "tax_rate",
    "column_tax": "tax",
    "column_base": "amount",
    "column_amount": "amount",
    "column_gross": "gross",
    "column_quantity": "quantity",
    **dict.fromkeys(("subtotal", "discount", "column_discount"), "other"),
}
_TEXT_ROLES = {
    "column_name": "name",
    "column_code": "code",
    "column_date": "date",
    "due_date": "date",
}
_TAX_COLUMNS = (
    "column_tax_rate column_base column_tax",
    "column_base column_tax_rate column_tax",
    "column_tax_rate column_base column_tax column_gross",
    "column_tax_rate column_tax column_base column_gross",
    "column_category column_tax_rate column_base column_tax",
    "column_category column_base column_tax_rate column_tax",
    "column_category column_base column_tax_rate column_tax column_gross",
)


def _typeset_records(
    ctx: InvoiceContext,
    width: float,
    keys: Mapping[str, str],
    records: Sequence[tuple[Mapping[str, str], str]],
) -> Block:
    """Return a table with the header `keys`. A record is its texts by column, and its row role."""
    roles = {name: (_NUMERIC_ROLES | _TEXT_ROLES).get(name, "other") for name in keys}
    headers = {name: parse_markup(key, KEY_LABEL, ctx.parents) for name, key in keys.items()}
    rows = [
        Row([Cell(words, roles[name], key) for name, (words, key) in headers.items()], "header")
    ]
    for texts, row_role in records:
        cells = []
        for name, (_, key) in headers.items():
            words, value = parse_markup(texts.get(name, ""), VALUE_LABEL, (key,))
            cells.append(Cell(words, roles[name], value, name in _NUMERIC_ROLES))
        rows.append(Row(cells, row_role))
    grid_style = sample_grid_style(ctx)._replace(rotates_headers=False)
    if ctx.document_type == "receipt":
        grid_style = remove_graphics(grid_style)
    return typeset_grid(ctx, width, rows, grid_style)


def build_tax_summary(ctx: InvoiceContext, width: float) -> Block:
    """Return a table with the net amount and the tax of each rate."""
    rng, amounts, money = ctx.rng, ctx.amounts, ctx.money
    ctx.printed.add("tax_summary")
    columns, is_receipt = rng.choice(_TAX_COLUMNS).split(), ctx.document_type == "receipt"
    if width > 400 and ctx.has_chance(0.35):
        index = max(1, columns.index("column_base"))
        columns[index:index] = ["subtotal", "discount"]
    keys = {name: ctx.sample_key(name) for name in columns}
    if is_receipt and ctx.has_chance(0.4):
        keys[columns[0]] = ctx.sample_key("section_taxes")
    has_currency, has_sign = ctx.has_chance(0.3), ctx.has_chance(0.7)
    codes = rng.choice(["ABC", "SZE", "123", ["SR", "ZR", "TX"]])
    category = rng.choice(["{code}", "{tax}", "{tax} ({code})", "{code} - {tax}"])
    rate_format = "{rate}"
    if "column_category" not in columns and ctx.has_chance(0.7 if is_receipt else 0.25):
        rate_format = (
            rng.choice(["{code} ", "{code}=", "{code} = ", "{code} @ ", "{tax} "]) + "{rate}"
        )
    total_roles = ["net_total", "tax_total", "" if amounts.rounding else "total"]

    def format_amounts(base: Decimal, tax: Decimal, roles: Sequence[str]) -> dict[str, str]:
        values = {"column_base": base, "column_tax": tax, "column_gross": base + tax}
        texts = {
            name: mark_role(role, money.format_amount(value, has_currency))
            for (name, value), role in zip(values.items(), roles, strict=True)
        }
        if amounts.discount:
            undiscounted = round(base * 100 / (100 - amounts.discount_rate), amounts.precision)
            texts["subtotal"] = money.format_amount(undiscounted, has_currency)
            texts["discount"] = money.format_amount(base - undiscounted, has_currency)
        return texts

    records = []
    for (rate, base, tax), code in zip(amounts.taxes, codes, strict=False):
        texts = format_amounts(
            base, tax, ["", "tax_part", ""] if amounts.taxes[1:] else total_roles
        )
        values = {
            "code": code,
            "tax": ctx.values["tax_name"],
            "rate": money.format_rate(rate, has_sign),
        }
        texts["column_category"] = category.format_map(values)
        texts["column_tax_rate"] = rate_format.format_map(values)
        records.append((texts, "tax"))
    if ctx.has_chance(0.5 if amounts.taxes[1:] else 0.2):
        label = {columns[0]: ctx.sample_key("sum")}
        records.append(
            (label | format_amounts(amounts.net_total, amounts.tax_total, total_roles), "total")
        )
    return _typeset_records(ctx, width, keys, records)


def build_payments_table(ctx: InvoiceContext, width: float) -> Block:
    """Return a table of past payments, or of the due date."""
    rng, is_due = ctx.rng, ctx.has_chance(0.6)
    names = [
        rng.choice(["terms", "method", "column_name"]),
        "due_date" if is_due else "column_date",
    ]
    if not is_due:
        names.append("other_code")
    names = [*rng.sample(names, len(names)), "column_amount"]
    row_count, records = 1 if is_due else rng.randint(1, 3), []
    for _ in range(row_count):
        paid = mark_role("paid", ctx.money.format_amount(round(ctx.amounts.total / row_count, 2)))
        texts = {
            "terms": ctx.sample_text("terms"),
            "method": ctx.sample_text("method"),
            "column_name": ctx.sample_text("terms") if ctx.has_chance(0.7) else "",
            "due_date": ctx.values["due_date"],
            "column_date": ctx.sample_text("date"),
            "other_code": ctx.sample_text("code"),
            "column_amount": ctx.sample_optional(ctx.values["payable"], 0.7) if is_due else paid,
        }
        records.append((texts, "data"))
    return _typeset_records(ctx, width, {name: ctx.sample_key(name) for name in names}, records)


def build_adjustments_table(ctx: InvoiceContext, width: float) -> Block:
    """Return a table of the discount and the charge on the whole invoice, if it has either."""
    amounts, money, records = ctx.amounts, ctx.money, []
    for role, value in ("discount", -amounts.discount), ("charge", amounts.charge):
        texts = {
            "column_name": ctx.sample_phrase(role),
            "column_tax_rate": money.format_rate(amounts.taxes[0].rate),
            "column_amount": mark_role(role, money.format_amount(value, False)),
        }
        if role == "discount":
            texts["column_base"] = money.format_amount(amounts.subtotal, False)
            texts["column_discount"] = money.format_rate(amounts.discount_rate)
        if ctx.has_chance(0.4):
            texts["column_name"] += " " + " ".join(ctx.sampler.sample_fragment(1, 4))
        if value:
            records.append((texts, "data"))
    names = ctx.rng.sample(
        ["column_base", "column_discount", "column_tax_rate"], ctx.rng.randint(1, 3)
    )
    names = ["column_name", *names, "column_amount"]
    keys = {name: ctx.sample_key(name) for name in names}
    return _typeset_records(ctx, width, keys, records) if records else Block()


def build_shipments_table(ctx: InvoiceContext, width: float) -> Block:
    """Return a table of goods without prices, such as returns or outstanding deliveries."""
    value_types = {
        "column_code": "model",
        "column_name": "product",
        "column_quantity": "count",
        ctx.rng.choice(["section_notes", "column_other"]): "remark",
    }
    records = [
        ({name: ctx.sample_text(value_type) for name, value_type in value_types.items()}, "data")
        for _ in range(ctx.rng.randint(1, 3))
    ]
    return _typeset_records(
        ctx, width, {name: ctx.sample_key(name) for name in value_types}, records
    )


def remove_graphics(grid_style: GridStyle) -> GridStyle:
    """Return `grid_style` as a receipt printer would print it."""
    return grid_style._replace(
        horizontal_rules="none",
        has_vertical_rules=False,
        frame="none",
        filled_roles=(),
        has_stripes=False,
        padding=min(grid_style.padding, 1),
        vertical_align=0,
        text_align="left",
        number_align="right",
    )
