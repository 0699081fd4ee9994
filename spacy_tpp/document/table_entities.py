"""Makes the entities and links of a form agree with its tables."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from spacy.tokens import Doc

from ..values.table_checks import SUM_ROWS
from .entities import TokenPath, get_paths
from .links import (
    HEADER_LABEL,
    KEY_LABEL,
    VALUE_LABEL,
    IndexLink,
    get_index_links,
    has_links,
    replace_entities,
)
from .storage import get_layout
from .table_source import is_numeric
from .table_types import Cell, Table
from .tables import get_tables

_FORM_LABELS = (KEY_LABEL, VALUE_LABEL, HEADER_LABEL)
# The boxes of a scanned form often resemble a table with a lower score.
_MIN_SCORE = 0.8

# A cell, its entity label, and the cell that is its key.
_LabelledCell = tuple[Cell, str, Cell | None]


def apply_grids(doc: Doc) -> None:
    """Replace the entities and links inside each reliable table that has a header with its cells.

    A column header becomes a `question` that is linked to the `answer` in each row, and so do a row
    header and the label of a total. An upper header and a section row become a `header`. A Doc
    without links is not changed, and neither are entities with other labels than these three.
    """
    paths = get_paths(doc)
    labels = {path.label for path in paths}
    if not has_links(doc) or (labels and labels.isdisjoint(_FORM_LABELS)):
        return
    labelled_cells = [
        labelled_cell
        for table in get_tables(doc)
        if 0 < table.header_row_count < len(table.row_roles) and _is_reliable(table)
        for labelled_cell in _label_cells(table)
    ]
    if not labelled_cells:
        return

    page_indices = get_layout(doc).page_indices.tolist()
    protected_tokens = {t for path in paths if path.label not in _FORM_LABELS for t in path.tokens}
    # A body cell that is a key, such as "Batch:", keeps the recognizer's entities.
    inline_keys = {path.tokens[-1] for path in paths if path.label == KEY_LABEL and path.tokens}
    inline_keys &= {
        cell.tokens[-1]
        for cell, label, _ in labelled_cells
        if label == VALUE_LABEL and cell.text.endswith((":", "："))
    }
    # Entities by their first token. A cell has one on each of its pages.
    new_paths: dict[int, TokenPath] = {}
    links: dict[tuple[int, int], float] = {}
    for cell, label, key in labelled_cells:
        if protected_tokens.isdisjoint(cell.tokens) and cell.tokens[-1] not in inline_keys:
            for _, group in groupby(cell.tokens, page_indices.__getitem__):
                tokens = list(group)
                new_paths[tokens[0]] = TokenPath(label, tokens, cell.score)
                if key:
                    links[key.tokens[0], tokens[0]] = min(key.score, cell.score)
    cell_tokens = {token for path in new_paths.values() for token in path.tokens}
    first_tokens = {}
    for index, path in enumerate(paths):
        tokens = [token for token in path.tokens if token not in cell_tokens]
        if not all(doc[token].is_space for token in tokens):
            first_tokens[index] = tokens[0]
            is_complete = len(tokens) == len(path.tokens)
            new_paths[tokens[0]] = (
                path if is_complete else TokenPath(path.label, tokens, path.score)
            )
    for head, tail, score in get_index_links(doc):
        if head not in first_tokens:
            continue
        if tail in first_tokens:
            links[first_tokens[head], first_tokens[tail]] = score
        # A heading keeps its link to a column header, and a key in a cell the link to its value.
        elif paths[tail].label == KEY_LABEL or paths[head].tokens[-1] in inline_keys:
            cell_path = new_paths.get(paths[tail].tokens[0])
            if cell_path and cell_path.label == paths[tail].label:
                links[first_tokens[head], cell_path.tokens[0]] = score

    replace_entities(doc, new_paths, [IndexLink(*pair, score) for pair, score in links.items()])


def _is_reliable(table: Table) -> bool:
    """Return whether the cells of `table` are more likely right than the recognizer's entities."""
    return bool(table.verified) or table.score >= _MIN_SCORE


def _label_cells(table: Table) -> Iterator[_LabelledCell]:
    # The header cells of each page and column, from the top.
    headers: dict[tuple[int, int], list[Cell]] = defaultdict(list)
    first_header = [cell for cell in table.cells if cell.row < table.header_row_count]
    for cell in (*first_header, *table.repeated_headers):
        for column in range(cell.column, cell.column + cell.column_span):
            headers[cell.page, column].append(cell)
    keys = {cells[-1] for cells in headers.values()}
    for cells in headers.values():
        for upper, cell in zip([None, *cells], cells, strict=False):
            yield (
                cell,
                KEY_LABEL if cell in keys else HEADER_LABEL,
                None if upper in keys else upper,
            )

    def get_column_key(cell: Cell) -> Cell | None:
        cells = headers.get((cell.page, cell.column)) or headers.get((table.pages[0], cell.column))
        return cells[-1] if cells else None

    for row, group in groupby(table.cells[len(first_header) :], lambda cell: cell.row):
        cells = list(group)
        if table.row_roles[row] in ("header", "section"):
            yield from ((cell, HEADER_LABEL, None) for cell in cells)
        elif table.row_roles[row] not in SUM_ROWS:
            row_key = table.rows[row][0]
            if row_key and (get_column_key(row_key) or _is_value(row_key)):
                row_key = None
            for cell in cells:
                if cell is row_key:
                    yield cell, KEY_LABEL, None
                else:
                    yield cell, VALUE_LABEL, get_column_key(cell)
                    yield cell, VALUE_LABEL, row_key
        else:
            values = [cell for cell in cells if _is_value(cell)]
            labels = [cell for cell in cells if cell not in values and len(cell.text) > 1]
            # A total without cells for both its label and its sum keeps the recognizer's entities.
            if not (values and labels):
                continue
            yield from ((cell, KEY_LABEL, None) for cell in labels)
            for cell in values:
                is_date = cell.date or cell.role == "date"
                yield (
                    cell,
                    VALUE_LABEL,
                    get_column_key(cell) if is_date else _select_label(labels, cell),
                )


def _select_label(labels: list[Cell], value: Cell) -> Cell:
    """Return the nearest of `labels` before `value`, preferring any other to a currency code."""
    preceding = [label for label in labels if label.column < value.column]
    return max(preceding or labels, key=lambda label: (len(label.text) > 3, label.column))


def _is_value(cell: Cell) -> bool:
    """Return whether `cell` is a number or a date, as opposed to a label such as "VAT 19%"."""
    is_parsed = cell.amount is not None or cell.date is not None
    return is_parsed or (is_numeric(cell.text) and not cell.text[0].isalpha())
