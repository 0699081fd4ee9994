"""Find the check boxes and the radio buttons of a canvas.

Each candidate is resampled to a square bitmap of `_GRID` cells, so one test serves all sizes.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ...geometry.boxes import Bools, Floats, Ints, compute_sizes
from ...geometry.overlap import find_overlaps, is_centered_in_any, shrink_boxes
from .canvas import UNIT, Canvas, Mask, enclose_quads, find_outlines, get_outline_boxes, open_mask

_MIN_SIZE = 0.33 * UNIT
_MAX_SIZE = 2.2 * UNIT
# The fraction of a box's rows that may have ink directly beside it.
_MAX_ADJACENT_INK = 0.2
_MAX_LETTER_SCORE = 0.9
_GRID = 16
_ROWS, _COLUMNS = np.indices((_GRID, _GRID))
# The distance of each cell from the center, where 1 is the middle of a side.
_RADII = np.hypot(_ROWS - 7.5, _COLUMNS - 7.5) / 8
_SECTORS = (np.arctan2(_ROWS - 7.5, _COLUMNS - 7.5) // (np.pi / 8) % 16).ravel()


class Checkbox(NamedTuple):
    """A check box or a radio button, unless the recognition model reads a character there.

    Attributes:
        box: The box on the canvas.
        is_checked: Whether there is ink inside.
        max_letter_score: The score above which a letter that is recognized there is accepted.
        glyph: The box of the ink inside, if that resembles a digit more than a check mark.
    """

    box: Ints
    is_checked: bool
    max_letter_score: float
    glyph: Ints | None


def find_checkboxes(canvas: Canvas, comb_boxes: Floats) -> list[Checkbox]:
    """Return the small squares and circles that are neither letters, bullets nor cells."""
    ink = canvas.ink | canvas.solid_ink
    glyph_boxes, boxes = _find_candidates(ink)
    boxes = boxes[~is_centered_in_any(boxes, comb_boxes)]
    bitmaps = _resample(ink, boxes)
    widths, heights = compute_sizes(boxes).T
    is_circle = _is_circle(bitmaps) & (np.abs(widths - heights) <= 0.1 * heights + 0.5)
    is_square = _is_square(bitmaps) & ~_is_table_cell(ink, boxes) & ~is_circle
    is_checked = bitmaps[:, _RADII < 0.55].mean(1) > 0.06
    is_solid = bitmaps[:, _RADII < 0.9].mean(1) > 0.82
    has_distinct_shape = is_circle | (_count_corners(bitmaps, 1) >= 3)

    shape_centers = shrink_boxes(boxes[is_square | is_circle], 0.5)
    letter_boxes = np.delete(glyph_boxes, find_overlaps(shape_centers, glyph_boxes)[1], 0)
    checkboxes = {}
    for index in np.flatnonzero(is_square | is_circle).tolist():
        box, height = boxes[index], heights[index]
        adjacent_ink = _measure_adjacent_ink(ink, box)
        if adjacent_ink.min() > _MAX_ADJACENT_INK:
            continue
        letter_height, baseline = _measure_adjacent_letters(box, letter_boxes)
        # An O stands on the baseline, and a radio button is centered on its label.
        is_lowered = box[3] - baseline > max(1, 0.08 * height)
        if height < (0.9 * letter_height or 0.55 * UNIT) or (is_circle[index] and not is_lowered):
            continue
        is_isolated = adjacent_ink.max() <= _MAX_ADJACENT_INK
        is_distinct = is_isolated and has_distinct_shape[index] and not is_solid[index]
        if height < 1.15 * letter_height + 1 and not is_distinct:
            continue
        if height < (1.15 if is_lowered else 1.5) * letter_height + 1:
            max_letter_score = _MAX_LETTER_SCORE if is_distinct else 0
        else:
            max_letter_score = 1 if is_isolated else _MAX_LETTER_SCORE
        glyph = _find_inner_glyph(ink, box, glyph_boxes)
        checkboxes[index] = Checkbox(box, bool(is_checked[index]), max_letter_score, glyph)

    # A solid shape is a bullet, and a circle with content is a symbol such as ©, unless the page
    # also has an empty one of the same size.
    shapes = 1000 * is_circle + heights
    empty_shapes = shapes[[index for index in checkboxes if not is_checked[index]]]
    is_symbol = ~np.isin(shapes, empty_shapes[:, None] + [-1, 0, 1]) & (is_solid | is_circle)
    indices = np.array([index for index in checkboxes if not is_symbol[index]], int)
    # Several candidates can stem from one shape.
    rows, columns = find_overlaps(shrink_boxes(boxes[indices], 0.5), boxes[indices])
    return [checkboxes[index] for index in np.delete(indices, rows[columns < rows]).tolist()]


def _find_candidates(ink: Mask) -> tuple[Ints, Ints]:
    """Return the boxes of all connected components, and the boxes that may be check boxes."""
    contours, hierarchy = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = get_outline_boxes(contours)
    is_hole = hierarchy[0, :, 3] >= 0 if contours else np.zeros(0, bool)
    filled = ink.copy()
    for index in np.flatnonzero(is_hole & (compute_sizes(boxes).max(1) < _MAX_SIZE)):
        cv2.drawContours(filled, [contours[index]], 0, 1, cv2.FILLED)
    # The opening removes underlines, and the ends of a check mark that leave its box.
    closed_shapes = find_outlines(open_mask(filled, 7, 7))[1]
    # Holes separate the boxes of a column that share their sides.
    holes = boxes[is_hole & (compute_sizes(boxes).min(1) > 0.65 * UNIT)]
    candidates = np.vstack([closed_shapes, boxes[~is_hole], holes])
    widths, heights = compute_sizes(candidates).T
    max_aspects = np.where(heights > 0.65 * UNIT, 1.8, 1.4)
    is_plausible = (widths > 0.8 * heights) & (widths < max_aspects * heights)
    is_plausible &= (heights >= _MIN_SIZE) & (widths <= _MAX_SIZE)
    return boxes[~is_hole], candidates[is_plausible]


def _resample(ink: Mask, boxes: Ints) -> Bools:
    """Return which cells of a grid over each box have ink, of shape (boxes, `_GRID`, `_GRID`)."""
    edges = boxes[:, :2, None] + compute_sizes(boxes)[:, :, None] * np.linspace(0, 1, _GRID + 1)
    centers = ((edges[..., :-1] + edges[..., 1:]) / 2).astype(int)
    edges = edges.round().astype(int)
    starts, ends = np.minimum(edges[..., :-1], centers), np.maximum(edges[..., 1:], centers + 1)
    x0, x1, y0, y1 = starts[:, :1], ends[:, :1], starts[:, 1, :, None], ends[:, 1, :, None]
    sums = cv2.integral(ink)
    return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0


def _is_square(bitmaps: Bools) -> Bools:
    """Return which `bitmaps` have four sides and four corners, and no line through the middle."""
    rotations = np.stack([np.rot90(bitmaps, count, (1, 2)) for count in range(4)])
    sides = rotations[:, :, :2, 1:-1].any(2).mean(2)
    has_corners = _count_corners(bitmaps, 2) == 4
    is_divided = rotations[:2, :, 5:-5, 1:-1].all(3).any((0, 2))
    is_divided &= bitmaps[:, 4:-4, 4:-4].mean((1, 2)) < 0.55
    return (sides.min(0) > 0.75) & (sides.mean(0) > 0.9) & has_corners & ~is_divided


def _count_corners(bitmaps: Bools, max_distance: int) -> Ints:
    """Return the number of corners of each bitmap that have ink within `max_distance` cells."""
    corner = max_distance >= _ROWS + _COLUMNS
    return np.sum([bitmaps[:, np.rot90(corner, count)].any(1) for count in range(4)], 0)


def _is_circle(bitmaps: Bools) -> Bools:
    """Return which `bitmaps` have a circular outline."""
    ring = (bitmaps & (_RADII > 0.85)).reshape(-1, _GRID**2)
    is_closed = (ring @ (_SECTORS[:, None] == np.arange(16))).all(1)
    return is_closed & (bitmaps[:, _RADII > 1.12].sum(1) < 2)


def _is_table_cell(ink: Mask, boxes: Ints) -> Bools:
    """Return whether the top and the bottom of each box both continue to the left or the right."""
    offsets = np.arange(2, 11)
    x = np.stack([boxes[:, :1] - offsets, boxes[:, 2:3] + offsets], 1).clip(0, ink.shape[1] - 1)
    y = (boxes[:, [1, 3], None] + [[-2, -1, 0, 1], [-2, -1, 0, 1]]).clip(0, len(ink) - 1)
    # The axes are box, left or right, top or bottom, row and column.
    pixels = ink[y[:, None, :, :, None], x[:, :, None, None, :]]
    return pixels.all(4).any(3).all(2).any(1)


def _measure_adjacent_ink(ink: Mask, box: Ints) -> Floats:
    """Return the fractions of the rows of `box` that have ink just left and just right of it."""
    x0, y0, x1, y1 = box
    gap = max(4, (y1 - y0) // 3)
    strips = ink[y0:y1, max(0, x0 - gap) : max(0, x0 - 1)], ink[y0:y1, x1 + 1 : x1 + gap]
    return np.array([strip.any(1).mean() for strip in strips])


def _measure_adjacent_letters(box: Ints, glyph_boxes: Ints) -> tuple[float, float]:
    """Return the height and the baseline of the glyphs beside `box`, or 0 and infinity."""
    x0, y0, x1, y1 = box
    left, top, right, bottom = glyph_boxes.T
    gaps, heights = np.maximum(left - x1, x0 - right), bottom - top
    is_adjacent = (gaps >= 0) & (gaps < 4 * (y1 - y0)) & (top + bottom > 2 * y0)
    is_adjacent &= (top + bottom < 2 * y1) & (heights > 4) & (heights < 2.5 * (y1 - y0))
    if not (count := is_adjacent.sum()):
        return 0, np.inf
    return np.sort(heights[is_adjacent])[3 * count // 4], np.sort(bottom[is_adjacent])[count // 2]


def _find_inner_glyph(ink: Mask, box: Ints, glyph_boxes: Ints) -> Ints | None:
    """Return the box of the components inside `box`, unless they form a selection mark."""
    inner_boxes = glyph_boxes[((glyph_boxes - box) * (1, 1, -1, -1) > 0).all(1)]
    if not len(inner_boxes):
        return None
    x0, y0, x1, y1 = glyph = enclose_quads(inner_boxes.reshape(-1, 2))
    width, height = x1 - x0, y1 - y0
    # Check marks and crosses are open at the top.
    is_open = not ink[y0 : y0 + height // 6 + 1, x0 + width // 2].any()
    is_dot = ink[y0:y1, x0:x1].mean() > 0.7 and 2 * width > height
    return None if is_dot or (is_open and len(inner_boxes) == 1 and 2 * width > height) else glyph
