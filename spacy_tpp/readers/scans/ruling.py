"""Find the ruling lines and the strike-through lines of a canvas."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...geometry.boxes import Box, Floats, Ints
from ...geometry.overlap import find_overlaps, shrink_boxes
from ...geometry.segments import is_horizontal, merge_segments
from .canvas import MAX_DRIFT, UNIT, Mask, find_outlines, open_mask

_MAX_THICKNESS = 0.35 * UNIT
_MAX_STRIKE_OVERHANG = 1.2 * UNIT


class Lines(NamedTuple):
    """Segments on the canvas, each of shape (segments, 4).

    Attributes:
        ruling_lines: The strokes that are not parts of letters.
        strike_candidates: The thin horizontal strokes with ink both above and below them.
    """

    ruling_lines: Floats
    strike_candidates: Floats


class _Stroke(NamedTuple):
    """A thin, nearly horizontal run of ink.

    Attributes:
        x0: The first column.
        y: The center of the stroke in each of its columns.
        thickness: The median number of rows.
        adjacent_ink: The fractions of the columns that have ink just above, and just below.
        bare_fraction: The fraction of the columns that have neither.
    """

    x0: int
    y: Floats
    thickness: float
    adjacent_ink: list[float]
    bare_fraction: float

    @property
    def box(self) -> tuple[float, float, float, float]:
        y = float(self.y[len(self.y) // 2])
        return self.x0, y, self.x0 + len(self.y), y

    def split_level(self) -> Iterator[Box]:
        """Yield horizontal segments that follow the stroke, which slopes on a curved page."""
        quarter = len(self.y) // 4
        drift = 2 * abs(self.y[quarter] - self.y[-quarter])
        count = min(int(drift / MAX_DRIFT), len(self.y) // UNIT) + 1
        for index in range(count):
            start, end = len(self.y) * index // count, len(self.y) * (index + 1) // count
            y = self.y[start:end].mean()
            yield self.x0 + start, y, self.x0 + end, y


def find_lines(ink: Mask, text_boxes: Floats) -> Lines:
    """Return the lines in `ink`. `text_boxes` are the detected lines of text."""
    horizontal: list[Box] = []
    strikes = []
    for stroke in _find_strokes(ink, UNIT + 1):
        length = len(stroke.y) / _get_text_height(stroke.box, text_boxes)
        # Serifs that run together have ink on one side, but seldom for a whole word.
        max_ink = np.interp(length, [1, 3, 8], [0.15, 0.35, 0.65])
        if length > 1 and max(stroke.adjacent_ink) < max_ink:
            horizontal += stroke.split_level()
        # Blurred letters also run together, but with no bare line between them.
        is_thin = stroke.thickness < 0.2 * UNIT and stroke.bare_fraction > 0.3
        if is_thin and min(stroke.adjacent_ink) > 0.08:
            strikes.append(stroke.box)
    left, levels, right, _ = np.reshape(horizontal, (-1, 4)).T

    vertical = []
    for stroke in _find_strokes(cv2.transpose(ink), 2 * UNIT // 3 + 1):
        top, x, bottom, _ = stroke.box
        # The stem of a letter is shorter than its line of text, and seldom ends at two lines.
        crossing_levels = levels[(left < x + 4) & (right > x - 4)]
        joint_count = sum((np.abs(crossing_levels - y) < 5).any() for y in (top, bottom))
        length = (bottom - top) / _get_text_height((x, top, x, bottom), text_boxes)
        if length > (1.6, 1.1, 0.6)[joint_count] and max(stroke.adjacent_ink) < 0.5:
            vertical += [(x0, y0, x1, y1) for y0, x0, y1, x1 in stroke.split_level()]
    segments = np.array(horizontal + vertical, float).reshape(-1, 4)
    ruling_lines = merge_segments(segments, max_offset=0.06 * UNIT, max_gap=0.3 * UNIT)
    return Lines(ruling_lines, np.array(strikes, float).reshape(-1, 4))


def _find_strokes(ink: Mask, min_length: int) -> Iterator[_Stroke]:
    """Yield the horizontal strokes that have straight runs of the odd length `min_length`."""
    runs = open_mask(ink, min_length, 1)
    for x0, y0, x1, y1 in find_outlines(runs)[1].tolist():
        patch = runs[y0:y1, x0:x1]
        counts = patch.sum(0)
        thickness = float(np.sort(counts)[len(counts) // 2])
        if thickness > _MAX_THICKNESS:
            continue
        y = y0 + (np.arange(y1 - y0) + 0.5) @ patch / counts
        rows = (y + np.array([[-1], [1]]) * (thickness / 2 + 2)).astype(int).clip(0, len(ink) - 1)
        sides = ink[rows, np.arange(x0, x1)]
        yield _Stroke(x0, y, thickness, sides.mean(1).tolist(), 1 - sides.any(0).mean())


def _get_text_height(box: tuple[float, ...], text_boxes: Floats) -> float:
    """Return the height of the tallest text box around the center of `box`, at least `UNIT`."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    x0, y0, x1, y1 = text_boxes.T
    return float((y1 - y0)[(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)].max(initial=UNIT))


def find_crossings(text_boxes: Floats, ruling_lines: Floats) -> list[Floats]:
    """Return where vertical lines cross each text box, as ascending fractions of its width."""
    vertical = ruling_lines[~is_horizontal(ruling_lines)]
    crossings: list[list[float]] = [[] for _ in text_boxes]
    for index, other in zip(
        *find_overlaps(shrink_boxes(text_boxes, (0, 0.5)), vertical), strict=True
    ):
        x0, _, x1, _ = text_boxes[index]
        crossings[index].append((vertical[other, 0] - x0) / max(x1 - x0, 1))
    return list(map(np.sort, crossings))


def find_struck_words(word_boxes: Floats, candidates: Floats) -> tuple[Ints, Floats]:
    """Return the indices of the words that are struck through, and the `candidates` that do so."""
    words, strokes = find_overlaps(shrink_boxes(word_boxes, (0.5, 0.33)), candidates)
    left, top, right, bottom = word_boxes[words].T
    start, _, end, _ = candidates[strokes].T
    uncovered_lengths = (start - left).clip(0) + (right - end).clip(0)
    is_covered = uncovered_lengths < np.minimum(0.2 * (right - left), 0.5 * (bottom - top))
    # The line of a form field, over which a value was typed too low, continues beyond the value.
    overhangs = np.full((len(candidates), 2), np.inf)
    distances = np.stack([left - start, end - right], 1)
    np.minimum.at(overhangs, strokes[is_covered], distances[is_covered])
    is_strike = overhangs.max(1) < _MAX_STRIKE_OVERHANG
    # The bar of a single letter, such as e or H, is not a strike.
    is_strike &= np.isin(
        np.arange(len(candidates)), strokes[is_covered & (right - left > 0.8 * (bottom - top))]
    )
    return words[is_covered & is_strike[strokes]], candidates[is_strike]
