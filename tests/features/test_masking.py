import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.storage import get_layout
from spacy_tpp.features.masking import Masker
from spacy_tpp.features.pages import MASK_TEXT, get_page_features
from spacy_tpp.models.heads.layout_mask import compute_generalized_iou

ROWS, COLUMNS = "abcdefgh", "pqrstu"
# Each word is two tokens, and its two letters identify its row and column.
BOXES = {
    row + column: (50 + 34 * x, 100 + 20 * y, 80 + 34 * x, 110 + 20 * y)
    for y, row in enumerate(ROWS)
    for x, column in enumerate(COLUMNS)
}
PAGE = Page.from_words(
    [Word(text + ":", box, text[0]) for text, box in BOXES.items()], width=1000, height=1000
)
DOC = make_doc([PAGE], Vocab())
seeds = st.integers(0, 999)


def mask_page(seed, *, word_share=0.25, box_share=0.15, uses_page_fractions=True):
    """Return the masked copy of `DOC`, its page features and the masked content."""
    np.random.seed(seed)
    [(doc, content)] = Masker(word_share, 3.0, box_share, 8192, uses_page_fractions).mask_pages(DOC)
    return doc, get_page_features(doc)[0], content


@given(seeds)
def test_words_are_masked_completely_and_other_tokens_are_unchanged(seed):
    _, page, content = mask_page(seed)
    assert content.texts[1::2] == [":"] * (len(content.texts) // 2)
    texts = np.array(page.texts, object)
    is_mask = texts[content.word_tokens] == MASK_TEXT
    assert (is_mask[0::2] == is_mask[1::2]).all()
    texts[content.word_tokens] = content.texts
    assert sorted(texts) == sorted(token.text for token in DOC)
    assert not set(content.word_tokens) & {token for word in content.box_words for token in word}


def test_line_ends_are_masked_three_times_as_often():
    pages = [mask_page(seed, box_share=0.0) for seed in range(150)]
    masked_words = [text for _, _, content in pages for text in content.texts[0::2]]
    line_end_count = sum(text[1] in "pu" for text in masked_words)
    assert len(masked_words) / (150 * len(BOXES)) == pytest.approx(0.25, abs=0.02)
    # Each line has two words at its ends and four between them.
    assert (line_end_count / 2) / ((len(masked_words) - line_end_count) / 4) == pytest.approx(
        3, abs=0.4
    )
    input_texts = [page.texts[token] for _, page, content in pages for token in content.word_tokens]
    assert input_texts.count(MASK_TEXT) / len(input_texts) == pytest.approx(0.8, abs=0.04)


@given(seeds)
def test_masked_box_is_a_target_and_absent_from_the_input(seed):
    doc, page, content = mask_page(seed)
    layout, masked_count = get_layout(doc), 2 * len(content.box_words)
    original_boxes = np.array([BOXES[page.texts[word[0]]] for word in content.box_words])
    assert len(original_boxes) == int(0.15 * len(BOXES))
    np.testing.assert_allclose(content.boxes * 1000, original_boxes, atol=0.01)
    masked_indices = sorted(page.token_indices[content.box_words].flat)
    assert masked_indices == list(range(len(doc) - masked_count, len(doc)))
    assert len(np.unique(layout.boxes[-masked_count:].reshape(-1, 2), axis=0)) == 1
    assert (np.bincount(layout.lines)[layout.lines[-masked_count:]] == 2).all()
    centers = (original_boxes[:, :2] + original_boxes[:, 2:]) / 2
    for line in set(layout.lines[:-masked_count]):
        boxes = layout.boxes[layout.lines == line]
        assert not ((boxes[:, :2].min(0) < centers) & (centers < boxes[:, 2:].max(0))).all(1).any()


def test_box_targets_can_be_relative_to_the_text_extent():
    _, page, content = mask_page(0, uses_page_fractions=False)
    original_boxes = np.array([BOXES[page.texts[word[0]]] for word in content.box_words])
    np.testing.assert_allclose(
        content.boxes, (original_boxes - [50, 100] * 2) / ([200, 150] * 2), atol=1e-5
    )


def test_words_with_masked_boxes_have_distinct_texts(vocab):
    page = Page.from_words([Word("same", box) for box in BOXES.values()])
    [(_, content)] = Masker(0.0, 3.0, 0.5, 8192, True).mask_pages(make_doc([page], vocab))
    assert len(content.box_words) == 1


def test_each_nonempty_page_is_masked_separately(vocab):
    masker = Masker(0.9, 3.0, 0.9, 8192, False)
    pages = [PAGE, Page.from_words([]), Page.from_words([Word("one", (0, 0, 9, 9))])]
    assert [len(doc) for doc, _ in masker.mask_pages(make_doc(pages, vocab))] == [len(DOC), 1]
    assert masker.mask_pages(Doc(vocab)) == []


def test_generalized_iou_of_equal_overlapping_and_disjoint_boxes():
    boxes = torch.tensor([[0, 0, 2, 2], [1, 1, 3, 3], [6, 0, 8, 2]], dtype=torch.float)
    actual = compute_generalized_iou(boxes[:1].expand(3, 4), boxes)
    assert actual.tolist() == pytest.approx([1, 1 / 7 - 2 / 9, -0.5])
