"""Writes records to an Excel workbook: flat tables, and a worksheet for each extracted table."""

import datetime
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path, PurePath
from typing import BinaryIO

import regex

from . import worksheets
from .cells import build_review_cell, mark_cell
from .csv_text import CsvTable
from .rows import Record, format_pages
from .table_rows import build_grid, describe_problems, describe_table, get_record_tables
from .worksheets import Measure, WorkbookWriter, WorksheetLink, open_workbook

# Each worksheet takes memory here and in Excel, so further tables share `_SHARED_NAME`.
MAX_TABLE_WORKSHEETS = 250
_SHARED_NAME = "More tables"
_INDEX_NAME = "Tables"
_INDEX_HEADER = (
    "source",
    "table",
    "title",
    "pages",
    "rows",
    "columns",
    "worksheet",
    "first_row",
    "score",
    "verified",
    "review",
)
# Excel's limit, in UTF-16 code units.
_MAX_NAME_LENGTH = 31
_INVALID_NAME_CHARACTERS = regex.compile(r"[\[\]:*?/\\#\p{C}\s]+")
_TWO_DECIMALS = regex.compile(r"\d[.,]\d\d(?![.,]?\d)")
_UNIT = r"[\p{L}\p{Sc}%‰]{1,4}"
_UNIT_PREFIX = regex.compile(rf"[-−+( ]*({_UNIT} ?)[-−+(.]*\d")
_UNIT_SUFFIX = regex.compile(rf"\d[-)]?( ?{_UNIT})[-). ]*$")


def write_workbook(
    records: Iterable[Record],
    file: Path | BinaryIO,
    flat_tables: Mapping[str, CsvTable],
    *,
    include_tables: bool = True,
) -> None:
    """Write a workbook in constant memory.

    Args:
        records: The results of `to_record`. They are iterated once.
        file: The destination. It is written only after the last record.
        flat_tables: The first worksheets by name, to which each record adds rows.
        include_tables: Whether the records' `tables` follow, after the index `Tables`.

    Raises:
        OSError: If `file` or a temporary file cannot be written.
    """
    table_count = 0
    with open_workbook(file) as writer:
        for name, flat_table in flat_tables.items():
            writer.add_table(name, flat_table.header)
        for record in records:
            for name, flat_table in flat_tables.items():
                for row in flat_table.build_rows(record):
                    writer.append_row(name, row)
            for number, table in enumerate(get_record_tables(record) if include_tables else (), 1):
                table_count += 1
                _write_table(writer, record["source"], table, number, table_count)


def _write_table(
    writer: WorkbookWriter, source: str, table: Record, number: int, job_number: int
) -> None:
    """Write the table with `number` in its file and `job_number` in the job, and its index row."""
    if _INDEX_NAME not in writer:
        writer.add_table(_INDEX_NAME, _INDEX_HEADER)
    row_count, column_count = len(table["row_roles"]), len(table["column_roles"])
    location: tuple[object, int]
    if job_number <= MAX_TABLE_WORKSHEETS and row_count <= worksheets.MAX_ROWS:
        name = _build_worksheet_name(job_number, table["title"] or PurePath(source).stem)
        _write_dedicated_worksheet(writer, name, table)
        location = WorksheetLink(name), 1
    else:
        location = _append_to_shared_worksheet(writer, source, table, number)
    reasons = list(describe_problems(table))
    if not reasons and any(cell["doubtful"] for cell in table["cells"]):
        reasons.append("cells uncertain")
    row = [
        *(source, number, table["title"], format_pages(table["pages"]), row_count, column_count),
        *location,
        table["score"],
        mark_cell(table["verified"], table["verified"] is False),
        build_review_cell(reasons),
    ]
    writer.append_row(_INDEX_NAME, row)


def _write_dedicated_worksheet(writer: WorkbookWriter, name: str, table: Record) -> None:
    writer.add_table(name)
    for index, cells in enumerate(build_grid(table)):
        spans = [
            (cell["column"], cell["row_span"], cell["column_span"])
            for cell in cells
            if cell and cell["row_span"] * cell["column_span"] > 1
        ]
        is_header = table["row_roles"][index] == "header"
        writer.append_row(name, list(map(_build_cell, cells)), is_header=is_header, spans=spans)
        if index + 1 == table["header_row_count"]:
            writer.freeze_rows(name)
    writer.finish_table(name)


def _append_to_shared_worksheet(
    writer: WorkbookWriter, source: str, table: Record, number: int
) -> tuple[str, int]:
    """Append `table` under a caption, and return the worksheet and number of its first row.

    XlsxWriter keeps merged ranges in memory, so a text or date is repeated down its rows instead.
    """
    if _SHARED_NAME not in writer:
        writer.add_table(_SHARED_NAME)
    writer.append_row(_SHARED_NAME, [source, describe_table(table, number)], is_header=True)
    grid, locations = build_grid(table), []
    for cell in [cell for cells in grid for cell in cells if cell and cell["amount"] is None]:
        for cells in grid[cell["row"] : cell["row"] + cell["row_span"]]:
            cells[cell["column"]] = cell
    for cells, role in zip(grid, table["row_roles"], strict=True):
        row = list(map(_build_cell, cells))
        locations.append(writer.append_row(_SHARED_NAME, row, is_header=role == "header"))
    writer.append_row(_SHARED_NAME, [])
    return locations[0]


def _build_worksheet_name(job_number: int, title: str) -> str:
    """Return a valid name, which `job_number` makes unique and keeps from being a reserved one."""
    name = f"{job_number} {_INVALID_NAME_CHARACTERS.sub(' ', title).strip()}"
    name = name.encode("utf-16-le")[: 2 * _MAX_NAME_LENGTH].decode("utf-16-le", "ignore")
    return name.rstrip("' ")


def _build_cell(cell: Record | None) -> object:
    if cell is None:
        return None
    value = text = cell["text"]
    if cell["date"]:
        value = datetime.date.fromisoformat(cell["date"])
    elif (amount := cell["amount"]) is not None:
        prefix, suffix = _UNIT_PREFIX.match(text), _UNIT_SUFFIX.search(text)
        number = Decimal(str(amount)) if _TWO_DECIMALS.search(text) else amount
        value = Measure(number, prefix[1] if prefix else "", suffix[1] if suffix else "")
    return mark_cell(value, cell["doubtful"])
