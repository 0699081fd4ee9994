"""Directed links between entities, and the key-value fields that they form."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from spacy.tokens import Doc

from ..values.parsing import Conventions, parse_values
from ..values.table_checks import SUM_ROWS
from .entities import (
    Entity,
    StoredEntities,
    TokenPath,
    build_entities,
    get_spans_key,
    read_entities,
    set_link_keys,
    set_paths,
)
from .signs import apply_adjacent_sign
from .storage import get_group_attrs
from .table_types import Cell, Table
from .tables import get_tables

KEY_LABEL, VALUE_LABEL, HEADER_LABEL = "question", "answer", "header"


class IndexLink(NamedTuple):
    """A link as two indices into `doc._.entities`, with its score."""

    head: int
    tail: int
    score: float = 1.0


@dataclass(frozen=True)
class Link:
    """A link from a key to its value, or from a header to a key.

    Attributes:
        head: The source entity.
        tail: The target entity.
        score: The model's confidence, from 0 to 1. It is 1 for links that the user set.
    """

    head: Entity
    tail: Entity
    score: float


@dataclass(frozen=True)
class Field:
    """A key and its value.

    Attributes:
        key: The key's text, the label of an unlinked entity, or None for an unlinked `answer`.
        value: The value's text, or None if the field is blank.
        score: The minimum score of its entities and their link.
        key_entity: The key's entity, or None if the value is not linked.
        value_entity: The value's entity, or None if the field is blank.
        date: The value as a date, or None if it is not a date or is ambiguous.
        amount: The value as a number, or None if it is not an amount or is ambiguous.
    """

    key: str | None
    value: str | None
    score: float
    key_entity: Entity | None
    value_entity: Entity | None
    date: datetime.date | None = None
    amount: Decimal | None = None


def has_links(doc: Doc) -> bool:
    """Return whether links were predicted or labelled, even if there are none."""
    return "links" in (get_group_attrs(doc, get_spans_key(doc)) or ())


def set_index_links(doc: Doc, edges: Iterable[IndexLink]) -> None:
    """Replace the links between the Doc's entities."""
    entities = read_entities(doc)
    keys = list(entities.paths)
    links = [[keys[head], keys[tail], float(score)] for head, tail, score in edges]
    set_link_keys(doc, entities, links)


def replace_entities(doc: Doc, paths: Mapping[int, TokenPath], links: Iterable[IndexLink]) -> None:
    """Store `paths` in Doc order, with those of `links` that join two of their keys.

    Unlike `set_paths`, this keeps the Doc's item labels.
    """
    attrs = doc.spans[get_spans_key(doc)].attrs
    kept_attrs = {name: attrs[name] for name in ("item_labels",) if name in attrs}
    keys = sorted(paths, key=lambda key: min(paths[key].tokens, default=len(doc)))
    indices = {key: index for index, key in enumerate(keys)}
    set_paths(doc, [paths[key] for key in keys])
    doc.spans[get_spans_key(doc)].attrs.update(kept_attrs)
    kept_links = [
        IndexLink(indices[head], indices[tail], score)
        for head, tail, score in links
        if head in indices and tail in indices
    ]
    set_index_links(doc, sorted(kept_links))


def get_index_links(doc: Doc) -> list[IndexLink]:
    """Return the links, except those whose spans were edited or removed since they were set."""
    return build_index_links(read_entities(doc))


def build_index_links(entities: StoredEntities) -> list[IndexLink]:
    """Return the links of `entities`, with indices in place of keys."""
    indices = {key: index for index, key in enumerate(entities.paths)}
    return [IndexLink(indices[head], indices[tail], score) for head, tail, score in entities.links]


def get_links(doc: Doc) -> list[Link]:
    """Return the value of `doc._.links`."""
    _, links = get_entities_and_links(doc)
    return links


def get_entities_and_links(doc: Doc) -> tuple[list[Entity], list[Link]]:
    """Return `doc._.entities` and `doc._.links`, reading the spans only once."""
    stored_entities = read_entities(doc)
    entities = {entity.id: entity for entity in build_entities(doc, stored_entities.paths)}
    links = [
        Link(entities[head], entities[tail], score)
        for head, tail, score in build_index_links(stored_entities)
        if head in entities and tail in entities
    ]
    return list(entities.values()), links


def is_field(head_label: str, tail_label: str) -> bool:
    """Return whether a link between entities with these labels joins a key to its value."""
    return tail_label not in (KEY_LABEL, HEADER_LABEL) and head_label != VALUE_LABEL


def get_fields(doc: Doc) -> list[Field]:
    """Return the value of `doc._.fields`: each key-value link, blank key and unlinked value."""
    entities, links = get_entities_and_links(doc)
    return make_fields(entities, links, get_tables(doc), doc.text, None)


def make_fields(
    entities: Sequence[Entity],
    links: Sequence[Link],
    tables: Sequence[Table],
    text: str,
    conventions: Conventions | None,
) -> list[Field]:
    """Build the fields of a document and parse their dates and amounts.

    Args:
        entities: The document's entities.
        links: The links between them.
        tables: The document's tables. A value under a column header is parsed as its cell is.
        text: The document's text, whose other dates can disambiguate a value.
        conventions: The date order and decimal mark for values that remain ambiguous.
    """
    fields = _build_text_fields(entities, links)
    pairs = [(field.key or "", field.value or "") for field in fields]
    for index, (date, amount) in enumerate(parse_values(pairs, text, conventions)):
        field = fields[index]
        if amount is not None and field.value_entity is not None:
            amount = apply_adjacent_sign(amount, field.value_entity)
        if date is not None or amount is not None:
            fields[index] = replace(field, date=date, amount=amount)
    cells = {
        cell.tokens[0]: (table, cell)
        for table in tables
        if table.header_row_count
        for cell in table.cells
    }
    for index, field in enumerate(fields):
        if field.value_entity and (match := cells.get(field.value_entity.spans[0].start)):
            fields[index] = _apply_cell(field, *match)
    return fields


def _apply_cell(field: Field, table: Table, cell: Cell) -> Field:
    """Return `field` with the full header and the parsed value of the cell that it starts."""
    name = table.column_names[cell.column]
    if field.key and field.key_entity:
        if name.endswith(field.key):
            field = replace(field, key=name)
        elif table.row_roles[cell.row] in SUM_ROWS and not _is_main_sum(table, cell):
            field = replace(field, key=f"{(field.key or '').rstrip(': ')} {name}".strip())
    is_parsed = cell.date is not None or cell.amount is not None or cell.role == "date"
    if is_parsed and field.value == cell.text:
        return replace(field, date=cell.date, amount=cell.amount)
    return field


def _is_main_sum(table: Table, cell: Cell) -> bool:
    """Return whether `cell` is the one of its row's sums that the row's label alone denotes."""
    cells = filter(None, table.rows[cell.row])
    columns = {cell.column} | {other.column for other in cells if other.amount is not None}
    return cell.column == (table.price_column if table.price_column in columns else max(columns))


def _build_text_fields(entities: Sequence[Entity], links: Sequence[Link]) -> list[Field]:
    links_by_value_id: dict[int, list[Link]] = {}
    linked_key_ids = set()
    for link in links:
        if is_field(link.head.label, link.tail.label):
            links_by_value_id.setdefault(link.tail.id, []).append(link)
            linked_key_ids.add(link.head.id)
    fields = []
    for entity in entities:
        if entity.id in links_by_value_id:
            for link in links_by_value_id[entity.id]:
                score = min(link.score, link.head.score, entity.score)
                fields.append(Field(link.head.text, entity.text, score, link.head, entity))
        elif entity.id in linked_key_ids or entity.label == HEADER_LABEL:
            continue
        elif entity.label == KEY_LABEL:
            fields.append(Field(entity.text, None, entity.score, entity, None))
        else:
            key = None if entity.label == VALUE_LABEL else entity.label
            fields.append(Field(key, entity.text, entity.score, None, entity))
    return fields
