"""Read Tesseract's TSV, also after pandas or a spreadsheet has saved it again."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from ...document.page import Page
from ..text import decode_text
from .fields import make_damage_error
from .tesseract_rows import ALL_COLUMNS, REQUIRED_COLUMNS, check_columns, read_rows

NAME = "Tesseract TSV"

_HEADER = re.compile(r"^.*?\b(?:page|block|line|word)_num\b\"? *([\t,;]).*", re.M | re.I)
_DATA_ROW = re.compile(r"\s*[1-5](?:\t-?\d+){9}\t-?[\d.,]+(?:\t|\r?$)", re.M)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# Tesseract's log messages may precede the header.
_MAX_HEADER_OFFSET = 2000


def matches(text: str) -> bool:
    prefix = text[:_MAX_HEADER_OFFSET]
    return bool(_DATA_ROW.match(prefix) or _HEADER.search(prefix))


def read(content: bytes) -> Iterator[Page]:
    text = decode_text(content).replace("\r\n", "\n").replace("\r", "\n")
    prefix = text[:_MAX_HEADER_OFFSET]
    header = None if _DATA_ROW.match(prefix) else _HEADER.search(prefix)
    start, delimiter = (header.start(), header[1]) if header else (0, "\t")
    reader = csv.reader(
        io.StringIO(text[start:]),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if delimiter != "\t" or _is_quoted(text) else csv.QUOTE_NONE,
        strict=True,
    )
    skipped_line_count = text.count("\n", 0, start)
    rows = ((skipped_line_count + reader.line_num, cells) for cells in reader)
    try:
        yield from read_rows(_select_columns(rows, bool(header)), text.endswith("\n"))
    except csv.Error as error:
        row_number = skipped_line_count + reader.line_num
        raise make_damage_error(f"row {row_number} is damaged: {error}") from None


def _is_quoted(text: str) -> bool:
    """Tesseract never quotes, so `"` is text unless every one is where a CSV writer puts it."""
    if '"' not in text:
        return False
    cells = [cell for cell in re.findall(r"[^\t\n]+", text) if '"' in cell]
    has_csv_syntax = any('""' in cell[1:-1] or cell == '"text"' for cell in cells)
    return has_csv_syntax and all(map(_QUOTED_CELL.fullmatch, cells))


def _select_columns(
    rows: Iterator[tuple[int, list[str]]], has_header: bool
) -> Iterator[tuple[int, Sequence[str]]]:
    """Yield the number and the `REQUIRED_COLUMNS` of each data row."""
    header = next(rows)[1] if has_header else list(ALL_COLUMNS)
    names = [name.strip().lower() for name in header]
    check_columns(names)
    *number_indices, text_index = (names.index(name) for name in REQUIRED_COLUMNS)
    # Editors strip the trailing tab before an empty text.
    min_cell_count = max(max(number_indices) + 1, text_index)
    for row_number, cells in rows:
        if cells == header or not any(map(str.strip, cells)):
            continue
        if len(cells) < min_cell_count:
            raise make_damage_error(
                f"row {row_number} has {len(cells)} of the {len(names)} columns, and may be cut off"
            )
        if any(map(str.strip, cells[len(names) :])):
            raise make_damage_error(f"row {row_number} has more than the {len(names)} columns")
        cells.append("")
        yield row_number, [cells[index] for index in (*number_indices, text_index)]
