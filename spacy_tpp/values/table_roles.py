"""Corrects the roles of a table's columns and rows where its arithmetic contradicts them."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations

from .table_checks import (
    ENTRY_ROWS,
    ZERO,
    CheckResult,
    Numbers,
    check_balances,
    check_products,
    compute_movements,
    is_statement,
)

# These limits bound the search.
_MAX_COLUMN_COUNT = 8
_MAX_ROW_COUNT = 16
_PRODUCT_ROLES = ("quantity", "unit_price", "amount")
_BALANCE_ROLES = [("debit", "credit", "balance"), ("amount", "balance")]
_MOVEMENT_ROLES = ("amount", "debit", "credit")
# The columns that an entry fills, and a sum leaves empty.
_KEY_ROLES = ("date", "quantity", "unit_price")
_BALANCE = re.compile("balance|saldo|solde|kontostand", re.I)

_Check = Callable[[Mapping[str | None, Numbers]], CheckResult]


def correct_column_roles(
    columns: Sequence[Numbers], roles: Sequence[str | None], row_roles: Sequence[str | None]
) -> list[str | None]:
    """Return `roles`, changed as little as possible so that products or a running balance hold."""
    roles = _separate_debits_and_credits(columns, roles, row_roles)
    columns = [column[:_MAX_ROW_COUNT] for column in columns]
    row_roles = row_roles[:_MAX_ROW_COUNT]

    def check_product(by_role: Mapping[str | None, Numbers]) -> CheckResult:
        return check_products(by_role, row_roles)

    def check_balance(by_role: Mapping[str | None, Numbers]) -> CheckResult:
        return check_balances(by_role, row_roles, frozenset())

    by_role = dict(zip(roles, columns, strict=True))
    balances = check_balance(by_role)
    has_balance = "balance" in roles and balances.passed and not balances.failed
    if has_balance or check_product(by_role).is_plausible:
        return list(roles)
    corrected = None
    if not {"date", "debit", "credit", "balance"}.isdisjoint(roles):
        passed_count = len(balances.passed) if "balance" in roles else 0
        corrected = _search_roles(columns, roles, _BALANCE_ROLES, check_balance, passed_count)
    if corrected is None and ("item" in row_roles or not {*_PRODUCT_ROLES, None}.isdisjoint(roles)):
        corrected = _search_roles(columns, roles, [_PRODUCT_ROLES], check_product, 0)
    return corrected or list(roles)


def correct_row_roles(
    texts: Sequence[Sequence[str]],
    columns: Sequence[Numbers],
    roles: Sequence[str | None],
    row_roles: Sequence[str | None],
) -> list[str | None]:
    """Return `row_roles`, with "carry" or "total" for each entry that only repeats a sum.

    Args:
        texts: The texts of each column.
        columns: The numbers of each column.
        roles: The role of each column.
        row_roles: The predicted role of each row.
    """

    def has_text(row: int, text_roles: Sequence[str]) -> bool:
        return any(
            column[row] for column, role in zip(texts, roles, strict=True) if role in text_roles
        )

    corrected = list(row_roles)
    rows = [row for row, role in enumerate(row_roles) if role in (*ENTRY_ROWS, "carry", "total")]
    if "balance" in roles:
        for row in rows:
            is_balance_only = has_text(row, ["balance"]) and not has_text(row, _MOVEMENT_ROLES)
            # A dated row between two others has more likely lost its amount.
            is_inner_entry = has_text(row, ["date"]) and row not in (rows[0], rows[-1])
            if is_balance_only and not is_inner_entry and set(_MOVEMENT_ROLES) & set(roles):
                corrected[row] = "carry"
        return corrected

    movements = compute_movements(dict(zip(roles, columns, strict=True)), len(row_roles))
    amounts = {row: amount for row in rows if (amount := movements[row]) is not None}
    rows = list(amounts)
    has_keys = any(has_text(row, _KEY_ROLES) for row in rows)
    total, count = ZERO, 0
    for index, (row, amount) in enumerate(amounts.items()):
        is_entry = row_roles[row] in ENTRY_ROWS and row_roles[row] != "detail"
        may_be_sum = is_entry and not has_text(row, _KEY_ROLES)
        if may_be_sum and abs(amount) == abs(total) and count >= (2 if has_keys else 3):
            neighbors = [*rows[index - 1 : index], *rows[index + 1 : index + 2]]
            is_repeated = any(amounts[other] == amount for other in neighbors)
            corrected[row] = "carry" if is_repeated or is_statement(roles) else "total"
        elif row_roles[row] == "total" and any(_BALANCE.search(column[row]) for column in texts):
            # Without an opening balance, arithmetic cannot tell a closing one from a wrong total.
            corrected[row] = "carry" if is_statement(roles) else "total"
        elif row_roles[row] in ENTRY_ROWS or (index == 0 and row_roles[row] == "carry"):
            total, count = total + amount, count + 1
            # A transaction takes the date of the one above, so an undated first row is a balance.
            if index == 0 and may_be_sum and has_keys and is_statement(roles):
                corrected[row] = "carry"
    return corrected


def _separate_debits_and_credits(
    columns: Sequence[Numbers], roles: Sequence[str | None], row_roles: Sequence[str | None]
) -> list[str | None]:
    """Return `roles`, with a statement's two columns of amounts as debit and credit.

    No transaction may fill both. If no role tells them apart, the debit comes first.
    """
    corrected = list(roles)
    indices = [index for index, role in enumerate(roles) if role in _MOVEMENT_ROLES]
    if len(indices) == 2 and is_statement(roles):
        first, second = indices
        rows = zip(columns[first], columns[second], row_roles, strict=True)
        if not any(left and right for left, right, role in rows if role in ENTRY_ROWS):
            if roles[first] != roles[second] and (
                roles[first] == "credit" or roles[second] == "debit"
            ):
                first, second = second, first
            corrected[first], corrected[second] = "debit", "credit"
    return corrected


def _search_roles(
    columns: Sequence[Numbers],
    roles: Sequence[str | None],
    role_sets: Sequence[Sequence[str]],
    check: _Check,
    current_count: int,
) -> list[str | None] | None:
    """Return the roles under which `check` passes most often, and more than `current_count`."""
    indices = [
        index
        for index, column in enumerate(columns)
        if any(column) and roles[index] not in ("date", "name")
    ]
    candidates = []
    for new_roles in role_sets:
        for selection in permutations(indices[-_MAX_COLUMN_COUNT:], len(new_roles)):
            assignment = dict(zip(selection, new_roles, strict=True))
            by_role: dict[str | None, Numbers] = {r: columns[i] for i, r in assignment.items()}
            passed, failed, _ = check(by_role)
            # A factor of 1 is no evidence, since any two equal columns then form a product.
            factors = [by_role[role] for role in ("quantity", "unit_price") if role in by_role]
            count = sum(all(factor[row] not in (0, 1) for factor in factors) for row in passed)
            if count > max(1, current_count) and len(passed) >= 4 * len(failed):
                agreement = sum(roles[index] == role for index, role in assignment.items())
                candidates.append(((count, agreement, _is_conventional(by_role)), assignment))
    if not candidates:
        return None
    _, assignment = max(candidates, key=lambda candidate: candidate[0])
    replaced_roles = set(assignment.values())
    if "balance" in replaced_roles:
        replaced_roles |= {"amount", "debit", "credit"}
    return [
        assignment.get(index, "other" if role in replaced_roles else role)
        for index, role in enumerate(roles)
    ]


def _is_conventional(columns: Mapping[str | None, Numbers]) -> bool:
    """Return whether quantities are integers, or whether credits raise the balance."""
    if "quantity" in columns:
        return all(number.as_tuple().exponent == 0 for number in columns["quantity"] if number)
    balances = columns["balance"]
    changes = [
        balance - previous
        for previous, balance, credit in zip(
            balances, balances[1:], columns.get("credit", ())[1:], strict=False
        )
        if previous is not None
        and balance is not None
        and credit
        and abs(balance - previous) == abs(credit)
    ]
    return sum(changes) > 0
