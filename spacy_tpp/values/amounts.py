"""Parse the text of an amount into every number that it can denote."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from .currencies import is_currency

MAX_AMOUNT_LENGTH = 40
# A JSON number and a spreadsheet cell hold this many digits exactly.
MAX_DIGIT_COUNT = 15

# Japanese fonts draw the backslash as a yen sign, and Japanese accounts write minus as a triangle.
_CANONICAL_CHARACTERS = str.maketrans("−‐‑‒–—―ーｰ▲△’‘ʼ`´٫٬\\", "-----------'''''.,¥")
_SUPERSCRIPT = "[⁰¹²³⁴-⁹]"
_RAISED_CENTS = re.compile(rf"(?<=\d)([.,]?)( ?€? ?)({_SUPERSCRIPT}{{2}})(?!{_SUPERSCRIPT}|[⁾)])")
_FOOTNOTE_MARK = re.compile(rf"(?:⁽?{_SUPERSCRIPT}{{1,2}}[⁾)]|{_SUPERSCRIPT}{{1,2}}|[†‡※]+)")
_PLAIN_NUMBER = re.compile(r"(-?)([0-9](?:[0-9.,]*[0-9])?)")
_NUMBER_WITH_AFFIXES = re.compile(r"(\D*?)((?:(?<![^\W\d_])[.,])?\d(?:[\d.,' €]*\d)?)(\D*)")
# The dash or equals sign that stands for zero cents: "12,-", "125:-", "1'234.--", "500/-".
_ZERO_CENTS = re.compile(r" ?[,:/] ?[-=]+|\.[-=]+")
_DEBIT_OR_CREDIT = re.compile(
    r"(?<![^\W\d])(?:(cr|credit\W*$)|dr|db|debit\W*$)(?![^\W\d])\.?", re.I
)
_PER_UNIT = re.compile(r"(?<=\S) ?/ ?[^\W\d]{1,5}$|^ ?/ ?[^\W\d]{1,5}$")
_YEN_OR_WON = re.compile("[¥円元₩원]|JPY|KRW")
_RUPEE = re.compile(r"[₹₨]|\b(?:rs|inr)\b", re.I)
# Rand, quetzal, pula, naira, kwacha, lempira and others. "R12" alone may be an identifier.
_CURRENCY_LETTERS = frozenset("RQPNKLEDGM")
_PUNCTUATION = " .:@*=+-()"


def _compile_number_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    """Return the pattern of numbers that are grouped in thousands, or in lakhs and crores."""
    integer = (
        rf"0|[1-9]\d*|[1-9]\d{{0,2}}([{group_mark}' ])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:[{group_mark}]\d\d)+[{group_mark}]\d{{3}}"
    )
    fraction = rf"[{decimal_mark}]\d{{1,6}}|€\d\d"
    return re.compile(rf"(?:{integer})(?:{fraction})?|[{decimal_mark}]\d{{1,4}}")


_NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


class Amount(NamedTuple):
    """The result of parsing one text.

    Attributes:
        candidates: The number under each decimal mark, "." or ",", that the text allows. It is
            empty if the text is not an amount.
        currency: The currency as written, or "".
        has_zero_cents: Whether a dash stands for the cents, as in `125:-`.
    """

    candidates: Mapping[str, Decimal]
    currency: str = ""
    has_zero_cents: bool = False


NO_AMOUNT = Amount({})


def amount_readings(text: str) -> frozenset[Decimal]:
    """Return every number that `text` can denote as an amount.

    Args:
        text: One number with an optional sign and currency, such as `-1.234,50 €`.

    Returns:
        Two numbers if the decimal mark is ambiguous (`1.234`), none if `text` is not an amount,
        and otherwise one.
    """
    return frozenset(parse_amount(text).candidates.values())


@lru_cache(maxsize=4096)
def parse_amount(text: str) -> Amount:
    """Return the candidate numbers and the currency of `text`, or `NO_AMOUNT`."""
    if len(text) > MAX_AMOUNT_LENGTH:
        return NO_AMOUNT
    # Most table cells are plain numbers, which need no normalization.
    if (plain := _PLAIN_NUMBER.fullmatch(text)) and len(plain[2]) <= MAX_DIGIT_COUNT:
        return Amount(
            {
                mark: (-1 if plain[1] else 1) * _to_decimal(plain[2], mark)
                for mark, pattern in _NUMBER_PATTERNS.items()
                if pattern.fullmatch(plain[2])
            }
        )
    match = _NUMBER_WITH_AFFIXES.fullmatch(_normalize_amount(text))
    if match is None or sum(map(str.isdigit, match[2])) > MAX_DIGIT_COUNT:
        return NO_AMOUNT
    prefix, number, suffix = match.groups()
    # OCR inserts a space beside a separator, as in "9. 00".
    number = re.sub(r" ?([.,€]) ?", r"\1", number)
    has_cents = bool(re.search(r"[.,€]\d\d$", number))
    marks = [mark for mark, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(number)]

    zero_cents = _ZERO_CENTS.match(suffix)
    if zero_cents:
        suffix = suffix[zero_cents.end() :]
        marks = [mark for mark in marks if has_cents or mark not in number]
    elif _YEN_OR_WON.search(prefix + suffix) and not has_cents:
        # A closing dash, or 也, prevents digits from being added to the sum.
        prefix, suffix = prefix.removeprefix("金"), suffix.rstrip("-也整 ")

    sign = _parse_sign(prefix, number, suffix)
    currency = _parse_currency(prefix, number, suffix)
    if not marks or sign is None or currency is None:
        return NO_AMOUNT
    candidates = {mark: sign * _to_decimal(number, mark) for mark in marks}
    return Amount(candidates, "€" if "€" in number else currency, bool(zero_cents))


def _normalize_amount(text: str) -> str:
    """Return `text` with ASCII digits and punctuation, or "" if a digit has an unknown role."""
    text = regex.sub(r"\p{Cf}", "", text).translate(_CANONICAL_CHARACTERS)
    if (raised := _RAISED_CENTS.search(text)) and not re.search(
        r"[.,]\d\d?$", text[: raised.start()]
    ):
        integer = text[: raised.start()]
        mark = raised[1] or ("," if re.search(r"\d\.\d{3}$", integer) else ".")
        cents = unicodedata.normalize("NFKC", raised[3])
        text = f"{integer}{mark}{cents}{raised[2]}{text[raised.end() :]}"
    # The raised 9 of a fuel price such as "3.49⁹" is a third decimal or a footnote mark.
    if re.search(rf"{_SUPERSCRIPT}.*\d|{_SUPERSCRIPT}{{3}}|[.,]\d\d⁹$", text):
        return ""
    text = _FOOTNOTE_MARK.sub("", text)
    # NFKC would turn circled and subscript digits into digits of the number.
    if regex.search(r"\p{No}", text):
        return ""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    # Swedish prices separate öre with a colon.
    text = re.sub(r"(?<=\d):(?=\d\d ?(?:kr|SEK))", ",", text)
    # In "125 kr:-" the dash stands for the cents, and in "Fr. -.50" and "-,50" for the units.
    text = re.sub(r"(?<=\d)( ?kr):-", r":-\1", text)
    text = re.sub(r"((?:Fr\.|CHF) ?|^(?=-+,))-+(?=[.,]\d\d)", r"\g<1>0", text)
    # Indian invoices close a sum with "only".
    return " ".join(re.sub(r"(?i) only$", "", text).split())


def _parse_sign(prefix: str, number: str, suffix: str) -> int | None:
    """Return 1 or -1, or None if the affixes leave the sign uncertain."""
    is_opened = prefix.count("(") > prefix.count(")")
    is_closed = suffix.count(")") > suffix.count("(")
    dash_count = (prefix + suffix).count("-")
    if is_opened != is_closed or dash_count > 1:
        return None
    marker = _DEBIT_OR_CREDIT.search(f"{prefix}{number}{suffix}")
    is_credit = bool(marker and marker[1])
    # After a short number of rupees, "Cr" also abbreviates crore: ten million.
    if is_credit and _RUPEE.search(prefix) and "," not in number:
        return None
    return -1 if is_opened or dash_count or is_credit else 1


def _parse_currency(prefix: str, number: str, suffix: str) -> str | None:
    """Return the currency in the affixes, "" if there is none, or None if they hold other text."""
    suffix, unit_count = _PER_UNIT.subn("", suffix)
    affixes = _DEBIT_OR_CREDIT.sub("", f"{prefix}0{suffix}").split("0")
    before, after = (affix.strip(_PUNCTUATION) for affix in affixes)
    currency = f"{before} {after}".strip()
    if before in _CURRENCY_LETTERS and not after and re.search(r"[.,]\d\d$|[ ,]\d{3}$", number):
        return currency
    if unit_count and not currency:
        return None
    return currency if is_currency(currency) else None


def _to_decimal(number: str, decimal_mark: str) -> Decimal:
    integer, _, fraction = number.partition("€" if "€" in number else decimal_mark)
    return Decimal(re.sub(r"\D", "", integer) + "." + fraction)
