import pytest
import spacy

from spacy_tpp.document.entities import TokenPath
from spacy_tpp.features.pages import get_page_features
from tests.labelled_pages import NER, get_entity_texts, make_doc_from_words, make_words


@pytest.mark.parametrize(
    ("second_value", "is_merged"),
    [("12.50", True), ("$12,50", True), ("-12.50", False), ("12.50-", False), ("1,250", False)],
)
def test_only_equal_values_of_a_single_label_are_merged(second_value, is_merged):
    ner = spacy.blank("xx").add_pipe(NER, config={"single_labels": ["total"]})
    doc = make_doc_from_words(make_words([("12.50", 0, 0), (second_value, 0, 20)]))
    (page,) = get_page_features(doc)
    paths = [TokenPath("total", [0, 1, 2], 0.99), TokenPath("total", [*range(3, len(page))], 0.95)]
    ner.set_annotations([doc], [[paths]])
    expected = ["12.50"] if is_merged else ["12.50", second_value]
    assert [text for _, text in get_entity_texts(doc)] == expected
