"""Rule-based reading orders: top-down and recursive XY-cut.

Each takes the upright line boxes of one page, of shape (lines, 4), and returns their indices in
reading order. The result does not depend on the input order. The thresholds are in median line
heights and were tuned on generated pages. They are inputs to the trained order model, so a change
requires retraining it.
"""

from itertools import accumulate

import numpy as np

from .bands import (
    LINE_INDEX,
    X_AXIS,
    Y_AXIS,
    Bands,
    Line,
    find_bands,
    split_recursively,
    sum_widths,
)
from .boxes import Floats, Ints, compute_centers, compute_median_height, trim_heights

_MIN_GUTTER_WIDTH = 0.7
# Without this cap, the blank middle of a page would outscore the gap below every heading.
_MAX_GUTTER_WIDTH = 2.0
# The score of a gutter per unit of width. A gap between rows scores 1 per unit of height.
_GUTTER_WEIGHT = 0.5
# Above this mean line width, a gutter separates columns of prose and not of a table. It must then
# outscore a paragraph break that happens to cross both columns.
_MIN_PROSE_WIDTH = 5.0
_PROSE_WEIGHT = 3.0
# Bands with at least this fraction of the best score are cut together, such as a table's rows.
_MIN_SCORE_RATIO = 0.9
_MAX_DEPTH = 48


def sort_top_down(boxes: Floats) -> Ints:
    """Return the box indices row by row from the top, and from left to right within a row."""
    return np.lexsort((*boxes.T[::-1], assign_rows(boxes)))


def assign_rows(boxes: Floats) -> Ints:
    """Return each box's row number, from 1 at the top.

    A row contains the boxes whose vertical center is not below the row's first box.
    """
    order = np.lexsort((*boxes.T, compute_centers(boxes)[:, 1]))
    rows = np.zeros(len(boxes), int)
    row, row_bottom = 0, -np.inf
    for index, (_, top, _, bottom) in zip(order, boxes[order].tolist(), strict=True):
        if (top + bottom) / 2 > row_bottom:
            row, row_bottom = row + 1, bottom
        rows[index] = row
    return rows


def xy_cut(boxes: Floats) -> Ints:
    """Return the box indices in the order of recursive cuts at the highest-scoring blank bands.

    Regions that no band crosses are ordered by `sort_top_down`.
    """
    order: list[int] = []
    normalized_boxes = trim_heights(boxes) / compute_median_height(boxes)
    for region in split_recursively(normalized_boxes, _split_region, _MAX_DEPTH):
        if len(region) == 1:
            order.append(region[0][LINE_INDEX])
        else:
            indices = np.array([line[LINE_INDEX] for line in region], int)
            order += indices[sort_top_down(boxes[indices])].tolist()
    return np.array(order, int)


def _split_region(lines: list[Line]) -> list[list[Line]]:
    bands = find_bands(lines, Y_AXIS)
    scores = bands.widths
    best_score = max(scores, default=0)
    gutters = find_bands(lines, X_AXIS)
    # Scoring gutters is the expensive step, so it is skipped if even their upper bound loses.
    if _score_gutter(max(gutters.widths, default=0)) * _PROSE_WEIGHT > best_score:
        gutter_scores = _score_gutters(gutters)
        if max(gutter_scores) > best_score:
            bands, scores, best_score = gutters, gutter_scores, max(gutter_scores)
    min_score = _MIN_SCORE_RATIO * best_score
    return bands.split_lines([index for index, score in enumerate(scores) if score >= min_score])


def _score_gutters(gutters: Bands) -> list[float]:
    *left_widths, total_width = accumulate(map(sum_widths, gutters.split_lines()))
    scores = []
    for width, left_width, left_count in zip(
        gutters.widths, left_widths, gutters.starts, strict=True
    ):
        right_width, right_count = total_width - left_width, len(gutters.lines) - left_count
        is_prose = min(left_width / left_count, right_width / right_count) > _MIN_PROSE_WIDTH
        scores.append(_score_gutter(width) * _PROSE_WEIGHT if is_prose else _score_gutter(width))
    return scores


def _score_gutter(width: float) -> float:
    return _GUTTER_WEIGHT * min(width, _MAX_GUTTER_WIDTH) if width >= _MIN_GUTTER_WIDTH else 0.0
