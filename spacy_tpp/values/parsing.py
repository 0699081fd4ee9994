"""Parse the values of one document, and resolve ambiguous ones from their context."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from .amount_context import resolve_amounts
from .date_context import resolve_dates


class Conventions(NamedTuple):
    """Formats for the values that remain ambiguous within their document.

    Attributes:
        date_order: "DMY", "MDY" or "YMD".
        decimal_mark: "." or ",".
    """

    date_order: str | None = None
    decimal_mark: str | None = None


class ParsedValue(NamedTuple):
    """The date or the amount of a value. Both are None if it is neither, or is ambiguous."""

    date: date | None
    amount: Decimal | None


def parse_values(
    values: Sequence[tuple[str, str]], text: str, conventions: Conventions | None = None
) -> list[ParsedValue]:
    """Return the date or the amount of each value.

    Args:
        values: The (key or label, value) pairs of one document.
        text: The text of the whole document, whose other dates and currencies are evidence.
        conventions: The formats to assume if the document has no evidence.
    """
    date_order, decimal_mark = conventions or Conventions()
    amounts, has_decimal_comma = resolve_amounts(values, text, decimal_mark)
    dates = resolve_dates(values, text, date_order, has_decimal_comma)
    return [ParsedValue(*pair) for pair in zip(dates, amounts, strict=True)]
