"""PaddleOCR, EasyOCR, docTR and Docling."""

import json
import math

import numpy as np
import pytest

import spacy_tpp
from spacy_tpp import EmptyPageWarning, ReadError
from spacy_tpp.errors import ReadWarning
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output import writers
from tests.readers.ocr_output.writers import LINES, make_synthetic_page

LINE_ELEMENTS = make_synthetic_page().lines
BOXES = [line.box for line in LINE_ELEMENTS]


def read_page(source):
    (page,) = read_pages(source)
    return page


@pytest.mark.parametrize(
    "source",
    [
        [
            ([list(point) for point in np.int32(line.quad)], line.text, np.float64(1))
            for line in LINE_ELEMENTS
        ],
        [{"boxes": line.quad, "text": line.text, "confident": 1} for line in LINE_ELEMENTS],
        [
            json.dumps({"boxes": line.quad, "text": line.text, "confident": 1})
            for line in LINE_ELEMENTS
        ],
        [[np.float32(line.quad), (line.text, 0.9)] for line in LINE_ELEMENTS],
        [{"transcription": line.text, "points": line.quad} for line in LINE_ELEMENTS],
        [{"text": line.text, "text_region": line.quad} for line in LINE_ELEMENTS],
        [{"rec_texts": LINES, "rec_boxes": np.int16(BOXES)}],
        {"res": {"overall_ocr_res": writers.write_paddleocr3(make_synthetic_page())}},
    ],
)
def test_easyocr_and_paddleocr_result_structures(source):
    page = read_page(source)
    assert (page.texts, page.boxes.tolist()) == (LINES, BOXES)


def test_blank_pages_keep_their_numbers():
    with pytest.warns(EmptyPageWarning, match="pages 1, 3"):
        pages = read_pages([None, *writers.write_paddleocr2(make_synthetic_page()), []])
    assert [(page.number, page.texts) for page in pages] == [(1, []), (2, LINES), (3, [])]


def test_a_damaged_line_is_not_skipped():
    with pytest.raises(ReadError, match="PaddleOCR: expected a box and its text"):
        read_page([[*writers.write_paddleocr2(make_synthetic_page())[0], ["no box"]]])
    with pytest.raises(ReadError, match="3 texts but 2 boxes"):
        read_page({"rec_texts": LINES, "rec_boxes": BOXES[:2]})


def test_words_follow_a_sloping_line(vocab):
    cos, sin = math.cos(math.radians(8)), math.sin(math.radians(8))
    lines = [
        [np.array(line.quad) @ [[cos, sin], [-sin, cos]], line.text, 1] for line in LINE_ELEMENTS
    ]
    doc = spacy_tpp.read(lines, vocab)
    assert doc.text == " ".join(LINES)
    assert spacy_tpp.get_layout(doc).pages[0].angle == pytest.approx(8, abs=0.5)


@pytest.mark.parametrize("orientation", range(4))
def test_paddleocr3_page_rotation_is_undone(orientation):
    preprocessing = {"angle": 90 * orientation, "output_img": np.zeros((1100, 850, 0))}
    page = read_page(
        writers.write_paddleocr3(make_synthetic_page())
        | {"doc_preprocessor_res": preprocessing, "page_index": 2}
    )
    expected = make_synthetic_page(orientation=orientation)
    assert page.boxes.tolist() == [line.box for line in expected.lines]
    assert (page.width, page.height, page.orientation, page.number) == (*expected[:3], 3)


def test_paddleocr3_upside_down_lines():
    assert (
        read_page(
            writers.write_paddleocr3(make_synthetic_page())
            | {"textline_orientation_angles": [1, 1, 0]}
        ).orientation
        == 2
    )


def test_doctr_tables_and_key_information():
    word = {"value": "cell", "geometry": ((0.1, 0.5), (0.5, 0.6))}
    page = {"page_idx": 0, "dimensions": (200, 100)}
    for content in ({"blocks": [], "tables": [{"cells": [word]}]}, {"predictions": {"a": [word]}}):
        actual = read_page(page | content)
        assert actual.texts == ["cell"]
        assert actual.boxes[0] == pytest.approx([10, 100, 50, 120])


def make_location(left, top, right, bottom, page=1, span=(0, 0)):
    return {
        "page_no": page,
        "bbox": {"l": left, "t": top, "r": right, "b": bottom},
        "charspan": span,
    }


def make_document(page_count=1, **items):
    size = {"width": 600, "height": 800}
    pages = {number: {"page_no": number, "size": size} for number in range(1, page_count + 1)}
    return {"schema_name": "DoclingDocument", "pages": pages, **items}


def test_docling_paragraphs_are_wrapped():
    text = " ".join(["word"] * 50)
    page = read_page(
        make_document(texts=[{"text": text, "prov": [make_location(70, 100, 500, 138)]}])
    )
    assert " ".join(page.texts) == text
    assert page.boxes[:, 1] == pytest.approx([100, 113.6, 127.1], abs=0.1)
    assert page.boxes[-1, 2] < page.boxes[0, 2] == 500


def test_docling_paragraph_over_two_pages():
    locations = [
        make_location(0, 780, 90, 790, 1, (0, 11)),
        make_location(0, 9, 90, 19, 2, (12, 18)),
    ]
    pages = read_pages(make_document(2, texts=[{"text": "ends with a b next", "prov": locations}]))
    assert [page.texts for page in pages] == [["ends with a"], ["b next"]]


def test_docling_reads_the_body_tree_then_the_remaining_items():
    located = {"prov": [make_location(0, 0, 200, 10)]}
    texts = [
        {"text": "footer"} | located,
        {"text": "item", "orig": "1. item", "enumerated": True} | located,
        {"text": "", "orig": "x=1"} | located,
    ]
    body = {"children": [{"$ref": "#/groups/0"}, {"cref": "#/texts/1"}]}
    groups = [{"children": [{"$ref": "#/texts/2"}, {"$ref": "#/groups/0"}]}]
    forms = [{"graph": {"cells": [{"text": "key", "prov": located["prov"][0]}]}}]
    page = read_page(make_document(texts=texts, body=body, groups=groups, form_items=forms))
    assert page.texts == ["x=1", "1. item", "footer", "key"]


def test_docling_cells_with_and_without_boxes():
    second = {"start_col_offset_idx": 1, "end_col_offset_idx": 2}
    second |= {"start_row_offset_idx": 0, "end_row_offset_idx": 1, "text": "b"}
    cells = [{"text": "a", "bbox": make_location(5, 1, 15, 9)["bbox"]}, second]
    table = {"prov": [make_location(0, 0, 200, 10)]}
    table["data"] = {"table_cells": cells, "num_rows": 1, "num_cols": 2}
    page = read_page(make_document(tables=[table]))
    assert page.boxes.tolist() == [[5, 1, 15, 9], [100, 0, 200, 10]]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"texts": [{"text": "from Word", "prov": []}]}, "'from Word' has no box"),
        ({"body": {"children": [{"$ref": "#/texts/4"}]}}, "#/texts/4"),
        ({"texts": [{"text": "a", "prov": [make_location(0, 0, 9, 9, page=7)]}]}, "page 7"),
    ],
)
def test_invalid_docling_is_refused(items, message):
    with pytest.raises(ReadError, match=message):
        read_pages(make_document(**items))


def test_docling_checkboxes_show_their_state():
    texts = [
        {"text": text, "label": label, "prov": [make_location(0, 0, 200, 10)]}
        for text, label in [
            ("Yes", "checkbox_unselected"),
            ("No", "checkbox_selected"),
            ("☒ Maybe", "checkbox_selected"),
            ("", "checkbox_unselected"),
        ]
    ]
    assert read_page(make_document(texts=texts)).texts == ["☐ Yes", "☑ No", "☑ Maybe", "☐"]


def test_docling_skips_unprinted_items_and_warns_about_other_items_without_a_box():
    located = {"prov": [make_location(0, 0, 200, 10)]}
    texts = [
        {"text": "Name"} | located,
        {"text": "in block letters", "label": "field_hint", "prov": []},
        {"text": "hidden", "content_layer": "invisible"} | located,
    ]
    assert read_page(make_document(texts=texts)).texts == ["Name"]
    with pytest.warns(ReadWarning, match="skipped: 1, such as 'Ada'"):
        assert read_page(make_document(texts=[*texts, {"text": "Ada"}])).texts == ["Name"]


@pytest.mark.parametrize("orientation", range(4))
@pytest.mark.parametrize("size_source", ["structure", "image_reply", "pdf_reply"])
def test_paddleocr3_uses_the_saved_page_size(orientation, size_source):
    expected = make_synthetic_page(orientation=orientation)
    result = {"doc_preprocessor_res": {"angle": 90 * orientation}}
    if size_source == "structure":
        result |= {
            "width": 850,
            "height": 1100,
            "overall_ocr_res": writers.write_paddleocr3(make_synthetic_page()),
        }
    else:
        size = {"width": expected.width, "height": expected.height}
        data_info = size if size_source == "image_reply" else {"numPages": 1, "pages": [size]}
        pages = [{"prunedResult": result | writers.write_paddleocr3(make_synthetic_page())}]
        body = {"ocrResults": pages, "dataInfo": data_info}
        result = {"errorCode": 0, "errorMsg": "Success", "result": body}
    page = read_page(result)
    assert (page.width, page.height) == (expected.width, expected.height)
    assert page.boxes.tolist() == [line.box for line in expected.lines]


def test_paddleocr3_angles_belong_to_detections_including_unrecognized_ones():
    result = writers.write_paddleocr3(make_synthetic_page())
    noise = [[[0, y], [9, y], [9, y + 5], [0, y + 5]] for y in range(4)]
    result["dt_polys"] = noise + result["rec_polys"]
    assert read_page(result | {"textline_orientation_angles": [0] * 4 + [1] * 3}).orientation == 2
    assert read_page(result | {"textline_orientation_angles": [1] * 4 + [0] * 3}).orientation == 0


@pytest.mark.parametrize(("angle", "expected_x"), [(0, [100, 820]), (180, [810, 155])])
def test_paddleocr3_word_boxes(vocab, angle, expected_x):
    edges = [(100, 190), (190, 820), (820, 845), (845, 860), (860, 900)]
    result = {
        "rec_texts": ["Total 9.00"],
        "rec_boxes": [[100, 100, 900, 130]],
        "text_word": [["Total", " ", "9", ".", "00"]],
        "text_word_boxes": [[[x0, 100, x1, 130] for x0, x1 in edges]],
        "doc_preprocessor_res": {"angle": angle},
    }
    doc = spacy_tpp.read(result, vocab)
    assert doc.text == "Total 9.00"
    assert spacy_tpp.get_layout(doc).boxes[:2, 0].tolist() == expected_x
    result["text_word"][0][-1] = "0"
    assert read_page(result).texts == ["Total 9.00"]


def test_paddleocr2_server_reply():
    lines = [{"text": line.text, "text_region": line.quad} for line in LINE_ELEMENTS]
    assert read_page({"msg": "", "status": "000", "results": [lines]}).texts == LINES
