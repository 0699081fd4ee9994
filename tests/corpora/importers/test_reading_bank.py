import json

import pytest

from spacy_tpp import ReadError
from spacy_tpp.corpora.importers.log import ImportLog
from spacy_tpp.corpora.importers.reading_bank import import_file
from spacy_tpp.corpora.importers.sources import import_sources
from spacy_tpp.document.order import get_reading_order

TEXT = {"tgt": "Née:12 below right"}
LAYOUT = {"tgt": [[10, 10, 70, 20], [60, 40, 10, 30], [600, 10, 650, 20]]}


def write_files(directory, texts, layouts):
    directory.mkdir(parents=True, exist_ok=True)
    for file_type, rows in (("text", texts), ("layout", layouts)):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (directory / f"train-{file_type}-0.json").write_text(lines)
    return directory / "train-text-0.json"


def test_reading_order_is_a_label_and_differs_from_the_token_order(tmp_path, vocab):
    [doc] = import_file(write_files(tmp_path / "text", [TEXT], [LAYOUT]), vocab)
    assert doc.text == "Née:12 right below"
    assert [token.text for token in get_reading_order(doc)] == ["Née", ":", "12", "below", "right"]


@pytest.mark.parametrize("second", [[], [{"tgt": LAYOUT["tgt"][:2]}], [{}], [[1]]])
def test_page_with_mismatched_boxes_is_reported(tmp_path, vocab, second):
    with pytest.raises(ReadError, match=r"train-text-0\.json: line 2 "):
        list(import_file(write_files(tmp_path, [TEXT] * 2, [LAYOUT, *second]), vocab))


def test_a_missing_layout_file_is_named(tmp_path, vocab):
    path = write_files(tmp_path, [TEXT], [LAYOUT])
    (tmp_path / "train-layout-0.json").unlink()
    with pytest.raises(ReadError, match=r"train-layout-0\.json, is missing"):
        list(import_file(path, vocab))


def test_directory_is_detected_and_layout_files_are_not_imported_separately(tmp_path, vocab):
    write_files(tmp_path, [TEXT] * 3, [LAYOUT] * 3)
    docs = list(import_sources([tmp_path], vocab, log := ImportLog()))
    assert ([doc.text for doc in docs], log.errors) == (["Née:12 right below"] * 3, [])
