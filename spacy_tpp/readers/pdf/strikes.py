"""Find the words that a line strikes through. Distances are in font heights."""

import numpy as np

from ...geometry.boxes import Bools, Floats, compute_sizes, rotate_each_upright
from ...geometry.overlap import find_overlaps, shrink_boxes
from .words import Words

# An underline lies below this band of a word's box, and an overline above it.
_BAND = (0.36, 0.7)
# A strike ends near its text: within this distance, or this fraction of its length.
_MAX_OVERHANG, _MAX_OVERHANG_FRACTION = 0.7, 0.05
# The fraction of a word's length that a strike covers.
MIN_COVERAGE = 0.6


def measure_strikes(words: Words, segments: Floats) -> tuple[Floats, Bools]:
    """Return the struck fraction of each word, and which of `segments` are strikes.

    A table rule or a gridline that passes through a word continues far beyond it.
    """
    coverages, is_strike = np.zeros(len(words.texts)), np.zeros(len(segments), bool)
    rows, columns = find_overlaps(shrink_boxes(words.boxes, 1 - _BAND[1]), segments)
    if not len(rows):
        return coverages, is_strike
    left, top, right, bottom = rotate_each_upright(words.boxes[rows], words.orientations[rows]).T
    start, y, end, _ = rotate_each_upright(segments[columns], words.orientations[rows]).T
    heights, overlaps = bottom - top, np.minimum(right, end) - np.maximum(left, start)
    is_crossed = (y > top + _BAND[0] * heights) & (y < top + _BAND[1] * heights)
    is_crossed &= overlaps > np.minimum(heights, MIN_COVERAGE * (right - left))

    overhangs = np.full((len(segments), 2), np.inf)
    distances = np.stack([left - start, end - right], 1) - _MAX_OVERHANG * heights[:, None]
    np.minimum.at(overhangs, columns[is_crossed], distances[is_crossed])
    is_strike = overhangs.max(1) < _MAX_OVERHANG_FRACTION * compute_sizes(segments).max(1)
    is_crossed &= is_strike[columns]
    np.maximum.at(coverages, rows[is_crossed], overlaps[is_crossed] / (right - left)[is_crossed])
    return coverages, is_strike


def compute_end_caps(strikes: Floats) -> Floats:
    """Return a segment across each end of `strikes`, as long as the strike."""
    half_sizes = np.repeat(compute_sizes(strikes)[:, ::-1], 2, axis=0) / 2
    ends = strikes.reshape(-1, 2)
    return np.hstack([ends - half_sizes, ends + half_sizes])
