from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spacy_tpp.decoding.beam import search_order


def logit_grids(max_token_count, elements):
    """Return a strategy for (tokens + 1, tokens) grids with up to `max_token_count` tokens."""
    return st.integers(0, max_token_count).flatmap(
        lambda size: arrays(float, (size + 1, size), elements=elements)
    )


@given(logit_grids(12, st.floats()), st.integers(1, 8))
def test_any_logits_produce_a_permutation(grid, beam_width):
    assert sorted(search_order(grid, beam_width=beam_width)) == list(range(grid.shape[1]))


@given(logit_grids(5, st.integers(-9, 9)))
def test_exhaustive_beam_finds_the_optimal_order(grid):
    token_count = grid.shape[1]

    def sum_logits(order):
        return sum(grid[cell] for cell in zip([token_count, *order], order, strict=False))

    expected = max(map(sum_logits, permutations(range(token_count))))
    assert sum_logits(search_order(grid, beam_width=120)) == expected


def test_wider_beam_recovers_from_a_greedy_first_step():
    grid = np.array([[0, -5], [5, 0], [2, 1]], float)
    assert search_order(grid, beam_width=1).tolist() == [0, 1]
    assert search_order(grid, beam_width=2).tolist() == [1, 0]
