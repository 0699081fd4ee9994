"""Renders a Doc's predictions as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from spacy.tokens import Doc

from ..document.entities import get_paths
from ..document.invoices import has_invoices
from ..document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL, get_index_links
from ..document.storage import get_layout
from . import invoice_rows, table_rows
from .backgrounds import render_backgrounds
from .comparison import compare_docs
from .drawing import draw_pages
from .grid_drawing import get_cell_name
from .record import to_record
from .rows import Record

_FORM_HUES = {KEY_LABEL: 255, VALUE_LABEL: 155, HEADER_LABEL: 70}
# Steps of the golden angle keep any number of hues well apart.
_HUE_STEP = 137.5


class Html(str):
    """An HTML page as a string. A notebook displays it as a page."""

    def _repr_html_(self) -> str:
        # The iframe isolates the page's styles and script from the notebook and from other pages.
        return (
            f'<iframe sandbox="allow-scripts" title="spacy-tpp" srcdoc="{escape(self)}" '
            'style="width:100%;height:720px;border:1px solid #d5d9e0;resize:vertical"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


def render(
    doc: Doc,
    gold: Doc | None = None,
    *,
    source: Any = None,
    password: str | None = None,
    min_score: float = 0.0,
) -> Html:
    """Draw a Doc's entities, links, tables, invoices and reading order on its pages.

    Args:
        doc: A Doc from `spacy_tpp.read`, with or without predictions.
        gold: A labelled Doc with the same text. Differences from it are marked as errors.
        source: The PDF or scan for the page images, as a path, bytes or a binary file. The default
            is the file that `doc` was read from. Without images, the words are drawn.
        password: The password of an encrypted PDF.
        min_score: Values with a lower score are marked for review.

    Returns:
        A self-contained HTML page, as a string that a notebook displays.

    Raises:
        TppError: If `doc` has no layout, or `gold` has a different text or no annotations.
        ReadError: If an explicit `source` cannot be read.
    """
    layout, record, paths = get_layout(doc), to_record(doc, min_score=min_score), get_paths(doc)
    finds_invoices = has_invoices(doc)
    if finds_invoices:
        rows = invoice_rows.flatten_outside_invoices(record)
    else:
        rows = table_rows.flatten_outside_tables(record)
    comparison = None if gold is None else compare_docs(doc, gold)
    images, messages = render_backgrounds(layout, source, password)
    script = _read_asset("viewer.js")
    html = _load_template().render(
        title=PurePath(layout.source).name or "Document",
        record=record,
        rows=rows,
        finds_invoices=finds_invoices,
        doubtful_ids=_find_doubtful_entities(record, finds_invoices),
        entities={entity["id"]: entity for entity in record["entities"]},
        edges=get_index_links(doc),
        hues=_assign_hues(path.label for path in paths),
        pages=draw_pages(doc, record["tables"], comparison.errors if comparison else ()),
        comparison=comparison,
        images=images,
        messages=messages,
        style=_read_asset("viewer.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return Html(html)


def _find_doubtful_entities(record: Record, finds_invoices: bool) -> set[int]:
    if not finds_invoices:
        return {field["value_id"] for field in record["fields"] if field["doubtful"]}
    return {
        value["entity"]
        for invoice in record["invoices"]
        for value in invoice_rows.get_invoice_values(invoice)
        if value["doubtful"]
    }


def _list_html_rows(table: Record) -> Iterator[list[Record | None]]:
    """Yield the cells of each row, with None at empty positions and nothing at spanned ones."""
    spanned = set()
    for row, cells in enumerate(table_rows.build_grid(table)):
        for cell in filter(None, cells):
            spanned.update(table_rows.list_positions(cell)[1:])
        yield [cell for column, cell in enumerate(cells) if (row, column) not in spanned]


def _assign_hues(labels: Iterable[str]) -> dict[str, int]:
    unique_labels = set(labels)
    hues = {label: hue for label, hue in _FORM_HUES.items() if label in unique_labels}
    for index, label in enumerate(sorted(unique_labels - hues.keys())):
        hues[label] = round(310 + index * _HUE_STEP) % 360
    return hues


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader("spacy_tpp", "export"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        invoice_rows=invoice_rows,
        table_rows=table_rows,
        get_cell_name=get_cell_name,
        list_html_rows=_list_html_rows,
    )
    return environment.get_template("viewer.html")
