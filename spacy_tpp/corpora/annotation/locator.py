"""Convert the rows of a file into values, each with its occurrences in the document."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import product, zip_longest

from ...values.dates import date_readings
from .number_matcher import NumberMatcher, is_amount
from .rows import Row
from .search_index import Occurrence, SearchIndex, fold_text
from .text_matcher import FuzzyMatcher

_NUMERIC_DATE_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d/%m/%y", "%m/%d/%y")
_SCIENTIFIC_NOTATION = re.compile(r"-?\d([.,]\d+)?E[-+]\d\d?", re.IGNORECASE)
# A spreadsheet stores a date as the days since its epoch. The pattern covers 1982 to 2064.
_SERIAL_DATE = re.compile(r"[345]\d{4}")
_SERIAL_DATE_EPOCH = datetime.date(1899, 12, 30)
_LIST_SEPARATOR = re.compile(r"\s*[\n;|]\s*")
_MIN_GROUPED_DIGITS = 6


@dataclass(eq=False)
class Value:
    """One value of the table, and its matches in the document.

    Attributes:
        label: The column of the value.
        text: The value. It is empty for a blank cell in a line item.
        occurrences: The matches that may be labelled.
        item_index: The line item that the value may belong to.
        repeated_items: The line items whose rows hold the value, if it is the only value of its
            column. It is then either a field of the document or a part of each line item.
        conflicts: The matches that contradict the value in sign, or in day and month.
        scores: The log odds that each occurrence has the label.
        selected: The occurrence that is labelled.
        confidence: The probability that `selected` is the correct occurrence.
    """

    label: str
    text: str
    occurrences: Sequence[Occurrence]
    item_index: int | None
    repeated_items: Sequence[int] = ()
    conflicts: Sequence[Occurrence] = ()
    scores: Sequence[float] = ()
    selected: Occurrence | None = None
    confidence: float = 0.0


def parse_serial_date(value: str) -> datetime.date | None:
    """Return the date of a spreadsheet's day number, such as `41766`, or None for other text."""
    if not _SERIAL_DATE.fullmatch(value):
        return None
    return _SERIAL_DATE_EPOCH + datetime.timedelta(int(value))


class Locator:
    """Searches one document for the values of its rows."""

    def __init__(self, index: SearchIndex, item_lists: Mapping[str, str]) -> None:
        self._index = index
        self._item_lists = item_lists
        self._text_matcher = FuzzyMatcher(index)
        self._number_matcher = NumberMatcher(index)
        self._find_occurrences = cache(self._search_value)

    def locate_values(self, rows: Sequence[Row]) -> list[Value]:
        """Return the values of `rows`. A column that repeats one value gives it once."""
        columns, item_labels = self._collect_columns(rows)
        item_indices = {
            item_index
            for label in item_labels
            for item_index, text in columns.get(label, ())
            if text
        }
        values = []
        for label, column in columns.items():
            filled_cells = [(item_index, text) for item_index, text in column if text]
            if label in item_labels:
                values += [
                    Value(label, text, self._find_occurrences(text), item_index)
                    for item_index, text in column
                    if item_index in item_indices
                ]
            elif filled_cells:
                item_index, text = filled_cells[0]
                value = Value(label, text, self._find_occurrences(text), item_index)
                if len(filled_cells) > 1:
                    value.repeated_items = [item_index for item_index, _ in filled_cells]
                values.append(value)
        return values

    def _collect_columns(
        self, rows: Sequence[Row]
    ) -> tuple[dict[str, list[tuple[int, str]]], set[str]]:
        """Return each label's (item index, text) pairs, and the labels with several values."""
        columns: dict[str, list[tuple[int, str]]] = {}
        item_labels = set(self._item_lists)
        item_index = 0
        for row, cells in self._group_cells(rows):
            item_labels.update(label for label, texts in cells.items() if len(texts) > 1)
            for texts in zip_longest(*cells.values()):
                for label, text in zip(cells, texts, strict=True):
                    # A blank in a list or in a repeated column is only padding.
                    is_padding = text is None or len(cells[label]) > 1
                    if text or not is_padding or label in self._item_lists:
                        text = self._select_text(text or "", row.fallbacks.get(text))
                        columns.setdefault(label, []).append((item_index, text))
                item_index += 1
        for label, column in columns.items():
            if len({text.casefold() for _, text in column if text}) > 1:
                item_labels.add(label)
        return columns, item_labels

    def _group_cells(self, rows: Sequence[Row]) -> Iterator[tuple[Row, dict[str, list[str]]]]:
        """Yield the cells of each row, with each list of line items apart from the others."""
        for row in rows:
            groups: dict[str | None, dict[str, list[str]]] = {}
            for label, texts in row.cells.items():
                groups.setdefault(self._item_lists.get(label), {})[label] = texts
            for list_name, cells in groups.items():
                yield row, self._split_list_cells(cells) if list_name is None else cells

    def _select_text(self, text: str, fallback: str | None) -> str:
        """Return `fallback` if the document contains it and does not contain `text`."""
        if fallback and not self._find_occurrences(text) and self._find_occurrences(fallback):
            return fallback
        return text

    def _search_value(self, value: str) -> list[Occurrence]:
        """Search for `value`, or else for what it was before a spreadsheet reformatted it."""
        if occurrences := self._search_by_type(unicodedata.normalize("NFKC", value)):
            return occurrences
        if _SCIENTIFIC_NOTATION.fullmatch(value):
            return self._search_by_type(f"{Decimal(value.replace(',', '.')):f}")
        if date := parse_serial_date(value):
            occurrences = self._number_matcher.find_dates(date.isoformat())
            return [occurrence._replace(is_weak=True) for occurrence in occurrences]
        return []

    def _search_by_type(self, value: str) -> list[Occurrence]:
        dates = self._search_date(value) if date_readings(value) else None
        if not is_amount(value):
            return self._text_matcher.find_occurrences(value) if dates is None else dates
        occurrences = _merge_occurrences(dates or [], self._number_matcher.find_amounts(value))
        # A text search would match `900` with `9.00`, but a long number may be printed in groups.
        if value.isdecimal() and len(value) >= _MIN_GROUPED_DIGITS:
            return _merge_occurrences(self._text_matcher.find_occurrences(value), occurrences)
        return occurrences

    def _search_date(self, value: str) -> list[Occurrence]:
        dates = date_readings(value)

        def search_text(text: str) -> list[Occurrence]:
            """Search for `text`, but skip other dates: `17 May` is one edit from `7 May`."""
            return [
                occurrence
                for occurrence in self._text_matcher.find_occurrences(text)
                if not (page_dates := date_readings(self._index.get_text(occurrence.tokens)))
                or dates & page_dates
            ]

        occurrences = _merge_occurrences(self._number_matcher.find_dates(value), search_text(value))
        # A date that OCR misread cannot be parsed, so its common formats are searched as text.
        for date, date_format in product(sorted(dates), _NUMERIC_DATE_FORMATS):
            if occurrences:
                break
            matches = search_text(date.strftime(date_format))
            occurrences = [occurrence for occurrence in matches if occurrence.edit_count]
        return occurrences

    def _split_list_cells(self, cells: dict[str, list[str]]) -> dict[str, list[str]]:
        """Split the cells that hold lists. Any other cell with line breaks is one wrapped value."""
        parts_by_label = {}
        for label, texts in cells.items():
            if (
                len(texts) == 1
                and len(parts := [*filter(None, _LIST_SEPARATOR.split(texts[0]))]) > 1
            ):
                parts_by_label[label] = parts
        numeric_list_lengths = {
            len(parts) for parts in parts_by_label.values() if _is_numeric_list(parts)
        }

        def is_list(text: str, parts: list[str]) -> bool:
            if not all(map(fold_text, parts)):
                return False
            if len(parts) in numeric_list_lengths and not self._is_paragraph(text, parts):
                return True
            return not self._find_occurrences(text) and all(map(self._find_occurrences, parts))

        return cells | {
            label: parts
            for label, parts in parts_by_label.items()
            if is_list(cells[label][0], parts)
        }

    def _is_paragraph(self, text: str, parts: list[str]) -> bool:
        """Return whether `text` occurs without the amount per line that item names would have."""
        index = self._index
        if _is_numeric_list(parts):
            return False
        for occurrence in self._find_occurrences(text):
            lines = {index.line_indices[token] for token in occurrence.tokens}
            neighbors = [index.right_lines[line] for line in lines]
            texts = [index.get_text(index.lines[line]) for line in neighbors if line >= 0]
            if sum(map(is_amount, texts)) < len(parts):
                return True
        return False


def _is_numeric_list(texts: list[str]) -> bool:
    return all(is_amount(text) or date_readings(text) for text in texts)


def _merge_occurrences(others: list[Occurrence], preferred: list[Occurrence]) -> list[Occurrence]:
    """Return `preferred` and those of `others` that do not overlap it, in document order."""
    used_tokens = {token for occurrence in preferred for token in occurrence.tokens}
    return sorted([other for other in others if used_tokens.isdisjoint(other.tokens)] + preferred)
