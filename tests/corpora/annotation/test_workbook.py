import datetime
import zipfile

import openpyxl
import pytest

import spacy_tpp
from spacy_tpp import ReadError, ReadWarning


@pytest.fixture
def write_workbook(tmp_path):
    """Return a function that writes a workbook whose cell B2 is the value of `a.pdf`."""

    def write_value(value, number_format="General", xml_edits=()):
        workbook = openpyxl.Workbook()
        workbook.active.append(["file", "x"])
        workbook.active.append(["a", value])
        workbook.active["B2"].number_format = number_format
        workbook.save(tmp_path / "original.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "original.xlsx") as original,
            zipfile.ZipFile(tmp_path / "values.xlsx", "w") as edited,
        ):
            for name in original.namelist():
                xml = original.read(name).decode()
                for old, new in xml_edits:
                    xml = xml.replace(old, new)
                edited.writestr(name, xml)
        return tmp_path / "values.xlsx"

    return write_value


@pytest.fixture
def get_finding(make_text_doc):
    return lambda path, page="Text": spacy_tpp.annotate(make_text_doc(page), path).report.findings[
        0
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (993548900123, "General", "993548900123"),
        (1e-7, "General", "0.0000001"),
        (2.675, "0.00", "2.68"),
        (-1.005, "#,##0.00;[Red]-#,##0.00", "-1.01"),
        (0.125, "0.00", "0.13"),
        (16.9412, '#,##0.00 "€"', "16.94"),
        (9.5, "[$€-407] #,##0.00", "9.50"),
        (9.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "9.50"),
        (1.23456, "0.00##", "1.2346"),
        (1234.5, "#,##0", "1234.5"),
        (0.21, "0%", "21%"),
        (0.07675, "0.00%", "7.68%"),
        (12345.678, "0.00E+00", "12345.678"),
        (1.25, "# ?/?", "1.25"),
        (5, '"EUR "0', "5"),
        (123, "00000", "00123"),
        (1234567, "00000", "1234567"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (42, '"INV-"0000', "INV-0042"),
        (42, "\\A0", "A42"),
        (2134, "[<=99999]00000;00000-0000", "02134"),
        (21341234, "[<=99999]00000;00000-0000", "02134-1234"),
        ("007", "@", "007"),
        ("#REF!", "General", ""),
        (datetime.datetime(2014, 5, 7, 10, 30), "dd/mm/yyyy hh:mm", "2014-05-07"),
        (datetime.date(2014, 5, 1), "[$-409]mmmm\\ yyyy;@", "May 2014"),
        (datetime.time(14, 30), "h:mm", "14:30"),
        (datetime.timedelta(hours=37.5), "[h]:mm", "37:30"),
    ],
)
def test_number_format_is_applied(write_workbook, get_finding, value, number_format, expected):
    assert get_finding(write_workbook(value, number_format)).value == expected


@pytest.mark.parametrize(
    ("value", "number_format", "page", "expected"),
    [
        (1234.5, "#,##0", "Qty 1,235\nTotal 1,234.50", "1,234.50"),
        (1234.5, "#,##0", "Total 1,235", "1,235"),
        (16.9412, "0.00", "Price 16.9412", "16.9412"),
        (123, "00000", "Room 123\nCustomer 00123", "00123"),
        (123, "00000", "Customer 123", "123"),
        (datetime.date(2014, 5, 7), "mmm-yy", "Date 07.05.2014", "07.05.2014"),
    ],
)
def test_stored_or_displayed_value_is_found(
    write_workbook, get_finding, value, number_format, page, expected
):
    finding = get_finding(write_workbook(value, number_format), page)
    assert (finding.status, finding.text) == ("found", expected)


def save_result(result, cell_type="n"):
    """Return the XML edits that give the formula in B2 a saved result."""
    value = f"</f><v>{result}</v>"
    return [("</f><v></v>", value), ("</f><v />", value), ('r="B2"', f'r="B2" t="{cell_type}"')]


CALCULATED = [(' fullCalcOnLoad="1"', "")]


@pytest.mark.parametrize("xml_edits", [[], save_result(0)], ids=["openpyxl", "XlsxWriter"])
def test_formula_without_result_is_an_error(write_workbook, get_finding, xml_edits):
    with pytest.raises(ReadError, match=r"values\.xlsx: cell B2 has a formula without a saved"):
        get_finding(write_workbook("=2*3", xml_edits=xml_edits))


@pytest.mark.parametrize(("result", "cell_type"), [("6", "n"), ("0", "n"), ("", "str")])
def test_saved_formula_result_is_read(write_workbook, get_finding, result, cell_type):
    path = write_workbook("=C2", xml_edits=save_result(result, cell_type) + CALCULATED)
    assert get_finding(path).value == result


def test_first_worksheet_with_a_file_column_is_read(tmp_path, get_finding):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes", "=1+1"])
    for title in ("2023", "2024"):
        worksheet = workbook.create_sheet(title)
        for row in (["Invoices", "=SUM(B3:B9)"], ["file", "year"], ["a", title]):
            worksheet.append(row)
    workbook.save(tmp_path / "values.xlsx")
    with pytest.warns(ReadWarning, match="worksheet '2024' is skipped.*'2023'"):
        assert get_finding(tmp_path / "values.xlsx").value == "2023"
