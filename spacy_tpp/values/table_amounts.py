"""Parse the numbers of a table, by the conventions of each column, the table and the document."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from .amount_context import parse_quantity, select_candidate
from .amounts import Amount, amount_readings, parse_amount
from .currencies import THREE_DECIMAL_ABBREVIATIONS, THREE_DECIMALS
from .table_checks import is_statement

MONEY_ROLES = ("amount", "gross", "debit", "credit", "balance", "tax")

# The debit marks and the credit marks of each notation.
_SIGN_NOTATIONS = (
    ({"dr", "db", "od", "debit"}, {"cr", "credit"}),
    ({"s", "soll"}, {"h", "haben"}),
    ({"d"}, {"c"}),
    ({"af"}, {"bij"}),
)
_MARKED_AMOUNT = re.compile(r"(.*[\d)€$£]) ?([A-Za-z]{1,6})\.?")
# A percent sign, the unit of a rate, or the tax code that follows a price.
_SUFFIX = re.compile(r" ?[%％‰](?=\)?$)|^%| ?/ ?\w{1,6}\.?$|(?<=\d) ?[A-Z]{1,2}$|(?<=[.,]\d\d) \d$")
# A UN/ECE unit code, such as C62 for a piece.
_UNIT_CODE = re.compile(r"(?<=\d) [A-Z]\d\d$")
_DECIMALS = re.compile(r"(?<![\d.,/-])\d(?:[\d.,]*\d)?([.,])(?:\d\d(?![.,/-]?\d|\.\B)|\d ?%)")
_NUMBERS = (re.compile(r"\d[\d.,'’]+\d"), re.compile(r"\d{1,3}(?:\s\d{3})+(?:[.,]\d+)?"))


class AmountParser:
    """Parses the columns of the tables in a document with the given `text`."""

    def __init__(self, text: str, default_mark: str | None) -> None:
        self.document_mark = _select_mark(_DECIMALS.findall(text))
        self.default_mark = default_mark
        currency = THREE_DECIMALS.search(text) or THREE_DECIMAL_ABBREVIATIONS.search(text)
        self.three_decimal_currency = currency[0] if currency else ""

    def parse_columns(
        self, columns: Sequence[Sequence[str]], roles: Sequence[str | None]
    ) -> list[list[Decimal | None]]:
        """Return the number of each text in `columns`, or None if it has none or is ambiguous."""
        is_dated = is_statement(roles)
        if is_dated:
            columns = [_append_sign_column(columns, index) for index in range(len(columns))]
        pairs = zip(columns, roles, strict=True)
        parsed_columns = [_parse_column(texts, role, is_dated) for texts, role in pairs]
        marks = [
            None if role in ("date", "code", "position", "name") else _infer_mark(amounts)
            for amounts, role in zip(parsed_columns, roles, strict=True)
        ]
        table_mark = _select_mark(filter(None, marks)) or self.document_mark or self.default_mark
        if table_mark is None and not self.three_decimal_currency:
            table_mark = _select_mark(filter(None, map(_infer_integer_mark, parsed_columns, roles)))
        return [
            [
                select_candidate(
                    amount,
                    mark or table_mark,
                    amount.currency or self.three_decimal_currency,
                    False,
                )
                for amount in amounts
            ]
            for amounts, mark in zip(parsed_columns, marks, strict=True)
        ]


@lru_cache(maxsize=4096)
def find_amounts(text: str) -> frozenset[Decimal]:
    """Return each absolute value that a number of three or more characters in `text` can have."""
    numbers = [number for pattern in _NUMBERS for number in pattern.findall(text)]
    return frozenset().union(*map(amount_readings, numbers))


def _append_sign_column(columns: Sequence[Sequence[str]], index: int) -> Sequence[str]:
    """Return the texts of a column, with the signs of an adjacent column that has only signs."""
    for neighbor in (index + 1, index - 1):
        if neighbor not in range(len(columns)):
            continue
        marks = {text.casefold().rstrip(".") for text in columns[neighbor] if text}
        # A column of only dashes is an empty one.
        is_sign = ("+" in marks and marks <= {"+", "-", "−"}) or _get_debit_marks(marks) is not None
        is_other_columns = (
            neighbor < index and neighbor > 0 and _has_decimals(columns[neighbor - 1])
        )
        if is_sign and not is_other_columns and _has_decimals(columns[index]):
            pairs = zip(columns[index], columns[neighbor], strict=True)
            return [f"{text} {mark}".strip() if text else "" for text, mark in pairs]
    return columns[index]


def _has_decimals(texts: Sequence[str]) -> bool:
    return any(map(_DECIMALS.search, texts))


def _get_debit_marks(marks: set[str]) -> set[str] | None:
    """Return the debit marks of the notation that has all of `marks`, or None if none has."""
    notations = (debits for debits, credits in _SIGN_NOTATIONS if marks <= debits | credits)
    return next(notations, None) if marks else None


def _parse_column(texts: Sequence[str], role: str | None, is_dated: bool) -> list[Amount]:
    matches = [_MARKED_AMOUNT.fullmatch(text) for text in texts]
    marks = {match[2].casefold() for match in matches if match}
    debit_marks = _get_debit_marks(marks)
    # Outside a statement, single letters are tax codes.
    if debit_marks is None or not (is_dated or min(map(len, marks)) > 1):
        return [_parse_cell(text, role) for text in texts]
    # Debits are negative. If only credits are marked, as on a card statement, they are negative.
    has_unmarked = any(
        not match and _has_decimals([text]) for match, text in zip(matches, texts, strict=True)
    )
    is_credit_negative = marks.isdisjoint(debit_marks) and (has_unmarked or not is_dated)
    amounts = []
    for text, match in zip(texts, matches, strict=True):
        amount = parse_amount(match[1] if match else text)
        if match and (is_credit_negative or match[2].casefold() in debit_marks):
            candidates = {mark: -abs(number) for mark, number in amount.candidates.items()}
            amount = amount._replace(candidates=candidates)
        amounts.append(amount)
    return amounts


def _parse_cell(text: str, role: str | None) -> Amount:
    amount = parse_amount(text)
    if amount.candidates or not text:
        return amount
    if role == "quantity":
        return parse_quantity(_UNIT_CODE.sub("", text))
    if role == "tax_rate" and (rate := re.match(r"([\d.,]+) ?%", text)):
        return parse_amount(rate[1])
    # Elsewhere, "12 A" and "3/4" are no amounts.
    has_suffix = role in (*MONEY_ROLES, "unit_price") and re.search(r"[.,]\d|/ ?\D", text)
    return (
        parse_amount(_SUFFIX.sub("", text, 1)) if has_suffix or re.search("[%％]", text) else amount
    )


def _select_mark(marks: Iterable[str]) -> str | None:
    """Return the mark that four in five of `marks` are, or None."""
    counts = Counter(marks)
    return next((mark for mark, count in counts.items() if count >= 0.8 * counts.total()), None)


def _infer_mark(amounts: Sequence[Amount]) -> str | None:
    """Return the decimal mark of the amounts that allow only one."""
    return _select_mark(
        m for amount in amounts if len(amount.candidates) == 1 for m in amount.candidates
    )


def _infer_integer_mark(amounts: Sequence[Amount], role: str | None) -> str | None:
    """Return the decimal mark under which `1,234` is an integer, if the column has integers.

    A column has a constant number of decimals, and sums of money do not have three.
    """
    candidates = [amount.candidates for amount in amounts if amount.candidates]
    marks = [
        max(numbers, key=lambda mark: abs(numbers[mark]))
        for numbers in candidates
        if len(set(numbers.values())) > 1
    ]
    has_integers = any(
        len(set(numbers.values())) == 1 and any(numbers.values()) for numbers in candidates
    )
    is_integer = (has_integers and role != "quantity") or (role in MONEY_ROLES and len(marks) > 1)
    return _select_mark(marks) if is_integer else None
