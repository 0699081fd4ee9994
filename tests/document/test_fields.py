from decimal import Decimal

import pytest
from hypothesis import given

import spacy_tpp
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.document.links import IndexLink, set_index_links
from tests.labelled_pages import get_field_texts, labelled_docs, make_single_line_doc

LABELS = {"H": "header", "Q": "question", "A": "answer", "T": "total"}


def build_linked_doc(text, links):
    """Return a Doc in which each word is an entity whose first letter selects its label."""
    doc = make_single_line_doc(text)
    set_paths(doc, [TokenPath(LABELS[t.text[0]], [t.i], 0.9 - t.i / 10) for t in doc])
    set_index_links(doc, [IndexLink(*link) for link in links])
    return doc


@pytest.mark.parametrize(
    ("text", "links", "fields"),
    [
        ("Q", [], [("Q", None)]),
        ("A", [], [(None, "A")]),
        ("T", [], [("total", "T")]),
        ("H Q", [(0, 1)], [("Q", None)]),
        ("H A", [(0, 1)], [("H", "A")]),
        ("Q Aa Q Ab Q", [(0, 1), (2, 3)], [("Q", "Aa"), ("Q", "Ab"), ("Q", None)]),
        ("Q Aa Ab", [(0, 1), (0, 2)], [("Q", "Aa"), ("Q", "Ab")]),
        ("Qa Qb A", [(0, 2), (1, 2)], [("Qa", "A"), ("Qb", "A")]),
        ("Qa Qb A", [(0, 1), (1, 2)], [("Qa", None), ("Qb", "A")]),
        ("Aa Ab Q", [(0, 1), (1, 2)], [(None, "Aa"), (None, "Ab"), ("Q", None)]),
    ],
)
def test_links_determine_fields(text, links, fields):
    assert get_field_texts(build_linked_doc(text, links)) == fields


@pytest.mark.parametrize(("link", "score"), [(0.3, 0.3), (1.0, 0.8)])
def test_field_score_is_minimum_of_entity_and_link_scores(link, score):
    assert build_linked_doc("Q A", [(0, 1, link)])._.fields[0].score == pytest.approx(score)


@given(labelled_docs())
def test_every_key_and_value_is_in_a_field(doc):
    entities = {end for field in doc._.fields for end in (field.key_entity, field.value_entity)}
    assert entities - {None} == set(doc._.entities)


@pytest.mark.parametrize(
    ("lines", "value", "expected"),
    [
        (["Total −12,50 €"], "12,50 €", "-12.50"),
        (["–$12.50"], "$12.50", "-12.50"),
        (["Total 12.50-"], "12.50", "-12.50"),
        (["Total 1,200.00 Cr", "Thanks"], "1,200.00", "-1200"),
        (["Total -12.50 CR"], "-12.50", "-12.50"),
        (["Total 45,00 € -"], "45,00 €", "-45"),
        (["Total 12.50 - paid"], "12.50", "12.50"),
        (["Total - 12.50"], "12.50", "12.50"),
        (["Total:-12.50"], "12.50", "12.50"),
        (["Total ----12.50"], "12.50", "12.50"),
        (["Total 12.50-15.00"], "12.50", "12.50"),
        (["Total 12.50-15.00"], "15.00", "15"),
        (["Total ¥1,200-"], "¥1,200", "1200"),
        (["Total 12.50 CR 2032"], "12.50", "12.50"),
        (["Total 12.50", "CR"], "12.50", "12.50"),
    ],
)
def test_amount_has_the_sign_that_adjoins_its_entity(vocab, lines, value, expected):
    words = [(line, [0, 20 * row, 6 * len(line), 20 * row + 12]) for row, line in enumerate(lines)]
    doc = spacy_tpp.read(words, vocab)
    start = doc.text.index(value)
    spacy_tpp.set_entities(doc, [("total", doc.char_span(start, start + len(value)))])
    [field] = doc._.fields
    assert (field.value, field.amount) == (value, Decimal(expected))
