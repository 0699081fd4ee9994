"""Tests for overlap between sets of boxes."""

from collections.abc import Sequence

import numpy as np

from .boxes import Bools, Floats, Ints, compute_centers, compute_sizes

# Pairs of boxes are compared in batches of about this size, to bound memory.
_BATCH_SIZE = 1_000_000


def is_centered_in(boxes: Floats, region: Floats | Sequence[float]) -> Bools:
    """Return whether the center of each box lies in `region`."""
    x, y = compute_centers(boxes).T
    left, top, right, bottom = region
    return (x >= left) & (x <= right) & (y >= top) & (y <= bottom)


def is_centered_in_any(boxes: Floats, regions: Floats) -> Bools:
    """Return whether the center of each box lies in at least one of `regions`."""
    result = np.zeros(len(boxes), bool)
    if len(regions):
        result[find_overlaps(shrink_boxes(boxes, 0.5), regions)[0]] = True
    return result


def is_inside_any(boxes: Floats, regions: Floats) -> Bools:
    """Return whether each box lies completely in at least one of `regions`."""
    rows, columns = find_overlaps(boxes, regions)
    result = np.zeros(len(boxes), bool)
    result[rows[((boxes[rows] - regions[columns]) * (1, 1, -1, -1) >= 0).all(1)]] = True
    return result


def pad_boxes(boxes: Floats, x: float, y: float) -> Floats:
    """Move the left and right side of each box outwards by `x`, and the other sides by `y`."""
    return boxes + np.array([-x, -y, x, y])


def intersect_boxes(first: Floats, second: Floats) -> Floats:
    """Return the intersection of each pair of boxes. Its size is negative if they are disjoint."""
    starts, ends = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])
    return np.concatenate([starts, ends], 1)


def crop_boxes(boxes: Floats, region: Sequence[float]) -> Floats:
    """Return the parts of `boxes` that lie in `region`."""
    cropped = intersect_boxes(boxes, np.array([region]))
    return cropped[(compute_sizes(cropped) >= 0).all(1)]


def shrink_boxes(boxes: Floats, fraction: float | tuple[float, float]) -> Floats:
    """Move each side inwards by `fraction` of the box's size, or by an (x, y) pair of fractions."""
    margins = compute_sizes(boxes) * fraction
    return boxes + np.concatenate([margins, -margins], 1)


def find_overlaps(boxes: Floats, regions: Floats) -> tuple[Ints, Ints]:
    """Return the indices into `boxes` and into `regions` of each pair that overlaps."""
    box_indices, region_indices = [np.zeros(0, int)], [np.zeros(0, int)]
    if not len(boxes) or not len(regions):
        return box_indices[0], region_indices[0]
    if len(boxes) * len(regions) <= _BATCH_SIZE:
        return _compare_all_pairs(boxes, regions)
    # A batch is a horizontal band of the page, so that it meets few of the regions.
    order = np.argsort(boxes[:, 1])
    batch_count = min(len(boxes), len(boxes) * len(regions) // _BATCH_SIZE + 1)
    for batch in np.array_split(order, batch_count):
        top, bottom = boxes[batch, 1].min(), boxes[batch, 3].max()
        nearby = np.flatnonzero((regions[:, 1] <= bottom) & (regions[:, 3] >= top))
        rows, columns = _compare_all_pairs(boxes[batch], regions[nearby])
        box_indices.append(batch[rows])
        region_indices.append(nearby[columns])
    return np.concatenate(box_indices), np.concatenate(region_indices)


def _compare_all_pairs(boxes: Floats, regions: Floats) -> tuple[Ints, Ints]:
    x0, y0, x1, y1 = np.ascontiguousarray(boxes.T)[:, :, None]
    left, top, right, bottom = np.ascontiguousarray(regions.T)
    pairs = np.flatnonzero((x0 <= right) & (x1 >= left) & (y0 <= bottom) & (y1 >= top))
    return np.divmod(pairs, max(len(regions), 1))
