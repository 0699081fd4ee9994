"""Writes records as Parquet, with a schema that is independent of the model and documents."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from ..document.invoices import CHECK_NAMES, FIELD_TYPES, LINE_TYPES
from .rows import Record


def _create_struct_list(**members: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(members))


def _create_invoice_values(value_types: Mapping[str, type]) -> pa.DataType:
    members = {
        "text": pa.string(),
        "score": pa.float64(),
        "doubtful": pa.bool_(),
        "entity": pa.int32(),
    }
    return pa.struct(
        {
            name: pa.struct(
                {"value": pa.float64() if value_type is Decimal else pa.string(), **members}
            )
            for name, value_type in value_types.items()
        }
    )


_FIELDS = _create_struct_list(
    key=pa.string(),
    value=pa.string(),
    date=pa.string(),
    amount=pa.float64(),
    score=pa.float64(),
    doubtful=pa.bool_(),
    page=pa.int32(),
    key_id=pa.int32(),
    value_id=pa.int32(),
)
_CELLS = _create_struct_list(
    row=pa.int32(),
    column=pa.int32(),
    row_span=pa.int32(),
    column_span=pa.int32(),
    text=pa.string(),
    date=pa.string(),
    amount=pa.float64(),
    role=pa.string(),
    score=pa.float64(),
    doubtful=pa.bool_(),
    page=pa.int32(),
    boxes=pa.list_(pa.list_(pa.float64())),
    entities=pa.list_(pa.int32()),
)
_TABLES = _create_struct_list(
    pages=pa.list_(pa.int32()),
    title=pa.string(),
    header_row_count=pa.int32(),
    row_roles=pa.list_(pa.string()),
    column_roles=pa.list_(pa.string()),
    column_names=pa.list_(pa.string()),
    score=pa.float64(),
    verified=pa.bool_(),
    review=_create_struct_list(
        reason=pa.string(), row=pa.int32(), page=pa.int32(), text=pa.string()
    ),
    cells=_CELLS,
    repeated_headers=_CELLS,
)
_INVOICES = _create_struct_list(
    pages=pa.list_(pa.int32()),
    type=pa.string(),
    verified=pa.bool_(),
    problems=pa.list_(pa.string()),
    checks=pa.struct(dict.fromkeys(CHECK_NAMES, pa.bool_())),
    fields=_create_invoice_values(FIELD_TYPES),
    lines=pa.list_(_create_invoice_values(LINE_TYPES)),
)
SCHEMA = pa.schema(
    {
        "version": pa.int32(),
        "source": pa.string(),
        "pages": _create_struct_list(number=pa.int32(), width=pa.float64(), height=pa.float64()),
        "empty_pages": pa.list_(pa.int32()),
        "entities": _create_struct_list(
            id=pa.int32(),
            label=pa.string(),
            text=pa.string(),
            score=pa.float64(),
            page=pa.int32(),
            rank=pa.int32(),
            boxes=pa.list_(pa.list_(pa.float64())),
        ),
        "links": _create_struct_list(head=pa.int32(), tail=pa.int32(), score=pa.float64()),
        "fields": _FIELDS,
        "items": _create_struct_list(
            page=pa.int32(),
            parent=pa.int32(),
            score=pa.float64(),
            doubtful=pa.bool_(),
            cells=pa.map_(pa.string(), _FIELDS.value_type),
        ),
        "invoices": _INVOICES,
        "tables": _TABLES,
        "review": pa.list_(pa.string()),
        "text": pa.string(),
        "ordered": pa.bool_(),
    }
)


def write_parquet(records: Sequence[Record], path: Path) -> None:
    """Write the results of `to_record` to one Parquet file."""
    parquet.write_table(pa.Table.from_pylist(records, SCHEMA), path)
