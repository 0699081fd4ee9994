"""Derives `doc._.tables` from the grids of the pages: joins them, parses them and checks them."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from spacy.tokens import Doc

from ..values.parsing import Conventions
from ..values.table_amounts import MONEY_ROLES, AmountParser, find_amounts
from ..values.table_checks import is_statement
from ..values.table_dates import DateParser, References
from ..values.table_roles import correct_column_roles, correct_row_roles
from ..values.table_totals import verify_table
from ..values.value_types import ValueType, infer_value_type
from .grids import GridCell, get_grids
from .table_joining import JoinedTable, join_grids
from .table_source import TableSource, get_cell_tokens, is_numeric
from .table_types import Cell, Table, TableProblem, is_placeholder, is_record_role

_UNKNOWN_ROLES = (None, "other")
_TEXT_ROLES = ("code", "name", "date", "unit")
_MONEY = re.compile(r"\d[.,]\d\d(?![.,]?\d)|[$€£¥₹]")
_IDENTIFIER = re.compile(r"\d{8,}")
# Digits alone, or "1.2.10", are a date only in a column of dates.
_EXPLICIT_DATE = re.compile(r"[^\W\d]|\d/\d|\d\d[.-]\d\d[.-]|\d{4}[.-]\d\d?[.-]|[.-]\d{4}")


def get_tables(doc: Doc, conventions: Conventions | None = None) -> list[Table]:
    """Return the value of `doc._.tables`.

    Args:
        doc: Any Doc. It has no tables unless they were predicted or labelled.
        conventions: The date order and decimal mark for values that remain ambiguous.
    """
    if not (grids := get_grids(doc)):
        return []
    source = TableSource(doc, grids)
    builder = _TableBuilder(source, conventions or Conventions())
    return [builder.build_table(joined) for joined in join_grids(source)]


class _TableBuilder:
    """Builds the tables of one document, whose other dates and amounts are evidence."""

    def __init__(self, source: TableSource, conventions: Conventions) -> None:
        self.source = source
        text = "\n".join(source.line_texts)
        self.amount_parser = AmountParser(text, conventions.decimal_mark)
        mark = self.amount_parser.document_mark or conventions.decimal_mark
        self.date_parser = DateParser(text, conventions.date_order, mark == ",")
        self.references: References = {}

    def build_table(self, joined: JoinedTable) -> Table:
        """Return the table with its values parsed and its arithmetic checked."""
        roles = joined.get_column_roles()
        if is_statement(roles):
            joined.merge_details(roles)
        row_roles = [row.role for row in joined.rows]
        grid_cells = joined.locate_cells(joined.rows)
        texts = [[""] * len(row_roles) for _ in roles]
        for cell in grid_cells:
            if row_roles[cell.row] != "header":
                texts[cell.column][cell.row] = self.source.get_text(cell.tokens)
        lines = self._get_surrounding_lines(joined)

        amounts = self.amount_parser.parse_columns(texts, roles)
        roles = correct_column_roles(amounts, roles, row_roles)
        row_roles = correct_row_roles(texts, amounts, roles, row_roles)
        dates = []
        for index, column in enumerate(joined.columns):
            value_type = _get_value_type(roles[index], column.name)
            dates.append(self._parse_dates(texts[index], value_type, lines))
            amounts[index] = _filter_amounts(texts[index], amounts[index], value_type, row_roles)
            if value_type is ValueType.DATE and roles[index] is None and any(dates[index]):
                roles[index] = "date"
        cells = [
            self._build_cell(
                cell, roles, dates[cell.column][cell.row], amounts[cell.column][cell.row]
            )
            for cell in grid_cells
        ]

        printed = frozenset().union(*map(find_amounts, lines))
        verified, failures = verify_table(amounts, roles, row_roles, printed)
        # A date column without a header may be a part of another, which has its missing dates.
        date_names = [
            c.name for c, role in zip(joined.columns, roles, strict=True) if role == "date"
        ]
        if is_statement(roles) and (len(date_names) == 1 or all(date_names)):
            cells = _extend_dates(cells, roles, row_roles)
        problems = _list_failures(cells, failures, row_roles) if verified is not None else []
        return Table(
            cells,
            row_roles,
            roles,
            joined.parts[0].title or None,
            [self.source.layout.pages[part.page_index].number for part in joined.parts],
            verified,
            [*self._list_unassigned_texts(joined), *problems],
            [
                self._build_cell(cell, roles, None, None)
                for rows in joined.repeated_headers
                for cell in joined.locate_cells(rows)
            ],
        )

    def _build_cell(
        self,
        cell: GridCell,
        roles: Sequence[str | None],
        date: datetime.date | None,
        amount: Decimal | None,
    ) -> Cell:
        return Cell(
            row=cell.row,
            column=cell.column,
            row_span=cell.row_span,
            column_span=cell.column_span,
            text=self.source.get_text(cell.tokens),
            date=date,
            amount=None if date else amount,
            role=roles[cell.column],
            score=cell.score,
            page=self.source.get_page_number(cell.tokens),
            boxes=self.source.compute_boxes(cell.tokens),
            tokens=tuple(cell.tokens),
        )

    def _list_unassigned_texts(self, joined: JoinedTable) -> list[TableProblem]:
        pages = self.source.layout.pages
        return [
            TableProblem("unassigned_text", None, pages[part.page_index].number, text)
            for part in joined.parts
            for text in self.source.find_unassigned_texts(part.grid)
        ]

    def _get_surrounding_lines(self, joined: JoinedTable) -> list[str]:
        """Return the text of the lines outside the table on its first and last pages."""
        texts = []
        for part in dict.fromkeys([joined.parts[0], joined.parts[-1]]):
            table_lines = set(self.source.layout.lines[get_cell_tokens(part.grid)].tolist())
            lines = self.source.get_page_lines(part.page_index)
            texts += [self.source.line_texts[line] for line in lines if line not in table_lines]
        return texts

    def _parse_dates(
        self, texts: Sequence[str], value_type: ValueType, lines: Sequence[str]
    ) -> list[datetime.date | None]:
        if value_type is ValueType.DATE:
            # A table on a later page takes the period of the table before it, or of page 1.
            first_lines = (self.source.line_texts[line] for line in self.source.get_page_lines(0))
            self.references = (
                self.date_parser.find_references(lines)
                or self.references
                or self.date_parser.find_references(list(first_lines))
            )
            return self.date_parser.parse_column(texts, self.references)
        if value_type is not ValueType.UNKNOWN:
            return [None] * len(texts)
        texts = [text if _EXPLICIT_DATE.search(text) else "" for text in texts]
        return self.date_parser.parse_column(texts, None)


def _list_failures(
    cells: Sequence[Cell], failures: Mapping[int, str], row_roles: Sequence[str | None]
) -> list[TableProblem]:
    """Return a problem for each failed row and each unparsed amount."""
    failed, unparsed = {}, {}
    for cell in cells:
        if cell.amount is not None and cell.row in failures:
            failed[cell.row] = TableProblem(failures[cell.row], cell.row, cell.page, cell.text)
        elif (
            cell.role in MONEY_ROLES
            and cell.amount is None
            and is_numeric(cell.text)
            and is_record_role(row_roles[cell.row])
        ):
            unparsed[cell.row] = TableProblem("unparsed_amount", cell.row, cell.page, cell.text)
    return [problem for _, problem in sorted((failed | unparsed).items())]


def _get_value_type(role: str | None, name: str) -> ValueType:
    """Return the type of a column's values, from its role or else from its header `name`."""
    if role in _UNKNOWN_ROLES:
        return infer_value_type(name)
    if role == "date":
        return ValueType.DATE
    return ValueType.TEXT if role in _TEXT_ROLES else ValueType.MONEY


def _filter_amounts(
    texts: Sequence[str],
    amounts: Sequence[Decimal | None],
    value_type: ValueType,
    row_roles: Sequence[str | None],
) -> list[Decimal | None]:
    """Return `amounts` without the numbers that are identifiers, or a part of a text column."""
    if value_type in (ValueType.MONEY, ValueType.QUANTITY):
        return list(amounts)
    number_count = sum(amount is not None for amount in amounts)
    is_numeric = value_type is ValueType.UNKNOWN and 2 * number_count >= sum(
        not is_placeholder(text) for text in texts
    )
    results = []
    for text, amount, row_role in zip(texts, amounts, row_roles, strict=True):
        # In a column of dates, 14.03 is a day and a month.
        may_be_money = value_type is not ValueType.DATE or row_role == "total"
        is_money = may_be_money and _MONEY.search(text)
        results.append(
            amount if is_money or (is_numeric and not _IDENTIFIER.fullmatch(text)) else None
        )
    return results


def _extend_dates(
    cells: Sequence[Cell], roles: Sequence[str | None], row_roles: Sequence[str | None]
) -> list[Cell]:
    """Return `cells` with each date spanning the transactions below it that print none.

    After a carry row, the date is repeated as a further cell with the same tokens.
    """
    column = roles.index("date")
    positioned = {(cell.row, cell.column): cell for cell in cells}
    covered_rows = {
        row
        for cell in cells
        if cell.column <= column < cell.column + cell.column_span
        for row in range(cell.row, cell.row + cell.row_span)
    }
    last = None
    for row, role in enumerate(row_roles):
        if not is_record_role(role):
            last = last if role == "carry" else None
        elif row in covered_rows:
            last = positioned.get((row, column), last)
        elif last:
            is_adjacent = last.row + last.row_span == row
            last = (
                replace(last, row_span=last.row_span + 1)
                if is_adjacent
                else replace(last, row=row, row_span=1)
            )
            positioned[last.row, column] = last
    return [cell for _, cell in sorted(positioned.items())]
