"""Invoices in CSV, in workbooks and in the terminal."""

import datetime

from openpyxl import load_workbook

import spacy_tpp
from spacy_tpp.document.entities import TokenPath, get_paths, set_paths
from spacy_tpp.document.invoices import FIELD_TYPES, LINE_TYPES
from spacy_tpp.export.invoice_tables import InvoiceLineTable, InvoiceTable
from spacy_tpp.export.record_tables import build_label_columns
from spacy_tpp.export.terminal import format_tables
from spacy_tpp.export.workbook import write_workbook
from tests.export.test_sheets import export_rows
from tests.export.test_workbook import get_filled_columns, get_rows
from tests.marked_invoices import assemble

INVOICES = InvoiceTable(FIELD_TYPES)
LINES = InvoiceLineTable(FIELD_TYPES, LINE_TYPES)


def test_each_invoice_has_one_row(bills):
    first, second = export_rows(INVOICES, bills)
    assert first == {
        "pages": "1",
        "invoice": 1,
        "type": "invoice",
        "number": "007",
        "issue_date": "2024-03-05",
        "seller_name": "'=Acme Ltd",
        "buyer_name": "Bo Ltd",
        "currency": "EUR",
        "net_total": 7,
        "tax_total": 1.4,
        "total": 8.4,
        "line_count": 2,
        "verified": "TRUE",
    }
    assert (second["pages"], second["verified"]) == ("2", "FALSE")
    assert "issue_date missing" in second["review"] and "totals check failed" in second["review"]


def test_lines_refer_to_their_invoice(bills):
    rows = export_rows(LINES, bills)
    names = ("invoice", "number", "line", "description", "quantity", "unit_price", "amount")
    assert [[row[name] for name in names] for row in rows] == [
        [1, "007", 1, "Pen", 2, 1.5, 3],
        [1, "007", 2, "Ink", 1, 4, 4],
    ]


def test_a_file_without_an_invoice_has_a_row():
    doc = assemble("Dear reader", "Regards")
    expected = {"pages": "1-2", "verified": "FALSE", "review": "(no invoice found)"}
    assert (export_rows(INVOICES, doc), export_rows(LINES, doc)) == ([expected], [])


def test_further_labels_go_to_the_invoice_of_their_page(bills):
    paths = [TokenPath("total.own", [token.i], 0.5) for token in bills if token.text == "Ref"]
    record = spacy_tpp.to_record(bills)
    set_paths(bills, [*get_paths(bills), *paths])
    record["fields"] = spacy_tpp.to_record(bills, min_score=0.6)["fields"]
    table = InvoiceTable(FIELD_TYPES, build_label_columns(["total.own"]))
    first, second = (dict(zip(table.header, row, strict=True)) for row in table.build_rows(record))
    assert (first["total.own"], second["total.own"].value) == (None, "Ref")
    assert "total.own uncertain" in second["review"].value


def test_a_workbook_has_typed_cells_and_fills_those_to_review(bills, tmp_path):
    records = [spacy_tpp.to_record(bills, min_score=0.9)]
    write_workbook(records, tmp_path / "a.xlsx", {"Invoices": INVOICES}, include_tables=False)
    (worksheet,) = load_workbook(tmp_path / "a.xlsx")
    first, second = get_rows(worksheet)
    values = [first[name].value for name in ("number", "issue_date", "total", "verified")]
    assert values == ["007", datetime.datetime(2024, 3, 5), 8.4, True]
    assert (first["verified"].data_type, first["seller_name"].data_type) == ("b", "s")
    assert get_filled_columns(first) == ["buyer_name", "review"]
    assert get_filled_columns(second) == [
        "issue_date",
        "net_total",
        "tax_total",
        "total",
        "verified",
        "review",
    ]


def test_an_advisory_check_is_listed_on_a_verified_invoice(bills):
    record = spacy_tpp.to_record(bills)
    record["invoices"][0]["checks"]["iban"] = False
    *_, verified, review = next(INVOICES.build_rows(record))
    assert (verified, review.value) == (True, "iban check failed")


def test_the_terminal_shows_invoices_lines_and_failed_checks(bills):
    records = [spacy_tpp.to_record(bills), spacy_tpp.to_record(assemble("Dear reader"))]
    text = "".join(format_tables(records, width=200, styled=False, finds_invoices=True))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip("─ ")]
    assert lines[:3] == ["Invoice 1 (page 1, verified)", "Field Value Score", "number 007 1.00"]
    assert {"Pen 2 1.50 3.00", "Invoice 2 (page 2, not verified)"} <= set(lines)
    assert lines[-2].startswith("To review: ") and "totals check failed" in lines[-2]
    assert lines[-1] == "No invoice found."
