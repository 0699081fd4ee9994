import json

import pytest

import spacy_tpp
from spacy_tpp.export.json_text import format_json_array


def test_record_contains_every_result_as_plain_values(form):
    record = spacy_tpp.to_record(form)
    assert json.loads(json.dumps(record)) == record
    assert record["pages"] == [{"number": n, "width": 600, "height": 400} for n in (1, 2)]
    assert record["entities"][4] == {
        "id": 4,
        "label": "answer",
        "text": "stray",
        "score": 0.9,
        "page": 2,
        "rank": 4,
        "boxes": [[50, 40, 90, 52]],
    }
    assert record["links"] == [{"head": n, "tail": n + 1, "score": 0.8} for n in (0, 1)]
    assert [field.pop("amount") for field in record["fields"]] == [9, None, None]
    assert {(field.pop("date"), field.pop("doubtful")) for field in record["fields"]} == {
        (None, False)
    }
    assert (record["items"], record["review"]) == ([], [])
    assert record["fields"] == [
        {"key": "Total", "value": "9.00", "score": 0.8, "page": 1, "key_id": 1, "value_id": 2},
        {"key": "Signed", "value": None, "score": 0.9, "page": 1, "key_id": 3, "value_id": None},
        {"key": None, "value": "stray", "score": 0.9, "page": 2, "key_id": None, "value_id": 4},
    ]


def test_low_scoring_values_are_marked_and_kept(form):
    record = spacy_tpp.to_record(form, min_score=0.9)
    assert [field["doubtful"] for field in record["fields"]] == [True, False, False]
    assert record["review"] == ["Total"]
    assert spacy_tpp.to_record(form, min_score=1)["review"] == ["Total", "Signed", "(no key)"]


def test_a_document_without_values_needs_review_only_with_min_score(make_doc):
    doc = make_doc(["text"])
    assert spacy_tpp.to_record(doc)["review"] == []
    assert spacy_tpp.to_record(doc, min_score=0.5)["review"] == ["(nothing found)"]


def test_item_cells_map_columns_to_fields(receipt):
    tea, ice, _ = spacy_tpp.to_record(receipt, min_score=0.6)["items"]
    assert {name: cell["amount"] for name, cell in tea["cells"].items()} == {
        "quantity": 2,
        "name": None,
        "price": 9.5,
    }
    assert (tea["parent"], tea["score"], tea["doubtful"]) == (None, 0.5, True)
    assert (ice["parent"], ice["doubtful"]) == (0, False)


def test_text_follows_the_reading_order_where_there_is_one(make_doc):
    doc = make_doc(["second", "first"], ["third"])
    record = spacy_tpp.to_record(doc)
    assert (record["text"], record["ordered"]) == ("second\nfirst\n\nthird", False)
    spacy_tpp.set_reading_order(doc, [1, 0, 2])
    record = spacy_tpp.to_record(doc)
    assert (record["text"], record["ordered"]) == ("first\nsecond\n\nthird", True)


def test_pages_without_text_are_listed(make_doc):
    with pytest.warns(spacy_tpp.EmptyPageWarning):
        doc = make_doc([], ["text"], [])
    assert spacy_tpp.to_record(doc)["empty_pages"] == [1, 3]


def test_boxes_in_page_fractions_keep_their_digits(vocab, label_doc):
    box = [0.10012, 0.20034, 0.30056, 0.21078]
    page = {"width": 1, "height": 1, "words": [{"text": "Total", "box": box}]}
    doc = label_doc(spacy_tpp.read({"pages": [page]}, vocab), [("question", "Total")])
    assert spacy_tpp.to_record(doc)["entities"][0]["boxes"] == [box]


def test_a_wrapped_cell_of_the_example_is_discontinuous(example):
    (cell,) = (field.value_entity for field in example._.fields if field.key == "Description")
    assert len(cell.spans) == 2
    entity = spacy_tpp.to_record(example)["entities"][cell.id]
    assert entity["text"] == "Corrugated shipping cartons, double wall, printed in two colors"
    assert len(entity["boxes"]) == 2


@pytest.mark.parametrize("count", [0, 1, 3])
def test_json_is_an_array_for_any_number_of_records(count):
    records = [{"source": f"é{n}"} for n in range(count)]
    assert json.loads("".join(format_json_array(records))) == records
