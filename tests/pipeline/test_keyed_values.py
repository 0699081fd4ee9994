import pytest
import spacy

import spacy_tpp
from spacy_tpp.document.entities import TokenPath


@pytest.mark.parametrize(
    ("key_end", "top", "score", "is_kept"),
    [(":", 0, 0.3, True), (":", 0, 0.1, False), (":", 40, 0.3, False), (".", 0, 0.3, False)],
)
def test_a_doubtful_value_is_kept_only_beside_a_key_with_a_colon(key_end, top, score, is_kept):
    nlp = spacy.blank("xx")
    words = [(f"Name{key_end}", [0, 0, 30, 10]), ("Oakfield", [60, top, 100, top + 10])]
    doc = spacy_tpp.read(words, nlp.vocab)
    paths = [TokenPath("question", [0, 1], 0.97), TokenPath("answer", [2], score)]
    nlp.add_pipe("token_path_ner").set_annotations([doc], [[paths]])
    assert ("Oakfield" in [entity.text for entity in doc._.entities]) == is_kept
