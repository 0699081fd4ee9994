import re

import pytest

import spacy_tpp
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Word


@pytest.fixture
def make_text_doc(vocab):
    """Return a function that lays out text in a monospaced grid. A form feed starts a page."""

    def make_page(text, number, one_line_per_row):
        words = []
        for row, content in enumerate(text.split("\n")):
            for match in re.finditer(r"\S+", content):
                box = [6 * match.start(), 12 * row, 6 * match.end(), 12 * row + 10]
                words.append(Word(match[0], box, row if one_line_per_row else None))
        return Page.from_words(words, number=number)

    def make_monospaced_doc(text, source="a.pdf", one_line_per_row=False):
        pages = [
            make_page(page_text, number, one_line_per_row)
            for number, page_text in enumerate(text.split("\f"), 1)
        ]
        return make_doc(pages, vocab, source=source)

    return make_monospaced_doc


@pytest.fixture
def annotate_text(make_text_doc):
    """Return a function that annotates one text from table rows, and returns its Doc."""

    def annotate_rows(text, *rows, **options):
        records = [{"file": "a.pdf", **row} for row in rows]
        return spacy_tpp.annotate(make_text_doc(text, **options), records).docs[0]

    return annotate_rows


@pytest.fixture
def annotate_corpus(make_text_doc):
    """Return a function that annotates (text, row) pairs, and returns the Docs and the report."""

    def annotate_pairs(*pairs):
        docs = [make_text_doc(text, f"{number}.pdf") for number, (text, _) in enumerate(pairs)]
        rows = [{"file": number, **row} for number, (_, row) in enumerate(pairs)]
        return spacy_tpp.annotate(docs, rows)

    return annotate_pairs
