"""The table rows that may be invoice lines, and the values of their cells."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise, permutations, product
from typing import NamedTuple

from ..document.invoices import LINE_TYPES
from ..document.table_types import Cell, Table
from .candidates import Candidate, DocText, Proposal
from .numbers import NumberReader

_NUMERIC_ROLES = ("quantity", "unit_price", "amount")
_ENTITY_CELL_ROLES = {label: label for label in LINE_TYPES} | {"description": "name"}
_MAX_FACTOR_CELLS = 6
_MAX_PROPOSALS = 4
_MAX_UNIT_LENGTH = 12
# A price may be for this many units.
_PRICE_BASES = (1, 100, 1000, 10)


class Row(NamedTuple):
    """A table row below the header.

    Attributes:
        table: The index of its table.
        role: One of `ROW_ROLES`, or None.
        cells: Its cells by their first column.
    """

    table: int
    role: str | None
    cells: Mapping[int, Cell]

    def find_cells(self, role: str) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.role == role]


def group_rows_by_page(tables: Iterable[Table]) -> dict[int, list[Row]]:
    """Return the rows that start on each page number."""
    page_rows: dict[int, list[Row]] = {}
    for table_index, table in enumerate(tables):
        rows: dict[int, dict[int, Cell]] = {}
        for cell in table.cells:
            rows.setdefault(cell.row, {})[cell.column] = cell
        for index, cells in rows.items():
            if (role := table.row_roles[index]) != "header":
                page = min(cell.page for cell in cells.values())
                page_rows.setdefault(page, []).append(Row(table_index, role, cells))
    return page_rows


def build_entity_rows(
    text: DocText, candidates: Sequence[Candidate], threshold: float
) -> list[Row]:
    """Return a row for each entity labelled `amount`, with the nearest entities of other columns.

    A model has these labels if its user trained it on the columns of lines.
    """
    layout, cells = text.layout, []
    for tokens, role_probs, _ in candidates:
        for column, (label, role) in enumerate(_ENTITY_CELL_ROLES.items()):
            if (score := role_probs.get(label, 0)) >= threshold:
                page, box = layout.page_indices[tokens[0]], layout.boxes[tokens[0]]
                position = page + box[1] / layout.pages[page].height
                cell_text = text.get_text(tokens)
                cell = Cell(0, column, 1, 1, cell_text, None, None, role, score, 0, (), (*tokens,))
                cells.append((position, cell))
    cells.sort(key=lambda item: item[0])
    anchors = [position for position, cell in cells if cell.role == "amount"]
    bounds = [(first + second) / 2 for first, second in pairwise(anchors)]
    rows: list[dict[int, Cell]] = [{} for _ in anchors]
    for position, cell in cells if anchors else ():
        rows[bisect_left(bounds, position)].setdefault(cell.column, cell)
    return [Row(0, "item", row) for row in rows if row]


class RowReader:
    """Reads the numbers of each cell once."""

    def __init__(self, text: DocText, numbers: NumberReader) -> None:
        self._text, self._numbers = text, numbers
        self._proposals: dict[int, list[Proposal]] = {}

    def read_numbers(self, cell: Cell | None) -> list[Proposal]:
        """Return the numbers that `cell` contains or can denote, the most probable first."""
        if cell is None:
            return []
        if (key := cell.tokens[0]) not in self._proposals:
            proposals = self._numbers.read_numbers(cell.tokens, cell.score)
            self._proposals[key] = proposals[:_MAX_PROPOSALS]
        return self._proposals[key]

    def find_product(self, row: Row, cells: Sequence[Cell | None]) -> Sequence[Proposal] | None:
        """Return the quantity, unit price and amount in `cells` that multiply, if any do."""
        discounts = [
            abs(proposal.value)
            for cell in row.find_cells("discount")
            for proposal in self.read_numbers(cell)
        ]
        for quantity, price, amount in product(*map(self.read_numbers, cells)):
            if _is_product(quantity.value, price.value, amount.value, discounts):
                return quantity, price, amount
        return None

    def read_line(
        self, row: Row, cells: Sequence[Cell | None], details: Sequence[Row]
    ) -> dict[str, Proposal]:
        """Return the values of a line.

        Args:
            row: The line's row.
            cells: Its quantity, unit price and amount cells.
            details: The rows below it that are no lines, which may continue its description.
        """
        cells = self._complete_product(row, cells, details)
        factors = self.find_product(row, cells)
        first_numbers = [next(iter(self.read_numbers(cell)), None) for cell in cells]
        numbers: Sequence[Proposal | None] = factors or first_numbers
        line = {name: item for name, item in zip(_NUMERIC_ROLES, numbers, strict=True) if item}
        if not factors and all(numbers):
            # The factors are misread, or the row has a discount that no cell states.
            for name in _NUMERIC_ROLES[:2]:
                line[name] = line[name]._replace(score=line[name].score / 2)
        for cell in row.find_cells("tax_rate") or row.find_cells("tax"):
            is_rate = cell.role == "tax_rate" or "%" in cell.text
            if is_rate and cell not in cells and (rates := self.read_numbers(cell)):
                line["tax_rate"] = rates[0]
        for role in ("code", "unit"):
            if text_cells := row.find_cells(role):
                line[role] = self._join_cells(text_cells[:1])
        if "unit" not in line and cells[0] and "quantity" in line:
            # The unit may follow the quantity in its cell.
            tokens = [token for token in cells[0].tokens if token > line["quantity"].tokens[-1]]
            unit = self._text.get_text(tokens)
            if unit[:1].isalpha() and unit not in "xX" and len(unit) <= _MAX_UNIT_LENGTH:
                line["unit"] = Proposal(unit, tokens, cells[0].score)

        names = [cell for cell in row.find_cells("name") if cell not in cells]
        for detail in details:
            if names and len(detail.cells) > 1:
                break
            names += detail.find_cells("name")
        if not names:
            texts = [cell for cell in row.cells.values() if cell not in cells]
            texts = [cell for cell in texts if cell.role in ("code", "other", "date", None)]
            names = sorted(texts, key=lambda cell: sum(map(str.isalpha, cell.text)))[-1:]
        if names:
            line["description"] = self._join_cells(names)
        return line

    def _complete_product(
        self, row: Row, cells: Sequence[Cell | None], details: Sequence[Row]
    ) -> Sequence[Cell | None]:
        """Return `cells`, or else factors from other columns that give the row's amount."""
        *factors, amount = cells
        if amount is None or self.find_product(row, cells):
            return cells
        roles = ["quantity", "unit_price"]
        if not all(map(self.read_numbers, factors)):
            roles += ["other", "unit", "amount", "tax"]
        options = [
            cell
            for source in (row, *details[:1])
            for cell in source.cells.values()
            if cell is not amount
            and (cell.role in roles or cell in factors or _starts_with_price(cell))
        ]

        def rank_factors(pair: tuple[Cell, Cell]) -> tuple[int, int]:
            role_count = sum(cell.role == role for cell, role in zip(pair, roles, strict=False))
            # A price has more digits than a quantity.
            return -role_count, len(pair[0].text) - len(pair[1].text)

        for pair in sorted(permutations(options[:_MAX_FACTOR_CELLS], 2), key=rank_factors):
            if self.find_product(row, [*pair, amount]):
                return [*pair, amount]
        return cells

    def _join_cells(self, cells: Sequence[Cell]) -> Proposal:
        tokens = [token for cell in cells for token in cell.tokens]
        return Proposal(" ".join(cell.text for cell in cells), tokens, cells[0].score)


def _starts_with_price(cell: Cell) -> bool:
    return cell.role == "name" and bool(re.match(r"\d+[.,]\d\d", cell.text))


def _is_product(
    quantity: Decimal, price: Decimal, amount: Decimal, discounts: Sequence[Decimal]
) -> bool:
    """Return whether `amount` is the product, for a rounded price and with any one discount."""
    gross, amount = abs(quantity * price), abs(amount)
    tolerance = Decimal("0.011") + min(abs(quantity) / 200, gross / 200)
    expected = [gross / base for base in _PRICE_BASES]
    for discount in discounts:
        expected += [gross - discount, gross - discount * abs(quantity)]
        expected.append(gross * (1 - discount / 100))
    return any(
        abs(value - amount) <= min(tolerance, Decimal("0.011") + value / 200) for value in expected
    )
