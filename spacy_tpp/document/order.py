"""Stores the reading order (a total order of tokens) and line successions (a partial order)."""

from collections.abc import Iterable, Sequence

import numpy as np
from spacy.tokens import Doc, Token

from ..errors import TppError
from ..geometry.boxes import Ints
from .storage import get_group_attrs, get_layout, get_token_offsets, has_layout, set_group
from .text import get_whitespace_mask

ORDER_KEY = "tpp_order"
SUCCESSIONS_KEY = "tpp_successions"


def set_order(doc: Doc, order: Sequence[int] | Ints) -> None:
    """Store the token indices in reading order. White space tokens may be omitted.

    Raises:
        TppError: If `order` does not contain every token exactly once, page after page.
    """
    expected_tokens = np.arange(len(doc))
    if len(order) < len(doc):
        expected_tokens = expected_tokens[~get_whitespace_mask(doc)]
    if not np.array_equal(np.sort(order), expected_tokens):
        raise TppError(
            f"A reading order must contain each of the Doc's {len(doc)} tokens exactly once."
        )
    tokens = np.asarray(order, int)
    if has_layout(doc) and (np.diff(get_layout(doc).page_indices[tokens]) < 0).any():
        raise TppError("A reading order must go through the Doc's pages one after another.")
    starts, _ = get_token_offsets(doc)
    set_group(doc, ORDER_KEY, {"offsets": starts[tokens]})


def get_order(doc: Doc, *, onto: Doc | None = None) -> Ints | None:
    """Return the token indices in reading order, or None if no order was predicted or labelled.

    Args:
        doc: The Doc that stores the order.
        onto: A Doc with the same text. If given, the indices refer to its tokens.
    """
    offsets = (get_group_attrs(doc, ORDER_KEY) or {}).get("offsets")
    if offsets is None:
        return None
    if not len(offsets):
        return np.arange(len(doc))
    # A token has the rank of the last stored token that does not start after it.
    ranks = np.argsort(offsets)
    starts, _ = get_token_offsets(onto or doc)
    stored_indices = np.searchsorted(offsets[ranks], starts, "right") - 1
    return np.argsort(ranks[stored_indices.clip(0)], kind="stable")


def require_order(doc: Doc) -> Ints:
    """Return the token indices in reading order, or raise `TppError` if the Doc has no order."""
    if (order := get_order(doc)) is None:
        raise TppError(
            'This Doc has no reading order. Run a pipeline with "token_path_order" on it first.'
        )
    return order


def get_reading_order(doc: Doc) -> list[Token]:
    """Return the value of `doc._.reading_order`."""
    return [doc[index] for index in require_order(doc).tolist()]


def set_successions(doc: Doc, pairs: Iterable[tuple[int, int]] | Ints) -> None:
    """Store pairs of a line's last token and the first token of a line that may follow it."""
    tokens = np.array(list(pairs), int).reshape(-1, 2)
    starts, _ = get_token_offsets(doc)
    set_group(doc, SUCCESSIONS_KEY, {"offsets": starts[tokens]})


def remove_successions(doc: Doc) -> None:
    """Remove the Doc's line successions, if it has any."""
    doc.spans.pop(SUCCESSIONS_KEY, None)


def get_successions(doc: Doc, *, onto: Doc | None = None) -> Ints | None:
    """Return token indices of shape (pairs, 2), or None if the Doc has no line successions.

    Args:
        doc: The Doc that stores the successions.
        onto: A Doc with the same text. If given, the indices refer to its tokens.
    """
    offsets = (get_group_attrs(doc, SUCCESSIONS_KEY) or {}).get("offsets")
    if offsets is None:
        return None
    starts, _ = get_token_offsets(onto or doc)
    return np.searchsorted(starts, offsets, "right") - 1
