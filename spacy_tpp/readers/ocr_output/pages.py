"""Build a page from an engine's words."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

from ...document.page import Page, Word, check_word_limit
from ...errors import ReadError
from ...geometry.boxes import Box, enclose_boxes
from .graphics import insert_marks
from .orientation import estimate_page_orientation, estimate_page_size
from .words import OcrWord, clean_text, get_direction

# If a larger fraction of the words lies outside the stated page size, that size has other units.
_MAX_OUTSIDE_FRACTION = 0.1
# A longer fragment is not part of a word, and its character boxes would be expensive.
_MAX_FRAGMENT_LENGTH = 100


def make_missing_box_error(text: str) -> ReadError:
    """Return the error for text that has no position."""
    return ReadError(
        f"{reprlib.repr(text)} has no box. Ask the engine for positions, and give it a PDF or an "
        "image: Office and HTML files get none."
    )


def make_page(
    ocr_words: Iterable[OcrWord],
    number: float,
    width: float = 0,
    height: float = 0,
    *,
    relative: bool = False,
    marks: Iterable[OcrWord] = (),
) -> Page:
    """Build a page, and estimate its orientation and any missing size.

    Args:
        ocr_words: The words or lines in reading order. Blank ones are skipped.
        number: The page number, counted from 1.
        width: The page width, or 0 if it is unknown.
        height: The page height, or 0 if it is unknown.
        relative: Whether the boxes are fractions of the page size.
        marks: The selection marks, in any order.

    Raises:
        ReadError: If a word has no box, or if the page exceeds the word limit.
    """
    words: list[Word] = []
    orientations, joined_flags = [], []
    mark_words = []
    for mark in marks:
        if mark.box is None:
            raise make_missing_box_error(mark.text)
        mark_words.append(Word(mark.text, mark.box))
        check_word_limit(len(mark_words), page=int(number))
    for raw_text, box, line, orientation, is_joined, style in ocr_words:
        if not (text := clean_text(raw_text)):
            continue
        if box is None:
            raise make_missing_box_error(text)
        words.append(Word(text, box, line, None, style))
        orientations.append(orientation)
        joined_flags.append(is_joined)
        check_word_limit(len(words), page=int(number))
    if relative:
        if min(width, height) <= 0:
            width, height = estimate_page_size(words, orientations)
        words, mark_words = (
            _scale_words(words, width, height),
            _scale_words(mark_words, width, height),
        )
    outside_count = sum(word.box[0] > width or word.box[1] > height for word in words)
    max_outside_count = max(1, _MAX_OUTSIDE_FRACTION * len(words))
    has_size = min(width, height) > 0 and outside_count <= max_outside_count
    page_orientation = estimate_page_orientation(words, orientations)
    if any(joined_flags):
        words = _join_fragments(words, joined_flags)
    return Page.from_words(
        insert_marks(words, mark_words, page_orientation),
        width=width if has_size else None,
        height=height if has_size else None,
        number=int(number),
        orientation=page_orientation,
    )


def _scale_words(words: list[Word], width: float, height: float) -> list[Word]:
    return [
        Word(text, (x0 * width, y0 * height, x1 * width, y1 * height), line, None, style)
        for text, (x0, y0, x1, y1), line, _, style in words
    ]


def _join_fragments(words: list[Word], joined_flags: list[bool]) -> list[Word]:
    """Merge the fragments of each word that the engine split at punctuation."""
    groups: list[list[Word]] = []
    for word, is_joined in zip(words, joined_flags, strict=True):
        if is_joined and groups and _is_adjacent(groups[-1][-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [group[0] if len(group) == 1 else _merge_fragments(group) for group in groups]


def _is_adjacent(previous: Word, word: Word) -> bool:
    if previous.line != word.line or max(len(previous.text), len(word.text)) > _MAX_FRAGMENT_LENGTH:
        return False
    a, b = previous.box, word.box
    gap = max(b[0] - a[2], a[0] - b[2], b[1] - a[3], a[1] - b[3])
    text_height = max(min(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (a, b))
    return gap <= 2 * text_height


def _merge_fragments(fragments: list[Word]) -> Word:
    """Return one word whose character boxes preserve the position of each fragment."""
    boxes: list[Any] = [fragment.box for fragment in fragments]
    orientation = get_direction(boxes[0], boxes[-1])
    char_boxes = [
        box
        for fragment in fragments
        for box in _split_box(fragment.box, len(fragment.text), orientation)
    ]
    text = "".join(fragment.text for fragment in fragments)
    return Word(text, enclose_boxes(boxes), fragments[0].line, char_boxes, fragments[0].style)


def _split_box(box: Sequence[float], count: int, orientation: int) -> list[Box]:
    """Split `box` into `count` equal parts, ordered along the text direction `orientation`."""
    x0, y0, x1, y1 = box
    x_step, y_step = (0.0, (y1 - y0) / count) if orientation % 2 else ((x1 - x0) / count, 0.0)
    parts = [
        (x0 + before * x_step, y0 + before * y_step, x1 - after * x_step, y1 - after * y_step)
        for before, after in enumerate(reversed(range(count)))
    ]
    return parts if orientation < 2 else parts[::-1]
