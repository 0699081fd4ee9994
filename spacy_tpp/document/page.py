"""The `Page` that every reader returns, and the validation of its words."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import ReadError
from ..geometry.boxes import Box, Floats, sort_corners

MAX_WORDS = 50_000
# Keeps coordinates finite in single precision.
_MAX_COORDINATE = 1e30


class Style(NamedTuple):
    """The appearance of a word. The defaults also mean "unknown".

    Attributes:
        font_size: The font size in page units.
        is_bold: Whether the font is bold.
        is_struck: Whether a line strikes the word through.
        rotation: The word's clockwise rotation relative to `Page.orientation`, in multiples of 90
            degrees from 0 to 3.
    """

    font_size: float = 0.0
    is_bold: bool = False
    is_struck: bool = False
    rotation: int = 0


class Word(NamedTuple):
    """A word as a reader found it.

    Attributes:
        text: The text. If it contains spaces, the box is divided among its words.
        box: `[x0, y0, x1, y1]` on the page as displayed.
        line: Any id that the words of one line share, or None to infer the line from the boxes.
        char_boxes: One box for each character of `text`, or None if they are unknown.
        style: The appearance, or None if it is unknown.
    """

    text: str
    box: Sequence[float]
    line: Hashable = None
    char_boxes: Sequence[Sequence[float]] | None = None
    style: Style | None = None


@dataclass(frozen=True, eq=False)
class Page:
    """The words of a page as parallel arrays. The origin is the top left of the page as displayed.

    Attributes:
        width: The page width, in the units of `boxes`.
        height: The page height.
        texts: The text of each word.
        boxes: The box of each word, of shape (words, 4).
        lines: The line id of each word, or None where the line is to be inferred.
        char_boxes: The boxes of the concatenated texts, of shape (characters, 4). NaN is unknown.
        number: The page number in its file, from 1.
        orientation: The clockwise rotation of the displayed text, in multiples of 90 degrees.
            With 1, lines run from top to bottom.
        styles: The fields of each word's `Style`, of shape (words, 4), or None if all are unknown.
        ruling_lines: The visible horizontal and vertical lines, as boxes of zero height or width,
            of shape (lines, 4). Strike-through lines and the outlines of check boxes are excluded.
        fills: The rectangles that are shaded differently from the page, of shape (fills, 4).
        embedded_invoices: On the first page, the texts by field of each attached e-invoice.
    """

    width: float
    height: float
    texts: Sequence[str]
    boxes: Floats
    lines: Sequence[Hashable]
    char_boxes: Floats | None = None
    number: int = 1
    orientation: int = 0
    styles: Floats | None = None
    ruling_lines: Floats = field(default_factory=partial(np.zeros, (0, 4)))
    fills: Floats = field(default_factory=partial(np.zeros, (0, 4)))
    embedded_invoices: Sequence[Mapping[str, Sequence[str]]] = ()

    @classmethod
    def from_words(
        cls,
        words: Iterable[Word],
        *,
        width: float | None = None,
        height: float | None = None,
        number: int = 1,
        orientation: int = 0,
    ) -> "Page":
        """Validate `words` and build a page. A missing width or height is inferred from the boxes.

        Raises:
            ReadError: If a word or the page size is malformed, or there are more than `MAX_WORDS`.
        """
        valid_words = []
        for word_number, word in enumerate(words, 1):
            check_word_limit(word_number, page=number)
            valid_words.append(_validate_word(word, number, word_number))
        boxes = sort_corners(np.array([word.box for word in valid_words], float).reshape(-1, 4))
        inferred_width, inferred_height = _infer_page_size(boxes)
        page_width = inferred_width if width is None else _parse_number(width)
        page_height = inferred_height if height is None else _parse_number(height)
        if not (0 < page_width < _MAX_COORDINATE and 0 < page_height < _MAX_COORDINATE):
            raise ReadError(
                f"page {number}: width and height must be positive numbers, not {width} x {height}."
            )
        char_boxes = None
        if any(word.char_boxes is not None for word in valid_words):
            char_boxes = np.concatenate(
                [word.char_boxes or np.full((len(word.text), 4), np.nan) for word in valid_words]
            )
        texts = [word.text for word in valid_words]
        lines = [word.line for word in valid_words]
        styles = None
        if any(word.style for word in valid_words):
            styles = np.array([word.style or Style() for word in valid_words], float)
        return cls(
            page_width, page_height, texts, boxes, lines, char_boxes, number, orientation, styles
        )


def check_word_limit(count: int, *, page: int) -> None:
    """Raise `ReadError` for page number `page` if its word count exceeds `MAX_WORDS`."""
    if count > MAX_WORDS:
        raise ReadError(
            f"page {page} has more than {MAX_WORDS:,} words, the limit for one page. Split "
            "it into pages."
        )


def _infer_page_size(boxes: Floats) -> tuple[float, float]:
    """Return a size whose right and bottom margins equal the left and top margins of `boxes`."""
    if not len(boxes):
        return 1.0, 1.0
    width, height = (boxes[:, 2:].max(0) + boxes[:, :2].min(0).clip(0)).tolist()
    return width if width > 0 else 1.0, height if height > 0 else 1.0


def _validate_word(word: Word, page_number: int, word_number: int) -> Word:
    """Return `word` with its boxes as tuples of floats, or raise `ReadError`."""
    text, raw_box, line, raw_char_boxes, style = word
    if not isinstance(text, str):
        raise ReadError(
            f"page {page_number}, word {word_number}: the text must be a string, not {text!r}."
        )
    if (box := _parse_box(raw_box)) is None:
        reason = f"the box must be four finite numbers [x0, y0, x1, y1], not {raw_box!r}."
    elif not isinstance(line, Hashable):
        reason = f"a line id is a number or a string, not {line!r}."
    elif raw_char_boxes is None:
        return Word(text, box, line, None, style)
    elif (char_boxes := _parse_char_boxes(raw_char_boxes, len(text))) is None:
        reason = "give one box [x0, y0, x1, y1] for each character, or none."
    else:
        return Word(text, box, line, char_boxes or None, style)
    raise ReadError(f"page {page_number}, word {word_number} ({text!r}): {reason}")


def _parse_char_boxes(value: Any, character_count: int) -> list[Box] | None:
    if not isinstance(value, Iterable):
        return None
    boxes = list(map(_parse_box, value))
    valid_boxes = [box for box in boxes if box is not None]
    return valid_boxes if len(valid_boxes) == len(boxes) == character_count else None


def _parse_box(value: Any) -> Box | None:
    if isinstance(value, (str, bytes, dict)):
        return None
    try:
        x0, y0, x1, y1 = map(float, value)
    except (TypeError, ValueError, OverflowError):
        return None
    # The comparison is also false for NaN.
    return (x0, y0, x1, y1) if abs(x0) + abs(y0) + abs(x1) + abs(y1) < _MAX_COORDINATE else None


def _parse_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
