import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.training import Example

from spacy_tpp import set_entities, set_links, set_reading_order
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.document.order import set_successions
from spacy_tpp.pipeline.order_scoring import compute_ard, compute_bleu, score_order
from spacy_tpp.pipeline.scoring import score_entities, score_links
from tests.labelled_pages import (
    make_doc_from_words,
    make_labelled_form,
    make_single_line_doc,
    make_words,
)


def get_prf(scores, name):
    """Return the precision, recall and F1 of the metric `name`, for approximate comparison."""
    return pytest.approx([scores[f"{name}_{key}"] for key in "prf"])


def make_labelled_doc(entities, links=None):
    doc = make_single_line_doc("aa bb cc dd ee ff")
    set_entities(doc, entities)
    if links is not None:
        set_links(doc, links)
    return doc


def test_entity_match_requires_label_tokens_and_token_order():
    gold = make_labelled_doc([("x", [0, 2]), ("x", [1]), ("y", [4, 3]), ("y", [5])])
    predicted = make_labelled_doc([("x", [0, 2]), ("y", [1]), ("y", [3, 4])])
    scores = score_entities([Example(predicted, gold)])
    assert get_prf(scores, "spans_tpp") == [1 / 3, 1 / 4, 2 / 7]
    assert get_prf(scores, "spans_tpp_discontinuous") == [1, 1 / 2, 2 / 3]
    assert scores["spans_tpp_per_type"]["x"] == pytest.approx({"p": 1, "r": 1 / 2, "f": 2 / 3})
    assert scores["spans_tpp_per_type"]["y"]["f"] == 0


def test_misaligned_gold_entities_are_false_negatives():
    gold = make_labelled_doc([])
    misaligned = [TokenPath("x", [1], characters=[(3, 4)]), TokenPath("x", [], characters=[(4, 5)])]
    set_paths(gold, [TokenPath("x", [0]), *misaligned])
    scores = score_entities([Example(make_labelled_doc([("x", 0), ("x", 1)]), gold)])
    assert get_prf(scores, "spans_tpp") == [1 / 2, 1 / 3, 2 / 5]


def test_missing_annotation_is_scored_differently_from_empty_annotation():
    predicted = make_labelled_doc([("x", 0), ("x", 1)], [(0, 1)])
    for scorer in (score_entities, score_links, score_order):
        scores = scorer([Example(predicted, make_single_line_doc("a"))])
        assert all(value is None or value == {} for value in scores.values())
    empty_examples = [Example(predicted, make_labelled_doc([], []))]
    assert (
        score_entities(empty_examples)["spans_tpp_p"]
        == score_links(empty_examples)["links_tpp_p"]
        == 0
    )


def test_link_match_requires_both_entities_and_direction():
    entities = [("header", 0), ("question", 1), ("answer", 2), ("question", 3)]
    gold = make_labelled_doc([*entities, ("answer", [4, 5])], [(0, 1), (1, 2), (3, 4), (0, 3)])
    predicted = make_labelled_doc([*entities, ("answer", 4)], [(1, 0), (1, 2), (3, 4)])
    scores = score_links([Example(predicted, gold)])
    assert get_prf(scores, "links_tpp") == [1 / 3, 1 / 4, 2 / 7]
    assert get_prf(scores, "links_tpp_undirected") == [2 / 3, 2 / 4, 4 / 7]
    assert get_prf(scores, "fields_tpp") == [1 / 2, 1 / 2, 1 / 2]


@given(st.permutations(range(5, 14)), st.lists(st.integers(0, 9), max_size=3), st.integers(1, 9))
def test_bleu_and_ard_match_reference_implementations(tokens, shifts, length):
    gold = predicted = list(tokens[:length])
    for shift in shifts:
        predicted = predicted[:1] + predicted[1:][shift:] + predicted[1:][:shift]
    precisions = []
    for n in range(1, min(4, length) + 1):
        predicted_ngrams, gold_ngrams = (
            {tuple(order[i : i + n]) for i in range(length - n + 1)} for order in (predicted, gold)
        )
        precisions.append(len(predicted_ngrams & gold_ngrams) / len(predicted_ngrams))
    orders = np.array(predicted), np.array(gold)
    assert compute_bleu(*orders) == pytest.approx(math.prod(precisions) ** (1 / len(precisions)))
    distances = [abs(predicted.index(token) - index) for index, token in enumerate(gold)]
    assert compute_ard(*orders) == pytest.approx(sum(distances) / length)


def test_order_scores_are_means_over_pages():
    gold = make_doc_from_words(make_words([("a b c d e", 0, 0)]), [], make_words([("f g", 0, 0)]))
    predicted = gold.copy()
    set_reading_order(gold, range(7))
    set_entities(gold, [("x", [0, 1]), ("x", [3, 4]), ("x", [6, 5]), ("x", 2)])
    set_successions(gold, [(0, 1), (1, 2)])
    set_reading_order(predicted, [4, 0, 1, 2, 3, 5, 6])
    set_successions(predicted, [(0, 1)])
    scores = score_order([Example(predicted, gold)])
    assert scores["order_tpp_bleu"] == pytest.approx(((3 / 4 * 2 / 3 * 1 / 2) ** 0.25 + 1) / 2)
    assert scores["order_tpp_ard"] == pytest.approx((8 / 5 + 0) / 2)
    assert scores["order_tpp_continuous"] == 2 / 4
    assert get_prf(scores, "order_tpp_succession") == [1, 1 / 2, 2 / 3]


def test_scorers_align_merged_tokens():
    predicted = make_labelled_form()
    with predicted.retokenize() as retokenizer:
        retokenizer.merge(predicted[:2])
    examples = [Example(predicted, make_labelled_form())]
    assert score_entities(examples)["spans_tpp_f"] == score_links(examples)["links_tpp_f"] == 1
    assert score_order(examples)["order_tpp_bleu"] == 1
