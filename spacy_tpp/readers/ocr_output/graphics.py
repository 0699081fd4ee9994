"""Add an engine's selection marks, separators and font sizes to a page."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...document.page import Page, Word
from ...geometry.boxes import Box, Floats, compute_median_height, compute_sizes, sort_corners
from ...geometry.overlap import find_overlaps, is_centered_in_any, shrink_boxes
from ...geometry.segments import merge_segments
from ..insertion import insert_words
from .words import OcrWord, Polygon

# Engines also read a selection mark as a word of up to this length, such as "X" or "[x]".
_MAX_MARK_LENGTH = 3
# The typical height of a word's box, divided by its font size.
_WORD_HEIGHT = 0.85


def make_mark(outline: Polygon | None, *, is_selected: bool) -> OcrWord:
    """Return the word for a check box or a radio button."""
    return OcrWord("☑" if is_selected else "☐", outline.box if outline else None)


def insert_marks(words: list[Word], marks: list[Word], orientation: int) -> list[Word]:
    """Return `words` with each of `marks`, in place of the word that it was also read as."""
    if not marks:
        return words
    boxes, mark_boxes = _get_boxes(words), _get_boxes(marks)
    is_short = np.array([len(word.text) <= _MAX_MARK_LENGTH for word in words], bool)
    is_replaced = is_short & is_centered_in_any(boxes, mark_boxes)
    # A mark may be listed twice, or already be a part of a longer word.
    has_symbol = np.array([not set(word.text).isdisjoint("☐☑☒") for word in words], bool)
    is_duplicate = is_centered_in_any(mark_boxes, boxes[has_symbol & ~is_replaced])
    rows, columns = find_overlaps(shrink_boxes(mark_boxes, 0.5), mark_boxes)
    is_duplicate[rows[columns < rows]] = True
    new_marks = list(compress(marks, ~is_duplicate))
    return insert_words(list(compress(words, ~is_replaced)), new_marks, 90 * orientation)


def _get_boxes(words: Sequence[Word]) -> Floats:
    return sort_corners(np.array([word.box for word in words], float).reshape(-1, 4))


def add_separators(page: Page, separators: Iterable[Box | None]) -> Page:
    """Return `page` with the center lines of the thin `separators` as its ruling lines."""
    boxes = sort_corners(np.array(list(filter(None, separators)), float).reshape(-1, 4))
    if not len(boxes):
        return page
    sizes, unit = compute_sizes(boxes), compute_median_height(page.boxes)
    is_line = (sizes.max(1) > 5 * sizes.min(1)) & (sizes.min(1) < 2 * unit)
    lines = merge_segments(boxes[is_line], max_offset=0.1 * unit, max_gap=0.3 * unit)
    return replace(page, ruling_lines=lines)


def scale_font_sizes(page: Page) -> Page:
    """Convert font sizes from points to page units, whose resolution is often missing or wrong."""
    if page.styles is None:
        return page
    styles = page.styles.copy()
    styles[styles[:, 0] < 0.1, 0] = 0
    if (has_size := styles[:, 0] > 0).any():
        heights = compute_sizes(page.boxes)[has_size, 1 - page.orientation % 2]
        styles[:, 0] *= np.median(heights / styles[has_size, 0]) / _WORD_HEIGHT
    return replace(page, styles=styles)
