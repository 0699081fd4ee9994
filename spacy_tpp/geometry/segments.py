"""Operations on horizontal and vertical line segments, stored as boxes of zero height or width."""

import numpy as np

from .boxes import Bools, Floats, compute_centers, compute_sizes
from .overlap import find_overlaps

_TRANSPOSED = [1, 0, 3, 2]


def is_horizontal(boxes: Floats) -> Bools:
    """Return whether each box is at least as wide as it is high."""
    widths, heights = compute_sizes(boxes).T
    return widths >= heights


def outline_boxes(boxes: Floats) -> Floats:
    """Return the four sides of each box as segments."""
    return boxes[:, [[0, 1, 2, 1], [0, 3, 2, 3], [0, 1, 0, 3], [2, 1, 2, 3]]].reshape(-1, 4)


def find_separated(first: Floats, second: Floats, segments: Floats) -> Bools:
    """Return whether one of `segments` passes between each box of `first` and that of `second`.

    The boxes of a pair are adjacent on a line of text, which may be horizontal or vertical.
    """
    result = np.zeros(len(first), bool)
    if not len(first) or not len(segments):
        return result
    inner_starts = np.maximum(first[:, :2], second[:, :2])
    inner_ends = np.minimum(first[:, 2:], second[:, 2:])
    gaps = inner_starts - inner_ends
    is_along = (gaps[:, :1] >= gaps[:, 1:]) == np.array([True, False])
    heights = np.abs(gaps.min(1, keepdims=True))
    # A probe spans the gap and the side bearings, and the middle half of the text's height.
    half_sizes = np.where(is_along, np.abs(gaps) / 2 + 0.08 * heights, 0.25 * heights)
    centers = (inner_starts + inner_ends) / 2
    probes = np.hstack([centers - half_sizes, centers + half_sizes])
    rows, columns = find_overlaps(probes, segments)
    is_spanned = segments[columns, :2] <= probes[rows, :2]
    is_spanned &= segments[columns, 2:] >= probes[rows, 2:]
    result[rows[(is_spanned & ~is_along[rows]).any(1)]] = True
    return result


def merge_segments(boxes: Floats, *, max_offset: float, max_gap: float) -> Floats:
    """Return the center lines of thin `boxes`, with collinear fragments merged.

    Args:
        boxes: The fragments. A square, such as a dot of a dotted line, counts for both directions.
        max_offset: The distance across their direction up to which fragments are collinear.
        max_gap: The longest gap between two fragments of one segment.
    """
    if not len(boxes):
        return boxes
    widths, heights = compute_sizes(boxes).T
    horizontal = _merge_horizontal(boxes[widths >= 0.8 * heights], max_offset, max_gap)
    transposed = boxes[heights >= 0.8 * widths][:, _TRANSPOSED]
    vertical = _merge_horizontal(transposed, max_offset, max_gap)[:, _TRANSPOSED]
    return np.concatenate([horizontal, vertical])


def _merge_horizontal(boxes: Floats, max_offset: float, max_gap: float) -> Floats:
    if not len(boxes):
        return boxes
    y = compute_centers(boxes)[:, 1]
    order = np.argsort(y)
    x0, x1, y = boxes[order, 0], boxes[order, 2], y[order]
    starts_band = np.append(True, y[1:] - y[:-1] > max_offset)
    # Dense drawings would chain distant segments, so a band is at most 2 * `max_offset` high.
    band_tops = np.maximum.accumulate(np.where(starts_band, y, -np.inf))
    starts_band[1:] |= np.diff((y - band_tops) // (2 * max_offset)) > 0
    # Shifting each band past the previous one lets one running maximum serve all bands.
    shifts = np.cumsum(starts_band) * (x1.max() - x0.min() + 2 * max_gap + 1)
    order = np.argsort(x0 + shifts)
    x0, x1, y, shifts = x0[order], x1[order], y[order], shifts[order]
    gaps = (x0 + shifts)[1:] - np.maximum.accumulate(x1 + shifts)[:-1]
    starts = np.flatnonzero(np.append(True, gaps > max_gap))
    weights = x1 - x0 + 1e-6
    mean_y = np.add.reduceat(weights * y, starts) / np.add.reduceat(weights, starts)
    return np.stack([x0[starts], mean_y, np.maximum.reduceat(x1, starts), mean_y], 1)
