"""Group the cells of a table into rows, given the column of each."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

# Each row costs 1, so a cell joins a row that is up to four line heights away.
_GAP_COST_PER_LINE = 0.25


class Band(NamedTuple):
    """The y centers of a cell's first and last lines on the upright page, in line heights."""

    top: float
    bottom: float


def group_rows(columns: Sequence[Hashable], bands: Sequence[Band]) -> list[list[int]]:
    """Return the cell indices of each row, from the top. No row has two cells of one column.

    Dynamic programming partitions the cells, sorted by y, so that the row count plus the vertical
    gaps inside rows is minimal. A price therefore joins its name from an adjacent line, also when
    a curled page shifts a whole column.
    """
    order = sorted(range(len(bands)), key=bands.__getitem__)
    # For the first `stop` cells: the minimal cost, and the index at which the last row starts.
    costs, starts = [0.0], [0]
    for stop in range(1, len(order) + 1):
        best, used_columns = (math.inf, 0), set()
        for start in reversed(range(stop)):
            if columns[order[start]] in used_columns:
                break
            used_columns.add(columns[order[start]])
            gap = _sum_gaps([bands[cell] for cell in order[start:stop]])
            best = min(best, (costs[start] + 1 + _GAP_COST_PER_LINE * gap, start))
        costs.append(best[0])
        starts.append(best[1])
    rows, stop = [], len(order)
    while stop:
        rows.append(order[starts[stop] : stop])
        stop = starts[stop]
    return rows[::-1]


def _sum_gaps(bands: Sequence[Band]) -> float:
    """Return the total height of the gaps between `bands`, which are sorted by `top`."""
    total, max_bottom = 0.0, bands[0].bottom
    for top, bottom in bands[1:]:
        total += max(0.0, top - max_bottom)
        max_bottom = max(max_bottom, bottom)
    return total
