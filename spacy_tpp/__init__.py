"""Entities, key-value links and reading order from PDFs, scans and OCR output."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import EmptyPageWarning, ReadError, ReadWarning, TppError

if TYPE_CHECKING:
    from .corpora.annotation import annotate
    from .document.entities import Entity, realign_spans
    from .document.invoices import Invoice, InvoiceLine, InvoiceValue
    from .document.labels import set_entities, set_links, set_reading_order
    from .document.links import Field, Link
    from .document.reordering import reorder
    from .document.storage import get_layout
    from .document.table_labels import set_tables
    from .document.table_types import Cell, Table
    from .document.tags import set_tags, to_tags
    from .export.record import to_record
    from .export.viewer import render
    from .pipeline.bundled import load
    from .pipeline.examples import make_example
    from .readers import read

# These are imported on first use, so that the command line does not wait for spaCy.
_MODULES = {
    "Cell": ".document.table_types",
    "Entity": ".document.entities",
    "Field": ".document.links",
    "Invoice": ".document.invoices",
    "InvoiceLine": ".document.invoices",
    "InvoiceValue": ".document.invoices",
    "Link": ".document.links",
    "Table": ".document.table_types",
    "annotate": ".corpora.annotation",
    "get_layout": ".document.storage",
    "load": ".pipeline.bundled",
    "make_example": ".pipeline.examples",
    "read": ".readers",
    "realign_spans": ".document.entities",
    "render": ".export.viewer",
    "reorder": ".document.reordering",
    "set_entities": ".document.labels",
    "set_links": ".document.labels",
    "set_reading_order": ".document.labels",
    "set_tables": ".document.table_labels",
    "set_tags": ".document.tags",
    "to_record": ".export.record",
    "to_tags": ".document.tags",
}

__all__ = [
    "Cell",
    "EmptyPageWarning",
    "Entity",
    "Field",
    "Invoice",
    "InvoiceLine",
    "InvoiceValue",
    "Link",
    "ReadError",
    "ReadWarning",
    "Table",
    "TppError",
    "annotate",
    "get_layout",
    "load",
    "make_example",
    "read",
    "realign_spans",
    "render",
    "reorder",
    "set_entities",
    "set_links",
    "set_reading_order",
    "set_tables",
    "set_tags",
    "to_record",
    "to_tags",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(".document.extensions", __name__)
    return getattr(import_module(_MODULES[name], __name__), name)
