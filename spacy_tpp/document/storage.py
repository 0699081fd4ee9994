"""Stores data on a Doc so that DocBin, `to_bytes`, pickle and worker processes preserve it.

The data is in the `attrs` of span groups, because a default DocBin drops `user_data`. Positions
are character offsets, which stay valid when tokens are merged or split.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc, Span, SpanGroup, Token

from ..errors import TppError
from ..geometry.boxes import Box, Ints, concatenate_ranges, enclose_runs
from .layout import Layout, PageInfo

FORMAT_VERSION = 1
LAYOUT_KEY = "tpp_layout"
# The fields of `Layout` that are stored only if they have content.
_OPTIONAL_ARRAYS = ("styles", "ruling_lines", "fills")

# For each retokenized Doc, its stored layout attrs and their realigned version. Without this cache,
# reading every token's box would take quadratic time. Entries are never modified, only replaced in
# one assignment, so concurrent readers need no lock.
_realigned_layouts: WeakKeyDictionary[Doc, tuple[dict[str, Any], dict[str, Any]]] = (
    WeakKeyDictionary()
)
# The Docs with real boxes, by the id of their `user_hooks`. `Span.as_doc` shares that dict with the
# new Doc, which is the only way to tell its result from plain text.
_docs_by_hooks_id: WeakValueDictionary[int, Doc] = WeakValueDictionary()


def set_group(
    doc: Doc,
    key: str,
    attrs: dict[str, Any],
    spans: Iterable[Span] = (),
    *,
    group_class: type[SpanGroup] = SpanGroup,
) -> None:
    """Replace the span group `key`, and record the format version in its attrs."""
    # Imported here because the extension getters depend on this module.
    from .extensions import register_extensions

    register_extensions()
    doc.spans[key] = group_class(
        doc, name=key, spans=list(spans), attrs={"version": FORMAT_VERSION, **attrs}
    )


def get_group_attrs(doc: Doc, key: str) -> dict[str, Any] | None:
    """Return the attrs of the span group `key`, or None if the Doc has no such group.

    Raises:
        TppError: If a newer release stored the group, or spaCy dropped the attrs of the Doc.
    """
    if LAYOUT_KEY in doc.spans and not doc.spans[LAYOUT_KEY].attrs:
        raise TppError(
            f"The Doc that starts with {doc[:6].text!r} has lost its layout, links and entity ids, "
            'which Doc.to_json and Doc.from_docs drop. Use doc.to_json(underscore=["tpp_data"]) or '
            "a DocBin to save a Doc, and one spacy_tpp.read call for all the pages of a Doc."
        )
    if key not in doc.spans:
        return None
    attrs = doc.spans[key].attrs
    if (version := attrs.get("version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise TppError(
            f"This Doc was saved in format version {version}, and this release of spacy-tpp "
            f"reads up to version {FORMAT_VERSION}. Upgrade spacy-tpp."
        )
    return attrs


def get_token_offsets(doc: Doc) -> tuple[Ints, Ints]:
    """Return the start offset and the exclusive end offset of each token in `doc.text`."""
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int32).reshape(-1, 2).T
    return starts, starts + lengths


def set_layout(doc: Doc, layout: Layout) -> None:
    """Store `layout`, which must have one row for each of the Doc's current tokens."""
    set_group(doc, LAYOUT_KEY, _encode_layout(doc, layout))
    if not layout.is_inferred:
        _docs_by_hooks_id[id(doc.user_hooks)] = doc


def reject_sliced_doc(doc: Doc) -> None:
    """Raise `TppError` if `doc` is the `Span.as_doc` of a Doc with boxes that is still in use."""
    source_doc = _docs_by_hooks_id.get(id(doc.user_hooks), doc)
    if source_doc is not doc and source_doc.user_hooks is doc.user_hooks:
        raise TppError(
            f"The Doc that starts with {doc[:6].text!r} has lost its layout, which Span.as_doc "
            "drops. Use the Span itself, select pages with spacy_tpp.read(..., pages=...), or "
            "pass span.text to process it as plain text."
        )


def has_layout(doc: Doc) -> bool:
    """Return whether the Doc has a stored layout."""
    return get_group_attrs(doc, LAYOUT_KEY) is not None


def get_layout(doc: Doc) -> Layout:
    """Return the page sizes and the box, line and page of each token.

    Args:
        doc: A Doc from `spacy_tpp.read` or a pipeline. It may have been retokenized since.

    Returns:
        The layout of the Doc's current tokens. Its arrays are shared, so do not modify them.

    Raises:
        TppError: If the Doc has no layout, or its text no longer matches the layout.
    """
    return _decode_layout(get_layout_attrs(doc))


def get_layout_attrs(doc: Doc) -> dict[str, Any]:
    """Return the layout of the Doc's current tokens in its stored form.

    The same object is returned until the layout or the tokenization changes.
    """
    attrs = _get_cached_attrs(doc)
    if not attrs.get("is_inferred"):
        # A deserialized Doc has not passed through `set_layout`.
        _docs_by_hooks_id[id(doc.user_hooks)] = doc
    if not np.array_equal(attrs["offsets"], get_token_offsets(doc)):
        stored_attrs = doc.spans[LAYOUT_KEY].attrs
        attrs = _encode_layout(doc, _realign_layout(doc, stored_attrs))
        _realigned_layouts[doc] = (stored_attrs, attrs)
    return attrs


def get_token_layout_attrs(*tokens: Token) -> dict[str, Any]:
    """Return the layout attrs in time independent of the Doc's length, valid for `tokens` only."""
    doc = tokens[0].doc
    attrs = _get_cached_attrs(doc)
    is_aligned = len(attrs["lines"]) == len(doc) and all(
        attrs["offsets"][:, token.i].tolist() == [token.idx, token.idx + len(token)]
        for token in tokens
    )
    return attrs if is_aligned else get_layout_attrs(doc)


def get_token_box(token: Token) -> Box:
    """Return the token's box on the page as displayed."""
    return tuple(get_token_layout_attrs(token)["boxes"][token.i].tolist())


def get_line_index(token: Token) -> int:
    """Return the index of the token's line in its Doc."""
    return int(get_token_layout_attrs(token)["lines"][token.i])


def get_page_number(token: Token) -> int:
    """Return the number of the token's page, from 1."""
    attrs = get_token_layout_attrs(token)
    return int(attrs["pages"][attrs["page_indices"][token.i], 0])


def _get_cached_attrs(doc: Doc) -> dict[str, Any]:
    """Return the most recent realignment of the stored layout, or else the stored layout."""
    if (stored_attrs := get_group_attrs(doc, LAYOUT_KEY)) is None:
        reject_sliced_doc(doc)
        raise TppError(
            f"The Doc that starts with {doc[:6].text!r} has no layout. Make it with "
            "spacy_tpp.read(file, nlp.vocab), or run a spacy-tpp component on it."
        )
    source_attrs, realigned_attrs = _realigned_layouts.get(doc, (stored_attrs, stored_attrs))
    return realigned_attrs if source_attrs is stored_attrs else stored_attrs


def _encode_layout(doc: Doc, layout: Layout) -> dict[str, Any]:
    return {
        "source": layout.source,
        "pages": np.array(layout.pages, float).reshape(-1, 4),
        "offsets": np.stack(get_token_offsets(doc)),
        "boxes": layout.boxes.astype(np.float32),
        "lines": layout.lines.astype(np.int32),
        "page_indices": layout.page_indices.astype(np.int32),
        "words": None if layout.words is None else layout.words.astype(np.int32),
        "word_count": layout.word_count,
        "is_inferred": layout.is_inferred,
        **{
            name: array.astype(np.float32)
            for name in _OPTIONAL_ARRAYS
            if (array := getattr(layout, name)) is not None and len(array)
        },
    }


def _decode_layout(attrs: dict[str, Any]) -> Layout:
    pages = [
        PageInfo(int(number), width, height, angle)
        for number, width, height, angle in attrs["pages"].tolist()
    ]
    names = (*_OPTIONAL_ARRAYS, "words", "word_count", "is_inferred")
    fields = {name: attrs[name] for name in names if name in attrs}
    return Layout(
        attrs["source"], pages, attrs["boxes"], attrs["lines"], attrs["page_indices"], **fields
    )


def _realign_layout(doc: Doc, attrs: dict[str, Any]) -> Layout:
    """Give a merged token the bounding box of its parts, and divide a split token's box."""
    old_layout = _decode_layout(attrs)
    old_starts, old_ends = attrs["offsets"]
    starts, ends = get_token_offsets(doc)
    if not len(old_ends) or not len(ends) or old_ends[-1] != ends[-1]:
        raise TppError(
            f"The text of the Doc that starts with {doc[:6].text!r} does not match its layout."
        )
    first_indices = np.searchsorted(old_starts, starts, "right") - 1
    part_counts = np.searchsorted(old_starts, ends) - first_indices
    # One part for each pair of an old token and a new token that overlap.
    old_indices = concatenate_ranges(first_indices, part_counts)
    new_indices = np.repeat(np.arange(len(doc)), part_counts)
    relative_offsets = np.stack([starts, ends], 1)[new_indices] - old_starts[old_indices, None]
    fractions = (relative_offsets / (old_ends - old_starts)[old_indices, None]).clip(0, 1)
    boxes = old_layout.boxes[old_indices]
    boxes[:, [0, 2]] = boxes[:, [0]] + fractions * (boxes[:, [2]] - boxes[:, [0]])
    boxes = enclose_runs(boxes, np.cumsum(part_counts) - part_counts)
    return replace(old_layout.select_tokens(first_indices), boxes=boxes)
