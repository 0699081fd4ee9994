"""Neighbour selection, candidate truncation and collation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.document.entities import TokenPath
from spacy_tpp.features.batching import split_by_budget
from spacy_tpp.features.collation import collate_graphs, compute_offsets
from spacy_tpp.features.entities import EntityFeaturizer
from spacy_tpp.features.graphs import build_graph, select_nearest_edges
from spacy_tpp.features.labels import EntityLabels
from spacy_tpp.features.pages import get_page_features
from spacy_tpp.features.pairs import NO_NEIGHBOR_GAP
from tests.labelled_pages import make_doc_from_words, make_unlabelled_form, make_words

seeds = st.integers(0, 999)


def build_box_graph(boxes, reach):
    indices = np.arange(len(boxes))
    return build_graph(np.array(boxes, np.float32), indices, indices, reach)


def sample_boxes(seed, count):
    corners = np.random.default_rng(seed).integers(0, 40, (count, 2))
    return np.hstack([corners, np.add(corners, [3, 1])])


def compute_distance(first, second):
    x_gap, y_gap = np.maximum(first[:2] - second[2:], second[:2] - first[2:]).clip(0)
    return np.sqrt(x_gap / 4) + np.sqrt(y_gap)


@given(seeds, st.integers(1, 30), st.integers(1, 12))
def test_edges_target_the_nearest_nodes_when_all_are_neighbors(seed, count, degree):
    boxes = sample_boxes(seed, count)
    sources, targets = select_nearest_edges(build_box_graph(boxes, reach=96), degree)
    for node, box in enumerate(boxes):
        other_boxes = np.delete(boxes, node, 0)
        expected = sorted(compute_distance(box, other) for other in other_boxes)[:degree]
        actual = [compute_distance(box, boxes[target]) for target in targets[sources == node]]
        assert actual == pytest.approx(expected)


@given(seeds, st.integers(1, 300), st.integers(1, 40), st.integers(1, 60))
def test_candidates_are_distinct_and_bounded_by_degree(seed, count, reach, degree):
    graph = build_box_graph(sample_boxes(seed, count), reach)
    sources, targets = select_nearest_edges(graph, degree)
    assert (np.diff(sources) >= 0).all()
    assert (sources != targets).all()
    assert len(set(zip(sources, targets, strict=True))) == len(sources)
    out_degrees = np.bincount(sources, minlength=count)
    assert out_degrees.min() >= min(degree, reach - 1, count - 1)
    assert out_degrees.max() <= degree


def test_distance_ties_select_the_lower_index():
    edges = select_nearest_edges(build_box_graph([[0, 0, 1, 1]] * 4, reach=96), degree=2)
    assert edges[1].reshape(4, 2).tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]


def test_node_in_the_same_row_is_preferred_to_a_closer_diagonal_node():
    boxes = [[0, 0, 2, 1], [6, 4, 8, 5], [22, 0, 24, 1]]
    assert select_nearest_edges(build_box_graph(boxes, reach=96), degree=1)[1, 0] == 2


def test_clearance_is_the_gap_to_the_nearest_facing_node():
    boxes = [[0, 0, 2, 1], [5, 0, 7, 1], [9, 0, 11, 1], [0, 3, 2, 4], [20, 20, 22, 21]]
    right, down, left, up = build_box_graph(boxes, reach=96).geometry[4:, 0]
    assert (right, down, left, up) == (3, 2, NO_NEIGHBOR_GAP, NO_NEIGHBOR_GAP)


@pytest.mark.parametrize(("degree", "expected_count"), [(3, 0), (9, 1)])
def test_gold_step_is_a_candidate_only_within_the_degree(degree, expected_count):
    (page,) = get_page_features(
        make_doc_from_words(make_words(("word", 0, 20 * row) for row in range(10)))
    )
    gold = EntityLabels([TokenPath("total", [0, 9])])
    targets = EntityFeaturizer(reach=96, degree=degree).build_targets(page, gold, ["total"])
    assert targets.runs.edges[:, targets.is_gold_edge].T.tolist() == [[0, 9]] * expected_count


@given(seeds, st.lists(st.integers(1, 120), min_size=1, max_size=5), st.booleans())
def test_collated_nodes_attend_only_within_their_page(seed, counts, on_gpu):
    graphs = [build_box_graph(sample_boxes(seed, count), reach=32) for count in counts]
    batch = collate_graphs(graphs, compute_offsets(graphs), on_gpu=on_gpu)
    queries = np.concatenate([stack.queries.ravel() for stack in batch.stacks])
    assert queries[batch.node_positions].tolist() == list(range(sum(counts)))
    page_indices = np.repeat(np.arange(len(counts)), counts)
    for stack in batch.stacks:
        for members, keys, penalties in zip(*stack, strict=True):
            assert set(page_indices[keys[penalties.ravel() == 0]]) == {page_indices[members[0]]}


def test_doc_copy_reuses_cached_features_until_retokenized():
    doc = make_unlabelled_form()
    copy = doc.copy()
    assert get_page_features(doc)[0] is get_page_features(copy)[0]
    with copy.retokenize() as retokenizer:
        retokenizer.merge(copy[:2])
    assert len(get_page_features(copy)[0]) == len(get_page_features(doc)[0]) - 1


@given(st.lists(st.integers(0, 15)), st.none() | st.integers(1, 4))
def test_batches_keep_every_item_and_respect_both_limits(sizes, max_count):
    batches = list(split_by_budget(sizes, int, 10, max_count))
    assert [size for batch in batches for size in batch] == sizes
    assert all(sum(batch) <= 10 or len(batch) == 1 for batch in batches)
    assert all(0 < len(batch) <= (max_count or len(sizes)) for batch in batches)
