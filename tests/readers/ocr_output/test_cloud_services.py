"""Textract, Azure, Google Vision and Document AI."""

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

import spacy_tpp
from spacy_tpp import EmptyPageWarning, ReadError
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output import writers
from tests.readers.ocr_output.writers import LINES, make_synthetic_page

WORDS = " ".join(LINES).split()


def read_page(source):
    (page,) = read_pages(source)
    return page


def test_textract_pagination_inside_a_page():
    blocks = writers.write_textract(make_synthetic_page())["Blocks"]
    first, second = {"Blocks": blocks[:6], "NextToken": "t"}, {"Blocks": blocks[6:]}
    assert read_page([first, second]).texts == WORDS
    assert read_page({"Blocks": blocks, "NextToken": "stale"}).texts == WORDS
    assert read_page(blocks).texts == WORDS
    with pytest.raises(ReadError, match="Follow NextToken"):
        read_page(first)


def test_textract_line_replaces_its_missing_words():
    response = writers.write_textract(make_synthetic_page())
    del response["Blocks"][-1]
    assert read_page(response).texts == [*WORDS[:7], LINES[2]]


def test_textract_page_numbers_and_missing_pages():
    blocks = [
        block | {"Page": 3} for block in writers.write_textract(make_synthetic_page())["Blocks"]
    ]
    with pytest.warns(EmptyPageWarning, match="1 of the document's 4 pages"):
        assert read_page({"DocumentMetadata": {"Pages": 4}, "Blocks": blocks}).number == 3


@pytest.mark.parametrize("name", ["ExpenseDocuments", "IdentityDocuments"])
def test_textract_documents_that_share_a_page(name):
    assert read_page({name: [writers.write_textract(make_synthetic_page())] * 2}).texts == WORDS


def test_textract_bounding_box_alone():
    box = {"Left": 0.25, "Top": 0.5, "Width": 0.25, "Height": 0.25}
    page = read_page(
        {"Blocks": [{"BlockType": "WORD", "Text": "a", "Geometry": {"BoundingBox": box}}]}
    )
    assert page.boxes.tolist() == [[153, 396, 306, 594]]


def test_textract_estimates_the_aspect_ratio_of_a_receipt():
    page = read_page(writers.write_textract(make_synthetic_page()._replace(width=400, height=1600)))
    assert page.width / page.height == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ({"JobStatus": "IN_PROGRESS"}, "Textract: the job had not finished"),
        ({"JobStatus": "FAILED", "StatusMessage": "INVALID_IMAGE"}, "INVALID_IMAGE"),
        ({"ExpenseDocuments": [{"SummaryFields": []}]}, "no words. Use DetectDocumentText"),
        ({"status": "running", "createdDateTime": "x"}, "Azure.*had not finished"),
        ({"status": "failed", "createdDateTime": "x", "error": {"code": "Big"}}, "Azure.*Big"),
        ({"modelId": "m", "pages": [{"words": [{"content": "docx"}]}]}, "'docx' has no box"),
        ({"responses": [{"error": {"code": 3, "message": "Bad image"}}]}, "Vision.*Bad image"),
        ({"documentLayout": {"blocks": []}}, "Document AI.*no words"),
    ],
)
def test_response_without_words_is_refused(response, message):
    with pytest.raises(ReadError, match=message):
        read_pages(response)


def test_azure_preview_boxes_and_words_with_no_space_between():
    response = writers.write_azure_v4(make_synthetic_page(["合 計 90"]))
    words = response["pages"][0]["words"]
    words[1]["span"]["offset"] = 1
    for word in words:
        word["boundingBox"] = word.pop("polygon")
    assert read_page(response).texts == ["合計", "90"]


def get_vision_words(response):
    page = response["responses"][0]["fullTextAnnotation"]["pages"][0]
    return page["blocks"][0]["paragraphs"][0]["words"]


@pytest.mark.parametrize("orientation", range(4))
def test_vision_punctuation_is_joined_but_keeps_its_box(orientation, vocab):
    source = make_synthetic_page(["Date : today"], orientation)
    response = writers.write_google_vision(source)
    del get_vision_words(response)[0]["symbols"][-1]["property"]
    doc = spacy_tpp.read(response, vocab)
    assert doc.text == "Date: today"
    assert spacy_tpp.get_layout(doc).boxes.tolist() == [word.box for word in source.words]


def test_vision_numbered_breaks_and_hyphens():
    response = writers.write_google_vision(make_synthetic_page(["an ex", "ample"]))
    for word, break_type in zip(get_vision_words(response), (1, 4, 5), strict=True):
        word["symbols"][-1]["property"] = {"detected_break": {"type_": break_type}}
    page = read_page(response)
    assert (page.texts, page.lines) == (["an", "ex-", "ample"], [1, 1, 2])


def test_vision_file_batch_with_normalized_vertices_and_omitted_zeros():
    image = writers.write_google_vision(make_synthetic_page(["a"]))
    corners = [{}, {"x": 0.5}, {"x": 0.5, "y": 0.1}, {"y": 0.1}]
    get_vision_words(image)[0]["boundingBox"] = {"normalizedVertices": corners}
    images = [
        image["responses"][0] | {"context": {"pageNumber": 4}},
        {"context": {"pageNumber": 5}},
    ]
    with pytest.warns(EmptyPageWarning) as caught:
        page, blank = read_pages({"responses": [{"responses": images, "totalPages": 9}]})
    assert "lacks pages 1-3, 6-9. It holds 2 of the document's 9 pages" in str(caught[0].message)
    assert (page.number, page.boxes.tolist()) == (4, [[0, 0, 425, 110]])
    assert (blank.number, blank.texts) == (5, [])


@pytest.mark.parametrize(
    ("page_text", "texts"),
    [
        ("No. 5\n", ["No.", "5"]),
        ("No.\n", ["No.", "5"]),
        ("No: . #5\n", ["No:", ".", "#5"]),
        ("something else altogether\n", ["No", ".", "5"]),
    ],
)
def test_vision_entries_take_their_spacing_from_the_page_text(page_text, texts):
    entries = writers.write_google_vision_entries(make_synthetic_page(["No . 5"]))[
        "textAnnotations"
    ]
    entries[0]["description"] = page_text
    assert read_page(entries).texts == texts


def test_document_ai_joins_tokens_and_falls_back_to_lines():
    document = writers.write_document_ai(make_synthetic_page(["Date : now"]))["document"]
    page = document["pages"][0]
    document["text"] = "Dated: now\n"
    assert read_page(document).texts == ["Dated:", "now"]
    del page["tokens"]
    assert read_page(document).texts == ["Dated: now"]


def test_document_ai_shards_in_any_order():
    shards = [
        writers.write_document_ai(make_synthetic_page([text]))["document"]
        for text in ("first", "second")
    ]
    for number, shard in enumerate(shards, 1):
        shard["pages"][0]["pageNumber"] = number
        shard["shardInfo"] = {"shardCount": "2", "shardIndex": str(number - 1)}
    assert [page.texts for page in read_pages(shards[::-1])] == [["first"], ["second"]]
    with pytest.warns(EmptyPageWarning, match="1 of the document's 2 shards"):
        assert read_page(shards[1]).number == 2


def test_document_ai_orientation():
    response = writers.write_document_ai(make_synthetic_page(["ab"]))
    response["document"]["pages"][0]["tokens"][0]["layout"]["orientation"] = "PAGE_LEFT"
    assert read_page(response).orientation == 3


def test_document_ai_offsets_must_fit_the_text():
    short, repeated = (
        writers.write_document_ai(make_synthetic_page())["document"] for _ in range(2)
    )
    short["text"] = short["text"][:20]
    repeated["pages"][0]["tokens"] *= 100
    for document in (short, repeated):
        with pytest.raises(ReadError, match="offsets on page 1"):
            read_page(document)


def test_raw_protobuf_response():
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="vision.proto", syntax="proto3")
    repeated = {"type": field.TYPE_MESSAGE, "label": field.LABEL_REPEATED}
    for message_name, fields in {
        "Vertex": {"x": {"type": field.TYPE_INT32}, "y": {"type": field.TYPE_INT32}},
        "Poly": {"vertices": repeated | {"type_name": "Vertex"}},
        "Entry": {
            "description": {"type": field.TYPE_STRING},
            "bounding_poly": {"type": field.TYPE_MESSAGE, "type_name": "Poly"},
        },
        "Response": {"text_annotations": repeated | {"type_name": "Entry"}},
    }.items():
        message = file.message_type.add(name=message_name)
        for number, (name, options) in enumerate(fields.items(), 1):
            message.field.add(name=name, number=number, **options)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    response = message_factory.GetMessageClass(pool.FindMessageTypeByName("Response"))()
    json_format.ParseDict(writers.write_google_vision_entries(make_synthetic_page()), response)
    assert read_page(response).texts == read_page(response.text_annotations).texts == WORDS
