"""Joins the grids that continue one table across pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..values.table_checks import SUM_ROWS, is_statement
from ..values.table_dates import is_date_like
from ..values.value_types import fold_text
from .grids import GridCell
from .table_parts import Column, Part, PartCell, Row, align_columns, count_repeated_header_rows
from .table_source import TableSource, is_numeric
from .table_types import is_record_role

# A smaller table may be a page header or footer, so it does not separate the parts of a table.
_MIN_SEPARATING_ROW_COUNT = 4
# More words above a part, which its previous page does not have, are a text between two tables.
_MAX_NEW_WORD_COUNT = 30
_CONTINUED = re.compile(
    r"\b(?:contin\w+|cont\W?d?|forts\w*|fortge\w+|suite|vervolg|segue|seguito|jatk\w+|devam\w*|cd"
    r"|ciag dalszy|pokracovani|folytatas|продолжение)\b|[续續]表?|続き|계속"
)
_AMOUNT = re.compile(r"(?<![\d.,])\d[\d.,]*[.,]\d\d(?![.,]?\d| ?%)")


class JoinedTable:
    """The rows and columns of a table's parts so far.

    Attributes:
        repeated_headers: The header rows of each later part that has them.
    """

    def __init__(self, part: Part) -> None:
        self.parts = [part]
        self.columns = list(part.columns)
        self.rows = list(part.rows)
        self.repeated_headers: list[list[Row]] = []

    def add_part(self, part: Part, alignment: Sequence[Column | None]) -> None:
        """Append the rows of `part`, whose columns continue those of `alignment`."""
        header_row_count = count_repeated_header_rows(part, alignment)
        targets = {}
        index = 0
        for column, target in zip(part.columns, alignment, strict=True):
            if target is None:
                column.name = ""
                index += sum(
                    other.right < column.left and other not in alignment
                    for other in self.columns[index:]
                )
                self.columns.insert(index, target := column)
            else:
                if not target.numeric_count + target.text_count:
                    target.left, target.right = column.left, column.right
                target.numeric_count += column.numeric_count
                target.text_count += column.text_count
            targets[column] = target
            index = self.columns.index(target) + 1
        rows = [
            Row(row.role, {targets[column]: cell for column, cell in row.cells.items()})
            for row in part.rows
        ]
        self.repeated_headers.append(rows[:header_row_count])
        rows = rows[header_row_count:]
        last_record = next((row for row in reversed(self.rows) if is_record_role(row.role)), None)
        for row in rows[: max(0, len(part.header_rows) - header_row_count)]:
            row.role = last_record.role if last_record else None
        first_row = next((row for row in rows if row.role != "carry"), None)
        if first_row and last_record and _is_row_continuation(first_row, last_record):
            _merge_row(first_row, last_record)
            rows.remove(first_row)
        self.rows += rows
        self.parts.append(part)

    def merge_details(self, roles: Sequence[str | None]) -> None:
        """Append each row without a date or an amount to the transaction above."""
        pairs = zip(self.columns, roles, strict=True)
        text_columns = {column for column, role in pairs if role in ("name", "code", "other", None)}
        rows: list[Row] = []
        for row in self.rows:
            is_text = text_columns.issuperset(row.cells)
            if is_text and rows and is_record_role(row.role) and is_record_role(rows[-1].role):
                _merge_row(row, rows[-1])
            else:
                rows.append(row)
        self.rows = rows

    def get_column_roles(self) -> list[str | None]:
        """Return the role of each column, by a vote of its cells that span no other column."""
        votes: dict[Column, Counter[str]] = defaultdict(Counter)
        for row in self.rows:
            widths = Counter(row.cells.values())
            for column, cell in row.cells.items():
                if cell.role and widths[cell] == 1 and row.role not in ("section", *SUM_ROWS):
                    # A page without a header gives the model less evidence, and "other" more often.
                    votes[column][cell.role] += 1 if cell.role == "other" else 3
        roles = [max(votes[c], key=votes[c].__getitem__, default=None) for c in self.columns]
        # The positions of an invoice may be numbered like dates, as in "01.02.".
        if "quantity" in roles or "date" in roles:
            return roles
        unreliable_roles = ("position", "code", "other")
        return [
            "date" if role in unreliable_roles and self._has_only_dates(column) else role
            for column, role in zip(self.columns, roles, strict=True)
        ]

    def _has_only_dates(self, column: Column) -> bool:
        rows = [row for row in self.rows if is_record_role(row.role) and column in row.cells]
        return len(rows) > 1 and all(is_date_like(row.cells[column].text) for row in rows)

    def locate_cells(self, rows: Iterable[Row]) -> list[GridCell]:
        """Return the cells of `rows` with their positions, row after row."""
        positions: dict[PartCell, list[tuple[int, int]]] = defaultdict(list)
        for row_index, row in enumerate(rows):
            for column_index, column in enumerate(self.columns):
                if column in row.cells:
                    positions[row.cells[column]].append((row_index, column_index))
        cells = []
        for cell, covered in positions.items():
            (row_index, column_index), (last_row, last_column) = covered[0], covered[-1]
            spans = (last_row - row_index + 1, max(1, last_column - column_index + 1))
            cells.append(
                GridCell(row_index, column_index, cell.tokens, *spans, cell.role, cell.score)
            )
        return cells


def join_grids(source: TableSource) -> list[JoinedTable]:
    """Return the tables that the grids of `source` form, in the order of their first grids."""
    page_parts = defaultdict(list)
    for grid in source.grids:
        part = Part(source, grid)
        page_parts[part.page_index].append(part)
    tables: list[JoinedTable] = []
    previous_tables: dict[Part, JoinedTable] = {}
    pages = source.layout.pages
    for page_index, parts in sorted(page_parts.items()):
        current_tables: dict[Part, JoinedTable] = {}
        if pages[page_index - 1].number + 1 == pages[page_index].number:
            earlier_parts = [part for part in previous_tables if part.page_index == page_index - 1]
            for earlier, part in _list_candidates(earlier_parts, parts):
                table = previous_tables[earlier]
                # Of the tables in one vertical stack, only one continues.
                if any(part.compute_overlap(joined) > 0 for joined in current_tables):
                    continue
                if table.parts[-1] is earlier and (
                    alignment := _align_continuation(source, table, part)
                ):
                    table.add_part(part, alignment)
                    current_tables[part] = table
        for part in parts:
            if part not in current_tables:
                current_tables[part] = JoinedTable(part)
                tables.append(current_tables[part])
        previous_tables = current_tables
    return tables


def _list_candidates(earlier_parts: list[Part], parts: list[Part]) -> list[tuple[Part, Part]]:
    """Return the pairs of a part that ends a page and one that opens the next, nearest first."""

    def is_separating(other: Part, part: Part) -> bool:
        return len(other.rows) >= _MIN_SEPARATING_ROW_COUNT and other.compute_overlap(part) > 0

    last_parts = [
        part
        for part in earlier_parts
        if not any(o.area[1] > part.area[1] and is_separating(o, part) for o in earlier_parts)
    ]
    first_parts = [
        part
        for part in parts
        if not any(o.area[1] < part.area[1] and is_separating(o, part) for o in parts)
    ]
    pairs = [(a, b) for a in last_parts for b in first_parts if a.compute_overlap(b) > 0]
    return sorted(pairs, key=lambda pair: pair[1].area[1] - pair[0].area[3])


def _align_continuation(
    source: TableSource, table: JoinedTable, part: Part
) -> list[Column | None] | None:
    """Return the alignment of the columns of `part`, or None if it does not continue `table`."""
    earlier = table.parts[-1]
    alignment = align_columns(table.columns, part)
    if alignment is None or not _is_same_title(part.title, table.parts[0].title):
        return None
    header_row_count = count_repeated_header_rows(part, alignment)
    body_roles = [row.role for row in part.rows[header_row_count:]]
    is_carried = table.rows[-1].role == "carry" and body_roles[:1] == ["carry"]
    if _CONTINUED.search(fold_text(part.title)):
        return alignment

    def get_text(lines: Iterable[int]) -> str:
        return " ".join(source.line_texts[line] for line in lines)

    earlier_text = get_text(source.get_page_lines(earlier.page_index))
    new_words = set(get_text(part.lines_above).split()) - set(earlier_text.split())
    if len(new_words) > _MAX_NEW_WORD_COUNT and not is_carried:
        return None
    if not header_row_count or not any(map(is_record_role, body_roles)):
        return alignment
    # The same header also opens the next invoice of a file. The first one has then printed a
    # total, in the table or below it, which the next page does not bring forward.
    closing_rows = [row for row in table.rows[-1:] if row.role == "total"]
    closing_texts = [cell.text for row in closing_rows for cell in row.cells.values()]
    # The notes below a statement have amounts that are no totals.
    if not is_statement({cell.role for cell in earlier.grid.cells}):
        closing_texts.append(get_text(earlier.lines_below))
    totals = _AMOUNT.findall(" ".join(closing_texts))
    repeated = set(_AMOUNT.findall(get_text(source.get_page_lines(part.page_index))))
    is_closed = bool(closing_rows or totals) and repeated.isdisjoint(totals)
    return None if is_closed and not is_carried else alignment


def _is_same_title(title: str, earlier_title: str) -> bool:
    """Return whether `title` is empty, or repeats words of `earlier_title` as its continuation."""
    text, marker_count = _CONTINUED.subn("", fold_text(title))
    words = re.findall(r"\w+", text)
    earlier_words = re.findall(r"\w+", _CONTINUED.sub("", fold_text(earlier_title)))
    if marker_count:
        return not earlier_words or set(words) <= set(earlier_words)
    return not words or words == earlier_words


def _is_row_continuation(row: Row, last_record: Row) -> bool:
    """Return whether `row`, the first of its page, holds the rest of `last_record`."""
    # The model may take the rest of a sentence for a heading, but no heading starts in lower case.
    is_heading = row.role == "section" and not next(iter(row.cells.values())).text[0].islower()
    if is_heading or not (is_record_role(row.role) or row.role == "section"):
        return False
    numeric_columns = {
        column
        for column in (*row.cells, *last_record.cells)
        if column.numeric_count > column.text_count
    }
    new_numbers = numeric_columns & row.cells.keys()
    if row.role == "detail":
        # A date may wrap, but a second amount in one column is a discount or a sub-item.
        return not any(
            is_numeric(last_record.cells[column].text) and _AMOUNT.search(row.cells[column].text)
            for column in new_numbers & last_record.cells.keys()
        )
    return len(set(row.cells.values())) == 1 and len(numeric_columns) > 1 and not new_numbers


def _merge_row(row: Row, target: Row) -> None:
    merged_cells = set()
    for column, cell in row.cells.items():
        if cell not in merged_cells and target.cells.setdefault(column, cell) is not cell:
            target.cells[column].tokens += cell.tokens
            target.cells[column].score = min(cell.score, target.cells[column].score)
        merged_cells.add(cell)
