"""The public functions that set entities, links and reading order on a Doc."""

from collections import Counter
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from spacy.tokens import Doc, Span, Token

from ..errors import TppError
from .entities import Entity, TokenPath, get_entities, has_entities, set_paths
from .inferred_layout import ensure_layout
from .links import IndexLink, set_index_links
from .order import set_order

TokenSelector = Span | Token | int


def set_entities(
    doc: Doc, entities: Iterable[tuple[str, TokenSelector | Iterable[TokenSelector]]]
) -> list[Entity]:
    """Replace the Doc's entities and remove its links.

    Args:
        doc: The Doc to modify.
        entities: Pairs of a label and the entity's tokens, spans or token indices in reading order.

    Returns:
        `doc._.entities`, in the order of `entities`.

    Raises:
        TppError: If an entity has no label or no token, or a token is repeated or is not in `doc`.
    """
    paths = [TokenPath(label, resolve_indices(doc, selection)) for label, selection in entities]
    check_unique_tokens(doc, [path.tokens for path in paths], "entity")
    ensure_layout(doc)
    set_paths(doc, paths)
    return get_entities(doc)


def set_links(doc: Doc, links: Iterable[tuple[Entity | int, Entity | int]]) -> None:
    """Replace the Doc's links.

    Args:
        doc: A Doc with entities.
        links: `(key, value)` or `(header, key)` pairs, as entities or as indices into
            `doc._.entities`. An empty list labels the Doc as having no links, for training too.

    Raises:
        TppError: If the Doc has no entities, or a link does not join two different ones.
    """
    if not has_entities(doc):
        raise TppError("This Doc has no entities to link. Call spacy_tpp.set_entities first.")
    entity_ids: dict[Entity | int, int] = {}
    for entity in get_entities(doc):
        entity_ids[entity] = entity_ids[entity.id] = entity.id
    edges = []
    for link in links:
        ids = [entity_ids.get(endpoint) for endpoint in link]
        if len(ids) != 2 or ids[0] is None or ids[1] is None or ids[0] == ids[1]:
            raise TppError(
                "A link joins two different entities of doc._.entities, given as Entity objects "
                f"or indices, not {link!r}."
            )
        edges.append(IndexLink(ids[0], ids[1]))
    set_index_links(doc, dict.fromkeys(edges))


def set_reading_order(doc: Doc, order: Iterable[TokenSelector]) -> None:
    """Replace the Doc's reading order.

    Args:
        doc: The Doc to modify.
        order: Tokens, spans or token indices in reading order.

    Raises:
        TppError: If `order` does not contain every token exactly once, page after page.
    """
    set_order(doc, resolve_indices(doc, order))


def check_unique_tokens(doc: Doc, selections: Iterable[Iterable[int]], selection_name: str) -> None:
    """Raise `TppError` if a token index is repeated. The message uses `selection_name`."""
    for index, count in Counter(token for tokens in selections for token in tokens).items():
        if count > 1:
            raise TppError(
                f"Token {index} ({doc[index].text!r}) is given twice. A token belongs to at "
                f"most one {selection_name}."
            )


def resolve_indices(doc: Doc, selection: Any) -> list[int]:
    """Return the token indices of a token, a span, an index or a nested list of those."""
    if isinstance(selection, Token) and selection.doc is doc:
        return [selection.i]
    if isinstance(selection, Integral) and 0 <= int(selection) < len(doc):
        return [int(selection)]
    if isinstance(selection, Iterable) and not isinstance(selection, str | bytes):
        return [index for element in selection for index in resolve_indices(doc, element)]
    raise TppError(
        f"Give tokens, spans or token indices of the Doc that is being labelled, not {selection!r}."
    )
