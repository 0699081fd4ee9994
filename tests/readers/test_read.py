import io
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from spacy_tpp import EmptyPageWarning, ReadError, get_layout, read

PAGES = [{"words": [{"text": text, "box": [10, 10, 50, 20]}]} for text in ("one", "two", "three")]


@pytest.fixture(params=["pdf", "words"])
def three_pages(request, make_pdf, show):
    if request.param == "pdf":
        return make_pdf(show("one"), show("two"), show("three"))
    return json.dumps({"pages": PAGES}).encode()


def test_path_bytes_and_file_give_the_same_doc(three_pages, tmp_path, vocab):
    path = tmp_path / "misleading.png"
    path.write_bytes(three_pages)
    unrewound_file = io.BytesIO()
    unrewound_file.write(three_pages)
    with path.open("rb") as file:
        named = [read(source, vocab) for source in (path, str(path), file)]
    unnamed = [read(source, vocab) for source in (three_pages, unrewound_file)]
    assert {doc.text for doc in named + unnamed} == {"one two three"}
    assert [get_layout(doc).source for doc in named + unnamed] == [str(path)] * 3 + [""] * 2


def test_ocr_response_takes_precedence_over_words_json(boxes):
    word = {"content": "Total", "polygon": [10, 10, 50, 10, 50, 20, 10, 20]}
    page = {"pageNumber": 1, "width": 100, "height": 100, "unit": "pixel", "words": [word]}
    assert boxes({"modelId": "prebuilt-read", "pages": [page]}) == {"Total": (10, 10, 50, 20)}


def test_pipe_is_read(three_pages, vocab):
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, three_pages)
    os.close(write_descriptor)
    with open(read_descriptor, "rb") as pipe:
        assert read(pipe, vocab).text == "one two three"


@pytest.mark.parametrize(
    ("pages", "numbers", "expected"),
    [(2, [2], "two"), ([3, 1, 3], [1, 3], "one three"), (range(2, 4), [2, 3], "two three")],
)
def test_selected_pages_keep_their_numbers(three_pages, vocab, pages, numbers, expected):
    doc = read(three_pages, vocab, pages=pages)
    assert doc.text == expected
    assert [page.number for page in get_layout(doc).pages] == numbers


def test_missing_page_raises_read_error(three_pages, vocab):
    with pytest.raises(ReadError, match=r"no page 4\. The document has pages 1-3"):
        read(three_pages, vocab, pages=[1, 4])


@pytest.mark.parametrize("pages", [0, [], [-1], "1-2", [1.5]])
def test_invalid_pages_argument_raises_read_error(vocab, pages):
    with pytest.raises(ReadError, match="page numbers from 1"):
        read({"pages": PAGES}, vocab, pages=pages)


def test_empty_pages_are_kept_and_listed_in_one_warning(make_pdf, show, tmp_path, vocab):
    path = tmp_path / "gaps.pdf"
    path.write_bytes(make_pdf("", show(" "), show("text"), "1 g 0 0 400 300 re f"))
    with pytest.warns(EmptyPageWarning) as caught:
        doc = read(path, vocab)
    assert [str(warning.message) for warning in caught] == [
        f"{path}: there is no text on pages 1-2, 4."
    ]
    assert caught[0].filename == __file__
    assert get_layout(doc).page_indices.tolist() == [2]
    assert len(get_layout(doc).pages) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Dear reader,\n", "none of the formats .* PDF, PNG"),
        (b"PK\x03\x04\xff\xfe", "none of the formats"),
        (b'{"name": "%PDF-1.7"}', "none of the formats"),
        (b'{"pages": [{"words": [', "cut off"),
        (b'{"pages": []}', "no pages"),
        (b'{"pages": [{"words": [{"text": " ", "box": [0, 0, 1, 1]}]}]}', "no text on page 1"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="nested"),
        (b"%PDF-1.7\nnothing\n%%EOF", "damaged"),
        (b"\x89PNG\r\n\x1a\n", "damaged"),
    ],
)
def test_invalid_file_error_has_the_path_and_the_reason(tmp_path, vocab, content, message):
    path = tmp_path / "bad"
    path.write_bytes(content)
    with pytest.raises(ReadError, match=message) as caught:
        read(path, vocab)
    assert str(pickle.loads(pickle.dumps(caught.value))).startswith(f"{path}: ")


def test_source_that_is_not_a_readable_file_raises_read_error(tmp_path, vocab):
    for source, message in [
        (tmp_path / "absent.pdf", r"absent\.pdf: .*No such file"),
        (tmp_path, "is a directory"),
        ('{"pages": []}', "content, not its path"),
        (io.StringIO("{}"), "text mode"),
        (None, "This NoneType cannot be read"),
    ]:
        with pytest.raises(ReadError, match=message):
            read(source, vocab)


@pytest.mark.parametrize(("file_header", "limit"), [(b"{", 250), (b"%PDF-1.7", 1000)])
def test_size_limit_is_checked_before_reading(tmp_path, vocab, file_header, limit):
    with (tmp_path / "huge").open("w+b") as file:
        file.write(file_header)
        file.truncate(limit * 1_000_000 + 1)
        with pytest.raises(ReadError, match=f"larger than {limit:,} MB"):
            read(file, vocab)
        assert file.tell() < 2_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_is_decoded_like_any_text_file(vocab, encoding):
    content = '[["Café", [0, 0, 40, 10]], ["größer", [50, 0, 90, 10]]]'.encode(encoding)
    assert read(content, vocab).text == "Café größer"


@pytest.mark.parametrize("mode", ["yes", True, None])
def test_invalid_ocr_argument_raises_read_error(vocab, mode):
    with pytest.raises(ReadError, match='ocr must be "auto", "always" or "never"'):
        read({"pages": PAGES}, vocab, ocr=mode)


def test_image_with_ocr_disabled_raises_read_error(scan, vocab):
    with pytest.raises(ReadError, match="can only be read by OCR, which is disabled"):
        read(scan, vocab, ocr="never")


def test_concurrent_warnings_name_their_own_file(make_pdf, show, tmp_path, vocab):
    paths = [tmp_path / f"{number}.pdf" for number in range(2, 10)]
    for number, path in enumerate(paths, 2):
        path.write_bytes(make_pdf(*[show("text")] * (number - 1), ""))
    with pytest.warns(EmptyPageWarning) as caught, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: read(path, vocab), paths))
    expected = {f"{path}: there is no text on page {path.stem}." for path in paths}
    assert {str(warning.message) for warning in caught} == expected
