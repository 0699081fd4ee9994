"""Read docTR: a Document, a Page, or the result of their `export` method."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...document.page import Page
from ...geometry.boxes import Box
from .fields import (
    get_field,
    get_first_item,
    get_list,
    get_number,
    get_string,
    has_field,
    parse_number,
)
from .pages import make_page
from .paragraphs import wrap_paragraph
from .status import warn_missing_pages
from .words import OcrWord, make_word, parse_polygon

NAME = "docTR"


def matches(result: Any) -> bool:
    page = get_first_item(get_field(result, "pages")) if has_field(result, "pages") else result
    return has_field(page, "pageIdx", "dimensions") and has_field(page, "blocks", "predictions")


def read(results: Sequence[Any]) -> Iterator[Page]:
    numbers = []
    for result in results:
        pages = get_list(result, "pages") if has_field(result, "pages") else [result]
        for index, page in enumerate(pages):
            sides = [parse_number(side, "dimensions") for side in get_list(page, "dimensions")]
            height, width = sides if len(sides) == 2 else (0, 0)
            numbers.append(get_number(page, "pageIdx", index) + 1)
            words = _read_words(page, width / height if min(width, height) >= 1 else 1)
            yield make_page(words, numbers[-1], width, height, relative=True)
    warn_missing_pages(NAME, ((number, 0) for number in numbers))


def _read_words(page: Any, aspect: float) -> Iterator[OcrWord]:
    lines = (line for block in get_list(page, "blocks") for line in get_list(block, "lines"))
    for index, line in enumerate(lines):
        yield from (_read_word(word, index) for word in get_list(line, "words"))
    # The key information predictor groups words by class, and has no lines.
    words_by_class = get_field(page, "predictions")
    for words in words_by_class.values() if isinstance(words_by_class, Mapping) else ():
        yield from (_read_word(word, None) for word in get_list({"words": words}, "words"))
    # The blocks omit the words inside a recognized table.
    cells = (cell for table in get_list(page, "tables") for cell in get_list(table, "cells"))
    for index, cell in enumerate(cells):
        text, box, *_ = _read_word(cell, None)
        for line in wrap_paragraph(text, _scale_x(box, aspect), index):
            yield line._replace(box=_scale_x(line.box, 1 / aspect))


def _read_word(word: Any, line: int | None) -> OcrWord:
    return make_word(get_string(word, "value"), parse_polygon(get_field(word, "geometry")), line)


def _scale_x(box: Box | None, factor: float) -> Box | None:
    return box and (box[0] * factor, box[1], box[2] * factor, box[3])
