"""Recognize one detected line of text, and split it into words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...geometry.boxes import Bools, Floats
from .engine import FRAME_WIDTH, HIGH_SCORE, LINE_HEIGHT, RecognizedLine, recognize_line
from .quads import crop_line, measure_quads, reorient_quad

# A ruling line is searched for within this many columns of its expected position.
_RULING_TOLERANCE = 6
_CHECKBOX_GLYPHS = str.maketrans("□☒", "☐☑")
_WORD = re.compile(r"[☐☑]|[^\s☐☑]+")


class TextLine(NamedTuple):
    """A recognized line.

    Attributes:
        quad: The corners in the page image, clockwise from the top left of the text.
        orientation: The clockwise rotation of the text, in multiples of 90 degrees.
        image: The input of the recognition model.
        result: Its output.
        crossings: Where vertical ruling lines cross the line, as ascending fractions of its length.
    """

    quad: Floats
    orientation: int
    image: Image.Image
    result: RecognizedLine
    crossings: Floats

    @property
    def positions(self) -> Floats:
        """The center of each character, as a fraction of the line's length."""
        return (self.result.character_frames + 0.5) * FRAME_WIDTH / self.image.width

    @property
    def centers(self) -> Floats:
        """The center of each character in the page image, of shape (characters, 2)."""
        start, end = self.quad[[0, 3]].mean(0), self.quad[[1, 2]].mean(0)
        return start + self.positions[:, None] * (end - start)


def recognize_quad(image: Image.Image, quad: Floats, crossings: Floats) -> TextLine:
    """Return the line in `quad`, in its best-scoring orientation. `TextLine` has the details."""
    width, height = measure_quads(quad)
    # A tall quad is one narrow character, or a line that runs up or down the margin.
    orientations = [0] if height <= 3 * width else []
    if height > 1.5 * width:
        orientations += [3, 1]
    attempts = []
    for orientation in orientations:
        oriented_quad = reorient_quad(quad, orientation)
        oriented_crossings = crossings[:0] if orientation else crossings
        line_image = _erase_ruling_lines(crop_line(image, oriented_quad), oriented_crossings)
        result = recognize_line(line_image)
        attempts.append(
            TextLine(oriented_quad, orientation, line_image, result, oriented_crossings)
        )
        if orientation == 0 and result.score > HIGH_SCORE:
            break
    return max(attempts, key=lambda attempt: attempt.result.score)


def _erase_ruling_lines(line_image: Image.Image, crossings: Floats) -> Image.Image:
    """Return `line_image` without the lines at `crossings`, which would be read as 1 or |."""
    if not len(crossings):
        return line_image
    pixels = np.array(line_image)
    gray = pixels.min(2)
    paper = np.median(gray)
    # A ruling line is dark in more rows than the stem of a letter is.
    darkness = paper - np.percentile(gray, 80, axis=0)
    for column in (crossings * line_image.width).astype(int).tolist():
        window = np.arange(column - _RULING_TOLERANCE, column + _RULING_TOLERANCE + 1)
        window = window.clip(0, line_image.width - 1)
        columns = window[darkness[window] > max(10, 0.25 * darkness[window].max())]
        if len(columns):
            left, right = columns[0] - 2, columns[-1] + 2
            sides = [pixels[:, x] for x in (left, right) if 0 <= x < line_image.width]
            # The lighter side keeps only the strokes that cross the line.
            fill = np.max(sides, 0)[:, None] if len(sides) == 2 else paper
            pixels[:, max(0, left + 1) : right] = fill
    return Image.fromarray(pixels)


def split_words(
    line: TextLine, is_replaced: Bools, is_separated: Bools
) -> Iterator[tuple[str, Floats, int]]:
    """Yield the text, the quad and the number of preceding crossings of each word of `line`.

    The characters for which `is_replaced` is true count as spaces. Those for which `is_separated`
    is true start a word.
    """
    characters = line.result.text.translate(_CHECKBOX_GLYPHS)
    text = "".join(np.where(is_replaced, " ", list(characters)))
    positions = line.positions
    steps = np.diff(positions[[not character.isspace() for character in characters]])
    # A word extends half a character beyond the centers of its outer characters.
    half_width = np.median(steps) / 2 if len(steps) else 0.25 * LINE_HEIGHT / line.image.width
    parts, bounds = np.searchsorted(line.crossings, positions), [0, *line.crossings, 1]
    # A line between two lowercase letters runs through a word that was typed over it.
    crossing_indices = [
        index
        for index in (np.flatnonzero(np.diff(parts)) + 1).tolist()
        if not (text[index - 1].islower() and text[index].islower())
    ]
    starts = sorted({0, *crossing_indices, *np.flatnonzero(is_separated).tolist()})
    left_edge, right_edge = line.quad[[0, 3]], line.quad[[1, 2]]
    for start, end in pairwise([*starts, len(text)]):
        for match in _WORD.finditer(text, start, end):
            first, last = match.start(), match.end() - 1
            fractions = (
                max(bounds[parts[first]], positions[first] - half_width),
                min(bounds[parts[last] + 1], positions[last] + half_width),
            )
            left, right = (left_edge + t * (right_edge - left_edge) for t in fractions)
            yield (
                match[0],
                np.array([left[0], right[0], right[1], left[1]]),
                bisect_right(crossing_indices, start),
            )
