"""Splits a page's lines at blank bands, for the reading orders in `xy_cut` and `columns`.

Most regions contain only a few lines, for which lists are several times faster than arrays.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from math import inf
from operator import itemgetter
from typing import Final, NamedTuple

from .boxes import Floats

# x0, y0, x1, y1 and the line's index in the input.
Line = tuple[float, float, float, float, int]
X_AXIS, Y_AXIS = 0, 1
LINE_INDEX: Final = 4


class Bands(NamedTuple):
    """The blank bands that cross a region.

    Attributes:
        lines: The region's lines, sorted along the axis.
        starts: For each band, the index in `lines` of the first line after it.
        widths: The width of each band.
    """

    lines: list[Line]
    starts: list[int]
    widths: list[float]

    def split_lines(self, band_indices: Iterable[int] | None = None) -> list[list[Line]]:
        """Split `lines` at the given bands, or at all bands if `band_indices` is None."""
        starts = self.starts if band_indices is None else [self.starts[i] for i in band_indices]
        return [self.lines[start:end] for start, end in pairwise([0, *starts, None])]


def find_bands(lines: list[Line], axis: int, min_width: float = 0.0) -> Bands:
    """Return the bands wider than `min_width` between columns (`X_AXIS`) or rows (`Y_AXIS`)."""
    lines = sorted(lines, key=itemgetter(axis))
    starts, widths = [], []
    max_end, end_axis = -inf, axis + 2
    for index, line in enumerate(lines):
        if line[axis] - max_end > min_width and index:
            starts.append(index)
            widths.append(line[axis] - max_end)
        if line[end_axis] > max_end:
            max_end = line[end_axis]
    return Bands(lines, starts, widths)


def split_recursively(
    boxes: Floats, split_region: Callable[[list[Line]], list[list[Line]]], max_depth: int
) -> Iterator[list[Line]]:
    """Yield, in reading order, the regions that cannot be split or are at `max_depth`.

    Args:
        boxes: The line boxes, of shape (lines, 4).
        split_region: Returns the parts of a region of two or more lines, in reading order, or
            fewer than two parts if it cannot split the region.
        max_depth: The recursion limit. Without it, splits that remove one line at a time would
            take quadratic time.
    """
    lines = [(x0, y0, x1, y1, index) for index, (x0, y0, x1, y1) in enumerate(boxes.tolist())]
    stack = [(lines, 0)]
    while stack:
        region, depth = stack.pop()
        if len(region) > 1 and depth < max_depth and len(parts := split_region(region)) > 1:
            stack += [(part, depth + 1) for part in reversed(parts)]
        else:
            yield region


def sum_widths(lines: list[Line]) -> float:
    """Return the total width of `lines`."""
    return sum([line[2] - line[0] for line in lines])
