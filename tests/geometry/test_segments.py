import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp.geometry.segments import merge_segments


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), st.integers(0, 3)), max_size=12))
@settings(max_examples=40, derandomize=True)
def test_merged_segments_are_disjoint_and_cover_the_same_points(pieces):
    boxes = np.array([(x, 10 * row, x + length, 10 * row) for x, length, row in pieces], float)
    merged = merge_segments(boxes.reshape(-1, 4), max_offset=1, max_gap=0.5).round().astype(int)
    points = [(x, y) for x0, y, x1, _ in merged.tolist() for x in range(2 * x0, 2 * x1 + 1)]
    expected = {
        (x, 10 * row)
        for start, length, row in pieces
        for x in range(2 * start, 2 * (start + length) + 1)
    }
    assert sorted(points) == sorted(expected)
