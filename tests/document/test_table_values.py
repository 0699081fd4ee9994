from decimal import Decimal

import pytest

import spacy_tpp
from tests.table_pages import get_row_texts, make_table_doc


def parse_column(role, header, texts, context=""):
    """Return the cells of the second column of a dated table, given as `text;text`."""
    rows = "".join(f"| x | {text}\n" for text in texts.split(";"))
    doc = make_table_doc(f"{context}\nroles | date | {role}\nheader | Day | {header}\n{rows}")
    return [row[1] for row in doc._.tables[0].rows[1:]]


@pytest.mark.parametrize(
    ("role", "header", "texts", "expected"),
    [
        ("other", "Profit", "$84,300;($6,360)", "84300 -6360"),
        ("other", "People", "1,234;567;12,890", "1234 567 12890"),
        ("other", "Einwohner", "1.234;567", "1234 567"),
        ("other", "Factor", "1.234;0.567", "1.234 0.567"),
        ("other", "Factor", "1.234;2.567", "None None"),
        ("other", "Share", "12.5%;(3.0%);-", "12.5 -3.0 None"),
        ("other", "To air kg/year", "100 000;50", "100000 50"),
        ("other", "Account No", "4471;5582", "None None"),
        ("other", "Card", "4471009255;5582113344", "None None"),
        ("code", "Code", "4471", "None"),
        ("amount", "Harga", "60.000;12.500", "60000 12500"),
        ("amount", "Betrag", "2.140,00;780,00 -;1.200", "2140.00 -780.00 1200"),
        ("amount", "Betrag", "12,00 S;5,00 H", "-12.00 5.00"),
        ("amount", "Amount", "12.00;5.00 CR", "12.00 -5.00"),
        ("amount", "Amount", "12.00 Dr;5.00 Cr", "-12.00 5.00"),
        ("balance", "Balance", "12.00;5.00 OD", "12.00 -5.00"),
        ("balance", "Balance", "12.00 CR;5.00 CR", "12.00 5.00"),
        ("amount", "Price", "2.40 A;3.15B;4.80 C;1.00 2", "2.40 3.15 4.80 1.00"),
        ("quantity", "Menge", "2 Stk.;1,5 kg;3x;4 m²;2 Unit(s);5 C62", "2 1.5 3 4 2 5"),
        ("unit_price", "Rate", "12.00/h", "12.00"),
        ("tax_rate", "VAT", "19 % (S);7%", "19 7"),
    ],
)
def test_amounts_follow_the_role_and_the_conventions_of_the_column(role, header, texts, expected):
    assert " ".join(str(cell.amount) for cell in parse_column(role, header, texts)) == expected


@pytest.mark.parametrize(
    ("context", "texts", "expected"),
    [
        ("15 December 2023 to 14 January 2024", "18 Dec;03 Jan", "2023-12-18 2024-01-03"),
        ("December 15 - January 14, 2024", "01/03;12/18", "2024-01-03 2023-12-18"),
        ("Since 03/20/2015. March 1, 2024 to March 31, 2024", "03/04", "2024-03-04"),
        ("Auszug vom 02.01.2025", "30.12.;02.01.", "2024-12-30 2025-01-02"),
        ("Du 01/02/2024 au 29/02/2024", "05.02;29.02", "2024-02-05 2024-02-29"),
        ("01.01.2023 - 31.12.2023", "15. Jan;28. Dez", "2023-01-15 2023-12-28"),
        ("Extracto de marzo de 2024", "3 mar", "2024-03-03"),
        ("2024年3月31日", "3月4日", "2024-03-04"),
        ("Invoice of 1 November 2024", "15 Dec;15 Jan", "2024-12-15 2025-01-15"),
        ("12/05/2026 - 01/04/2027", "12/06;12/28", "2026-12-06 2026-12-28"),
        ("05/12/2026 - 04/01/2027", "18 Dec;03 Jan", "2026-12-18 2027-01-03"),
        ("Printed on 05/06/2026", "03/04", "None"),
        ("No period", "18 Dec", "None"),
        ("", "03/04/24;13/04/24", "2024-04-03 2024-04-13"),
        ("", "03/04/2024", "None"),
    ],
)
def test_dates_take_the_year_of_the_printed_period(context, texts, expected):
    cells = parse_column("date", "Date", texts, context)
    assert " ".join(str(cell.date) for cell in cells) == expected


def test_a_column_of_signs_applies_to_its_amounts():
    doc = make_table_doc("roles | date | other | amount\n| 1 May | Af | 5,00\n| 2 May | Bij | 7,00")
    assert [row[2].amount for row in doc._.tables[0].rows] == [-5, 7]


@pytest.mark.parametrize("is_in_own_column", [False, True])
def test_a_detached_sign_joins_its_amount(vocab, is_in_own_column):
    words = [("Rent", [0, 0, 30, 10]), ("780,00", [100, 0, 140, 10]), ("-", [156, 0, 160, 10])]
    doc = spacy_tpp.read(words, vocab)
    row = [0, doc[1:-1], doc[-1] if is_in_own_column else None]
    (table,) = spacy_tpp.set_tables(doc, [{"rows": [row], "header_row_count": 0}])
    assert (get_row_texts(table), table.cells[1].amount) == ([["Rent", "780,00 -"]], Decimal(-780))


def test_the_unit_of_hours_is_no_credit_mark():
    (table,) = make_table_doc(
        "roles | date | quantity | unit | amount\n| x | 2 | h | 5.00"
    )._.tables
    assert table.cells[3].amount == 5


def test_struck_text_is_in_no_cell():
    (table,) = make_table_doc("| Room | ~640.00 576.00\n| ~Spa | ~9.00\n| Bar | 3.00")._.tables
    assert get_row_texts(table) == [["Room", "576.00"], ["Bar", "3.00"]]
    assert table.review == []


def test_a_transaction_has_the_date_of_its_day_and_its_detail_lines():
    roles = "roles | date | name | amount\n"
    doc = make_table_doc(
        f"""{roles}header | Date | Text | Amount
        | 3 Jun 2024 | Transfer | 1.00
        detail | | To Mira
        | | Fee | 2.00
        carry | Carried | < | 3.00""",
        f"{roles}carry | Carried | < | 3.00\n| | Card | 4.00\n| 4 Jun 2024 | Rent | 5.00",
    )
    assert [(i.cells["Date"].date.day, i.cells["name"].value, i.page) for i in doc._.items] == [
        (3, "Transfer To Mira", 1),
        (3, "Fee", 1),
        (3, "Card", 2),
        (4, "Rent", 2),
    ]


def test_a_date_does_not_span_rows_that_are_dated_in_a_column_without_a_header():
    doc = make_table_doc(
        """roles | date | date | amount
        header | Date | | Amount
        | 3 Jun 2024 | | 1.00
        | | 4 Jun 2024 | 2.00
        | | 5 Jun 2024 | 2.00"""
    )
    assert [{c.date.day for c in row if c and c.date} for row in doc._.tables[0].rows[1:]] == [
        {3},
        {4},
        {5},
    ]


@pytest.mark.parametrize(
    ("role", "text", "expected"),
    [
        ("position", "30.12.", ("date", -5)),
        ("other", "30.12.", ("date", -5)),
        ("position", "45.20.", ("position", 5)),
    ],
)
def test_dates_under_another_role_make_a_statement(role, text, expected):
    page = f"Auszug vom 05.01.2027\nroles | {role} | amount\n| 28.12. | 5,00 S\n| {text} | 9,00 H"
    (table,) = make_table_doc(page)._.tables
    assert (table.column_roles[0], table.rows[0][1].amount) == expected
