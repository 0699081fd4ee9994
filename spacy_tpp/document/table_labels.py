"""The public function that labels the tables of a Doc."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.tokens import Doc

from ..errors import TppError
from ..geometry.boxes import Ints
from .grids import CELL_ROLES, ROW_ROLES, Grid, GridCell, set_grids
from .labels import check_unique_tokens, resolve_indices
from .storage import get_layout
from .table_types import Table
from .tables import get_tables

_KEYS = ("rows", "header_row_count", "title", "row_roles", "column_roles")


def set_tables(doc: Doc, tables: Iterable[Mapping[str, Any]]) -> list[Table]:
    """Replace the Doc's tables. An empty list labels the Doc as having none, for training too.

    Args:
        doc: The Doc to modify.
        tables: A dictionary for each table, which may cover several pages. Only `rows` is required.

            - `rows`: Lists of equal length. A cell is its tokens, spans or token indices in reading
              order, or None if it is empty. Repeat a spanning cell at each position that it covers.
            - `header_row_count`: The number of header rows, by default 1.
            - `title`: The tokens of the caption.
            - `row_roles`: The role of each row, instead of `header_row_count`.
            - `column_roles`: The role of each column, or None where it is unknown.

    Returns:
        `doc._.tables`.

    Raises:
        TppError: If a table is malformed, or a token is repeated or is not in `doc`.
    """
    page_indices = get_layout(doc).page_indices
    grids = []
    for index, table in enumerate(tables):
        try:
            grids.append(_parse_table(doc, table))
        except TppError as error:
            raise TppError(f"Table {index}: {error}") from error
    selections = [cell.tokens for grid in grids for cell in grid.cells]
    check_unique_tokens(doc, selections + [grid.title or () for grid in grids], "cell or title")
    page_grids = [page_grid for grid in grids for page_grid in _split_by_page(grid, page_indices)]
    set_grids(doc, sorted(page_grids, key=lambda grid: min(grid.cells[0].tokens)))
    return get_tables(doc)


def _parse_table(doc: Doc, table: Mapping[str, Any]) -> Grid:
    if not isinstance(table, Mapping) or "rows" not in table or table.keys() - _KEYS:
        raise TppError(f"Give a dictionary with 'rows' and optionally {_KEYS[1:]}.")
    rows = table["rows"]
    if not isinstance(rows, Sequence) or not all(isinstance(row, list | tuple) for row in rows):
        raise TppError("'rows' must be a list of lists of cells.")
    positions = defaultdict(list)
    for row, cells in enumerate(rows):
        if len(cells) != len(rows[0]):
            raise TppError(f"Row {row} has {len(cells)} cells, and row 0 has {len(rows[0])}.")
        for column, selection in enumerate(cells):
            if selection is not None and (tokens := resolve_indices(doc, selection)):
                positions[tuple(tokens)].append((row, column))
    if not positions:
        raise TppError("No cell has a token.")

    header_row_count = table.get("header_row_count", 1)
    if header_row_count not in range(len(rows) + 1):
        raise TppError(f"'header_row_count' must be 0 to {len(rows)}, not {header_row_count!r}.")
    default_roles = ["header" if row < header_row_count else "data" for row in range(len(rows))]
    row_roles = _parse_roles(table, "row_roles", ROW_ROLES, default_roles)
    column_roles = _parse_roles(table, "column_roles", CELL_ROLES, [None] * len(rows[0]))

    grid_cells = []
    for cell_tokens, covered in positions.items():
        (row, column), (last_row, last_column) = covered[0], covered[-1]
        rectangle = [
            (y, x) for y in range(row, last_row + 1) for x in range(column, last_column + 1)
        ]
        if covered != rectangle:
            raise TppError(f"The cell at {covered} (row, column) does not cover a rectangle.")
        spans = (last_row - row + 1, last_column - column + 1)
        grid_cells.append(GridCell(row, column, cell_tokens, *spans, column_roles[column]))
    title = table.get("title")
    return Grid(grid_cells, row_roles, [] if title is None else resolve_indices(doc, title))


def _parse_roles(
    table: Mapping[str, Any], key: str, choices: Sequence[str], default: Sequence[str | None]
) -> Sequence[str | None]:
    roles = table.get(key, default)
    is_list = isinstance(roles, list | tuple) and len(roles) == len(default)
    if not is_list or any(role not in (*choices, None) for role in roles):
        raise TppError(f"{key!r} must be a list of {len(default)} of {choices}, not {roles!r}.")
    return roles


def _split_by_page(grid: Grid, page_indices: Ints) -> list[Grid]:
    """Return the part of `grid` on each page. The rest of a split row has the role "detail"."""
    page_cells = defaultdict(list)
    for cell in grid.cells:
        for page in set(page_indices[list(cell.tokens)].tolist()):
            tokens = [token for token in cell.tokens if page_indices[token] == page]
            page_cells[page].append(cell._replace(tokens=tokens))
    grids: list[Grid] = []
    earlier_rows: set[int] = set()
    for _, cells in sorted(page_cells.items()):
        rows = sorted({cell.row for cell in cells})
        new_rows = {row: index for index, row in enumerate(rows)}
        new_cells = [
            cell._replace(
                row=new_rows[cell.row],
                row_span=sum(cell.row + offset in new_rows for offset in range(cell.row_span)),
            )
            for cell in cells
        ]
        roles = ["detail" if row in earlier_rows else grid.row_roles[row] for row in rows]
        grids.append(Grid(new_cells, roles, [] if grids else grid.title))
        earlier_rows.update(rows)
    return grids
