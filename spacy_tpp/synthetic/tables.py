"""Tables whose headers and cells are also the keys and values of a form."""

import math
from dataclasses import dataclass, replace
from functools import partial

from ..document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
from .blocks import Annotation, Block, Words, stack_blocks
from .context import Field, PageContext
from .fonts import TextStyle
from .grid_layout import Cell, Row, typeset_grid
from .grid_styles import GridStyle, sample_grid_style
from .key_values import typeset_cell, typeset_inline_field
from .locales import NUMERIC_TYPES
from .typesetting import Align


@dataclass(slots=True)
class Column:
    """A header, which may be "", the rows of each cell, and one of `CELL_ROLES` if it is known.

    Cells of type "key" are row headers.
    """

    header: str
    value_type: str
    cells: list[list[Words]]
    role: str | None = None


def typeset_table(
    ctx: PageContext,
    width: float,
    columns: list[Column],
    *,
    row_role: str | None = "data",
    total: Field | None = None,
    detail_column: int | None = None,
    spanning_header_rate: float = 0.12,
    max_height: float = math.inf,
    is_table: bool = True,
    style: GridStyle | None = None,
) -> Block:
    """Return a table with a form entity for each cell.

    Args:
        ctx: The page context.
        width: The table's width.
        columns: The contents.
        row_role: The role of the rows in `columns`.
        total: The key of a last row that sums the columns of amounts.
        detail_column: The index of a column whose cells may have a field below their text.
        spanning_header_rate: The probability of headers that span several columns.
        max_height: Rows below this height are left out.
        is_table: False for fields that are only laid out like a table.
        style: The appearance. The default is random.
    """
    rng, ctx, style = ctx.rng, replace(ctx, drift=0), style or sample_grid_style(ctx)
    rows, parents = [], [ctx.parents] * len(columns)
    has_headers = any(column.header for column in columns)
    if has_headers and len(columns) > 3 and rng.random() < spanning_header_rate:
        spanning_row, parents = _sample_spanning_headers(ctx, len(columns))
        rows.append(spanning_row)
    headers = [Annotation(KEY_LABEL, parents[i], c.value_type) for i, c in enumerate(columns)]
    if has_headers:
        colon = ctx.sample_colon(0.04)
        cells = [
            Cell([(column.header + colon).split()] if column.header else [], column.role, header)
            for column, header in zip(columns, headers, strict=True)
        ]
        rows.append(Row(cells, "header"))

    aligns_currency = style.number_align == "right" and rng.random() < 0.15
    has_sections = len(columns[0].cells) > 2 and rng.random() < 0.08
    row_count, group_end = len(columns[0].cells), 0
    # The cells of the first column may each span a group of rows.
    has_groups = (
        not has_sections
        and columns[0].value_type != "key"
        and len(columns) > 3
        and rng.random() < 0.22
    )
    for row_index in range(row_count):
        if has_sections and (row_index == 0 or rng.random() < 0.3):
            words = ctx.sampler.sample_phrase("section", "any").split()
            cell = Cell([words], None, Annotation(HEADER_LABEL), column_span=len(columns))
            cell.style, cell.align = ctx.key_style.make_bold(), "left"
            rows.append(Row([cell], "section"))
        row_header, cells = None, []
        for index, column in enumerate(columns):
            cell = Cell(column.cells[row_index], column.role)
            if column.value_type == "key":
                cell.annotation = row_header = Annotation(KEY_LABEL, ctx.parents)
                cell.style, cell.align = ctx.key_style, "left"
            else:
                keys = (headers[index], row_header) if row_header else (headers[index],)
                cell.annotation = Annotation(VALUE_LABEL, keys, column.value_type)
                cell.is_numeric = column.value_type in NUMERIC_TYPES
                has_detail = index == detail_column and rng.random() < 0.6
                if has_detail or (aligns_currency and cell.is_numeric):
                    cell.typeset = partial(_typeset_value, ctx, cell, has_detail)
            if has_groups and index == 0:
                if row_index < group_end:
                    continue
                cell.row_span = min(rng.randint(1, 4), row_count - row_index)
                group_end = row_index + cell.row_span
            cells.append(cell)
        rows.append(Row(cells, row_role))
    summed = [i for i, column in enumerate(columns) if i and column.value_type == "amount"]
    if total and total.rows and summed:
        key = Cell([total.key], None, total.annotation, column_span=summed[0], style=ctx.key_style)
        key.align = ctx.sample_align("right", 0.5)
        cells = [key, *(Cell() for _ in columns[summed[0] :])]
        for index in summed:
            # Only a row with several sums needs the column headers to tell them apart.
            column_keys = (headers[index],) if len(summed) > 1 else ()
            annotation = Annotation(VALUE_LABEL, (total.annotation, *column_keys), "total")
            words = ctx.sampler.sample_value("amount")
            cells[index - summed[0] + 1] = Cell([words], columns[index].role, annotation, True)
        rows.append(Row(cells, "total"))
    # Headers above blank rows are keys without values.
    is_table = is_table and any(any(column.cells) for column in columns)
    return typeset_grid(ctx, width, rows, style, max_height=max_height, is_table=is_table)


def _sample_spanning_headers(
    ctx: PageContext, column_count: int
) -> tuple[Row, list[tuple[Annotation, ...]]]:
    """Return headers over groups of the last columns, and the parents of each column's header."""
    span = ctx.rng.randint(2, 3)
    first = column_count - span * ctx.rng.randint(1, (column_count - 1) // span)
    cells, parents = [Cell() for _ in range(first)], [ctx.parents] * first
    for _ in range(first, column_count, span):
        words, header = ctx.sampler.sample_key("item_quantity")[0].split(), Annotation(HEADER_LABEL)
        cells.append(Cell([words], None, header, column_span=span))
        parents += [(header,)] * span
    return Row(cells, "header"), parents


def _typeset_value(
    ctx: PageContext, cell: Cell, has_detail: bool, style: TextStyle, width: float, align: Align
) -> Block:
    """Return a value above a field if `has_detail`, and otherwise with its currency at the left."""
    assert cell.annotation
    ctx = replace(ctx, key_style=style, value_style=style)
    block = typeset_cell(ctx, list(cell.rows), cell.annotation, width, align, not has_detail)
    if not has_detail:
        return block
    ctx = ctx.scale(ctx.rng.uniform(0.8, 1))
    field = ctx.sample_field(ctx.sampler.colon, "item_id")
    return stack_blocks([block, typeset_inline_field(ctx, field, width, ctx.key_style.space_width)])
