"""`spacy_tpp.read` on Label Studio tasks."""

import json
from pathlib import Path

import numpy as np
import pytest

from spacy_tpp import EmptyPageWarning, ReadError, get_layout, read
from spacy_tpp.errors import ReadWarning
from spacy_tpp.readers import read_pages
from spacy_tpp.readers.ocr_output.label_studio import embedded
from tests.label_studio_exports import make_box_result, make_task, make_transcribed_region
from tests.readers.ocr_output import writers

EXAMPLE = Path(__file__).parents[3] / "assets/example.pdf"


def make_results(text, **fields):
    return make_transcribed_region("a", "Text", text, (10, 20, 110, 30), **fields)


def list_texts(source):
    return [" ".join(page.texts) for page in read_pages(source)]


@pytest.mark.parametrize(
    "source",
    [
        make_task(make_results("Total 9.00")),
        [make_task(make_results("Total 9.00"))],
        {"data": {"ocr": "scan.png"}, "predictions": [{"result": make_results("Total 9.00")}]},
        {"result": make_results("Total 9.00"), "task": {"id": 1, "data": {}}},
        make_task(make_results("Total 9.00")[2:]),
    ],
)
def test_transcriptions_become_words(source):
    (page,) = read_pages(json.dumps(source).encode())
    assert (page.texts, page.width, page.height) == (["Total 9.00"], 400, 200)
    assert page.boxes[0] == pytest.approx([10, 20, 110, 30])


def test_rotated_region_gives_a_rotated_page():
    results = make_transcribed_region("a", "x", "up the page", (20, 150, 120, 160), rotation=270)
    (page,) = read_pages(make_task(results))
    assert page.orientation == 3
    assert page.boxes[0] == pytest.approx([20, 50, 30, 150])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "corrected"),
        ({"last_action": "rejected"}, "predicted"),
        ({"was_cancelled": True}, "predicted"),
        ({"result": [make_box_result("a", "x", (10, 20, 110, 30))]}, "predicted"),
    ],
)
def test_usable_annotation_takes_precedence_over_a_prediction(fields, expected):
    source = make_task(make_results("corrected"))
    source["annotations"][0] |= fields
    source["predictions"] = [{"result": make_results("predicted")}]
    assert list_texts(source) == [expected]


def test_each_image_of_each_task_is_a_page():
    two_images = make_task(make_results("second", item_index=0), ["a.png", "b.png"])
    with pytest.warns(EmptyPageWarning, match="no text on page 3"):
        assert list_texts([make_task(make_results("first")), two_images]) == ["first", "second", ""]


def test_region_without_a_transcription_is_reported():
    with pytest.warns(ReadWarning, match="task 1 .* lack a transcription"):
        assert list_texts(
            make_task([*make_results("a"), make_box_result("b", "x", (0, 50, 9, 59))])
        ) == ["a"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (make_task([make_box_result("b", "x", (0, 50, 9, 59))]), "no text on page 1: no region"),
        (make_task([{"type": "textarea"}]), "'value' is missing"),
        (make_task(make_results("a", item_index=10**9)), "more than 20,000 pages"),
        ([{"annotation_id": 1, "annotator": 1}], "JSON-MIN"),
    ],
)
def test_unreadable_task_is_refused(source, message):
    with pytest.raises(ReadError, match=f"Label Studio: .*{message}"):
        read_pages(source)


@pytest.mark.parametrize(
    "source", [EXAMPLE, writers.write_azure_v4(writers.make_synthetic_page(orientation=1))]
)
def test_review_task_reads_back_to_its_tokens(source, vocab):
    expected = read(source, vocab)
    tasks = [{"data": {embedded.KEY: embedded.embed_doc(expected)}, "predictions": []}]
    actual = read(json.dumps(tasks).encode(), vocab)
    assert [token.text_with_ws for token in actual] == [token.text_with_ws for token in expected]
    assert get_layout(actual).pages == get_layout(expected).pages
    assert get_layout(actual).lines.tolist() == get_layout(expected).lines.tolist()
    np.testing.assert_allclose(get_layout(actual).boxes, get_layout(expected).boxes, atol=1e-3)
