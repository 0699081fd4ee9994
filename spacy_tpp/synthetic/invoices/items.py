"""The table of an invoice's lines."""

from collections.abc import Sequence
from decimal import Decimal

from ..blocks import Block, CellAnnotation, join_columns, stack_blocks
from ..context import Field
from ..grid_styles import sample_grid_style
from .amounts import Item
from .context import InvoiceContext
from .fields import typeset_inline_rows
from .item_table import TEXT_ROLES, ItemTable
from .item_texts import ItemFormatter
from .markup import mark_role, typeset_markup

# The last columns of a table that prints each line's tax or gross amount.
_TAXED_COLUMNS = (
    *("amount tax_rate tax gross", "tax_rate amount gross", "amount tax_rate gross"),
    *("amount tax gross", "tax_rate amount tax gross", "tax_rate tax amount", "tax amount"),
)


def _sample_columns(ctx: InvoiceContext, items: Sequence[Item]) -> list[str]:
    """Return cell roles in a plausible order."""
    rng, has_tax = ctx.rng, bool(ctx.amounts.tax_total)
    if ctx.has_chance(0.04):
        return ["name", "amount"]
    is_single = all(item.quantity == 1 for item in items)
    has_quantity = ctx.has_chance(0.6 if is_single else 0.96)
    quantity = ["quantity"] if has_quantity else []
    if has_quantity and ctx.has_chance(0.27):
        quantity.append("unit")
    if ctx.has_chance(0.15):
        quantity.reverse()
    price = ["unit_price"] if ctx.has_chance(0.95 if has_quantity else 0.3) else []
    left = [
        role
        for role, rate in (("position", 0.36), ("date", 0.06), ("code", 0.24))
        if ctx.has_chance(rate)
    ]
    is_name_before_code = "code" in left and ctx.has_chance(0.2)
    left.insert(-1 if is_name_before_code else len(left), "name")
    middle = price + quantity if ctx.has_chance(0.2) else quantity + price
    if ctx.has_chance(0.14):
        index = 1 if left[0] == "position" else 0
        left[index:index], middle = quantity, price
    if any(item.discount for item in items) or ctx.has_chance(0.04):
        middle.append("discount")
    if ctx.has_chance(0.03) and "position" not in left:
        left.insert(0, "other")
    elif ctx.has_chance(0.09):
        middle.insert(rng.randint(0, len(middle)), "other")
    if ctx.has_chance(0.04):
        rng.shuffle(middle)
    right = ["amount"]
    if has_tax and not ctx.amounts.is_gross and ctx.has_chance(0.17):
        right = rng.choice(_TAXED_COLUMNS).split()
    elif ctx.has_chance((0.85 if len(ctx.amounts.taxes) > 1 else 0.3) if has_tax else 0.08):
        target = rng.choice([middle, middle, middle, middle, right])
        target.insert(0 if target is middle and ctx.has_chance(0.25) else len(target), "tax_rate")
    if ctx.document_type == "other" and quantity and ctx.has_chance(0.25):
        return [role for role in left + middle if role in (*TEXT_ROLES, "quantity")]
    return left + middle + right


def _stack_columns(ctx: InvoiceContext, columns: list[str]) -> list[list[str]]:
    """Return a layout with the name above or below the numbers."""
    index, draw = columns.index("name"), ctx.rng.random()
    if "code" in columns and draw < 0.5:
        numbers = [role for role in columns if role != "name"]
        index = numbers.index("code")
        return [numbers, [""] * index + ["name"] * (len(numbers) - index)]
    numbers = ["" if position <= index else role for position, role in enumerate(columns)]
    return [columns[:index] + ["name"] * (len(columns) - index), numbers]


def _format_column_sums(ctx: InvoiceContext) -> dict[str, str]:
    amounts, has_currency = ctx.amounts, ctx.has_chance(0.4)
    texts = {"name": ctx.sample_key("sum") if ctx.has_chance(0.9) else ""}
    if ctx.has_chance(0.4):
        texts["quantity"] = ctx.money.format_quantity(amounts.quantity)
    sums = {"amount": ("subtotal", amounts.subtotal)}
    if not (amounts.discount or amounts.charge or amounts.is_gross or amounts.rounding):
        sums = {
            "amount": ("net_total" if amounts.tax_total else "total", amounts.net_total),
            "tax": ("tax_total", amounts.tax_total),
            "gross": ("total", amounts.total),
        }
    for column, (role, value) in sums.items():
        texts[column] = mark_role(role, ctx.money.format_amount(value, has_currency))
    return texts


def build_item_lists(ctx: InvoiceContext, width: float) -> Block:
    """Return each line as its name above fields, which are annotated as the cells of a table."""
    roles = ["quantity", "unit_price", "amount"]
    if ctx.has_chance(0.4):
        roles.insert(2, "tax_rate")
    keys = [ctx.sample_key(f"column_{role}") for role in roles]
    formatter, table, blocks = ItemFormatter(ctx, roles), object(), []
    is_inline, gap = ctx.has_chance(0.6), ctx.sample_ems(0.5, 3)
    for row, item in enumerate(ctx.amounts.items[:5]):
        texts = formatter.format_item(item, row)
        name = typeset_markup(ctx.style.make_bold(), texts["name"], width)
        cells = [name.assign_cell(CellAnnotation(table, row, 0, 1, 1, "name", "item"))]
        for column, (role, key) in enumerate(zip(roles, keys, strict=True), 1):
            field = ctx.build_field(key, texts[role], "amount", ctx.sampler.colon)
            cells.append(typeset_inline_rows(ctx, [field], width / len(roles) - gap))
            for line in cells[-1].lines:
                if line.annotation is field.value_annotation:
                    line.cell = CellAnnotation(table, row, column, 1, 1, role, "item")
        if is_inline:
            cells[1:] = [join_columns(cells[1:], [cell.right for cell in cells[1:]], gap)]
        blocks.append(stack_blocks(cells))
    return stack_blocks(blocks, ctx.style.size)


def build_item_table(
    ctx: InvoiceContext,
    width: float,
    totals: Sequence[Field] = (),
    *,
    is_continuation: bool = False,
    is_continued: bool = False,
) -> Block:
    """Return the invoice's lines, followed by `totals` as rows of the same table.

    A continuation omits the first lines, and a continued table may end with the carried amount.
    """
    rng, items = ctx.rng, ctx.amounts.items
    first_index = rng.randint(1, len(items) // 2 or 1) % len(items) if is_continuation else 0
    columns = _sample_columns(ctx, items)
    is_stacked = (
        len(columns) > 3 and columns.index("name") < len(columns) - 2 and ctx.has_chance(0.08)
    )
    layout = _stack_columns(ctx, columns) if is_stacked else [columns]
    has_header = ctx.has_chance(0.6 if is_continuation or len(columns) == 2 else 0.97)
    table = ItemTable(ctx, layout, has_header)
    formatter, has_amounts = ItemFormatter(ctx, columns), "amount" in columns

    def add_sum(name: str, summed_items: Sequence[Item], row_role: str) -> None:
        text = ctx.money.format_amount(sum((item.amount for item in summed_items), Decimal(0)))
        if has_amounts:
            table.add_totals([ctx.build_named_field(name, "amount", "", text)], row_role)

    has_carry_rows = ctx.has_chance(0.5)
    if first_index and has_carry_rows:
        add_sum("carry", items[:first_index], "carry")
    elif first_index and ctx.has_chance(0.2):
        table.add_row({"name": formatter.sample_note()}, "detail")
    has_sections, has_section_sums = len(items) > 2 and ctx.has_chance(0.13), ctx.has_chance(0.5)
    note_rate = rng.choice([0, 0, 0, 0.3, 0.6, 1])
    detail_rate = 0.5 if ctx.has_chance(0.13) else 0
    has_wide_notes, section_start = ctx.has_chance(0.15), first_index
    has_code_names = "code" not in columns and ctx.has_chance(0.02)
    for index, item in enumerate(items[first_index:], first_index):
        if has_sections and index == section_start:
            table.add_wide_row(ctx.sample_phrase("group"), "section")
        notes = (
            [formatter.sample_note() for _ in range(rng.choice([1, 1, 1, 2, 3, 4]))]
            if ctx.has_chance(note_rate)
            else []
        )
        texts = formatter.format_item(item, index)
        if has_code_names:
            texts["name"] = ctx.sample_text("model")
        table.add_row(texts, notes=() if has_wide_notes else notes)
        if has_wide_notes and notes:
            table.add_wide_row(" ".join(notes), "detail")
        if ctx.has_chance(detail_rate):
            table.add_row(formatter.format_detail(item), "detail")
        if has_sections and (index == len(items) - 1 or ctx.has_chance(0.4)):
            if has_section_sums:
                add_sum("subtotal", items[section_start : index + 1], "total")
            section_start = index + 1
    if is_continued and has_carry_rows:
        add_sum("carry", items, "carry")
    elif ctx.has_chance(0.1):
        table.add_blank_rows(rng.randint(1, 7))
    if has_amounts and not is_continued and ctx.has_chance(0.35 if "gross" in columns else 0.04):
        table.add_column_sums(_format_column_sums(ctx))
    if totals and has_amounts:
        table.add_totals(totals)
    grid_style = sample_grid_style(ctx)
    grid_style = grid_style._replace(max_text_width=ctx.sample_ems(12, 26))
    if grid_style.vertical_align == 1 and ctx.has_chance(0.6):
        grid_style = grid_style._replace(vertical_align=0)
    return table.typeset(width, grid_style)
