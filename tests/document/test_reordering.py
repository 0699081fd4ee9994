import pytest
from hypothesis import given
from spacy.tokens import Span

from spacy_tpp import TppError, get_layout, reorder, set_reading_order, to_record
from spacy_tpp.document.entities import TokenPath, get_paths, set_paths
from spacy_tpp.document.order import get_successions, set_successions
from tests.labelled_pages import (
    FORM_FIELDS,
    get_annotations,
    get_field_texts,
    labelled_docs,
    make_labelled_form,
    make_single_line_doc,
)


def test_wrapped_cells_become_plain_text():
    doc = make_labelled_form()
    set_successions(doc, [(7, 10)])
    reordered = reorder(doc)
    assert reordered.text == (
        "Delivery note\nShip to\nHarbour Road\nLeeds\nBill to\nMill Lane\nYork\nDate:12/3\nSigned\n"
        "page one"
    )
    assert get_field_texts(reordered) == FORM_FIELDS
    assert all(len(entity.spans) == 1 for entity in reordered._.entities)
    assert [reordered[i].text for i in get_successions(reordered)[0]] == ["Road", "Leeds"]


@given(labelled_docs())
def test_any_order_keeps_layout_and_annotations(doc):
    def describe_entities(source_doc):
        return [
            (e.label, [(t.text, t._.page, t._.box) for t in e.tokens])
            for e in source_doc._.entities
        ]

    reordered = reorder(doc)
    assert [token.i for token in reordered._.reading_order] == list(range(len(reordered)))
    assert describe_entities(reordered) == describe_entities(doc)
    actual, expected = get_annotations(reordered), get_annotations(doc)
    assert actual["links"] == expected["links"]
    assert [token for token in actual["order"] if not token[0].isspace()] == expected["order"]
    assert reordered.text == to_record(doc)["text"]
    assert get_layout(reordered).pages == get_layout(doc).pages
    assert reorder(reordered).text == reordered.text


def test_spacy_annotations_move_with_their_tokens():
    doc = make_single_line_doc("a b c")
    doc[0].tag_, doc[0].lemma_, doc.cats = "DT", "an", {"form": 1.0}
    doc[0].set_morph("Definite=Ind")
    doc.ents = doc.spans["custom"] = [Span(doc, 0, 2, "ORG")]
    set_reading_order(doc, [1, 2, 0])
    reordered = reorder(doc)
    assert (reordered[2].tag_, reordered[2].lemma_, str(reordered[2].morph)) == (
        "DT",
        "an",
        "Definite=Ind",
    )
    assert [(span.text, span.label_) for span in reordered.ents] == [("b", "ORG"), ("a", "ORG")]
    assert ([span.text for span in reordered.spans["custom"]], reordered.cats) == (
        ["a", "b"],
        {"form": 1.0},
    )


def test_character_ranges_of_gold_entities_are_remapped():
    doc = make_single_line_doc("abc de")
    set_paths(
        doc, [TokenPath("x", [0], characters=[(1, 3)]), TokenPath("blank", [], characters=[(0, 0)])]
    )
    set_reading_order(doc, [1, 0])
    assert [path.characters for path in get_paths(reorder(doc))] == [[(4, 6)], [(0, 0)]]


def test_reorder_requires_reading_order():
    with pytest.raises(TppError, match="token_path_order"):
        reorder(make_single_line_doc("a"))
