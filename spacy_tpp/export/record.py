"""Converts a Doc's predictions to a record of JSON-compatible values."""

from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..document.entities import Entity, compute_entity_boxes
from ..document.invoices import FIELD_TYPES, LINE_TYPES, Invoice, InvoiceValue, get_invoices
from ..document.items import Item, get_items
from ..document.links import Field, get_entities_and_links, make_fields
from ..document.order import get_order
from ..document.storage import get_layout
from ..document.table_types import Cell, Table
from ..document.tables import get_tables
from ..document.text import get_text
from ..geometry.boxes import Box, Ints
from ..values.parsing import Conventions

RECORD_VERSION = 1
_SCORE_DECIMALS = 4


def to_record(
    doc: Doc,
    *,
    min_score: float = 0.0,
    date_order: str | None = None,
    decimal_mark: str | None = None,
) -> dict[str, Any]:
    """Return the record that `spacy-tpp extract` writes as JSON for a Doc.

    Args:
        doc: A Doc from `spacy_tpp.read`, with or without predictions.
        min_score: Fields with a lower score are marked `doubtful` and listed in `review`.
        date_order: "DMY", "MDY" or "YMD", for dates that the document leaves ambiguous.
        decimal_mark: "." or ",", for amounts that the document leaves ambiguous.

    Returns:
        A dictionary with the keys `version`, `source`, `pages`, `empty_pages`, `entities`,
        `links`, `fields`, `items`, `invoices`, `tables`, `review`, `text` and `ordered`.

    Raises:
        TppError: If `doc` has no layout.
    """
    layout, order = get_layout(doc), get_order(doc)
    entities, links = get_entities_and_links(doc)
    conventions = Conventions(date_order, decimal_mark)
    tables = get_tables(doc, conventions)
    fields = make_fields(entities, links, tables, doc.text, conventions)
    first_tokens = [entity.spans[0].start for entity in entities]
    pages = [layout.pages[index].number for index in layout.page_indices[first_tokens].tolist()]
    pages_by_id = {entity.id: page for entity, page in zip(entities, pages, strict=True)}
    ranks = _compute_ranks(first_tokens, order)
    boxes = compute_entity_boxes(entities, layout.boxes, layout.lines)
    items = get_items(doc, fields, tables)
    inconsistent_ids = {
        cell.value_entity.id
        for item in items
        for cell in item.cells.values()
        if item.is_inconsistent and cell.value_entity and cell.amount is not None
    }
    field_records = []
    for field in fields:
        entity = field.value_entity or field.key_entity
        assert entity is not None
        is_inconsistent = entity.id in inconsistent_ids
        field_records.append(
            _encode_field(field, pages_by_id[entity.id], min_score, is_inconsistent)
        )
    review = [field["key"] or "(no key)" for field in field_records if field["doubtful"]]
    review += [
        "(table arithmetic)" if problem.row is not None else "(text outside table cells)"
        for table in tables
        for problem in table.review
    ]
    if min_score and not tables and not any(field.value for field in fields):
        review.append("(nothing found)")
    entities_by_token = dict(zip(first_tokens, entities, strict=True))
    return {
        "version": RECORD_VERSION,
        "source": layout.source,
        "pages": [
            {
                "number": page.number,
                "width": _round_length(page.width),
                "height": _round_length(page.height),
            }
            for page in layout.pages
        ],
        "empty_pages": [
            page.number
            for page, tokens in zip(layout.pages, layout.get_page_tokens(), strict=True)
            if not tokens
        ],
        "entities": list(map(_encode_entity, entities, pages, ranks, boxes)),
        "links": [
            {"head": link.head.id, "tail": link.tail.id, "score": _round_score(link.score)}
            for link in links
        ],
        "fields": field_records,
        "items": [_encode_item(item, min_score) for item in items],
        "invoices": [
            _encode_invoice(invoice, min_score) for invoice in get_invoices(doc, conventions)
        ],
        "tables": [_encode_table(table, min_score, entities_by_token) for table in tables],
        "review": list(dict.fromkeys(review)),
        "text": get_text(doc, order),
        "ordered": order is not None,
    }


def _compute_ranks(first_tokens: list[int], order: Ints | None) -> list[int]:
    """Return each entity's rank in reading order, or its index if there is no order."""
    if order is None:
        return list(range(len(first_tokens)))
    token_ranks = np.argsort(order)
    entity_order = np.argsort(token_ranks[first_tokens], kind="stable")
    return np.argsort(entity_order).tolist()


def _encode_entity(entity: Entity, page: int, rank: int, boxes: list[Box]) -> dict[str, Any]:
    return {
        "id": entity.id,
        "label": entity.label,
        "text": entity.text,
        "score": _round_score(entity.score),
        "page": page,
        "rank": rank,
        "boxes": [list(map(_round_length, box)) for box in boxes],
    }


def _encode_item(item: Item, min_score: float) -> dict[str, Any]:
    cells = {
        column: _encode_field(
            cell, item.page, min_score, item.is_inconsistent and cell.amount is not None
        )
        for column, cell in item.cells.items()
    }
    return {
        "page": item.page,
        "parent": item.parent,
        "score": _round_score(item.score),
        "doubtful": any(cell["doubtful"] for cell in cells.values()),
        "cells": cells,
    }


def _encode_field(
    field: Field, page: int, min_score: float, is_inconsistent: bool
) -> dict[str, Any]:
    key, value = field.key_entity, field.value_entity
    score = _round_score(field.score)
    return {
        "key": field.key,
        "value": field.value,
        "date": None if field.date is None else field.date.isoformat(),
        "amount": None if field.amount is None else _encode_amount(field.amount),
        "score": score,
        "doubtful": score < min_score or is_inconsistent,
        "page": page,
        "key_id": key.id if key else None,
        "value_id": value.id if value else None,
    }


def _encode_invoice(invoice: Invoice, min_score: float) -> dict[str, Any]:
    return {
        "pages": list(invoice.pages),
        "type": invoice.type,
        "verified": invoice.verified,
        "problems": invoice.problems,
        "checks": dict(invoice.checks),
        "fields": {
            name: _encode_invoice_value(getattr(invoice, name), min_score) for name in FIELD_TYPES
        },
        "lines": [
            {name: _encode_invoice_value(getattr(line, name), min_score) for name in LINE_TYPES}
            for line in invoice.lines
        ],
    }


def _encode_invoice_value(
    invoice_value: InvoiceValue | None, min_score: float
) -> dict[str, Any] | None:
    if invoice_value is None:
        return None
    value = invoice_value.value
    if isinstance(value, date):
        value = value.isoformat()
    elif isinstance(value, Decimal):
        value = _encode_amount(value)
    return {
        "value": value,
        "text": invoice_value.text,
        "score": _round_score(invoice_value.score),
        "doubtful": _round_score(invoice_value.score) < min_score,
        "entity": invoice_value.entity.id,
    }


def _encode_table(
    table: Table, min_score: float, entities_by_token: dict[int, Entity]
) -> dict[str, Any]:
    failed_rows = {problem.row for problem in table.review}
    return {
        "pages": list(table.pages),
        "title": table.title,
        "header_row_count": table.header_row_count,
        "row_roles": list(table.row_roles),
        "column_roles": list(table.column_roles),
        "column_names": table.column_names,
        "score": _round_score(table.score),
        "verified": table.verified,
        "review": [problem._asdict() for problem in table.review],
        "cells": [
            _encode_cell(cell, min_score, cell.row in failed_rows, entities_by_token)
            for cell in table.cells
        ],
        "repeated_headers": [
            _encode_cell(cell, min_score, False, entities_by_token)
            for cell in table.repeated_headers
        ],
    }


def _encode_cell(
    cell: Cell, min_score: float, is_in_failed_row: bool, entities_by_token: dict[int, Entity]
) -> dict[str, Any]:
    tokens = set(cell.tokens)
    entities = filter(None, map(entities_by_token.get, cell.tokens))
    score = _round_score(cell.score)
    return {
        "row": cell.row,
        "column": cell.column,
        "row_span": cell.row_span,
        "column_span": cell.column_span,
        "text": cell.text,
        "date": None if cell.date is None else cell.date.isoformat(),
        "amount": None if cell.amount is None else _encode_amount(cell.amount),
        "role": cell.role,
        "score": score,
        "doubtful": score < min_score or (is_in_failed_row and cell.amount is not None),
        "page": cell.page,
        "boxes": [list(map(_round_length, box)) for box in cell.boxes],
        "entities": [entity.id for entity in entities if entity.spans[-1].end - 1 in tokens],
    }


def _encode_amount(amount: Decimal) -> float:
    return int(amount) if amount == int(amount) else float(amount)


def _round_score(score: float) -> float:
    return round(score, _SCORE_DECIMALS)


def _round_length(length: float) -> float:
    """Round to six significant digits, because page units range from fractions to pixels."""
    return float(f"{length:.6g}")
