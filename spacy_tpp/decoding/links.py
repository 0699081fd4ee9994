"""Decode link logits into links between entity ids."""

import numpy as np

from ..document.links import IndexLink
from ..geometry.boxes import Floats, Ints
from .confidence import compute_sigmoid


def decode_links(
    head_ids: Ints, tail_ids: Ints, logits: Floats, min_probability: float
) -> list[IndexLink]:
    """Return the candidate links above `min_probability`, except from an entity to itself."""
    scores = compute_sigmoid(logits)
    selected = np.flatnonzero((scores > min_probability) & (head_ids != tail_ids))
    columns = (values[selected].tolist() for values in (head_ids, tail_ids, scores))
    return list(map(IndexLink, *columns))
