"""Selects the columns and rows of an invoice's lines, by their roles and their arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, groupby, permutations
from typing import NamedTuple

from ..document.table_types import Cell
from .candidates import Proposal
from .rows import Row, RowReader

_MAX_SAMPLE_ROWS = 12
_MAX_NUMERIC_COLUMNS = 6
_MAX_TARGETS = 8
_TEXT_ROLES = ("name", "position", "code", "date")


class _Columns(NamedTuple):
    """The indices of a table's numeric columns, or None for one that it lacks."""

    quantity: int | None
    unit_price: int | None
    amount: int | None


class LineSelector:
    """Selects the lines of one invoice from the `rows` of its tables."""

    def __init__(self, rows: Sequence[Row], reader: RowReader) -> None:
        self._rows, self._reader = rows, reader
        table_rows = defaultdict(list)
        for row in rows:
            table_rows[row.table].append(row)
        choices = {table: self._rank_columns(rows) for table, rows in table_rows.items()}
        # Each option has the quantity, unit price and amount cells of every row.
        self._options = [
            [_get_cells(row, choices[row.table][rank % len(choices[row.table])]) for row in rows]
            for rank in range(max(map(len, choices.values()), default=0))
        ]
        self._amounts = [list(map(self._read_amount, rows, option)) for option in self._options]
        self._items = self._find_items()

    def _find_items(self) -> list[int]:
        """Return the item rows, without the notes and the lists that have no prices."""
        rows = self._rows
        items = [index for index, row in enumerate(rows) if row.role == "item"]
        priced_tables = {rows[index].table for index in items if self._amounts[0][index]}
        return [
            index
            for index in items
            if not priced_tables or (rows[index].table in priced_tables and self._has_price(index))
        ]

    def _has_price(self, index: int) -> bool:
        quantities, unit_prices, amounts = self._read_cells(0, index)
        return bool(amounts or (quantities and unit_prices))

    def _read_cells(self, option: int, index: int) -> list[list[Proposal]]:
        return list(map(self._reader.read_numbers, self._options[option][index]))

    def compute_sums(self) -> set[Decimal]:
        """Return the sum of the item rows for each column that may hold their amounts."""
        return {_sum_rows(amounts, self._items) for amounts in self._amounts if self._items}

    def select_lines(
        self, targets: Sequence[Decimal]
    ) -> tuple[list[dict[str, Proposal]], bool | None]:
        """Return the lines, and whether they sum to one of `targets`."""
        for option, rows, added_sum in self._propose_selections(targets):
            line_sum = _sum_rows(self._amounts[option], rows) + added_sum
            # Each line may have been rounded after the sum was computed.
            tolerance = min(Decimal("0.005") * len(rows), Decimal("0.05"))
            priced_rows = [row for row in rows if self._amounts[option][row] is not None]
            if priced_rows and any(
                abs(abs(line_sum) - abs(target)) <= (tolerance if rows is self._items else 0)
                for target in targets
            ):
                return self._read_lines(option, priced_rows), True
        lines = self._read_lines(0, self._items) if self._items else []
        return lines, False if targets and any("amount" in line for line in lines) else None

    def _propose_selections(
        self, targets: Sequence[Decimal]
    ) -> Iterator[tuple[int, Sequence[int], Decimal]]:
        """Yield an option, its rows, and the sum of their discounts, the most probable first."""
        rows, items, zero = self._rows, self._items, Decimal(0)
        options = range(len(self._options))
        # Rows without a quantity may be discounts or charges on the whole invoice.
        counted = [index for index in items if self._read_cells(0, index)[0]]
        uncounted_amounts = [self._amounts[0][index] for index in set(items) - set(counted)]
        if 0 < len(uncounted_amounts) < len(counted) and zero not in uncounted_amounts:
            yield 0, counted, zero
        yield from ((option, items, zero) for option in options)
        for option, amounts in enumerate(self._amounts):
            has_amount = [index for index, amount in enumerate(amounts) if amount is not None]
            details = [index for index in has_amount if rows[index].role == "detail"]
            discounts = [index for index in details if _sum_rows(amounts, [index]) < 0]
            yield option, items, _sum_rows(amounts, discounts)
            # The model may have mistaken a whole table, or the rows from the totals on.
            records = [i for i in has_amount if rows[i].role in ("item", "data", "detail", None)]
            yield option, sorted({*items, *records}), zero
            for _, table_records in groupby(records, lambda index: rows[index].table):
                indices = list(table_records)
                yield option, [index for index in indices if rows[index].role != "detail"], zero
            sums = accumulate(amounts[index] or zero for index in items)
            for count, partial_sum in enumerate(sums, 1):
                if count < len(items) and partial_sum == amounts[items[count]] in targets:
                    yield option, items[:count], zero
                    break
            for target in targets[:_MAX_TARGETS]:
                if (corrected := self._correct_one_row(amounts, target)) is not None:
                    yield option, corrected, zero

    def _correct_one_row(
        self, amounts: Sequence[Decimal | None], target: Decimal
    ) -> list[int] | None:
        """Return the item rows with one added or removed, if only one change gives `target`."""
        difference = target - _sum_rows(amounts, self._items)
        changes = [
            index
            for index, (row, amount) in enumerate(zip(self._rows, amounts, strict=True))
            if amount
            and amount == (-difference if row.role == "item" else difference)
            # A row of totals repeats the amount of a single line, and is no substitute for it.
            and (row.role not in ("total", "tax", "carry") or self._has_product(index))
        ]
        return sorted(set(self._items) ^ set(changes)) if len(changes) == 1 else None

    def _has_product(self, index: int) -> bool:
        return bool(self._reader.find_product(self._rows[index], self._options[0][index]))

    def _rank_columns(self, rows: Sequence[Row]) -> list[_Columns]:
        """Return the most probable columns of a table, and those with another amount column."""
        sample = [row for row in rows if row.role == "item"] or [
            row for row in rows if row.role in ("data", None)
        ]
        sample = sample[:_MAX_SAMPLE_ROWS]
        role_counts: Counter[tuple[str | None, int | None]] = Counter(
            (cell.role, column)
            for row in sample
            for column, cell in row.cells.items()
            if cell.role not in _TEXT_ROLES
            and "%" not in cell.text
            and self._reader.read_numbers(cell)
        )
        numeric = sorted({column for _, column in role_counts if column is not None})[
            -_MAX_NUMERIC_COLUMNS:
        ]

        def find_column(*roles: str) -> int | None:
            columns = (c for role in roles for (r, c), _ in role_counts.most_common() if r == role)
            return next(columns, None)

        def score_columns(columns: _Columns) -> tuple[int, int]:
            products = (self._reader.find_product(row, _get_cells(row, columns)) for row in sample)
            product_count = sum(map(bool, products))
            role_count = sum(
                role_counts[pair] for pair in zip(_Columns._fields, columns, strict=True)
            )
            return product_count, role_count

        best = _Columns(
            find_column("quantity"), find_column("unit_price"), find_column("amount", "gross")
        )
        if 2 * score_columns(best)[0] <= len(sample):
            alternatives = map(_Columns._make, permutations(numeric, 3))
            alternative = max(alternatives, key=score_columns, default=best)
            product_count, role_count = score_columns(alternative)
            if 2 * product_count > len(sample) and role_count >= len(sample):
                best = alternative
        others = [column for column in reversed(numeric) if column not in best]
        ranked = [best, *(best._replace(amount=column) for column in others)]
        if best.amount is None and best.unit_price is not None:
            ranked.append(best._replace(unit_price=None, amount=best.unit_price))
        return ranked

    def _read_amount(self, row: Row, cells: Sequence[Cell | None]) -> Decimal | None:
        proposals = self._reader.read_numbers(cells[-1])
        if len(proposals) > 1 and (factors := self._reader.find_product(row, cells)):
            return factors[-1].value
        return proposals[0].value if proposals else None

    def _read_lines(self, option: int, indices: Sequence[int]) -> list[dict[str, Proposal]]:
        amounts = self._amounts[option]
        uncounted = [index for index in indices if not self._read_cells(option, index)[0]]
        if len(uncounted) < len(indices) and _sum_rows(amounts, indices) > 0:
            # Where all other rows have a quantity, negative rows without one are discounts.
            discounts = {index for index in uncounted if (amounts[index] or 0) < 0}
            if len(discounts) == len(uncounted):
                indices = [index for index in indices if index not in discounts]
        lines = []
        for index, next_index in zip(indices, [*indices[1:], len(self._rows)], strict=True):
            row, details = self._rows[index], []
            for following in self._rows[index + 1 : next_index]:
                if following.role not in ("detail", "item") or following.table != row.table:
                    break
                details.append(following)
            lines.append(self._reader.read_line(row, self._options[option][index], details))
        return [line for line in lines if line]


def _get_cells(row: Row, columns: _Columns) -> list[Cell | None]:
    return [None if column is None else row.cells.get(column) for column in columns]


def _sum_rows(amounts: Sequence[Decimal | None], indices: Sequence[int]) -> Decimal:
    return sum((amounts[index] or Decimal(0) for index in indices), Decimal(0))
