"""Read Tesseract's table of pages, blocks, lines and words from pytesseract's dict or DataFrame."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...document.page import Page, check_word_limit
from ...errors import ReadError
from ...geometry.boxes import Box, enclose_boxes
from ..sources import is_list
from .fields import check_string, make_damage_error, parse_number
from .pages import make_page
from .words import OcrWord

NAME = "Tesseract TSV"

_POSITION_COLUMNS = ("level", "page_num", "block_num", "par_num", "line_num")
_BOX_COLUMNS = ("left", "top", "width", "height")
ALL_COLUMNS = (*_POSITION_COLUMNS, "word_num", *_BOX_COLUMNS, "conf", "text")
REQUIRED_COLUMNS = (*_POSITION_COLUMNS, *_BOX_COLUMNS, "text")
_PAGE_LEVEL, _BLOCK_LEVEL, _WORD_LEVEL = 1, 2, 5


def matches(result: Any) -> bool:
    return isinstance(result, Mapping) and "block_num" in result and "left" in result


def read(results: Sequence[Any]) -> Iterator[Page]:
    return read_rows(enumerate((row for result in results for row in _list_rows(result)), 1))


def _list_rows(result: Mapping) -> Iterable[Sequence[Any]]:
    """Return the rows of one record, or of columns that are lists or (from pandas) dicts."""
    check_columns(result)
    values = [result[name] for name in REQUIRED_COLUMNS]
    columns = [list(value.values()) if isinstance(value, Mapping) else value for value in values]
    if not any(map(is_list, columns)):
        return [values]
    if not all(map(is_list, columns)) or len(set(map(len, columns))) > 1:
        raise make_damage_error("the columns differ in length")
    return zip(*columns, strict=True)


def check_columns(names: Collection[str]) -> None:
    """Raise `ReadError` if `names` lacks a required column."""
    if missing := [f'"{name}"' for name in REQUIRED_COLUMNS if name not in names]:
        raise ReadError(f"the table has no {', '.join(missing)}. Keep all of Tesseract's columns.")


def read_rows(
    rows: Iterable[tuple[int, Sequence[Any]]], has_final_newline: bool = True
) -> Iterator[Page]:
    """Yield the pages of a table.

    Args:
        rows: Each row's number and its cells, in the order of `REQUIRED_COLUMNS`.
        has_final_newline: Tesseract always writes one. If it is absent, the last block is
            checked for truncation.
    """
    words: list[OcrWord] = []
    page_count, current_page_num, level, size = 0, None, 0.0, (0.0, 0.0)
    block_box: Box | None = None
    for row_number, cells in rows:
        try:
            numbers = map(parse_number, cells, REQUIRED_COLUMNS[:-1])
            level, page_num, *line_id, left, top, width, height = numbers
            text = _parse_text(cells[-1])
        except ReadError as error:
            raise ReadError(f"row {row_number}: {error.cause}") from None
        box = (left, top, left + width, top + height)
        # Concatenated results for single images all have the page number 1.
        if level == _PAGE_LEVEL or page_num != current_page_num:
            if page_count:
                yield make_page(words, page_count, *size)
            page_count += 1
            words, current_page_num, size, block_box = [], page_num, (0, 0), None
        if level == _PAGE_LEVEL:
            size = box[2:]
        elif level == _BLOCK_LEVEL:
            block_box = box
        elif level == _WORD_LEVEL:
            words.append(OcrWord(text, box, tuple(line_id)))
            check_word_limit(len(words), page=page_count)
    ends_before_a_word = _PAGE_LEVEL < level < _WORD_LEVEL
    if not has_final_newline and (ends_before_a_word or _has_unfilled_area(block_box, words)):
        raise make_damage_error("the file is cut off")
    if page_count:
        yield make_page(words, page_count, *size)


def _parse_text(cell: Any) -> str:
    """Undo the conversions of pandas, which parses an empty text as NaN and digits as a number."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, int | float):
        return str(cell).removesuffix(".0")
    return check_string(cell, "text")


def _has_unfilled_area(block_box: Box | None, words: list[OcrWord]) -> bool:
    """Return whether `block_box` extends beyond `words` by more than the text height."""
    if block_box is None or not words or not (last_box := words[-1].box):
        return False
    x0, y0, x1, y1 = enclose_boxes(word.box for word in words if word.box)
    margin = max(x0 - block_box[0], y0 - block_box[1], block_box[2] - x1, block_box[3] - y1)
    return margin > min(last_box[2] - last_box[0], last_box[3] - last_box[1])
