import pytest
from hypothesis import given
from hypothesis import strategies as st

import spacy_tpp
from tests.labelled_pages import make_doc_from_words, make_words
from tests.table_pages import get_row_texts, make_table_doc

ROLES = "roles | name | quantity | amount\n"
HEADER = "header | Item | Qty | Amount\n"
BOLT, NUT = "item | Bolt | 4 | 2.00\n", "item | Nut | 3 | 1.50\n"
FIRST_PAGE = ROLES + "title | Parts\n" + HEADER + BOLT


@pytest.mark.parametrize(
    "page",
    [
        HEADER + NUT,
        NUT,
        "header | ltem | Qty | Arnount\n" + NUT,
        "data | Item | Qty | Amount\n" + NUT,
        "header | Nut | 3 | 1.50",
        "title | Parts (continued)\n" + HEADER + NUT,
        "title | Fortsetzung\n" + NUT,
        "Invoice 7, page 2\n" + HEADER + NUT,
    ],
)
def test_a_table_continues_on_the_next_page(page):
    (table,) = make_table_doc(FIRST_PAGE, ROLES + page)._.tables
    assert get_row_texts(table)[1:] == [["Bolt", "4", "2.00"], ["Nut", "3", "1.50"]]
    assert (table.title, table.pages) == ("Parts", [1, 2])
    assert table.row_roles == ["header", "item", "item"]


@pytest.mark.parametrize(
    ("first_page_end", "page"),
    [
        ("", "title | Tools\n" + HEADER + NUT),
        ("", "header | City | Year | Rainfall\n" + NUT),
        ("", "| 12 | Nut | Steel"),
        ("", " ".join(f"word{index}" for index in range(40)) + "\n" + HEADER + NUT),
        ("total | Total | | 2.00", HEADER + NUT),
        ("Total 2.40", HEADER + NUT),
        ("\n" + "| Mon | Tue\n" * 4, NUT),
    ],
)
def test_another_table_is_not_joined(first_page_end, page):
    tables = make_table_doc(FIRST_PAGE + first_page_end, page)._.tables
    assert (tables[0].pages, tables[-1].pages) == ([1], [2])


def test_headers_with_other_years_are_not_joined():
    pages = [f"header | Region | Sales {year}\n| North | 12" for year in (2023, 2024)]
    assert len(make_table_doc(*pages)._.tables) == 2


def test_pages_that_are_not_consecutive_are_not_joined():
    assert len(make_table_doc(FIRST_PAGE, "Terms", NUT)._.tables) == 2


@pytest.mark.parametrize("header", ["header | Text | Out | In | Balance\n", ""])
def test_a_column_may_be_empty_on_one_page(header):
    (table,) = make_table_doc(header + "| Rent | 5.00 | | 15.00", "| Pay | | 9.00 | 24.00")._.tables
    assert get_row_texts(table)[-2:] == [
        ["Rent", "5.00", "", "15.00"],
        ["Pay", "", "9.00", "24.00"],
    ]


@pytest.mark.parametrize("role", ["detail", "item", "section"])
def test_the_rest_of_a_row_joins_it_past_the_carry_rows(role):
    carry = "carry | Carried | | 2.00\n"
    doc = make_table_doc(FIRST_PAGE + carry, f"{HEADER}{carry}{role} | with washer\n{NUT}")
    assert [item.cells["name"].value for item in doc._.items] == ["Bolt with washer", "Nut"]
    cell = doc._.tables[0].rows[1][0]
    assert (cell.page, len(cell.boxes)) == (1, 2)


def test_a_discount_that_opens_a_page_is_a_sub_item():
    doc = make_table_doc(FIRST_PAGE, "detail | Discount | | -0.20\n" + NUT)
    assert [(item.parent, item.page) for item in doc._.items] == [(None, 1), (0, 2), (None, 2)]


def test_tables_side_by_side_continue_separately():
    lines = [("a", 0), ("b", 60), ("c", 300), ("d", 360)]
    pages = [make_words((text * size, x, 0) for text, x in lines) for size in (1, 2)]
    rows = [[[0, 1], [4, 5]], [[2, 3], [6, 7]]]
    labels = [{"rows": table_rows, "header_row_count": 0} for table_rows in rows]
    tables = spacy_tpp.set_tables(make_doc_from_words(*pages), labels)
    assert list(map(get_row_texts, tables)) == [
        [["a", "b"], ["aa", "bb"]],
        [["c", "d"], ["cc", "dd"]],
    ]


@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), min_size=1, max_size=4))
def test_every_row_survives_any_page_breaks(page_settings):
    pages, expected = [], []
    for row_count, has_header in page_settings:
        names = [f"Part {len(expected) + index}" for index in range(row_count)]
        header = HEADER if has_header or not pages else ""
        pages.append(ROLES + header + "".join(f"item | {name} | 1 | 2.00\n" for name in names))
        expected += names
    doc = make_table_doc(*pages)
    assert len(doc._.tables) == 1
    assert [item.cells["name"].value for item in doc._.items] == expected


def test_the_notes_below_a_statement_do_not_close_it():
    page = "roles | date | amount\nheader | Date | Amount\n| 3 May | 2.00\n"
    assert len(make_table_doc(page + "The monthly fee is 5.00", page)._.tables) == 1


def test_a_heading_that_opens_a_page_stays_a_row():
    (table,) = make_table_doc(FIRST_PAGE, "section | Small parts\n" + NUT)._.tables
    assert table.row_roles == ["header", "item", "section", "item"]
