"""Derive gold steps between lines from a total order, line successions or entities."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Bools, Ints, find_run_starts
from .labels import OrderLabels
from .pages import PageFeatures

_PRECEDENCE_SAMPLES_PER_LINE = 6


class LineSteps(NamedTuple):
    """What the labels of a page imply about its lines. Pairs are (pairs, 2) line indices.

    Attributes:
        steps: A line, and a line that may be read next.
        successions: The labelled line successions.
        precedences: A random sample of pairs whose first line is read before the second.
        successor_mask: (lines,), whether `steps` determines what follows each line.
        predecessor_mask: (lines,), whether `steps` determines what precedes each line.
    """

    steps: Ints
    successions: Ints
    precedences: Ints
    successor_mask: Bools
    predecessor_mask: Bools


def derive_line_steps(page: PageFeatures, gold: OrderLabels) -> LineSteps:
    line_count = len(page.line_starts)
    successions = _map_to_line_pairs(page, () if gold.successions is None else gold.successions)
    if gold.order is not None:
        order = page.line_indices[gold.order]
        order = order[np.sort(np.unique(order, return_index=True)[1])]
        earlier = np.repeat(np.arange(line_count - 1), _PRECEDENCE_SAMPLES_PER_LINE)
        # Squaring favours close pairs, which are harder.
        distances = (line_count - 1 - earlier) * np.random.random(len(earlier)) ** 2
        precedences = order[np.stack([earlier, earlier + 1 + distances.astype(int)], 1)]
        steps, mask = np.stack([order[:-1], order[1:]], 1), np.ones(line_count, bool)
        return LineSteps(steps, successions, precedences, mask, mask)

    token_steps = [step for path in gold.paths for step in pairwise(path.tokens)]
    entity_steps = _map_to_line_pairs(page, token_steps)
    # An entity is read without interruption, so its steps override other successions of its lines.
    is_overridden = np.isin(successions[:, 0], entity_steps[:, 0])
    is_overridden |= np.isin(successions[:, 1], entity_steps[:, 1])
    steps = np.concatenate([entity_steps, successions[~is_overridden]])
    out_degrees, in_degrees = (np.bincount(lines, minlength=line_count) for lines in steps.T)
    # Where the order branches, a single path enters all but one branch from elsewhere. The same
    # holds in reverse where branches merge.
    successor_mask, predecessor_mask = out_degrees > 0, in_degrees > 0
    successor_mask[steps[in_degrees[steps[:, 1]] > 1, 0]] = False
    predecessor_mask[steps[out_degrees[steps[:, 0]] > 1, 1]] = False
    precedences = _sample_random_walks(np.concatenate([entity_steps, successions]), line_count)
    return LineSteps(steps, successions, precedences, successor_mask, predecessor_mask)


def _map_to_line_pairs(page: PageFeatures, token_pairs: Sequence[tuple[int, int]] | Ints) -> Ints:
    pairs = page.line_indices[np.array(token_pairs, int).reshape(-1, 2)]
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _sample_random_walks(edges: Ints, line_count: int) -> Ints:
    """Pair each line with the lines that a random walk from it reaches in 1, 2, 4 and 8 steps."""
    edges = edges[np.lexsort((np.random.random(len(edges)), edges[:, 0]))]
    sources, targets = edges[find_run_starts(edges[:, 0])].T
    lines, destinations, pairs = np.arange(line_count), np.arange(line_count), []
    destinations[sources] = targets
    for _ in range(4):
        pairs.append(np.stack([lines, destinations], 1)[destinations != lines])
        destinations = destinations[destinations]
    return np.concatenate(pairs)
