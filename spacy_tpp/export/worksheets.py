"""Writes rows of typed cells to the worksheets of an Excel workbook, in constant memory."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_tb
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell

from .cells import ReviewCell

# Excel's limits. The cell length is in UTF-16 code units.
MAX_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767
_MAX_SIGNIFICANT_DIGITS = 15
# Excel treats 1900 as a leap year, so applications disagree about earlier serial numbers.
_MIN_DATE = datetime.date(1900, 3, 1)

# In code points, each of which takes at most two UTF-16 code units.
_OVERFLOW_PART_LENGTH = 16_000
# In characters. The padding leaves space for the header's filter button.
_MAX_COLUMN_WIDTH = 50
_COLUMN_PADDING = 4
# Excel allows 200 to 250 number formats, depending on its language.
_MAX_FORMAT_COUNT = 150
_REVIEW_COLOR = "#FFEB9C"


class Measure(NamedTuple):
    """A number that is displayed with its unit. `prefix` and `suffix` contain no quotes."""

    number: Decimal | float
    prefix: str
    suffix: str


class WorksheetLink(NamedTuple):
    """A cell that links to the worksheet `name`."""

    name: str


class _WorksheetState:
    """The worksheet that a table currently fills, and the extent of its content."""

    def __init__(self, workbook: Workbook, name: str, header: Sequence[str], number: int) -> None:
        self.worksheet = workbook.add_worksheet(name if number == 1 else f"{name} {number}")
        # Otherwise Excel suggests converting identifiers to numbers.
        self.worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.header = header
        self.number = number
        self.row_count = 0
        self.column_widths: dict[int, int] = {}

    def finish(self) -> None:
        for index, width in self.column_widths.items():
            self.worksheet.set_column(index, index, min(width + _COLUMN_PADDING, _MAX_COLUMN_WIDTH))
        if self.header:
            self.worksheet.autofilter(0, 0, self.row_count - 1, len(self.header) - 1)
        # XlsxWriter would keep one file open per worksheet. It reopens this one when it needs it.
        self.worksheet._opt_close()


class WorkbookWriter:
    """Appends rows to named tables. A table that exceeds `MAX_ROWS` continues in `NAME 2`."""

    def __init__(self, file: Path | BinaryIO, temporary_directory: str) -> None:
        options = {"constant_memory": True, "tmpdir": temporary_directory, "use_zip64": True}
        self._workbook = Workbook(file, options)
        self._workbook.set_properties({"author": "spacy-tpp"})
        self._formats: dict[tuple[str, bool, bool], Format] = {}
        self._tables: dict[str, _WorksheetState] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._tables

    def add_table(self, name: str, header: Sequence[str] = (), number: int = 1) -> None:
        """Start a worksheet. A `header` is frozen, and has filters."""
        self._tables[name] = _WorksheetState(self._workbook, name, header, number)
        if header:
            self.append_row(name, header, is_header=True)
            self.freeze_rows(name)

    def freeze_rows(self, name: str) -> None:
        """Keep the rows that were appended so far in view."""
        state = self._tables[name]
        state.worksheet.freeze_panes(state.row_count, 0)

    def append_row(
        self,
        name: str,
        row: Sequence[object],
        *,
        is_header: bool = False,
        spans: Sequence[tuple[int, int, int]] = (),
    ) -> tuple[str, int]:
        """Write `row`, and return its worksheet's name and its row number there, from 1.

        Args:
            name: The table.
            row: The cells: text, numbers, dates, bools, None, `Measure`, `WorksheetLink` or
                `ReviewCell`.
            is_header: Whether the text is bold.
            spans: The column index, row span and column span of each cell to merge.
        """
        state = self._tables[name]
        if state.row_count == MAX_ROWS:
            state.finish()
            self.add_table(name, state.header, state.number + 1)
            state = self._tables[name]
        index = state.row_count
        for column, row_span, column_span in spans:
            # Without a format this writes no cell, which would flush the row in constant memory.
            last_row, last_column = index + row_span - 1, column + column_span - 1
            state.worksheet.merge_range(index, column, last_row, last_column, "")
        wide_columns = {column for column, _, column_span in spans if column_span > 1}
        for column, cell in enumerate(row):
            width = self._write_cell(state, column, cell, is_header)
            if column not in wide_columns:
                state.column_widths[column] = max(state.column_widths.get(column, 0), width)
        state.row_count += 1
        return state.worksheet.get_name(), state.row_count

    def finish_table(self, name: str) -> None:
        """Release the resources of a table that gets no more rows."""
        self._tables.pop(name).finish()

    def close(self) -> None:
        for state in self._tables.values():
            state.finish()
        try:
            self._workbook.close()
        except FileCreateError as error:
            # XlsxWriter wraps the OSError.
            raise error.args[0] from None

    def abort(self, error: BaseException) -> None:
        """Close the files that XlsxWriter leaves open when `error` interrupts it.

        On a full disk, each of their finalizers would otherwise print a traceback.
        """
        files = [worksheet.row_data_fh for worksheet in self._workbook.worksheets()]
        for frame, _ in walk_tb(error.__traceback__):
            files += [value for value in frame.f_locals.values() if isinstance(value, ZipFile)]
        for file in files:
            with suppress(OSError, ValueError):
                file.close()

    def _write_cell(
        self, state: _WorksheetState, column: int, cell: object, is_header: bool
    ) -> int:
        """Write `cell` to the current row, and return its width in characters."""
        needs_review = isinstance(cell, ReviewCell)
        value = cell.value if isinstance(cell, ReviewCell) else cell
        if value is None or (value == "" and not needs_review):
            return 0
        if isinstance(value, WorksheetLink):
            address = "internal:'{}'!A1".format(value.name.replace("'", "''"))
            state.worksheet.write_url(state.row_count, column, address, string=value.name)
            return len(value.name)
        prefix = suffix = ""
        if isinstance(value, Measure):
            value, prefix, suffix = value
        if number_format := _get_number_format(value):
            if (prefix or suffix) and len(self._formats) < _MAX_FORMAT_COUNT:
                number_format = f'"{prefix}"{number_format}"{suffix}"'.replace('""', "")
            cell_format = self._get_format(number_format, needs_review, is_header)
            state.worksheet.write(state.row_count, column, value, cell_format)
            text = f"{value:,.2f}" if isinstance(value, Decimal) else str(value)
            return len(prefix + text + suffix)
        # `write_string`, unlike `write`, never converts text to a formula or a hyperlink.
        text = self._fit_text(state, column, f"{prefix}{value}{suffix}")
        write = state.worksheet.write_string if text else state.worksheet.write_blank
        write(state.row_count, column, text, self._get_format("@", needs_review, is_header))
        return len(text)

    def _fit_text(self, state: _WorksheetState, column_index: int, text: str) -> str:
        """Return the text for a cell. Text that is too long is copied, in parts, to `Overflow`."""
        # A file name that is not valid Unicode contains lone surrogates, which XML cannot encode.
        text = text.encode("utf-8", "backslashreplace").decode()
        if len(text.encode("utf-16-le")) <= 2 * _MAX_CELL_LENGTH:
            return text
        if "Overflow" not in self._tables:
            self.add_table("Overflow", ["worksheet", "cell", "part", "text"])
        address = xl_rowcol_to_cell(state.row_count, column_index)
        for number, start in enumerate(range(0, len(text), _OVERFLOW_PART_LENGTH), 1):
            part = text[start : start + _OVERFLOW_PART_LENGTH]
            self.append_row("Overflow", [state.worksheet.get_name(), address, number, part])
        return f"[Truncated: see the worksheet Overflow] {text[:_OVERFLOW_PART_LENGTH]}"

    def _get_format(self, number_format: str, needs_review: bool, is_header: bool) -> Format:
        key = (number_format, needs_review, is_header)
        if key not in self._formats:
            fill = {"bg_color": _REVIEW_COLOR} if needs_review else {}
            font = {"bold": True, "bottom": 1} if is_header else {}
            properties = {"num_format": number_format, "valign": "top", **fill, **font}
            self._formats[key] = self._workbook.add_format(properties)
        return self._formats[key]


@contextmanager
def open_workbook(file: Path | BinaryIO) -> Iterator[WorkbookWriter]:
    """Yield a writer, whose workbook is written to `file` when the block ends without an error.

    Raises:
        OSError: If `file` or a temporary file cannot be written.
    """
    with TemporaryDirectory(prefix="spacy-tpp-", ignore_cleanup_errors=True) as directory:
        writer = WorkbookWriter(file, directory)
        try:
            yield writer
            writer.close()
        except BaseException as error:
            writer.abort(error)
            raise


def _get_number_format(value: object) -> str | None:
    """Return Excel's format for a date or number, or None if only text preserves the value."""
    if isinstance(value, datetime.date):
        return "yyyy-mm-dd" if value >= _MIN_DATE else None
    if isinstance(value, bool):
        # With "General", LibreOffice can show 1 and 0.
        return '"TRUE";"TRUE";"FALSE"'
    if not isinstance(value, Decimal | int | float):
        return None
    if len(Decimal(str(value)).as_tuple().digits) > _MAX_SIGNIFICANT_DIGITS:
        return None
    return "#,##0.00######" if isinstance(value, Decimal) else "General"
