"""A failed or partial result must never be read as complete."""

from enum import Enum
from types import SimpleNamespace

import pytest

from spacy_tpp import ReadError
from spacy_tpp.errors import ReadWarning
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output import writers
from tests.readers.ocr_output.writers import make_synthetic_page, serialize_output

VISION_ERROR = {"error": {"code": 13, "message": "Internal error."}}


def make_textract(block_slice=slice(None), page_count=1, **fields):
    """Return a response whose blocks are the page, 3 lines, 10 words and a table."""
    page, *blocks = writers.write_textract(make_synthetic_page())["Blocks"]
    child_ids = [block["Id"] for block in blocks if block["BlockType"] == "LINE"]
    page["Relationships"] = [{"Type": "CHILD", "Ids": [*child_ids, "table"]}]
    blocks = [page, *blocks, {"BlockType": "TABLE", "Id": "table"}]
    return {"DocumentMetadata": {"Pages": page_count}, "Blocks": blocks[block_slice], **fields}


def make_vision_image(page_number):
    return writers.write_google_vision(make_synthetic_page())["responses"][0] | {
        "context": {"pageNumber": page_number}
    }


def make_vision_file(*page_numbers, **fields):
    return {"responses": list(map(make_vision_image, page_numbers)), **fields}


def make_azure(*page_numbers, **fields):
    result = writers.write_azure_v4(make_synthetic_page())
    pages = [result["pages"][0] | {"pageNumber": number} for number in page_numbers]
    return {"status": "succeeded", "analyzeResult": result | {"pages": pages, **fields}}


def make_shard(index, count, text="first"):
    document = writers.write_document_ai(make_synthetic_page([text]))["document"]
    document["pages"][0]["pageNumber"] = index + 1
    return document | {"shardInfo": {"shardIndex": str(index), "shardCount": str(count)}}


def make_docling(status, has_document=True):
    document = {
        "json_content": writers.write_docling(make_synthetic_page()) if has_document else None
    }
    errors = [] if status == "success" else [{"error_message": "Timed out."}]
    return {"document": document, "status": status, "errors": errors}


@pytest.mark.parametrize(
    ("result", "page_numbers", "message"),
    [
        (make_textract(slice(3)), [1], "child blocks of page 1"),
        (make_textract(slice(8, None)), [1], "PAGE block"),
        ([make_textract(slice(2), NextToken="a"), make_textract(slice(11, None))], [1], "page 1"),
        ([make_textract(page_count=2), make_textract()], [1, 2], "lacks page 2"),
        (make_textract(JobStatus="PARTIAL_SUCCESS"), [1], "PARTIAL_SUCCESS"),
        (make_textract(Warnings=[{"ErrorCode": "BAD", "Pages": [2, 3]}]), [1], "BAD on pages 2-3"),
        (make_azure(1, errors=[{"code": "2005", "message": "Page 2 failed."}]), [1], "Page 2 fail"),
        (make_azure(1, warnings=[{"code": "Truncated"}]), [1], "Truncated"),
        (make_azure(1) | {"status": "partiallySucceeded"}, [1], "partiallySucceeded"),
        (make_azure(1, 3), [1, 3], "lacks page 2"),
        ([make_vision_file(1, 2), make_vision_file(5)], [1, 2, 5], "lacks pages 3-4"),
        (make_vision_file(3), [3], "lacks pages 1-2"),
        ([make_vision_file(1, totalPages=2)] * 2, [1, 2], "lacks page 2"),
        ({"responses": [make_vision_image(1), VISION_ERROR]}, [1], "page 2: Internal error"),
        ([VISION_ERROR, make_vision_image(2)], [2], "page 1: Internal error"),
        (make_vision_image(1) | VISION_ERROR, [1], "page 1: Internal error"),
        ([make_shard(0, 2), make_shard(0, 2)], [1], "lacks shard 1"),
        ([make_shard(0, 2), make_shard(1, 2), make_shard(0, 2, "other")], [1, 2, 3], "shard 1"),
        (make_docling("partial_success"), [1], "partial_success; Timed out"),
        (
            writers.write_paddleocr3(make_synthetic_page()) | {"page_index": 0, "page_count": 3},
            [1],
            "pages 2-3",
        ),
    ],
)
def test_partial_result_is_read_with_a_warning(tmp_path, result, page_numbers, message):
    (path := tmp_path / "result.json").write_bytes(serialize_output(result))
    with pytest.warns(ReadWarning, match=f"result.json: .*{message}"):
        assert [page.number for page in read_pages(path)] == page_numbers


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("result", "page_count"),
    [
        (make_textract(JobStatus="SUCCEEDED", Warnings=[], NextToken="stale"), 1),
        ([make_textract(slice(2), NextToken="a"), make_textract(slice(2, None))], 1),
        (make_textract(slice(4, None))["Blocks"], 1),
        (make_azure(2, 3, errors=[], warnings=None), 2),
        ([make_vision_file(1, 2, totalPages=2), make_vision_file(1, totalPages=1)], 3),
        (make_vision_file(1, error={"code": 0, "message": ""}), 1),
        ([make_shard(1, 2, "second"), make_shard(0, 2), make_shard(0, 2)], 2),
        (make_docling("success"), 1),
    ],
)
def test_complete_result_gives_no_warning(result, page_count):
    assert len(read_pages(result)) == page_count


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (make_textract(slice(0), JobStatus="PARTIAL_SUCCESS"), "failure .PARTIAL_SUCCESS"),
        (make_textract(slice(3), NextToken="a"), "Follow NextToken"),
        (make_azure(errors=[{"message": "Too large."}]), "failure .Too large"),
        ([make_azure(1), VISION_ERROR], "Azure.*failure .Internal error"),
        ({"responses": [VISION_ERROR]}, "failure .page 1: Internal error"),
        (make_docling("failure", has_document=False), "Docling.*failure; Timed out"),
        (make_docling("started"), "had not finished"),
        (make_docling("success", has_document=False), "to_formats"),
        ({"logId": "1", "errorCode": 500, "errorMsg": "Server error"}, "PaddleOCR.*Server error"),
        ({"status": "101", "msg": "Bad image", "results": ""}, "PaddleOCR.*Bad image"),
    ],
)
def test_failed_result_is_refused(result, message):
    with pytest.raises(ReadError, match=message):
        read_pages(result)


def test_docling_conversion_result_reports_its_status():
    class Document:
        def export_to_dict(self):
            return writers.write_docling(make_synthetic_page())

    status = Enum("ConversionStatus", {"PARTIAL_SUCCESS": "partial_success"}).PARTIAL_SUCCESS
    errors = [SimpleNamespace(error_message="Page 2 failed.")]
    with pytest.warns(ReadWarning, match="partial_success; Page 2 failed"):
        read_pages(SimpleNamespace(document=Document(), status=status, errors=errors))
