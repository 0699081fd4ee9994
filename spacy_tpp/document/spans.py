"""Span groups that stay correct when tokens are merged or split.

spaCy does not update the token indices of a span group on retokenization, but the character
offsets of its spans stay valid, so the indices are derived from those on each read.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from .storage import get_token_offsets


class SpanColumns(NamedTuple):
    """The spans of a group as parallel lists.

    Attributes:
        keys: Each span's `id_`. A span without one gets a key from its label and offsets.
        labels: Each span's label.
        starts: The index of the first current token that each span overlaps.
        ends: The index after the last such token.
        start_chars: Each span's stored start offset.
        end_chars: Each span's stored end offset.
    """

    keys: list[str]
    labels: list[str]
    starts: list[int]
    ends: list[int]
    start_chars: list[int]
    end_chars: list[int]


class AlignedSpanGroup(SpanGroup):
    """A span group that is read, copied and saved as aligned with its Doc's current tokens."""

    def __iter__(self) -> Iterator[Span]:
        return iter(_get_stored_spans(align_group(self)))

    def __getitem__(self, index: int) -> Span:
        with suppress(IndexError):
            if _is_aligned(span := super().__getitem__(index)):
                return span
        return SpanGroup.__getitem__(align_group(self), index)

    def __delitem__(self, index: int) -> None:
        # spaCy's method removes the span before `index`, and only `from_bytes` can shorten a group.
        group = align_group(self)
        spans = list(group)
        del spans[index]
        self.from_bytes(
            SpanGroup(self.doc, name=self.name, attrs=group.attrs, spans=spans).to_bytes()
        )

    def to_bytes(self) -> bytes:
        return SpanGroup.to_bytes(align_group(self))

    def copy(self, doc: Doc | None = None) -> SpanGroup:
        group = SpanGroup.copy(align_group(self), doc)
        return AlignedSpanGroup(group.doc, name=group.name, attrs=group.attrs, spans=list(group))


def read_spans(group: SpanGroup) -> SpanColumns:
    """Return the spans of `group`, with the token indices that their offsets now correspond to."""
    spans = _get_stored_spans(group)
    start_chars = [span.start_char for span in spans]
    end_chars = [span.end_char for span in spans]
    token_starts, token_ends = get_token_offsets(group.doc)
    return SpanColumns(
        [_get_span_key(span) for span in spans],
        [span.label_ for span in spans],
        np.searchsorted(token_ends, start_chars, "right").tolist(),
        np.searchsorted(token_starts, end_chars).tolist(),
        start_chars,
        end_chars,
    )


def align_group(group: SpanGroup) -> SpanGroup:
    """Return `group` if it is aligned, or else a copy whose spans cover whole current tokens."""
    doc = group.doc
    if all(span.doc is doc and _is_aligned(span) for span in _get_stored_spans(group)):
        return group
    columns = read_spans(group)
    spans = [
        Span(doc, start, max(start, end), label, span_id=key)
        for key, label, start, end, _, _ in zip(*columns, strict=True)
    ]
    # The recorded extents grow with their spans, or the spans would count as edited.
    attrs = deepcopy(group.attrs)
    token_starts, token_ends = get_token_offsets(doc)
    for extents in attrs.get("extents", {}).values():
        for extent in extents:
            extent[1] = int(token_starts[token_ends.searchsorted(np.int32(extent[1]), "right")])
            extent[2] = int(token_ends[token_starts.searchsorted(np.int32(extent[2])) - 1])
    return AlignedSpanGroup(doc, name=group.name, attrs=attrs, spans=spans)


def replace_ents(doc: Doc, previous_spans: Iterable[Span], spans: list[Span]) -> None:
    """Add `spans` to `doc.ents`, in place of `previous_spans` and of the ents that they overlap."""
    previous_keys = {(span.start, span.end, span.label) for span in previous_spans}
    tokens = {token for span in spans for token in range(span.start, span.end)}
    other_ents = [
        ent
        for ent in doc.ents
        if (ent.start, ent.end, ent.label) not in previous_keys
        and tokens.isdisjoint(range(ent.start, ent.end))
    ]
    doc.set_ents([*other_ents, *filter_spans(spans)])


def _get_stored_spans(group: SpanGroup) -> list[Span]:
    """Return the spans with their stored token indices, which may be outdated."""
    try:
        return [SpanGroup.__getitem__(group, index) for index in range(len(group))]
    except IndexError:
        # After a merge, a span can end past the last token, and spaCy then refuses to construct
        # it. A copy of the group on a Doc with one token per character has no such span.
        doc = group.doc
        padded_doc = Doc(doc.vocab, words=[doc[0].text] * len(doc.text))
        return list(SpanGroup(padded_doc).from_bytes(SpanGroup.to_bytes(group)))


def _is_aligned(span: Span) -> bool:
    if not len(span):
        return True
    first, last = span[0], span[-1]
    return (first.idx, last.idx + len(last)) == (span.start_char, span.end_char)


def _get_span_key(span: Span) -> str:
    try:
        return span.id_ or f"{span.label_}@{span.start_char}-{span.end_char}"
    except KeyError:
        # The id was set as an integer that is not in the string store.
        return str(span.id)
