"""Operations on arrays of boxes, of shape (boxes, 4).

A box is `[x0, y0, x1, y1]`, with the origin at the top left of the page.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[float, float, float, float]
type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Bools = NDArray[np.bool_]

NO_BOXES: Floats = np.zeros((0, 4))


def sort_corners(boxes: Floats) -> Floats:
    """Return the boxes with `x0 <= x1` and `y0 <= y1`."""
    first, second = boxes[:, :2], boxes[:, 2:]
    return np.concatenate([np.minimum(first, second), np.maximum(first, second)], 1)


def compute_centers(boxes: Floats) -> Floats:
    """Return the `(x, y)` center of each box."""
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def compute_sizes(boxes: NDArray) -> NDArray:
    """Return the `(width, height)` of each box."""
    return boxes[:, 2:] - boxes[:, :2]


def get_corners(boxes: ArrayLike) -> Floats:
    """Return (..., 4, 2): the corners of (..., 4) `boxes`, clockwise from the top left."""
    return np.asarray(boxes, float)[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def trim_heights(boxes: Floats) -> Floats:
    """Remove 30% of each box's height at its top and its bottom, to separate touching lines."""
    return boxes + 0.3 * compute_sizes(boxes)[:, 1:] * [0, 1, 0, -1]


def find_run_starts(ids: NDArray) -> Ints:
    """Return the start index of each run of equal values in `ids`."""
    is_start = np.ones(len(ids), bool)
    is_start[1:] = ids[1:] != ids[:-1]
    return np.flatnonzero(is_start)


def concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    output_starts = np.cumsum(lengths) - lengths
    return np.arange(lengths.sum()) + np.repeat(starts - output_starts, lengths)


def enclose_boxes(boxes: Iterable[Sequence[float]]) -> Box:
    """Return the bounding box of one or more `boxes`."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def enclose_runs(boxes: Floats, starts: Ints) -> Floats:
    """Return the bounding box of each run of boxes. `starts` are the runs' ascending indices."""
    return np.concatenate(
        [np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)], 1
    )


def rotate_upright(boxes: Floats, angle: float) -> Floats:
    """Undo a clockwise rotation by `angle` degrees about the origin.

    The boxes stay axis-aligned: their centers are rotated, and their width and height are swapped
    if `angle` is nearest to an odd multiple of 90.
    """
    if not angle:
        return boxes
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    x, y = compute_centers(boxes).T
    rotated_centers = np.stack([x * cos + y * sin, y * cos - x * sin], 1)
    half_sizes = compute_sizes(boxes) / 2
    if round(angle / 90) % 2:
        half_sizes = half_sizes[:, ::-1]
    return np.concatenate([rotated_centers - half_sizes, rotated_centers + half_sizes], 1)


def rotate_each_upright(boxes: Floats, orientations: Ints) -> Floats:
    """Rotate each box about the origin so that its text is upright."""
    if not orientations.any():
        return boxes
    result = boxes.copy(order="K")
    for orientation in (1, 2, 3):
        if len(members := np.flatnonzero(orientations == orientation)):
            result[members] = rotate_upright(boxes[members], 90 * orientation)
    return result


def compute_median_height(boxes: Floats) -> float:
    """Return the median positive box height, the unit that makes distances comparable across pages.

    If no box has a height, return the median positive width, or 1 if there is none.
    """
    widths, heights = compute_sizes(boxes).T
    for lengths in (heights, widths):
        positive = np.sort(lengths[lengths > 0])
        if count := len(positive):
            # This is several times faster than `np.median` on the arrays of one page.
            return float((positive[(count - 1) // 2] + positive[count // 2]) / 2)
    return 1.0
