"""Group nodes by the log-odds that pairs of them belong together."""

import numpy as np

from ..geometry.boxes import Floats, Ints


def sum_by_pair(sources: Ints, targets: Ints, values: Floats) -> tuple[Ints, Ints, Floats, Ints]:
    """Return each distinct (source, target), the sum of its rows of `values`, and their count."""
    base = targets.max(initial=0) + 1
    pair_ids = sources.astype(np.int64) * base + targets
    order = np.argsort(pair_ids, kind="stable")
    starts = np.flatnonzero(np.diff(pair_ids[order], prepend=-1))
    sums = np.add.reduceat(values[order], starts) if len(order) else values
    first_edges = order[starts]
    return sources[first_edges], targets[first_edges], sums, np.diff(starts, append=len(order))


def merge_clusters(cluster_ids: Ints, sources: Ints, targets: Ints, logits: Floats) -> Ints:
    """Merge clusters for as long as the logits between two of them have a positive sum.

    Each round merges the pairs of clusters that are each other's best partner, so a single wrong
    edge cannot join two clusters that their other edges separate.

    Args:
        cluster_ids: (nodes,), the initial cluster of each node.
        sources: (edges,), node indices.
        targets: (edges,), node indices.
        logits: (edges,), the log-odds that the two nodes are in one cluster.

    Returns:
        The cluster of each node, numbered from 0.
    """
    first, second = cluster_ids[sources], cluster_ids[targets]
    while True:
        is_between = first != second
        low, high = np.minimum(first, second)[is_between], np.maximum(first, second)[is_between]
        first, second, logits, _ = sum_by_pair(low, high, logits[is_between])
        positive = np.flatnonzero(logits > 0)
        if not len(positive):
            return np.unique(cluster_ids, return_inverse=True)[1]
        new_ids = np.arange(cluster_ids.max() + 1)
        seen: set[int] = set()
        positive = positive[np.argsort(-logits[positive], kind="stable")]
        for one, other in zip(first[positive].tolist(), second[positive].tolist(), strict=True):
            if one not in seen and other not in seen:
                new_ids[other] = one
            seen.update((one, other))
        cluster_ids, first, second = new_ids[cluster_ids], new_ids[first], new_ids[second]
