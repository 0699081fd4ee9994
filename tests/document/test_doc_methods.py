"""spaCy's methods that derive one Doc from another give the right result or an error."""

import json

import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp import TppError, realign_spans, to_record, to_tags
from spacy_tpp.document.entities import TokenPath, set_paths
from tests.labelled_pages import (
    COPY_METHODS,
    FORM_FIELDS,
    get_annotations,
    get_field_texts,
    make_labelled_form,
    make_single_line_doc,
)


def test_json_with_tpp_data_is_lossless():
    doc = make_labelled_form()
    copy = Doc(Vocab()).from_json(json.loads(json.dumps(doc.to_json(underscore=["tpp_data"]))))
    assert get_annotations(copy) == get_annotations(doc)
    assert to_record(copy) == to_record(doc)


@pytest.mark.parametrize("name", ["entities", "links", "fields", "tables", "reading_order"])
def test_docs_that_lost_their_attrs_raise(name):
    doc = make_labelled_form()
    for copy in (Doc(doc.vocab).from_json(doc.to_json()), Doc.from_docs([doc, doc])):
        with pytest.raises(TppError, match=r"Doc\.to_json and Doc\.from_docs drop.*tpp_data"):
            copy._.get(f"tpp_{name}")


def test_a_slice_is_not_mistaken_for_plain_text():
    doc = make_labelled_form()
    with pytest.raises(TppError, match=r"Span\.as_doc"):
        to_tags(doc[2:6].as_doc())
    with pytest.raises(TppError, match=r"Span\.as_doc"):
        _ = doc[2:6].as_doc()[0]._.box


@pytest.mark.parametrize("index", [0, 1, -1])
@pytest.mark.parametrize("method", COPY_METHODS)
def test_del_removes_the_given_span(index, method):
    doc = COPY_METHODS[method](make_labelled_form())
    if method != "copy":
        realign_spans(doc)
    expected = [span.text for span in doc.spans["tpp"]]
    del expected[index], doc.spans["tpp"][index]
    assert [span.text for span in doc.spans["tpp"]] == expected
    assert FORM_FIELDS[2] in get_field_texts(doc)


def test_spans_have_a_score_a_page_and_boxes():
    doc = make_single_line_doc("a b c")
    set_paths(doc, [TokenPath("x", [2, 0], 0.25)])
    assert [(span._.score, span._.page, span._.boxes) for span in doc.spans["tpp"]] == [
        (0.25, 1, [(18, 0, 23, 10)]),
        (0.25, 1, [(0, 0, 5, 10)]),
    ]
    assert (doc[:2]._.score, doc[:2]._.boxes) == (None, [(0, 0, 14, 10)])
