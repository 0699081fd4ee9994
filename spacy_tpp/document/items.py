"""Groups fields into line items: the rows of a receipt, an invoice or a form's table."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..geometry.boxes import compute_centers, compute_median_height, rotate_upright
from ..values.columns import STANDARD_COLUMNS, get_column_name, is_sub_item_label
from ..values.rows import Band, group_rows
from .entities import Entity, get_entities, get_spans_key
from .links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL, Field, get_entities_and_links, make_fields
from .storage import get_group_attrs, get_layout
from .table_types import Cell, Table
from .tables import get_tables

# A label counts as repeating if it repeats on this fraction of the pages on which it occurs.
_MIN_REPEAT_FRACTION = 0.2
# Vertical distances between line centers, in line heights.
_MIN_ROW_DISTANCE = 0.5
_MAX_ADJACENT_LINE_DISTANCE = 2.0
_ITEM_ROW_ROLES = ("item", "data", "detail", None)
_PRICE_ROLES = frozenset(["unit_price", "amount", "gross", "debit", "credit"])

# For one page, the sorted y coordinates of each label's entities.
_LabelPositions = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Item:
    """A line item.

    Attributes:
        cells: The field in each column, from left to right.
        page: The page number, from 1.
        parent: For a sub-item such as a topping, the index of its parent in `doc._.items`.
        is_inconsistent: Whether its row breaks the arithmetic of its table.
    """

    cells: Mapping[str, Field]
    page: int
    parent: int | None = None
    is_inconsistent: bool = False

    @property
    def score(self) -> float:
        """The minimum score of the cells."""
        return min(cell.score for cell in self.cells.values())


class _Position(NamedTuple):
    """An entity's page number, vertical extent and first token's x, in line heights."""

    page: int
    band: Band
    x: float


class _Cell(NamedTuple):
    column: str
    field: Field
    position: _Position


def set_item_labels(doc: Doc, labels: Iterable[str]) -> None:
    """Set the labels whose entities form line items. Replacing the entities resets them."""
    doc.spans[get_spans_key(doc)].attrs["item_labels"] = list(labels)


def find_item_labels(docs: Iterable[Doc]) -> list[str]:
    """Return the labels of a gold corpus that repeat down the page next to another such label."""
    pages: list[_LabelPositions] = []
    for doc in docs:
        entities = get_entities(doc)
        doc_pages: dict[int, dict[str, list[float]]] = defaultdict(dict)
        for entity, position in zip(entities, _compute_positions(doc, entities), strict=True):
            if entity.label not in (KEY_LABEL, VALUE_LABEL, HEADER_LABEL):
                insort(doc_pages[position.page].setdefault(entity.label, []), position.band.top)
        pages += doc_pages.values()
    page_counts = Counter(label for page in pages for label in page)
    repeat_counts = Counter(
        label for page in pages for label, ys in page.items() if ys[-1] - ys[0] > _MIN_ROW_DISTANCE
    )
    repeating_labels = {
        label
        for label, count in repeat_counts.items()
        if count >= _MIN_REPEAT_FRACTION * page_counts[label]
    }
    # A rare label such as `menu.etc` is included if another label with its prefix is.
    prefixes = {
        _get_label_prefix(label)
        for label in repeating_labels
        if _is_usually_adjacent(label, repeating_labels - {label}, pages)
    }
    return sorted(label for label in page_counts if _get_label_prefix(label) in prefixes)


def get_items(
    doc: Doc, fields: Sequence[Field] | None = None, tables: Sequence[Table] | None = None
) -> list[Item]:
    """Return the value of `doc._.items`.

    The rows are formed by the Doc's item labels or, if it has none, by its tables.

    Args:
        doc: Any Doc.
        fields: The Doc's fields, if the caller has already built them.
        tables: The Doc's tables, if the caller has already built them.
    """
    tables = get_tables(doc) if tables is None else tables
    if fields is None:
        fields = make_fields(*get_entities_and_links(doc), tables, doc.text, None)
    labels = set((get_group_attrs(doc, get_spans_key(doc)) or {}).get("item_labels", ()))
    if not labels:
        return _build_table_items(tables, fields)
    rows = _find_labelled_rows(doc, fields, labels)
    items: list[Item] = []
    parent_index = None
    for row in sorted(rows, key=lambda row: min(cell.position for cell in row)):
        cells = {cell.column: cell.field for cell in sorted(row, key=lambda cell: cell.position.x)}
        if is_sub_item_label(_get_value_entity(row[0].field).label):
            items.append(Item(cells, row[0].position.page, parent_index))
        else:
            parent_index = len(items)
            items.append(Item(cells, row[0].position.page))
    return items


def _build_table_items(tables: Sequence[Table], fields: Sequence[Field]) -> list[Item]:
    # The first field of a cell has its column header as the key, and a second its row header.
    fields_by_token = {f.value_entity.spans[0].start: f for f in reversed(fields) if f.value_entity}

    def build_field(cell: Cell, key: str) -> Field:
        field = fields_by_token.get(cell.tokens[0], Field(None, None, 0, None, None))
        return replace(
            field, key=key, value=cell.text, score=cell.score, date=cell.date, amount=cell.amount
        )

    items: list[Item] = []
    for table in tables:
        names = _name_columns(table)
        failed_rows = {problem.row for problem in table.review}
        parent_index = None
        for row in _find_item_rows(table):
            cells = list(dict.fromkeys(filter(None, table.rows[row])))
            item_cells = {
                names[cell.column]: build_field(
                    cell, table.column_names[cell.column] or names[cell.column]
                )
                for cell in cells
            }
            is_detail = table.row_roles[row] == "detail"
            page = max(cell.page for cell in cells)
            items.append(
                Item(item_cells, page, parent_index if is_detail else None, row in failed_rows)
            )
            parent_index = parent_index if is_detail else len(items) - 1
    return items


def _find_item_rows(table: Table) -> list[int]:
    """Return the rows that are items. A list of keys and values has none, down or across."""
    rows = [row for row, role in enumerate(table.row_roles) if role in _ITEM_ROW_ROLES]
    roles = set(table.column_roles)
    has_prices = bool(roles & {"name", "quantity"}) and bool(roles & _PRICE_ROLES)
    if table.header_row_count:
        is_list = has_prices or len(rows) > 1
    else:
        is_list = len(table.column_roles) > 2 and has_prices
    return rows if is_list or "item" in table.row_roles else []


def _name_columns(table: Table) -> list[str]:
    """Return a unique name for each column: one of `STANDARD_COLUMNS`, or else its header text."""
    text_lengths = Counter[int]()
    for cell in table.cells:
        text_lengths[cell.column] += len(cell.text)
    # Of several columns with one role, the one with the most text has the standard name.
    columns = {table.column_roles[column]: column for column, _ in text_lengths.most_common()[::-1]}
    standard_names = {columns.get(name): name for name in ("name", "quantity", "unit_price")}
    standard_names[table.price_column] = "price"
    names: list[str] = []
    for column, (header, role) in enumerate(
        zip(table.column_names, table.column_roles, strict=True)
    ):
        name = header or (role if role not in (None, "other") else None) or f"column {column + 1}"
        is_duplicate = name in names or name in STANDARD_COLUMNS
        names.append(standard_names.get(column, f"{name} ({column + 1})" if is_duplicate else name))
    return names


def _get_label_prefix(label: str) -> str:
    """Return `menu.` for `menu.nm`, or else `label`. The dot in `Ges. Betrag` is no separator."""
    return match[0] if (match := re.match(r"[a-z_]+\.(?=[a-z])", label)) else label


def _is_usually_adjacent(label: str, other_labels: set[str], pages: list[_LabelPositions]) -> bool:
    """Return whether most entities with `label` are within one line of one of `other_labels`."""
    adjacent_count = total_count = 0
    for page in pages:
        other_ys = sorted(y for other_label in other_labels for y in page.get(other_label, ()))
        for y in page.get(label, ()):
            start = bisect_left(other_ys, y - _MAX_ADJACENT_LINE_DISTANCE)
            adjacent_count += start < bisect_left(other_ys, y + _MAX_ADJACENT_LINE_DISTANCE)
            total_count += 1
    return adjacent_count > total_count / 2


def _find_labelled_rows(doc: Doc, fields: Sequence[Field], labels: set[str]) -> list[list[_Cell]]:
    # A value with several keys has several fields, but is one cell.
    fields_by_value_id = {
        field.value_entity.id: field
        for field in fields
        if field.value_entity and field.value_entity.label in labels
    }
    entities = list(map(_get_value_entity, fields_by_value_id.values()))
    tables = defaultdict(list)
    for entity, position in zip(entities, _compute_positions(doc, entities), strict=True):
        cell = _Cell(get_column_name(entity.label), fields_by_value_id[entity.id], position)
        tables[position.page, is_sub_item_label(entity.label)].append(cell)
    return [row for cells in tables.values() for row in _group_cells(cells)]


def _group_cells(cells: Sequence[_Cell]) -> list[list[_Cell]]:
    rows = group_rows([cell.column for cell in cells], [cell.position.band for cell in cells])
    return [[cells[index] for index in row] for row in rows]


def _get_value_entity(field: Field) -> Entity:
    assert field.value_entity is not None
    return field.value_entity


def _compute_positions(doc: Doc, entities: Sequence[Entity]) -> list[_Position]:
    """Return the position of each entity on its upright, deskewed page."""
    if not entities:
        return []
    layout = get_layout(doc)
    centers = np.zeros((len(doc), 2))
    for page, tokens in zip(layout.pages, layout.get_page_tokens(), strict=True):
        boxes = rotate_upright(layout.boxes[tokens.start : tokens.stop], page.angle)
        centers[tokens.start : tokens.stop] = compute_centers(boxes) / compute_median_height(boxes)
    xs, ys = centers.T.tolist()
    lines = layout.lines.tolist()
    positions = []
    for entity in entities:
        indices = [index for span in entity.spans for index in range(span.start, span.end)]
        line_ys = []
        for _, line_indices in groupby(indices, lambda index: lines[index]):
            token_ys = [ys[index] for index in line_indices]
            line_ys.append(sum(token_ys) / len(token_ys))
        number = layout.pages[layout.page_indices[indices[0]]].number
        positions.append(_Position(number, Band(min(line_ys), max(line_ys)), xs[indices[0]]))
    return positions
