import datetime
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacy_tpp
from spacy_tpp.document.grids import CELL_ROLES, ROW_ROLES, get_grids
from spacy_tpp.document.table_entities import apply_grids
from tests.labelled_pages import COPY_METHODS, make_doc_from_words, make_words
from tests.table_pages import get_row_texts, make_table_doc

TWO_LEVELS = """
title  | Sales
roles  | date       | name  | tax_rate | tax
header | Date       | Item  | Tax      | <
header | ^          | ^     | Rate     | Amount
       | 2024-03-14 | Rack  | 9%       | 1,360.00
       | ^          | Lamp  | 3%       | -
total  | Total      | <     |          | 1,360.00
"""


@pytest.mark.parametrize("copy_doc", COPY_METHODS.values(), ids=COPY_METHODS)
def test_a_table_has_its_title_headers_and_spans(copy_doc):
    (table,) = copy_doc(make_table_doc(TWO_LEVELS))._.tables
    assert (table.title, table.pages, table.header_row_count) == ("Sales", [1], 2)
    assert table.column_names == ["Date", "Item", "Tax Rate", "Tax Amount"]
    assert get_row_texts(table)[3] == ["2024-03-14", "Lamp", "3%", "-"]


def test_to_pandas_has_typed_columns_under_two_levels():
    frame = make_table_doc(TWO_LEVELS)._.tables[0].to_pandas()
    assert list(frame.columns) == [("Date", ""), ("Item", ""), ("Tax", "Rate"), ("Tax", "Amount")]
    assert frame["Date"].dt.date[:2].tolist() == [datetime.date(2024, 3, 14)] * 2
    assert frame["Item"].tolist() == ["Rack", "Lamp", "Total"]
    assert frame["Tax", "Amount"].fillna(0).to_dict() == {2: 1360, 3: 0, 4: 1360}


def test_to_pandas_names_the_missing_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(spacy_tpp.TppError, match=r"spacy-tpp\[pandas\]"):
        make_table_doc(TWO_LEVELS)._.tables[0].to_pandas()


def test_the_record_has_each_cell():
    (table,) = spacy_tpp.to_record(make_table_doc(TWO_LEVELS))["tables"]
    assert table["cells"][8] == {
        "row": 2,
        "column": 3,
        "row_span": 1,
        "column_span": 1,
        "text": "1,360.00",
        "date": None,
        "amount": 1360,
        "role": "tax",
        "score": 1,
        "doubtful": False,
        "page": 1,
        "boxes": [[600, 64, 640, 74]],
        "entities": [],
    }


def make_unlabelled_doc():
    lines = [("Stock", 0, 0), ("Item", 0, 20), ("Size", 90, 20), ("Bolt", 0, 40), ("M", 90, 40)]
    return make_doc_from_words(make_words([*lines, ("L", 90, 60)]))


def test_set_tables_labels_spanning_cells():
    doc = make_unlabelled_doc()
    rows = [[doc[1:2], doc[2]], [3, 4], [3, [5]]]
    (table,) = spacy_tpp.set_tables(doc, [{"rows": rows, "title": doc[0]}])
    assert get_row_texts(table) == [["Item", "Size"], ["Bolt", "M"], ["Bolt", "L"]]
    assert (table.title, table.header_row_count, table.cells[2].row_span) == ("Stock", 1, 2)
    assert spacy_tpp.set_tables(doc, []) == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[1, 2]], "Table 0: Give a dictionary"),
        ({"rows": [[1]], "header": 1}, "Give a dictionary"),
        ({"rows": [1, 2]}, "list of lists"),
        ({"rows": [[1, 2], [3]]}, "Row 1 has 1 cells"),
        ({"rows": [[None]]}, "No cell"),
        ({"rows": [["Item"]]}, "not 'Item'"),
        ({"rows": [[1, 99]]}, "not 99"),
        ({"rows": [[1, 2], [2, 1]]}, "rectangle"),
        ({"rows": [[1, [1, 2]]]}, "given twice"),
        ({"rows": [[1, 2]], "title": 1}, "given twice"),
        ({"rows": [[1, 2]], "header_row_count": 2}, "must be 0 to 1"),
        ({"rows": [[1, 2]], "row_roles": ["head"]}, "'row_roles' must be"),
        ({"rows": [[1, 2]], "column_roles": ["name"]}, "a list of 2"),
    ],
)
def test_set_tables_rejects_a_malformed_table(table, message):
    with pytest.raises(spacy_tpp.TppError, match=message):
        spacy_tpp.set_tables(make_unlabelled_doc(), [table])


CELL_TEXTS = [
    "",
    "<",
    "^",
    "-",
    "0",
    "1,234",
    "2.50",
    "(3.00)",
    "4 CR",
    "29.02.",
    "a b",
    "~x",
    "?y",
]


@st.composite
def table_pages(draw):
    """Generate the text of a page with one table of arbitrary roles, spans and values."""
    column_count = draw(st.integers(1, 4))

    def draw_row(values):
        return draw(st.lists(st.sampled_from(values), min_size=column_count, max_size=column_count))

    lines = ["Date 1 March 2023", "roles|" + "|".join(draw_row(CELL_ROLES))]
    above = []
    for role in draw(st.lists(st.sampled_from(ROW_ROLES), max_size=5)):
        texts = draw_row(CELL_TEXTS)
        for column, text in enumerate(texts):
            neighbors = {"<": texts[:column][-1:], "^": above[column : column + 1]}
            if text in neighbors and neighbors[text] not in (["a b"], ["2.50"]):
                texts[column] = ""
        lines.append("|".join([role, *(above := texts)]))
    return "\n".join(lines)


@given(st.lists(table_pages(), min_size=1, max_size=3))
def test_any_grids_keep_all_their_tokens(pages):
    doc = make_table_doc(*pages)
    spacy_tpp.set_entities(doc, [])
    spacy_tpp.set_links(doc, [])
    apply_grids(doc)
    json.dumps(spacy_tpp.to_record(doc))
    cells = [cell for table in doc._.tables for cell in (*table.cells, *table.repeated_headers)]
    expected = {t for grid in get_grids(doc) for cell in grid.cells for t in cell.tokens}
    assert {t for cell in cells for t in cell.tokens} == {t for t in expected if doc[t].text != "x"}
    for table in doc._.tables:
        assert len(table.to_pandas()) == len(table.rows) - table.header_row_count


def test_a_header_joins_the_numbers_that_are_aligned_differently():
    (table,) = make_table_doc("header | Item | Price\n| Bolt | | 2.00")._.tables
    assert get_row_texts(table) == [["Item", "Price"], ["Bolt", "2.00"]]


def test_to_pandas_keeps_the_label_of_a_total_under_a_column_of_numbers():
    (table,) = make_table_doc("| Bolt | 4 | 2.00\ntotal | | Total | 2.00")._.tables
    assert table.to_pandas().fillna(0).to_numpy().tolist() == [["Bolt", 4, 2], ["Total", 0, 2]]


def test_a_column_that_only_a_spanning_cell_reaches_is_dropped():
    (table,) = make_table_doc("header | | Item | Size\n| Bolt | < | M\n| | Nut | L")._.tables
    assert get_row_texts(table) == [["Item", "Size"], ["Bolt", "M"], ["Nut", "L"]]


def test_a_day_and_a_month_in_two_columns_are_one_date():
    lines = [("Date", 8, 0), ("Sum", 90, 0), ("1", 0, 20), ("May", 9, 20), ("5", 90, 20)]
    doc = make_doc_from_words(make_words(lines))
    labels = {"rows": [[None, 0, 1], [2, 3, 4]], "column_roles": ["position", "date", "amount"]}
    (table,) = spacy_tpp.set_tables(doc, [labels])
    assert (get_row_texts(table)[1], table.column_roles) == (["1 May", "5"], ["date", "amount"])


def test_a_date_column_that_is_split_in_only_some_rows_is_one_column():
    lines = [("Date", 0, 0), ("Sum", 90, 0), ("1", 0, 20), ("May", 16, 20), ("5", 90, 20)]
    doc = make_doc_from_words(make_words([*lines, ("2May", -20, 40), ("6", 90, 40)]))
    (table,) = spacy_tpp.set_tables(doc, [{"rows": [[None, 0, 1], [2, 3, 4], [None, [5, 6], 7]]}])
    assert [row[0] for row in get_row_texts(table)] == ["Date", "1 May", "2May"]


def test_a_right_aligned_cell_joins_its_text_column():
    rows = "| Bolt | | 1\n| | M8 | 2\n| Nut | | 3\n| Pin | | 4"
    (table,) = make_table_doc(f"header | Item | | Qty\n{rows}")._.tables
    assert get_row_texts(table)[:3] == [["Item", "Qty"], ["Bolt", "1"], ["M8", "2"]]
