"""Typesetting of the contents of real tables, cropped to fit a page."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from .blocks import Block, Words, stack_blocks
from .context import PageContext
from .figures import add_caption
from .fonts import TextStyle
from .grid_layout import Cell, Row, typeset_grid
from .grid_styles import sample_grid_style
from .text import capitalize_first
from .typesetting import Align, typeset_rows

# A table as `generate_report` documents it.
TableRecord = Mapping[str, Any]

_NUMBER = re.compile(r"[^A-Za-z]{0,24}\d[^A-Za-z]{0,24}[A-Za-z]?|[^A-Za-z\d]{1,3}|[xXF]|N/?A")
_WORD = re.compile(r"[A-Za-z]{4,}")
_TOTAL = re.compile(r"(sub-?|grand )?total\b", re.IGNORECASE)
_MAX_BODY_ROW_WEIGHTS = {1: 4, 2: 6, 4: 18, 7: 24, 11: 20, 18: 14, 60: 14}


def build_real_table(
    ctx: PageContext,
    width: float,
    max_height: float,
    *,
    tables: Sequence[TableRecord],
    is_continued: bool = False,
) -> Block:
    """Return one of `tables` with a caption, or if `is_continued` its rest on a later page."""
    rng, record = ctx.rng, ctx.rng.choice(tables)
    table_ctx = ctx.scale(rng.uniform(0.75, 1))
    if rng.random() < 0.5:
        table_ctx = replace(table_ctx, key_style=table_ctx.value_style.make_bold())
    has_headers = not is_continued or record["column_count"] < 3 or rng.random() < 0.4
    convert_text = _create_text_converter(ctx, record)
    rows = _crop_table(table_ctx, record, width, has_headers, is_continued, convert_text)
    if not rows:
        return Block()
    style = sample_grid_style(table_ctx)
    headers = [cell for row in rows if row.role == "header" for cell in row.cells[1:]]
    are_headers_short = all(len(" ".join(words)) < 30 for c in headers for words in c.rows)
    style = style._replace(
        stretch=rng.choice([1, 1, 1, rng.random(), 0.3 * rng.random()]),
        rotates_headers=len(headers) > 2 and are_headers_short and rng.random() < 0.1,
        max_text_width=table_ctx.sample_ems(6, 18),
    )
    if style.has_vertical_rules and style.horizontal_rules == "rows" and rng.random() < 0.15:
        style = style._replace(text_align="justify")
    if style.horizontal_rules == "rows":
        for cell in (cell for row in rows for cell in row.cells if len(cell.rows) > 1):
            cell.typeset = partial(_typeset_paragraphs, cell.rows, rng.choice([0, 1]))
    max_height -= 0 if is_continued else 5 * ctx.style.line_height
    table = typeset_grid(table_ctx, width, rows, style, max_height=max_height)
    cells = {line.cell for line in table.lines if line.cell}
    body_columns = {cell.column for cell in cells if cell.row_role != "header"}
    if len(body_columns) < 2 or len({cell.row for cell in cells}) < 2:
        return Block()
    if not record["header_row_count"]:
        for line in table.lines:
            line.cell = line.cell and line.cell._replace(row_role=None)
    table = table.translate(rng.choice([0, max(0, width - table.right) / 2]))
    if is_continued:
        return table
    title = convert_text(record["title"] or "")[: rng.randint(4, 24)]
    return add_caption(ctx, table, width, "table", title)


def _typeset_paragraphs(
    rows: Sequence[Words], blank_line_count: int, style: TextStyle, width: float, align: Align
) -> Block:
    """Return `rows` with `blank_line_count` blank lines after the first."""
    blocks = [typeset_rows(style, part, width, align) for part in (rows[:1], rows[1:])]
    return stack_blocks(blocks, blank_line_count * style.line_height)


def _create_text_converter(ctx: PageContext, record: TableRecord) -> Callable[[str], Words]:
    """Return a function that restores capitals, and imitates the page's language and numbers."""
    rng, sampler = ctx.rng, ctx.sampler
    is_lowercase = all(cell["text"] == cell["text"].lower() for cell in record["cells"])
    recase = rng.choice([capitalize_first] * 3 + [str.title]) if is_lowercase else str
    is_english = sampler.locale.name.startswith("en")
    has_decimal_comma = sampler.formatter.decimal_separator == "," or rng.random() < 0.08
    separators = str.maketrans(".,", rng.choice([",.", ", "]) if has_decimal_comma else ".,")
    if not has_decimal_comma and rng.random() < 0.1:
        separators = str.maketrans(",", " ")

    @cache
    def translate_word(word: str) -> str:
        return (
            capitalize_first(sampler.sample_word()) if word[0].isupper() else sampler.sample_word()
        )

    def convert_text(text: str) -> Words:
        if _NUMBER.fullmatch(text):
            return text.translate(separators).split()
        text = recase(text if is_english else _WORD.sub(lambda word: translate_word(word[0]), text))
        # Sequences and URLs would shrink the font of the whole table.
        return [word[:24] for word in text.split()]

    return convert_text


def _select_rows(ctx: PageContext, record: TableRecord, is_continued: bool) -> tuple[range, range]:
    """Return the indices of the header rows, and of a random run of body rows."""
    rng, first, row_count = ctx.rng, 0, record["row_count"]
    if not record["has_span_labels"]:
        # A header over several columns is recorded as one cell beside empty ones, so it is omitted.
        incomplete = {
            cell["row"] for cell in record["cells"] if cell["column"] and not cell["text"]
        }
        first = next((row for row in range(row_count) if row not in incomplete), row_count)
    start = first + (record["header_row_count"] or 1)
    length = rng.choose_weighted(_MAX_BODY_ROW_WEIGHTS) * (3 if is_continued else 1)
    skipped = rng.randint(0, max(0, row_count - start - length)) if rng.random() < 0.4 else 0
    return range(first, start), range(start + skipped, min(start + skipped + length, row_count))


def _crop_table(
    ctx: PageContext,
    record: TableRecord,
    width: float,
    has_headers: bool,
    is_continued: bool,
    convert_text: Callable[[str], Words],
) -> list[Row]:
    """Return as many of the first columns as fit in `width`, and a limited amount of text."""
    rng = ctx.rng
    header_rows, body_rows = _select_rows(ctx, record, is_continued)
    column_ems = [2.5] * record["column_count"]
    for cell in record["cells"]:
        if cell["row"] in body_rows and cell["column_span"] == 1:
            length = len(cell["text"])
            ems = 1 + 0.5 * min(length, 12 + length / 6)
            column_ems[cell["column"]] = max(column_ems[cell["column"]], ems)
    column_count = min(len(column_ems), rng.choice([3, 5, 7, 24, 24]))
    while column_count > 2 and sum(column_ems[:column_count]) * ctx.value_style.size > width:
        column_count -= 1
    cells = [cell for cell in record["cells"] if cell["column"] < column_count]
    free_length, last_row = rng.choice([700, 1200, 1800, 3000]), body_rows.start
    for cell in cells:
        if cell["row"] in body_rows and free_length > 0:
            free_length, last_row = free_length - len(cell["text"]) - 2, cell["row"]
    body = [row for row in body_rows if row <= last_row]
    while body and body[-1] in record["section_rows"]:
        body.pop()
    if not body:
        return []

    indices = [*header_rows, *body] if has_headers else body
    roles = ["section" if index in record["section_rows"] else "data" for index in indices]
    roles = ["header" if i in header_rows else role for i, role in zip(indices, roles, strict=True)]
    row_cells: list[list[Cell]] = [[] for _ in indices]
    bold, has_bold_stubs = ctx.value_style.make_bold(), rng.random() < 0.15
    bold_roles, indent = rng.choice([(), ("section",), ("section", "total")]), rng.choice([0, 1])
    has_paragraphs = rng.random() < 0.08
    has_lists, bullet = rng.random() < 0.25, rng.choice("••-–▪")
    for source in sorted(cells, key=lambda c: (bisect_left(indices, c["row"]), c["column"])):
        row, text, column = bisect_left(indices, source["row"]), source["text"], source["column"]
        if not (row_span := bisect_left(indices, source["row"] + source["row_span"]) - row):
            continue
        if column == 0 and roles[row] == "data" and row > len(header_rows) and _TOTAL.match(text):
            roles[row] = "total"
        is_numeric = bool(_NUMBER.fullmatch(text))
        cell = Cell([convert_text(text)] if text else [], row_span=row_span)
        if len(text) > 50 and roles[row] == "data" and has_lists:
            cell.rows = [[bullet, *convert_text(item)] for item in re.split("[;,.] ", text)]
        elif len(text) > 12 and roles[row] == "data" and has_paragraphs and rng.random() < 0.5:
            cell.rows = [
                convert_text(text),
                *(ctx.sampler.sample_fragment(1, 3) for _ in range(rng.randint(1, 3))),
            ]
        cell.column_span = min(source["column_span"], column_count - column)
        if roles[row] != "header":
            cell.is_numeric = is_numeric and column > 0
            if column == 0 and not is_numeric:
                cell.role = "name"
            elif cell.is_numeric and record["has_span_labels"] and "$" not in text:
                cell.role = "other"
            if roles[row] in bold_roles or (has_bold_stubs and column == 0):
                cell.style = bold
            if column == 0 and roles[row] == "data" and "section" in roles[:row]:
                cell.indent = indent
        row_cells[row].append(cell)
    return list(map(Row, row_cells, roles))
