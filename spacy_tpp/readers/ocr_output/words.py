"""The words that an engine returns, and their polygons.

An orientation is a clockwise rotation in multiples of 90 degrees, from 0 to 3.
"""

import math
import reprlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex

from ...document.page import Style
from ...geometry.boxes import Box
from ...geometry.lines import RIGHT_TO_LEFT
from ..sources import is_list
from .fields import MAX_MAGNITUDE, get_number, make_damage_error

_WORD = regex.compile(r"\S+")
# A line slopes if its ends differ in y by more than this fraction of its height.
_MAX_LEVEL_RISE = 0.25
# Directional marks, zero-width spaces, and soft hyphens between two letters. Tesseract appends
# U+200F to Latin words in a right-to-left line, which would make them right-to-left words.
_INVISIBLE = regex.compile(
    r"[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
    r"|(?<=\p{L})\xad(?=\p{L})"
)


class OcrWord(NamedTuple):
    """A word, or an entire line if the engine gives no word boxes.

    Attributes:
        text: The recognized text.
        box: The bounding box. None is an error unless `text` is blank.
        line: An id that the words of a line share, or None to infer the lines.
        orientation: The rotation of the text, or 0 if the engine does not report it.
        joined: Whether the word follows the previous one without a space.
        style: The appearance, or None if the engine does not report it.
    """

    text: str
    box: Box | None
    line: Hashable = None
    orientation: int = 0
    joined: bool = False
    style: Style | None = None


class Polygon(NamedTuple):
    """The vertices of an outline. A quadrilateral runs clockwise from the text's top left."""

    xs: list[float]
    ys: list[float]

    @property
    def box(self) -> Box:
        return min(self.xs), min(self.ys), max(self.xs), max(self.ys)

    @property
    def orientation(self) -> int:
        if len(self.xs) != 4:
            return 0
        return _quantize_direction(self.xs[1] - self.xs[0], self.ys[1] - self.ys[0])

    @property
    def is_sloping(self) -> bool:
        if len(self.xs) != 4:
            return False
        top_edge = self.xs[1] - self.xs[0], self.ys[1] - self.ys[0]
        height = math.hypot(self.xs[3] - self.xs[0], self.ys[3] - self.ys[0])
        return math.hypot(*top_edge) > height and min(map(abs, top_edge)) > _MAX_LEVEL_RISE * height


def clean_text(text: str) -> str:
    """Return `text` as printed: no invisible characters, and "-" for a line-end soft hyphen."""
    if not text.isascii():
        text = _INVISIBLE.sub("", text).replace("\xad", "-")
    return text.strip()


def _quantize_direction(x_offset: float, y_offset: float) -> int:
    if abs(x_offset) >= abs(y_offset):
        return 0 if x_offset >= 0 else 2
    return 1 if y_offset > 0 else 3


def get_direction(start: Sequence[float], end: Sequence[float]) -> int:
    """Return the orientation that points from the center of the box `start` to that of `end`."""
    return _quantize_direction(
        end[0] + end[2] - start[0] - start[2], end[1] + end[3] - start[1] - start[3]
    )


def round_to_orientation(degrees_clockwise: float) -> int:
    return round(degrees_clockwise / 90) % 4


def rotate_box(box: Box, orientation: int) -> Box:
    """Rotate `box` about the origin."""
    x0, y0, x1, y1 = box
    for _ in range(orientation % 4):
        x0, y0, x1, y1 = -y1, x0, -y0, x1
    return x0, y0, x1, y1


def parse_polygon(points: Any) -> Polygon | None:
    """Parse `[x, y, ...]`, `[[x, y], ...]` or `[{"x": x, "y": y}, ...]`. Return None if empty."""
    if isinstance(points, np.ndarray):
        points = points.tolist()
    if points is None or (is_list(points) and not points):
        return None
    try:
        xs, ys = _parse_coordinates(points) if is_list(points) else ([], [])
    except (TypeError, ValueError, OverflowError):
        xs = ys = []
    if not 1 < len(xs) == len(ys) or not math.hypot(*xs, *ys) < MAX_MAGNITUDE:
        raise make_damage_error(
            f"a box must be two or more points with finite x and y, not {reprlib.repr(points)}"
        )
    return Polygon(xs, ys)


def _parse_coordinates(points: Sequence[Any]) -> tuple[list[float], list[float]]:
    if isinstance(points[0], (int, float, str, np.number)):
        numbers = list(map(float, points))
        return numbers[::2], numbers[1::2]
    if not isinstance(points[0], (dict, Mapping)):
        xs, ys = zip(*points, strict=True)
        return list(map(float, xs)), list(map(float, ys))
    x, y = ("X", "Y") if "X" in points[0] else ("x", "y")
    try:
        return [float(point[x]) for point in points], [float(point[y]) for point in points]
    except (LookupError, TypeError):
        # Google omits coordinates that are zero.
        return (
            [get_number(point, "x", 0) for point in points],
            [get_number(point, "y", 0) for point in points],
        )


def make_word(
    text: str,
    outline: Polygon | None,
    line: Hashable,
    joined: bool = False,
    style: Style | None = None,
) -> OcrWord:
    """Return a word with the bounding box and the rotation of `outline`."""
    if outline is None:
        return OcrWord(text, None, line)
    return OcrWord(text, outline.box, line, outline.orientation, joined, style)


def split_line(text: str, outline: Polygon | None, line: Hashable) -> Iterator[OcrWord]:
    """Yield a level line as one item, and a sloping line word by word along its slope."""
    if outline is None or not outline.is_sloping:
        yield make_word(text, outline, line)
        return
    is_right_to_left = bool(RIGHT_TO_LEFT.search(clean_text(text)))
    for match in _WORD.finditer(text):
        start, end = match.start() / len(text), match.end() / len(text)
        if is_right_to_left:
            start, end = 1 - end, 1 - start
        # Interpolate along the top edge a-b and the bottom edge d-c, for x and then for y.
        xs, ys = (
            [a + (b - a) * start, a + (b - a) * end, d + (c - d) * end, d + (c - d) * start]
            for a, b, c, d in outline
        )
        yield make_word(match[0], Polygon(xs, ys), line)
