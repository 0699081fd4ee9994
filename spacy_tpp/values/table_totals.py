"""Verifies a table by its rows' arithmetic and by its printed totals."""

from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from itertools import accumulate, groupby
from typing import NamedTuple

from .table_checks import (
    CENT,
    ENTRY_ROWS,
    SUM_ROWS,
    ZERO,
    CheckResult,
    Numbers,
    check_balances,
    check_products,
    compute_movements,
    is_statement,
)


class Verification(NamedTuple):
    """`Table.verified`, and the reason for each row that fails."""

    verified: bool | None
    failures: Mapping[int, str]


def verify_table(
    columns: Sequence[Numbers],
    roles: Sequence[str | None],
    row_roles: Sequence[str | None],
    printed: Set[Decimal],
) -> Verification:
    """Check the arithmetic of a table.

    Args:
        columns: The numbers of each column.
        roles: The role of each column.
        row_roles: The role of each row.
        printed: The absolute values of the amounts that are printed around the table.
    """
    by_role = dict(zip(roles, columns, strict=True))
    failures = {}
    products = check_products(by_role, row_roles)
    # If most rows fail, the amounts have a further factor, such as a duration.
    if products.is_plausible:
        failures = dict.fromkeys(products.failed, "product")
    balances = check_balances(by_role, row_roles, printed)
    if by_role.keys() & {"amount", "gross", "debit", "credit"}:
        totals = _check_money_totals(columns, by_role, row_roles, printed)
    else:
        totals = _check_column_totals(columns, row_roles)
    if "balance" in by_role or balances.is_plausible or (is_statement(roles) and not totals.passed):
        failures |= dict.fromkeys(balances.failed, "balance")
    is_balanced = "balance" in by_role and bool(balances.passed)
    if not (is_balanced or failures):
        failures |= dict.fromkeys(totals.failed, "total")
    if failures:
        return Verification(False, dict(sorted(failures.items())))
    is_confirmed = (is_balanced and balances.is_complete) or totals.passed
    return Verification(True if is_confirmed else None, {})


def _check_money_totals(
    columns: Sequence[Numbers],
    by_role: Mapping[str | None, Numbers],
    row_roles: Sequence[str | None],
    printed: Set[Decimal],
) -> CheckResult:
    """Check that the sum of the amounts is printed in or around the table."""
    sum_rows = {
        row: [abs(number) for column in columns if (number := column[row]) is not None]
        for row, role in enumerate(row_roles)
        if role in SUM_ROWS
    }
    in_table = {number for numbers in sum_rows.values() for number in numbers}
    all_printed = in_table | set(printed)
    total_rows = [row for row, numbers in sum_rows.items() if numbers and row_roles[row] == "total"]
    # The sum may also be the difference of an opening and a closing balance, or of a total and tax.
    minuends = all_printed if is_statement(by_role) else in_table
    tolerances = (ZERO, CENT, -CENT) if "quantity" in by_role else (ZERO,)

    def is_confirmed(
        numbers: Numbers, entry_roles: Sequence[str | None], subtrahends: Set[Decimal]
    ) -> bool:
        total = subtotal = ZERO
        has_subtotals = True
        for is_sum, group in groupby(range(len(row_roles)), sum_rows.__contains__):
            rows = list(group)
            if not is_sum:
                amounts = [numbers[row] for row in rows if row_roles[row] in entry_roles]
                subtotal += sum(filter(None, amounts))
                total += sum(filter(None, amounts))
            elif any(row_roles[row] == "total" for row in rows):
                values = [sum_rows[row][-1] for row in rows if sum_rows[row]]
                # Taxes and charges may stand between the entries and their total.
                charges = accumulate(values, initial=ZERO)
                targets = {value - charge for value, charge in zip(values, charges, strict=False)}
                targets.update(*(sum_rows[row] for row in rows))
                has_subtotals &= any(abs(subtotal) + error in targets for error in tolerances)
                subtotal = ZERO
        return bool(total) and (
            (has_subtotals and not subtotal)
            or any(abs(total) + error in all_printed for error in tolerances)
            or any(
                other in subtrahends and other != value
                for value in minuends
                for other in (abs(value - total), abs(value + total))
            )
        )

    def has_total(numbers: Numbers, subtrahends: Set[Decimal]) -> bool:
        role_sets = (ENTRY_ROWS, ("item", "data", None))
        return any(is_confirmed(numbers, roles, subtrahends) for roles in role_sets)

    sides = [by_role[role] for role in ("debit", "credit") if any(by_role.get(role, ()))]
    candidates = [compute_movements(by_role, len(row_roles)), by_role.get("gross", ())]

    def has_totals(subtrahends: Set[Decimal]) -> bool:
        return any(has_total(numbers, subtrahends) for numbers in candidates if numbers) or (
            bool(sides) and all(has_total(numbers, subtrahends) for numbers in sides)
        )

    if has_totals(in_table if total_rows else all_printed):
        return CheckResult(passed=[len(row_roles) - 1])
    # An amount outside the table that completes its total row is a tax, or a row that was lost.
    if has_totals(all_printed):
        return CheckResult()
    has_entries = any(
        n and role in ENTRY_ROWS for n, role in zip(candidates[0], row_roles, strict=True)
    )
    return CheckResult(failed=total_rows[:1] if has_entries else ())


def _check_column_totals(
    columns: Sequence[Numbers], row_roles: Sequence[str | None]
) -> CheckResult:
    """Find a total row that has the sum of each of its columns. One of means is no failure."""
    entry_rows = [row for row, role in enumerate(row_roles) if role in ENTRY_ROWS]
    sums = [sum(filter(None, (column[row] for row in entry_rows))) for column in columns]
    passed = []
    for row, role in enumerate(row_roles):
        if role == "total" and len(entry_rows) > 1:
            matches = [
                column[row] == total
                for column, total in zip(columns, sums, strict=True)
                if column[row] is not None
            ]
            passed += [row] if matches and all(matches) else []
    return CheckResult(passed)
