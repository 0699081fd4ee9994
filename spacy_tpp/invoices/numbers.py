"""Reads amounts and quantities with the decimal mark of their invoice."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ..document.entities import find_consecutive_runs
from ..values.amounts import parse_amount
from ..values.currencies import THREE_DECIMAL_ABBREVIATIONS, THREE_DECIMALS
from .candidates import DocText, Proposal

# The lookarounds exclude dates and version numbers.
_CENTS = re.compile(r"(?<![\d.,])\d+(?:[.,']\d{3})*([.,])\d\d(?![.,/-]?\d)")
_NUMBER = re.compile(
    r"(?:(?<![\w-])[-−–] ?(?:[^\w\s] ?)?)?"
    r"(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,'’]\d+)*)(?:[-−](?!\S))?"
)
_DIGIT_GROUPS = re.compile(r"\d+(?:[.,'’]\d+)*")
# A currency symbol may follow the sign. A dash between spaces separates a key from its value.
_LEADING_SIGN = re.compile(r"(?:^[-−–] |(?<!\S)[-−–])(?:[^\w\s] ?)?$")
_TRAILING_SIGN = re.compile(r" ?(?:[-−–]|CR)")


class NumberReader:
    """Reads the numbers of the invoice that consists of `tokens`."""

    def __init__(self, text: DocText, tokens: range) -> None:
        self._text = text
        start, end = text.get_offsets(tokens)
        self._cents = list(_CENTS.finditer(text.text, start, end))
        self._has_three_decimals = any(
            pattern.search(text.text, start, end)
            for pattern in (THREE_DECIMALS, THREE_DECIMAL_ABBREVIATIONS)
        )
        mark_counts = Counter(match[1] for match in self._cents)
        self.decimal_mark = max(mark_counts, key=mark_counts.__getitem__, default=None)

    def read_amounts(self, tokens: Sequence[int], score: float) -> list[Proposal]:
        """Return the amounts at `tokens`, with any digits and sign that they omit."""
        proposals: dict[int, Proposal] = {}
        for proposal in self.read_numbers(self._extend_to_number(tokens), score):
            if not self._is_rate(proposal):
                proposals.setdefault(proposal.tokens[-1], proposal)
        return list(proposals.values())

    def read_numbers(self, tokens: Sequence[int], score: float) -> list[Proposal]:
        """Return each number that `tokens` contain or can denote, the most probable first."""
        if proposals := self._parse_number(self._text.get_text(tokens), tokens, score):
            return proposals
        for start, end in find_consecutive_runs(tokens):
            offsets = self._text.get_offsets(range(start, end))
            for match in _NUMBER.finditer(self._text.text, *offsets):
                number_tokens = self._text.find_tokens(*match.span())
                # Quantities may have leading zeros.
                number = re.sub(r"^0+(?=\d)", "", match[0])
                proposals += self._parse_number(number, number_tokens, score)
        return proposals

    def find_amounts(self) -> Iterator[range]:
        """Yield the tokens of every number with two decimals."""
        return (self._text.find_tokens(*match.span()) for match in self._cents)

    def _parse_number(self, text: str, tokens: Sequence[int], score: float) -> list[Proposal]:
        candidates = parse_amount(text).candidates
        values: list[Decimal] = sorted(set(candidates.values()), key=abs)
        if len(values) < 2:
            return [Proposal(value, tokens, score) for value in values]
        if self.decimal_mark:
            values.sort(key=lambda value: value != candidates[self.decimal_mark or ""])
            return [Proposal(value, tokens, score) for value in values]
        # Three digits after a separator are thousands, except in a few currencies.
        if not self._has_three_decimals:
            values.reverse()
        alternatives = {mark: (value, score) for mark, value in candidates.items()}
        return [Proposal(value, tokens, score, alternatives) for value in values]

    def _is_rate(self, proposal: Proposal) -> bool:
        end = self._text.ends[proposal.tokens[-1]]
        return self._text.text[end : end + 2].lstrip().startswith("%")

    def _extend_to_number(self, tokens: Sequence[int]) -> Sequence[int]:
        """Add the rest of a number that `tokens` cut, and an adjoining minus sign or brackets."""
        text, line = self._text.text, self._text.get_line_tokens(tokens[0])
        if tokens[-1] not in line or tokens[-1] < tokens[0]:
            return tokens
        line_start, line_end = self._text.get_offsets(line)
        start, end = self._text.starts[tokens[0]], self._text.ends[tokens[-1]]
        for match in _DIGIT_GROUPS.finditer(text, line_start, line_end):
            if match.start() < end and match.end() > start:
                start, end = min(start, match.start()), max(end, match.end())
        before, after = text[line_start:start], text[end:line_end]
        if sign := _LEADING_SIGN.search(before):
            start -= len(sign[0])
        elif _TRAILING_SIGN.fullmatch(after):
            end = line_end
        elif before.strip() == "(" and after.strip() == ")":
            start, end = line_start, line_end
        return self._text.find_tokens(start, end)
