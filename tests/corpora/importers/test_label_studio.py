import json
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from spacy_tpp import get_layout
from spacy_tpp.corpora.importers.log import ImportLog
from spacy_tpp.corpora.importers.sources import import_sources
from spacy_tpp.document.links import has_links
from tests.label_studio_exports import (
    ADDRESS,
    BILL_TO,
    HARBOUR_ROAD,
    LEEDS,
    SHIP_TO,
    import_export,
    make_box_result,
    make_rectangle,
    make_relation,
    make_result,
    make_task,
    make_transcribed_region,
    write_form,
)
from tests.labelled_pages import FORM_LINES, get_entity_texts, get_field_texts

KEY, VALUE = make_box_result("k", "question", SHIP_TO), make_box_result("v", "answer", ADDRESS)
EXAMPLE = Path(__file__).parents[3] / "assets/example.pdf"


@pytest.fixture
def import_over_form(tmp_path):
    write_form(tmp_path / "form.json")

    def convert(*results):
        [doc], log = import_export(tmp_path, [make_task(list(results))])
        return doc, "\n".join(log.warnings)

    return convert


@pytest.mark.parametrize(
    "link",
    [make_relation("k", "v"), make_relation("v", "k", "left"), make_relation("v", "k", "bi")],
)
def test_box_over_interleaved_lines_is_one_entity_with_a_directed_link(import_over_form, link):
    doc, warnings = import_over_form(KEY, VALUE, link)
    assert (get_field_texts(doc), warnings) == ([("Ship to", "Harbour Road Leeds")], "")


def test_a_link_from_answer_to_question_is_kept_and_reported(import_over_form):
    doc, warnings = import_over_form(KEY, VALUE, make_relation("v", "k"))
    assert [link.head.label for link in doc._.links] == ["answer"]
    assert "runs backwards" in warnings


def test_box_is_read_row_by_row_regardless_of_word_order(tmp_path):
    write_form(tmp_path / "form.json", FORM_LINES[::-1])
    [doc], _ = import_export(tmp_path, [make_task([make_box_result("a", "x", (0, 38, 300, 67))])])
    assert get_entity_texts(doc) == [("x", "Ship to Bill to Harbour Road Mill Lane")]


def test_polygons_and_ellipses_cover_the_tokens_inside(import_over_form):
    corner = [[1, 19], [70, 19], [70, 26], [20, 26], [20, 33], [1, 33]]
    oval = {"x": 53, "y": 52.5, "radiusX": 8, "radiusY": 4, "ellipselabels": ["y"]}
    doc, _ = import_over_form(
        make_result("p", "polygonlabels", {"points": corner, "polygonlabels": ["x"]}),
        make_result("e", "ellipselabels", oval),
    )
    assert get_entity_texts(doc) == [("x", "Ship to Bill to Harbour Road"), ("y", "Signed")]


def test_continues_relation_determines_the_order_of_regions(import_over_form):
    doc, warnings = import_over_form(
        make_box_result("a", "answer", HARBOUR_ROAD),
        make_box_result("b", "answer", LEEDS),
        KEY,
        make_relation("b", "a", labels=["continues"]),
        make_relation("a", "b", labels=["continues"]),
        make_relation("k", "a"),
    )
    assert get_field_texts(doc) == [("Ship to", "Leeds Harbour Road")]
    assert "a fork or a loop" in warnings


@pytest.mark.parametrize(
    ("extra", "warning"),
    [
        (
            [make_box_result("e", "x", (300, 150, 320, 160))],
            "task 1: the region e (x) on page 1 covers no",
        ),
        ([make_box_result("big", "x", (7, 37, 61, 53))], "big (x) on page 1 loses 'Ship to'"),
        (
            [make_result("d", "keypointlabels", {"x": 1, "y": 1, "keypointlabels": ["x"]})],
            "no rectan",
        ),
        ([make_result("k", "labels", {"labels": ["x"]})], "(question, x) on page 1 keeps only its"),
        ([make_result("r", "rectangle", make_rectangle(BILL_TO))], "have no label: 1"),
        ([make_result("c", "choices", {"choices": ["invoice"]})], "choices and ratings: 1"),
        ([make_result("k", "textarea", {"text": ["Ship to"]})], "Transcriptions left out"),
        ([make_relation("k", "gone")], "to gone is left out"),
        ([make_relation("k", "v", labels=["owns"])], "Links whose label is left out"),
        ([make_relation("k", "v", labels=["continues"])], "needs the same label"),
    ],
)
def test_every_dropped_result_is_reported(import_over_form, extra, warning):
    doc, warnings = import_over_form(KEY, VALUE, *extra)
    assert get_entity_texts(doc) == [("question", "Ship to"), ("answer", "Harbour Road Leeds")]
    assert warning in warnings


def test_links_count_as_labelled_only_in_a_project_that_has_some(tmp_path):
    write_form(tmp_path / "form.json")
    plain, linked = make_task([KEY]), make_task([KEY, VALUE, make_relation("k", "v")], key=2)
    assert list(map(has_links, import_export(tmp_path, [plain])[0])) == [False]
    assert list(map(has_links, import_export(tmp_path, [plain, linked])[0])) == [True, True]


def test_one_annotation_per_task_is_imported_and_no_prediction(tmp_path):
    def make_annotation(label, day, **fields):
        return {
            "result": [make_box_result("a", label, SHIP_TO)],
            "updated_at": f"2025-01-0{day}",
            **fields,
        }

    write_form(tmp_path / "form.json")
    annotations = [
        [
            make_annotation("latest", 2),
            make_annotation("old", 1),
            make_annotation("skipped", 3, was_cancelled=True),
        ],
        [make_annotation("truth", 1, ground_truth=True), make_annotation("later", 2)],
        [make_annotation("skipped", 1, was_cancelled=True)],
        [],
        [{"result": []}],
    ]
    unsubmitted = {
        "predictions": [make_annotation("guess", 9)],
        "drafts": [make_annotation("draft", 9)],
    }
    export = [
        make_task([], key=n) | unsubmitted | {"annotations": value}
        for n, value in enumerate(annotations)
    ]
    docs, log = import_export(tmp_path, export)
    assert list(map(get_entity_texts, docs)) == [
        [("latest", "Ship to")],
        [("truth", "Ship to")],
        [],
    ]
    assert [warning[-1] for warning in log.warnings] == ["2", "1", "1"]


def test_target_storage_has_a_file_for_each_annotation(tmp_path, vocab):
    write_form(tmp_path / "scans/form.json")
    for key, results in ((7, [KEY]), (8, [VALUE])):
        value = {"id": 1, "data": make_task([])["data"]}
        annotation = {"id": key, "result": results, "created_at": f"2025-01-0{key}", "task": value}
        (tmp_path / str(key)).write_text(json.dumps(annotation))
    [doc] = import_sources([tmp_path], vocab, ImportLog())
    assert get_entity_texts(doc) == [("answer", "Harbour Road Leeds")]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("/data/upload/12/0a1b2c3d-my_scan_1.png", "my scan (1).json"),
        ("/data/upload/12/0a1b2c3d-form.png", "0a1b2c3d-form.json"),
        ("/storage-data/uploaded/?filepath=upload/1/0a1b2c3d-M%C3%A4rz.jpg", "Ma\u0308rz.json"),
        ("/data/local-files/?d=root/2024/a%20b+c.PNG", "2024/a b+c.json"),
        ("/data/local-files/?d=root%5Cscans%5Cform.png", "scans/form.json"),
        ("s3://bucket/scans/form.png", "scans/form.json"),
        ("https://example.com/scans/20240101-form.png?signature=1", "20240101-form.json"),
    ],
)
def test_url_resolves_to_a_local_file(tmp_path, url, name):
    write_form(tmp_path / "files/other/form.json", [("decoy", 10, 40)])
    write_form(tmp_path / "files" / name)
    [doc], _ = import_export(tmp_path, [make_task([KEY], url)], documents=tmp_path / "files")
    assert get_entity_texts(doc) == [("question", "Ship to")]


def test_pages_are_images_in_a_list(tmp_path):
    write_form(tmp_path / "p1.json", [("first", 10, 40)])
    write_form(tmp_path / "p2.json")
    results = [KEY | {"item_index": 0}, VALUE | {"item_index": 1}, make_relation("k", "v")]
    [doc], _ = import_export(tmp_path, [make_task(results, ["p1.png", "p2.png"])])
    assert get_field_texts(doc) == [("first", "Harbour Road Leeds")]
    assert [entity.page for entity in doc._.entities] == [1, 2]


def test_blank_page_without_regions_does_not_fail_the_task(tmp_path):
    Image.new("L", (400, 200), "white").save(tmp_path / "p1.png")
    write_form(tmp_path / "p2.json")
    [doc], log = import_export(
        tmp_path, [make_task([KEY | {"item_index": 1}], ["p1.png", "p2.png"])]
    )
    assert [(entity.text, entity.page) for entity in doc._.entities] == [("Ship to", 2)]
    assert "Page 1 has no regions" in log.warnings[0]


def test_a_scan_is_recognised(tmp_path):
    pytest.importorskip("rapidocr")
    scan = Image.new("L", (400, 200), "white")
    for text, position in (("Total", (10, 20)), ("Paid", (250, 120))):
        ImageDraw.Draw(scan).text(position, text, font_size=28)
    scan.save(tmp_path / "form.png")
    [doc], _ = import_export(
        tmp_path, [make_task([make_box_result("a", "x", (240, 115, 330, 160))])]
    )
    assert (doc.text, get_entity_texts(doc)) == ("Total Paid", [("x", "Paid")])


def test_a_pdf_that_the_task_names_is_read_for_its_images(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "order.pdf")
    full_page = make_box_result("a", "x", (0, 0, 400, 200), original_width=None)
    [doc], _ = import_export(
        tmp_path, [make_task([full_page], ["page-0.png"], pdf="s3://b/order.pdf")]
    )
    assert "PO-20481" in doc._.entities[0].text


def test_ocr_output_without_a_page_size_is_in_the_images_pixels(tmp_path):
    write_form(tmp_path / "form.json", width=None, height=None)
    [doc], _ = import_export(tmp_path, [make_task([make_box_result("b", "x", BILL_TO)])])
    assert get_entity_texts(doc) == [("x", "Bill to")]
    _, log = import_export(
        tmp_path, [make_task([make_box_result("b", "x", BILL_TO, original_width=None)])]
    )
    assert "gives no page size" in log.errors[0]


@pytest.mark.parametrize(
    ("invalid_task", "error"),
    [
        (make_task([KEY], "../elsewhere/gone.png"), "gone.png was not found in"),
        (make_task([KEY], "twin.png"), "twin.png may be"),
        (make_task([KEY], None), "names no image"),
        (make_task([KEY], ["form.png", "form.png"]), "which of its images"),
        (make_task([KEY, VALUE | {"to_name": "back"}], back="form.png"), "which of its images"),
        (make_task([KEY | {"item_index": 1}]), "past the task's last page"),
        (make_task([KEY | {"original_width": 100}]), "another aspect ratio"),
        (make_task([{"type": "labels"}]), "'value' is missing"),
        (make_task([make_box_result("a", "x", (float("nan"), 0, 1, 1))]), "must be finite"),
        (make_task([make_box_result("a", 7, SHIP_TO)]), "list of strings"),
        (make_task([KEY], spacy_tpp={"version": 99}), "version 99"),
    ],
)
def test_invalid_task_is_reported_and_the_others_are_imported(tmp_path, invalid_task, error):
    for name in ("form.json", "a/twin.json", "b/twin.json"):
        write_form(tmp_path / name)
    docs, log = import_export(tmp_path, [invalid_task | {"id": 5}, make_task([KEY])])
    [message] = log.errors
    assert len(docs) == 1
    assert "export.json, task 5: " in message and error in message


def test_the_ocr_template_needs_no_document(tmp_path):
    results = [
        *make_transcribed_region("v", "answer", "Harbour Road\nLeeds", (10, 55, 70, 80)),
        *make_transcribed_region("k", "question", "Date:", (10, 20, 35, 30)),
        *make_transcribed_region("d", "answer", "12/3", (38, 20, 58, 30)),
        *make_transcribed_region("o", "Text", "page one", (10, 180, 50, 190)),
        *make_transcribed_region("e", "answer", " ", (100, 20, 120, 30)),
        make_relation("k", "d"),
    ]
    [doc], log = import_export(tmp_path, make_task(results), unlabelled=["Text"])
    assert doc.text == "Harbour Road Leeds Date: 12/3 page one"
    assert get_field_texts(doc) == [(None, "Harbour Road Leeds"), ("Date:", "12/3")]
    assert doc._.entities[1].boxes == [pytest.approx((10, 20, 35, 30))]
    assert [token._.line for token in doc[:6]] == [0, 0, 1, 2, 2, 2]
    [warning] = log.warnings
    assert "the region e (answer) on page 1 has no transcription" in warning


def test_transcription_rotates_with_its_rectangle(tmp_path):
    results = make_transcribed_region("a", "x", "up the page", (20, 150, 120, 160), rotation=270)
    [doc], log = import_export(tmp_path, [make_task(results)])
    assert get_entity_texts(doc) == [("x", "up the page")]
    assert doc._.entities[0].boxes == [pytest.approx((20, 50, 30, 150))]
    assert get_layout(doc).pages[0].angle == 270
    assert "only the transcribed words" in log.warnings[0]


def test_documents_option_replaces_the_transcriptions(tmp_path):
    write_form(tmp_path / "form.json")
    export = [make_task(make_transcribed_region("k", "question", "Shipto", SHIP_TO))]
    [doc], _ = import_export(tmp_path, export, documents=tmp_path)
    assert get_entity_texts(doc) == [("question", "Ship to")]


def test_real_export_with_every_shape_type(tmp_path, samples):
    export = json.loads((samples / "label_studio/regions_and_relations.json").read_text())
    # One word at the middle of the first two rectangles and of the ellipse.
    lines = [("one", 1216, 566), ("two", 812, 804), ("three", 1398, 1070)]
    write_form(tmp_path / "photo.json", lines, width=2242, height=2802)
    [doc], log = import_export(tmp_path, export | {"data": {"image": "photo.jpg"}})
    assert [entity.text for entity in doc._.entities] == ["one", "two", "three"]
    assert [(link.head.text, link.tail.text) for link in doc._.links] == [("two", "one")]
    assert sum("no rectangle" in warning for warning in log.warnings) == 4


def make_reviewed_annotation(label, day, **fields):
    return {
        "result": [make_box_result("a", label, SHIP_TO)],
        "updated_at": f"2025-01-0{day}",
        **fields,
    }


@pytest.mark.parametrize(
    ("review_fields", "is_imported"),
    [
        ({"last_action": "rejected"}, False),
        ({"last_action": "rejected", "ground_truth": True}, False),
        ({"reviews": [{"accepted": False}]}, False),
        ({"reviews": [{"accepted": False}], "last_action": "submitted"}, False),
        ({"reviews": [{"accepted": False}], "last_action": "updated"}, True),
        ({"reviews": [{"accepted": False}], "last_action": "fixed_and_accepted"}, True),
        (
            {
                "reviews": [
                    {"accepted": True, "created_at": "2025-01-03"},
                    {"accepted": False, "created_at": "2025-01-02"},
                ]
            },
            True,
        ),
    ],
)
def test_rejected_annotation_is_counted_and_not_imported(tmp_path, review_fields, is_imported):
    write_form(tmp_path / "form.json")
    annotation = make_reviewed_annotation("x", 1, **review_fields)
    docs, log = import_export(tmp_path, [make_task([]) | {"annotations": [annotation]}])
    assert len(docs) == is_imported
    expected = ["Tasks left out whose annotations were rejected in review: 1"]
    assert log.warnings == ([] if is_imported else expected)


def test_accepted_annotation_takes_precedence_over_later_ones(tmp_path):
    write_form(tmp_path / "form.json")
    annotations = [
        make_reviewed_annotation("accepted", 1, reviews=[{"accepted": True}]),
        make_reviewed_annotation("unreviewed", 2),
        make_reviewed_annotation("rejected", 3, last_action="rejected"),
    ]
    [doc], log = import_export(tmp_path, [make_task([]) | {"annotations": annotations}])
    assert get_entity_texts(doc) == [("accepted", "Ship to")]
    assert "rejected in review: 1" in log.warnings[0]


def test_earlier_copy_of_a_rejected_annotation_is_not_imported(tmp_path):
    write_form(tmp_path / "form.json")
    earlier = make_reviewed_annotation("x", 1, id=7)
    copies = [earlier | {"last_action": "rejected"}, earlier]
    assert (
        import_export(tmp_path, [make_task([]) | {"annotations": [copy]} for copy in copies])[0]
        == []
    )


@pytest.mark.parametrize("size", [{}, {"width": 400, "height": 200}])
def test_regions_match_a_page_that_paddleocr_rotated(tmp_path, size):
    result = {
        "doc_preprocessor_res": {"angle": 180},
        "rec_texts": ["first row", "second row"],
        "rec_boxes": [[10, 10, 110, 20], [10, 30, 110, 40]],
    }
    (tmp_path / "form.json").write_text(json.dumps(result | size))
    [doc], _ = import_export(
        tmp_path, [make_task([make_box_result("a", "x", (285, 158, 395, 172))])]
    )
    assert get_entity_texts(doc) == [("x", "second row")]
