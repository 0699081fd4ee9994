"""Till receipts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched

from ...document.links import HEADER_LABEL
from ..blocks import Block, join_columns, stack_blocks
from ..context import Field
from ..grid_styles import sample_grid_style
from ..typesetting import Align
from .context import InvoiceContext
from .endings import build_titled_tax_summary
from .fields import typeset_field_list, typeset_flow, typeset_inline_rows
from .item_table import ItemTable
from .item_texts import ItemFormatter
from .markup import mark_role, remove_marks, typeset_markup
from .metadata import build_date_field, build_number_field, sample_title
from .parties import list_contact_fields
from .side_tables import remove_graphics
from .totals import build_totals_list

# The cell roles on each line of an item; "-" is an empty position, and "other" the tax letter.
_LAYOUT_WEIGHTS = {
    "name amount": 8,
    "quantity name amount": 12,
    "name quantity amount": 4,
    "name quantity unit_price amount": 12,
    "quantity name unit_price amount": 6,
    "name unit_price quantity amount": 3,
    "code name amount": 3,
    "name name name name/code quantity unit_price amount": 12,
    "code quantity unit_price amount/name name name name": 12,
    "code name name name/- quantity unit_price amount": 5,
    "name name name name/quantity unit_price discount amount": 4,
    "name name name/quantity unit_price amount": 8,
    "quantity code amount/name name name": 4,
    "name name amount/code - -": 3,
    "name name name amount/quantity unit_price - -": 8,
    "quantity unit_price - -/name name name amount": 5,
}
# "@" is the date.
_TIMESTAMP_PATTERNS = (
    *("@ {time}", "@ {time}", "@", "{time} @", "@ {time} {code}", "{first_name} @ {time}"),
    *("{####} {###} {##} @ {time}", "@ {time} {short_code} {######}"),
)


def _build_shop(ctx: InvoiceContext, width: float) -> Block:
    """Return the shop's name, address and identifiers."""
    rng, align, colon = ctx.rng, ctx.sample_align("center", 0.85), ctx.sample_colon(3)
    name, rows = ctx.use_value("seller_name"), []
    if ctx.has_chance(0.4):
        shop_type = ctx.sample_phrase("shop_type")
        # A greeting, a brand, or a note that was written on the paper.
        texts = [ctx.sample_phrase("greeting"), remove_marks(name).split()[0]]
        texts += ["{word}", "{word} {word}", "{last_name}'s", "{name}", "{name}", "{code}"]
        texts += ["{word} {word} - {city}", "{word} @ {word} Mall", f"{{word}} {shop_type}"]
        text = ctx.sampler.expand_phrase(rng.choice(texts))
        block = typeset_markup(ctx.sample_style(1, rng.choice([1, 2])), text, width, align)
        rows.append(block.add_margin(ctx.sample_ems(0, 2, probability=0.4)))
    if len(words := name.split()) > 3 and ctx.has_chance(0.25):
        split = rng.randint(2, len(words) - 1)
        name = " ".join(words[:split]) + "\n" + " ".join(words[split:])
    number = rng.choice(["({1})", "({1})", "({1})", "{1}", "{0} {1}", "({0}: {1})"])
    number = number.format(ctx.sample_phrase("party_code"), ctx.sample_text("regid"))
    draw = rng.random() * (1 if ctx.sampler.locale.name == "en_MY" else 4)
    name += f" {number}" if draw < 0.35 else ""
    style = ctx.sample_style(1, rng.choice([1, 1, 1.3, 1.9]), bold_rate=0.5)
    rows.append(typeset_markup(style, name, width, align, value_type="company"))
    if 0.35 <= draw < 0.8:
        rows.append(typeset_markup(ctx.style, number, width, align))
    if ctx.has_chance(0.1):
        text = rng.choice([ctx.sampler.sample_phrase("prose", "slogan"), ctx.sample_text("city")])
        rows.append(typeset_markup(ctx.style, text, width, align))
    if ctx.has_chance(0.03):
        rows.append(_build_timestamp(ctx, width))
    if ctx.has_chance(0.95):
        rows.append(
            typeset_markup(
                ctx.style, ctx.use_value("seller_address"), width, align, value_type="address"
            )
        )
    fields = list_contact_fields(ctx, colon, 2) if ctx.has_chance(0.7) else []
    if ctx.has_chance(0.6):
        tax_id = ctx.build_named_field("vat_id", "taxid", colon, ctx.use_value("seller_tax_id"))
        if ctx.has_chance(0.2):
            rows.insert(len(rows) - 1 or 1, typeset_inline_rows(ctx, [tax_id], width, align))
        else:
            fields.insert(rng.choice([0, len(fields)]), tax_id)
    return stack_blocks([*rows, typeset_inline_rows(ctx, fields, width, align)])


def _build_transaction(ctx: InvoiceContext, width: float) -> Block:
    """Return some of the number, the date, the cashier and the till."""
    rng, colon = ctx.rng, ctx.sample_colon(3)
    fields: list[Field] = []
    if "number" not in ctx.printed and ctx.has_chance(0.75):
        fields.append(build_number_field(ctx, colon))
    if "issue_date" not in ctx.printed and ctx.has_chance(0.55):
        if ctx.has_chance(0.5):
            text = f"{ctx.use_value('issue_date')} {ctx.sample_text('time')}"
            fields.append(ctx.build_named_field("plain_date", "date", colon, text))
        else:
            fields += [
                build_date_field(ctx, colon),
                ctx.build_named_field("time", "time", colon, ctx.sample_text("time")),
            ]
    for name, value_type, rate in (
        ("cashier", "first_name", 0.55),
        ("receipt_code", "short_code", 0.5),
        ("receipt_code", "code", 0.25),
    ):
        if ctx.has_chance(rate):
            field = ctx.build_named_field(name, value_type, colon, ctx.sample_text(value_type))
            fields.insert(rng.choice([0, len(fields), len(fields)]), field)
    draw, half = rng.random(), width / 2 - 3
    if draw < 0.3:
        rows = []
        for first, *second in batched(fields, 2):
            left = typeset_inline_rows(ctx, [first], half)
            right = typeset_inline_rows(ctx, second, half, "right")
            rows.append(join_columns([left, right], [half, half], 6))
        return stack_blocks(rows)
    if draw < 0.45:
        blocks = [typeset_inline_rows(ctx, [field], width) for field in fields]
        return typeset_flow(ctx, blocks, width)
    return typeset_field_list(ctx, fields, width)


def _build_timestamp(ctx: InvoiceContext, width: float) -> Block:
    """Return the date without a key, among the time and the till's codes."""
    pattern = ctx.sampler.expand_phrase(ctx.rng.choice(_TIMESTAMP_PATTERNS))
    text = pattern.replace("@", ctx.use_value("issue_date"))
    return typeset_markup(ctx.style, text, width, ctx.sample_align("center", 0.4))


def _build_items(ctx: InvoiceContext, width: float) -> Block:
    rng = ctx.rng
    layout = [
        [role.strip("-") for role in line.split()]
        for line in rng.choose_weighted(_LAYOUT_WEIGHTS).split("/")
    ]
    if ctx.has_chance(0.5):
        layout = [[*line, "other" if "amount" in line else ""] for line in layout]
    roles = [role for line in layout for role in line]
    # These layouts print the quantity and the price only if the quantity is not 1.
    is_optional = any("unit_price" in line and "amount" not in line for line in layout)
    has_header = not is_optional and ctx.has_chance(0.7 if len(set(roles)) > 3 else 0.3)
    table = ItemTable(ctx, layout, has_header, has_tax_letters=True)
    formatter, times = ItemFormatter(ctx, roles), ""
    if len(layout) > 1 and ctx.has_chance(0.35 if has_header else 0.9):
        times = rng.choice([" x", " x", " X", " @", "x", " *"])
    letters = rng.choice(["ABC", "BAC", ["SR", "ZR", "TX"], "123", "TFN", "SZE", "*#*"])
    rates = [group.rate for group in ctx.amounts.taxes]
    for index, item in enumerate(ctx.amounts.items):
        texts = formatter.format_item(item, index)
        texts["other"] = letters[rates.index(item.tax_rate)]
        texts["quantity"] += "" if texts["quantity"].endswith("x") else times
        if is_optional and item.quantity == 1:
            del texts["quantity"], texts["unit_price"]
        table.add_row(texts)
        if ctx.has_chance(0.04):
            table.add_row(formatter.format_detail(item), "detail")
    if "quantity" in layout[0] and ctx.has_chance(0.12):
        texts = {
            "name": ctx.sample_key("item_count"),
            "quantity": ctx.money.format_quantity(ctx.amounts.quantity),
            "amount": mark_role("subtotal", ctx.money.format_amount(ctx.amounts.subtotal, False)),
        }
        table.add_column_sums(texts)
    return table.typeset(width, remove_graphics(sample_grid_style(ctx)))


def _build_card_slip(ctx: InvoiceContext, width: float) -> Block:
    colon = ctx.sample_colon(2)
    fields = [
        ctx.build_named_field("receipt_code", value_type, colon, ctx.sample_text(value_type))
        for value_type in ctx.rng.choices(["code", "code", "card"], k=ctx.rng.randint(2, 4))
    ]
    if ctx.has_chance(0.5):
        fields.append(build_date_field(ctx, colon))
    if ctx.has_chance(0.5):
        fields.append(
            ctx.build_named_field("column_amount", "amount", colon, ctx.values["payable"])
        )
    return typeset_field_list(ctx, fields, width)


def compose_receipt(ctx: InvoiceContext, width: float) -> Iterator[Block]:
    rng = ctx.rng
    ctx = replace(ctx, key_style=ctx.value_style)
    separator, symbol = Block(), rng.choice("--=*_")
    if ctx.has_chance(0.4):
        separator = typeset_markup(
            ctx.style, symbol * int(width / ctx.style.measure_word(symbol)), width
        )
    align: Align = ctx.sample_align("center", 0.85)
    title = Block()
    if ctx.has_chance(0.55):
        text = rng.choice(["{}"] * 5 + ["*** {} ***", "- {} -"]).format(sample_title(ctx))
        title = typeset_markup(ctx.sample_style(1, 1.4, 0.5), text, width, align, HEADER_LABEL)
    shop = _build_shop(ctx, width)
    yield from (title, shop) if ctx.has_chance(0.12) else (shop, title)
    if is_transaction_first := ctx.has_chance(0.72):
        transaction = _build_transaction(ctx, width)
        has_timestamp = "issue_date" not in ctx.printed and ctx.has_chance(0.6)
        blocks = [transaction, _build_timestamp(ctx, width) if has_timestamp else Block()]
        yield stack_blocks(rng.sample(blocks, 2))
    blocks = [separator, _build_items(ctx, width), separator]
    if ctx.has_chance(0.3):
        count = ctx.money.format_quantity(ctx.amounts.quantity)
        field = ctx.build_named_field("item_count", "count", ctx.sample_colon(), count)
        blocks.append(typeset_field_list(ctx, [field], width))
    totals_width = width * rng.choice([1, 1, 0.9, 0.75])
    blocks.append(build_totals_list(ctx, totals_width).translate(width - totals_width))
    yield stack_blocks(blocks, ctx.sample_ems(0, 0.7))
    if ctx.has_chance(0.6 if ctx.amounts.tax_total else 0.2):
        yield build_titled_tax_summary(ctx, width * rng.uniform(0.8, 1))
    if ctx.has_chance(0.15):
        yield _build_card_slip(ctx, width)
    if not is_transaction_first:
        yield _build_transaction(ctx, width)
    if ctx.has_chance(0.08 if "issue_date" in ctx.printed else 1):
        yield _build_timestamp(ctx, width)
    notices = dict.fromkeys(
        ctx.sample_phrase("receipt_notice", 1) for _ in range(rng.randint(1, 4))
    )
    yield typeset_markup(ctx.style, "\n".join(notices), width, align)
