"""Decode BIO tags, numbered as in `features.bio`, into entities."""

from collections.abc import Sequence

import numpy as np

from ..document.entities import TokenPath
from ..features.pages import PageFeatures
from ..geometry.boxes import Floats, Ints
from .confidence import compute_sigmoid


def decode_tags(tags: Ints) -> list[tuple[int, int, int]]:
    """Return `(label_id, start, end)` of each entity. As in CoNLL scoring, a stray I begins one."""
    label_ids = (tags - 1) // 2
    starts = np.flatnonzero((tags % 2 == 1) | (np.diff(label_ids, prepend=-2) != 0)).tolist()
    return [
        (int(label_ids[start]), start, end)
        for start, end in zip(starts, [*starts[1:], len(tags)], strict=False)
        if tags[start]
    ]


def decode_bio_entities(
    page: PageFeatures, labels: Sequence[str], logits: Floats
) -> list[TokenPath]:
    """Decode (tokens, tags) `logits` in the token order of the Doc.

    A tag's score is its probability against the second best tag. That is at least 0.5, as for an
    edge of a grid, so the component's default threshold keeps every entity.
    """
    order = np.argsort(page.token_indices)
    second_best, best = np.sort(logits[order], 1)[:, -2:].T
    scores = compute_sigmoid(best - second_best)
    return [
        TokenPath(labels[label_id], order[start:end].tolist(), float(scores[start:end].min()))
        for label_id, start, end in decode_tags(logits[order].argmax(1))
    ]
