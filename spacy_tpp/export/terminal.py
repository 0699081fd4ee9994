"""Formats records as tables for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import batched

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .invoice_rows import (
    describe_invoice,
    find_marked_names,
    flatten_outside_invoices,
    format_invoice_value,
    get_record_invoices,
    list_line_names,
    list_review_reasons,
)
from .rows import Record, Row, get_entity_ids
from .table_rows import (
    build_grid,
    describe_problems,
    describe_table,
    flatten_outside_tables,
    get_record_tables,
    has_labelled_items,
)

# Below this width, Rich drops columns.
_MIN_WIDTH = 40
_MIN_COLUMN_WIDTH = 9
# Terminal control characters, line separators and bidirectional overrides.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

# The text of a cell, its parsed value, and whether it needs review.
_GridCell = tuple[str, object, bool]


def escape_control_characters(text: str) -> str:
    """Return `text` with its control characters as escape sequences, such as `\\x1b`."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def format_tables(
    records: Iterable[Record], *, width: int, styled: bool, finds_invoices: bool = False
) -> Iterator[str]:
    """Yield, for each record, its fields, line items and tables, or else its invoices.

    Args:
        records: The results of `to_record`.
        width: The line length in terminal columns. Longer cells wrap.
        styled: Whether to emit ANSI codes for bold and dim text.
        finds_invoices: Whether the pipeline finds invoices, so that a record lists only those.
    """
    console = Console(
        file=StringIO(),
        width=max(width, _MIN_WIDTH),
        force_terminal=styled,
        color_system="standard" if styled else None,
        force_jupyter=False,
    )
    build_sections = _build_invoice_sections if finds_invoices else _build_sections
    for index, record in enumerate(records):
        with console.capture() as capture:
            if index:
                console.print()
            console.print(_build_heading(record["source"]), soft_wrap=True)
            for number, section in enumerate(build_sections(record, console.width)):
                if number:
                    console.print()
                for renderable in section:
                    console.print(renderable)
        yield capture.get()


def _build_sections(record: Record, width: int) -> list[list[Table | Text]]:
    items = record["items"] if has_labelled_items(record) else []
    # The cells of an item table that is too wide, with page and score, are listed as fields.
    if _MIN_COLUMN_WIDTH * (len(_get_column_headers(items)) + 2) > width:
        items = []
    item_cells = {get_entity_ids(cell) for item in items for cell in item["cells"].values()}
    rows = [row for row in flatten_outside_tables(record) if row.entity_ids not in item_cells]
    sections: list[list[Table | Text]] = []
    if rows:
        sections.append([_build_field_table(rows, width)])
    if items:
        sections.append([_build_item_table(items)])
    for number, table in enumerate(get_record_tables(record), 1):
        sections.append(_build_table_section(table, number, width))
    sections = sections or [[Text("No entities found.")]]
    sections[-1] += _build_review_lines(record["review"])
    return sections


def _build_table_section(table: Record, number: int, width: int) -> list[Table | Text]:
    grid = build_grid(table)[table["header_row_count"] :]
    # `column_names` omits a header cell that spans all columns.
    names = table["column_names"]
    captions = [
        cell["text"]
        for cell in table["cells"]
        if cell["row"] < table["header_row_count"]
        and not any(cell["text"] in name for name in names)
    ]
    rows = [
        [(cell["text"], cell["amount"], cell["doubtful"]) if cell else None for cell in cells]
        for cells in grid
    ]
    return [
        _build_heading(describe_table(table, number)),
        *(_build_cell(caption, "") for caption in captions),
        *_build_grids(names, rows, width),
        *(_build_heading(f"? {problem}") for problem in describe_problems(table)),
    ]


def _build_invoice_sections(record: Record, width: int) -> list[list[Table | Text]]:
    sections: list[list[Table | Text]] = []
    for number, invoice in enumerate(get_record_invoices(record), 1):
        marked_names = find_marked_names(invoice)
        table = _create_table(["Field", "Value"], ["Score"])
        for name, value in invoice["fields"].items():
            if value:
                score = _format_score(value["score"], name in marked_names)
                table.add_row(name, _build_cell(format_invoice_value(name, value), ""), score)
        sections.append([_build_heading(describe_invoice(invoice, number)), table])
        names = list_line_names(invoice)
        rows = [
            [
                (format_invoice_value(name, value), value["value"], value["doubtful"])
                if (value := line[name])
                else None
                for name in names
            ]
            for line in invoice["lines"]
        ]
        if names:
            sections.append(list(_build_grids(names, rows, width)))
        sections[-1] += _build_review_lines(list_review_reasons(invoice))
    sections = sections or [[Text("No invoice found.")]]
    if other_rows := flatten_outside_invoices(record):
        sections.append([_build_field_table(other_rows, width)])
    return sections


def _build_grids(
    headers: Sequence[str], rows: Sequence[Sequence[_GridCell | None]], width: int
) -> Iterator[Table]:
    """Yield `rows` as one table, or as several that repeat the first column if `width` is small."""
    others = range(1, len(headers))
    for batch in batched(others, width // _MIN_COLUMN_WIDTH - 1, strict=False) if others else [()]:
        table = _create_table([headers[index] for index in (0, *batch)], [])
        table.show_header = any(headers)
        for column, index in zip(table.columns, (0, *batch), strict=True):
            values = [cell[1] for row in rows if (cell := row[index])]
            if 2 * sum(isinstance(value, int | float) for value in values) > len(values):
                column.justify = "right"
        for row in rows:
            cells = (row[index] or ("", None, False) for index in (0, *batch))
            table.add_row(
                *(_build_cell(f"? {text}" if doubtful else text, "") for text, _, doubtful in cells)
            )
        yield table


def _build_heading(text: str) -> Text:
    return Text(escape_control_characters(text), "bold")


def _build_review_lines(reasons: Sequence[str]) -> list[Text]:
    return [_build_heading(f"To review: {', '.join(reasons)}")] if reasons else []


def _build_field_table(rows: Sequence[Row], width: int) -> Table:
    has_parsed_column = width > _MIN_WIDTH and any(map(_format_parsed_value, rows))
    table = _create_table(["Key", "Value", "Parsed"] if has_parsed_column else ["Key", "Value"])
    for row in rows:
        key_placeholder = "(no key)" if row.field else f"({row.label})"
        cells = [_build_cell(row.key, key_placeholder), _build_cell(row.value, "(blank)")]
        if has_parsed_column:
            cells.append(Text(_format_parsed_value(row)))
        needs_review = row.field is not None and row.field["doubtful"]
        table.add_row(*cells, str(row.page), _format_score(row.score, needs_review))
    return table


def _format_parsed_value(row: Row) -> str:
    """Return the row's date or amount, or "" if the value's text differs only by trailing zeros."""
    parsed_value = row.field and (row.field["date"] or row.field["amount"])
    if parsed_value is None:
        return ""
    text = str(parsed_value)
    trailing_zeros = "0*" if "." in text else r"(\.0+)?"
    return "" if re.fullmatch(re.escape(text) + trailing_zeros, row.value or "") else text


def _get_column_headers(items: Sequence[Record]) -> dict[str, str]:
    """Map each column name to its header text, in the order of the items with the most cells."""
    return {
        column: column if cell["key_id"] is None else cell["key"]
        for item in sorted(items, key=lambda item: -len(item["cells"]))
        for column, cell in item["cells"].items()
    }


def _build_item_table(items: Sequence[Record]) -> Table:
    headers = _get_column_headers(items)
    table = _create_table(headers.values())
    for item in items:
        texts = {column: cell["value"] for column, cell in item["cells"].items()}
        if item["parent"] is not None:
            marked_column = "name" if "name" in texts else next(iter(texts))
            texts[marked_column] = f"+ {texts[marked_column]}"
        cells = (_build_cell(texts.get(column), "") for column in headers)
        table.add_row(*cells, str(item["page"]), _format_score(item["score"], item["doubtful"]))
    return table


def _create_table(
    headers: Iterable[str], number_headers: Iterable[str] = ("Page", "Score")
) -> Table:
    return Table(
        *(Column(Text(escape_control_characters(header)), overflow="fold") for header in headers),
        *(Column(header, justify="right", no_wrap=True) for header in number_headers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )


def _format_score(score: float, needs_review: bool) -> str:
    return f"? {score:.2f}" if needs_review else f"{score:.2f}"


def _build_cell(text: str | None, placeholder: str) -> Text:
    return (
        Text(escape_control_characters(placeholder), "dim")
        if text is None
        else Text(escape_control_characters(text))
    )
