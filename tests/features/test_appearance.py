from dataclasses import replace

import numpy as np
import pytest

from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Style, Word
from spacy_tpp.features.appearance import NO_RULING, find_nearest_rulings
from spacy_tpp.features.pages import get_page_features


@pytest.mark.parametrize("seed", range(3))
def test_nearest_rulings_equal_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    centers = np.stack([rng.uniform(0, 20, 300), np.sort(rng.uniform(0, 20, 300))], 1)
    starts = rng.uniform(0, 20, (40, 2))
    lines = np.hstack([starts, starts + np.eye(2)[np.arange(40) % 2] * rng.uniform(2, 9, (40, 1))])
    actual = find_nearest_rulings(np.hstack([centers - 0.4, centers + 0.4]), lines)
    for (x, y), positions in zip(centers, actual, strict=True):
        xs = [x0 for x0, y0, x1, y1 in lines if x0 == x1 and y0 - 0.15 <= y <= y1 + 0.15]
        ys = [y0 for x0, y0, x1, y1 in lines if y0 == y1 and x0 - 0.15 <= x <= x1 + 0.15]
        expected = [
            min([value for value in xs if value > x], default=NO_RULING),
            min([value for value in ys if value > y], default=NO_RULING),
            max([value for value in xs if value <= x], default=-NO_RULING),
            max([value for value in ys if value <= y], default=-NO_RULING),
        ]
        assert positions.tolist() == pytest.approx(expected, rel=1e-5)


def test_each_page_sees_only_its_own_graphics(vocab):
    page = Page.from_words([Word("Total", (10, 10, 40, 20))], width=100, height=100)
    ruled = replace(page, number=2, ruling_lines=np.array([[0.0, 22, 100, 22]]))
    plain_features, ruled_features = get_page_features(make_doc([page, ruled], vocab))
    assert not plain_features.appearance_features.any()
    assert ruled_features.ruling_lines.tolist() == [pytest.approx([-1, 1.2, 9, 1.2])]


@pytest.mark.parametrize(("upright_top", "expected_lengths"), [(10, [4, 4]), (135, [8])])
def test_turned_text_is_its_own_upright_page_unless_it_heads_columns(
    vocab, upright_top, expected_lengths
):
    words = []
    for x in range(100, 260, 40):
        words.append(Word("7", (x, upright_top, x + 6, upright_top + 10), ("upright", x)))
        words.append(Word("cell", (x, 100, x + 10, 130), x, style=Style(rotation=1)))
    pages = get_page_features(make_doc([Page.from_words(words, width=400, height=400)], vocab))
    assert list(map(len, pages)) == expected_lengths
    for page in pages[1:]:
        assert page.boxes[0].tolist() == pytest.approx([0, 0, 3, 1], abs=1e-4)
