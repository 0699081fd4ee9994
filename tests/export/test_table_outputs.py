"""Tables in workbooks, in the documents CSV and in the terminal."""

import datetime

import psutil
import pytest
from openpyxl import load_workbook

import spacy_tpp
from spacy_tpp.export.record_tables import DocumentTable, build_key_columns
from spacy_tpp.export.terminal import format_tables
from spacy_tpp.export.workbook import write_workbook
from tests.export.test_sheets import export_document_row
from tests.export.test_workbook import get_rows
from tests.table_pages import BROKEN_STATEMENT, make_linked_table_doc, make_table_doc

TWO_LEVELS = """
title  | Duties
roles  | name   | date       | tax_rate | tax
header | Item   | Day        | Tax      | <
header | ^      | ^          | Rate     | Sum
item   | =1+1   | 2024-03-05 | 19%      | $1,200.50
item   | 007    | ^          | 7%       | -4.00
"""


def export_workbook(tmp_path, *records):
    flat_tables = {"Documents": DocumentTable(build_key_columns(records))}
    write_workbook(records, tmp_path / "tables.xlsx", flat_tables)
    return load_workbook(tmp_path / "tables.xlsx")


def format_lines(doc, width=100):
    text = "".join(format_tables([spacy_tpp.to_record(doc)], width=width, styled=False))
    return [" ".join(line.split()) for line in text.splitlines()[1:] if line.strip("─ ")]


def test_a_worksheet_has_typed_cells_merged_spans_and_frozen_headers(tmp_path):
    worksheet = export_workbook(tmp_path, spacy_tpp.to_record(make_table_doc(TWO_LEVELS)))[
        "1 Duties"
    ]
    assert list(worksheet.values) == [
        ("Item", "Day", "Tax", None),
        (None, None, "Rate", "Sum"),
        ("=1+1", datetime.datetime(2024, 3, 5), 19, 1200.5),
        ("007", None, 7, -4),
    ]
    assert set(map(str, worksheet.merged_cells.ranges)) == {"A1:A2", "B1:B2", "C1:D1", "B3:B4"}
    assert (worksheet.freeze_panes, worksheet["D2"].font.b, worksheet["A3"].data_type) == (
        "A3",
        True,
        "s",
    )
    assert worksheet["C3"].number_format == 'General"%"'
    assert worksheet["D3"].number_format.startswith('"$"#,##0.00')


def test_a_span_that_covers_another_cell_is_not_merged(tmp_path):
    record = spacy_tpp.to_record(make_table_doc("| a | b\n| c | d"))
    record["tables"][0]["cells"][0] |= {"row_span": 2, "column_span": 2}
    assert list(export_workbook(tmp_path, record).worksheets[2].values) == [("a", "b"), ("c", "d")]


def test_a_row_that_breaks_the_arithmetic_is_filled_and_explained(tmp_path):
    workbook = export_workbook(tmp_path, spacy_tpp.to_record(make_table_doc(BROKEN_STATEMENT)))
    (row,) = get_rows(workbook["Tables"])
    reason = "page 1, row 5: the balance does not follow: 75.00"
    assert (row["verified"].value, row["review"].value) == (False, reason)
    assert reason in get_rows(workbook["Documents"])[0]["review"].value
    cells = [cell for cells in workbook[row["worksheet"].value].rows for cell in cells]
    assert [cell.coordinate for cell in cells if cell.fill.fill_type] == ["C5", "D5"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("a/b\\c:[d]*?", "a b c d"),
        ("'It's'", "'It's"),
        ("x" * 28 + "😀", "x" * 28),
        ("a\x00\uffff\udce9b", "a b"),
    ],
)
def test_worksheet_names_are_valid_and_unique(tmp_path, title, expected):
    record = spacy_tpp.to_record(make_table_doc(TWO_LEVELS))
    record["tables"][0]["title"] = title
    workbook = export_workbook(tmp_path, record, record)
    assert workbook.sheetnames[2:] == [f"1 {expected}", f"2 {expected}"]
    location = get_rows(workbook["Tables"])[0]["worksheet"].hyperlink.location
    assert location == "'1 {}'!A1".format(expected.replace("'", "''"))


def test_further_tables_share_a_worksheet_and_keep_no_file_open(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_tpp.export.workbook.MAX_TABLE_WORKSHEETS", 20)
    record, file_counts = spacy_tpp.to_record(make_table_doc(TWO_LEVELS)), []

    def generate_records():
        for _ in range(23):
            file_counts.append(len(psutil.Process().open_files()))
            yield record

    write_workbook(generate_records(), tmp_path / "tables.xlsx", {})
    assert max(file_counts) <= file_counts[0] + 2
    workbook = load_workbook(tmp_path / "tables.xlsx")
    rows = get_rows(workbook["Tables"])
    assert (len(workbook.sheetnames), len(rows)) == (22, 23)
    for row in rows[20:]:
        last_row = workbook[row["worksheet"].value][row["first_row"].value + 3]
        assert [cell.value for cell in last_row] == ["007", datetime.datetime(2024, 3, 5), 7, -4]


def test_a_document_row_has_the_total_but_no_other_cells():
    lines = ["roles | name | amount", "header | Item | Price", "carry | Brought forward | 5.00"]
    lines += [f"item | Part {number} | 1.00" for number in range(30)]
    row = export_document_row(make_linked_table_doc("\n".join([*lines, "total | Total | 35.00"])))
    assert row.keys() - {"source"} == {"Total", "Total_parsed", "items", "score"}
    assert row["items"].endswith("Part 9 / 1.00 | (20 more items) | (table 1: 33 x 2)")


def test_a_table_with_one_row_gives_columns():
    row = export_document_row(make_linked_table_doc("header | Ref | Terms\n| A-1 | Net"))
    assert (row["Ref"], row["Terms"]) == ("A-1", "Net")


def test_the_terminal_lists_a_table_once_with_its_problems():
    assert format_lines(make_linked_table_doc(BROKEN_STATEMENT)) == [
        "Table 1: Account (page 1, not verified)",
        "Date Details Amount Balance",
        "2024-03-01 Pay 100.00 100.00",
        "2024-03-02 Rent -10.00 90.00",
        "2024-03-03 Tea -5.00 85.00",
        "2024-03-04 Bus ? -2.00 ? 75.00",
        "2024-03-05 Jam -1.00 74.00",
        "? page 1, row 5: the balance does not follow: 75.00",
        "To review: Amount, Balance, (table arithmetic)",
    ]


def test_a_table_too_wide_for_the_terminal_is_split_by_columns():
    doc = make_table_doc("header | Name | A | B | C | D | E\n| x | 1 | 2 | 3 | 4 | [b]")
    assert format_lines(doc, 40)[1:] == ["Name A B C", "x 1 2 3", "Name D E", "x 4 [b]"]


def test_a_record_without_the_keys_of_tables_and_invoices_is_exported(tmp_path, receipt):
    record = spacy_tpp.to_record(receipt)
    del record["tables"], record["invoices"]
    assert "Tea" in get_rows(export_workbook(tmp_path, record)["Documents"])[0]["items"].value
    for finds_invoices in (False, True):
        (text,) = format_tables([record], width=80, styled=False, finds_invoices=finds_invoices)
        assert "Tea" in text
