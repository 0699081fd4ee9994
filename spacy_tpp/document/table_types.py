"""The `Table` and `Cell` of `doc._.tables`."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import TppError
from ..geometry.boxes import Box


@dataclass(frozen=True)
class Cell:
    """A table cell that has text. Rows and columns count from 0, with header rows included.

    Attributes:
        row: Its first row.
        column: Its first column.
        row_span: The number of rows that it covers.
        column_span: The number of columns that it covers.
        text: Its text, without words that are struck through.
        date: The text as a date, or None if it is not a date or is ambiguous.
        amount: The text as a number with its printed sign, or None if it is not a number or is
            ambiguous. The amount of `19%` is 19.
        role: The meaning of its column, such as "quantity" or "balance", or None if unknown.
        score: The model's confidence, from 0 to 1.
        page: The number of the page on which it starts, from 1.
        boxes: The bounding box of its text on `page`, and on each next page that it continues on.
        tokens: Its token indices in reading order.
    """

    row: int
    column: int
    row_span: int
    column_span: int
    text: str
    date: datetime.date | None
    amount: Decimal | None
    role: str | None
    score: float
    page: int
    boxes: tuple[Box, ...] = field(repr=False)
    tokens: tuple[int, ...] = field(repr=False)


class TableProblem(NamedTuple):
    """A reason to review a table.

    Attributes:
        reason: "balance", "product" or "total" for arithmetic that fails, "unparsed_amount" for
            an amount that it therefore lacks, or "unassigned_text".
        row: The row that fails, or None for text that no cell took.
        page: The page number, from 1.
        text: The last number of the row that fails, or the text that no cell took.
    """

    reason: str
    row: int | None
    page: int
    text: str


@dataclass(frozen=True)
class Table:
    """A table, joined across pages.

    Attributes:
        cells: The cells that have text, row after row.
        row_roles: The role of each row, such as "header", "item" or "total", or None if unknown.
        column_roles: The role of each column, or None if unknown.
        title: The caption, or None if there is none.
        pages: The numbers of its pages, from 1.
        verified: True if the running balance or a printed total confirms the amounts, False if
            the arithmetic fails, and None if there is nothing to check.
        review: The reasons to review it.
        repeated_headers: The header cells that later pages repeat, which are not in `cells`.
    """

    cells: Sequence[Cell] = field(repr=False)
    row_roles: Sequence[str | None] = field(repr=False)
    column_roles: Sequence[str | None]
    title: str | None
    pages: Sequence[int]
    verified: bool | None = None
    review: Sequence[TableProblem] = ()
    repeated_headers: Sequence[Cell] = field(default=(), repr=False)

    @property
    def header_row_count(self) -> int:
        """The number of header rows at the top."""
        body_rows = (row for row, role in enumerate(self.row_roles) if role != "header")
        return next(body_rows, len(self.row_roles))

    @property
    def score(self) -> float:
        """The mean score of the cells."""
        return sum(cell.score for cell in self.cells) / len(self.cells)

    @cached_property
    def rows(self) -> list[list[Cell | None]]:
        """The cell or None at each position. A spanning cell is at each position that it covers."""
        rows: list[list[Cell | None]] = [[None] * len(self.column_roles) for _ in self.row_roles]
        for cell in self.cells:
            for row in rows[cell.row : cell.row + cell.row_span]:
                row[cell.column : cell.column + cell.column_span] = [cell] * cell.column_span
        return rows

    @cached_property
    def column_names(self) -> list[str]:
        """The joined header texts of each column, such as "Central Tax Amount", or ""."""
        rows = self.rows[: self.header_row_count]
        # A cell above all columns is a caption.
        rows = [row for row in rows if len(set(row)) > 1] or rows
        return [
            " ".join(cell.text for cell in dict.fromkeys(row[column] for row in rows) if cell)
            for column in range(len(self.column_roles))
        ]

    @property
    def price_column(self) -> int | None:
        """The column of each row's final amount: the last with the role "gross" or "amount"."""
        columns = {role: column for column, role in enumerate(self.column_roles)}
        return columns.get("gross", columns.get("amount"))

    def to_pandas(self) -> Any:
        """Return the rows below the header as a `pandas.DataFrame`, indexed by `Cell.row`.

        Several header rows give a `MultiIndex` of columns, and none gives column numbers. A column
        has dates or floats if all its cells parse, apart from placeholders such as "-" and the
        labels of section, carry and total rows. Other columns are text, and the first takes those
        labels. A spanning cell fills each position that it covers, but a number only one column.

        Raises:
            TppError: If pandas is not installed.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise TppError('to_pandas needs pandas: pip install "spacy-tpp[pandas]"') from error
        start = self.header_row_count
        index = pd.RangeIndex(start, len(self.rows), name="row")
        columns = list(map(self._get_column_values, range(len(self.column_roles))))
        first_texts = next((values for values, dtype in columns if dtype == "str"), [])
        for position, (text, cells) in enumerate(zip(first_texts, self.rows[start:], strict=False)):
            if text is None and not is_record_role(self.row_roles[start + position]):
                labels = [c for c in dict.fromkeys(cells) if c and c.amount is None and not c.date]
                first_texts[position] = " ".join(cell.text for cell in labels) or None
        series = [pd.Series(values, index, dtype) for values, dtype in columns]
        frame = pd.concat(series, axis=1)
        levels = [
            [cell.text if cell and cell.row == row else "" for cell in cells]
            for row, cells in enumerate(self.rows[:start])
        ]
        if levels:
            frame.columns = pd.MultiIndex.from_arrays(levels) if start > 1 else pd.Index(levels[0])
        return frame

    def _get_column_values(self, column: int) -> tuple[list[Any], str]:
        """Return the values of `column` below the header, and their pandas dtype."""
        cells = [row[column] for row in self.rows[self.header_row_count :]]
        record_cells = [
            cell
            for cell in cells
            if cell and is_record_role(self.row_roles[cell.row]) and not is_placeholder(cell.text)
        ]
        if record_cells and all(cell.date for cell in record_cells):
            return [cell and cell.date for cell in cells], "datetime64[s]"
        if record_cells and all(cell.amount is not None for cell in record_cells):
            amounts = [cell.amount if cell and cell.column == column else None for cell in cells]
            return amounts, "float64"
        return [cell and cell.text for cell in cells], "str"


def is_record_role(row_role: str | None) -> bool:
    """Return whether a row with `row_role` holds data, as opposed to a heading or a sum."""
    return row_role not in ("header", "section", "carry", "total")


def is_placeholder(text: str) -> bool:
    """Return whether `text` only marks a cell as empty, as "-" and "n/a" do."""
    return not any(map(str.isalnum, text)) or text.casefold() in ("n/a", "n.a.", "na")
