import pytest
import spacy
from hypothesis import given
from spacy.tokens import Span

from spacy_tpp import get_layout, read, set_entities, set_links, set_tables
from tests.labelled_pages import (
    COPY_METHODS,
    get_entity_texts,
    get_field_texts,
    labelled_docs,
    make_single_line_doc,
)


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("merge_layout_tokens")
    return nlp


def read_line(text, nlp):
    return read([{"text": text, "box": [0, 0, 400, 10], "bold": True}], nlp.vocab)


def test_tokens_are_those_of_the_language(nlp):
    text = "Don't mail jo.b@example.com about INV-2041, $3,500.00"
    doc = nlp(read_line(text, nlp))
    assert [(t.text, t.norm_) for t in doc] == [(t.text, t.norm_) for t in nlp.make_doc(text)]
    assert [token.text for token in doc if token.like_email] == ["jo.b@example.com"]
    assert (doc[0]._.box[0], doc[-1]._.box[2]) == (0, 400)
    assert get_layout(doc).styles[:, 1].tolist() == [1] * len(doc)


@pytest.mark.parametrize("method", COPY_METHODS)
def test_a_token_is_split_where_an_entity_ends(nlp, method):
    doc = read_line("a1b Ref48213 of 9.00", nlp)
    set_links(doc, [set_entities(doc, [("question", doc[3:4]), ("answer", doc[4:5])])])
    doc.ents = doc.spans["custom"] = [Span(doc, 6, 9, "MONEY", kb_id="Q1")]
    merged = COPY_METHODS[method](nlp(doc))
    assert [token.text for token in merged] == ["a1b", "Ref", "48213", "of", "9.00"]
    assert get_field_texts(merged) == [("Ref", "48213")]
    for spans in (merged.ents, merged.spans["custom"]):
        assert [(span.start, span.end, span.kb_id_) for span in spans] == [(4, 5, "Q1")]


def test_a_token_is_split_where_a_cell_ends(nlp):
    doc = read_line("Item Price Pen2.50", nlp)
    set_tables(doc, [{"rows": [[doc[0:1], doc[1:2]], [doc[2:3], doc[3:]]]}])
    merged = nlp(doc)
    assert [token.text for token in merged] == ["Item", "Price", "Pen", "2.50"]
    assert [cell.text for cell in merged._.tables[0].cells] == ["Item", "Price", "Pen", "2.50"]


@given(doc=labelled_docs())
def test_annotations_are_unchanged(nlp, doc):
    def describe(source_doc):
        return (
            get_entity_texts(source_doc),
            [(entity.page, entity.boxes) for entity in source_doc._.entities],
            [(link.head.id, link.tail.id) for link in source_doc._.links],
            "".join(token.text for token in source_doc._.reading_order),
        )

    assert describe(nlp(doc)) == describe(doc)


def test_pipe_keeps_contexts_and_sentence_starts(nlp):
    doc = make_single_line_doc("a1 b2")
    doc[2].is_sent_start = True
    ((merged, context),) = nlp.pipe([(doc, "context")], as_tuples=True)
    assert ([sentence.text for sentence in merged.sents], context) == (["a1", "b2"], "context")
