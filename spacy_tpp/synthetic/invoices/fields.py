"""Random arrangements of given fields."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

from ...document.links import HEADER_LABEL
from ..blocks import Block, create_rule, join_columns, merge_blocks, split_width, stack_blocks
from ..context import Field
from ..grid_layout import Cell, Row, typeset_grid
from ..grid_styles import sample_grid_style
from ..key_values import sample_list_style, typeset_aligned_fields, typeset_inline_field
from ..typesetting import ALIGN_OFFSETS, Align, typeset_rows, typeset_text
from .context import InvoiceContext, InvoicePart
from .markup import parse_markup


def align_block(block: Block, width: float, align: Align) -> Block:
    return block.translate(ALIGN_OFFSETS[align] * max(0, width - block.right))


def decorate_block(ctx: InvoiceContext, block: Block, width: float, probability: float) -> Block:
    """With `probability`, put `block` in a frame or on a fill."""
    if not block.lines or not ctx.has_chance(probability):
        return block
    decorate = block.add_frame if ctx.has_chance(0.55) else block.add_fill
    return decorate(width, ctx.sample_ems(0.25, 0.7))


def typeset_inline_rows(
    ctx: InvoiceContext, fields: Sequence[Field], width: float, align: Align = "left"
) -> Block:
    """Return one row for each field, with its value directly after its key."""
    rows = [typeset_inline_field(ctx, field, width, ctx.key_style.space_width) for field in fields]
    return stack_blocks([align_block(row, width, align) for row in rows])


def typeset_stacked_field(ctx: InvoiceContext, field: Field, width: float, align: Align) -> Block:
    key = field.typeset_key(ctx.key_style, width, align).add_margin(0.1 * ctx.style.size)
    return stack_blocks([key, field.typeset_value(ctx.value_style, width, align)])


def typeset_field_list(
    ctx: InvoiceContext, fields: Sequence[Field], width: float, align_right: bool = False
) -> Block:
    """Return the fields one below the other, for part of the page's width."""
    if not fields:
        return Block()
    draw, align = ctx.rng.random(), ctx.sample_align("right", 0.7 if align_right else 0)
    if draw < 0.56:
        style = sample_list_style(ctx, 0.25 if width < 30 * ctx.style.size else 0.03, align_right)
        return typeset_aligned_fields(ctx, list(fields), width, style)
    if draw < 0.87:
        return typeset_inline_rows(ctx, fields, width, align)
    blocks = [typeset_stacked_field(ctx, field, width, align) for field in fields]
    if draw < 0.97:
        return stack_blocks(blocks, ctx.sample_ems(0.3, 1.1))
    return stack_blocks([block.add_frame(width, 2) for block in blocks])


def typeset_field_row(ctx: InvoiceContext, fields: Sequence[Field], width: float) -> Block:
    """Return the fields side by side, for the full width."""
    if not fields:
        return Block()
    draw, gap = ctx.rng.random(), ctx.sample_ems(1, 3)
    if draw < 0.25 and len(fields) <= 7:
        return typeset_key_row(ctx, fields, width)
    if draw < 0.62:
        column_count = max(3, len(fields) if len(fields) < 6 else ctx.rng.randint(3, 4))
        widths, align = (
            split_width(width, [1] * column_count, gap),
            ctx.sample_align("center", 0.15),
        )
        is_framed, rows = ctx.has_chance(0.25), []
        for row in batched(fields, column_count):
            cells = [typeset_stacked_field(ctx, field, widths[0], align) for field in row]
            if is_framed:
                height = max(cell.height for cell in cells)
                cells = [cell.pad_to(height).add_frame(widths[0] + gap - 4, 2) for cell in cells]
            rows.append(join_columns(cells, widths[: len(cells)], gap))
        return stack_blocks(rows, 0 if is_framed else ctx.sample_ems(0.5, 1.3))
    if draw < 0.72:
        return typeset_flow(ctx, [typeset_inline_rows(ctx, [f], width) for f in fields], width)
    if draw < 0.8:
        pairs = [(_create_key_cell(ctx, field), _create_value_cell(field)) for field in fields]
        groups = batched(pairs, ctx.rng.randint(2, 3))
        grid_rows = [Row([cell for pair in group for cell in pair]) for group in groups]
        return typeset_grid(ctx, width, grid_rows, is_table=False)
    style, half = sample_list_style(ctx), (width - gap) / 2
    columns = list(batched(fields, (len(fields) + 1) // 2))
    lists = [typeset_aligned_fields(ctx, list(column), half, style) for column in columns]
    return join_columns(lists, [half] * len(lists), gap)


def _create_key_cell(ctx: InvoiceContext, field: Field) -> Cell:
    return Cell([field.key], annotation=field.annotation, style=ctx.key_style)


def _create_value_cell(field: Field, is_numeric: bool = False) -> Cell:
    return Cell(field.rows, annotation=field.create_value_annotation(), is_numeric=is_numeric)


def typeset_key_row(
    ctx: InvoiceContext, fields: Sequence[Field], width: float, is_numeric: bool = False
) -> Block:
    """Return a row of keys above a row of values."""
    keys = [_create_key_cell(ctx, field) for field in fields]
    values = [_create_value_cell(field, is_numeric) for field in fields]
    rows = [Row(keys, "header"), Row(values)]
    style = sample_grid_style(ctx)._replace(rotates_headers=False)
    if not style.has_vertical_rules:
        style = style._replace(header_align=None)
    return typeset_grid(ctx, width, rows, style, is_table=False)


def typeset_flow(
    ctx: InvoiceContext, blocks: Sequence[Block], width: float, align: Align = "left"
) -> Block:
    """Return `blocks` along lines, with a separator between neighbours."""
    symbol = ctx.rng.choice(["", "", "|", "|", "•", "·", "-", "–", "/"])
    gap = ctx.style.space_width * ctx.rng.choice([1, 1, 2]) if symbol else ctx.sample_ems(0.4, 1.5)
    separator = typeset_text(ctx.style, symbol.split(), width).translate(gap)
    step, x = separator.text_right + gap, width
    rows: list[list[Block]] = []
    for block in blocks:
        if x + step + block.text_right > width or block.height > 1.9 * ctx.style.line_height:
            rows.append([block])
        else:
            rows[-1] += [separator.translate(x), block.translate(x + step)]
        x = rows[-1][-1].text_right
    return stack_blocks([align_block(merge_blocks(row), width, align) for row in rows])


def build_titled_part(
    ctx: InvoiceContext, width: float, title: str, part: InvoicePart, is_caption: bool = False
) -> Block:
    """Return `part` below a heading that links to its keys, and may be its table's title."""
    rows, header = parse_markup(title, HEADER_LABEL)
    body = part(replace(ctx, parents=(header,)), width)
    if not body.lines:
        return body
    heading = typeset_rows(ctx.sample_style(1, 1.3, bold_rate=0.85), rows, width, "left", header)
    if ctx.has_chance(0.2):
        heading = merge_blocks([heading, create_rule(0, width, heading.height)])
    elif ctx.has_chance(0.2):
        heading = heading.add_fill(width, 2)
    heading = heading.assign_title(body) if is_caption else heading
    return stack_blocks([heading, body], ctx.sample_ems(0.1, 0.9))
