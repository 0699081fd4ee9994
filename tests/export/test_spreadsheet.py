import csv
from io import StringIO

import pytest

from spacy_tpp.export.csv_text import format_csv_header, format_csv_rows


class SingleCellTable:
    """A table whose header and only cell are `text`."""

    def __init__(self, text):
        self.header = [text]

    def build_rows(self, record):
        return [self.header]


def round_trip_cells(text, **dialect):
    content = format_csv_header(SingleCellTable(text)) + format_csv_rows(SingleCellTable(text), {})
    return [cell for row in csv.reader(StringIO(content, newline=""), **dialect) for cell in row]


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "＝1", "\tx", "-1-1"])
def test_formulas_become_text_in_headers_and_cells(text):
    assert round_trip_cells(text) == [f"'{text}"] * 2


@pytest.mark.parametrize("text", ["-12.50", "-1.234,50", 'a "b", c; d', "x=1", "Größe 語"])
def test_other_text_is_unchanged(text):
    assert round_trip_cells(text) == [text] * 2


@pytest.mark.parametrize("text", ["a;=1+1;", 'a;"=1+1', "a\n=1+1"])
def test_no_formula_when_split_on_semicolons(text):
    cells = round_trip_cells(text, delimiter=";", quoting=csv.QUOTE_NONE)
    assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]
