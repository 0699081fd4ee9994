import pytest

import spacy_tpp
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.export.comparison import compare_docs

LINES = ["Name Acme Tools", "Total 900", "page one"]


def list_errors(comparison):
    return [(error.error_type, error.text) for error in comparison.errors]


def test_the_gold_labels_have_no_errors(example):
    comparison = compare_docs(example, example.copy())
    assert comparison.errors == []
    step_count = len(example) - 1
    assert comparison.counts == {
        "entities": (31, 31),
        "links": (12, 12),
        "order steps": (step_count,) * 2,
    }


@pytest.mark.parametrize(
    ("predicted", "error"),
    [
        (("header", "Acme Tools"), ("header, should be answer", "Acme Tools")),
        (("answer", "Acme"), ("answer, wrong extent", "Acme")),
        (("answer", "Tools", "Acme"), ("answer, words out of order", "Tools Acme")),
        (("answer", "page"), ("answer, not in gold", "page")),
    ],
)
def test_entity_errors_are_classified(make_doc, label_doc, predicted, error):
    gold = label_doc(make_doc(LINES), [("question", "Name"), ("answer", "Acme Tools")])
    comparison = compare_docs(label_doc(make_doc(LINES), [predicted, ("question", "Name")]), gold)
    assert list_errors(comparison) == [error, ("missed answer", "Acme Tools")]
    assert comparison.counts == {"entities": (1, 2)}


def test_links_are_matched_by_their_entities_not_their_ids(make_doc, label_doc):
    entities = [("question", "Name"), ("answer", "Acme"), ("question", "Total"), ("answer", "900")]
    gold = label_doc(make_doc(LINES), entities, [(0, 1), (2, 3)])
    doc = label_doc(make_doc(LINES), entities[::-1], [(3, 2), (3, 0)])
    assert list_errors(compare_docs(doc, gold)) == [
        ("wrong link", "Name → 900"),
        ("missed link", "Total → 900"),
    ]


def test_wrong_order_steps_are_listed(make_doc):
    doc, gold = make_doc(LINES), make_doc(LINES)
    spacy_tpp.set_reading_order(gold, [5, 6, 0, 1, 2, 3, 4])
    spacy_tpp.set_reading_order(doc, range(7))
    assert list_errors(compare_docs(doc, gold)) == [("wrong reading order", "900 → page")]


def test_tokenization_does_not_matter(make_doc, label_doc):
    doc, gold = make_doc(LINES), make_doc(LINES)
    with gold.retokenize() as retokenizer:
        retokenizer.merge(gold[1:3])
    for labelled_doc in (doc, gold):
        label_doc(labelled_doc, [("answer", "Acme Tools"), ("answer", "900")])
        spacy_tpp.set_reading_order(labelled_doc, range(len(labelled_doc)))
    assert compare_docs(doc, gold).errors == []


def test_gold_that_ends_inside_a_token_is_missed(make_doc, label_doc):
    doc, gold = label_doc(make_doc(LINES), [("answer", "900")]), make_doc(LINES)
    start = gold.text.index("900")
    set_paths(gold, [TokenPath("answer", [], characters=[(start, start + 1)])])
    assert list_errors(compare_docs(doc, gold)) == [
        ("answer, wrong extent", "900"),
        ("missed answer", "9"),
    ]
    assert "missed answer" in spacy_tpp.render(doc, gold)


def test_unusable_gold_is_rejected(make_doc, form):
    with pytest.raises(spacy_tpp.TppError, match=r"texts .* differ"):
        spacy_tpp.render(make_doc(LINES), form)
    with pytest.raises(spacy_tpp.TppError, match="no entities and no reading order"):
        spacy_tpp.render(make_doc(LINES), make_doc(LINES))
