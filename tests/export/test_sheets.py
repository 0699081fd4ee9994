import csv
from io import StringIO

import pytest

import spacy_tpp
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.export.csv_text import format_csv_header, format_csv_rows
from spacy_tpp.export.record_tables import (
    DocumentTable,
    FieldTable,
    ItemTable,
    build_item_columns,
    build_key_columns,
    build_label_columns,
)
from tests.table_pages import make_table_doc


def export_rows(table, doc, **options):
    """Return the non-empty cells of each CSV row. Unquoted cells are read as numbers."""
    (header,) = csv.reader([format_csv_header(table)])
    assert len(set(header)) == len(header)
    lines = StringIO(format_csv_rows(table, spacy_tpp.to_record(doc, **options)))
    return [
        {name: cell for name, cell in zip(header, row, strict=True) if cell != ""}
        for row in csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)
    ]


def export_document_row(doc):
    (row,) = export_rows(DocumentTable(build_key_columns([spacy_tpp.to_record(doc)])), doc)
    return row


def test_document_row_has_highest_scoring_values_and_keeps_the_others(receipt):
    table = DocumentTable(build_label_columns(["company", "date", "total"]))
    assert table.header[:6] == ["source", "company", "date", "date_parsed", "total", "total_parsed"]
    assert export_rows(table, receipt, min_score=0.8, date_order="DMY") == [
        {
            "date": "03/04/2020",
            "date_parsed": "2020-04-03",
            "total": "13.50",
            "total_parsed": 13.5,
            "items": "2 / Tea / 9.50 | Ice | Cake / 4.00",
            "other_values": "total: 31.50",
            "score": 0.5,
            "review": "menu.price | total | (conflicting values)",
        }
    ]


def test_conflicting_label_values_are_marked_without_min_score(receipt):
    (row,) = export_rows(DocumentTable(build_label_columns(["date", "total"])), receipt)
    assert row["review"] == "total | (conflicting values)"


def test_conflicting_key_values_are_marked_and_kept(make_form):
    doc = make_form(("No:", "A-1"), ("Total:", "9.00"), ("NO", "A-2"), ("Total:", "-9.00"))
    assert export_document_row(doc) == {
        "No": "A-1",
        "Total": "9.00",
        "Total_parsed": 9,
        "other_values": "NO: A-2 | Total: -9.00",
        "score": 1,
        "review": "No | Total | (conflicting values)",
    }


def test_conflicting_columns_take_their_values_from_one_page(make_doc):
    doc = make_doc(["Alpha", "10"], ["Beta", "20"])
    scores = [("shop", 0.99), ("total", 0.8), ("shop", 0.9), ("total", 0.95)]
    set_paths(
        doc, [TokenPath(label, [index], score) for index, (label, score) in enumerate(scores)]
    )
    (row,) = export_rows(DocumentTable(build_label_columns(["shop", "total"])), doc)
    assert (row["shop"], row["total"]) == ("Beta", "20")
    assert row["other_values"] == "shop: Alpha | total: 10"


def test_conflict_is_marked_for_key_without_column(make_form):
    (row,) = export_rows(DocumentTable([]), make_form(("Ref", "A"), ("Ref", "B")))
    assert row["other_values"] == "Ref: A | Ref: B"
    assert row["review"] == "Ref | (conflicting values)"


@pytest.mark.parametrize(
    ("key", "first", "second", "has_conflict"),
    [
        ("Total", "9.00", "9.00", False),
        ("Total", "$1,200.00", "1200.00", False),
        ("Date", "24/03/2025", "24 March 2025", False),
        ("Name", "ACME Ltd", "Acme Ltd", False),
        ("Total", "$9.00", "€9.00", True),
        ("Total", "9.00", "unknown", True),
        ("Invoice No", "0012", "12", True),
        ("Invoice No", "1-23", "12-3", True),
    ],
)
def test_only_different_values_conflict(make_form, key, first, second, has_conflict):
    row = export_document_row(make_form((key, first), (key, second)))
    assert ("review" in row) == has_conflict
    assert second in row.get("other_values", row[key])


def test_values_without_keys_do_not_conflict(make_doc, label_doc):
    row = export_document_row(label_doc(make_doc(["A", "B"]), [("answer", "A"), ("answer", "B")]))
    assert row == {"other_values": "(no key): A | (no key): B", "score": 0.9}


def test_form_keys_become_columns(form):
    table = DocumentTable(build_key_columns([spacy_tpp.to_record(form)]))
    assert table.header[1:4] == ["Total", "Total_parsed", "Signed"]
    assert export_rows(table, form) == [
        {"Total": "9.00", "Total_parsed": 9, "other_values": "(no key): stray", "score": 0.8}
    ]


def test_label_does_not_shadow_another_column(make_doc, label_doc):
    doc = label_doc(make_doc(["web A B"]), [("source", "web"), ("name", "A"), ("Name", "B")])
    (row,) = export_rows(DocumentTable(build_label_columns(["source", "name", "Name"])), doc)
    assert row == {"source_": "web", "name": "A", "Name": "B", "score": 0.9}


def test_item_table_has_one_row_per_item(receipt):
    table = ItemTable(build_item_columns(["menu.price", "menu.sub.nm", "menu.cnt", "menu.nm"]))
    tea, ice, _ = export_rows(table, receipt, min_score=0.8)
    assert list(tea.values()) == [1, 1, "Tea", "2", 2, "9.50", 9.5, 0.5, "price"]
    assert ice == {"page": 1, "item": 2, "parent": 1, "name": "Ice", "score": 0.9}


def test_item_cells_without_column_go_to_other_values():
    doc = make_table_doc("roles | quantity | other\nheader | Qty | Deliver To\nitem | 25 | Dock")
    (row,) = export_rows(ItemTable(build_item_columns([])), doc)
    assert (row["quantity_parsed"], row["other_values"]) == (25, "Deliver To: Dock")


def test_field_table_has_one_row_per_field(form):
    assert [list(row.values()) for row in export_rows(FieldTable(), form, min_score=0.85)] == [
        [1, "header", "Order", 0.9],
        [1, "answer", "Total", "9.00", 9, 0.8, "Total"],
        [1, "question", "Signed", 0.9],
        [2, "answer", "stray", 0.9],
    ]
