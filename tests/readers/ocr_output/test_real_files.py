"""Compare real engine output with its manifest."""

import csv

import numpy as np
import pytest

from spacy_tpp import get_layout, read
from spacy_tpp.document.text import get_text, get_words

FILE_COUNTS = {
    **{"alto": 4, "azure": 5, "docling": 2, "document_ai": 3, "google_vision": 4},
    **{"hocr": 4, "paddleocr": 2, "page": 3, "tesseract_tsv": 2, "textract": 4},
}
# The number of words read, minus the manifest's count.
WORD_COUNT_DIFFERENCES = {
    # The manifest leaves out the numbers of ten list items, which are printed on the page.
    "docling/multi_page.json": 10,
    # The manifest counts the 17 lines of the first entry, which stops after 357 of the 700 words.
    # The other 343 are read too, and nothing says how they were spaced.
    "google_vision/japanese_vertical.json": 343,
    # The manifest leaves out the three selection marks.
    "textract/forms_no_page_key.json": 3,
}


@pytest.mark.parametrize(("directory", "file_count"), FILE_COUNTS.items())
def test_page_count_word_count_and_probe_match_the_manifest(samples, vocab, directory, file_count):
    with (samples / "manifest.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows = [row for row in rows if row["file"].startswith(f"{directory}/")]
    assert len(rows) == file_count
    for row in rows:
        name = row["file"]
        doc = read(samples / name, vocab)
        pages, words = get_layout(doc).pages, get_words(doc)
        assert len(pages) == int(row["pages"]), name
        assert len(words) == int(row["words"]) + WORD_COUNT_DIFFERENCES.get(name, 0), name
        if row["probe"]:
            text, position = row["probe"].split("@")
            word = next(word for word in words if word.text == text)
            page = pages[word.page_index]
            center = np.reshape(word.box, (2, 2)).mean(0) / (page.width, page.height)
            assert center == pytest.approx(list(map(float, position.split(","))), abs=0.01), name


@pytest.mark.parametrize(
    ("name", "orientation", "phrase"),
    [
        ("textract/forms_rotated_90.json", 1, "Key2: value2\nValue 1.1.1"),
        ("google_vision/japanese_vertical.json", 1, "光学文字認識\n光学文字認識(こうがく"),
        ("google_vision/file_response.json", 0, "DATE: 01/01/1970\nINVOICE: NO. 001"),
        ("page/reading_order_table.xml", 0, "1\n4\n7\n2\n5\n8\n3\n6\n9"),
    ],
)
def test_orientation_and_reading_order(samples, vocab, name, orientation, phrase):
    doc = read(samples / name, vocab)
    assert round(get_layout(doc).pages[0].angle / 90) == orientation
    assert phrase in get_text(doc)
