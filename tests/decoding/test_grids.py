from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spacy_tpp.decoding.grids import decode_disjoint_paths, decode_greedy_paths, get_min_logit

logit_grids = st.integers(1, 8).flatmap(
    lambda size: arrays(float, (size, size), elements=st.integers(-9, 4))
)


def build_grid(token_count, edges):
    grid = np.full((token_count, token_count), -1.0)
    for cell, logit in edges.items():
        grid[cell] = logit
    return grid


@pytest.mark.parametrize("decode", [decode_greedy_paths, decode_disjoint_paths])
@given(tokens=st.permutations(range(12)), boundaries=st.sets(st.integers(0, 12)))
def test_encoded_paths_round_trip(decode, tokens, boundaries):
    paths = [tokens[start:end] for start, end in pairwise(sorted(boundaries))]
    edges = {cell: 1 for path in paths for cell in pairwise(path)}
    # A path of one token is encoded as a self-loop.
    edges |= {(path[0], path[0]): 1 for path in paths if len(path) == 1}
    assert decode(build_grid(12, edges)) == sorted(paths)


@given(logit_grids)
def test_greedy_paths_follow_the_best_positive_edge(grid):
    paths = decode_greedy_paths(grid)
    for path in paths:
        assert len(set(path)) == len(path)
        assert get_min_logit(grid, path) > 0
        assert all(grid[source, target] == grid[source].max() for source, target in pairwise(path))
    assert {token for path in paths for token in path} >= set(np.flatnonzero(grid.max(1) > 0))


@given(logit_grids)
def test_disjoint_paths_have_no_common_token(grid):
    tokens = [token for path in decode_disjoint_paths(grid) for token in path]
    assert len(set(tokens)) == len(tokens)


def test_only_greedy_paths_can_merge():
    grid = build_grid(4, {(0, 2): 3, (1, 2): 2, (2, 3): 1})
    assert decode_greedy_paths(grid) == [[0, 2, 3], [1, 2, 3]]
    assert decode_disjoint_paths(grid) == [[0, 2, 3]]


def test_cycle_is_broken_at_the_lowest_logit():
    assert decode_greedy_paths(build_grid(3, {(0, 1): 3, (1, 2): 1, (2, 0): 2})) == [[2, 0, 1]]
