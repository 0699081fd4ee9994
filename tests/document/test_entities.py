import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span, SpanGroup

import spacy_tpp
from spacy_tpp import TppError
from spacy_tpp.document.entities import TokenPath, realign_spans, set_paths
from spacy_tpp.document.links import IndexLink, set_index_links
from tests.labelled_pages import (
    COPY_METHODS,
    get_annotations,
    get_entity_texts,
    get_scores,
    labelled_docs,
    make_labelled_form,
    make_single_line_doc,
)


@pytest.fixture
def predicted():
    doc = make_single_line_doc("a b c d e")
    set_paths(doc, [TokenPath("question", [0], 0.75), TokenPath("answer", [3, 4, 1], 0.5)])
    set_index_links(doc, [IndexLink(0, 1, 0.25)])
    return doc


def test_a_wrapped_entity_has_a_fragment_and_a_box_for_each_line():
    entity = make_labelled_form()._.entities[3]
    assert [span.text for span in entity.spans] == ["Harbour Road", "Leeds"]
    assert [token.i for token in entity.tokens] == [6, 7, 10]
    assert (entity.page, entity.boxes) == (1, [(10, 55, 69, 65), (10, 70, 35, 80)])


def test_fragments_are_in_path_order_and_share_an_id(predicted):
    actual = [(span.text, span.id_) for span in predicted.spans["tpp"]]
    assert actual == [("a", "0"), ("d e", "1"), ("b", "1")]


@pytest.mark.parametrize("method", COPY_METHODS)
def test_annotations_survive_serialization(method, predicted):
    assert get_annotations(COPY_METHODS[method](make_labelled_form())) == get_annotations(
        make_labelled_form()
    )
    assert get_scores(COPY_METHODS[method](predicted)) == [0.75, 0.5, 0.25]


def test_editing_a_copy_does_not_change_the_original(predicted):
    spacy_tpp.set_links(predicted.copy(), [])
    assert len(predicted._.links) == 1


@pytest.mark.parametrize("method", [None, *COPY_METHODS])
def test_merging_tokens_keeps_an_entity_at_the_end(predicted, method):
    doc = COPY_METHODS[method](predicted) if method else predicted
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    assert get_entity_texts(doc) == [("question", "a"), ("answer", "c d e b")]
    if method not in (None, "copy"):
        realign_spans(doc)
    for result in (doc, *(copy(doc) for copy in COPY_METHODS.values())):
        spans = result.spans["tpp"]
        assert [span.text for span in spans] == ["a", "c d e", "b"]
        assert [spans[index].text for index in range(3)] == ["a", "c d e", "b"]
        assert get_scores(result) == [0.75, 0.5, 0.25]


@pytest.mark.parametrize("edit", ["merge", "split", "replace_span"])
def test_getters_do_not_modify_the_doc(edit):
    doc = COPY_METHODS["bytes"](make_labelled_form())
    with doc.retokenize() as retokenizer:
        if edit == "merge":
            retokenizer.merge(doc[5:12])
        elif edit == "split":
            retokenizer.split(doc[0], ["Deli", "very"], heads=[(doc[0], 0)] * 2)
        else:
            doc.spans["tpp"][1] = Span(doc, 2, 3, "question", span_id="1")
    expected = doc.spans.to_bytes()
    get_annotations(doc)
    spacy_tpp.to_record(doc)
    assert doc.spans.to_bytes() == expected


def test_links_can_be_set_after_spans_were_edited_and_tokens_merged(predicted):
    predicted.spans["tpp"][0] = Span(predicted, 0, 1, "header", span_id="0")
    predicted.spans["tpp"].append(Span(predicted, 2, 3, "question"))
    spacy_tpp.set_links(predicted, [(0, 2)])
    assert get_scores(predicted) == [1, 0.5, 1, 1]
    with predicted.retokenize() as retokenizer:
        retokenizer.merge(predicted[3:])
    spacy_tpp.set_links(predicted, [(2, 1)])
    assert [(link.head.text, link.tail.text) for link in predicted._.links] == [("c", "d e b")]
    assert get_scores(predicted.copy()) == [1, 0.5, 1, 1]


@given(labelled_docs(), st.data())
def test_annotations_follow_retokenizing(doc, data):
    def get_offsets():
        return [
            {
                offset
                for token in entity.tokens
                for offset in range(token.idx, token.idx + len(token))
            }
            for entity in doc._.entities
        ]

    before, links = get_offsets(), get_annotations(doc)["links"]
    for _ in range(3 if len(doc) else 0):
        token = doc[data.draw(st.integers(0, len(doc) - 1))]
        with doc.retokenize() as retokenizer:
            if len(token) > 1 and " " not in token.text and data.draw(st.booleans()):
                retokenizer.split(token, [token.text[0], token.text[1:]], [(token, 0)] * 2)
            else:
                retokenizer.merge(doc[token.i : token.i + 2])
    assert all(old <= new for old, new in zip(before, get_offsets(), strict=True))
    assert get_annotations(COPY_METHODS["DocBin"](doc))["links"] == links
    assert sorted(token.i for token in doc._.reading_order) == list(range(len(doc)))


def test_assigned_spans_are_entities(predicted):
    doc = predicted
    doc.spans["tpp"] = [
        Span(doc, 2, 3, "question", span_id="0"),
        Span(doc, 3, 4, "answer"),
        Span(doc, 4, 5, "answer", span_id=9000),
        Span(doc, 0, 1, "question", span_id="0"),
    ]
    assert get_entity_texts(doc) == [("question", "c a"), ("answer", "d"), ("answer", "e")]
    assert get_scores(doc) == [1, 1, 1]


@pytest.mark.parametrize(("start", "label"), [(2, "question"), (0, "header")])
def test_replaced_span_inherits_no_score_or_link(predicted, start, label):
    predicted.spans["tpp"][0] = Span(predicted, start, start + 1, label, span_id="0")
    assert get_scores(predicted) == [1, 0.5]


def test_adding_a_span_keeps_the_links_and_removing_one_drops_its_links(predicted):
    predicted.spans["tpp"].append(Span(predicted, 2, 3, "header"))
    assert get_scores(predicted) == [0.75, 0.5, 1, 0.25]
    old = predicted.spans["tpp"]
    predicted.spans["tpp"] = SpanGroup(predicted, attrs=old.attrs, spans=list(old)[1:])
    assert get_scores(predicted) == [0.5, 1]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(0, 1, "", "")], "must have a label"),
        ([(1, 1, "a", "")], "at least one token"),
        ([(0, 1, "a", "x"), (2, 3, "b", "x")], "labelled both 'a' and 'b'"),
    ],
)
def test_invalid_spans_are_rejected(predicted, spans, message):
    predicted.spans["tpp"] = [Span(predicted, a, b, label, span_id=i) for a, b, label, i in spans]
    with pytest.raises(TppError, match=message):
        get_entity_texts(predicted)
