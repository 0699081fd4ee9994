"""Read the outlines of a page's path objects, in display coordinates."""

import ctypes
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

from ...geometry.boxes import (
    Bools,
    Floats,
    Ints,
    compute_sizes,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
)
from ...geometry.overlap import pad_boxes
from .document import Viewport
from .native import ADDRESS, bind, collect_outputs, convert_floats, make_pointer

# The limit for one page. The paths with the fewest points are read first, because the others are
# drawings.
MAX_POINTS = 100_000
_MAX_SHAPE_POINTS = 44
# Chromium draws a circle or a rounded frame with many short curves.
_MAX_ROUNDED_POINTS = 400
# A longer path is read only if it has this size, and its first edges are horizontal or vertical.
_MIN_GRID_SIZE, _SAMPLE_LENGTH = 25, 12
_MAX_BAR_WIDTH = 3
_MAX_CLIP_POINTS = 64
_CLIP_MARGIN = 0.05

_get_segment = bind(raw.FPDFPath_GetPathSegment, ADDRESS)
_get_clip_segment = bind(raw.FPDFClipPath_GetPathSegment, ADDRESS)
_count_clip_segments = bind(raw.FPDFClipPath_CountPathSegments, ctypes.c_int)
_get_point = bind(raw.FPDFPathSegment_GetPoint)
_get_segment_type = bind(raw.FPDFPathSegment_GetType, ctypes.c_int)
_get_stroke_color = bind(raw.FPDFPageObj_GetStrokeColor)


class Paths(NamedTuple):
    """The painted path objects of a page.

    Attributes:
        pointers: pdfium's objects.
        paint_order: Objects with a higher value are painted later.
        boxes: The bounds of the painted area, after clipping.
        matrices: (n, 3, 3), the transformation to PDF space.
        fill_colors: (n, 4) RGBA from 0 to 255. The alpha is 0 if the path is not filled.
        stroke_widths: In points, or -1 if the path is not stroked.
        point_counts: The number of points, with the control points of curves.
        thin_images: The boxes of the thin images, with which some producers draw lines.
    """

    pointers: Any
    paint_order: Ints
    boxes: Floats
    matrices: Floats
    fill_colors: Ints
    stroke_widths: Floats
    point_counts: Ints
    thin_images: Floats


class Outlines(NamedTuple):
    """The subpaths of a page.

    Attributes:
        boxes: The bounding box of each subpath, without its stroke.
        paint_order: The paint order of its path.
        fill_colors: (n, 4) RGBA from 0 to 255.
        stroke_colors: (n, 4) RGBA from 0 to 255.
        stroke_widths: In points.
        areas: The area of the polygon of its points, positive if it runs clockwise.
        is_curved: Whether it has a curve.
        edges: (edges, 4), the boxes of the straight edges of all subpaths.
        edge_subpaths: The index of each edge's subpath.
        curve_boxes: The bounds of the long stroked paths that were not read.
    """

    boxes: Floats
    paint_order: Ints
    fill_colors: Ints
    stroke_colors: Ints
    stroke_widths: Floats
    areas: Floats
    is_curved: Bools
    edges: Floats
    edge_subpaths: Ints
    curve_boxes: Floats


def read_clip_bounds(clip_paths: Any, path_counts: Ints) -> Floats:
    """Return the bounds of each of `clip_paths`, which intersects `path_counts` paths."""
    pointers = np.repeat(clip_paths, path_counts)
    path_indices = concatenate_ranges(np.zeros_like(path_counts), path_counts)
    # Objects share their clipping paths, which the address of the first segment identifies.
    addresses = np.fromiter(map(_get_clip_segment, pointers, path_indices.tolist(), repeat(0)), int)
    _, samples, sample_indices = np.unique(addresses, return_index=True, return_inverse=True)
    pointers, path_indices = pointers[samples], path_indices[samples]
    counts = np.fromiter(map(_count_clip_segments, pointers, path_indices.tolist()), int)
    rows = np.flatnonzero((counts > 0) & (counts <= _MAX_CLIP_POINTS))
    counts, point_paths = counts[rows], np.repeat(rows, counts[rows])
    indices = concatenate_ranges(np.zeros_like(counts), counts).tolist()
    segments = map(
        _get_clip_segment, pointers[point_paths], path_indices[point_paths].tolist(), indices
    )
    points = _read_points(list(map(make_pointer, segments)))
    bounds = np.tile([-np.inf, -np.inf, np.inf, np.inf], (len(samples), 1))
    bounds[rows] = enclose_runs(np.tile(points, 2), np.cumsum(counts) - counts)
    # Enclosing boxes with swapped corners intersects them.
    swapped = [2, 3, 0, 1]
    starts = np.cumsum(path_counts) - path_counts
    return enclose_runs(bounds[sample_indices][:, swapped], starts)[:, swapped]


def _read_points(segments: list[Any]) -> Floats:
    return convert_floats(collect_outputs(_get_point, [segments], (len(segments), 2), "f4"), 1e9)


def _get_segments(pointers: Any, counts: Ints) -> list[Any]:
    """Return the first `counts` segments of each of the paths `pointers`."""
    indices = concatenate_ranges(np.zeros_like(counts), counts).tolist()
    return list(map(make_pointer, map(_get_segment, np.repeat(pointers, counts), indices)))


def _select_paths(paths: Paths) -> Ints:
    """Return the indices of the paths that are worth reading: not letters, curves or pictures."""
    order = np.argsort(paths.point_counts, kind="stable")
    order = order[
        (np.cumsum(paths.point_counts[order]) <= MAX_POINTS) & (paths.point_counts[order] > 0)
    ]
    counts, sizes = paths.point_counts[order], compute_sizes(paths.boxes[order])
    is_large = sizes.max(1) >= _MIN_GRID_SIZE
    may_be_rounded = is_large | (sizes.max(1) < 1.05 * sizes.min(1))
    is_selected = counts <= np.where(may_be_rounded, _MAX_ROUNDED_POINTS, _MAX_SHAPE_POINTS)
    is_grid = is_large & ~is_selected
    if is_grid.any():
        segments = _get_segments(
            paths.pointers[order[is_grid]], np.full(is_grid.sum(), _SAMPLE_LENGTH)
        )
        steps = np.diff(_read_points(segments).reshape(-1, _SAMPLE_LENGTH, 2), axis=1)
        is_selected[is_grid] = (np.abs(steps).min(2) < 1e-3).mean(1) >= 0.45
    return np.sort(order[is_selected])


def read_outlines(paths: Paths, viewport: Viewport) -> Outlines | None:
    """Return the subpaths of `paths`, or None if there are none."""
    selected = _select_paths(paths)
    if not len(selected):
        return None
    # Most paths are thin filled rectangles, whose corners their bounds give.
    is_bar = (paths.point_counts == 5) & (paths.stroke_widths < 0)
    is_bar &= compute_sizes(paths.boxes).min(1) < _MAX_BAR_WIDTH
    point_paths = np.repeat(selected, paths.point_counts[selected])
    is_read, read_paths = ~is_bar[point_paths], selected[~is_bar[selected]]
    segments = _get_segments(paths.pointers[read_paths], paths.point_counts[read_paths])
    types = np.full(len(point_paths), raw.FPDF_SEGMENT_UNKNOWN)
    types[is_read] = np.fromiter(map(_get_segment_type, segments), int, len(segments))
    x, y = _read_points(segments).T
    a, b, c, d, e, f = paths.matrices[:, :, :2].reshape(-1, 6).T.take(point_paths[is_read], axis=1)
    point_boxes = np.empty((len(point_paths), 4), order="F")
    point_boxes[is_read] = viewport.convert_boxes(
        np.array([a * x + c * y + e, b * x + d * y + f] * 2).T
    )
    corners = paths.boxes[selected[is_bar[selected]]][:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]]
    point_boxes[~is_read, :2] = corners.reshape(-1, 2)

    # Clamping the points to the visible bounds clips horizontal and vertical edges.
    bounds = pad_boxes(paths.boxes, _CLIP_MARGIN, _CLIP_MARGIN).T.take(point_paths, axis=1).T
    points = point_boxes[:, :2].clip(bounds[:, :2], bounds[:, 2:])
    is_inside = points == point_boxes[:, :2]

    is_start = types == raw.FPDF_SEGMENT_MOVETO
    is_start[find_run_starts(point_paths)] = True
    starts = np.flatnonzero(is_start)
    successors = np.arange(1, len(point_paths) + 1)
    successors[np.append(starts[1:], len(point_paths)) - 1] = starts
    x, y = points.T
    ends = np.flatnonzero(~is_start & (types == raw.FPDF_SEGMENT_LINETO))
    first, second = points.T.take(ends - 1, axis=1).T, points.T.take(ends, axis=1).T
    edges = np.hstack([np.minimum(first, second), np.maximum(first, second)])
    is_visible = compute_sizes(edges).any(1)
    is_visible &= (is_inside[ends] | is_inside[ends - 1] | (first != second)).all(1)

    stroked = selected[paths.stroke_widths[selected] >= 0]
    stroke_colors = np.zeros_like(paths.fill_colors)
    stroke_colors[stroked] = collect_outputs(
        _get_stroke_color, [paths.pointers[stroked]], (len(stroked), 4), np.uint32
    )
    is_curve = paths.stroke_widths >= 0
    is_curve[selected] = False
    parent_paths = point_paths[starts]
    return Outlines(
        np.asfortranarray(enclose_runs(np.hstack([points, points]), starts)),
        paths.paint_order[parent_paths],
        paths.fill_colors[parent_paths],
        stroke_colors[parent_paths],
        paths.stroke_widths[parent_paths],
        np.add.reduceat(x * y[successors] - x[successors] * y, starts) / 2,
        np.logical_or.reduceat(types == raw.FPDF_SEGMENT_BEZIERTO, starts),
        np.asfortranarray(edges[is_visible]),
        (np.cumsum(is_start) - 1)[ends[is_visible]],
        paths.boxes[is_curve],
    )
