"""Parse a column of dates, and give those without a year the year of the printed period."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice, pairwise

from .date_context import DateResolver
from .dates import parse_date_candidates

# The year that completes a day and month for parsing. It is a leap year.
_PLACEHOLDER_YEAR = 2000
_MAX_REFERENCE_COUNT = 24
# A card transaction may be older than the period in which it was posted.
_PERIOD_MARGIN = timedelta(10)
_SUPPORT_DISTANCE = timedelta(62)
_YEAR = timedelta(365)
_DAY_ORDERS = ("DMY", "MDY")
_FULL_DATE = re.compile(
    r"(?<![\w./])(?:\d{1,4}([./-]) ?\d\d?\1 ?\d{2,4}"
    r"|\d\d?[^\W\d]{0,2}\.?[ /-]?(?:de |of )?[^\W\d]{3,}\.?[ /,-]*(?:del? )?"
    r"(?:\d{4}|\d\d(?![.,:]\d))"
    r"|[^\W\d]{3,}\.? \d\d?[^\W\d]{0,2},? \d{4})(?!\d)"
    r"|\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]"
)
_MONTH_AND_YEAR = re.compile(r"[^\W\d]{3,}\.? (?:de )?\d{4}\b")
_PADDED_DATE = re.compile(r"\d\d([./])\d\d(?:\1\d{4}|\.)|\d\d/\d\d|\d{4}-\d\d-\d\d")
_DAY_AND_MONTH = re.compile(r"(\d\d?) ?([./ -]) ?(\d\d?)\.?(?: \d\d?\2\d\d?\.?)?")

# The dates that are printed around a table, under each order of day and month.
References = Mapping[str, Sequence[date]]


class DateParser:
    """Parses the date columns of the tables in a document with the given `text`."""

    def __init__(self, text: str, default_order: str | None, has_decimal_comma: bool) -> None:
        matches = islice(_FULL_DATE.finditer(text), _MAX_REFERENCE_COUNT)
        values = [("", match[0]) for match in matches]
        candidates = [parse_date_candidates(value) for _, value in values]
        self.resolver = DateResolver(values, candidates, text, default_order, has_decimal_comma)

    def find_references(self, lines: Sequence[str]) -> References:
        """Return the first dates in `lines`, or else the middles of the months that they name."""
        texts = [match[0] for line in lines for match in _FULL_DATE.finditer(line)]
        months = [f"15 {month}" for line in lines for month in _MONTH_AND_YEAR.findall(line)]
        for candidates in (texts, months):
            references = {order: self._parse_references(candidates, order) for order in _DAY_ORDERS}
            if any(references.values()):
                return references
        return {}

    def _parse_references(self, texts: Sequence[str], order: str) -> list[date]:
        """Return the first dates of `texts`, assuming `order` for those that are ambiguous."""
        pairs = ((text, parse_date_candidates(text)) for text in texts)
        dates = (self._select_date(text, options) or options.get(order) for text, options in pairs)
        return list(islice(filter(None, dates), _MAX_REFERENCE_COUNT))

    def parse_column(
        self, texts: Sequence[str], references: References | None
    ) -> list[date | None]:
        """Return the date of each of `texts`, or None if it has none or stays ambiguous.

        Args:
            texts: The cells of one column.
            references: The dates that are printed around the table. With None, the column is not
                known to hold dates, and a day and month alone are not parsed.
        """
        full = [parse_date_candidates(text) for text in texts]
        orders = _find_common_orders(full)
        dates = [
            self._select_date(text, _keep_orders(candidates, orders))
            for text, candidates in zip(texts, full, strict=True)
        ]
        if references is None:
            return dates
        completed = {i: _append_year(text) for i, text in enumerate(texts) if text and not full[i]}
        partial = {i: c for i, text in completed.items() if (c := parse_date_candidates(text))}
        full_dates = list(islice(filter(None, dates), _MAX_REFERENCE_COUNT))
        if not partial:
            return dates

        fits = {}
        for order in _find_common_orders(list(partial.values())) - {"YMD"}:
            days = {i: day for i, c in partial.items() if (day := c.get("named") or c.get(order))}
            if known_dates := [*references.get(order, ()), *full_dates]:
                is_in_period, dated = _assign_years(list(days.values()), known_dates)
                fits[order] = (is_in_period, dict(zip(days, dated, strict=True)))
        if any(is_in_period for is_in_period, _ in fits.values()):
            fits = {order: fit for order, fit in fits.items() if fit[0]}
        for index in partial:
            candidates = {o: day for o, (_, days) in fits.items() if (day := days.get(index))}
            dates[index] = self._select_date(completed[index], candidates)
        return dates

    def _select_date(self, text: str, candidates: Mapping[str, date]) -> date | None:
        return self.resolver.select_candidate(text, candidates, is_birth_date=False)


def has_named_month(text: str) -> bool:
    """Return whether `text` is a day and the name of a month, with or without a year."""
    return any("named" in parse_date_candidates(full) for full in (text, _append_year(text)))


def is_date_like(text: str) -> bool:
    """Return whether `text` is a valid date in a form that numbers and codes rarely have."""
    is_numeric_date = _PADDED_DATE.fullmatch(text) and any(
        map(parse_date_candidates, (text, _append_year(text)))
    )
    return bool(is_numeric_date) or has_named_month(text)


def _append_year(text: str) -> str:
    """Return `text` with a placeholder year. Of a booking and a value date, the first is kept."""
    if match := _DAY_AND_MONTH.fullmatch(text):
        return match[2].join([match[1], match[3], str(_PLACEHOLDER_YEAR)])
    if re.search("[月월]", text):
        return f"{_PLACEHOLDER_YEAR}年{text}"
    return f"{text} {_PLACEHOLDER_YEAR}"


def _find_common_orders(all_candidates: Sequence[Mapping[str, date]]) -> set[str]:
    """Return the orders under which the most numeric dates of a column are valid."""
    orders = ("DMY", "MDY", "YMD")
    counts = {order: sum(order in candidates for candidates in all_candidates) for order in orders}
    return {order for order, count in counts.items() if count == max(counts.values())}


def _keep_orders(candidates: Mapping[str, date], orders: set[str]) -> Mapping[str, date]:
    return {order: day for order, day in candidates.items() if order in orders} or candidates


def _assign_years(
    days: Sequence[date], references: Sequence[date]
) -> tuple[bool, list[date | None]]:
    """Return whether `days` fit a period between two `references`, and `days` with their years.

    Without such a period, they are placed in the twelve months before, around or after one
    reference, so that they are closest to each other and to the most references.
    """
    for start, end in pairwise(references):
        if timedelta(0) < end - start <= _YEAR:
            first_day = max(start - _PERIOD_MARGIN, end - _YEAR)
            first_day = start if end - start > _YEAR - _PERIOD_MARGIN else first_day
            dates = _move_into_year(days, first_day)
            if all(day and day <= end for day in dates):
                return True, dates

    def compute_cost(dates: list[date | None]) -> tuple[int, ...]:
        valid = [day for day in dates if day] or [date.min + _YEAR]
        first, last = min(valid), max(valid)
        distances = [max(first - day, day - last, timedelta(0)) for day in references]
        return (
            dates.count(None),
            sum(abs(second - first) > _YEAR / 2 for first, second in pairwise(valid)),
            -sum(distance <= _SUPPORT_DISTANCE for distance in distances),
            min(distances).days,
            # A statement looks back: its rows precede its date.
            last > max(references) + _PERIOD_MARGIN,
            -last.year,
        )

    offsets = (_YEAR - _PERIOD_MARGIN, _YEAR // 2, _PERIOD_MARGIN)
    starts = {reference - offset for reference in references for offset in offsets}
    return False, min((_move_into_year(days, start) for start in sorted(starts)), key=compute_cost)


def _move_into_year(days: Sequence[date], start: date) -> list[date | None]:
    """Return each day and month in the year from `start`, or None for an absent 29 February."""
    dates: list[date | None] = [None] * len(days)
    for index, day in enumerate(days):
        with suppress(ValueError):
            is_next_year = (day.month, day.day) < (start.month, start.day)
            dates[index] = day.replace(year=start.year + is_next_year)
    return dates
