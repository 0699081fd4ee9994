import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.geometry.columns import rank_by_columns
from spacy_tpp.geometry.xy_cut import sort_top_down, xy_cut


def build_column(left, right, tops):
    return [(left, top, right, top + 10) for top in tops]


def test_top_down_reads_an_uneven_row_from_the_left():
    boxes = np.array([(200, 0, 250, 10), (0, 30, 50, 40), (0, 3, 50, 13)], float)
    assert sort_top_down(boxes).tolist() == [2, 0, 1]


def test_xy_cut_reads_complete_columns_between_a_title_and_a_footer():
    # Both columns have a paragraph break at the same height.
    tops = [40, 52, 64, 88, 100]
    boxes = [
        (0, 0, 420, 20),
        *build_column(0, 200, tops),
        *build_column(220, 420, tops),
        (190, 150, 230, 160),
    ]
    assert xy_cut(np.array(boxes, float)).tolist() == list(range(12))
    assert sort_top_down(np.array(boxes, float)).tolist()[:4] == [0, 1, 6, 2]


def test_xy_cut_reads_a_table_by_rows_and_keeps_wrapped_cells_together():
    boxes = [
        box
        for top in (0, 40, 80)
        for left in (0, 100, 200)
        for box in build_column(left, left + 50, [top, top + 11])
    ]
    assert xy_cut(np.array(boxes, float)).tolist() == list(range(18))


def test_column_order_reads_columns_between_full_width_lines():
    tops = [20, 32, 44]
    boxes = [(0, 0, 420, 10), *build_column(0, 200, tops), *build_column(220, 420, tops)]
    boxes = np.array([*boxes, (0, 70, 420, 80)]) / 10
    assert rank_by_columns(boxes, min_width=6).tolist() == list(range(8))


@pytest.mark.parametrize(("min_width", "expected"), [(0, [0, 1, 2, 3]), (6, [0, 2, 1, 3])])
def test_column_order_reads_narrow_columns_by_row(min_width, expected):
    boxes = np.array([*build_column(0, 30, [0, 15]), *build_column(100, 130, [0, 15])]) / 10
    assert rank_by_columns(boxes, min_width=min_width).tolist() == expected


@pytest.mark.parametrize("baseline", [sort_top_down, xy_cut])
@given(st.lists(st.tuples(*[st.integers(0, 200)] * 2, *[st.integers(0, 30)] * 2), max_size=30))
def test_result_is_a_permutation_independent_of_input_order(baseline, rectangles):
    boxes = np.array([(x, y, x + w, y + h) for x, y, w, h in rectangles], float).reshape(-1, 4)
    order = baseline(boxes)
    assert sorted(order.tolist()) == list(range(len(boxes)))
    assert np.array_equal(boxes[order], boxes[::-1][baseline(boxes[::-1])])
