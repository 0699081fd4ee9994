"""Select the date that each value denotes, given its key and the rest of the document."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import compress

from .dates import parse_date_candidates
from .value_types import ValueType, infer_value_type, normalize_name

_NUMERIC_DATE = re.compile(r"(?<![\w./-])\d{1,4}([./-])\d{1,2}\1\d{2,4}(?![\w/-]|\.\d)")
# Digits alone, or "1.2.10", are a date only under a key that denotes one.
_EXPLICIT_DATE = re.compile(r"[^\W\d]|\d/\d|\d\d[.-] ?\d\d[.-]|\d{4}[.-]|[.-] ?\d{4}")
# "24-03-15" and "240315" are common with the year first and last, and also as sort codes.
_SHORT_DASHED_DATE = re.compile(r"(?<!\d)\d\d(?: ?- ?\d\d? ?- ?\d\d?|\d{4})(?!\d)")
_SEPARATOR = re.compile(r"\d ?([./-]) ?\d\d? ?\1")
_BIRTH_KEY = re.compile(r"birth|\b(?:dob|d o b|born)\b|geburt|geboorte|naissance|nas?ci[mt]")
_DOLLARS = re.compile(r"\$ ?\d|\bUSD\b")
_CJK_LETTER = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")


def resolve_dates(
    values: Sequence[tuple[str, str]], text: str, default_order: str | None, has_decimal_comma: bool
) -> list[date | None]:
    """Return the date of each (key, value) pair, or None if it has none or stays ambiguous."""
    all_candidates = [_parse_typed_date(key, value) for key, value in values]
    if not any(all_candidates):
        return [None] * len(values)
    resolver = DateResolver(values, all_candidates, text, default_order, has_decimal_comma)
    dates = []
    for (key, value), candidates in zip(values, all_candidates, strict=True):
        is_birth_date = bool(candidates and _BIRTH_KEY.search(normalize_name(key)))
        result = resolver.select_candidate(value, candidates, is_birth_date)
        if result and is_birth_date and result > date.today() and str(result.year) not in value:
            result = result.replace(year=result.year - 100)
        dates.append(result)
    return dates


def _parse_typed_date(key: str, value: str) -> Mapping[str, date]:
    """Return the date candidates of `value`, if `key` allows a date in that form."""
    value_type = infer_value_type(key)
    if value_type is ValueType.DATE:
        return parse_date_candidates(value) or parse_date_candidates(value.partition(": ")[2])
    # The value of "Paid to Date" is an amount or a date.
    may_be_date = value_type is ValueType.UNKNOWN or "date" in normalize_name(key).split()
    return parse_date_candidates(value) if may_be_date and _EXPLICIT_DATE.search(value) else {}


class DateResolver:
    """Holds the evidence that one document gives of the order of day, month and year."""

    def __init__(
        self,
        values: Sequence[tuple[str, str]],
        all_candidates: Sequence[Mapping[str, date]],
        text: str,
        default_order: str | None,
        has_decimal_comma: bool,
    ) -> None:
        self.default_order = default_order
        self.has_decimal_comma = has_decimal_comma
        self.has_dollars = bool(_DOLLARS.search(text))
        has_cjk_keys = any(_CJK_LETTER.search(key) for key, _ in compress(values, all_candidates))
        self.is_year_first_usual = default_order == "YMD" or has_cjk_keys
        self.years = {
            candidate.year
            for candidates in all_candidates
            if (candidate := _get_only_date(candidates))
        }
        self.orders_by_separator: dict[str, set[str]] = defaultdict(set)
        value_types = {
            match[0]: infer_value_type(key)
            for key, value in values
            for match in _NUMERIC_DATE.finditer(value)
        }
        for match in _NUMERIC_DATE.finditer(text):
            value_type = value_types.get(match[0])
            may_be_sort_code = value_type is not ValueType.DATE and _SHORT_DASHED_DATE.fullmatch(
                match[0]
            )
            if value_type is ValueType.TEXT or may_be_sort_code:
                continue
            candidates = self._drop_unusual_order(match[0], parse_date_candidates(match[0]))
            if len(candidates) == 1:
                self.orders_by_separator[match[1]].update(candidates)

    def select_candidate(
        self, value: str, candidates: Mapping[str, date], is_birth_date: bool
    ) -> date | None:
        """Return the candidate that the strongest evidence selects, or None."""
        if len(set(candidates.values())) < 2:
            return _get_only_date(candidates)
        separator = match[1] if (match := _SEPARATOR.search(value)) else ""
        # A document may write ISO dates beside day-first ones, so the separator is compared.
        orders = self.orders_by_separator[separator] & candidates.keys()
        if len(orders) == 1:
            return candidates[orders.pop()]
        if self.default_order == "YMD" and "YMD" in candidates:
            return candidates["YMD"]

        candidates = self._drop_unusual_order(value, candidates)
        if "YMD" in candidates and self.default_order is None:
            # Either end may be the year. The years of the other dates decide.
            candidates = {
                order: candidate
                for order, candidate in candidates.items()
                if not is_birth_date and any(abs(candidate.year - year) <= 1 for year in self.years)
            }
            if "YMD" in candidates:
                return _get_only_date(candidates)
        return _get_only_date(candidates) or candidates.get(self._infer_day_month_order(separator))

    def _infer_day_month_order(self, separator: str) -> str:
        """Return "DMY" or "MDY" for a date with the year last, or "" if there is no evidence."""
        orders = set().union(*self.orders_by_separator.values()) - {"YMD"}
        if len(orders) == 1:
            return orders.pop()
        if self.default_order:
            return self.default_order
        # Locales with a decimal comma, or with dots in dates, never put the month first.
        is_dotted = separator == "." and not self.has_dollars and not orders
        return "DMY" if self.has_decimal_comma or is_dotted else ""

    def _drop_unusual_order(self, value: str, candidates: Mapping[str, date]) -> Mapping[str, date]:
        """Return `candidates` without the year-first one, if that is unusual for `value`."""
        if self.is_year_first_usual or _SHORT_DASHED_DATE.search(value):
            return candidates
        return {order: day for order, day in candidates.items() if order != "YMD"} or candidates


def _get_only_date(candidates: Mapping[str, date]) -> date | None:
    dates = set(candidates.values())
    return dates.pop() if len(dates) == 1 else None
