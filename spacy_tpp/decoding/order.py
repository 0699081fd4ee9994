"""Decode the scores of `OrderHead` into a reading order."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..features.collation import compute_offsets
from ..features.graphs import StepLogProbs
from ..features.labels import OrderLabels
from ..features.order import LineBatch
from ..features.pages import PageFeatures
from ..geometry.boxes import Floats, Ints, concatenate_ranges
from .confidence import compute_sigmoid
from .paths import compute_edge_gains, find_best_paths
from .sorting import Comparator, sort_groups

# One wrong step can misplace a whole column, so only steps this probable chain two lines.
_CHAIN_THRESHOLD = 0.9
_SUCCESSION_THRESHOLD = 0.45


def decode_order(
    pages: Sequence[PageFeatures],
    lines: LineBatch,
    steps: StepLogProbs,
    succession_logits: Floats | None,
    compare_lines: Comparator,
) -> list[OrderLabels]:
    """Chain lines by their confident steps, and sort each page's chains with `compare_lines`.

    Returns:
        For each page its token order, and its line successions if `succession_logits` is given.
    """
    first_tokens, last_tokens = lines.nodes.first_tokens, lines.nodes.last_tokens
    sources, targets = lines.edges
    is_confident = steps.successor + steps.predecessor > 2 * np.log(_CHAIN_THRESHOLD)
    gains = np.where(is_confident, compute_edge_gains(lines.edges, steps), 0)
    chains = find_best_paths(len(first_tokens), sources, targets, gains)
    first_lines = np.array([chain[0] for chain in chains])
    last_lines = np.array([chain[-1] for chain in chains])

    def compare_chains(left: Ints, right: Ints) -> Floats:
        """Average the comparison of the chains' first lines and that of their last lines."""
        left_lines = np.append(first_lines[left], last_lines[left])
        right_lines = np.append(first_lines[right], last_lines[right])
        return compare_lines(left_lines, right_lines).reshape(2, -1).mean(0)

    token_offsets = compute_offsets(pages)
    page_starts = np.searchsorted(first_tokens[first_lines], token_offsets[1:-1])
    chain_order = sort_groups(np.split(np.arange(len(chains)), page_starts), compare_chains)
    line_order = [line for chain in chain_order for line in chains[chain]]
    token_order = concatenate_ranges(
        first_tokens[line_order], (last_tokens - first_tokens + 1)[line_order]
    )

    results = []
    successions = None
    if succession_logits is not None:
        sources, targets = lines.edges[
            :, compute_sigmoid(succession_logits) > _SUCCESSION_THRESHOLD
        ]
        successions = np.stack([last_tokens[sources], first_tokens[targets]], 1)
    for start, end in pairwise(token_offsets):
        page_successions = None
        if successions is not None:
            is_on_page = (start <= successions[:, 0]) & (successions[:, 0] < end)
            page_successions = successions[is_on_page] - start
        results.append(OrderLabels(token_order[start:end] - start, page_successions))
    return results
