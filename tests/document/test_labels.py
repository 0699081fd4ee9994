import numpy as np
import pytest

from spacy_tpp import TppError, set_entities, set_links, set_reading_order
from tests.labelled_pages import (
    FORM_ENTITIES,
    FORM_FIELDS,
    get_entity_texts,
    get_field_texts,
    make_doc_from_words,
    make_labelled_form,
    make_single_line_doc,
    make_words,
)


def test_entities_and_links_round_trip():
    assert (get_entity_texts(make_labelled_form()), get_field_texts(make_labelled_form())) == (
        FORM_ENTITIES,
        FORM_FIELDS,
    )


def test_tokens_spans_and_indices_can_be_mixed():
    doc = make_single_line_doc("a b c d e f")
    key, value, other = set_entities(
        doc, [("question", doc[:2]), ("answer", [doc[4:], np.int64(2)]), ("answer", doc[3])]
    )
    assert [key.text, value.text, other.text] == ["a b", "e f c", "d"]
    set_links(doc, [(key, value), (0, 2), (0, 1)])
    assert get_field_texts(doc) == [("a b", "e f c"), ("a b", "d")]
    set_reading_order(doc, [doc[3:], 0, doc[2], doc[1:2]])
    assert "".join(token.text for token in doc._.reading_order) == "defacb"


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        (("x", "a b"), "not 'a b'"),
        (("x", [None]), "not None"),
        (("x", [20]), "not 20"),
        (("x", [-1]), "not -1"),
        (("x", [1.0]), "not 1.0"),
        (("x", make_single_line_doc("other")[:]), "being labelled"),
        (("x", []), "at least one token"),
        (("", [1]), "must have a label"),
        (("x", [0, 1]), r"Token 0 \('Delivery'\) is given twice"),
    ],
)
def test_invalid_entity_raises_and_leaves_doc_unchanged(entity, message):
    doc = make_labelled_form()
    with pytest.raises(TppError, match=message):
        set_entities(doc, [("first", 0), entity])
    assert get_field_texts(doc) == FORM_FIELDS


@pytest.mark.parametrize(
    "link", [(0, 0), (0, 8), (-1, 0), (0, 1, 2), (make_labelled_form()._.entities[0], 1)]
)
def test_invalid_link_is_rejected(link):
    with pytest.raises(TppError, match="two different entities"):
        set_links(make_labelled_form(), [link])


def test_links_need_entities():
    with pytest.raises(TppError, match="set_entities first"):
        set_links(make_single_line_doc("a"), [])


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([0, 1], "exactly once"),
        ([0, 0, 2], "exactly once"),
        ([0, 2, 1], "one after another"),
        ([2, 0, 1], "one after another"),
    ],
)
def test_invalid_order_is_rejected(order, message):
    doc = make_doc_from_words(make_words([("a b", 0, 0)]), make_words([("c", 0, 0)]))
    with pytest.raises(TppError, match=message):
        set_reading_order(doc, order)
