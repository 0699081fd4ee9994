"""A rule-based reading order that goes column by column.

The order head takes it as an input, because a gutter that spans the page is hard to detect from
the neighborhood of one line. A change to its output requires retraining that head.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from operator import itemgetter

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
from .boxes import Floats, Ints, trim_heights

# In line heights.
_MIN_GUTTER_WIDTH = 0.4
# Both limits are far above those of real pages. They prevent quadratic time on unusual ones.
_MAX_DEPTH = 8
_MAX_GUTTER_COUNT = 32

_Interval = tuple[float, float]


def rank_by_columns(boxes: Floats, *, min_width: float) -> Ints:
    """Return the rank of each line in column order.

    Args:
        boxes: The upright line boxes in line heights, of shape (lines, 4).
        min_width: Columns with a smaller mean line width are treated as a table and read by row.
    """
    split_region = partial(_split_region, min_width=min_width)
    lines: list[Line] = []
    for region in split_recursively(trim_heights(boxes), split_region, _MAX_DEPTH):
        lines += region if len(region) == 1 else sorted(region, key=itemgetter(Y_AXIS, X_AXIS))
    return np.argsort([line[LINE_INDEX] for line in lines])


def _split_region(lines: list[Line], min_width: float) -> list[list[Line]]:
    gutters = find_bands(lines, X_AXIS, _MIN_GUTTER_WIDTH)
    if not gutters.widths:
        return _group_rows(find_bands(lines, Y_AXIS).split_lines())
    if len(columns := _split_text_columns(gutters, min_width)) > 1:
        return columns
    row_gaps = find_bands(lines, Y_AXIS)
    return row_gaps.split_lines() if row_gaps.widths else gutters.split_lines()


def _split_text_columns(gutters: Bands, min_width: float) -> list[list[Line]]:
    """Split at the widest gutter between each two wide columns, so bullets stay with their text."""
    columns = gutters.split_lines()
    wide_indices = [
        index for index, lines in enumerate(columns) if sum_widths(lines) >= min_width * len(lines)
    ]
    if len(wide_indices) == len(columns):
        return columns
    return gutters.split_lines(
        max(range(left, right), key=lambda index: gutters.widths[index])
        for left, right in pairwise(wide_indices)
    )


def _group_rows(rows: list[list[Line]]) -> list[list[Line]]:
    """Group consecutive rows into sections that each have a gutter through all their rows."""
    sections: list[list[Line]] = []
    section_intervals: list[_Interval] = []
    for row in rows:
        row_intervals = [(line[0], line[2]) for line in row]
        if sections and len(merged := _merge_intervals(section_intervals + row_intervals)) > 1:
            sections[-1] += row
            section_intervals = merged
        else:
            sections.append(row)
            section_intervals = _merge_intervals(row_intervals)
    return sections


def _merge_intervals(intervals: Iterable[_Interval]) -> list[_Interval]:
    """Return the sorted union of `intervals`, closing gaps that are too narrow for a gutter."""
    merged: list[_Interval] = []
    for start, end in sorted(intervals):
        if merged and (
            start - merged[-1][1] <= _MIN_GUTTER_WIDTH or len(merged) > _MAX_GUTTER_COUNT
        ):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
