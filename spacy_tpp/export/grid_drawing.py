"""Computes the rectangles of a table's cells on the page from the boxes of their text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from statistics import fmean

from ..geometry.boxes import Box, enclose_boxes
from .rows import Record
from .table_rows import list_positions

# The distance from the text within which a ruling line is the table's border, in margins.
_MAX_BORDER_DISTANCE = 4
# The start and end of each row or column along one coordinate axis.
_Bands = dict[int, tuple[float, float]]


def get_cell_name(cell: Record) -> str:
    """Return the name of the cell's shapes, which a date shares with its copy after a carry row."""
    x0, y0, _, _ = cell["boxes"][0]
    return f"c{cell['page']}_{x0}_{y0}"


def group_cells_by_page(table: Record) -> Mapping[int, list[tuple[Record, Box]]]:
    """Return the cells on each page, with the box of their text there."""
    cells: dict[str, Record] = {}
    for cell in (*table["cells"], *table["repeated_headers"]):
        cells.setdefault(get_cell_name(cell), cell)
    pages = defaultdict(list)
    for cell in cells.values():
        for page, box in enumerate(cell["boxes"], cell["page"]):
            pages[page].append((cell, box))
    return pages


def compute_grid(
    cells: Sequence[Record], boxes: Sequence[Box], margin: float, ruling_lines: Sequence[Box] = ()
) -> Iterator[tuple[Record | None, Box]]:
    """Yield each cell with its rectangle, and None with that of each empty position.

    Args:
        cells: The cells of one table on one page.
        boxes: The box of each cell's text.
        margin: The distance from the outermost text to the border.
        ruling_lines: The page's lines. An edge follows one that lies between the texts.
    """
    # The rows of a sideways table advance along x.
    row_axis = max((1, 0), key=lambda axis: _score_row_axis(cells, boxes, axis))
    rows = _compute_bands(cells, boxes, "row", row_axis, margin, ruling_lines)
    columns = _compute_bands(cells, boxes, "column", 1 - row_axis, margin, ruling_lines)

    def build_box(row: int, column: int) -> Box:
        (x0, x1), (y0, y1) = (
            (columns[column], rows[row]) if row_axis else (rows[row], columns[column])
        )
        return x0, y0, x1, y1

    empty_positions = set(product(rows, columns))
    for cell, box in zip(cells, boxes, strict=True):
        positions = [(r, c) for r, c in list_positions(cell) if r in rows and c in columns]
        empty_positions.difference_update(positions)
        x0, y0, x1, y1 = zip(
            *([build_box(*position) for position in positions] or [box]), strict=True
        )
        yield cell, (min(x0), min(y0), max(x1), max(y1))
    for position in sorted(empty_positions):
        yield None, build_box(*position)


def _collect_extents(
    cells: Sequence[Record], boxes: Sequence[Box], key: str, axis: int
) -> dict[int, list[tuple[float, float]]]:
    """Return the extents along `axis` of the cells that lie in only one row or column (`key`)."""
    extents = defaultdict(list)
    for cell, box in zip(cells, boxes, strict=True):
        if cell[f"{key}_span"] == 1:
            extents[cell[key]].append((box[axis], box[axis + 2]))
    return extents


def _score_row_axis(cells: Sequence[Record], boxes: Sequence[Box], axis: int) -> int:
    """Count the cells that overlap the next of their row along `axis`, or column across it."""
    return sum(
        first[0] < second[1] and second[0] < first[1]
        for key, key_axis in (("row", axis), ("column", 1 - axis))
        for extents in _collect_extents(cells, boxes, key, key_axis).values()
        for first, second in pairwise(extents)
    )


def _compute_bands(
    cells: Sequence[Record],
    boxes: Sequence[Box],
    key: str,
    axis: int,
    margin: float,
    ruling_lines: Sequence[Box],
) -> _Bands:
    """Return adjacent bands, which are divided between the texts of their neighbours."""
    extents = _collect_extents(cells, boxes, key, axis)
    centers = {index: fmean(map(fmean, group)) for index, group in extents.items()}
    indices = sorted(centers, key=centers.__getitem__)
    x0, y0, x1, y1 = enclose_boxes(boxes)
    (start, end), (low, high) = ((y0, y1), (x0, x1)) if axis else ((x0, x1), (y0, y1))
    line_positions = [
        line[axis]
        for line in ruling_lines
        if line[axis + 2] - line[axis] < margin and line[1 - axis] < high and line[3 - axis] > low
    ]

    def snap_edge(default: float, minimum: float, maximum: float) -> float:
        positions = (position for position in line_positions if minimum <= position <= maximum)
        return min(positions, key=lambda position: abs(position - default), default=default)

    edges = [snap_edge(start - margin, start - _MAX_BORDER_DISTANCE * margin, start)]
    for first, second in pairwise(indices):
        gap = max(stop for _, stop in extents[first]), min(begin for begin, _ in extents[second])
        edges.append(snap_edge(min(max(fmean(gap), centers[first]), centers[second]), *gap))
    edges.append(snap_edge(end + margin, end, end + _MAX_BORDER_DISTANCE * margin))
    return dict(zip(indices, pairwise(edges), strict=False))
