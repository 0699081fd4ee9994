"""Find the ruling lines and the shaded rectangles of a page. Lengths are in points."""

from typing import NamedTuple

import numpy as np

from ...geometry.boxes import NO_BOXES, Bools, Floats, Ints, compute_sizes, find_run_starts
from ...geometry.overlap import find_overlaps, intersect_boxes
from ...geometry.segments import outline_boxes
from .paths import Outlines

_MAX_LINE_WIDTH = 3.2
_MAX_STROKE_WIDTH = 6
_MAX_SLOPE = 0.02
# The difference from white in at least one color channel, from 0 to 255.
_MIN_CONTRAST = 5
# A rectangle with rounded corners fills at least this fraction of its box.
_MIN_RECTANGLE_AREA = 0.92
# A larger fill is the color of the page.
_MAX_FILL_AREA = 0.85
# The largest fills are kept on a page that has more.
_MAX_FILL_COUNT = 1000
_MAX_PAIR_COUNT = 1_000_000
_MIN_FILL_LENGTH = 5


class Graphics(NamedTuple):
    """The visible graphics of a page.

    Attributes:
        line_fragments: The boxes of the horizontal and vertical lines, before they are merged.
        fills: The shaded rectangles.
    """

    line_fragments: Floats
    fills: Floats


def find_graphics(outlines: Outlines | None, page_size: tuple[float, float]) -> Graphics:
    """Return the lines and the fills among `outlines`."""
    if outlines is None:
        return Graphics(NO_BOXES, NO_BOXES)
    boxes, order = outlines.boxes, outlines.paint_order
    sizes = compute_sizes(boxes)
    is_filled = outlines.fill_colors[:, 3] > 0
    is_shaded = has_contrast(outlines.fill_colors)
    is_thin = sizes.min(1) <= _MAX_LINE_WIDTH
    is_frame = is_filled & _find_frames(outlines)
    is_rectangle = np.abs(outlines.areas) >= _MIN_RECTANGLE_AREA * sizes.prod(1)
    # The mitered side of a border is a trapezoid. A path with curves is a letter or a picture.
    is_bar = is_filled & is_thin & (np.abs(outlines.areas) >= 0.5 * sizes.prod(1))
    is_bar &= ~np.isin(order, order[outlines.is_curved]) | (sizes.max(1) > 20)
    rectangles = np.flatnonzero(
        is_filled & (sizes.max(1) >= _MIN_FILL_LENGTH) & is_rectangle & ~is_thin & ~is_frame
    )
    rectangles = rectangles[np.argsort(-sizes[rectangles].prod(1))[:_MAX_FILL_COUNT]]
    shaded, white = rectangles[is_shaded[rectangles]], rectangles[~is_shaded[rectangles]]

    edge_sizes, edge_subpaths = compute_sizes(outlines.edges), outlines.edge_subpaths
    is_stroked = (outlines.stroke_colors[:, 3] > 0) & (outlines.stroke_widths <= _MAX_STROKE_WIDTH)
    is_line = edge_sizes.min(1) <= _MAX_SLOPE * edge_sizes.max(1)
    is_line &= (is_stroked | (is_frame & (sizes.max(1) > 20)))[edge_subpaths]
    # A white rectangle on a shaded one has visible sides.
    white = white[_find_covers(boxes[white], order[white], outlines, shaded, later=False)]
    fragments = np.vstack([outlines.edges[is_line], boxes[is_bar], outline_boxes(boxes[white])])
    subpaths = np.concatenate([edge_subpaths[is_line], np.flatnonzero(is_bar), np.repeat(white, 4)])
    is_visible = (has_contrast(outlines.stroke_colors) | (is_shaded & (is_bar | is_frame)))[
        subpaths
    ]
    is_visible[~is_visible] = (
        _find_covers(
            fragments[~is_visible], order[subpaths[~is_visible]], outlines, shaded, later=False
        )
        & ~is_shaded[subpaths[~is_visible]]
    )
    opaque = rectangles[outlines.fill_colors[rectangles, 3] == 255]
    is_visible &= ~_find_covers(fragments, order[subpaths], outlines, opaque, later=True)

    # What white rectangles leave of a shaded one is the grid of a table, or a border.
    rows, columns = find_overlaps(boxes[shaded], boxes[white])
    is_above = order[white[columns]] > order[shaded[rows]]
    overlaps = compute_sizes(intersect_boxes(boxes[shaded[rows]], boxes[white[columns]]))
    erased_areas = np.bincount(rows, overlaps.prod(1) * is_above, len(shaded))
    areas = compute_sizes(boxes[shaded].clip(0, 2 * page_size)).prod(1)
    shaded = shaded[(erased_areas < 0.75 * areas) & (areas < _MAX_FILL_AREA * np.prod(page_size))]
    # Word processors fill each line of text in a shaded cell again.
    rows, columns = find_overlaps(boxes[shaded], boxes[shaded])
    inner, outer = shaded[rows], shaded[columns]
    is_repeat = (columns < rows) & (((boxes[inner] - boxes[outer]) * (1, 1, -1, -1)).min(1) > -0.5)
    is_repeat &= (outlines.fill_colors[inner] == outlines.fill_colors[outer]).all(1)
    fills = boxes[np.delete(shaded, rows[is_repeat])]
    return Graphics(fragments[is_visible], fills)


def has_contrast(colors: Ints) -> Bools:
    """Return which RGBA `colors` are visible on white."""
    return (255 - colors[:, :3].min(1)) * colors[:, 3] >= 255 * _MIN_CONTRAST


def _find_frames(outlines: Outlines) -> Bools:
    """Return the subpaths of each path in which one subpath encloses others of similar area."""
    starts = find_run_starts(outlines.paint_order)
    counts = np.diff(starts, append=len(outlines.boxes))
    areas = np.abs(outlines.areas)
    largest_areas, total_areas = np.maximum.reduceat(areas, starts), np.add.reduceat(areas, starts)
    extents = np.maximum.reduceat(outlines.boxes[:, 2:], starts)
    extents -= np.minimum.reduceat(outlines.boxes[:, :2], starts)
    is_frame = (total_areas > 1.5 * largest_areas) & (largest_areas > 0.7 * extents.prod(1))
    return np.repeat(is_frame, counts)


def _find_covers(
    boxes: Floats, paint_order: Ints, outlines: Outlines, covers: Ints, *, later: bool
) -> Bools:
    """Return which `boxes` lie inside one of the subpaths `covers` that is later, or earlier.

    `covers` are sorted by decreasing area. In a large drawing, only the first ones are tested.
    """
    covers = covers[: _MAX_PAIR_COUNT // (len(boxes) + 1)]
    result = np.zeros(len(boxes), bool)
    rows, columns = find_overlaps(boxes, outlines.boxes[covers])
    if len(rows):
        margins = (boxes[rows] - outlines.boxes[covers[columns]]) * (1, 1, -1, -1)
        distances = (outlines.paint_order[covers[columns]] - paint_order[rows]) * (2 * later - 1)
        result[rows[(margins.min(1) > (0.3 if later else -0.3)) & (distances > 0)]] = True
    return result
