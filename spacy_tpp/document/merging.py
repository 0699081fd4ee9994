"""Replaces the fine tokens of `spacy_tpp.read` by the tokens of a language."""

from collections.abc import Iterable
from copy import deepcopy

import numpy as np
from spacy.attrs import NORM, SENT_START
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..geometry.boxes import Ints, find_run_starts
from .entities import find_consecutive_runs
from .grids import get_grids
from .order import get_order
from .reordering import TOKEN_ATTRIBUTES
from .spans import align_group
from .storage import get_layout, get_token_offsets, has_layout, set_layout


def merge_tokens(doc: Doc, nlp: Language) -> Doc:
    """Return a Doc with the tokens of `nlp`, split where an annotation ends inside one.

    The result is a new Doc, because spaCy's retokenizer takes linear time for each split and adds
    each merged token to the vocabulary's vectors. Dependencies are dropped, and so are the tags and
    lemmas of the tokens that change. A Doc from plain text is returned as it is.
    """
    if not len(doc) or not has_layout(doc) or get_layout(doc).is_inferred:
        return doc
    text = doc.text
    language_doc = nlp.tokenizer(text)
    old_starts, _ = get_token_offsets(doc)
    starts = np.union1d(get_token_offsets(language_doc)[0], old_starts[_find_boundaries(doc)])
    parts = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    spaces = [part.endswith(" ") and not part.isspace() for part in parts]
    words = [part[:-1] if space else part for part, space in zip(parts, spaces, strict=True)]
    merged = Doc(doc.vocab, words=words, spaces=spaces, user_data=dict(doc.user_data))
    _copy_token_attributes(doc, merged, TOKEN_ATTRIBUTES)
    _copy_token_attributes(language_doc, merged, [NORM])

    first_parts = np.searchsorted(old_starts, starts, "right") - 1
    if doc.has_annotation(SENT_START):
        is_start = starts == old_starts[first_parts]
        values = np.where(is_start, doc.to_array(SENT_START).astype(int)[first_parts], -1)
        merged.from_array([SENT_START], values.astype(np.uint64))  # type: ignore[arg-type]
    if doc.tensor.size:
        merged.tensor = doc.tensor[first_parts]
    # `Language.pipe` keeps the context of `as_tuples` on the Doc.
    merged.cats, merged._context = dict(doc.cats), doc._context  # type: ignore[attr-defined]

    new_indices = np.searchsorted(starts, np.append(old_starts, [len(text)])).tolist()

    def remap_spans(spans: Iterable[Span]) -> list[Span]:
        return [
            Span(
                merged, new_indices[s.start], new_indices[s.end], s.label, None, None, s.kb_id, s.id
            )
            for s in spans
        ]

    if doc.has_annotation("ENT_IOB"):
        merged.set_ents(remap_spans(doc.ents))
    # Our attrs hold character offsets, and the text is unchanged.
    for key, group in doc.spans.items():
        aligned = align_group(group)
        spans, attrs = remap_spans(aligned), deepcopy(aligned.attrs)
        merged.spans[key] = type(aligned)(merged, name=key, attrs=attrs, spans=spans)
    set_layout(merged, get_layout(merged))
    return merged


def _find_boundaries(doc: Doc) -> Ints:
    """Return the indices at which a line, span, cell, sentence or ordered run starts or ends."""
    spans = [*doc.ents, *(span for group in doc.spans.values() for span in align_group(group))]
    runs = [(span.start, span.end) for span in spans]
    for grid in get_grids(doc):
        for tokens in (grid.title or (), *(cell.tokens for cell in grid.cells)):
            runs += find_consecutive_runs(tokens)
    if (order := get_order(doc)) is not None:
        runs += find_consecutive_runs(order.tolist())
    boundaries = np.concatenate(
        [
            np.array(runs, int).ravel(),
            find_run_starts(get_layout(doc).lines),
            np.flatnonzero(doc.to_array(SENT_START) == 1),
        ]
    )
    return boundaries[boundaries < len(doc)]


def _copy_token_attributes(source: Doc, target: Doc, attributes: list[int | str]) -> None:
    """Copy `attributes` to each token of `target` that `source` also has. The texts are equal."""
    source_offsets, offsets = (np.stack(get_token_offsets(doc), 1) for doc in (source, target))
    indices = np.searchsorted(source_offsets[:, 0], offsets[:, 0], "right") - 1
    is_equal = (source_offsets[indices] == offsets).all(1)
    values = target.to_array(attributes)
    values[is_equal] = source.to_array(attributes)[indices[is_equal]]
    target.from_array(attributes, values)  # type: ignore[arg-type]
