import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.decoding.sorting import sort_groups


@given(st.sampled_from([0, 1, 2, 7, 40, 300]), st.lists(st.floats(), min_size=1, max_size=5))
def test_any_scores_produce_a_permutation(count, values):
    rng, items = np.random.default_rng(0), np.arange(count) * 3
    order = sort_groups([items], lambda first_items, _: rng.choice(values, len(first_items)))
    assert sorted(order) == items.tolist()


@pytest.mark.parametrize("count", [2, 50, 1500])
def test_consistent_comparisons_sort_by_rank(count):
    ranks = np.random.default_rng(0).permutation(count)
    order = sort_groups(
        [np.arange(count)], lambda first, second: 4 * np.tanh((ranks[second] - ranks[first]) / 200)
    )
    assert ranks[order].tolist() == list(range(count))


def test_items_are_sorted_only_within_their_group():
    groups = np.split(np.arange(700), [0, 1, 5, 105, 205, 505, 520])
    order = sort_groups(
        groups, lambda first_items, second_items: np.sign(first_items - second_items) * 4.0
    )
    assert order.tolist() == [item for group in groups for item in group[::-1]]


def test_confident_comparisons_override_a_low_confidence_one():
    log_odds = np.array([[0, 5, -0.1], [-5, 0, 5], [0.1, -5, 0]])
    assert sort_groups(
        [np.array([2, 1, 0])], lambda first, second: log_odds[first, second]
    ).tolist() == [0, 1, 2]
