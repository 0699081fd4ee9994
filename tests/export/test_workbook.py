import datetime
import errno
import gc
import io
import tempfile
import tracemalloc

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

import spacy_tpp
from spacy_tpp.export.record_tables import (
    DocumentTable,
    FieldTable,
    ItemTable,
    build_item_columns,
    build_key_columns,
)
from spacy_tpp.export.workbook import write_workbook


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.xlsx"


def export_workbook(path, *records):
    flat_tables = {
        "Documents": DocumentTable(build_key_columns(records)),
        "Items": ItemTable(build_item_columns([])),
        "Fields": FieldTable(),
    }
    write_workbook(iter(records), path, flat_tables)
    return load_workbook(path)


def get_rows(worksheet):
    """Return each data row as a dictionary from column name to cell."""
    header, *rows = worksheet.rows
    return [dict(zip((cell.value for cell in header), row, strict=True)) for row in rows]


def get_filled_columns(row):
    return [name for name, cell in row.items() if cell.fill.fill_type == "solid"]


def test_dates_and_amounts_are_typed(path, make_form):
    doc = make_form(("Date", "24.03.2025"), ("Total", "-€1.234,50"), ("Qty", "3"))
    workbook = export_workbook(path, spacy_tpp.to_record(doc))
    assert workbook.sheetnames == ["Documents", "Items", "Fields"]
    (row,) = get_rows(workbook["Documents"])
    assert (row["Date"].value, row["Total"].value) == ("24.03.2025", "-€1.234,50")
    expected = [datetime.datetime(2025, 3, 24), -1234.5, 3]
    assert [row[f"{key}_parsed"].value for key in ("Date", "Total", "Qty")] == expected
    assert [row["parsed"].value for row in get_rows(workbook["Fields"])] == expected


@pytest.mark.parametrize(
    "text",
    [
        *("01234", "12345678901234567890", "1-2", "1E5", "+44 20 7946", "TRUE", "Müller 語"),
        *("=1+1", "{=1+1}", "@SUM(A1)", "#N/A", "https://example.com", "mailto:a@example.com"),
        *("<r><t>x</t></r>", "<r>&</r>", "a]]>&amp;"),
    ],
)
def test_text_stays_text_in_headers_and_cells(path, make_form, text):
    workbook = export_workbook(path, spacy_tpp.to_record(make_form(("Ref", text), (text, "x"))))
    (row,) = get_rows(workbook["Documents"])
    assert (row["Ref"].value, row["Ref"].number_format, row[text].value) == (text, "@", "x")
    cells = [cell for worksheet in workbook for row in worksheet.rows for cell in row]
    assert {(cell.data_type, cell.hyperlink) for cell in cells if cell.value == text} == {
        ("s", None)
    }


def test_values_outside_excels_range_are_written_as_text(path, make_form):
    record = spacy_tpp.to_record(make_form(("Date", "24.03.1850"), ("Total", "1.00")))
    record["fields"][1]["amount"] = 12345678901234567
    (row,) = get_rows(export_workbook(path, record)["Documents"])
    assert row["Date_parsed"].value == "1850-03-24"
    assert row["Total_parsed"].value == "12345678901234567"


@pytest.mark.parametrize(
    ("source", "expected"),
    [("a\x01\x1b\uffff.pdf", "a\x01\x1b\uffff.pdf"), ("\udce9.pdf", "\\udce9.pdf")],
)
def test_characters_that_xml_forbids_are_escaped(path, form, source, expected):
    workbook = export_workbook(path, spacy_tpp.to_record(form) | {"source": source})
    assert unescape(workbook["Documents"]["A2"].value) == expected


def test_low_scores_and_conflicts_are_filled(path, receipt, form):
    records = [spacy_tpp.to_record(receipt, min_score=0.6), spacy_tpp.to_record(form)]
    workbook = export_workbook(path, *records)
    filled_columns = {
        worksheet.title: list(map(get_filled_columns, get_rows(worksheet)))
        for worksheet in workbook
    }
    assert filled_columns["Documents"] == [
        ["total", "total_parsed", "items", "other_values", "review"],
        [],
    ]
    assert filled_columns["Items"] == [["price", "price_parsed", "review"], [], []]
    assert list(filter(None, filled_columns["Fields"])) == [["value", "parsed", "review"]]


def test_header_is_frozen_and_columns_fit_their_content(path, make_form):
    doc = make_form(("Name", "x" * 30), ("Address", "y" * 70))
    worksheet = export_workbook(path, spacy_tpp.to_record(doc))["Documents"]
    assert (worksheet.freeze_panes, worksheet.auto_filter.ref) == ("A2", "A1:G2")
    assert 30 < worksheet.column_dimensions["B"].width < worksheet.column_dimensions["C"].width < 60


@pytest.mark.parametrize("text", ["ab" * 20_000, "a😀" * 12_000], ids=["ascii", "astral"])
def test_text_over_the_cell_limit_is_complete_in_overflow(path, form, text):
    workbook = export_workbook(path, spacy_tpp.to_record(form) | {"source": text})
    assert "Overflow" in workbook["Documents"]["A2"].value
    parts = [row[3] for row in workbook["Overflow"].values if row[:2] == ("Documents", "A2")]
    assert "".join(parts) == text


def test_rows_over_the_row_limit_continue_in_another_worksheet(path, form, monkeypatch):
    monkeypatch.setattr("spacy_tpp.export.worksheets.MAX_ROWS", 6)
    workbook = export_workbook(path, *[spacy_tpp.to_record(form)] * 3)
    rows = [get_rows(workbook[name]) for name in ("Fields", "Fields 2", "Fields 3")]
    assert list(map(len, rows)) == [5, 5, 2]
    values = [row["value"].value for worksheet_rows in rows for row in worksheet_rows]
    assert values == ["Order", "9.00", None, "stray"] * 3


def test_memory_does_not_grow_with_the_record_count(path, form):
    record = spacy_tpp.to_record(form)
    records = (record | {"source": f"{index:020000}"} for index in range(300))
    tracemalloc.start()
    write_workbook(records, path, {"Documents": DocumentTable([]), "Fields": FieldTable()})
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 300 * 20_000 / 2


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_full_disk_raises_os_error_and_leaves_no_temporary_files(tmp_path, form, monkeypatch):
    class FullDisk(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(OSError, match="No space"):
        export_workbook(FullDisk(), spacy_tpp.to_record(form))
    gc.collect()
    assert list(tmp_path.iterdir()) == []
