from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.decoding.bio import decode_tags
from spacy_tpp.features.bio import encode_tags


@given(st.sets(st.integers(0, 15)), st.lists(st.integers(-1, 2), min_size=15, max_size=15))
def test_contiguous_entities_round_trip(boundaries, label_ids):
    spans = [
        (label_ids[start], start, end)
        for start, end in pairwise(sorted(boundaries))
        if label_ids[start] >= 0
    ]
    entities = [(label_id, range(start, end)) for label_id, start, end in spans]
    assert decode_tags(encode_tags(15, entities)) == spans


def test_nonconsecutive_tokens_start_a_new_entity():
    assert encode_tags(5, [(1, [3, 4, 0, 1])]).tolist() == [3, 4, 0, 3, 4]


def test_inside_tag_without_begin_tag_starts_an_entity():
    assert decode_tags(np.array([2, 2, 4, 0, 4])) == [(0, 0, 2), (1, 2, 3), (1, 4, 5)]
