"""Rebuilds a Doc with its tokens in reading order."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc, Span, SpanGroup

from ..geometry.boxes import Bools, Ints
from .entities import (
    TokenPath,
    find_consecutive_runs,
    get_spans_key,
    has_entities,
    read_entities,
    set_keyed_paths,
)
from .inferred_layout import add_whitespace_tokens
from .links import has_links
from .order import require_order, set_order
from .snapshot import Snapshot
from .spans import align_group
from .storage import get_token_offsets
from .text import get_trailing_spaces, get_whitespace_mask, include_whitespace

TOKEN_ATTRIBUTES: list[int | str] = ["NORM", "LEMMA", "POS", "TAG", "MORPH"]


def reorder(doc: Doc) -> Doc:
    """Return a new Doc whose tokens are in reading order, for pipelines that read plain text.

    A line break token follows each line, and a blank line each page. The layout, entities, links,
    tables, tags, lemmas, categories, `ents` and span groups are kept. A span whose tokens are no
    longer adjacent becomes several spans. Sentences, dependencies and `user_data` describe the old
    order and are dropped.

    Args:
        doc: A Doc with a predicted or labelled reading order. It is not modified.

    Returns:
        The reordered Doc.

    Raises:
        TppError: If `doc` has no reading order.
    """
    order = require_order(doc)
    order = order[~get_whitespace_mask(doc)[order]]
    if not len(order):
        return doc.copy()
    new_doc, is_break = _build_doc(doc, order)
    # The old white space tokens have no new index.
    new_indices = np.full(len(doc), -1)
    new_indices[order] = np.flatnonzero(~is_break)
    set_order(new_doc, np.arange(len(new_doc)))

    attributes = new_doc.to_array(TOKEN_ATTRIBUTES)
    attributes[~is_break] = doc.to_array(TOKEN_ATTRIBUTES)[order]
    new_doc.from_array(TOKEN_ATTRIBUTES, attributes)  # type: ignore[arg-type]
    new_doc.cats = dict(doc.cats)

    def remap_tokens(tokens: Iterable[int]) -> list[int]:
        return include_whitespace(
            [i for i in new_indices[list(tokens)].tolist() if i >= 0], is_break
        )

    def remap_spans(spans: Iterable[Span]) -> list[Span]:
        return [
            Span(new_doc, start, end, label=span.label_, kb_id=span.kb_id_, span_id=span.id_)
            for span in spans
            for start, end in find_consecutive_runs(remap_tokens(range(span.start, span.end)))
        ]

    if doc.ents:
        new_doc.set_ents(remap_spans(doc.ents))
    for key, group in doc.spans.items():
        if key not in new_doc.spans:
            spans, attrs = remap_spans(align_group(group)), deepcopy(group.attrs)
            new_doc.spans[key] = SpanGroup(new_doc, name=key, attrs=attrs, spans=spans)
    if has_entities(doc):
        entities, spans_key = read_entities(doc), get_spans_key(doc)
        old_starts, _ = get_token_offsets(doc)
        shifts = get_token_offsets(new_doc)[0][new_indices] - old_starts
        paths = {
            key: _shift_characters(path, old_starts, shifts)._replace(
                tokens=remap_tokens(path.tokens)
            )
            for key, path in entities.paths.items()
        }
        set_keyed_paths(new_doc, paths)
        group = new_doc.spans[spans_key]
        group.attrs = deepcopy(doc.spans[spans_key].attrs) | group.attrs
        if has_links(doc):
            group.attrs["links"] = deepcopy(entities.links)
    return new_doc


def _build_doc(doc: Doc, order: Ints) -> tuple[Doc, Bools]:
    """Return a Doc without entities or an order, and which of its tokens are line breaks."""
    snapshot = Snapshot.from_doc(doc)
    layout = snapshot.layout.select_tokens(order)
    positions = np.flatnonzero(np.diff(layout.lines)) + 1
    is_page_break = layout.page_indices[positions] != layout.page_indices[positions - 1]
    # The two types of break are appended as tokens, which the selection then repeats.
    snapshot = replace(
        snapshot,
        texts=[*snapshot.texts, "\n", "\n\n"],
        spaces=np.append(snapshot.spaces, [False, False]),
        layout=snapshot.layout.select_tokens(np.append(np.arange(len(doc)), [0, 0])),
        paths=None,
        edges=None,
        order=None,
    )
    indices = np.insert(order, positions, len(doc) + is_page_break)
    is_break = indices >= len(doc)
    spaces = np.insert(get_trailing_spaces(doc, order), positions, False)
    spaces &= ~np.append(is_break[1:], True)
    layout = add_whitespace_tokens(layout, is_break)
    reordered = replace(snapshot.select_tokens(indices), spaces=spaces, layout=layout)
    return reordered.to_doc(doc.vocab), is_break


def _shift_characters(path: TokenPath, old_starts: Ints, shifts: Ints) -> TokenPath:
    """Move `path.characters`, given each old token's start offset and change of offset."""
    offsets = np.array([i for start, end in path.characters or () for i in range(start, end)], int)
    if not len(offsets):
        return path
    offsets += shifts[np.searchsorted(old_starts, offsets, "right") - 1]
    return path._replace(characters=find_consecutive_runs(offsets.tolist()))
