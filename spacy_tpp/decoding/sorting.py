"""Sort items by a model's noisy pairwise comparisons."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..features.batching import split_by_budget
from ..geometry.boxes import Floats, Ints

# Maps two arrays of items to the log-odds that each item of the first precedes that of the second.
Comparator = Callable[[Ints, Ints], Floats]

# In a group of up to this many items, every pair is compared.
_MAX_EXHAUSTIVE_SIZE = 256
# Small groups share one call of the comparator, up to this many pairs.
_PAIRS_PER_CALL = 8192


def sort_groups(groups: Iterable[Ints], compare: Comparator) -> Ints:
    """Sort each of one or more groups so that few confident comparisons are violated.

    Returns:
        The sorted groups, concatenated.
    """
    parts = (part for items in groups for part in _partition_items(items, compare))
    sorted_parts: list[Ints] = []
    for batch in split_by_budget(parts, lambda items: len(items) ** 2 // 2, _PAIRS_PER_CALL):
        pairs = [items[np.stack(np.triu_indices(len(items), 1))] for items in batch]
        first_items, second_items = np.concatenate(pairs, 1)
        log_odds = compare(first_items, second_items) if len(first_items) else np.zeros(0)
        ends = np.cumsum([part_pairs.shape[1] for part_pairs in pairs])
        sorted_parts += map(_sort_items, batch, np.split(log_odds, ends[:-1]))
    return np.concatenate(sorted_parts)


def _partition_items(items: Ints, compare: Comparator) -> Iterator[Ints]:
    """Split `items` around a pivot, as quicksort does, until each part is small."""
    count = len(items)
    if count <= _MAX_EXHAUSTIVE_SIZE:
        yield items
        return
    log_odds = compare(items, np.full(count, items[count // 2]))
    # The bounds keep the recursion shallow for any scores.
    earlier_count = np.clip((log_odds > 0).sum(), count // 8, count - count // 8)
    is_earlier = np.zeros(count, bool)
    is_earlier[np.argsort(-log_odds, kind="stable")[:earlier_count]] = True
    yield from _partition_items(items[is_earlier], compare)
    yield from _partition_items(items[~is_earlier], compare)


def _sort_items(items: Ints, pair_log_odds: Floats) -> Ints:
    """Sort greedily. `pair_log_odds` is in the order of `np.triu_indices`."""
    count = len(items)
    log_odds = np.zeros((count, count))
    # Finite values keep the costs comparable, so that no item is selected twice.
    log_odds[~np.tri(count, dtype=bool)] = np.nan_to_num(pair_log_odds).clip(-1e6, 1e6)
    # `penalties[a, b]` is the cost of putting a before b.
    penalties = np.logaddexp(0, log_odds.T - log_odds)
    costs, order = penalties.sum(1), []
    for _ in range(count):
        cheapest = int(costs.argmin())
        order.append(cheapest)
        costs -= penalties[:, cheapest]
        costs[cheapest] = np.inf
    return items[order]
