"""Seeded generation of synthetic pages with reading order, entities and links.

A page is generated in three steps:

1. `pages.typeset_page` runs a template (`*_templates.py`), which composes parts such as tables
   and key-value lists. A part is a function `(ctx, width) -> Block`. Blocks keep their lines in
   reading order, and each line carries its annotation. To add a part, list it in a template.
2. `scanning.scan_page` simulates the output of a PDF reader or an OCR engine for that page.
3. `labels.create_labelled_doc` transfers the annotations to the tokens of a Doc.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .labels import TOKEN_TAGS
    from .pages import generate_form, generate_invoice, generate_page, generate_report

__all__ = ["TOKEN_TAGS", "generate_form", "generate_invoice", "generate_page", "generate_report"]

# The exports are imported on first use, so that `typos` loads without Faker and ReportLab.
_EXPORT_MODULES = dict.fromkeys(__all__, ".pages") | {"TOKEN_TAGS": ".labels"}


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_EXPORT_MODULES[name], __name__), name)
