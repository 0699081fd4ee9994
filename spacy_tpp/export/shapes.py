"""Builds SVG path data for outlines, lines, dots and arrows."""

import math
from collections.abc import Iterable

from ..geometry.boxes import Box

Point = tuple[float, float]


def draw_outlines(boxes: Iterable[Box], margin: float) -> str:
    """Return rectangles around `boxes`, with `margin` at the sides and half of it vertically."""
    return "".join(
        f"M{_format_point((x0 - margin, y0 - margin / 2))}H{x1 + margin:.1f}V{y1 + margin / 2:.1f}"
        f"H{x0 - margin:.1f}Z"
        for x0, y0, x1, y1 in boxes
    )


def draw_polyline(points: Iterable[Point]) -> str:
    """Return straight lines through `points`."""
    return "M" + "L".join(map(_format_point, points))


def draw_dot(center: Point, radius: float) -> str:
    """Return a circle, as two arcs."""
    arc = f"a{radius:.1f} {radius:.1f} 0 0 0 "
    left = center[0] - radius, center[1]
    return f"M{_format_point(left)}{arc}{2 * radius:.1f} 0{arc}{-2 * radius:.1f} 0"


def draw_arrow(source: Box, target: Box, line_height: float) -> str:
    """Return a curved arrow from `source` to `target`, scaled by the page's `line_height`."""
    (source_x0, source_y0, source_x1, source_y1) = source
    (target_x0, target_y0, target_x1, target_y1) = target
    x_gap = max(target_x0 - source_x1, source_x0 - target_x1)
    y_gap = max(target_y0 - source_y1, source_y0 - target_y1)
    if y_gap < -line_height / 3 and x_gap < 3 * line_height:
        # The boxes are adjacent in one row, so the arrow arches above them to stay visible.
        start_x = _clamp((target_x0 + target_x1) / 2, source_x0, source_x1, line_height / 2)
        end_x = _clamp((source_x0 + source_x1) / 2, target_x0, target_x1, line_height / 2)
        start, end = (start_x, source_y0 - line_height / 10), (end_x, target_y0 - line_height / 10)
        control = (start_x + end_x) / 2, min(source_y0, target_y0) - 1.1 * line_height
    elif x_gap < 0 and y_gap < 0.8 * line_height:
        # The boxes are adjacent in one column, so the arrow curves around their left side.
        start = source_x0 - line_height / 5, (source_y0 + source_y1) / 2
        end = target_x0 - line_height / 5, (target_y0 + target_y1) / 2
        control = min(source_x0, target_x0) - 1.3 * line_height, (start[1] + end[1]) / 2
    else:
        start = _compute_anchor(source, target, x_gap > y_gap, line_height)
        end = _compute_anchor(target, source, x_gap > y_gap, line_height)
        # A slight curve separates the arrows of one row or column.
        dx, dy = end[0] - start[0], end[1] - start[1]
        control = start[0] + dx / 2 + dy / 10, start[1] + dy / 2 - dx / 10
    curve = f"M{_format_point(start)}Q{_format_point(control)} {_format_point(end)}"
    return curve + _draw_arrowhead(control, end, 0.36 * line_height)


def _draw_arrowhead(origin: Point, tip: Point, length: float) -> str:
    direction = math.atan2(origin[1] - tip[1], origin[0] - tip[0])
    left, right = (
        (tip[0] + length * math.cos(angle), tip[1] + length * math.sin(angle))
        for angle in (direction - 0.5, direction + 0.5)
    )
    return draw_polyline([left, tip, right])


def _compute_anchor(box: Box, other_box: Box, is_horizontal: bool, line_height: float) -> Point:
    """Return the point just outside the side of `box` that faces `other_box`."""
    x0, y0, x1, y1 = box
    other_x0, other_y0, other_x1, _ = other_box
    if is_horizontal:
        x = x1 + line_height / 5 if other_x0 > x0 else x0 - line_height / 5
        return x, (y0 + y1) / 2
    overlap_center = (max(x0, other_x0) + min(x1, other_x1)) / 2
    y = y1 + line_height / 10 if other_y0 > y0 else y0 - line_height / 10
    return _clamp(overlap_center, x0, x1, line_height / 2), y


def _clamp(value: float, low: float, high: float, inset: float) -> float:
    inset = min(inset, (high - low) / 2)
    return min(max(value, low + inset), high - inset)


def _format_point(point: Point) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}"
