import pytest

import spacy_tpp
from tests.table_pages import make_table_doc

SIGNED = "roles | date | amount | balance\n"
SIDES = "roles | date | debit | credit | balance\n"
LINES = "roles | quantity | unit_price | amount\nitem | 2 | 1.50 | 3.00\nitem | 3 | 2.00 | 6.00\n"
DATED = "roles | date | amount\n| x | -3.00\n| x | 8.00\n"


def check_table(page):
    (table,) = make_table_doc(page.replace(";", "\n"))._.tables
    return table.verified, [(problem.reason, problem.row) for problem in table.review]


@pytest.mark.parametrize(
    "page",
    [
        SIGNED + "| x | 5.00 | 15.00;| x | -2.00 | 13.00;| x | 4.00 | 17.00",
        SIGNED + "| x | 4.00 | 17.00;| x | -2.00 | 13.00;| x | 5.00 | 15.00",
        SIGNED + "| x | 5.00 | 15.00;| x | 2.00 | 13.00;| x | 4.00 | 17.00",
        SIGNED + "carry | Opening | | 10.00;| x | 5.00;| x | -2.00 | 13.00",
        "Opening balance 10.00;" + SIGNED + "| x | 5.00 | 15.00",
        "Closing 17.00;" + SIGNED + "| x | 5.00 | 15.00;| x | -2.00 | 13.00;| x | 4.00",
        SIDES + "| x | | 5.00 | 15.00;| x | 2.00 | | 13.00;| x | | 1.00 | 14.00",
        SIDES + "| x | | 5.00 | 1.00;| x | -2.00 | | -1.00;| x | | 3.00 | 2.00",
        "roles | debit | credit;| 2.00;| 1.00;| | 9.00;total | 3.00 | 9.00",
        "Old 100.00, new 105.00;" + DATED,
        DATED + "total | Sum | 5.00",
        LINES + "total | Total | | 9.00",
        LINES + "total | VAT | | 1.80;total | Freight | | 4.00;total | Total | | 14.80",
        LINES + "total | Sum | | 9.00;item | 1 | 4.00 | 4.00;total | Sum | | 4.00",
        LINES + "detail | | | -1.00;total | Total | | 8.00",
        LINES + "Subtotal: $9.00",
        "| North | 12 | 7;| South | 30 | 1;total | All | 42 | 8",
    ],
)
def test_a_balance_or_a_total_verifies_the_table(page):
    assert check_table(page) == (True, [])


@pytest.mark.parametrize(
    "page",
    [
        LINES,
        LINES + "Total 10.80",
        DATED + "total | New balance | 105.00",
        SIGNED + "| x | 5.00 | 15.00",
        SIGNED + "| x | 5.00 | 15.00;| x | -2.00 | 13.00;| x | 4.00",
        "| North | 12;| South | 30;total | Mean | 21",
    ],
)
def test_a_table_without_a_check_is_neither_verified_nor_reviewed(page):
    assert check_table(page) == (None, [])


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        (SIGNED + "| x | 5.00 | 15.00;| x | -7.00 | 13.00;| x | 4.00 | 17.00", ("balance", 1)),
        (SIGNED + "| x | 5.00 | 15.00;| x | -2.00 | 18.00;| x | 4.00 | 17.00", ("balance", 1)),
        (SIGNED + "| x | 5.00 | 15.00;| x | -2.O0 | 13.00", ("unparsed_amount", 1)),
        ("roles | date | amount;carry | | 9.00;| x | 3.00;carry | | 13.00", ("balance", 2)),
        (LINES + "item | 4 | 2.00 | 3.00", ("product", 2)),
        (LINES + "total | Total | | 12.50", ("total", 2)),
    ],
)
def test_the_row_that_breaks_the_arithmetic_is_reviewed(page, problem):
    assert check_table(page) == (False, [problem])


def test_the_record_marks_the_row_and_the_text_outside_cells():
    page = LINES + "| ?Lost row | ?........\nitem | 4 | 2.00 | 3.00"
    record = spacy_tpp.to_record(make_table_doc(page))
    assert record["tables"][0]["review"] == [
        {"reason": "unassigned_text", "row": None, "page": 1, "text": "Lost row"},
        {"reason": "product", "row": 2, "page": 1, "text": "3.00"},
    ]
    assert [item["doubtful"] for item in record["items"]] == [False, False, True]
    assert record["review"] == ["(text outside table cells)", "(table arithmetic)"]


@pytest.mark.parametrize(
    ("roles", "rows", "expected"),
    [
        (
            "date | unit_price | amount",
            "| x | 5.00 | 15.00;| x | -2.00 | 13.00;| x | 4.00 | 17.00",
            "date | amount | balance",
        ),
        (
            "date | other | other | amount",
            "| x | 1.00 | | 15.00;| x | | 2.00 | 17.00;| x | 4.00 | | 13.00",
            "date | debit | credit | balance",
        ),
        ("date | amount | amount", "| x | 1.00;| x | | 2.00", "date | debit | credit"),
        (
            "name | other | amount | other",
            "| a | 1.50 | 2 | 3.00;| b | 2.00 | 3 | 6.00",
            "name | unit_price | quantity | amount",
        ),
        (
            "name | other | amount | other",
            "| a | 1 | 3.00 | 3.00;| b | 1 | 6.00 | 6.00",
            "name | other | amount | other",
        ),
    ],
)
def test_arithmetic_corrects_the_roles_of_columns(roles, rows, expected):
    (table,) = make_table_doc(f"roles | {roles};{rows}".replace(";", "\n"))._.tables
    assert " | ".join(table.column_roles) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (SIGNED + "| | | 10.00;| x | 5.00 | 15.00;total | | | 15.00", "carry data carry"),
        ("roles | date | amount;| | 9.00;| x | -3.00;| | 1.00;| | 7.00", "carry data data carry"),
        (LINES + "item | | | 9.00", "item item total"),
        (LINES + "item | | | 9.00;item | | | 9.00;item | | | 2.00", "item item carry carry item"),
        (LINES + "item | 1 | 9.00 | 9.00", "item item item"),
        ("roles | name | amount;| a | 5.00;| b | 5.00;| c | 10.00", "data data data"),
    ],
)
def test_a_row_that_only_repeats_a_sum_is_no_entry(page, expected):
    (table,) = make_table_doc(page.replace(";", "\n"))._.tables
    assert " ".join(table.row_roles) == expected


def test_a_row_left_outside_the_table_does_not_confirm_its_total():
    page = "Screw 7.00\nroles | name | amount\n| Bolt | 5.00\n| Nut | 9.00\ntotal | Total | 21.00"
    assert make_table_doc(page)._.tables[0].verified is None


def test_a_first_transaction_without_an_amount_opens_no_second_account():
    page = """roles | date | amount | balance
    carry | Opening | | 100.00
    | 2024-03-01 | | 90.00
    | 2024-03-02 | 5.00 | 95.00
    | 2024-03-03 | -20.00 | 75.00"""
    (table,) = make_table_doc(page)._.tables
    assert (table.verified, [problem.row for problem in table.review]) == (False, [1])


def test_an_unparsed_amount_is_marked_although_the_others_sum_to_the_total():
    page = "roles | name | amount\n| A | 5.00\n| B | 9.00\n| C | 7.O0\ntotal | Total | 14.00"
    (table,) = make_table_doc(page)._.tables
    assert [(problem.reason, problem.row) for problem in table.review] == [("unparsed_amount", 2)]
