import csv
import io

import pytest

from spacy_tpp import ReadError
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output.writers import (
    make_synthetic_page,
    write_tesseract_rows,
    write_tesseract_tsv,
)

TEXT = '"Quoted" "open 1,000 NA 007'
TSV = write_tesseract_tsv(make_synthetic_page([TEXT, "the last line"]))
ROWS = write_tesseract_rows(make_synthetic_page([TEXT, "the last line"]))
WORDS = [*TEXT.split(), "the", "last", "line"]


def write_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        TSV,
        TSV.rstrip(),
        TSV.split("\n", 1)[1],
        TSV.replace("\t\n", "\n\n"),
        "Estimating resolution as 300\n" + TSV,
        write_csv(ROWS, delimiter="\t"),
        write_csv(ROWS, delimiter=";", quoting=csv.QUOTE_ALL),
        write_csv([[index or "", *row, "more"] for index, row in enumerate(ROWS)]),
        write_csv([row[::-1] for row in ROWS]),
    ],
)
def test_original_and_resaved_tables_give_the_same_words(text):
    (page,) = read_pages(text.encode())
    assert (page.texts, page.width, page.height) == (WORDS, 850, 1100)


def test_pages_are_numbered_from_one():
    pages = read_pages((TSV.replace("\n1\t1", "\n1\t7").replace("\t1\t1\t", "\t7\t1\t")).encode())
    assert [page.number for page in pages] == [1]
    assert [page.texts for page in read_pages(TSV.encode() * 2)] == [WORDS, WORDS]


def test_dataframe_columns_and_records_are_read():
    names, *rows = write_tesseract_rows(make_synthetic_page(["a 12"]))
    for row in rows:
        row[-1] = {"": float("nan"), "12": 12.0}.get(row[-1], row[-1])
    columns = {name: dict(enumerate(cells)) for name, *cells in zip(names, *rows, strict=True)}
    records = [dict(zip(names, row, strict=True)) for row in rows]
    for source in (columns, records, records[3:]):
        assert read_pages(source)[0].texts == ["a", "12"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV[:-20].encode(), "row 13 has 8 of the 12 columns"),
        (
            write_tesseract_tsv(make_synthetic_page(["a wide word"])).split("de\n")[0].encode(),
            "cut off",
        ),
        (TSV.replace("\t850", "\twide").encode(), 'row 2: "width" must be a number'),
        (TSV.replace("\ttext", "\twords").encode(), 'no "text"'),
        (TSV.replace("NA\n", "NA").encode(), "more than the 12 columns"),
        (TSV.encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_damaged_table_is_refused(content, message):
    with pytest.raises(ReadError, match=message):
        read_pages(content)
