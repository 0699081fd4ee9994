"""The part of a table on one page, and the alignment of its columns with an earlier part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

import numpy as np
from rapidfuzz.fuzz import ratio

from ..geometry.boxes import compute_median_height, enclose_boxes
from ..values.table_dates import has_named_month
from ..values.value_types import fold_text
from .grids import Grid
from .table_source import (
    MAX_TRAILING_SIGN_GAP,
    SIGN,
    TableSource,
    get_cell_tokens,
    is_numeric,
)
from .table_types import is_placeholder, is_record_role

# Repeated headers may differ by OCR errors.
_MIN_HEADER_SIMILARITY = 75
_DECIMAL_OR_DATE = re.compile(r"\d[.,]\d\d\b|\d[/-]\d\d?[/-]\d")


@dataclass(eq=False)
class PartCell:
    """A cell. It is in `Row.cells` at each position that it covers."""

    tokens: list[int]
    text: str
    role: str | None
    score: float


@dataclass(eq=False)
class Column:
    """A column's horizontal extent, header text, and counts of numeric and other body cells."""

    left: float = np.inf
    right: float = -np.inf
    name: str = ""
    numeric_count: int = 0
    text_count: int = 0

    def contradicts(self, other: "Column") -> bool:
        """Return whether one column has only numbers and the other has none."""
        return any(
            first.numeric_count
            and second.text_count
            and not first.text_count + second.numeric_count
            for first, second in ((self, other), (other, self))
        )


@dataclass(eq=False)
class Row:
    """A row's role, and its cell in each column that is not empty."""

    role: str | None
    cells: dict[Column, PartCell] = field(default_factory=dict)


class Part:
    """A grid as rows and columns. Rows without text are omitted.

    Attributes:
        area: The bounding box of the cells, with the grid turned upright.
        lines_above: The indices of the page's lines above `area`.
        lines_below: The same below `area`.
    """

    def __init__(self, source: TableSource, grid: Grid) -> None:
        self.grid = grid
        self.title = source.get_text(grid.title or ())
        self.page_index = source.get_page_index(grid.cells[0].tokens)
        page_tokens, boxes = source.compute_upright_boxes(grid)
        self.area = enclose_boxes(
            boxes[np.array(get_cell_tokens(grid)) - page_tokens.start].tolist()
        )
        lines = source.layout.lines[page_tokens.start : page_tokens.stop]
        self.lines_above = set(lines[boxes[:, 3] <= self.area[1]].tolist())
        self.lines_below = set(lines[boxes[:, 1] >= self.area[3]].tolist())

        column_count = max(cell.column + cell.column_span for cell in grid.cells)
        self.columns = [Column() for _ in range(column_count)]
        rows = [Row(role) for role in grid.row_roles]
        lefts, _, rights, _ = boxes.T.tolist()
        for cell in sorted(grid.cells, key=lambda cell: (cell.row, cell.column)):
            text = source.get_text(cell.tokens)
            part_cell = PartCell(list(cell.tokens), text, cell.role, cell.score)
            columns = self.columns[cell.column : cell.column + cell.column_span]
            for row in rows[cell.row : cell.row + cell.row_span]:
                row.cells.update(dict.fromkeys(columns, part_cell))
            role = rows[cell.row].role
            if len(columns) == 1 and role != "section":
                column, indices = columns[0], [token - page_tokens.start for token in cell.tokens]
                column.left = min(column.left, *(lefts[index] for index in indices))
                column.right = max(column.right, *(rights[index] for index in indices))
                if is_record_role(role) and role != "detail" and not is_placeholder(text):
                    is_number = is_numeric(text)
                    column.numeric_count += is_number
                    column.text_count += not is_number
        self.rows = [row for row in rows if row.cells]
        if [row.role for row in self.rows[:2]] == ["section", "header"]:
            self.rows[0].role = "header"
        for column in self.columns:
            cells = dict.fromkeys(row.cells.get(column) for row in self.header_rows)
            column.name = " ".join(cell.text for cell in cells if cell)
        line_height = compute_median_height(boxes)
        for column, next_column in reversed(list(pairwise(self.columns))):
            gap = (next_column.left - column.right) / line_height
            has_signs = 0 <= gap <= MAX_TRAILING_SIGN_GAP and self._has_signs(next_column, column)
            if has_signs or self._is_split(column, next_column, gap):
                self._merge_columns(column, next_column)

    def _has_signs(self, sign_column: Column, column: Column) -> bool:
        """Return whether each cell of `sign_column` is the sign of a number in `column`."""
        return all(
            SIGN.fullmatch(row.cells[sign_column].text)
            and column in row.cells
            and is_numeric(row.cells[column].text)
            for row in self.rows
            if sign_column in row.cells
        )

    def _is_split(self, first: Column, second: Column, gap: float) -> bool:
        """Return whether a column without a header is a part of the one beside it.

        They hold the day and the month of a date, at a `gap` of under one line height. Or no row
        fills both, and they overlap, one has only the header of the other's numbers, or the
        `second` has only one right-aligned cell of a text column.
        """
        named, unnamed = (first, second) if first.name else (second, first)
        if unnamed.name or not named.name:
            return False
        cell_pairs = [
            (row.cells[first], row.cells[second])
            for row in self.rows
            if first in row.cells and row.cells.get(second) not in (None, row.cells[first])
        ]
        if cell_pairs:
            texts = (f"{cell.text} {other.text}" for cell, other in cell_pairs)
            return gap < 1 and all(map(has_named_month, texts))
        if (
            second.numeric_count + second.text_count == 1
            and named is first
            and first.text_count > 2
        ):
            return True
        has_only_spans = unnamed.left > unnamed.right
        is_overlapping = max(first.left, second.left) < min(first.right, second.right)
        has_only_header = not named.numeric_count + named.text_count
        return has_only_spans or is_overlapping or (has_only_header and unnamed.numeric_count > 0)

    def _merge_columns(self, column: Column, next_column: Column) -> None:
        for row in self.rows:
            if cell := row.cells.pop(next_column, None):
                target = row.cells.setdefault(column, cell)
                target.tokens = list(dict.fromkeys(target.tokens + cell.tokens))
                target.role = cell.role if next_column.name else target.role
        column.left, column.right = (
            min(column.left, next_column.left),
            max(column.right, next_column.right),
        )
        column.name = column.name or next_column.name
        column.numeric_count += next_column.numeric_count
        column.text_count += next_column.text_count
        self.columns.remove(next_column)

    @property
    def header_rows(self) -> list[Row]:
        """The header rows at the top."""
        return list(takewhile(lambda row: row.role == "header", self.rows))

    def compute_overlap(self, other: "Part") -> float:
        """Return the width that the two areas share, which is negative if they are side by side."""
        return min(self.area[2], other.area[2]) - max(self.area[0], other.area[0])


def align_columns(columns: Sequence[Column], part: Part) -> list[Column | None] | None:
    """Return the one of `columns` that each column of `part` continues, or None for a new one.

    The result is None if the columns of `part` are those of another table.
    """
    # Facing pages have different margins.
    shift = min(column.left for column in columns) - part.area[0]
    candidates = [_align_positions(columns, part.columns, offset) for offset in (0, shift)]
    has_header = any(column.name for column in columns)
    if len(columns) == len(part.columns):
        # Some producers fit the column widths to each page. Only a header shows that no column is
        # missing, so without one the positions come first.
        candidates.insert(0 if has_header else 2, list(range(len(columns))))
    if has_header:
        candidates.sort(key=lambda indices: indices.count(None))
    for indices in candidates:
        matched = [index for index in indices if index is not None]
        is_ordered = all(first < second for first, second in pairwise(matched))
        if is_ordered and len(indices) - len(matched) <= len(matched) // 2:
            alignment = [None if index is None else columns[index] for index in indices]
            if _is_continuation(columns, part, alignment):
                return alignment
    return None


def count_repeated_header_rows(part: Part, alignment: Sequence[Column | None]) -> int:
    """Return the number of rows at the top of `part` that repeat the names of `alignment`."""
    header_row_count = len(part.header_rows)
    # The model may have taken a repeated header for data.
    for row_count in (header_row_count + 1, max(header_row_count, 1)):
        matches = []
        for column, earlier_column in zip(part.columns, alignment, strict=True):
            cells = dict.fromkeys(row.cells.get(column) for row in part.rows[:row_count])
            name = " ".join(cell.text for cell in cells if cell)
            if earlier_column and name and (earlier_column.name or row_count > header_row_count):
                matches.append(
                    _is_same_header(name, earlier_column.name, row_count <= header_row_count)
                )
        if matches and all(matches):
            return row_count
    return 0


def _align_positions(
    columns: Sequence[Column], new_columns: Sequence[Column], offset: float
) -> list[int | None]:
    """Return the index of the one of `columns` that each of `new_columns` overlaps most."""
    indices: list[int | None] = []
    for new_column in new_columns:
        left, right = new_column.left + offset, new_column.right + offset
        gaps = [max(left, column.left) - min(right, column.right) for column in columns]
        index = gaps.index(min(gaps))
        # A header need not be above the numbers of a column that was empty so far.
        is_empty = not columns[index].numeric_count + columns[index].text_count
        indices.append(index if gaps[index] <= 0 or is_empty else None)
    # The label of a total may have a column of its own, below another one.
    for position, column in enumerate(new_columns):
        is_label = not (column.name or column.numeric_count + column.text_count)
        if is_label and indices.count(indices[position]) > 1:
            indices[position] = None
    return indices


def _is_continuation(
    columns: Sequence[Column], part: Part, alignment: Sequence[Column | None]
) -> bool:
    if count_repeated_header_rows(part, alignment):
        return True
    pairs = [(old, new) for old, new in zip(alignment, part.columns, strict=True) if old]
    # The model may have taken the first row for a header, although it has amounts or dates.
    has_false_header = any(
        old.numeric_count and _DECIMAL_OR_DATE.search(new.name) and is_numeric(new.name)
        for old, new in pairs
        if not is_numeric(old.name)
    )
    if part.header_rows and not has_false_header:
        return False
    has_records = any(column.numeric_count + column.text_count for column in part.columns)
    if has_records and len(part.rows) > 1 and 2 * len(pairs) <= len(columns):
        return False
    return not any(old.contradicts(new) for old, new in pairs)


def _is_same_header(name: str, earlier_name: str, allows_lower_level: bool) -> bool:
    """Return whether the texts match. Their numbers must be equal, as years tell tables apart."""
    name, earlier_name = fold_text(name), fold_text(earlier_name)
    if allows_lower_level and earlier_name.endswith(f" {name}"):
        return True
    has_same_numbers = re.findall(r"\b\d+\b", name) == re.findall(r"\b\d+\b", earlier_name)
    return has_same_numbers and ratio(name, earlier_name) >= _MIN_HEADER_SIMILARITY
