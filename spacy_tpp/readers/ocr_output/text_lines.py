"""Read the lists of quadrilaterals and texts that EasyOCR and PaddleOCR 2 return."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...document.page import Page
from ..sources import is_list
from .fields import get_first_item, make_damage_error
from .pages import make_page
from .words import OcrWord


def has_leading_polygon(entry: Any) -> bool:
    """Return whether `entry` has the form `[[[x, y], ...], value, ...]`."""
    point = get_first_item(get_first_item(entry))
    return is_list(point) and len(point) == 2 and len(entry) > 1 and not is_list(point[0])


def is_blank_page(result: Any) -> bool:
    """Return whether `result` is None, [] or {}, which engines return for a page without text."""
    return result is None or ((is_list(result) or isinstance(result, dict)) and not len(result))


def read_line_lists(
    results: Sequence[Any],
    is_line: Callable[[Any], bool],
    read_line: Callable[[Any, int], Iterator[OcrWord]],
) -> Iterator[Page]:
    """Yield the pages of `results`, which is one page's lines or a list of lines per page."""
    pages = [results] if is_line(get_first_item(results)) else results
    for number, lines in enumerate(pages, 1):
        if lines is None:
            lines = []
        if not is_list(lines):
            raise make_damage_error(f"expected the result for a page, not {reprlib.repr(lines)}")
        for line in lines:
            if not is_line(line):
                raise make_damage_error(f"expected a box and its text, not {reprlib.repr(line)}")
        words = (word for index, line in enumerate(lines) for word in read_line(line, index))
        yield make_page(words, number)
