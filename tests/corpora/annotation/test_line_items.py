import csv
import json

import pytest
from openpyxl import Workbook

import spacy_tpp
from spacy_tpp.corpora.annotation.table import read_table
from spacy_tpp.document.known_values import get_known_values
from spacy_tpp.errors import ReadError, ReadWarning
from spacy_tpp.training.recipe.config import make_config

PAGES = """Invoice 0042     Table 1
Item       Qty    Amount
Coffee       1      2.00
Tea          2      2.00\fItem       Qty    Amount
Coffee       1      2.00




Paid for 1 Tea      6.00"""
DOCUMENTS = [["file", "Invoice No", "amount"], ["a.pdf", "0042", "6.00"], ["b.pdf", "43", "6.00"]]
ITEMS = [
    ["item", "qty", "amount"],
    ["Coffee", "1", "2.00"],
    ["Tea", "2", "2.00"],
    ["Coffee", "1", "2.00"],
]


def add_column(header, values, grid=ITEMS):
    return [[cell, *row] for cell, row in zip([header, *values], grid, strict=True)]


def to_records(grid):
    return [dict(zip(grid[0], row, strict=True)) for row in grid[1:]]


def save_workbook(path, *grids):
    workbook = Workbook()
    for number, grid in enumerate(grids, 1):
        worksheet = workbook.create_sheet(f"Table {number}")
        for row in grid:
            worksheet.append(row)
    workbook.save(path)
    return path


def get_positions(doc, label):
    entities = [entity for entity in doc._.entities if entity.label == label]
    return sorted((entity.page, round(entity.boxes[0][1] / 12)) for entity in entities)


def check_labels(doc):
    for label in ("item", "qty", "items.amount"):
        assert get_positions(doc, label) == [(1, 2), (1, 3), (2, 1)]
    assert get_positions(doc, "amount") == [(2, 6)]
    known_values = get_known_values(doc)
    assert set(known_values.item_labels) == {"item", "qty", "items.amount"}
    assert set(known_values.values) == {"Invoice No", "amount", *known_values.item_labels}
    assert not known_values.incomplete and not known_values.alternatives


ITEM_TABLES = {
    "file": add_column("File name", ["a.pdf"] * 3),
    "blank file": add_column("file", ["a", "", ""]),
    "key": add_column("invoice_no", ["42", "", "42.0"]),
    "file and key": add_column("file", ["a.pdf"] * 3, add_column("Invoice No", ["0042"] * 3)),
    "sum row": [*add_column("file", ["a.pdf"] * 3), ["Total", "", "4", "6.00"]],
}


@pytest.mark.filterwarnings("ignore:.*sums the others")
@pytest.mark.parametrize("name", ITEM_TABLES)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_second_table_labels_each_row(make_text_doc, tmp_path, name, suffix):
    path, doc = tmp_path / f"values.{suffix}", make_text_doc(PAGES)
    if suffix == "xlsx":
        spacy_tpp.annotate(doc, save_workbook(path, DOCUMENTS, ITEM_TABLES[name]))
    else:
        with open(path, "w", newline="") as file:
            csv.writer(file, delimiter=";").writerows(ITEM_TABLES[name])
        spacy_tpp.annotate(doc, to_records(DOCUMENTS), items=path)
    check_labels(doc)


def test_line_items_may_be_the_first_worksheet(make_text_doc, tmp_path):
    path = save_workbook(tmp_path / "values.xlsx", ITEM_TABLES["file"], DOCUMENTS)
    check_labels(spacy_tpp.annotate(make_text_doc(PAGES), path).docs[0])


@pytest.mark.parametrize(
    "content",
    [
        {"a.pdf": to_records(ITEMS)},
        {"rows": to_records(ITEM_TABLES["file"])},
        to_records(ITEM_TABLES["key"]),
    ],
)
def test_line_items_in_json(make_text_doc, tmp_path, content):
    (path := tmp_path / "items.json").write_text(json.dumps(content))
    docs, _ = spacy_tpp.annotate(make_text_doc(PAGES), to_records(DOCUMENTS), items=path)
    check_labels(docs[0])


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (ITEMS, 'no "file" column, and no column whose values identify'),
        (add_column("Invoice No", ["42", "44", "42"]), "row 2 .* '44' belongs to no document"),
        ([["file", "Invoice No"], ["a.pdf", "42"]], "no column that the documents' table lacks"),
    ],
)
def test_line_items_that_cannot_be_joined_are_an_error(items, message):
    with pytest.raises(ReadError, match=message):
        read_table(to_records(DOCUMENTS), to_records(items))


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (ITEMS, "no column whose values identify"),
        (add_column("file", ["c.pdf"] * 3), "names none of the files"),
        ([["Invoice No", "Count"], ["42", "1"], ["43", "1"]], "no document has several rows"),
    ],
)
def test_worksheet_that_cannot_be_joined_is_skipped_with_the_cause(tmp_path, grid, cause):
    with pytest.warns(ReadWarning, match=f"'Table 2' is skipped: .*{cause}"):
        table = read_table(save_workbook(tmp_path / "values.xlsx", DOCUMENTS, grid))
    assert table.labels == DOCUMENTS[0][1:]


def test_missing_cell_is_unknown_only_near_its_row(annotate_text):
    rows = [{**row, "code": ""} for row in to_records(ITEMS)]
    del rows[2]["qty"]
    doc = annotate_text(PAGES, {"lines": rows})
    known_values = get_known_values(doc)
    [(label, tokens, *_)] = known_values.alternatives
    texts = [doc[token].text for token in tokens]
    assert (label, known_values.incomplete) == ("lines.qty", [])
    assert "1" in texts and "Paid" not in texts and "Table" not in texts


def test_known_item_labels_reach_the_training_config(annotate_text):
    doc = annotate_text(PAGES, {"total": 6, "lines": [{"item": "Tea"}]})
    ner = make_config([doc], 0, encoder="forms", steps=1)["components"]["token_path_ner"]
    assert (ner["single_labels"], ner["item_labels"]) == (["total"], ["lines.item"])


def test_list_with_a_missing_row_is_incomplete(annotate_text):
    doc = annotate_text(PAGES, {"lines": [{"item": "Tea"}, {"item": "Bagel"}]})
    assert get_known_values(doc).incomplete == ["lines.item"]


def test_two_lists_have_separate_rows(annotate_text):
    page = "Coffee    7    2.00\nTea       9    3.00" + "\n" * 9 + "Tax       7    0.35"
    lines = [{"item": "Coffee", "price": "2.00"}, {"item": "Tea", "price": "3.00"}]
    doc = annotate_text(page, {"lines": lines, "taxes": [{"rate": 7, "amount": "0.35"}]})
    assert get_positions(doc, "taxes.rate") == [(1, 10)]
