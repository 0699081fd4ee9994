import json
from collections import Counter

import numpy as np
import pytest
import spacy
import typer
from PIL import Image, ImageDraw, ImageFont

import spacy_tpp
from project.real_forms import evaluation, score
from project.real_forms.__main__ import main
from project.real_forms.documents import Split, load_documents
from project.real_forms.matching import (
    CHECKED_BOX,
    Pair,
    Reference,
    compute_metrics,
    make_blank_variants,
    match_pairs,
)
from project.real_forms.ocr_cache import load_ocr_page
from project.real_forms.vendors import read_vendor_pairs
from spacy_tpp.readers import read_pages
from spacy_tpp.readers.scans import recognition

TOTAL = Pair(1, "Total", "9.00")


@pytest.mark.parametrize(
    ("prediction", "correct"),
    [
        (Pair(1, "Total :", "9. 00"), True),
        (Pair(1, "Total . . . . :", "9.00"), True),
        (Pair(1, "Total____", "9.00"), True),
        (Pair(1, "Total.", "9.00"), False),
        (Pair(1, "total", "9.00"), False),
        (Pair(1, "Total", ": 9.00"), False),
        (Pair(1, "Total", "9.00 €"), False),
        (Pair(2, "Total", "9.00"), False),
    ],
)
def test_matching_ignores_only_whitespace_and_key_suffix(prediction, correct):
    result = match_pairs([prediction], Reference([(TOTAL,)]))
    assert (result.missed, result.incorrect) == (([], []) if correct else ([TOTAL], [prediction]))


def test_matching_is_one_to_one():
    variant = Pair(1, "Grand Total", "9.00")
    assert match_pairs([TOTAL], Reference([(TOTAL,), (TOTAL,)])).missed == [TOTAL]
    assert match_pairs([variant], Reference([(TOTAL, variant)])).missed == []
    assert match_pairs([TOTAL, variant], Reference([(TOTAL, variant)])).incorrect == [variant]


def test_cells_blanks_and_optional_pairs_do_not_affect_precision():
    cell, page = Pair(1, "Price", "4.50"), Pair(1, "Page", "1")
    reference = Reference(
        pairs=[(TOTAL,), (Pair(1, "Date", "1 May"),)],
        cells=[(cell,)] * 4,
        blanks=[
            make_blank_variants(1, "Name"),
            make_blank_variants(1, "Paid"),
            make_blank_variants(1, "Fax"),
            make_blank_variants(1, "Town"),
        ],
        optional=[(page,)],
    )
    ignored = [cell, page, Pair(1, "Name:", ""), Pair(1, "Paid", "☐"), Pair(1, "Invoice", "")]
    incorrect = [Pair(1, "Fax", "Town"), Pair(1, "Date", "☐"), Pair(1, "Price", "2")]
    result = match_pairs([TOTAL, *ignored, *incorrect], reference)
    assert result.incorrect == incorrect
    scores = [compute_metrics([result])[name] for name in ("p", "r", "f", "cells_r", "blanks_r")]
    assert scores == [0.25, 0.5, 0.3333, 0.25, 0.5]


def test_metrics_are_micro_averaged():
    results = [
        match_pairs([TOTAL], Reference([(TOTAL,)])),
        match_pairs([], Reference([(TOTAL,)] * 3)),
    ]
    assert compute_metrics(results)["r"] == 0.25
    assert compute_metrics(results[1:])["p"] is None


def test_splits_are_disjoint_and_balanced():
    splits = load_documents("dev"), load_documents("test")
    names = [name for split in splits for document in split for name in document.files]
    assert (
        len(names) == len(set(names)) == sum(len(document.files) for document in load_documents())
    )
    dev, test = (
        Counter((document.type, "pdf/" in document.files[0]) for document in split)
        for split in splits
    )
    assert all(abs(dev[category] - test[category]) <= 1 for category in dev | test)


def test_every_labelled_word_is_on_its_page(samples):
    for _, (name, *_), page_numbers, reference in load_documents():
        pages = read_pages(samples / name, pages=page_numbers)
        texts = {page.number: "".join(page.texts) + CHECKED_BOX for page in pages}
        blanks = [variants[:1] for variants in reference.blanks]
        for variants in (*reference.pairs, *reference.cells, *reference.optional, *blanks):
            for page, key, value in variants:
                assert [word for word in f"{key} {value}".split() if word not in texts[page]] == []


def test_vendor_pairs_are_read_from_responses(samples):
    assert read_vendor_pairs(samples / "textract/forms_rotated_90.json") == [
        Pair(1, "Key2:", "value2"),
        Pair(1, "NO:", "not-checked"),
        Pair(1, "YES:", "checked"),
    ]
    assert Pair(1, "Name:", "First Last") in read_vendor_pairs(
        samples / "document_ai/form_with_tables.json"
    )
    values = Counter(
        pair.value for pair in read_vendor_pairs(samples / "textract/forms_no_page_key.json")
    )
    assert (values[CHECKED_BOX], values[""]) == (1, 0)


@pytest.mark.skipif(not recognition.is_installed(), reason="needs the ocr extra")
def test_ocr_result_is_cached_until_the_file_changes(tmp_path, monkeypatch):
    file, cache = tmp_path / "scan.png", tmp_path / "cache"
    for text in ("Total 9.00", "Total 7.50"):
        image = Image.new("RGB", (400, 200), "white")
        ImageDraw.Draw(image).text((30, 70), text, "black", ImageFont.load_default(40))
        image.save(file)
        first = load_ocr_page(file, 1, cache)
        assert "".join(first.texts) == text.replace(" ", "")
    cache_times = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    cached = load_ocr_page(file, 1, cache)
    assert {path: path.stat().st_mtime_ns for path in cache.iterdir()} == cache_times
    assert cached.texts == first.texts
    np.testing.assert_array_equal(cached.boxes, first.boxes)


@pytest.fixture
def without_ocr(monkeypatch):
    page = read_pages([("nothing", [0, 0, 70, 10])])[0]
    monkeypatch.setattr(evaluation, "load_ocr_page", lambda file, number: page)


@pytest.fixture
def stub_pipeline():
    """Return a stub pipeline that predicts one correct pair of the dev split."""

    def predict_pair(doc):
        if (start := doc.text.find("Key2: value2")) >= 0:
            key, value = doc.char_span(start, start + 5), doc.char_span(start + 6, start + 12)
            paths = [
                ("question", [token.i for token in key]),
                ("answer", [token.i for token in value]),
            ]
            spacy_tpp.set_entities(doc, paths)
            spacy_tpp.set_links(doc, [(0, 1)])
        return doc

    predict_pair.vocab = spacy.blank("xx").vocab
    return predict_pair


def test_each_view_is_scored_against_its_own_reference(samples, without_ocr, stub_pipeline):
    scores = score(stub_pipeline, "dev")
    name = "textract/forms_rotated_90.json"
    assert [scores[view]["files"][name]["r"] for view in ("labels", "vendors")] == [0.2, 0.3333]
    assert [view["correct"] for view in scores.values()] == [1, 1, 0, 0]
    assert scores["pdfs"]["files"].keys() == scores["pdfs_ocr"]["files"].keys()


def test_command_scores_all_splits_and_lists_only_dev_errors(
    samples, without_ocr, stub_pipeline, monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(spacy_tpp, "load", lambda name: stub_pipeline)
    main("any", samples, Split.ALL, errors=True, output=tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [scores[split]["labels"]["correct"] for split in Split] == [1, 0, 1]
    headings = [
        line for line in capsys.readouterr().out.splitlines() if "Model-labelled pairs:" in line
    ]
    assert headings == [
        f"Model-labelled pairs: {name}"
        for document in load_documents("dev")
        for name in document.files
    ]
    with pytest.raises(typer.BadParameter, match="dev split only"):
        main("any", samples, Split.TEST, errors=True)
