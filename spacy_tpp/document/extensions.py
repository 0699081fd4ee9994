"""The `._.` attributes of Docs, spans and tokens.

spaCy keeps extensions in one process-wide table, and every `spacy.blank` call imports this module
through the entry points. To leave other packages' names available, nothing is registered until the
process stores our data on a Doc or deserializes such a Doc, and a name in use is never replaced.
The package's own code calls the getter functions directly.
"""

import base64
from collections.abc import Callable
from typing import Any

import srsly
from spacy.tokens import Doc, Span, SpanGroup, Token

from .entities import get_entities, realign_spans
from .invoices import get_invoices
from .items import get_items
from .links import get_fields, get_links
from .order import get_reading_order
from .span_attributes import get_span_boxes, get_span_page, get_span_score
from .spans import align_group
from .storage import LAYOUT_KEY, get_line_index, get_page_number, get_token_box
from .tables import get_tables
from .tags import get_word_index

_EXTENSIONS: list[tuple[type[Doc] | type[Span] | type[Token], str, Callable[[Any], Any]]] = [
    (Doc, "entities", get_entities),
    (Doc, "links", get_links),
    (Doc, "fields", get_fields),
    (Doc, "items", get_items),
    (Doc, "tables", get_tables),
    (Doc, "invoices", get_invoices),
    (Doc, "reading_order", get_reading_order),
    (Span, "boxes", get_span_boxes),
    (Span, "page", get_span_page),
    (Span, "score", get_span_score),
    (Token, "box", get_token_box),
    (Token, "line", get_line_index),
    (Token, "page", get_page_number),
    (Token, "word", get_word_index),
]


def register_extensions() -> None:
    """Register each attribute as `tpp_NAME`, and as `NAME` unless that name is in use."""
    for owner_class, base_name, getter in _EXTENSIONS:
        for name in (f"tpp_{base_name}", base_name):
            if not owner_class.has_extension(name):
                # `force` tolerates another thread that registers the same getter concurrently.
                owner_class.set_extension(name, getter=getter, force=True)


def _encode_span_groups(doc: Doc) -> dict[str, Any]:
    """Return `doc._.tpp_data`: the span groups with the ids and attrs that `Doc.to_json` drops."""
    groups = {key: align_group(group) for key, group in doc.spans.items()}
    ids = {span.id for group in groups.values() for span in group}
    return {
        "groups": {key: base64.b64encode(g.to_bytes()).decode() for key, g in groups.items()},
        "ids": sorted(doc.vocab.strings[key] for key in ids if key in doc.vocab.strings),  # type: ignore[operator]
    }


def _decode_span_groups(doc: Doc, data: dict[str, Any]) -> None:
    for span_id in data["ids"]:
        doc.vocab.strings.add(span_id)
    for key, encoded_group in data["groups"].items():
        doc.spans[key] = SpanGroup(doc).from_bytes(base64.b64decode(encoded_group))
    realign_spans(doc)


# `Doc.from_json` needs this setter before the process has seen any of our Docs.
Doc.set_extension("tpp_data", getter=_encode_span_groups, setter=_decode_span_groups, force=True)


@srsly.msgpack_decoders("spacy_tpp.register_extensions")
def _register_on_load(value: dict, chain: Callable[[dict], Any] | None = None) -> Any:
    """Register the extensions when a layout's span group is deserialized. `value` is unchanged."""
    name = value.get("name")
    if isinstance(name, str) and name == LAYOUT_KEY:
        register_extensions()
    return value if chain is None else chain(value)
