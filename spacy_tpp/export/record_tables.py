"""The three tables of CSV files and workbooks: one row per document, line item or field."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..values.columns import STANDARD_COLUMNS, get_column_name
from ..values.value_types import ValueType, infer_value_type
from .cells import (
    KEY_PUNCTUATION,
    VALUE_SEPARATOR,
    Column,
    ReviewCell,
    build_cells,
    build_header,
    build_label_cells,
    build_review_cell,
    format_fields,
    get_key_name,
    get_parsed_value,
    mark_cell,
)
from .rows import Record, flatten_record, get_entity_ids
from .table_rows import describe_problems, find_cell_entities, get_record_tables

MAX_KEY_COLUMNS = 200
# A document's row lists this many items of its tables, and counts the others.
_MAX_TABLE_ITEMS = 10
_CELL_SEPARATOR = " / "


def build_label_columns(labels: Iterable[str]) -> list[Column]:
    """Return one column per label, with a parsed column unless the label denotes text."""
    return [Column(label, infer_value_type(label) is not ValueType.TEXT) for label in labels]


def build_item_columns(labels: Iterable[str]) -> list[Column]:
    """Return the columns for a model's item labels, or the default columns if it has none."""
    names = set(map(get_column_name, labels)) or set(STANDARD_COLUMNS)
    default_names = [name for name in STANDARD_COLUMNS if name in names]
    return build_label_columns([*default_names, *sorted(names.difference(default_names))])


def build_key_columns(records: Iterable[Record]) -> list[Column]:
    """Return columns for the `MAX_KEY_COLUMNS` most frequent keys, in order of first occurrence."""
    display_names: dict[str, str] = {}
    value_counts: Counter[str] = Counter()
    parsed_keys = set()
    for record in records:
        ranks = {entity["id"]: entity["rank"] for entity in record["entities"]}
        fields = _get_document_fields(record)
        for field in sorted(fields, key=lambda field: ranks[get_entity_ids(field)[0]]):
            if not (name := get_key_name(field)):
                continue
            key = name.casefold()
            display_names.setdefault(key, name)
            value_counts[key] += field["value"] is not None
            if get_parsed_value(field) is not None or infer_value_type(name) in (
                ValueType.DATE,
                ValueType.MONEY,
            ):
                parsed_keys.add(key)
    frequent_keys = dict(value_counts.most_common(MAX_KEY_COLUMNS))
    return [
        Column(name, key in parsed_keys)
        for key, name in display_names.items()
        if key in frequent_keys
    ]


@dataclass(frozen=True)
class DocumentTable:
    """One row per document, with the highest-scoring value in each column.

    All other values go to `items` or `other_values`, but a table only gives its size there. A key
    with conflicting values is listed in `review`, because its column cannot represent them all.
    """

    columns: Sequence[Column]

    @property
    def header(self) -> list[str]:
        return build_header(["source"], self.columns, ["items", "other_values", "score", "review"])

    def build_rows(self, record: Record) -> Iterator[list[object]]:
        tables = get_record_tables(record)
        cells, other_values, conflicts = build_label_cells(
            self.columns, _get_document_fields(record)
        )
        scores = [field["score"] for field in record["fields"] if field["value"] is not None]
        review = list(record["review"])
        if conflicts:
            listed = {key.strip(KEY_PUNCTUATION) for key in review}
            review += [*(name for name in conflicts if name not in listed), "(conflicting values)"]
        for number, table in enumerate(tables, 1):
            review += [f"table {number}, {problem}" for problem in describe_problems(table)]
        yield [
            record["source"],
            *cells,
            mark_cell(_format_items(record), any(item["doubtful"] for item in record["items"])),
            other_values,
            min(scores, default=None),
            build_review_cell(review),
        ]


@dataclass(frozen=True)
class ItemTable:
    """One row per line item. Cells that have no column go to `other_values`."""

    columns: Sequence[Column]

    @property
    def header(self) -> list[str]:
        leading_names = ["source", "page", "item", "parent"]
        return build_header(leading_names, self.columns, ["other_values", "score", "review"])

    def build_rows(self, record: Record) -> Iterator[list[object]]:
        column_names = {column.name for column in self.columns}
        for number, item in enumerate(record["items"], 1):
            cells = item["cells"]
            other_cells = [cell for name, cell in cells.items() if name not in column_names]
            is_other_marked = any(cell["doubtful"] for cell in other_cells)
            yield [
                record["source"],
                item["page"],
                number,
                None if item["parent"] is None else item["parent"] + 1,
                *build_cells(self.columns, cells),
                mark_cell(format_fields(other_cells), is_other_marked),
                item["score"],
                build_review_cell([name for name, cell in cells.items() if cell["doubtful"]]),
            ]


class FieldTable:
    """One row per field, and one per entity that belongs to no field."""

    header = ("source", "page", "label", "key", "value", "parsed", "score", "review")

    def build_rows(self, record: Record) -> Iterator[list[object]]:
        for row in flatten_record(record):
            needs_review = row.field is not None and row.field["doubtful"]
            parsed_value = None if row.field is None else get_parsed_value(row.field)
            yield [
                record["source"],
                row.page,
                row.label,
                row.key,
                mark_cell(row.value, needs_review),
                mark_cell(parsed_value, needs_review),
                row.score,
                ReviewCell(row.key or "(no key)") if needs_review else None,
            ]


def _get_document_fields(record: Record) -> list[Record]:
    """Return the fields that are not cells of items or tables."""
    cell_ids = find_cell_entities(record)
    item_cells = {
        get_entity_ids(cell) for item in record["items"] for cell in item["cells"].values()
    }
    return [
        field
        for field in record["fields"]
        if (ids := get_entity_ids(field)) not in item_cells and ids[-1] not in cell_ids
    ]


def _format_items(record: Record) -> str:
    """Return the items as `cell / cell | cell / cell`, followed by the size of each table."""
    tables = get_record_tables(record)
    items = record["items"][:_MAX_TABLE_ITEMS] if tables else record["items"]
    texts = [
        _CELL_SEPARATOR.join(cell["value"] for cell in item["cells"].values()) for item in items
    ]
    if omitted_count := len(record["items"]) - len(items):
        texts.append(f"({omitted_count} more items)")
    for number, table in enumerate(tables, 1):
        texts.append(f"(table {number}: {len(table['row_roles'])} x {len(table['column_roles'])})")
    return VALUE_SEPARATOR.join(texts)
