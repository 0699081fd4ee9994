"""Find an amount or a date in any format."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, product

from ...values.amounts import amount_readings
from ...values.dates import date_readings
from .search_index import BACKWARD, FORWARD, Occurrence, SearchIndex, Tokens, fold_text

_AFFIXED_NUMBER = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’\s]*\d)?)(\D*)")
# A number without spaces, one grouped by spaces, and one with a space at its decimal separator.
_NUMBER_PATTERNS = [
    re.compile(r"\d+(?:[.,'’]\d+)*|(?<![\w.,])[.,]\d+"),
    re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)"),
    re.compile(r"(?<![\d.,])\d+(?:[.,]\d{3})*(?: [.,] ?|[.,] )\d\d(?![.,]?\d)"),
]
_MISREAD_NUMBER = re.compile(r"\b(?=[\w.,]{0,20}\d)[\dOolISB,]{1,20}[.,][\dOolISB]{2}\b")
_LETTERS_TO_DIGITS = str.maketrans("OolISB", "001158")
_CENTS = re.compile(r"[.,]\d\d$")
_MINUS_SIGNS = frozenset("-−–")
_DEBIT_CREDIT_MARKERS = frozenset(["cr", "dr"])
_MAX_CURRENCY_LENGTH = 3
# The words and numbers of `the 7th day of May 2014`.
_MAX_DATE_WORDS = 6
# The cost of a match in another format, and of one whose sign may differ.
_FORMAT_COST = 0.7
_SIGN_COST = 2.0


def is_amount(value: str) -> bool:
    """Return whether `value` is a number with at most a sign and a currency or `%`.

    Identifiers such as `A4` and `007` are not amounts.
    """
    return bool(_parse_amounts(value)) and _AFFIXED_NUMBER.fullmatch(value) is not None


def _parse_amounts(value: str) -> frozenset[Decimal]:
    return amount_readings(value.removesuffix("%"))


class NumberMatcher:
    """Searches one document for amounts and dates."""

    def __init__(self, index: SearchIndex) -> None:
        self._index = index

    def find_amounts(self, value: str) -> list[Occurrence]:
        """Return the numbers with the magnitude of `value`, for which `is_amount` must hold."""
        index, parts = self._index, _AFFIXED_NUMBER.fullmatch(value)
        assert parts is not None
        prefix, number, suffix = parts.groups()
        occurrences = {}
        for amount in _parse_amounts(value):
            for tokens, edit_count in self._numbers.get(abs(amount), ()):
                text = index.get_text(tokens)
                signed_tokens, is_negative = self._find_sign(tokens)
                has_opposite_sign = bool(amount) and is_negative == (amount > 0)
                cost = edit_count + (_FORMAT_COST if text != number else 0)
                if index.is_inside_word(tokens):
                    cost += 0.5
                if is_negative is None and (amount < 0) != (signed_tokens != tokens):
                    cost += _SIGN_COST
                # The value `2.00` is seldom the `2` of a quantity or a house number.
                is_weak = text.isdecimal() and bool(_CENTS.search(number))
                path = signed_tokens if amount < 0 or has_opposite_sign else tokens
                occurrences[tokens] = Occurrence(
                    index.add_affixes(path, prefix, suffix),
                    edit_count,
                    cost,
                    is_weak,
                    has_opposite_sign,
                )
        return sorted(occurrences.values())

    def _find_sign(self, tokens: Tokens) -> tuple[Tokens, bool | None]:
        """Return a number's path with its minus sign or parentheses, and whether it is negative.

        The second result is None if the page allows both signs, as in `- 5.59`, `5.59 CR`,
        `Total:-5.59` and `(5)`.
        """
        index = self._index
        # A currency may stand between the number and its sign, as in `-$5.59` and `(5.59 €)`.
        starts = [tokens[0], *self._find_currency(tokens[0], BACKWARD)]
        ends = [tokens[-1], *self._find_currency(tokens[-1], FORWARD)]
        for end in ends:
            is_minus = index.get_attached_text(end, FORWARD) in _MINUS_SIGNS
            if is_minus and not index.get_attached_text(end + 1, FORWARD):
                return tuple(range(tokens[0], end + 2)), True
        for start in starts:
            if index.get_attached_text(start, BACKWARD) in _MINUS_SIGNS:
                previous_text = index.get_attached_text(start - 1, BACKWARD)
                path = tuple(range(start - 1, tokens[-1] + 1))
                if previous_text in (":", ".", *_MINUS_SIGNS):
                    return path, None
                if not previous_text.isalnum():
                    return path, True
                if self._find_currency(start - 1, BACKWARD):  # `EUR-5.59`, or the code `R-559`.
                    return path, None
        for start, end in product(starts, ends):
            before = index.get_adjacent_text(start, BACKWARD)
            after = index.get_adjacent_text(end, FORWARD)
            if (before, after) == ("(", ")"):
                has_cents = _CENTS.search(index.get_text(tokens))
                return tuple(range(start - 1, end + 2)), True if has_cents else None
        for start, end in product(starts, ends):
            after = index.get_adjacent_text(end, FORWARD)
            if (
                index.get_adjacent_text(start, BACKWARD) in _MINUS_SIGNS
                or after in _MINUS_SIGNS
                or after.casefold() in _DEBIT_CREDIT_MARKERS
            ):
                return tokens, None
        return tokens, False

    def _find_currency(self, token: int, direction: int) -> list[int]:
        """Return a list with the token next to `token` if that is a currency, or an empty list."""
        text = self._index.get_adjacent_text(token, direction)
        is_candidate = 0 < len(text) <= _MAX_CURRENCY_LENGTH and not text.isdecimal()
        is_currency = is_candidate and text not in "()-−–.,:" and amount_readings(f"{text} 1")
        return [token + direction] if is_currency else []

    @cached_property
    def _numbers(self) -> dict[Decimal, list[tuple[Tokens, int]]]:
        """The numbers of the document by magnitude, each with its count of misread digits."""
        index = self._index
        numbers: dict[Decimal, list[tuple[Tokens, int]]] = {}
        for line in index.lines:
            raw_text = index.get_text(line)
            text = _MISREAD_NUMBER.sub(
                lambda match: match[0].translate(_LETTERS_TO_DIGITS), raw_text
            )
            lengths = (len(index.texts[token]) + index.spaces[token] for token in line)
            token_by_start = dict(zip(accumulate(lengths, initial=0), line, strict=False))
            token_by_end = {
                start + len(index.texts[token]): token for start, token in token_by_start.items()
            }
            spans = {
                match.span() for pattern in _NUMBER_PATTERNS for match in pattern.finditer(text)
            }
            for start, end in sorted(spans):
                if start not in token_by_start or end not in token_by_end:
                    continue
                tokens = tuple(range(token_by_start[start], token_by_end[end] + 1))
                if index.is_inside_number(tokens):
                    continue
                number = re.sub(r" ?([.,]) ?", r"\1", text[start:end])
                edit_count = sum(map(str.isalpha, raw_text[start:end]))
                for amount in [Decimal(number)] if number.isdecimal() else amount_readings(number):
                    numbers.setdefault(amount, []).append((tokens, edit_count))
        return numbers

    def find_dates(self, value: str) -> list[Occurrence]:
        """Return the paths that can be parsed as one of the dates that `value` can mean."""
        dates = date_readings(value)
        candidates = {
            tokens
            for date in dates
            for tokens in self._date_candidates.get((date.day, date.year % 100), ())
        }
        occurrences = []
        used_tokens: set[int] = set()
        # Shorter paths come first, so that the weekday and the surrounding words are excluded.
        for tokens in sorted(candidates, key=lambda tokens: (len(tokens), tokens)):
            text = self._index.get_text(tokens)
            if used_tokens.isdisjoint(tokens) and dates & date_readings(text):
                used_tokens.update(tokens)
                is_reformatted = fold_text(text) != fold_text(value)
                # Six or eight digits are more often a serial number than a date.
                is_weak = is_reformatted and (text.isdecimal() or value.isdecimal())
                cost = _FORMAT_COST if is_reformatted else 0.0
                occurrences.append(Occurrence(tokens, 0, cost, is_weak))
        return sorted(occurrences)

    @cached_property
    def _date_candidates(self) -> dict[tuple[int, int], list[Tokens]]:
        """Short paths by each (day, year % 100) that they may hold. Parsing all is too slow."""
        index = self._index
        candidates: dict[tuple[int, int], list[Tokens]] = {}
        for tokens in self._generate_short_paths():
            words = [index.texts[token] for token in tokens if index.normalized_texts[token]]
            numbers = [word for word in words if word.isdecimal()]
            if len(words) == 1 and numbers and len(numbers[0]) in (6, 8):
                numbers = re.findall("..", numbers[0])
            elif len(words) < 3 or len(numbers) not in (2, 3) or max(map(len, numbers)) > 4:
                continue
            # A dash after `1/3/2024` starts a time, or the end of a date range.
            has_dash = any(index.texts[token] == "-" for token in tokens)
            if not index.is_inside_number(tokens, ignored_separator="" if has_dash else "-"):
                for day, year in product({int(number) % 100 for number in numbers}, repeat=2):
                    if 1 <= day <= 31:
                        candidates.setdefault((day, year), []).append(tokens)
        return candidates

    def _generate_short_paths(self) -> Iterator[Tokens]:
        """Yield all paths of up to `_MAX_DATE_WORDS` words, which may wrap to the next line."""
        index = self._index
        for line, continuations in zip(index.lines, index.continuations, strict=True):
            tokens = tuple(line)
            if continuations:
                tokens += tuple(index.lines[continuations[0]][: 2 * _MAX_DATE_WORDS])
            word_positions = [
                position for position, token in enumerate(tokens) if index.normalized_texts[token]
            ]
            for word_index, start in enumerate(word_positions):
                if start >= len(line):
                    break
                for end in word_positions[word_index : word_index + _MAX_DATE_WORDS]:
                    yield tokens[start : end + 1]
