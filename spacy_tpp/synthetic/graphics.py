"""Simulation of the ruling lines and fills that a reader reports."""

from collections.abc import Iterable

import numpy as np

from ..geometry.boxes import Box, Floats, rotate_upright
from .blocks import Block
from .rng import Rng

# A smaller outline is a check box, and a shorter line is a tick of an axis. Lengths are in points.
_MAX_CHECKBOX_SIZE = 15
_MIN_LINE_LENGTH = 5


def extract_ruling_lines(rng: Rng, block: Block) -> Floats:
    """Return the rules of `block` as merged lines, and on some pages random underlines."""
    horizontal, vertical = [], []
    for x0, y0, x1, y1 in block.rules:
        if x0 < x1 and y0 < y1 and max(x1 - x0, y1 - y0) < _MAX_CHECKBOX_SIZE:
            continue
        if x0 < x1:
            horizontal += [(round(y, 1), x0, x1) for y in {y0, y1}]
        if y0 < y1:
            vertical += [(round(x, 1), y0, y1) for x in {x0, x1}]
    if rng.random() < 0.15:
        for line in block.lines:
            if not line.is_rotated and rng.random() < (0.2 if line.style.is_bold else 0.02):
                horizontal.append((line.y + 0.92 * line.style.size, line.x, line.right))
    lines: list[Box] = [(x0, y, x1, y) for y, x0, x1 in _merge_segments(horizontal)]
    lines += [(x, y0, x, y1) for x, y0, y1 in _merge_segments(vertical)]
    return np.array(lines, float).reshape(-1, 4)


def _merge_segments(segments: Iterable[tuple[float, float, float]]) -> list[list[float]]:
    """Join the (position, start, end) segments that are collinear and touch."""
    merged: list[list[float]] = []
    for position, start, end in sorted(segments):
        if merged and position == merged[-1][0] and start <= merged[-1][2] + 1:
            merged[-1][2] = max(merged[-1][2], end)
        else:
            merged.append([position, start, end])
    return [segment for segment in merged if segment[2] - segment[1] >= _MIN_LINE_LENGTH]


def degrade_ruling_lines(
    array_rng: np.random.Generator, lines: Floats, angle: float, page_size: Floats
) -> Floats:
    """Return `lines` as found on a scan that is skewed by `angle`: displaced, cut or missing."""
    sizes, center = lines[:, 2:] - lines[:, :2], np.tile(page_size / 2, 2)
    loss_rate = array_rng.choice([0, 0.05, 0.15, 0.4])
    midpoints = np.tile(lines[:, :2] + sizes / 2, 2)
    midpoints = rotate_upright(midpoints - center, angle) + center
    midpoints += np.tile(array_rng.uniform(-0.8, 0.8, sizes.shape), 2)
    is_truncated = array_rng.random(lines.shape) < loss_rate / 3
    extents = (
        np.hstack([-sizes, sizes]) / 2 * np.where(is_truncated, array_rng.random(lines.shape), 1)
    )
    is_detected = (array_rng.random(len(lines)) >= loss_rate) & (sizes.max(1) > _MAX_CHECKBOX_SIZE)
    return (midpoints + extents)[is_detected]
