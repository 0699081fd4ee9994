"""Measure the polygons of regions."""

import numpy as np

from ....geometry.boxes import Bools, Floats


def compute_inside_mask(points: Floats, outline: Floats) -> Bools:
    """Return for each of `points` whether it lies inside `outline`, by the even-odd rule."""
    x, y = points.T
    is_inside: Bools = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(outline.tolist(), np.roll(outline, 1, 0).tolist(), strict=True):
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) / (y1 - y0) * (x1 - x0))
    return is_inside


def compute_area(outline: Floats) -> float:
    x, y = outline.T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2
