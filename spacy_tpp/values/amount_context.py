"""Select the amount that each value denotes, given its key and the rest of the document."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress

import regex

from .amounts import NO_AMOUNT, Amount, parse_amount
from .currencies import NO_DECIMALS, THREE_DECIMAL_ABBREVIATIONS, THREE_DECIMALS
from .value_types import ValueType, infer_value_type, normalize_name

_MAX_CAPTION_LENGTH = 60
_TWO_DECIMALS = re.compile(r"\d[.,]\d\d(?!\d)(?![.,]\d)|\d[⁰¹²³⁴-⁹]{2}")
_CURRENCY_SYMBOL = regex.compile(r"[\p{Sc}円元원]")
_LONG_INTEGER = re.compile(r"\D*\d{8,}\D*")
_SEPARATED_DIGITS = re.compile(r"\d[.,]\d+(?![\d ]*%)")
# A caption ends at a space, or before a number that OCR has joined to it.
_CAPTION_END = re.compile(r"(?<=[\s:%])|(?<=[^\W\d])(?=\d)|(?<=[^\W\d]\.)(?=\d)")
# "2x", "x2", "Qty: 2", "2 pcs" and "0.9 kg x".
_QUANTITY = re.compile(
    r"\D{0,20}?(-?\d(?:[\d.,]*\d)?) ?(?:[^\W\d]{1,12}(?:\(\w+\)|[23.])?)?(?: ?[xX×*@])?"
)
# A till prints a tax code after a price. K and M, and B after a currency, are magnitudes.
_TAX_CODED_PRICE = re.compile(r"([-\d.,]+[.,]\d\d-?) ?(?![KM])[A-Z]{1,2}")
_PRICE_KEY = re.compile(r"pri[cj][es]|preis|prix|precio|prezzo|preco")
_UNIT_PRICE_KEY = re.compile(r"unit|each|\b(?:per|rate|pro)\b|einzel|liter|litre|gallon")
_TOTAL_KEY = re.compile(r"total|amount|balance|due|summe|betrag")
_ROUND_THOUSANDS = re.compile(r"[.,]\d00(?!\d)")
_GROUPED_DOLLARS = re.compile(r"[$£₹] ?\d+,")
_DINARS_OR_ARABIC = re.compile(r"\b(?:IQD|(?i:dinars?|rials?|fils))\b|[\u0600-\u06ff]")


def resolve_amounts(
    values: Sequence[tuple[str, str]], text: str, default_mark: str | None
) -> tuple[list[Decimal | None], bool]:
    """Return the amount of each (key, value) pair, and whether the decimal mark is a comma."""
    value_types = [infer_value_type(key) for key, _ in values]
    amounts = [_parse_typed_amount(key, value) for key, value in values]
    # Without a key or a currency that denotes money, "12,14" may be a list of two numbers.
    is_certain = [
        value_type is not ValueType.UNKNOWN or bool(amount.currency) or not _is_list_like(value)
        for value_type, amount, (_, value) in zip(value_types, amounts, values, strict=True)
    ]
    keyed_amounts = [(key, amount) for (key, _), amount in zip(values, amounts, strict=True)]
    certain_mark = _infer_decimal_mark(list(compress(keyed_amounts, is_certain)))
    has_decimal_comma = (certain_mark or default_mark) == ","
    if not has_decimal_comma and (certain_mark == "." or re.search(r"[$£]\d", text)):
        amounts = [
            amount if certain else NO_AMOUNT
            for amount, certain in zip(amounts, is_certain, strict=True)
        ]
        mark = certain_mark or default_mark
    else:
        mark = _infer_decimal_mark(keyed_amounts) or default_mark

    money = [
        (value, amount)
        for (_, value), amount, value_type in zip(values, amounts, value_types, strict=True)
        if value_type is ValueType.MONEY
    ]
    has_integer_prices = mark is None and _has_integer_prices(money, text)
    document_currency = match[0] if (match := THREE_DECIMALS.search(text)) else ""
    results = []
    for amount, value_type in zip(amounts, value_types, strict=True):
        is_money = value_type is ValueType.MONEY
        currency = amount.currency or (document_currency if is_money else "")
        results.append(select_candidate(amount, mark, currency, is_money and has_integer_prices))
    return results, has_decimal_comma


def parse_quantity(text: str) -> Amount:
    """Return the number in `text`, which may have a unit or a multiplication sign."""
    quantity = _QUANTITY.fullmatch(text)
    return parse_amount(quantity[1]) if quantity else NO_AMOUNT


def _is_list_like(value: str) -> bool:
    return bool(re.fullmatch(r"[1-9]\d*, ?[1-9]\d", value))


def _parse_typed_amount(key: str, value: str) -> Amount:
    """Return the amount in `value`, if `key` allows one in that form."""
    value_type = infer_value_type(key)
    if value_type is ValueType.TEXT:
        return NO_AMOUNT
    if value_type is ValueType.QUANTITY:
        return parse_quantity(value)
    amount = parse_amount(value)
    if value_type is ValueType.MONEY:
        # The value of "VAT" may be a registration number.
        if _LONG_INTEGER.fullmatch(value) and " " not in value and not amount.currency:
            return NO_AMOUNT
        if rand := re.fullmatch(r"R ?(\d+)", value):
            return parse_amount(rand[1])
        if amount.candidates:
            return amount
        if (price := _TAX_CODED_PRICE.fullmatch(value)) and _PRICE_KEY.search(normalize_name(key)):
            return parse_amount(price[1])
        return _parse_after_caption(value)
    # An abbreviation alone is not enough: "RM 101" is also a room.
    has_currency = _CURRENCY_SYMBOL.search(amount.currency) or (
        amount.currency and _SEPARATED_DIGITS.search(value)
    )
    has_cents = amount.has_zero_cents or _TWO_DECIMALS.search(value)
    return amount if has_currency or (has_cents and value_type is ValueType.UNKNOWN) else NO_AMOUNT


def _parse_after_caption(value: str) -> Amount:
    """Return the amount at the end of `TAX 10% 1.818`: receipt entities include their caption."""
    for boundary in _CAPTION_END.finditer(value[:_MAX_CAPTION_LENGTH]):
        caption, remainder = value[: boundary.start()], value[boundary.start() :]
        # The caption holds a number of its own, or a minus sign that belongs to the amount.
        if _SEPARATED_DIGITS.search(caption + remainder[:2].strip("0123456789")):
            break
        if re.fullmatch(r"\W*[-−(]\w{0,3}\W*", caption):
            break
        # An integer needs a caption that denotes money: "see page 2" has no amount.
        is_money = (
            _SEPARATED_DIGITS.search(remainder)
            or remainder == "0"
            or infer_value_type(caption) is ValueType.MONEY
        )
        if is_money and not re.search(r"\d \d", remainder):
            amount = parse_amount(remainder)
            if amount.candidates:
                return amount
    return NO_AMOUNT


def _is_ambiguous(amount: Amount) -> bool:
    return len(set(amount.candidates.values())) > 1


def select_candidate(
    amount: Amount, mark: str | None, currency: str, is_integer: bool
) -> Decimal | None:
    """Return the only candidate, or else the one that `mark` or `currency` selects."""
    candidates = amount.candidates
    if not _is_ambiguous(amount):
        return next(iter(candidates.values()), None)
    if mark:
        return candidates[mark]
    fraction, integer = sorted(candidates.values(), key=abs)
    if THREE_DECIMALS.search(currency) or THREE_DECIMAL_ABBREVIATIONS.search(currency):
        return fraction if currency in ("TND", "DT") or candidates["."] == fraction else None
    is_comma_grouped = currency in ("$", "£", "₹", "R") and candidates["."] == integer
    return integer if is_integer or is_comma_grouped or NO_DECIMALS.search(currency) else None


def _infer_decimal_mark(keyed_amounts: Sequence[tuple[str, Amount]]) -> str | None:
    """Return the decimal mark, if all unambiguous amounts use the same one."""
    mark_counts = Counter(
        mark
        for _, amount in keyed_amounts
        if len(amount.candidates) == 1
        for mark in amount.candidates
    )
    if len(mark_counts) != 1:
        return None
    ((mark, count),) = mark_counts.items()
    # One "13,00" among "11,800" and "50,000" has lost a digit, and is no evidence that they have
    # three decimals. Unit prices often do have three.
    three_decimal_count = 0
    for key, amount in keyed_amounts:
        number = amount.candidates.get(mark, Decimal(0))
        if number.as_tuple().exponent != -3:
            continue
        words = normalize_name(key)
        is_unit_price = _UNIT_PRICE_KEY.search(words) or (
            amount.currency in ("$", "£", "€") and not _TOTAL_KEY.search(words)
        )
        is_round = not number % Decimal("0.1")
        three_decimal_count += _is_ambiguous(amount) and (is_round or not is_unit_price)
    return mark if count > three_decimal_count else None


def _has_integer_prices(money: Sequence[tuple[str, Amount]], text: str) -> bool:
    """Return whether `60.000` is sixty thousand in a document with these (value, amount) pairs.

    One such number may be a rate, so three pieces of evidence are required. Each ambiguous number
    is one, each round number another, and a currency one more.
    """
    ambiguous = [(value, amount) for value, amount in money if _is_ambiguous(amount)]
    evidence_count = len(ambiguous)
    evidence_count += sum(bool(_ROUND_THOUSANDS.search(value)) for value, _ in ambiguous)
    evidence_count += any(amount.currency for _, amount in ambiguous)
    evidence_count += any(_GROUPED_DOLLARS.search(value) for value, _ in ambiguous)
    unambiguous_count = sum(len(amount.candidates) == 1 for _, amount in money)
    if evidence_count < 3 or 2 * unambiguous_count >= len(ambiguous):
        return False
    patterns = (THREE_DECIMALS, THREE_DECIMAL_ABBREVIATIONS, _DINARS_OR_ARABIC)
    return not any(pattern.search(text) for pattern in patterns)
