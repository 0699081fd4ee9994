"""Compare real PDFs and scans from other producers with their manifest."""

import csv
import re

import numpy as np
import pytest

from spacy_tpp import get_layout, read
from spacy_tpp.document.text import get_text, get_words
from spacy_tpp.readers.words import to_words_json

# The number of words read, minus the manifest's count, which comes from a text extractor.
WORD_COUNT_DIFFERENCES = {
    "acroform_filled": 6,  # Two values and four check boxes.
    "arabic": -2,  # An extractor splits words at their vowel marks.
    "chinese_table": 0,
    "fake_bold": 0,
    "government_form_canada": 23,  # Filled values, buttons and check boxes.
    "invoice_dutch": -3,  # pdftotext finds the same 181 words.
    "invoice_odoo": 0,
    "invoice_simple": 0,
    "invoice_zugferd_mustang": 0,
    "password": 0,
    "rotated_270_cropbox": 0,
    "rotated_90_table": 5,  # pdftotext finds the same 1,504 words.
    "two_column": 1,  # pdftotext finds the same 1,071 words.
}


@pytest.fixture(scope="module")
def manifest(samples):
    with (samples / "manifest.tsv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}


def _get_relative_center(doc, text):
    word = next(word for word in get_words(doc) if word.text == text)
    page = get_layout(doc).pages[word.page_index]
    return np.reshape(word.box, (2, 2)).mean(0) / (page.width, page.height)


def test_every_pdf_has_an_expected_word_count(manifest):
    pdfs = {name for name in manifest if re.fullmatch(r"pdf/.*\.pdf", name)}
    assert pdfs == {f"pdf/{name}.pdf" for name in WORD_COUNT_DIFFERENCES}


@pytest.mark.parametrize("name", WORD_COUNT_DIFFERENCES)
def test_pdf_matches_the_manifest(samples, manifest, vocab, name):
    row = manifest[f"pdf/{name}.pdf"]
    doc = read(samples / row["file"], vocab, password="openpassword" * (name == "password"))
    assert len(get_layout(doc).pages) == int(row["pages"])
    assert len(get_words(doc)) == int(row["words"]) + WORD_COUNT_DIFFERENCES[name]
    if row["probe"]:
        text, position = row["probe"].split("@")
        assert _get_relative_center(doc, text) == pytest.approx(
            list(map(float, position.split(","))), abs=0.01
        )
    reloaded_doc = read(to_words_json(doc), vocab)
    assert [token.text for token in reloaded_doc] == [token.text for token in doc]
    assert get_text(reloaded_doc) == get_text(doc)


def test_arabic_is_in_logical_order(samples, text):
    actual = text(samples / "pdf/arabic.pdf")
    assert actual.startswith("تحسين الإنتاجية وحل المشكلات من خلال البرمجة بلغة R وPython\n")
    assert "أن يؤدي أيضًا إلى" in actual


# The manifest counts no words for scans, which have none until they are recognized.
@pytest.mark.parametrize(
    ("name", "phrase", "orientation"),
    [
        ("eurotext.tif", "über den faulen Hund", 0),
        ("image_only_ccitt.pdf", "professional", 0),
        ("japanese_vertical.jpg", "光学文字認識の原点", 1),
        ("rotated_right.png", "This is a lot of 12 point text to test the\nocr code", 1),
    ],
)
def test_scan_is_recognized(ocr, samples, manifest, vocab, name, phrase, orientation):
    doc = read(samples / "scan" / name, vocab)
    pages = get_layout(doc).pages
    assert len(pages) == int(manifest[f"scan/{name}"]["pages"])
    assert round(pages[0].angle / 90) == orientation
    assert phrase in get_text(doc)


def test_invoice_has_the_same_lines_as_pdf_and_as_png(ocr, samples, vocab):
    typed = read(samples / "pdf/invoice_simple.pdf", vocab)
    scanned = read(samples / "scan/invoice_simple.png", vocab)
    assert sorted(get_text(scanned).split("\n")) == sorted(get_text(typed).split("\n"))
    assert _get_relative_center(scanned, "capacitor") == pytest.approx(
        _get_relative_center(typed, "capacitor"), abs=0.005
    )
