import numpy as np
import pytest

from spacy_tpp.document.builder import make_aligned_doc
from spacy_tpp.geometry.boxes import compute_sizes
from spacy_tpp.geometry.lines import RIGHT_TO_LEFT
from spacy_tpp.synthetic import generate_page


@pytest.fixture(scope="module")
def pages():
    return [generate_page(seed) for seed in range(200)]


def test_each_seed_gives_a_different_page(pages):
    assert len({tuple(page.texts) for page in pages}) == len(pages)


def test_words_have_boxes_on_the_page(pages):
    for page in pages:
        assert len(page.texts) == len(page.boxes) == len(page.lines) > 0
        assert all(word.split() == [word] for word in page.texts)
        assert (compute_sizes(page.boxes) > 0).all()
        assert (page.boxes >= 0).all() and (page.boxes <= [page.width, page.height] * 2).all()


def test_no_word_covers_another(pages):
    for boxes in (page.boxes for page in pages):
        overlap = np.minimum(boxes[:, None, 2:], boxes[:, 2:])
        overlap = (overlap - np.maximum(boxes[:, None, :2], boxes[:, :2])).clip(0).prod(2)
        np.fill_diagonal(overlap, 0)
        assert (overlap < 0.5 * compute_sizes(boxes).prod(1)).all()


def test_doc_tokens_stay_in_reading_order(pages, vocab):
    # Inferred lines, and Latin words within a right-to-left line, can reorder a few tokens.
    token_offsets = [make_aligned_doc([page], vocab)[1] for page in pages]
    assert np.mean([(np.diff(offsets) > 0).all() for offsets in token_offsets]) >= 0.98


def test_pages_vary_in_length_orientation_and_direction(pages):
    word_counts = [len(page.texts) for page in pages]
    assert 180 < np.mean(word_counts) < 280 and min(word_counts) < 50 and max(word_counts) > 500
    for predicate in (
        lambda page: page.width > page.height,
        lambda page: page.lines[0] is None,
        lambda page: bool(RIGHT_TO_LEFT.search("".join(page.texts))),
    ):
        assert 0.01 < np.mean([predicate(page) for page in pages]) < 0.3
