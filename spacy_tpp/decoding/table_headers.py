"""Correct a grid by the text and the alignment of its header."""

from bisect import bisect_right
from itertools import product

import numpy as np

from ..document.grids import Grid, GridCell
from ..features.pages import PageFeatures

# Edges this close, in line heights, are aligned.
_ALIGNMENT_TOLERANCE = 0.4
_MAX_ADDED_COLUMNS = 6


def widen_group_headers(grid: Grid, page: PageFeatures) -> Grid:
    """Extend each upper header cell over the free columns above which it is centered."""
    last_header_row = grid.row_roles.count("header") - 1
    if last_header_row < 1:
        return grid
    grid = _detach_group_headers(grid, page, last_header_row)
    # The horizontal extent of each column's cells, and of its lowest header cell.
    extents: dict[int, tuple[float, float]] = {}
    header_extents = {}
    for cell in grid.cells:
        if cell.row >= last_header_row and cell.column_span == 1:
            left, right = _get_extent(cell, page)
            other_left, other_right = extents.get(cell.column, (left, right))
            extents[cell.column] = min(left, other_left), max(right, other_right)
            if cell.row == last_header_row:
                header_extents[cell.column] = left, right

    cells = list(grid.cells)
    for index, cell in enumerate(cells):
        first, last = cell.column, cell.column + cell.column_span - 1
        if cell.row + cell.row_span > last_header_row or not {first, last} <= header_extents.keys():
            continue
        left, right = _get_extent(cell, page)
        offsets = left - header_extents[first][0], right - header_extents[last][1]
        if min(map(abs, offsets)) < _ALIGNMENT_TOLERANCE:
            continue
        free_columns = header_extents.keys() - {
            column
            for other in cells
            if other.row < cell.row + cell.row_span and cell.row < other.row + other.row_span
            for column in range(other.column, other.column + other.column_span)
        }
        starts, ends = [first], [last]
        while starts[-1] - 1 in free_columns and len(starts) <= _MAX_ADDED_COLUMNS:
            starts.append(starts[-1] - 1)
        while ends[-1] + 1 in free_columns and len(ends) <= _MAX_ADDED_COLUMNS:
            ends.append(ends[-1] + 1)
        spans = list(product(starts, ends))
        errors = np.array([abs(extents[a][0] + extents[b][1] - left - right) / 2 for a, b in spans])
        # Each added column must halve the distance between the centers.
        costs = (errors + _ALIGNMENT_TOLERANCE) * [2 ** (end - start) for start, end in spans]
        start, end = spans[costs.argmin()]
        cells[index] = cell._replace(column=start, column_span=end - start + 1)
    return grid._replace(cells=cells)


def _detach_group_headers(grid: Grid, page: PageFeatures, header_row: int) -> Grid:
    """Split a cell of `header_row` whose first line is in the row above, and beside its column."""
    upper_cells = [cell for cell in grid.cells if (cell.row, cell.row_span) == (header_row - 1, 1)]
    if not upper_cells:
        return grid
    bottom = max(page.boxes[list(cell.tokens), 3].max() for cell in upper_cells)
    upper_columns = {
        column
        for cell in grid.cells
        if cell.row + cell.row_span == header_row
        for column in range(cell.column, cell.column + cell.column_span)
    }
    cells = []
    for cell in grid.cells:
        if cell.row + cell.row_span == header_row + 1 and cell.column not in upper_columns:
            upper_tokens = [t for t in cell.tokens if page.boxes[t, 1::2].mean() < bottom]
            lower_tokens = [t for t in cell.tokens if t not in upper_tokens]
            if (
                upper_tokens
                and lower_tokens
                and cell.row >= header_row - 1
                and cell.column_span == 1
            ):
                upper = cell._replace(row=header_row - 1, row_span=1, tokens=upper_tokens)
                lower = cell._replace(row=header_row, row_span=1, tokens=lower_tokens)
                # The lines of a wrapped header share an edge or their center.
                left, right = np.subtract(_get_extent(upper, page), _get_extent(lower, page))
                if min(abs(left), abs(right), abs(left + right) / 2) > _ALIGNMENT_TOLERANCE:
                    cells += [upper, lower]
                    continue
        cells.append(cell)
    return grid._replace(cells=sorted(cells, key=lambda cell: (cell.row, cell.column)))


def _get_extent(cell: GridCell, page: PageFeatures) -> tuple[float, float]:
    boxes = page.boxes[list(cell.tokens)]
    return float(boxes[:, 0].min()), float(boxes[:, 2].max())


def split_repeated_columns(grid: Grid, page: PageFeatures) -> list[Grid]:
    """Split `grid` where its whole header repeats, as in `Name | Amount | Name | Amount`."""
    column_count = max(cell.column + cell.column_span for cell in grid.cells)
    last_header_row = grid.row_roles.count("header") - 1
    headers = [
        [page.texts[token] for token in cell.tokens]
        for cell in grid.cells
        if cell.row <= last_header_row < cell.row + cell.row_span
    ]
    periods = (
        period
        for period in range(2, column_count // 2 + 1)
        if headers == headers[:period] * (column_count // period)
    )
    period = next(periods, None) if len(headers) == column_count else None
    if period is None or headers[0] == headers[1]:
        return [grid]
    if any(cell.column % period + cell.column_span > period for cell in grid.cells):
        return [grid]

    parts = [
        [cell for cell in grid.cells if cell.column // period == index]
        for index in range(column_count // period)
    ]
    # A title token belongs to the last part that starts at most one line height to its right.
    lefts = [min(page.boxes[cell.tokens[0], 0] for cell in cells) - 1 for cells in parts[1:]]
    grids = []
    for index, cells in enumerate(parts):
        rows = sorted({row for cell in cells for row in range(cell.row, cell.row + cell.row_span)})
        new_rows = {row: new_row for new_row, row in enumerate(rows)}
        cells = [
            cell._replace(row=new_rows[cell.row], column=cell.column % period) for cell in cells
        ]
        title = [
            token
            for token in grid.title or ()
            if bisect_right(lefts, page.boxes[token, 0]) == index
        ]
        grids.append(Grid(cells, [grid.row_roles[row] for row in rows], title))
    return grids
