import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from spacy.tokens import Doc

from spacy_tpp import TppError, get_layout
from spacy_tpp.document.storage import set_layout
from tests.labelled_pages import COPY_METHODS, make_doc_from_words, make_single_line_doc, make_words


def get_positions(doc):
    return [(token.text, token._.page, token._.line, token._.box) for token in doc]


@pytest.mark.parametrize("method", COPY_METHODS)
def test_layout_survives_serialization(method):
    doc = make_doc_from_words(
        make_words([("ab", 0, 0), ("c", 0, 20)]), [], make_words([("d", 5, 5)])
    )
    copy = COPY_METHODS[method](doc)
    assert get_positions(copy) == [
        ("ab", 1, 0, (0, 0, 10, 10)),
        ("c", 1, 1, (0, 20, 5, 30)),
        ("d", 3, 2, (5, 5, 10, 15)),
    ]
    layout = get_layout(copy)
    assert (layout.source, layout.pages) == ("made.json", get_layout(doc).pages)
    assert layout.get_page_tokens() == [range(2), range(2, 2), range(2, 3)]


@pytest.mark.parametrize("method", COPY_METHODS)
@pytest.mark.parametrize("pages", [0, 2])
def test_a_doc_without_text_keeps_its_pages(method, pages):
    assert len(get_layout(COPY_METHODS[method](make_doc_from_words(*[[]] * pages))).pages) == pages


def test_a_merge_and_a_split_that_leave_the_count_unchanged():
    doc = make_single_line_doc("a b cdeg")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["c", "deg"], heads=[(doc[1], 0)] * 2)
    assert [token._.box for token in doc] == [(0, 0, 14, 10), (18, 0, 23, 10), (23, 0, 38, 10)]


def test_layout_follows_each_retokenization_and_replacement():
    doc = make_single_line_doc("a b c d")
    for expected_right in (14, 23):
        with doc.retokenize() as retokenizer:
            retokenizer.merge(doc[:2])
        assert doc[0]._.box == (0, 0, expected_right, 10)
    layout = get_layout(doc)
    set_layout(doc, replace(layout, boxes=layout.boxes + 1))
    assert doc[0]._.box == (1, 1, 24, 11)


def test_token_boxes_take_linear_time_after_retokenizing():
    def measure_seconds(doc):
        start = time.process_time()
        get_positions(doc)
        return time.process_time() - start

    doc = make_single_line_doc("a " * 3000)
    baseline_seconds = measure_seconds(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert measure_seconds(doc) < 5 * baseline_seconds


def test_threads_read_the_same_layout_from_a_retokenized_doc():
    docs = [make_single_line_doc("a b " * 100) for _ in range(2)]
    for doc in docs:
        with doc.retokenize() as retokenizer:
            retokenizer.merge(doc[:2])
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(get_positions, [docs[0]] * 6)) == [get_positions(docs[1])] * 6


def test_plain_text_has_no_layout(vocab):
    with pytest.raises(TppError, match=r"'plain text' has no layout.*spacy_tpp\.read"):
        get_layout(Doc(vocab, words=["plain", "text"]))


def test_a_newer_format_is_rejected():
    doc = make_single_line_doc("a")
    doc.spans["tpp_layout"].attrs["version"] += 1
    with pytest.raises(TppError, match="Upgrade"):
        get_layout(doc)
