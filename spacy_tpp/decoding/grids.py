"""Decode a (tokens, tokens) grid of logits into paths."""

import numpy as np

from ..features.grids import list_path_cells
from ..geometry.boxes import Floats
from .paths import find_best_paths


def decode_greedy_paths(grid: Floats) -> list[list[int]]:
    """Decode as the TPP paper does: each token follows its best positive edge.

    A path starts at each token without an incoming edge, and a self-loop is a path of one token.
    Paths that merge share their remaining tokens. An isolated cycle is broken at its lowest logit.

    Returns:
        Paths sorted by their first token.
    """
    best_logits, tokens = grid.max(1), np.arange(len(grid))
    successor_array = np.where(best_logits > 0, grid.argmax(1), -1)
    successors = successor_array.tolist()

    def follow_path(token: int) -> list[int]:
        path: dict[int, None] = {}
        while token >= 0 and token not in path:
            path[token] = None
            token = successors[token]
        return list(path)

    is_start = (successor_array >= 0) & ~np.isin(tokens, successor_array)
    is_start |= successor_array == tokens
    paths = list(map(follow_path, np.flatnonzero(is_start).tolist()))
    visited = {token for path in paths for token in path}
    for token in np.argsort(best_logits, kind="stable").tolist():
        if successors[token] >= 0 and token not in visited:
            paths.append(follow_path(successors[token]))
            visited.update(paths[-1])
    return sorted(paths)


def decode_disjoint_paths(grid: Floats) -> list[list[int]]:
    """Return the paths with the highest total logit that share no token."""
    sources, targets = np.nonzero(grid > 0)
    paths = find_best_paths(len(grid), sources, targets, grid[sources, targets])
    return [path for path in paths if get_min_logit(grid, path) > 0]


def get_min_logit(grid: Floats, path: list[int]) -> float:
    return float(grid[list_path_cells(path)].min())
