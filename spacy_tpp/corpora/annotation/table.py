"""Read a table of known values from a CSV, xlsx or JSON file, or from Python records."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from ...errors import ReadError, ReadWarning
from ...readers.sources import attribute_errors_to, get_source_name, read_source_bytes
from ...readers.text import decode_text
from .grid import find_header_row, normalize_header, parse_csv
from .item_rows import join_item_rows, list_labels
from .rows import MAX_NESTING_DEPTH, Row, parse_json, parse_records, parse_worksheet
from .workbook import Worksheet, read_worksheets

TableSource = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

_ZIP_SIGNATURE = b"PK\3\4"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Table(NamedTuple):
    """The labels in column order, the rows, and the `item_lists` of all rows."""

    labels: list[str]
    rows: list[Row]
    item_lists: dict[str, str]


def read_table(source: TableSource, items: TableSource | None = None) -> Table:
    """Read a table of known values. Labels that differ only in case are merged.

    Args:
        source: The path of a CSV, xlsx or JSON Lines file, or records as in JSON Lines.
        items: A second table, with a row for each line item.

    Raises:
        ReadError: If a table cannot be read, or has no file column, label or row.
    """
    with attribute_errors_to(source):
        rows = _read_rows(source)
        if items is None and not list_labels(rows):
            raise ReadError('there is no column beside "file". Add a column for each label.')
    if items is not None:
        with attribute_errors_to(items):
            item_rows = join_item_rows(rows, _read_rows(items, list_labels(rows)), "items")
            if not list_labels(item_rows):
                raise ReadError("the line items have no column that the documents' table lacks.")
        rows += item_rows
    labels: dict[str, str] = {}
    item_lists = {}
    for row in rows:
        for name in list(row.cells):
            label = labels.setdefault(name.casefold(), name)
            if label != name:
                row.cells.setdefault(label, []).extend(row.cells.pop(name))
            if name in row.item_lists:
                item_lists[label] = row.item_lists[name]
    return Table(list(labels.values()), rows, item_lists)


def _read_rows(source: TableSource, key_labels: Collection[str] = ()) -> list[Row]:
    try:
        if isinstance(source, str | os.PathLike):
            rows = _read_file(source, key_labels)
        else:
            rows = list(parse_records(source, key_labels))
    except RecursionError:
        raise ReadError(
            f"the values are nested more than {MAX_NESTING_DEPTH} levels deep."
        ) from None
    if not rows:
        raise ReadError("the table has no values below its header.")
    return rows


def _read_file(path: Any, key_labels: Collection[str]) -> list[Row]:
    content, source = read_source_bytes(path) or b"", get_source_name(path)
    if content.startswith(_ZIP_SIGNATURE):
        return _parse_workbook(read_worksheets(content), source, key_labels)
    if content.startswith(_XLS_SIGNATURE):
        raise ReadError("this is an .xls or encrypted workbook. Save it as plain .xlsx or CSV.")
    text = decode_text(content)
    if re.match(r"[\s\[]*\{|\s*\[\s*\[", text):
        return list(parse_records(parse_json(text), key_labels))
    return list(parse_worksheet(Worksheet(grid=parse_csv(text, key_labels)), source, key_labels))


def _parse_workbook(
    worksheets: Sequence[Worksheet], source: str, key_labels: Collection[str]
) -> list[Row]:
    """Return the rows of the first worksheet with a header, and of those that add columns to it."""
    first = next((sheet for sheet in worksheets if _get_headers(sheet, key_labels)), Worksheet())
    rows = list(parse_worksheet(first, source, key_labels))
    labels = list_labels(rows)
    for worksheet in worksheets:
        headers = _get_headers(worksheet, labels)
        if worksheet is first or not headers:
            continue
        try:
            if headers <= _get_headers(first, key_labels):
                raise ReadError(f"it has no column that {first.title!r} lacks.")
            rows = _join_rows(rows, list(parse_worksheet(worksheet, source, labels)), worksheet)
        except ReadError as error:
            message = f"{source}: the worksheet {worksheet.title!r} is skipped: {error.cause}"
            warnings.warn(message, ReadWarning, stacklevel=2)
    return rows


def _get_headers(worksheet: Worksheet, key_labels: Collection[str]) -> set[str]:
    index = find_header_row(worksheet.grid, key_labels)
    return set() if index is None else set(map(normalize_header, worksheet.grid[index])) - {""}


def _join_rows(rows: list[Row], other_rows: list[Row], worksheet: Worksheet) -> list[Row]:
    """Join two worksheets. The one with several rows for a file has the line items."""
    item_rows = join_item_rows(rows, other_rows, worksheet.title)
    if _get_stems(rows).isdisjoint(_get_stems(item_rows)):
        raise ReadError("it names none of the files of the first worksheet.")
    if _has_repeated_file(item_rows):
        return rows + item_rows
    if not all(row.file for row in other_rows):
        raise ReadError('it has no "file" column, and no document has several rows in it.')
    if _has_repeated_file(rows) and not any(row.item_lists for row in rows):
        return other_rows + join_item_rows(other_rows, rows, "items")
    return rows + [row._replace(item_lists={}) for row in item_rows]


def _get_stems(rows: Sequence[Row]) -> set[str]:
    return {PureWindowsPath(row.file).stem.casefold() for row in rows}


def _has_repeated_file(rows: Sequence[Row]) -> bool:
    return len({row.file for row in rows}) < len(rows)
