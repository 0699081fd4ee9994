import pytest
import typer

from project.evaluate_bundled.__main__ import main
from project.evaluate_bundled.evaluation import Split
from project.evaluate_bundled.invoices import parse_sroie_date
from project.evaluate_bundled.tables import list_icdar_pdfs, match_row


def test_icdar_splits_by_document_number(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (directory := tmp_path / "downloads" / "icdar2013-eu").mkdir(parents=True)
    for name in ("eu-001", "eu-009a", "eu-010"):
        (directory / f"{name}.pdf").touch()
    assert [path.stem for path in list_icdar_pdfs(Split.DEV)] == ["eu-001", "eu-009a"]
    assert [path.stem for path in list_icdar_pdfs(Split.TEST)] == ["eu-010"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, (True, True)),
        ({"text": "$5.00 NM"}, (True, False)),
        ({"row": 2}, (False, False)),
        ({"column": 0}, (False, False)),
        ({"page": 2}, (False, False)),
        ({"boxes": [[50, 20, 80, 30]]}, (False, False)),
    ],
)
def test_deepform_row_needs_distinct_cells_of_one_row(change, expected):
    words = [{"box": [0, 0, 30, 10]}, {"box": [50, 0, 80, 10]}]
    row = {
        "page": 1,
        "name": {"text": "News", "words": [0]},
        "amount": {"text": "5.00", "words": [1]},
    }
    cells = [
        {"page": 1, "row": 1, "column": column, "text": text, "boxes": [words[column]["box"]]}
        for column, text in enumerate(["News", "$5.00"])
    ]
    cells[1] |= change
    assert match_row(row, words, {"tables": [{"cells": cells}]}) == expected


@pytest.mark.parametrize("text", ["04/03/18", "2018-03-04", "04032018", "20180304", "(4 MAR 2018)"])
def test_sroie_dates_are_day_first_or_year_first(text):
    assert parse_sroie_date(text) == "2018-03-04"


def test_errors_of_the_test_split_are_not_listed(tmp_path):
    with pytest.raises(typer.BadParameter, match="dev split only"):
        main(["icdar"], tmp_path, split=Split.TEST, errors=True)
