"""Find the best disjoint paths through a sparse graph."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ..features.graphs import StepLogProbs
from ..geometry.boxes import Floats, Ints


def compute_edge_gains(edges: Ints, steps: StepLogProbs) -> Floats:
    """Return each edge's log-probability gain over ending one path and starting another."""
    sources, targets = edges
    return steps.successor - steps.end[sources] + steps.predecessor - steps.start[targets]


def find_best_paths(
    node_count: int, sources: Ints, targets: Ints, gains: Floats
) -> list[list[int]]:
    """Give each node at most one successor and one predecessor, maximizing the total gain.

    A cycle is broken at the edge with the lowest gain. No edge may occur twice.

    Returns:
        Paths that contain every node once, sorted by their first node.
    """
    is_useful = (gains > 0) & (sources != targets)
    sources, targets, gains = sources[is_useful], targets[is_useful], gains[is_useful].clip(max=1e6)
    selected = _find_matching(node_count, sources, targets, gains)
    successor_array, incoming_gains = np.full(node_count, -1), np.zeros(node_count)
    successor_array[sources[selected]] = targets[selected]
    incoming_gains[targets[selected]] = gains[selected]

    successors, is_visited, paths = successor_array.tolist(), [False] * node_count, []
    # Nodes without a predecessor have gain 0 and come first. The remaining nodes are in cycles.
    for node in np.argsort(incoming_gains, kind="stable").tolist():
        path = []
        while node >= 0 and not is_visited[node]:
            is_visited[node] = True
            path.append(node)
            node = successors[node]
        if path:
            paths.append(path)
    return sorted(paths)


def _find_matching(node_count: int, sources: Ints, targets: Ints, gains: Floats) -> Ints:
    """Return the indices of the edges in a maximum-weight bipartite matching."""
    out_degrees = np.bincount(sources, minlength=node_count)
    in_degrees = np.bincount(targets, minlength=node_count)
    has_conflict = (out_degrees[sources] > 1) | (in_degrees[targets] > 1)
    if not has_conflict.any():
        return np.arange(len(gains))
    edges = np.flatnonzero(has_conflict)
    rows = np.unique(sources[edges], return_inverse=True)[1]
    columns = np.unique(targets[edges], return_inverse=True)[1]
    # The solver matches every row, so each row gets an extra column that means "no successor". It
    # ignores zero weights, hence the + 1, and can loop on rounding errors, hence the integers.
    all_rows = np.arange(rows.max() + 1)
    weights = np.append(np.round(gains[edges].astype(float) * 1e4), np.zeros(len(all_rows))) + 1
    cells = np.stack([np.append(rows, all_rows), np.append(columns, columns.max() + 1 + all_rows)])
    graph = csr_array((weights, cells.astype(np.int32)))
    matched_columns = min_weight_full_bipartite_matching(graph, maximize=True)[1]
    return np.append(np.flatnonzero(~has_conflict), edges[matched_columns[rows] == columns])
