"""The contents of tables, and the totals below them."""

from dataclasses import replace

from ..document.links import HEADER_LABEL
from .blocks import (
    Annotation,
    Block,
    Words,
    join_columns,
    split_width,
    stack_blocks,
)
from .context import Field, PageContext
from .figures import add_caption
from .grid_styles import sample_grid_style
from .key_values import sample_list_style, typeset_aligned_fields, typeset_inline_field
from .locales import NUMERIC_TYPES
from .tables import Column, typeset_table
from .typesetting import typeset_text

_CURRENCY_SUFFIXES = [" {currency}", " {currency}", " ({currency})", " [{currency}]"]
_ROW_COUNT_WEIGHTS = {1: 24, 2: 25, 3: 21, 4: 13, 5: 8, 7: 5, 10: 3, 16: 1}


def _sample_column(ctx: PageContext, header: str, value_type: str, row_count: int) -> Column:
    rng = ctx.rng
    if header and value_type == "amount" and rng.random() < 0.06:
        header += ctx.sampler.expand_phrase(rng.choice(_CURRENCY_SUFFIXES))
    if header and value_type == "text" and rng.random() < 0.04:
        return Column(header, "text", [[f"{header} {row + 1}".split()] for row in range(row_count)])
    fill_rate = rng.choose_weighted({1: 88, 0.6: 9, 0: 3}) if ctx.fill_rate else 0
    values = ctx.sampler.sample_column(value_type, row_count)
    cells = [[words] if value_type == "row" or rng.random() < fill_rate else [] for words in values]
    return Column(header, value_type, cells)


def _sample_total(ctx: PageContext, probability: float) -> Field | None:
    return ctx.sample_field(ctx.sample_colon(), "total") if ctx.rng.random() < probability else None


def _sample_column_count(ctx: PageContext, width: float) -> int:
    return max(2, min(ctx.rng.randint(3, 7), int(width / ctx.style.size / 8)))


def build_line_items(ctx: PageContext, width: float, row_count: int = 0) -> Block:
    rng, sampler = ctx.rng, ctx.sampler
    row_count = row_count or rng.choose_weighted(_ROW_COUNT_WEIGHTS)
    id_count, quantity_count = 0, rng.randint(0, 2)
    if width > 36 * ctx.style.size:
        id_count = rng.choice([0, 0, 1, 1, 2])
        quantity_count = rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 5])
    groups = ["item_id"] * id_count + ["item_name"] + ["item_quantity"] * quantity_count
    if quantity_count and rng.random() < 0.2:
        groups.insert(0, groups.pop())
    groups.append("item_total")
    columns = [_sample_column(ctx, *sampler.sample_key(group), row_count) for group in groups]
    if columns[-1].value_type == "amount":
        omit_currency, columns[-1].role = rng.random() < 0.4, "amount"
        for rows in filter(None, columns[-1].cells):
            rows[0] = sampler.sample_item_amount(omit_currency)
    name_index = groups.index("item_name")
    if rng.random() < 0.25:
        # Additional lines of a description are part of its cell.
        for rows in columns[name_index].cells:
            if rows and rng.random() < 0.6:
                rows.append(sampler.sample_value(rng.choice(["text", "text", "period", "code"])))
    total, detail_column = _sample_total(ctx, 0.08), name_index if rng.random() < 0.1 else None
    columns[name_index].role = "name"
    return typeset_table(
        ctx, width, columns, row_role="item", total=total, detail_column=detail_column
    )


def build_headerless_table(ctx: PageContext, width: float) -> Block:
    """Return the continuation of a table whose headers were on an earlier page."""
    rng, row_count = ctx.rng, ctx.rng.choice([2, 3, 4, 6])
    groups = ["item_id", "item_name", "item_quantity", "item_quantity", "item_total"]
    value_types = [ctx.sampler.sample_key(group)[1] for group in groups]
    if rng.random() < 0.4:
        extra_types = ["word", "short_code", "date", "name"] if rng.random() < 0.6 else []
        value_types = rng.choices(["numbered", "numbered", *extra_types], k=5)
    column_count = max(3, min(rng.randint(4, 5), int(width / ctx.style.size / 9)))
    columns = [_sample_column(ctx, "", name, row_count) for name in value_types[:column_count]]
    return typeset_table(ctx, width, columns, row_role=None)


def build_record_table(ctx: PageContext, width: float) -> Block:
    """Return a row of the topic's keys above one to three rows of values."""
    row_count = ctx.rng.choice([1, 1, 1, 1, 2, 3])
    keys = [ctx.sampler.sample_key(ctx.topic) for _ in range(_sample_column_count(ctx, width))]
    columns = [_sample_column(ctx, *key, row_count) for key in keys]
    return typeset_table(ctx, width, columns, is_table=row_count > 1 and ctx.fill_rate > 0)


def build_topic_table(ctx: PageContext, width: float, row_count: int = 0) -> Block:
    """Return a table with the topic's column headers, such as the earnings on a payslip."""
    rng, sample_key = ctx.rng, ctx.sampler.sample_key
    row_count = row_count or rng.choose_weighted(_ROW_COUNT_WEIGHTS) + rng.randint(0, 1)
    keys = [sample_key(f"{ctx.topic}_column") for _ in range(_sample_column_count(ctx, width))]
    keys.sort(key=lambda key: (key[1] in NUMERIC_TYPES, key[1] != "date"))
    columns = [_sample_column(ctx, *key, row_count) for key in keys]
    if ctx.drift and rng.random() < 0.15:
        return typeset_table(ctx, width, [Column(*key, [[]] * row_count) for key in keys])
    if columns[0].value_type in NUMERIC_TYPES or rng.random() < 0.3:
        names = [[sample_key(f"{ctx.topic}_row")[0].split()] for _ in range(row_count)]
        columns[0] = Column(sample_key("item_name")[0], "text", names)
    for value_type, role in {"text": "name", "date": "date", "amount": "amount"}.items():
        if len(matches := [column for column in columns if column.value_type == value_type]) == 1:
            matches[0].role = role
    return typeset_table(ctx, width, columns, total=_sample_total(ctx, 0.25))


def build_matrix(ctx: PageContext, width: float) -> Block:
    """Return a table with row headers, column headers and mostly an empty corner."""
    rng, sampler, colon = ctx.rng, ctx.sampler, ctx.sample_colon(0.3)
    row_keys = [sampler.sample_key(f"{ctx.topic}_row") for _ in range(rng.randint(2, 4))]
    columns = [Column("", "key", [[(key + colon).split()] for key, _ in row_keys])]
    group = "office_column" if ctx.topic == "memo" else f"{ctx.topic}_column"
    year = int(sampler.formatter.sample_year()) if rng.random() < 0.2 else 0
    for index in range(rng.randint(2, 4 if width > 36 * ctx.style.size else 2)):
        header = str(year + index) if year else sampler.sample_key(group, NUMERIC_TYPES)[0]
        value_types = [
            rng.choice([name] * 5 + ["negative"]) if name == "amount" else name
            for _, name in row_keys
        ]
        cells = [[sampler.sample_value(name)] if rng.random() < 0.9 else [] for name in value_types]
        columns.append(Column(header, row_keys[0][1], cells))
    if rng.random() < 0.35:
        columns[0] = replace(
            columns[0], header=sampler.sample_key("item_name")[0], value_type="text"
        )
    width *= rng.choice([1, 1, 0.8])
    return typeset_table(ctx, width, columns, total=_sample_total(ctx, 0.25))


def build_rating_table(ctx: PageContext, width: float) -> Block:
    """Return row headers, and a mark in one of the columns of each row."""
    rng, options = ctx.rng, ctx.sampler.sample_choices()[1][:5]
    checked, unchecked = rng.choice([("X", ""), ("x", ""), ("✓", ""), ("☒", "☐"), ("☑", "☐")])
    group = rng.choice(["question", f"{ctx.topic}_row"])
    keys = [[ctx.sampler.sample_key(group)[0].split()] for _ in range(rng.randint(2, 6))]
    columns, choices = [Column("", "key", keys)], [rng.choice(options) for _ in keys]
    for option in options:
        marks = [checked if choice == option else unchecked for choice in choices]
        columns.append(
            Column(option, "count", [[[mark]] if mark else [] for mark in marks], "other")
        )
    return typeset_table(
        ctx, width, columns, style=sample_grid_style(ctx)._replace(number_align="center")
    )


def build_amount_tables(ctx: PageContext, width: float) -> Block:
    """Return two titled tables of names and amounts, such as earnings and deductions."""
    rng, sampler, gap = ctx.rng, ctx.sampler, ctx.sample_ems(1.5, 5)
    widths = split_width(width, [1, 1], gap) if rng.random() < 0.7 else [width]
    headers = sampler.sample_key("item_name")[0], sampler.sample_key("item_total", ("amount",))[0]
    style, title_style, blocks = sample_grid_style(ctx), ctx.sample_style(1, 1.3, 0.85), []
    for _ in range(2):
        names = [
            [sampler.sample_key(f"{ctx.topic}_row")[0].split()] for _ in range(rng.randint(1, 6))
        ]
        amounts = [[words] for words in sampler.sample_column("amount", len(names))]
        columns = [
            Column(headers[0], "text", names, "name"),
            Column(headers[1], "amount", amounts, "amount"),
        ]
        table = typeset_table(ctx, widths[0], columns, total=_sample_total(ctx, 0.4), style=style)
        words = sampler.sample_phrase("section", ctx.topic).split()
        title = typeset_text(title_style, words, widths[0], "left", Annotation(HEADER_LABEL))
        blocks.append(stack_blocks([title.assign_title(table), table], gap / 5))
    return join_columns(blocks, widths, gap) if len(widths) > 1 else stack_blocks(blocks, gap)


def build_tax_summary(ctx: PageContext, width: float) -> Block:
    row_count, value_types = ctx.rng.choice([1, 1, 2, 3]), ["amount"] * ctx.rng.randint(2, 3)
    value_types.insert(1 if ctx.rng.random() < 0.4 else 0, "percent")
    keys = [ctx.sampler.sample_key("bill_column", (value_type,)) for value_type in value_types]
    columns = [_sample_column(ctx, *key, row_count) for key in keys]
    return typeset_table(ctx, width, columns, row_role="tax")


def build_data_table(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a captioned table of text and statistics, as in an article."""
    rng, sampler, table_ctx = ctx.rng, ctx.sampler, ctx.scale(ctx.rng.uniform(0.75, 1))
    max_height -= 4 * ctx.style.line_height
    row_count = min(rng.randint(2, 14), int(max_height / table_ctx.style.line_height) - 1)
    if row_count < 2:
        return Block()
    numeric_rate, empty_rate = rng.choice([0, 0.3, 0.6, 0.9, 1]), rng.choice([0, 0, 0, 0.1, 0.3])
    has_headers, max_cell_length = rng.random() < 0.9, rng.choice([2, 8, 24, 24])
    # In some tables the first column names groups of rows, and so is mostly empty.
    group_rate = 0.6 if rng.random() < 0.15 else 0
    sample_number, columns, natural_width = sampler.formatter.create_number_sampler(), [], 0.0
    for index in range(rng.randint(2, 9 if numeric_rate > 0.5 else 5)):
        is_numeric = rng.random() < (numeric_rate if index else 0.1)
        length = rng.randint(1, max_cell_length) if index else rng.choice([1, 2, 3, 6])
        column_width = table_ctx.style.size * (8 if is_numeric else 8 + min(length, 5 + length / 2))
        if index > 1 and 0.75 * (natural_width + column_width) > width:
            break
        natural_width += column_width
        if is_numeric and rng.random() < 0.5:
            sample_number = sampler.formatter.create_number_sampler()
        cells: list[list[Words]] = []
        for row in range(row_count):
            if row and rng.random() < (empty_rate if index else group_rate):
                cells.append([])
            elif is_numeric:
                cells.append([sample_number().split()])
            elif length > 10:
                cells.append([sampler.sample_sentence(length)])
            else:
                cells.append([sampler.sample_fragment(1, length)])
        has_header = has_headers and (index > 0 or rng.random() < 0.8)
        header = " ".join(sampler.sample_title(1, 3)) if has_header else ""
        columns.append(Column(header, "number" if is_numeric else "phrase", cells))
    table_width = min(width, 1.2 * natural_width) if rng.random() < 0.4 else width
    table = typeset_table(
        table_ctx, table_width, columns, spanning_header_rate=0.25, max_height=max_height
    )
    if len(table.lines) < 2 * len(columns):
        return Block()
    x = rng.choice([0, (width - table_width) / 2])
    return add_caption(ctx, table.translate(x), width, "table")


def build_charges(ctx: PageContext, width: float) -> Block:
    """Return the topic's row headers as a key-value list, without column headers."""
    colon = ctx.sample_colon(0.3)
    groups = [f"{ctx.topic}_row"] * ctx.rng.randint(2, 5) + ["total"] * ctx.rng.randint(0, 1)
    fields = [ctx.sample_field(colon, group) for group in groups]
    return typeset_aligned_fields(ctx, fields, width, sample_list_style(ctx, 0.7))


def _sample_totals(ctx: PageContext, colon: str) -> list[Field]:
    """Return the fields below the line items. On most pages, their amounts add up."""
    rng, sampler = ctx.rng, ctx.sampler
    groups = ["total"]
    if rng.random() < 0.85:
        groups = ["sum", *["extra"] * rng.choice([0, 1, 1, 1, 2, 3]), "total"]
    if ctx.topic == "receipt":
        groups += ["tender"] * rng.randint(0, 3)
    elif rng.random() < 0.18:
        groups += ["extra", "total"]
    is_consistent, omit_currency, fields = rng.random() < 0.8, rng.random() < 0.2, []
    total = sampler.subtotal or sampler.formatter.sample_price()
    for group in groups:
        key, value_type = sampler.sample_key(group)
        if group == "extra" and "%" not in key and rng.random() < 0.2:
            pattern = rng.choice(["{0} {1}", "{0} {1}", "{0} ({1})", "{1} {0}", "{0} @ {1}"])
            key = pattern.format(key, sampler.formatter.sample_percent())
            if rng.random() < 0.06:
                key += sampler.expand_phrase(" ({amount})")
        elif group == "total" and rng.random() < 0.08:
            key += sampler.expand_phrase(rng.choice(_CURRENCY_SUFFIXES))
        if value_type == "amount" and is_consistent:
            amount = total
            if group == "extra":
                amount = round(total * rng.choice([0, 0.06, 0.1, 0.2, rng.uniform(0, 0.25)]), 2)
                total += amount
            elif group == "tender":
                tendered = 10 * (total // 10 + 1)
                amount = rng.choice([total, tendered, tendered - total])
            text = sampler.formatter.format_amount(amount, omit_currency and group != "total")
            words = text.split()
        else:
            words = sampler.sample_value(value_type)
        fields.append(ctx.create_field(key + colon, [words], value_type, group))
    return fields


def build_totals_list(ctx: PageContext, width: float) -> Block:
    """Return the totals as a right-aligned key-value list."""
    fields = _sample_totals(ctx, ctx.sample_colon(0.5))
    if ctx.rng.random() < 0.07:
        gap = ctx.key_style.space_width
        rows = [typeset_inline_field(ctx, field, width, gap) for field in fields]
        return stack_blocks([row.align_right(width) for row in rows], ctx.sample_row_gap(0, 0.6))
    style = sample_list_style(ctx, 0.8, align_right=True)
    if len(fields) > 2 and style.value_align == "right" and ctx.rng.random() < 0.25:
        # The amount due is separate and larger.
        large_ctx = replace(ctx, key_style=ctx.key_style.make_bold()).scale(ctx.rng.uniform(1, 1.4))
        subtotals = typeset_aligned_fields(ctx, fields[:-1], width, style)
        amount_due = typeset_aligned_fields(large_ctx, fields[-1:], width, style)
        return stack_blocks([subtotals, amount_due], style.row_gap + ctx.sample_ems(0, 1))
    return typeset_aligned_fields(ctx, fields, width, style)


def build_totals_row(ctx: PageContext, width: float) -> Block:
    """Return the totals side by side, each below its key."""
    fields = _sample_totals(ctx, "")[: int(width / ctx.style.size / 7)]
    columns = [Column(" ".join(field.key), field.value_type, [field.rows]) for field in fields]
    table_width = min(width, len(columns) * ctx.sample_ems(8, 16))
    return typeset_table(ctx, table_width, columns, is_table=False).translate(width - table_width)
