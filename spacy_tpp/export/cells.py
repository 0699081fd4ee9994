"""The columns and cells of CSV files and workbooks, and the choice of a field for each column."""

import datetime
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import regex

from ..values.value_types import ValueType, infer_value_type
from .rows import Record

VALUE_SEPARATOR = " | "
KEY_PUNCTUATION = " :："
_CURRENCY = regex.compile(r"\p{Sc}|(?<![A-Z])[A-Z]{3}(?![A-Z])")


class Column(NamedTuple):
    """A column of values.

    Attributes:
        name: The label or key whose text the column contains.
        parsed: Whether a `NAME_parsed` column with the date or amount follows it.
    """

    name: str
    parsed: bool


class ReviewCell(NamedTuple):
    """A cell that needs review. A workbook highlights it unless `value` is None."""

    value: object


def build_label_cells(
    columns: Sequence[Column], fields: Iterable[Record]
) -> tuple[list[object], object, list[str]]:
    """Return the cells of `columns`, the cell `other_values`, and the keys in conflict."""
    column_names = {column.name for column in columns}
    groups = _group_fields(columns, fields)
    conflicts = {name: group for name, group in groups.items() if name and _has_conflict(group)}
    best_page = _select_page(conflicts.values())
    best_fields: dict[str, Record] = {}
    other_fields = []
    is_other_marked = False
    for name, group in groups.items():
        if name in column_names:
            candidates = [field for field in group if field["page"] == best_page] or group
            best_fields[name] = max(candidates, key=lambda field: field["score"])
            group = [field for field in group if field["value"] != best_fields[name]["value"]]
        other_fields += group
        is_other_marked |= name in conflicts or any(field["doubtful"] for field in group)
    other_fields.sort(key=lambda field: field["value_id"])
    other_values = mark_cell(format_fields(other_fields) or None, is_other_marked)
    return list(build_cells(columns, best_fields, conflicts)), other_values, list(conflicts)


def _group_fields(columns: Sequence[Column], fields: Iterable[Record]) -> dict[str, list[Record]]:
    """Group the values by column name, or by key if they have no column.

    Labels are case-sensitive and keys are not. Values without a key are grouped under "".
    """
    labels = {column.name for column in columns}
    names = {column.name.casefold(): column.name for column in columns}
    groups = defaultdict(list)
    for field in fields:
        if field["value"] is None:
            continue
        if field["key_id"] is None and field["key"] in labels:
            name = field["key"]
        else:
            name = get_key_name(field)
            name = names.setdefault(name.casefold(), name)
        groups[name].append(field)
    return groups


def get_key_name(field: Record) -> str:
    """Return the field's key without a trailing colon, or "" if it has none."""
    return (field["key"] or "").strip(KEY_PUNCTUATION)


def get_parsed_value(field: Record) -> datetime.date | Decimal | float | None:
    """Return the field's date or number. Money is a `Decimal`, which a workbook formats as such."""
    if field["date"]:
        return datetime.date.fromisoformat(field["date"])
    if field["amount"] is None or infer_value_type(field["key"] or "") is ValueType.QUANTITY:
        return field["amount"]
    return Decimal(str(field["amount"]))


def _has_conflict(fields: Sequence[Record]) -> bool:
    """Return whether the values differ in more than case, spacing or date and number format."""
    values = set()
    currencies = set()
    for field in fields:
        parsed_value = get_parsed_value(field)
        normalized_text = "".join(field["value"].casefold().split())
        values.add(normalized_text if parsed_value is None else parsed_value)
        if field["amount"] is not None:
            currencies.add(tuple(_CURRENCY.findall(field["value"])))
    return len(values) > 1 or len(currencies - {()}) > 1


def _select_page(conflicts: Iterable[Sequence[Record]]) -> int | None:
    """Return the page with the highest total score over the keys that have conflicting values.

    Preferring one page keeps a row from pairing one invoice's number with another's total.
    """
    totals: defaultdict[int, float] = defaultdict(float)
    for fields in conflicts:
        ascending = sorted(fields, key=lambda field: field["score"])
        best_scores = {field["page"]: field["score"] for field in ascending}
        for page, score in best_scores.items():
            totals[page] += score
    return max(sorted(totals), key=lambda page: totals[page], default=None)


def build_header(
    leading_names: list[str], columns: Sequence[Column], trailing_names: list[str]
) -> list[str]:
    """Return unique column names. A duplicate name gets a trailing underscore."""
    used_names = {*leading_names, *trailing_names}
    names = []
    for column in columns:
        for name in [column.name, f"{column.name}_parsed"] if column.parsed else [column.name]:
            while name in used_names:
                name += "_"
            used_names.add(name)
            names.append(name)
    return [*leading_names, *names, *trailing_names]


def build_cells(
    columns: Sequence[Column], fields: Mapping[str, Record], conflicts: Container[str] = ()
) -> Iterator[object]:
    """Yield the text cell, and the parsed cell if there is one, of each column."""
    for column in columns:
        text, parsed_value, needs_review = None, None, False
        if field := fields.get(column.name):
            text, parsed_value = field["value"], get_parsed_value(field)
            needs_review = field["doubtful"] or column.name in conflicts
        yield mark_cell(text, needs_review)
        if column.parsed:
            yield mark_cell(parsed_value, needs_review)


def mark_cell(value: object, needs_review: bool) -> object:
    """Return `value`, as a `ReviewCell` if it `needs_review`."""
    return ReviewCell(value) if needs_review else value


def build_review_cell(reasons: Sequence[str]) -> object:
    """Return the cell of the column `review`, which is marked if there are `reasons`."""
    return mark_cell(VALUE_SEPARATOR.join(reasons), bool(reasons))


def format_fields(fields: Iterable[Record]) -> str:
    """Return the distinct fields as `key: value | key: value`."""
    pairs = (f"{get_key_name(field) or '(no key)'}: {field['value']}" for field in fields)
    return VALUE_SEPARATOR.join(dict.fromkeys(pairs))
