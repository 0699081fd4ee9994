import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.geometry.blocks import partition_boxes
from spacy_tpp.geometry.boxes import (
    compute_median_height,
    concatenate_ranges,
    enclose_runs,
    rotate_upright,
    sort_corners,
)

corners = st.lists(st.tuples(*[st.integers(0, 60)] * 4), min_size=1, max_size=70).map(
    lambda rows: np.array(rows, float)
)


@given(corners, st.sets(st.integers(0, 69)))
def test_each_run_gets_its_bounding_box(raw_boxes, boundaries):
    starts = np.array(sorted({0, *(index for index in boundaries if index < len(raw_boxes))}))
    runs = [run.reshape(-1, 2) for run in np.split(raw_boxes, starts[1:])]
    expected = [[*run.min(0), *run.max(0)] for run in runs]
    assert enclose_runs(sort_corners(raw_boxes), starts).tolist() == expected


@given(corners, st.sampled_from([-7.5, 3, 90, 180, 272]))
def test_inverse_rotation_restores_boxes(raw_boxes, angle):
    boxes = sort_corners(raw_boxes)
    assert rotate_upright(rotate_upright(boxes, angle), -angle) == pytest.approx(boxes, abs=1e-9)


def test_downward_text_is_rotated_to_rightward():
    assert rotate_upright(np.array([[0.0, 10, 4, 30]]), 90)[0] == pytest.approx([10, -4, 30, 0])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4))))
def test_ranges_are_concatenated(pairs):
    starts, lengths = np.array(pairs, int).reshape(-1, 2).T
    assert concatenate_ranges(starts, lengths).tolist() == [
        i for a, n in pairs for i in range(a, a + n)
    ]


@pytest.mark.parametrize(
    ("box", "expected"), [([0, 0, 9, 4], 4), ([0, 0, 9, 0], 9), ([1, 1, 1, 1], 1)]
)
def test_median_height_is_positive_for_flat_boxes(box, expected):
    assert compute_median_height(np.array([box], float)) == expected


@given(corners, st.integers(1, 8), st.integers(1, 20))
def test_blocks_partition_boxes_and_limit_their_context(raw_boxes, size, reach):
    result = list(partition_boxes(sort_corners(raw_boxes), block_size=size, reach=reach))
    assert sorted(i for members, _ in result for i in members) == list(range(len(raw_boxes)))
    for members, context in result:
        assert 0 < len(members) <= size
        assert set(members) <= set(context)
        assert len(set(context)) == len(context) == max(min(reach, len(raw_boxes)), len(members))


def test_block_context_includes_adjacent_rows():
    rows = np.random.default_rng(0).permutation(500)
    boxes = np.array([[0, 12 * y, 100, 12 * y + 10] for y in rows], float)
    for members, context in partition_boxes(boxes, block_size=16, reach=48):
        adjacent_rows = range(max(rows[members].min() - 15, 0), min(rows[members].max() + 16, 500))
        assert set(adjacent_rows) <= set(rows[context])
