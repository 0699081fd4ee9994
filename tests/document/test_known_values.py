import numpy as np
import pytest
import spacy

from spacy_tpp import make_example
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.document.known_values import KnownValues, get_known_values, set_known_values
from spacy_tpp.document.snapshot import Snapshot
from spacy_tpp.pipeline.scoring import score_entities
from tests.labelled_pages import COPY_METHODS, make_doc_from_words, make_words

KNOWN = KnownValues(
    {"total": ["9"], "shop": ["Corner Shop"], "order": []},
    ["shop", "order"],
    [TokenPath("total", [3])],
)


@pytest.fixture
def gold():
    doc = make_doc_from_words(
        make_words([("Total 9", 10, 10), ("Cash 9", 10, 30), ("Change 0", 10, 50)])
    )
    set_paths(doc, [TokenPath("total", [1])])
    set_known_values(doc, KNOWN)
    return doc


@pytest.mark.parametrize("copy", COPY_METHODS.values(), ids=COPY_METHODS)
def test_known_values_are_saved_with_the_doc(gold, copy):
    actual = get_known_values(copy(gold))
    assert {label: list(values) for label, values in actual.values.items()} == KNOWN.values
    assert (list(actual.incomplete), actual.alternatives) == KNOWN[1:3]


def test_alternatives_follow_their_tokens(gold):
    doc = Snapshot.from_doc(gold).select_tokens(np.array([2, 3, 0, 1])).to_doc(gold.vocab)
    assert get_known_values(doc).alternatives == [TokenPath("total", [1])]


def test_alternatives_follow_retokenizing(gold):
    with gold.retokenize() as retokenizer:
        retokenizer.merge(gold[:3])
    assert get_known_values(gold).alternatives == [TokenPath("total", [1])]


@pytest.mark.parametrize(
    ("predicted", "precision", "recall"),
    [
        ([TokenPath("total", [1])], 1, 0.5),
        ([TokenPath("total", [3])], 1, 0.5),
        ([TokenPath("total", [1]), TokenPath("total", [3])], 0.5, 0.5),
        ([TokenPath("total", [5])], 0, 0),
        ([TokenPath("total", [1]), TokenPath("order", [5])], 1, 0.5),
    ],
)
def test_scores_count_values_that_were_not_found_and_ignore_empty_cells(
    gold, predicted, precision, recall
):
    example = make_example(spacy.blank("xx"), gold)
    set_paths(example.predicted, predicted)
    scores = score_entities([example])
    assert (scores["spans_tpp_p"], scores["spans_tpp_r"]) == (precision, recall)
