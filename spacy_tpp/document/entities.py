"""Entities as token paths, stored as the spans of `doc.spans["tpp"]` or of another `spans_key`.

The spans of one entity share an `id_`, which is the entity's key in the group's attrs:

- `scores`: Each entity's score.
- `exact`: The label and character ranges of gold entities that tokens cannot represent.
- `links`: `[head_key, tail_key, score]` for each link.
- `extents`: The label and character offsets of each entity's spans when the attrs were written.
  If a user edits an entity's spans, its score, character ranges and links no longer apply.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span, Token

from ..errors import TppError
from ..geometry.boxes import Box, Floats, Ints, concatenate_ranges, enclose_runs
from .spans import AlignedSpanGroup, align_group, read_spans, replace_ents
from .storage import get_group_attrs, get_page_number, get_token_layout_attrs, set_group

SPANS_KEY = "tpp"
# An empty group whose attrs hold `spans_key` and `set_ents`, if they differ from the defaults.
SETTINGS_KEY = "tpp_settings"
_DEFAULT_SETTINGS: dict[str, Any] = {"spans_key": SPANS_KEY, "set_ents": False}


class TokenPath(NamedTuple):
    """An entity as token indices.

    Attributes:
        label: The entity type.
        tokens: The token indices in reading order.
        score: The confidence, from 0 to 1.
        characters: For a gold entity that starts or ends inside a token, its `(start, end)`
            offsets in `doc.text`, on which it is scored. `tokens` is then the closest match, and
            may be empty.
    """

    label: str
    tokens: Sequence[int]
    score: float = 1.0
    characters: Sequence[tuple[int, int]] | None = None


@dataclass(frozen=True)
class Entity:
    """A labelled sequence of tokens, which need not be contiguous in the Doc.

    Attributes:
        id: The entity's index in `doc._.entities`.
        label: The entity type.
        spans: Its contiguous fragments, in reading order.
        score: The model's confidence, from 0 to 1. It is 1 for entities that the user set.
    """

    id: int
    label: str
    spans: tuple[Span, ...] = field(hash=False)
    score: float

    @cached_property
    def text(self) -> str:
        """The words of the fragments, joined by spaces."""
        return " ".join([word for span in self.spans for word in span.text.split()])

    @property
    def tokens(self) -> list[Token]:
        """The tokens, in reading order and without white space."""
        return [token for span in self.spans for token in span if not token.text.isspace()]

    @property
    def page(self) -> int:
        """The number of the first token's page, from 1."""
        return get_page_number(self.spans[0][0])

    @property
    def boxes(self) -> list[Box]:
        """One box per line of each fragment, in reading order and in the page's units."""
        attrs = get_token_layout_attrs(*(span[end] for span in self.spans for end in (0, -1)))
        return compute_entity_boxes([self], attrs["boxes"], attrs["lines"])[0]

    def __repr__(self) -> str:
        return f"Entity({self.label!r}, {self.text!r}, score={self.score:.2f})"


class StoredEntities(NamedTuple):
    """The content of `doc.spans["tpp"]`, adjusted for edited spans and for retokenization.

    Attributes:
        paths: The entities by key. Gold entities without tokens come last.
        links: `[head_key, tail_key, score]` for each link that still applies.
        extents: The current value of the `extents` attr.
    """

    paths: dict[str, TokenPath]
    links: list[list[Any]]
    extents: dict[str, list[list[Any]]]


def get_spans_key(doc: Doc) -> str:
    """Return the key of the span group that holds `doc._.entities`."""
    return _get_settings(doc)["spans_key"]


def set_spans_key(doc: Doc, key: str, *, set_ents: bool = False) -> None:
    """Select the span group of `doc._.entities`, and whether `set_paths` also sets `doc.ents`."""
    settings = {"spans_key": key, "set_ents": set_ents}
    if not settings.items() <= _get_settings(doc).items():
        set_group(doc, SETTINGS_KEY, settings)


def _get_settings(doc: Doc) -> dict[str, Any]:
    return get_group_attrs(doc, SETTINGS_KEY) or _DEFAULT_SETTINGS


def has_entities(doc: Doc) -> bool:
    """Return whether entities were predicted or labelled, even if there are none."""
    return get_spans_key(doc) in doc.spans


def get_paths(doc: Doc) -> list[TokenPath]:
    """Return the Doc's entities as token paths."""
    return list(read_entities(doc).paths.values())


def get_entities(doc: Doc) -> list[Entity]:
    """Return the value of `doc._.entities`."""
    return build_entities(doc, read_entities(doc).paths)


def set_paths(doc: Doc, paths: Sequence[TokenPath]) -> None:
    """Replace the Doc's entities and remove its links.

    Raises:
        TppError: If a path has no label, no content or a token index outside the Doc.
    """
    token_count = len(doc)
    for path in paths:
        if len(path.tokens):
            is_valid = min(path.tokens) >= 0 and max(path.tokens) < token_count
        else:
            is_valid = bool(path.characters)
        if not (path.label and is_valid):
            raise _create_empty_entity_error(path.label)
    set_keyed_paths(doc, {str(index): path for index, path in enumerate(paths)})


def set_keyed_paths(doc: Doc, paths_by_key: dict[str, TokenPath]) -> None:
    """Replace the Doc's entities by valid paths, whose keys become the ids of their spans."""
    all_spans = []
    extents = {}
    for key, path in paths_by_key.items():
        spans = build_spans(doc, key, path)
        extents[key] = [[span.label_, span.start_char, span.end_char] for span in spans]
        all_spans += spans
    attrs = {**_encode_paths(paths_by_key), "extents": extents}
    spans_key = get_spans_key(doc)
    if _get_settings(doc)["set_ents"]:
        replace_ents(doc, doc.spans.get(spans_key, ()), all_spans)
    set_group(doc, spans_key, attrs, all_spans, group_class=AlignedSpanGroup)


def set_path_group(doc: Doc, key: str, attrs: dict[str, Any], paths: Iterable[TokenPath]) -> None:
    """Store the labels and tokens of `paths` in the span group `key`, apart from the entities."""
    spans = [
        span for index, path in enumerate(paths) for span in build_spans(doc, str(index), path)
    ]
    set_group(doc, key, attrs, spans, group_class=AlignedSpanGroup)


def read_path_group(doc: Doc, key: str) -> list[TokenPath]:
    """Return the paths that `set_path_group` stored."""
    tokens: dict[tuple[str, str], list[int]] = {}
    for path_key, label, start, end, _, _ in zip(*read_spans(doc.spans[key]), strict=True):
        tokens.setdefault((path_key, label), []).extend(range(start, end))
    return [TokenPath(label, indices) for (_, label), indices in tokens.items()]


def realign_spans(doc: Doc) -> None:
    """Restore the span group of the entities of a deserialized Doc.

    spaCy deserializes plain span groups, which do not follow merged or split tokens, and in which
    `del` removes the wrong span. Call this function after retokenizing such a Doc, and before
    deleting one of its spans. The `._.` attributes are correct without it.

    Args:
        doc: The Doc, which is modified in place.
    """
    if has_entities(doc):
        key = get_spans_key(doc)
        group = align_group(doc.spans[key])
        doc.spans[key] = AlignedSpanGroup(doc, name=key, attrs=group.attrs, spans=list(group))


def read_entities(doc: Doc, spans_key: str | None = None) -> StoredEntities:
    """Read the entities without modifying the Doc. A span without an id is a separate entity."""
    spans_key = spans_key or get_spans_key(doc)
    attrs = get_group_attrs(doc, spans_key)
    if attrs is None:
        return StoredEntities({}, [], {})
    spans = zip(*read_spans(doc.spans[spans_key]), strict=True)
    labels: dict[str, str] = {}
    tokens: dict[str, list[int]] = {}
    extents: dict[str, list[list[Any]]] = {}
    for key, label, start, end, start_char, end_char in spans:
        if not label or start >= end:
            raise _create_empty_entity_error(label)
        if labels.setdefault(key, label) != label:
            raise TppError(
                f"The spans with the id {key!r} in doc.spans[{spans_key!r}] form one entity, but "
                f"are labelled both {labels[key]!r} and {label!r}. Give them one label, or "
                "different ids."
            )
        if key in tokens:
            tokens[key] += range(start, end)
            extents[key].append([label, start_char, end_char])
        else:
            tokens[key] = list(range(start, end))
            extents[key] = [[label, start_char, end_char]]

    edited_keys = {
        key for key, extent in attrs.get("extents", {}).items() if extent != extents.get(key, [])
    }
    scores = {
        key: score for key, score in attrs.get("scores", {}).items() if key not in edited_keys
    }
    paths = {}
    for key, indices in tokens.items():
        # Merging tokens can make two fragments overlap.
        unique_indices = list(dict.fromkeys(indices)) if len(extents[key]) > 1 else indices
        paths[key] = TokenPath(labels[key], unique_indices, scores.get(key, 1.0))
    for key, (label, offsets) in attrs.get("exact", {}).items():
        if key not in edited_keys:
            path = paths.get(key, TokenPath(label, [], scores.get(key, 1.0)))
            paths[key] = path._replace(characters=[(start, end) for start, end in offsets])
    valid_keys = paths.keys() - edited_keys
    links = [
        link for link in attrs.get("links", ()) if link[0] in valid_keys and link[1] in valid_keys
    ]
    return StoredEntities(paths, links, extents)


def set_link_keys(doc: Doc, entities: StoredEntities, links: list[list[Any]]) -> None:
    """Store `[head_key, tail_key, score]` links between the Doc's current `entities`."""
    # Recording the spans as they are now keeps earlier edits from invalidating the new links.
    attrs = doc.spans[get_spans_key(doc)].attrs
    attrs.update(_encode_paths(entities.paths), extents=entities.extents, links=links)


def build_entities(doc: Doc, paths: dict[str, TokenPath]) -> list[Entity]:
    """Return an `Entity` for each path that has tokens. Its id is the path's index."""
    return [
        Entity(index, path.label, tuple(build_spans(doc, key, path)), path.score)
        for index, (key, path) in enumerate(paths.items())
        if path.tokens
    ]


def build_spans(doc: Doc, key: str, path: TokenPath) -> list[Span]:
    """Return one span with the id `key` for each contiguous fragment of `path`."""
    return [
        Span(doc, start, end, path.label, span_id=key)
        for start, end in find_consecutive_runs(path.tokens)
    ]


def compute_entity_boxes(
    entities: Sequence[Entity], token_boxes: Floats, token_lines: Ints
) -> list[list[Box]]:
    """Return `Entity.boxes` for all `entities` in one pass, given the Doc's layout arrays."""
    if not entities:
        return []
    starts, ends = np.array([(s.start, s.end) for entity in entities for s in entity.spans]).T
    lengths = ends - starts
    tokens = concatenate_ranges(starts, lengths)
    span_starts = np.cumsum(lengths) - lengths
    is_box_start = np.diff(token_lines[tokens], prepend=-1) != 0
    is_box_start[span_starts] = True
    boxes = map(tuple, enclose_runs(token_boxes[tokens], np.flatnonzero(is_box_start)).tolist())
    span_box_counts = iter(np.add.reduceat(is_box_start, span_starts, dtype=int).tolist())
    box_counts = [sum(islice(span_box_counts, len(entity.spans))) for entity in entities]
    return [list(islice(boxes, count)) for count in box_counts]


def find_consecutive_runs(indices: Iterable[int]) -> list[tuple[int, int]]:
    """Return the start and the exclusive end of each run of consecutive indices."""
    starts: list[int] = []
    ends: list[int] = []
    for index in indices:
        if ends and ends[-1] == index:
            ends[-1] = index + 1
        else:
            starts.append(index)
            ends.append(index + 1)
    return list(zip(starts, ends, strict=True))


def split_by_line(tokens: Iterable[int], token_lines: Ints) -> list[list[int]]:
    """Split `tokens` into runs of consecutive indices that are on one line."""
    return [
        list(run)
        for start, end in find_consecutive_runs(tokens)
        for _, run in groupby(range(start, end), lambda token: token_lines[token])
    ]


def _encode_paths(paths: dict[str, TokenPath]) -> dict[str, Any]:
    return {
        "scores": {key: float(path.score) for key, path in paths.items()},
        "exact": {
            key: [path.label, [[int(start), int(end)] for start, end in path.characters]]
            for key, path in paths.items()
            if path.characters
        },
    }


def _create_empty_entity_error(label: str) -> TppError:
    return TppError(f"An entity ({label!r}) must have a label and at least one token of the Doc.")
