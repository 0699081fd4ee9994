"""Typesetting of a logical grid of cells, with its ruling lines, fills and cell annotations."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from typing import NamedTuple

from ..geometry.boxes import Box
from .blocks import Annotation, Block, CellAnnotation, Words, merge_blocks
from .context import PageContext
from .fonts import TextStyle
from .grid_styles import GridStyle, sample_grid_style
from .typesetting import Align, typeset_rotated, typeset_rows


@dataclass(slots=True)
class Cell:
    """The contents of a table cell. `Cell()` is an empty cell.

    Attributes:
        rows: The words of each paragraph.
        role: One of `CELL_ROLES`, or None if unknown.
        annotation: The form entity of the text.
        is_numeric: Whether the cell is aligned as a number and is not wrapped.
        style: The font. The default is `ctx.key_style` in header rows, else `ctx.value_style`.
        align: The default follows the `GridStyle`.
        indent: The left margin in ems.
        invoice_role: One of `INVOICE_ROLES` for the whole text, or "".
        typeset: Replaces the default typesetting of `rows`, which then only determine the width.
    """

    rows: Sequence[Words] = ()
    role: str | None = None
    annotation: Annotation | None = None
    is_numeric: bool = False
    row_span: int = 1
    column_span: int = 1
    style: TextStyle | None = None
    align: Align | None = None
    indent: float = 0
    invoice_role: str = ""
    typeset: Callable[[TextStyle, float, Align], Block] | None = None


class Row(NamedTuple):
    """Cells from the left and one of `ROW_ROLES`. As in HTML, covered positions are skipped."""

    cells: Sequence[Cell]
    role: str | None = "data"


class _Slot(NamedTuple):
    """A cell, its position and its font."""

    row: int
    column: int
    cell: Cell
    style: TextStyle
    is_header: bool


def typeset_grid(
    ctx: PageContext,
    width: float,
    rows: Sequence[Row],
    grid_style: GridStyle | None = None,
    *,
    max_height: float = math.inf,
    is_table: bool = True,
) -> Block:
    """Return a table that is read row by row, one complete cell at a time.

    Args:
        ctx: The page context.
        width: The maximum width. Fonts shrink if the contents need more.
        rows: The contents. A row may have fewer cells than the table has columns.
        grid_style: The appearance. The default is random.
        max_height: Rows below this height are left out.
        is_table: Whether the text is annotated as table cells.
    """
    grid_style = grid_style or sample_grid_style(ctx)
    slots = _position_cells(ctx, rows)
    column_count = max(slot.column + slot.cell.column_span for slot in slots)
    gap = min(grid_style.gap, width / column_count / 4)
    available = width - gap * (column_count - 1)
    widths, factor = _compute_column_widths(ctx, slots, column_count, available, grid_style)
    edges = list(accumulate((column_width + gap for column_width in widths), initial=-gap / 2))
    numeric_columns = {slot.column for slot in slots if slot.cell.is_numeric}

    # The rows are typeset in order, so that no time is spent on those below `max_height`.
    padding, tops, table = grid_style.padding * factor, [0.0], object()
    min_height = ctx.value_style.line_height * factor + 2 * padding
    bottoms, blocks, index = [0.0] * len(rows), [], 0
    for row_index, row in enumerate(rows):
        row_blocks = []
        while index < len(slots) and (slot := slots[index]).row == row_index:
            cell, index = slot.cell, index + 1
            cell_width = edges[slot.column + cell.column_span] - edges[slot.column] - gap
            block = _typeset_cell(slot, factor, cell_width, grid_style, numeric_columns)
            last_row = min(row_index + cell.row_span, len(rows)) - 1
            bottoms[last_row] = max(bottoms[last_row], tops[-1] + block.height + 2 * padding)
            row_blocks.append(block)
        bottom = max(bottoms[row_index], tops[-1] + min_height)
        if row.role == "header":
            bottom += grid_style.header_margin
        elif row.role in ("data", "item") and row_index + 1 < len(rows):
            bottom += grid_style.total_margin * (rows[row_index + 1].role in ("total", "carry"))
        if bottom > max_height:
            break
        tops.append(bottom)
        blocks += row_blocks

    row_count, texts, boxes = len(tops) - 1, [], []
    for (row_index, column, cell, _, is_header), block in zip(slots, blocks, strict=False):
        row_span = min(cell.row_span, row_count - row_index)
        top, bottom = tops[row_index], tops[row_index + row_span]
        if (free_height := bottom - top - 2 * padding - block.height) < -1e-6:
            block = Block()
        boxes.append((edges[column], top, edges[column + cell.column_span], bottom))
        align = grid_style.header_vertical_align if is_header else grid_style.vertical_align
        block = block.translate(edges[column] + gap / 2, top + padding + align * free_height)
        if is_table:
            spans, row_role = [row_span, cell.column_span], rows[row_index].role
            # Without rules, a cell in the body spans only the rows and columns that it reaches.
            if not (is_header or align or grid_style.horizontal_rules == "rows"):
                spans[0] = max(1, bisect_left(tops, block.height - 1e-6) - row_index)
            if row_role == "section" and not grid_style.has_vertical_rules:
                spans[1] = min(spans[1], max(1, bisect_left(edges, block.text_right) - column))
            # `translate` returned new lines, because `padding` is positive.
            annotation = CellAnnotation(
                table, row_index, column, spans[0], spans[1], cell.role, row_role
            )
            for line in block.lines:
                line.cell = annotation
        texts.append(block)
    if not texts:
        return Block()
    text = merge_blocks(texts)
    rules, fills = _draw_graphics(grid_style, rows[:row_count], slots, boxes, edges, tops)
    return Block(text.lines, tops[-1], [*text.rules, *rules], fills)


def _position_cells(ctx: PageContext, rows: Sequence[Row]) -> list[_Slot]:
    """Return the cells in reading order. Short rows are completed with empty cells."""
    slots, covered = [], set[tuple[int, int]]()
    column_count = max(sum(cell.column_span for cell in row.cells) for row in rows)
    for row_index, (cells, role) in enumerate(rows):
        style, column = ctx.key_style if role == "header" else ctx.value_style, 0
        for index in count():
            while (row_index, column) in covered:
                column += 1
            if index >= len(cells) and column >= column_count:
                break
            cell = cells[index] if index < len(cells) else Cell()
            slots.append(_Slot(row_index, column, cell, cell.style or style, role == "header"))
            for below in range(row_index + 1, row_index + cell.row_span):
                covered.update((below, column + offset) for offset in range(cell.column_span))
            column += cell.column_span
    return slots


def _compute_column_widths(
    ctx: PageContext, slots: list[_Slot], column_count: int, available: float, grid_style: GridStyle
) -> tuple[list[float], float]:
    """Return the column widths, and the factor by which the fonts must shrink."""
    em = ctx.value_style.size
    # The widths with no wrapping, with moderate wrapping, and with as much as is legible.
    natural, preferred, minimum = ([em] * column_count for _ in range(3))
    for _, column, cell, style, is_header in slots:
        if not cell.rows:
            continue
        if is_header and grid_style.rotates_headers and column and cell.column_span == 1:
            widths = [2 * style.line_height] * 3
        else:
            longest = max(map(style.measure_line, cell.rows)) + cell.indent * em
            widths = [longest] * 3
            if is_header or not cell.is_numeric:
                word_ems = max(style.measure_ems(word) for row in cell.rows for word in row or [""])
                word_width = word_ems * style.em_width + cell.indent * em
                limit = grid_style.max_header_width if is_header else grid_style.max_text_width
                if cell.role == "date" and grid_style.wraps_dates and not is_header:
                    limit = longest = grid_style.date_width_fraction * longest
                widths[1] = max(word_width, min(longest, limit))
                widths[0] = widths[1] if is_header else max(widths[1], longest)
                widths[2] = max(word_width, min(widths[1], longest / 3))
        if cell.column_span > 1:
            widths = [widths[2] / cell.column_span] * 3
        for index in range(column, column + cell.column_span):
            natural[index] = max(natural[index], widths[0])
            preferred[index] = max(preferred[index], widths[1])
            minimum[index] = max(minimum[index], widths[2])
    if (excess := available - sum(natural)) >= 0:
        weights = [ctx.rng.uniform(1, 8) if width > 9 * em else 1 for width in natural]
        for slot in slots if grid_style.wraps_dates else ():
            if slot.cell.role == "date":
                weights[slot.column] = 0.01
        unit = excess * grid_style.stretch / sum(weights)
        return [width + unit * weight for width, weight in zip(natural, weights, strict=True)], 1
    for low, high in (preferred, natural), (minimum, preferred):
        if sum(low) <= available:
            fraction = (available - sum(low)) / (sum(high) - sum(low))
            return [a + fraction * (b - a) for a, b in zip(low, high, strict=True)], 1
    factor = available / sum(minimum)
    return [factor * width for width in minimum], 0.99 * factor


def _typeset_cell(
    slot: _Slot, factor: float, width: float, grid_style: GridStyle, numeric_columns: set[int]
) -> Block:
    _, column, cell, style, is_header = slot
    if not cell.rows:
        return Block()
    style = style if factor == 1 else style.scale(factor)
    is_numeric = column in numeric_columns if is_header else cell.is_numeric
    align = grid_style.number_align if is_numeric else grid_style.text_align
    if is_header:
        align = "center" if cell.column_span > 1 else grid_style.header_align or align
    align, indent = cell.align or align, min(cell.indent * style.size, width / 2)
    if cell.typeset:
        block = cell.typeset(style, width - indent, align)
    elif is_header and grid_style.rotates_headers and column and cell.column_span == 1:
        block = typeset_rotated(
            style, [w for row in cell.rows for w in row], width, align, cell.annotation
        )
    else:
        block = typeset_rows(style, cell.rows, width - indent, align, cell.annotation)
    block = block.translate(indent)
    return block.add_role(cell.invoice_role) if cell.invoice_role else block


def _draw_graphics(
    grid_style: GridStyle,
    rows: Sequence[Row],
    slots: list[_Slot],
    boxes: list[Box],
    edges: list[float],
    tops: list[float],
) -> tuple[list[Box], list[Box]]:
    """Return the rules and the fills. `boxes` has the outline of each of the first `slots`."""
    rules: list[Box] = []
    fills: list[Box] = []
    left, right, height, mode = edges[0], edges[-1], tops[-1], grid_style.horizontal_rules
    for slot, (x0, y0, x1, y1) in zip(slots, boxes, strict=False):
        if grid_style.has_vertical_rules and slot.column:
            rules.append((x0, y0, x0, y1))
        if mode == "rows":
            rules.append((x0, y1, x1, y1))
        elif mode != "none" and slot.is_header and slot.cell.column_span > 1 and slot.cell.rows:
            inset = 0 if grid_style.has_vertical_rules else min(grid_style.gap, x1 - x0) / 3
            rules.append((x0 + inset, y1, x1 - inset, y1))
    for index, row in enumerate(rows):
        top, bottom = tops[index : index + 2]
        follows_header = index > 0 and rows[index - 1].role == "header" != row.role
        starts_section = mode == "sections" and row.role in ("section", "total", "carry")
        if starts_section or (mode in ("header", "sections") and follows_header):
            rules.append((left, top, right, top))
        is_stripe = grid_style.has_stripes and index % 2 == 0 and row.role != "header"
        if is_stripe or row.role in grid_style.filled_roles:
            fills.append((left, top, right, bottom))
    if grid_style.fills_first_column:
        fills.append((left, 0, edges[1], height))
    if grid_style.frame != "none":
        rules += [(left, 0, right, 0), (left, height, right, height)]
    if grid_style.frame == "box":
        rules += [(left, 0, left, height), (right, 0, right, height)]
    return rules, fills
