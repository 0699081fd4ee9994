"""Formats tables as CSV in which a spreadsheet application evaluates no cell as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any, Protocol

from .cells import ReviewCell
from .rows import Record

# In locales where Excel splits on semicolons, it also ignores this file's quotes, so a cell can
# start in the middle of a string. A plain negative number is not a formula and stays unescaped.
_FORMULA_START = re.compile(
    r"(?:^|(?<=[;\t\r\n]))(?!-[0-9][0-9.,]*\Z)(?=[ \"]*[-=+@－＝＋＠])|^(?=[\t\r\n\0])"
)


class CsvTable(Protocol):
    """Maps records to rows under a fixed header."""

    @property
    def header(self) -> Sequence[str]: ...

    def build_rows(self, record: Record) -> Iterable[Sequence[object]]:
        """Return the rows of `record`: text, numbers, bools, dates, `ReviewCell` or None."""


def format_csv_header(table: CsvTable) -> str:
    """Return the header line of `table`."""
    return _format_rows([table.header], csv.QUOTE_MINIMAL)


def format_csv_rows(table: CsvTable, record: Record) -> str:
    """Return the lines that `record` adds to `table`."""
    return _format_rows(table.build_rows(record), csv.QUOTE_NONNUMERIC)


def _format_rows(rows: Iterable[Sequence[object]], quoting: Any) -> str:
    buffer = StringIO()
    csv.writer(buffer, quoting=quoting).writerows(map(_escape_cell, row) for row in rows)
    return buffer.getvalue()


def _escape_cell(cell: object) -> object:
    value = cell.value if isinstance(cell, ReviewCell) else cell
    if isinstance(value, bool):
        return str(value).upper()
    return _FORMULA_START.sub("'", value) if isinstance(value, str) else value
