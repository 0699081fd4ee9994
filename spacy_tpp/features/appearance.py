"""Features of a page's appearance: fonts, ruling lines and shading. All are 0 where unknown."""

import numpy as np

from ..geometry.boxes import Floats, compute_centers

APPEARANCE_FEATURE_COUNT = 11
# Ruling lines are ignored beyond this vertical distance, in line heights.
_MAX_Y_DISTANCE = 24.0
# The coordinate of a ruling line that does not exist. It is negative to the left and above.
NO_RULING = 1e6
# A ruling line still counts this far beyond its ends, in line heights.
_END_TOLERANCE = 0.15
# Boxes are compared in chunks with the graphics at their height, which keeps the cost near linear.
_CHUNK_SIZE = 256


def find_nearest_rulings(boxes: Floats, ruling_lines: Floats) -> Floats:
    """Return (boxes, 4): the coordinate of the first ruling line from each box's center.

    The directions are right, down, left and up. `boxes` should be roughly sorted from the top.
    """
    positions = np.tile(np.array([1, 1, -1, -1], np.float32) * NO_RULING, (len(boxes), 1))
    centers = compute_centers(boxes)
    for start in range(0, len(boxes) if len(ruling_lines) else 0, _CHUNK_SIZE):
        chunk = slice(start, start + _CHUNK_SIZE)
        nearby_lines = _select_nearby(ruling_lines, centers[chunk], _MAX_Y_DISTANCE)
        widths, heights = (nearby_lines[:, 2:] - nearby_lines[:, :2]).T
        for axis, lines in enumerate(
            [nearby_lines[heights > widths], nearby_lines[heights <= widths]]
        ):
            along, across = centers[chunk, axis, None], centers[chunk, 1 - axis, None]
            offsets = lines[:, axis]
            is_hit = lines[:, 1 - axis] - _END_TOLERANCE <= across
            is_hit &= across <= lines[:, 3 - axis] + _END_TOLERANCE
            if axis:
                is_hit &= abs(offsets - along) < _MAX_Y_DISTANCE
            after = np.where(is_hit & (offsets > along), offsets, NO_RULING)
            before = np.where(is_hit & (offsets <= along), offsets, -NO_RULING)
            positions[chunk, axis] = after.min(1, initial=NO_RULING)
            positions[chunk, axis + 2] = before.max(1, initial=-NO_RULING)
    return positions


def compute_ruling_proximities(boxes: Floats, nearest_rulings: Floats) -> Floats:
    """Return (boxes, 4): 1 where a ruling line touches the box, falling to 0 with its distance."""
    distances = abs(nearest_rulings - boxes[:, [2, 3, 0, 1]])
    return np.where(abs(nearest_rulings) < NO_RULING, 1 / np.sqrt(1 + distances), 0).astype("f")


def compute_appearance_features(
    boxes: Floats, styles: Floats | None, ruling_lines: Floats, fills: Floats
) -> Floats:
    """Return (tokens, APPEARANCE_FEATURE_COUNT) features.

    The columns are: a ruling line separates the token from the next, the proximity of ruling lines
    in four directions, the page has ruling lines, is shaded, relative font size, is bold, is struck
    through, and is rotated.
    """
    features = np.zeros((len(boxes), APPEARANCE_FEATURE_COUNT), np.float32)
    centers = compute_centers(boxes)
    if len(ruling_lines):
        nearest_rulings = find_nearest_rulings(boxes, ruling_lines)
        features[:-1, 0] = nearest_rulings[:-1, 0] < centers[1:, 0]
        features[:, 1:5] = compute_ruling_proximities(boxes, nearest_rulings)
        features[:, 5] = 0.5
    for start in range(0, len(boxes) if len(fills) else 0, _CHUNK_SIZE):
        points = centers[start : start + _CHUNK_SIZE]
        x0, y0, x1, y1 = _select_nearby(fills, points, 0).T
        xs, ys = points[:, :1], points[:, 1:]
        is_inside = (x0 < xs) & (xs < x1) & (y0 < ys) & (ys < y1)
        features[start : start + _CHUNK_SIZE, 6] = is_inside.any(1)
    if styles is not None:
        font_sizes = styles[:, 0]
        if (has_size := font_sizes > 0).any():
            size_ratios = font_sizes[has_size] / np.median(font_sizes[has_size])
            features[has_size, 7] = (2 * np.log(size_ratios)).clip(-2, 2)
        features[:, 8:] = styles[:, 1:] > 0
    return features


def _select_nearby(boxes: Floats, points: Floats, max_y_distance: float) -> Floats:
    top, bottom = points[:, 1].min() - max_y_distance, points[:, 1].max() + max_y_distance
    return boxes[(boxes[:, 3] >= top) & (boxes[:, 1] <= bottom)]
