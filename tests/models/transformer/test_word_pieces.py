"""Word pieces equal the tokenizer's own, as `doc._.trf_data` shows them."""

import numpy as np
import pytest
import transformers
from spacy.tokens import Doc

from spacy_tpp.document.storage import get_layout, set_layout
from spacy_tpp.features.pages import MASK_TEXT

WORDS = [
    "date:",
    "25/03/2024",
    "a4",
    "ab12cd",
    "camelCase",
    "請求書",
    "é😀x",
    "a\u200db",
    "x\ufffd",
]


def get_token_pieces(doc):
    pieces = np.array(doc._.trf_data.wordpieces.strings).ravel()
    return [pieces[doc._.trf_data.align[token.i].dataXd.ravel()].tolist() for token in doc]


def run_pipeline(nlp, doc):
    nlp.initialize()
    return nlp(doc)


@pytest.mark.parametrize("model_type", ["layoutlm", "roberta", "xlm-roberta"])
def test_pieces_equal_those_of_the_tokenizer(model_type, build_pipeline, get_checkpoint, make_doc):
    doc = run_pipeline(build_pipeline(model_type), make_doc([(" ".join(WORDS), 40, 40)]))
    tokenizer = transformers.AutoTokenizer.from_pretrained(get_checkpoint(model_type))
    expected = tokenizer(doc.text.split(), is_split_into_words=True)["input_ids"]
    wordpieces = doc._.trf_data.wordpieces
    assert len(doc) > 2 * len(WORDS)
    assert wordpieces.input_ids[0, : wordpieces.lengths[0]].tolist() == expected
    assert set(doc._.trf_data.align.dataXd) == set(range(1, len(expected) - 1))
    assert all(get_token_pieces(doc))


@pytest.mark.parametrize(
    ("model_type", "text", "expected"),
    [
        ("xlm-roberta", "25/03/2024", [["▁25"], ["/03/"], ["/03/"], ["/03/"], ["2024"]]),
        ("xlm-roberta", "to:me", [["▁", "t", "o"], [":"], ["m", "e"]]),
        ("roberta", "to:me a", [["Ġ", "t", "o"], [":"], ["m", "e"], ["Ġ", "a"]]),
        ("roberta", "é1", [["Ġ", "Ã", "©"], ["1"]]),
        ("layoutlm", "b12 a4", [["b"], ["##1", "##2"], ["a4"], ["a4"]]),
        ("layoutlm", "[SEP]", [["["], ["s", "##e", "##p"], ["]"]]),
        ("layoutlm", "\ufffd \ufffda b\ufffd", [["[UNK]"], ["a"], ["a"], ["b"], ["b"]]),
    ],
)
def test_pieces_are_aligned_by_offset(model_type, text, expected, build_pipeline, make_doc):
    doc = run_pipeline(build_pipeline(model_type), make_doc([(text, 40, 40)]))
    assert get_token_pieces(doc) == expected


def test_each_masked_token_becomes_one_mask_piece(build_pipeline, make_doc, vocab):
    doc = Doc(vocab, ["a", MASK_TEXT, MASK_TEXT, "c"], [True, False, False, False])
    set_layout(doc, get_layout(make_doc([("a b:c", 40, 40)])))
    run_pipeline(build_pipeline(), doc)
    assert get_token_pieces(doc) == [["a"], ["[MASK]"], ["[MASK]"], ["c"]]
