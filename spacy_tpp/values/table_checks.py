"""The arithmetic of a table: the products and the running balance of its rows."""

from collections.abc import Collection, Mapping, Sequence, Set
from decimal import Decimal
from itertools import product
from typing import NamedTuple

# The number in each row of a column, or None.
Numbers = Sequence[Decimal | None]

SUM_ROWS = ("carry", "total")
ENTRY_ROWS = ("item", "data", "detail", None)
ZERO, CENT = Decimal(0), Decimal("0.01")


class CheckResult(NamedTuple):
    """The rows in which one equation holds, and those in which it fails.

    `is_complete` is false if amounts follow the last balance and no printed number confirms them.
    """

    passed: Sequence[int] = ()
    failed: Sequence[int] = ()
    is_complete: bool = True

    @property
    def is_plausible(self) -> bool:
        """Whether the equation holds in at least half of the rows that have its terms."""
        return len(self.passed) >= max(1, len(self.failed))


def is_statement(roles: Collection[str | None]) -> bool:
    """Return whether columns with `roles` list dated transactions, as opposed to priced lines."""
    has_money = not {"amount", "debit", "credit", "balance"}.isdisjoint(roles)
    return "date" in roles and has_money and {"quantity", "unit_price"}.isdisjoint(roles)


def check_products(
    columns: Mapping[str | None, Numbers], row_roles: Sequence[str | None]
) -> CheckResult:
    """Check quantity x unit price = amount, allowing for discounts, tax and rounded prices."""
    passed, failed = [], []
    roles = ("quantity", "unit_price", "amount", "gross", "discount", "tax_rate", "tax")
    # A column without a role may hold the discount.
    columns = {"discount": columns.get("other", [None] * len(row_roles)), **columns}
    rows = zip(*(columns.get(role, [None] * len(row_roles)) for role in roles), strict=True)
    for row, (quantity, price, net, gross, discount, tax_rate, tax) in enumerate(rows):
        amounts = [abs(amount) for amount in (net, gross) if amount is not None]
        if row_roles[row] not in ENTRY_ROWS or quantity is None or price is None or not amounts:
            continue
        quantity, price, discount = abs(quantity), abs(price), abs(discount or ZERO)
        value = quantity * price
        values = {
            value,
            value * (1 - discount / 100),
            value - discount,
            value - quantity * discount,
        }
        factor = 1 + abs(tax_rate or ZERO) / 100
        values = {x for v in values for x in (v, v * factor, v / factor, v + abs(tax or ZERO))}
        tolerance = _get_precision(amounts[0]) / 2 + quantity * min(_get_precision(price), CENT) / 2
        if any(abs(value - amount) <= tolerance for value, amount in product(values, amounts)):
            passed.append(row)
        # A detail row may hold the discount.
        elif row_roles[row + 1 : row + 2] != ["detail"]:
            failed.append(row)
    return CheckResult(passed, failed)


def check_balances(
    columns: Mapping[str | None, Numbers], row_roles: Sequence[str | None], printed: Set[Decimal]
) -> CheckResult:
    """Check the running balance or the carry rows, in the direction and with the sign that fit."""
    movements = compute_movements(columns, len(row_roles))
    if not any(movements):
        return CheckResult()
    entries = []
    for row, balance in enumerate(columns.get("balance", [None] * len(row_roles))):
        if row_roles[row] in ENTRY_ROWS:
            entries.append((row, movements[row], balance))
        elif row_roles[row] == "carry":
            entries.append((row, None, movements[row] if balance is None else balance))
    # If no amount has a sign, only the balance shows the direction of each.
    is_unsigned = "balance" in columns and not columns.keys() & {"debit", "credit"}
    is_unsigned &= all(movement >= 0 for _, movement, _ in entries if movement)
    results = [
        _follow_balance(entries[::step], row_roles, signs, printed)
        for signs in [(1,), (-1,), *([(1, -1)] if is_unsigned else [])]
        for step in (1, -1)
    ]
    return max(results, key=lambda result: len(result.passed) - len(result.failed))


def compute_movements(columns: Mapping[str | None, Numbers], row_count: int) -> Numbers:
    """Return each row's signed amount, or its credit minus its debit."""
    if not columns.keys() & {"debit", "credit"}:
        return columns.get("amount") or columns.get("gross") or [None] * row_count
    movements: list[Decimal | None] = [None] * row_count
    for role, sign in (("credit", 1), ("debit", -1)):
        numbers = columns.get(role, ())
        # A column is printed with or without minus signs. The exceptions are reversals.
        if sum(number.compare(0) for number in numbers if number) < 0:
            sign = -sign
        for row, number in enumerate(numbers):
            if number is not None:
                movements[row] = (movements[row] or ZERO) + sign * number
    return movements


def _follow_balance(
    entries: Sequence[tuple[int, Decimal | None, Decimal | None]],
    row_roles: Sequence[str | None],
    signs: Sequence[int],
    printed: Set[Decimal],
) -> CheckResult:
    """Check each balance of the (row, movement, balance) entries against the one before it."""
    passed, failed = [], []
    # After a failure, either the printed or the computed balance may be the right one.
    previous: list[Decimal] = []
    pending: list[Decimal] = []
    was_carry = False
    for row, movement, balance in entries:
        pending += [] if movement is None else [movement]
        if balance is None:
            continue
        changes = [sign * sum(pending) for sign in signs]
        expected = [start + change for start in previous for change in changes]
        is_carry = row_roles[row] == "carry" and not pending
        if not previous:
            if pending and any(abs(balance - change) in printed for change in changes):
                passed.append(row)
            previous = [balance]
        elif balance in expected or (is_carry and was_carry):
            # A second carry row in succession may open another account.
            passed += [row] if pending else []
            previous = [balance]
        else:
            failed.append(row)
            previous = [balance, expected[0]]
        was_carry = row_roles[row] == "carry"
        pending = []
    closing_balances = {abs(start + sign * sum(pending)) for start in previous for sign in signs}
    return CheckResult(passed, failed, not pending or not closing_balances.isdisjoint(printed))


def _get_precision(number: Decimal) -> Decimal:
    """Return the value of the last printed digit of `number`."""
    return Decimal(1).scaleb(int(number.as_tuple().exponent))
