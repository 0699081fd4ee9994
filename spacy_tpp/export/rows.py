"""Flattens a record into the rows that the terminal table, spreadsheets and the viewer list."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

# The result of `to_record`, or one of the entities, fields, items, tables and invoices in it.
Record = Mapping[str, Any]


class Row(NamedTuple):
    """A field, or an entity that belongs to no field.

    Attributes:
        label: The label of the value entity, or of the key entity if the field is blank.
        value: The field's value, or the entity's text.
        entity_ids: The ids of the row's one or two entities, the key first.
        field: The record's field, or None if the row is an entity that belongs to no field.
    """

    page: int
    label: str
    key: str | None
    value: str | None
    score: float
    entity_ids: tuple[int, ...]
    field: Record | None = None


def get_entity_ids(field: Record) -> tuple[int, ...]:
    """Return the ids of the field's key entity and value entity, omitting a missing one."""
    return tuple(field[name] for name in ("key_id", "value_id") if field[name] is not None)


def format_pages(numbers: Iterable[int]) -> str:
    """Return page `numbers` in the syntax of `--pages`, such as `1,3-5`."""
    groups = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def describe_pages(numbers: Sequence[int]) -> str:
    """Return `page 1` or `pages 1,3-5`."""
    return f"{'pages' if len(set(numbers)) > 1 else 'page'} {format_pages(numbers)}"


def flatten_record(record: Record) -> list[Row]:
    """Return rows that contain every entity at least once, sorted by page and reading order."""
    entities = {entity["id"]: entity for entity in record["entities"]}
    rows = []
    for field in record["fields"]:
        ids = get_entity_ids(field)
        label = entities[ids[-1]]["label"]
        rows.append(
            Row(field["page"], label, field["key"], field["value"], field["score"], ids, field)
        )
    ids_in_fields = {entity_id for row in rows for entity_id in row.entity_ids}
    rows += [
        Row(entity["page"], entity["label"], None, entity["text"], entity["score"], (entity_id,))
        for entity_id, entity in entities.items()
        if entity_id not in ids_in_fields
    ]
    return sorted(rows, key=lambda row: (row.page, entities[row.entity_ids[-1]]["rank"]))
