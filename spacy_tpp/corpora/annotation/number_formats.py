"""Convert the value of an xlsx cell to text, by the cell's number format.

The format codes are those of ECMA-376 Part 1, section 18.8.31. Only the parts that change a
value's letters and digits are applied, because the matchers ignore grouping and currencies.
"""

import datetime
import operator
import re
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import takewhile

from ...values.amounts import amount_readings

# A quoted string, a bracketed colour, currency or condition, an escape, padding, or one character.
_FORMAT_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_DIGIT_PLACEHOLDERS = ("0", "#", "?")
_MONTH_YEAR_CODES = {"m": "%m", "mm": "%m", "mmm": "%b", "mmmm": "%B", "yy": "%y", "yyyy": "%Y"}
# Excel rounds the decimal value of 15 significant digits, with ties away from zero.
_EXCEL_ROUNDING = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def format_cell_value(value: object, number_format: str) -> tuple[str, str]:
    """Return the text to search for, and a fallback for documents that do not contain it.

    A document may print the value that a cell stores or the value that it displays. The two
    results are equal if those do not differ.
    """
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        return _format_number(number, _select_section(number_format, number))
    if isinstance(value, datetime.date):
        return _format_date(value, _select_section(number_format, Decimal(1)))
    if isinstance(value, datetime.time):
        text = value.isoformat("seconds" if value.second else "minutes")
    elif isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        text = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    else:
        text = "" if value is None else str(value).strip()
    return text, text


def _select_section(number_format: str, number: Decimal) -> list[str]:
    """Return the tokens of the first `;`-separated section whose condition `number` meets.

    The sections for negative numbers and zero are not selected, since they differ from the first
    in their sign and colour, and the stored sign is kept.
    """
    sections: list[list[str]] = [[]]
    for token in _FORMAT_TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    for section in sections:
        conditions = filter(None, map(_CONDITION.fullmatch, section))
        if all(_COMPARISONS[match[1]](number, Decimal(match[2])) for match in conditions):
            return section
    return []


def _get_code(tokens: list[str]) -> str:
    """Return a section without its quoted, escaped and bracketed parts, in lower case."""
    return "".join(token for token in tokens if len(token) == 1).lower()


def _get_literal(token: str) -> str:
    """Return the text that a token other than a digit placeholder displays."""
    if token[0] in "[_*":
        return ""
    return token.strip('"').removeprefix("\\")


def _format_date(date: datetime.date, tokens: list[str]) -> tuple[str, str]:
    iso_date = f"{date.year:04}-{date.month:02}-{date.day:02}"
    parts = re.findall("y+|m+|d+|h+", _get_code(tokens))
    if len(parts) == 2 and all(part in _MONTH_YEAR_CODES for part in parts):
        return " ".join(date.strftime(_MONTH_YEAR_CODES[part]) for part in parts), iso_date
    return iso_date, iso_date


def _format_number(number: Decimal, tokens: list[str]) -> tuple[str, str]:
    code = _get_code(tokens)
    unit = "%" if "%" in code else ""
    if unit:
        number = number.scaleb(2)
    stored_text = f"{number:f}{unit}"
    is_scientific_or_fraction = re.search(r"e[-+]|\?/", code)
    if is_scientific_or_fraction or not re.search("[0#?]", code):
        return stored_text, stored_text
    is_integer = number == number.to_integral_value()
    if is_integer and number >= 0 and _is_identifier_format(tokens):
        return _format_identifier(int(number), tokens), stored_text

    decimals = re.search(r"\.(0*)([#?]*)", code)
    required, optional = decimals.groups() if decimals else ("", "")
    rounded = _EXCEL_ROUNDING.quantize(number, Decimal(1).scaleb(-len(required + optional)))
    integer_part, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(required), "0")
    displayed_text = f"{integer_part}.{fraction}".removesuffix(".") + unit
    # A format with fewer than two decimals often hides cents that the document prints.
    if len(required) >= 2 or rounded == number:
        return displayed_text, stored_text
    return stored_text, displayed_text


def _is_identifier_format(tokens: list[str]) -> bool:
    """Return whether a section pads or groups an integer, as `00000` and `"INV-"0` do."""
    code = _get_code(tokens)
    if re.search(r"[.%]|[0#?],", code):
        return False
    prefix_tokens = takewhile(lambda token: token not in _DIGIT_PLACEHOLDERS, tokens)
    prefix = "".join(map(_get_literal, prefix_tokens))
    has_text_prefix = any(map(str.isalnum, prefix)) and not amount_readings(f"{prefix}1")
    return has_text_prefix or code.count("0") > 1


def _format_identifier(number: int, tokens: list[str]) -> str:
    """Fill the digit placeholders from the right. The leftmost takes all remaining digits."""
    digits = list(str(number))
    first_placeholder = min(tokens.index(token) for token in _DIGIT_PLACEHOLDERS if token in tokens)
    parts = []
    for index, token in reversed(list(enumerate(tokens))):
        if token not in _DIGIT_PLACEHOLDERS:
            parts.append(_get_literal(token))
        elif digits:
            parts.append("".join(digits) if index == first_placeholder else digits.pop())
        elif token == "0":
            parts.append("0")
    return "".join(reversed(parts)).strip()
