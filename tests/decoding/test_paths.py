from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp.decoding.paths import find_best_paths

NODE_COUNT = 5
graphs = st.dictionaries(
    st.tuples(*[st.integers(0, NODE_COUNT - 1)] * 2),
    st.integers(-300, 900).map(lambda gain: gain / 100),
    max_size=14,
)


def decode_paths(edges, node_count=NODE_COUNT):
    sources, targets = np.array(list(edges), int).reshape(-1, 2).T
    return find_best_paths(node_count, sources, targets, np.array(list(edges.values()), float))


def compute_max_gain(edges):
    """Return the highest total gain of any matching, by exhaustive search."""
    outgoing_edges = [
        [None, *(edge for edge in edges if edge[0] == node and edge[1] != node)]
        for node in range(NODE_COUNT)
    ]
    selections = ([edge for edge in choice if edge] for choice in product(*outgoing_edges))
    return max(
        sum(edges[edge] for edge in selection)
        for selection in selections
        if len({target for _, target in selection}) == len(selection)
    )


@given(graphs)
@settings(max_examples=200)
def test_paths_maximize_the_total_gain(edges):
    paths = decode_paths(edges)
    assert sorted(node for path in paths for node in path) == list(range(NODE_COUNT))
    total_gain = 0
    for path in paths:
        gains = [edges[step] for step in pairwise(path)]
        # An edge from the last node to the first was matched, then removed to break the cycle.
        closing_gain = max(edges.get((path[-1], path[0]), 0), 0) if gains else 0
        assert all(gain > 0 and gain >= closing_gain for gain in gains)
        total_gain += sum(gains) + closing_gain
    assert total_gain == pytest.approx(compute_max_gain(edges))


def test_two_edges_with_higher_total_gain_replace_the_best_edge():
    assert decode_paths({(0, 2): 5, (0, 3): 4, (1, 2): 4}, 4) == [[0, 3], [1, 2]]


def test_cycle_is_broken_at_the_lowest_gain():
    assert decode_paths({(0, 1): 3, (1, 2): 1, (2, 0): 2}, 3) == [[2, 0, 1]]


def test_infinite_gain_is_selected_and_nan_is_ignored():
    assert decode_paths({(0, 1): np.inf, (0, 2): 1, (2, 1): 1, (1, 2): np.nan}, 3) == [[0, 1], [2]]


def test_empty_and_large_graphs_are_decoded():
    assert decode_paths({}, 0) == []
    edges = {(node, node + step): 3 - step for node in range(20_000) for step in (1, 2)}
    assert decode_paths(edges, 20_002) == [list(range(20_001)), [20_001]]
