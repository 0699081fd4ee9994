"""Components on Docs that `spacy_tpp.read` did not create."""

from dataclasses import make_dataclass

import pytest
import spacy
from spacy.tokens import Doc, Span

import spacy_tpp
from tests.labelled_pages import get_entity_texts, get_field_texts, make_labelled_form

# The types in which spacy-layout 0.0.12 stores its boxes.
SpanLayout = make_dataclass("SpanLayout", ["x", "y", "width", "height", "page_no"])
PageLayout = make_dataclass("PageLayout", ["page_no", "width", "height"])
DocLayout = make_dataclass("DocLayout", ["pages"])


@pytest.fixture(scope="module")
def nlp():
    return spacy_tpp.load("forms")


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\n\n", "\f"])
def test_fields_of_plain_text(nlp, separator):
    text = f"Invoice No: 48213{separator}Total: 9.00\n"
    doc = nlp(text)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(text)]
    assert get_field_texts(doc) == [("Invoice No:", "48213"), ("Total:", "9.00")]
    assert doc._.entities[-1].page == (2 if separator == "\f" else 1)
    assert spacy_tpp.to_record(doc)["text"].split() == text.split()


def test_columns_are_laid_out_as_typed(nlp):
    doc = nlp("  Name\tCity\n  Jo    Leeds")
    name, city, jo, leeds = (token for token in doc if not token.is_space)
    assert (name._.box[0], city._.box[0], name._.box[1]) == (jo._.box[0], *leeds._.box[:1], 0)
    assert jo._.box[1] > name._.box[3]
    assert len({token._.line for token in (name, city, jo, leeds)}) == 4


def test_right_to_left_text_starts_at_the_right(nlp):
    doc = nlp("שלום עולם\nשם")
    assert doc[1]._.box[2] < doc[0]._.box[0]
    assert doc[0]._.box[2] == doc[3]._.box[2]


@pytest.mark.parametrize("text", ["", " ", "\n\n", "\fx\f"])
def test_text_with_few_words(nlp, text):
    doc = nlp(text)
    assert len(doc._.reading_order) == len(doc)
    assert spacy_tpp.reorder(doc).text.split() == spacy_tpp.to_record(doc)["text"].split()


def test_a_reordered_doc_gives_the_same_entities(nlp):
    doc = nlp(make_labelled_form(nlp.vocab))
    assert get_entity_texts(nlp(spacy_tpp.reorder(doc))) == get_entity_texts(doc)


def test_ruler_patterns_can_be_added_after_our_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("token_path_ner")
    nlp.add_pipe("merge_layout_tokens")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ID", "pattern": "INV-2041"}])
    doc = nlp(spacy_tpp.read([("Invoice No: INV-2041", [0, 0, 120, 10])], nlp.vocab))
    assert [ent.text for ent in doc.ents] == ["INV-2041"]


@pytest.mark.parametrize("is_read_first", [False, True])
def test_spacy_layout_blocks_give_the_boxes(nlp, is_read_first):
    words = ["Total:", "\n\n", *["word"] * 40, "\n\n", "9.00", "\n\n"]
    doc = Doc(nlp.vocab, words=words, spaces=[word == "word" for word in words])
    blocks = {
        Span(doc, 0, 1, "text"): SpanLayout(50, 60, 30, 10, 1),
        Span(doc, 2, 42, "text"): SpanLayout(50, 100, 250, 48, 1),
        Span(doc, 43, 44, "text"): SpanLayout(300, 60, 20, 10, 3),
    }
    doc.spans["layout"] = list(blocks)
    for span, block in blocks.items():
        doc.user_data["._.", "layout", span.start_char, span.end_char] = block
    pages = [PageLayout(number, 600, 800) for number in (1, 2, 3)]
    doc.user_data["._.", "layout", None, None] = DocLayout(pages)
    doc = nlp(spacy_tpp.read(doc, nlp.vocab) if is_read_first else doc)
    first, paragraph, last = doc.spans["layout"]
    assert (first._.page, first._.boxes) == (1, [(50, 60, 80, 70)])
    assert (last._.page, last._.boxes) == (3, [(300, 60, 320, 70)])
    assert len(paragraph._.boxes) == 4
    assert all(
        50 <= x0 < x1 <= 300 and 100 <= y0 < y1 <= 148 for x0, y0, x1, y1 in paragraph._.boxes
    )
    assert [page.number for page in spacy_tpp.get_layout(doc).pages] == [1, 2, 3]
