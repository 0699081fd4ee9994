"""Estimate the text direction of a page, and the size of a page that states none."""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from ...document.page import Word
from ...geometry.lines import RIGHT_TO_LEFT
from .paragraphs import measure_text_width
from .words import get_direction

LETTER_SIZE = (612.0, 792.0)
# The mean width of a Latin letter, divided by the height of its word's box.
_GLYPH_ASPECT = 0.55
# Fonts differ in width by about this factor, so a smaller deviation from Letter is noise.
_FONT_WIDTH_VARIATION = 1.45


def estimate_page_orientation(words: Sequence[Word], reported_orientations: Sequence[int]) -> int:
    """Return the orientation of most of the text. The engine reports one for each word."""
    votes, start = [0] * 4, 0
    for _, group in groupby(words, lambda word: id(word) if word.line is None else word.line):
        line = list(group)
        text = "".join([word.text for word in line])
        orientation, measured_orientation = (
            reported_orientations[start],
            _measure_line_orientation(line, text),
        )
        # Engines without orientation report 0, and some report the wrong axis for vertical text.
        if measured_orientation is not None and (
            not orientation or orientation % 2 != measured_orientation % 2
        ):
            orientation = measured_orientation
        if orientation or measured_orientation is not None:
            votes[orientation] += len(text)
        start += len(line)
    return votes.index(max(votes))


def _measure_line_orientation(line: list[Word], text: str) -> int | None:
    if len(line) > 1:
        orientation = get_direction(line[0].box, line[-1].box)
        # Right-to-left words may be listed in either order, so they only determine the axis.
        return orientation % 2 if RIGHT_TO_LEFT.search(text) else orientation
    x0, y0, x1, y1 = line[0].box
    width, height = abs(x1 - x0), abs(y1 - y0)
    if len(text) <= 3 or max(width, height) < 2 * min(width, height):
        return None
    return int(height > width)


def estimate_page_size(words: Sequence[Word], orientations: Sequence[int]) -> tuple[float, float]:
    """Return the size in points at which boxes in the range 0-1 give glyphs a normal aspect."""
    page_aspects = []
    for (text, (x0, y0, x1, y1), *_), orientation in zip(words, orientations, strict=True):
        if len(text) > 2 and min(x1 - x0, y1 - y0) > 1e-6:
            word_aspect = _GLYPH_ASPECT * measure_text_width(text)
            if orientation % 2:
                word_aspect = 1 / word_aspect
            page_aspects.append(word_aspect * (y1 - y0) / (x1 - x0))
    if not page_aspects:
        return LETTER_SIZE
    aspect = min(max(median(page_aspects), 0.1), 10)
    width, height = LETTER_SIZE if aspect < 1.1 else LETTER_SIZE[::-1]
    if abs(math.log(aspect * height / width)) < math.log(_FONT_WIDTH_VARIATION):
        return width, height
    return (round(height * aspect), height) if aspect < 1 else (width, round(width / aspect))
