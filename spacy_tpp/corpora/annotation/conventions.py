"""Filter and adjust occurrences by the conventions of the table's columns and of each document."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...values.dates import date_readings
from ...values.parsing import parse_values
from .locator import Value, parse_serial_date
from .search_index import FORWARD, Occurrence, SearchIndex, Tokens, fold_text
from .table import Table

_TRAILING_PUNCTUATION = frozenset(".,;:")
# Weak occurrences are accepted if at least this fraction of a label's values have no others.
_MIN_WEAK_FRACTION = 0.25


class DocumentValues(NamedTuple):
    """A document, and the values of its rows."""

    search_index: SearchIndex
    values: list[Value]


def apply_conventions(documents: Sequence[DocumentValues], table: Table) -> None:
    """Update the `occurrences` and `conflicts` of all values in place."""
    column_dates = _parse_column_dates(table)
    for document in documents:
        _reject_swapped_dates(document, column_dates)
    # The rows of a long table repeat values, so each step handles a distinct value only once.
    distinct_values = [
        (index, value) for index, values in documents for value in _get_distinct(values).values()
    ]
    _reject_opposite_signs([value for _, value in distinct_values])
    _reject_weak_occurrences([value for _, value in distinct_values])
    _align_trailing_punctuation(distinct_values)
    for _, values in documents:
        representatives = _get_distinct(values)
        for value in values:
            representative = representatives[value.label, value.text]
            value.occurrences = representative.occurrences
            value.conflicts = representative.conflicts


def _get_distinct(values: Sequence[Value]) -> dict[tuple[str, str], Value]:
    return {(value.label, value.text): value for value in values}


def _move_to_conflicts(value: Value, conflicts: set[Occurrence]) -> None:
    value.conflicts = [*value.conflicts, *sorted(conflicts)]
    value.occurrences = [match for match in value.occurrences if match not in conflicts]


def _resolve_dates(texts: Sequence[str], context: str) -> dict[str, datetime.date | None]:
    """Parse `texts`, taking the order of day and month from the dates in `context`."""
    results = parse_values([("date", text) for text in texts], context)
    return {text: result.date for text, result in zip(texts, results, strict=True)}


def _parse_column_dates(table: Table) -> dict[str, dict[str, datetime.date | None]]:
    """Return the dates of each label by their text. An ambiguous date is None."""
    column_dates = {}
    for label in table.labels:
        texts = {text for row in table.rows for text in row.cells.get(label, ())}
        date_texts = list(filter(date_readings, texts))
        column_dates[label] = _resolve_dates(date_texts, "\n".join(date_texts))
    return column_dates


def _reject_swapped_dates(
    document: DocumentValues, column_dates: dict[str, dict[str, datetime.date | None]]
) -> None:
    """Reject `04/03/2025` for 3 April if the document's other dates have the day first."""
    index = document.search_index
    swapped_dates = {}
    for value in _get_distinct(document.values).values():
        date = column_dates[value.label].get(value.text) or parse_serial_date(value.text)
        if date and date.day <= 12 and date.day != date.month:
            swapped_dates[value] = date.replace(month=date.day, day=date.month)
    texts = [index.get_text(match.tokens) for value in swapped_dates for match in value.occurrences]
    if not texts:
        return
    page_dates = _resolve_dates(texts, "\n".join(map(index.get_text, index.lines)))
    for value, swapped_date in swapped_dates.items():
        conflicts = set()
        for occurrence in value.occurrences:
            page_text = index.get_text(occurrence.tokens)
            # A date that was copied from the page is correct in either order.
            if page_dates[page_text] == swapped_date and fold_text(page_text) != fold_text(
                value.text
            ):
                conflicts.add(occurrence)
        _move_to_conflicts(value, conflicts)


def _reject_opposite_signs(values: Sequence[Value]) -> None:
    """Reject occurrences with the opposite sign, unless the column inverts most of its amounts.

    Bookkeeping exports do that, for example by listing expenses as negative amounts.
    """
    matched_counts = Counter(value.label for value in values if value.occurrences)
    inverted_counts = Counter(value.label for value in values if _is_inverted(value))
    for value in values:
        inverted_count = inverted_counts[value.label]
        is_convention = inverted_count > max(matched_counts[value.label] / 2, 1)
        if not (is_convention and _is_inverted(value)):
            conflicts = {match for match in value.occurrences if match.has_opposite_sign}
            _move_to_conflicts(value, conflicts)


def _is_inverted(value: Value) -> bool:
    """Return whether a value occurs only with the opposite sign, apart from weak occurrences."""
    occurrences = [match for match in value.occurrences if not match.is_weak] or value.occurrences
    return bool(occurrences) and all(match.has_opposite_sign for match in occurrences)


def _reject_weak_occurrences(values: Sequence[Value]) -> None:
    matched_values = [value for value in values if value.occurrences]
    matched_counts = Counter(value.label for value in matched_values)
    weak_counts = Counter(
        value.label for value in matched_values if all(match.is_weak for match in value.occurrences)
    )
    for value in matched_values:
        strong_occurrences = [match for match in value.occurrences if not match.is_weak]
        is_convention = weak_counts[value.label] >= _MIN_WEAK_FRACTION * matched_counts[value.label]
        has_strong_conflict = not all(match.is_weak for match in value.conflicts)
        if strong_occurrences or has_strong_conflict or not is_convention:
            value.occurrences = strong_occurrences


def _align_trailing_punctuation(values: Sequence[tuple[SearchIndex, Value]]) -> None:
    """Include or exclude a trailing `.`, `,`, `;` or `:` as most values of the label do."""
    votes: dict[tuple[str, str], int] = defaultdict(int)
    for index, value in values:
        if value.occurrences:
            tokens = value.occurrences[0].tokens
            if punctuation := _split_trailing_punctuation(index, tokens)[1]:
                is_included = index.texts[tokens[-1]] == punctuation
                votes[value.label, punctuation] += 1 if is_included else -1
    for index, value in values:
        occurrences = []
        for occurrence in value.occurrences:
            tokens, punctuation = _split_trailing_punctuation(index, occurrence.tokens)
            if votes[value.label, punctuation] > 0:
                occurrence = occurrence._replace(tokens=(*tokens, tokens[-1] + 1))
            elif votes[value.label, punctuation] < 0:
                occurrence = occurrence._replace(tokens=tokens)
            occurrences.append(occurrence)
        value.occurrences = occurrences


def _split_trailing_punctuation(index: SearchIndex, tokens: Tokens) -> tuple[Tokens, str]:
    """Return a path without trailing punctuation, and the punctuation that follows on the page."""
    if len(tokens) > 1 and index.texts[tokens[-1]] in _TRAILING_PUNCTUATION:
        tokens = tokens[:-1]
    text = index.get_attached_text(tokens[-1], FORWARD)
    return tokens, text if text in _TRAILING_PUNCTUATION else ""
