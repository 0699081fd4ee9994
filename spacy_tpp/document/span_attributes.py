"""The getters of `span._.score`, `span._.page` and `span._.boxes`."""

from spacy.tokens import Span

from ..geometry.boxes import Box
from .entities import Entity
from .storage import get_page_number


def get_span_score(span: Span) -> float | None:
    """Return the score of the entity that `span` is a fragment of, or None for any other span."""
    for group in span.doc.spans.values():
        for label, start, end in group.attrs.get("extents", {}).get(span.id_, ()):
            # The fragment has grown if its tokens were merged with others.
            fragment = span.doc.char_span(start, end, alignment_mode="expand")
            if fragment and (label, fragment.start, fragment.end) == (
                span.label_,
                span.start,
                span.end,
            ):
                return group.attrs["scores"][span.id_]
    return None


def get_span_page(span: Span) -> int | None:
    """Return the number of the first token's page, or None if the span is empty."""
    return get_page_number(span[0]) if len(span) else None


def get_span_boxes(span: Span) -> list[Box]:
    """Return one box for each line of the span."""
    return Entity(0, span.label_, (span,), 1.0).boxes if len(span) else []
