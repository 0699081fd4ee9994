"""Wrap the text of a paragraph into lines, for engines that only give the paragraph's box."""

import math
from collections.abc import Hashable, Iterator
from itertools import islice

import regex

from ...document.page import MAX_WORDS
from ...geometry.boxes import Box
from ...geometry.lines import RIGHT_TO_LEFT
from .words import OcrWord, clean_text, rotate_box

_WIDE_CLASS = r"\p{East_Asian_Width=W}\p{East_Asian_Width=F}"
_WIDE_GLYPH = regex.compile(f"[{_WIDE_CLASS}]")
_UNBREAKABLE_FRAGMENT = regex.compile(rf"(?:[{_WIDE_CLASS}]|[^\s{_WIDE_CLASS}]+)\s*")
_MAX_FRAGMENTS = 10 * MAX_WORDS
# The mean character width and the gap between two lines, as fractions of the line pitch.
_CHARACTER_WIDTH = 0.45
_LINE_GAP = 0.2
# The assumed width of the last line, as a fraction of the paragraph's.
_LAST_LINE_WIDTH = 0.6


def measure_text_width(text: str) -> int:
    """Return the width of `text` in Latin characters. A full-width character counts as 2."""
    return len(text) if text.isascii() else len(text) + _WIDE_GLYPH.subn("", text)[1]


def wrap_paragraph(
    text: str, box: Box | None, paragraph_id: Hashable, orientation: int = 0
) -> Iterator[OcrWord]:
    """Yield one item per line. Line breaks are estimated if `text` has none."""
    text = clean_text(text)
    if box is None or not text:
        yield OcrWord(text, None)
        return
    x0, y0, x1, y1 = rotate_box(box, -orientation)
    lines = [line for part in text.split("\n", MAX_WORDS) if (line := part.strip())]
    if len(lines) == 1:
        lines = _break_lines(text, x1 - x0, y1 - y0)
    pitch = (y1 - y0) / (len(lines) - _LINE_GAP)
    character_width = (x1 - x0) / max(map(measure_text_width, lines))
    is_right_to_left = bool(RIGHT_TO_LEFT.match(text))
    for row, line in enumerate(lines):
        width, top = character_width * measure_text_width(line), y0 + row * pitch
        left = x1 - width if is_right_to_left else x0
        upright_box = (left, top, left + width, top + (1 - _LINE_GAP) * pitch)
        yield OcrWord(line, rotate_box(upright_box, orientation), (paragraph_id, row), orientation)


def _break_lines(text: str, width: float, height: float) -> list[str]:
    if width <= 1e-6:
        return [text]
    # With n lines the pitch is height / n, so a line has width / (pitch * _CHARACTER_WIDTH)
    # characters. Solve for n.
    text_width = measure_text_width(text) + 1
    line_count = round(math.sqrt(_CHARACTER_WIDTH * text_width * max(height, 0) / width))
    if line_count < 2:
        return [text]
    fragments = [match[0] for match in islice(_UNBREAKABLE_FRAGMENT.finditer(text), _MAX_FRAGMENTS)]
    is_vertical_line = line_count > len(fragments) and height > 2 * width
    if is_vertical_line or len(fragments) == _MAX_FRAGMENTS:
        return [text]
    line_width = text_width / (min(line_count, len(fragments)) - 1 + _LAST_LINE_WIDTH)
    rows: dict[int, list[str]] = {}
    offset = 0
    for fragment in fragments:
        fragment_width = measure_text_width(fragment)
        rows.setdefault(int((offset + fragment_width / 2) / line_width), []).append(fragment)
        offset += fragment_width
    return ["".join(row).strip() for row in rows.values()]
