import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp import ReadError, get_layout
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.text import get_text
from spacy_tpp.geometry.lines import infer_lines
from tests.labelled_pages import FORM_LINES, make_doc_from_words, make_words


def build_lines(words):
    return get_text(make_doc_from_words(words)).splitlines()


def test_inferred_lines_keep_columns_apart():
    assert build_lines(make_words(FORM_LINES, numbered=False)) == [
        text for text, _, _ in FORM_LINES
    ]


def test_an_input_line_is_sorted_and_split_at_a_wide_gap():
    words = [word._replace(line="row") for word in make_words([("a b", 0, 0), ("c d", 90, 0)])]
    assert build_lines(words[::-1]) == ["c d", "a b"]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 4)), max_size=14), st.randoms())
@settings(max_examples=150)
def test_the_order_of_words_does_not_change_their_lines(positions, random):
    """The words overlap, and some have identical boxes."""
    words = [
        Word(f"{i}", (2 * x, 3 * y, 2 * x + 8, 3 * y + 10)) for i, (x, y) in enumerate(positions)
    ]
    assert sorted(build_lines(random.sample(words, len(words)))) == sorted(build_lines(words))


@given(st.lists(st.sampled_from(["שלום", "עולם", "مرحبا", "42"]), max_size=5), st.randoms())
def test_right_to_left_lines_are_in_logical_order(extra_words, random):
    logical = ["חשבון", *extra_words]
    words = make_words([(" ".join(logical[::-1]), 0, 0)], numbered=False)
    assert build_lines(random.sample(words, len(words))) == [" ".join(logical)]


@pytest.mark.parametrize(
    ("displayed", "logical"),
    [
        ("עולם New York שלום", "שלום New York עולם"),
        ("we say עולם שלום to you", "we say שלום עולם to you"),
    ],
)
def test_opposite_direction_run_keeps_its_direction(displayed, logical):
    assert build_lines(make_words([(displayed, 0, 0)])) == [logical]


def test_skew_is_measured():
    slope = math.tan(math.radians(3))
    words = [
        Word("word", (x, y + slope * x, x + 20, y + slope * x + 10))
        for y in (0, 20, 40)
        for x in range(0, 240, 24)
    ]
    layout = get_layout(make_doc_from_words(words))
    assert layout.pages[0].angle == pytest.approx(3)
    assert np.bincount(layout.lines).tolist() == [10, 10, 10]


def test_lines_of_a_rotated_page_are_vertical(vocab):
    words = [Word("two", (50, 24, 60, 44)), Word("one", (50, 0, 60, 20))]
    assert get_text(make_doc([Page.from_words(words, orientation=1)], vocab)) == "one two"


def test_identical_boxes_are_not_joined():
    assert len(set(infer_lines(np.tile([0.0, 0, 10, 10], (40_000, 1))).tolist())) == 40_000


def test_swapped_corners_and_out_of_bounds_boxes_are_normalized(vocab):
    page = Page.from_words([Word("a", (120, 30, 90, -5))], width=100, height=100)
    assert make_doc([page], vocab)[0]._.box == (90, 0, 100, 30)


def test_boxes_in_other_units_are_rejected(vocab):
    with pytest.raises(ReadError, match="same units"):
        make_doc([Page.from_words(make_words(FORM_LINES), width=1, height=1)], vocab)
