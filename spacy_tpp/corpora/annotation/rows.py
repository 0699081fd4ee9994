"""Parse the rows of a table of known values from a worksheet, JSON text or Python records."""

import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ...errors import ReadError, ReadWarning
from .grid import find_file_column, find_header_row
from .workbook import Worksheet

MAX_NESTING_DEPTH = 32
_NULL_VALUE = re.compile(r"[-–—?\s]*|#?(?i:n/a)|nan|NaN|NaT|<NA>|null|NULL|#[A-Z/0]+[!?]")
_SUM_CAPTION = re.compile(r"(?i)(grand )?(tota+l[es]?|sum(me|a)?|som(m?[ae])?|gesamt(summe)?):?")
# `="007"` and `'007` both make a spreadsheet treat the cell as text.
_TEXT_MARKER = re.compile(r"""^="(.*)"$|^'(?=[-+=@\d])""")
# A binary floating-point artifact, such as 0.30000000000000004.
_INEXACT_FLOAT = re.compile(r"-?(?=.{16})\d+\.\d*(0{6}|9{6})\d{1,3}")
_NON_SPACE = re.compile(r"\S")


class Row(NamedTuple):
    """One row of a spreadsheet, or one JSON record.

    Attributes:
        number: The 1-based number of the row or record.
        file: The file name, as it is written in the table. It is empty without a file column.
        cells: The values of each label. Empty strings keep the values of line items aligned.
        fallbacks: For a value, another text to search for if the document does not contain it.
        item_lists: For each label that is known to be a column of line items, the name of its list.
    """

    number: int
    file: str
    cells: dict[str, list[str]]
    fallbacks: Mapping[str, str] = {}
    item_lists: Mapping[str, str] = {}


def parse_worksheet(
    worksheet: Worksheet, source: str, key_labels: Collection[str] = ()
) -> Iterator[Row]:
    """Yield the rows below the header, which has a file column or one of `key_labels`."""
    grid = worksheet.grid
    header_index = find_header_row(grid, key_labels)
    if header_index is None:
        raise ReadError(
            'no column is named "file". The table needs a header row with "file" and '
            "then a column for each label. It may be CSV, xlsx or JSON Lines."
        )
    file_column = find_file_column(grid[header_index])
    labels = [" ".join(column_header.split()) for column_header in grid[header_index]]
    rows = [row + [""] * (len(labels) - len(row)) for row in grid]
    end_index = max(index for index, row in enumerate(rows) if any(row))
    # The caption of a final sum row may also be in the file column.
    last_name = "" if file_column is None else rows[end_index][file_column]
    is_unnamed = not last_name or _SUM_CAPTION.fullmatch(last_name)
    if is_unnamed and any(map(_SUM_CAPTION.fullmatch, rows[end_index])):
        _warn(f"{source}: row {end_index + 1} names no file and sums the others, so it is skipped.")
    else:
        end_index = len(rows)
    for (row_index, _), cell_name in worksheet.uncalculated.items():
        if header_index <= row_index < end_index:
            raise ReadError(
                f"cell {cell_name} has a formula without a saved result. Recalculate the "
                "workbook in a spreadsheet program and save it, or replace formulas with values."
            )

    file_name = ""
    unnamed_columns = set()
    for row_index in range(header_index + 1, end_index):
        row = rows[row_index]
        if not any(row) or row == rows[header_index]:
            file_name = ""
            continue
        if extra_cell := next(filter(None, row[len(labels) :]), None):
            raise ReadError(
                f"row {row_index + 1} has more cells than the header, from {extra_cell!r} on. Put "
                "quotation marks around a value that holds the separator, or name the column."
            )
        cells: dict[str, list[str]] = {}
        fallbacks = {}
        for column_index, (label, cell) in enumerate(zip(labels, row, strict=False)):
            if label and column_index != file_column:
                cells.setdefault(label, []).append(_normalize_value(cell))
                if fallback := worksheet.fallbacks.get((row_index, column_index)):
                    fallbacks[cell] = fallback
            elif cell and not label:
                unnamed_columns.add(column_index + 1)
        # Below a merged cell, or the first row of a file, the file name is often blank.
        if file_column is not None:
            file_name = _TEXT_MARKER.sub(r"\1", row[file_column]) or file_name
        yield Row(row_index + 1, file_name, cells, fallbacks)
    for column_number in sorted(unnamed_columns):
        _warn(f"{source}: column {column_number} has no name, so its values are skipped.")


def _warn(message: str) -> None:
    warnings.warn(message, ReadWarning, stacklevel=3)


def parse_json(text: str) -> Iterator[Any]:
    """Yield the records of JSON Lines or of an array. Numbers are kept as they are written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_merge_pairs)
    char_offset = 0
    while start := _NON_SPACE.search(text, char_offset):
        try:
            value, char_offset = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ReadError(f"line {error.lineno} is not valid JSON: {error.msg}.") from None
        yield from value if isinstance(value, list) else _unwrap_records(value)


def _unwrap_records(value: Any) -> list[Any]:
    """Return the records of `{"rows": [RECORD, ...]}` or `{"a.pdf": RECORD_OR_LIST, ...}`."""
    if not isinstance(value, dict) or find_file_column(list(value)) is not None:
        return [value]
    children = [
        (key, record)
        for key, child in value.items()
        for record in (child if isinstance(child, list) else [child])
    ]
    if not children or not all(isinstance(record, dict) for _, record in children):
        return [value]
    return [
        {"file": key, **record} if find_file_column(list(record)) is None else record
        for key, record in children
    ]


def _merge_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object in which a repeated key has the list of its values."""
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in grouped.items()}


def parse_records(records: Any, key_labels: Collection[str] = ()) -> Iterator[Row]:
    """Yield a row for each record, which has a file key or one of `key_labels`."""
    for number, record in enumerate(records, 1):
        keys = list(record) if isinstance(record, Mapping) else []
        file_column = find_file_column(list(map(str, keys)))
        if file_column is not None and not isinstance(record[keys[file_column]], list | Mapping):
            file_name = _normalize_value(record[keys.pop(file_column)])
        elif (
            find_header_row([list(map(str, keys))], key_labels) is not None and file_column is None
        ):
            file_name = ""
        else:
            raise ReadError(
                f'record {number} is not an object with a "file" key that holds one name.'
            )
        item_lists: dict[str, str] = {}
        cells = _flatten_value({key: record[key] for key in keys}, "", 0, item_lists)
        try:
            json.dumps([file_name, cells], ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ReadError(f"record {number} has an unpaired Unicode surrogate.") from None
        yield Row(number, file_name, cells, item_lists=item_lists)


def _flatten_value(
    value: Any, label: str, depth: int, item_lists: dict[str, str]
) -> dict[str, list[str]]:
    """Return the values by label. Nested keys are joined with dots, and lists stay aligned.

    The labels inside a list of objects are added to `item_lists`.
    """
    if depth > MAX_NESTING_DEPTH:
        raise RecursionError
    cells: dict[str, list[str]] = {}
    if isinstance(value, Mapping):
        for key, child in value.items():
            child_label = ".".join(filter(None, [label, str(key).strip()]))
            for name, texts in _flatten_value(child, child_label, depth + 1, item_lists).items():
                cells.setdefault(name, []).extend(texts)
    elif isinstance(value, list | tuple):
        item_index = 0
        for child in value:
            child_cells = _flatten_value(child, label, depth + 1, item_lists)
            if isinstance(child, Mapping):
                item_lists.update(dict.fromkeys(child_cells, label))
            for name, texts in child_cells.items():
                column = cells.setdefault(name, [])
                column += [""] * (item_index - len(column)) + texts
            item_index += max(map(len, child_cells.values()), default=0)
    elif label:
        cells[label] = [_normalize_value(value)]
    return cells


def _normalize_value(value: Any) -> str:
    """Return a value as text, or an empty string if it is a null marker such as `n/a`."""
    text = "" if value is None else _TEXT_MARKER.sub(r"\1", str(value).strip())
    if _INEXACT_FLOAT.fullmatch(text):
        text = f"{float(text):.12g}"
    return "" if _NULL_VALUE.fullmatch(text) else text
