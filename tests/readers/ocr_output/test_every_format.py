"""Behaviour that all formats share."""

import copy
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacy_tpp
from spacy_tpp import ReadError
from spacy_tpp.document.text import get_text
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output import writers
from tests.readers.ocr_output.writers import (
    LINES,
    WITH_LINES,
    WITH_WORDS,
    make_synthetic_page,
    serialize_output,
)

ALL_WRITERS = WITH_WORDS + WITH_LINES
JSON_WRITERS = [write for write in ALL_WRITERS if not isinstance(write(make_synthetic_page()), str)]


@pytest.mark.parametrize("orientation", range(4))
@pytest.mark.parametrize("write", WITH_WORDS)
def test_words_keep_their_boxes_and_lines_on_a_rotated_page(write, orientation):
    source = make_synthetic_page(orientation=orientation)
    (page,) = read_pages(serialize_output(write(source)))
    scale = page.width / source.width if write is writers.write_textract else 1
    assert page.texts == [word.text for word in source.words]
    assert page.boxes == pytest.approx(np.array([word.box for word in source.words]) * scale)
    assert [page.lines.index(line) for line in page.lines] == [0, 0, 0, 3, 3, 3, 3, 7, 7, 7]
    assert (page.number, page.orientation) == (1, orientation)
    if write is not writers.write_google_vision_entries:
        assert (page.width, page.height) == (source.width * scale, source.height * scale)


@pytest.mark.parametrize("write", WITH_LINES)
def test_lines_keep_their_boxes(write):
    (page,) = read_pages(serialize_output(write(make_synthetic_page())))
    assert page.texts == LINES
    assert page.boxes == pytest.approx(np.array([line.box for line in make_synthetic_page().lines]))


@pytest.mark.parametrize("orientation", range(4))
@pytest.mark.parametrize(
    "write", [write for write in ALL_WRITERS if write is not writers.write_docling]
)
def test_text_is_independent_of_page_rotation(write, orientation, vocab):
    doc = spacy_tpp.read(
        serialize_output(write(make_synthetic_page(orientation=orientation))), vocab
    )
    assert get_text(doc) == "\n".join(LINES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("write", [write for write in ALL_WRITERS if write not in JSON_WRITERS])
def test_files_saved_on_windows(write, encoding):
    (page,) = read_pages(write(make_synthetic_page()).replace("\n", "\r\n").encode(encoding))
    assert page.texts == " ".join(LINES).split()


@pytest.mark.parametrize(
    "write", [write for write in JSON_WRITERS if write is not writers.write_paddleocr2]
)
def test_a_list_of_results_is_a_document(write):
    pages = read_pages(
        [write(make_synthetic_page(["one page"])), write(make_synthetic_page(["and another"]))]
    )
    assert [(page.number, " ".join(page.texts)) for page in pages] == [
        (1, "one page"),
        (2, "and another"),
    ]


def _convert_keys(node, convert_key):
    if isinstance(node, dict):
        return {convert_key(key): _convert_keys(value, convert_key) for key, value in node.items()}
    return [_convert_keys(item, convert_key) for item in node] if isinstance(node, list) else node


@pytest.mark.parametrize(
    "convert_key",
    [
        lambda key: re.sub("(?<=.)([A-Z])", r"_\1", key).lower(),
        lambda key: key[0].lower() + key[1:],
        lambda key: key[0].upper() + key[1:],
    ],
)
@pytest.mark.parametrize(
    "write",
    [
        writers.write_textract,
        writers.write_azure_v4,
        writers.write_google_vision,
        writers.write_document_ai,
    ],
)
def test_keys_in_each_sdk_case(write, convert_key):
    (expected,) = read_pages(write(make_synthetic_page()))
    (page,) = read_pages(_convert_keys(write(make_synthetic_page()), convert_key))
    assert (page.texts, page.lines) == (expected.texts, expected.lines)
    assert np.array_equal(page.boxes, expected.boxes)


@pytest.mark.parametrize(
    ("write", "method"),
    [
        (writers.write_docling, "export_to_dict"),
        (writers.write_doctr, "export"),
        (writers.write_azure_v4, "as_dict"),
        (writers.write_document_ai, "to_dict"),
    ],
)
def test_library_objects_and_their_holders(write, method):
    result = type("Result", (), {method: lambda self: write(make_synthetic_page())})()
    holder = type("Holder", (), {"document": result})()
    for source in (result, [result], holder):
        assert " ".join(read_pages(source)[0].texts) == " ".join(LINES)


@pytest.mark.parametrize(
    "other",
    [
        {"data": {"text": "a"}},
        {"annotations": [], "images": []},
        {"blocks": [{"type": "section"}], "responses": ["yes"]},
        np.zeros((4, 4, 3)),
        *({}, [[]], None, 3, object()),
    ],
)
def test_unrelated_object_is_refused(other):
    with pytest.raises(ReadError, match="cannot be read"):
        read_pages(other)


@pytest.mark.parametrize(
    "other",
    [b"plain text", b"<html><body>hello</body></html>", b"<svg/>", b"a\tb\n1\t2\n", b"\xff"],
)
def test_unrelated_file_is_refused(other):
    with pytest.raises(ReadError, match="none of the formats"):
        read_pages(other)


@pytest.mark.parametrize("write", [writers.write_hocr, writers.write_alto, writers.write_page_xml])
def test_truncated_markup_is_refused(write):
    content = serialize_output(write(make_synthetic_page()))
    for length in range(120, len(content) - len("></html>"), 7):
        with pytest.raises(ReadError, match="cut off"):
            read_pages(content[:length])


def _list_entries(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from _list_entries(node[key])


@pytest.mark.filterwarnings("ignore::spacy_tpp.errors.ReadWarning")
@pytest.mark.parametrize("write", JSON_WRITERS)
def test_any_invalid_value_gives_pages_or_a_read_error(write):
    output = copy.deepcopy(write(make_synthetic_page(["ab cd"])))
    for parent, key in list(_list_entries(output)):
        original = parent[key]
        for parent[key] in (None, "x", -1, 1e308, float("nan"), [], [[]], {}, {"x": []}):
            try:
                pages = read_pages(output)
            except ReadError as error:
                assert error.cause.endswith(".")
            else:
                assert all(np.isfinite(page.boxes).all() for page in pages)
        parent[key] = original


def test_a_message_names_the_file_the_format_and_the_cause(tmp_path):
    response = writers.write_textract(make_synthetic_page())
    response["Blocks"][-1]["Text"] = 7
    (tmp_path / "a.json").write_bytes(serialize_output(response))
    with pytest.raises(ReadError, match=r'a.json: Amazon Textract: "Text" must be a string, not 7'):
        read_pages(tmp_path / "a.json")


@pytest.mark.parametrize("other", [writers.write_doctr(make_synthetic_page()), None, []])
@pytest.mark.parametrize(
    "write", [writers.write_textract, writers.write_tesseract_dict, writers.write_docling]
)
def test_list_of_mixed_formats_is_refused(write, other):
    with pytest.raises(ReadError, match="item 2 of the list"):
        read_pages([write(make_synthetic_page()), other])


def test_service_error_is_reported():
    with pytest.raises(ReadError, match=r"failure \(Bad image data\)"):
        read_pages({"error": {"code": 3, "message": "Bad image data."}})


def test_limits():
    with pytest.raises(ReadError, match="more than 5,000,000 tags"):
        read_pages(b"<alto>" + b"<a/>" * 5_000_000 + b"</alto>")
    with pytest.raises(ReadError, match="more than 20,000 pages"):
        read_pages([None] * 20_001)
    with pytest.raises(ReadError, match="more than 50,000 words"):
        read_pages({"rec_texts": ["a"] * 50_001, "rec_boxes": [[0, 0, 1, 1]] * 50_001})


def test_a_page_size_in_other_units_than_the_boxes_is_inferred():
    (page,) = read_pages(
        serialize_output(writers.write_alto(make_synthetic_page()._replace(width=85, height=110)))
    )
    assert (page.width, page.height) == (409, 280)


def test_right_to_left_line_is_not_an_upside_down_page():
    source = make_synthetic_page(["שלום עולם טוב"])
    line = source.lines[0]
    source.lines[0] = line._replace(words=line.words[::-1])
    assert read_pages(serialize_output(writers.write_alto(source)))[0].orientation == 0


@given(st.lists(st.text("abcWi.,9漢", min_size=1, max_size=9), min_size=1, max_size=60), st.data())
def test_wrapping_a_paragraph_keeps_its_text_inside_its_box(words, data):
    width, height = data.draw(st.tuples(st.integers(0, 500), st.integers(0, 500)))
    quad = [[10, 20], [10 + width, 20], [10 + width, 20 + height], [10, 20 + height]]
    (page,) = read_pages([[quad, " ".join(words)]])
    assert "".join(page.texts).replace(" ", "") == "".join(words)
    assert (page.boxes[:, :2] >= np.array(quad[0]) - 1e-6).all()
    assert (page.boxes[:, 2:] <= np.array(quad[2]) + 1e-6).all()


@pytest.mark.parametrize("write", WITH_WORDS)
def test_directional_marks_do_not_reverse_latin_words(write, vocab):
    source = make_synthetic_page(["\u200eAcme Trading Ltd\u200f", "PO-7731\u200f"])
    doc = spacy_tpp.read(serialize_output(write(source)), vocab)
    assert get_text(doc) == "Acme Trading Ltd\nPO-7731"
    assert (np.diff(spacy_tpp.get_layout(doc).boxes[-3:, 0]) > 0).all()


@pytest.mark.parametrize("write", ALL_WRITERS)
def test_soft_hyphens_are_read_as_printed(write):
    (page,) = read_pages(
        serialize_output(write(make_synthetic_page(["in\xadvoice 2024\xad03 deliv\xad"])))
    )
    assert " ".join(page.texts) == "invoice 2024-03 deliv-"
