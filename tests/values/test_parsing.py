from decimal import Decimal

import pytest

from spacy_tpp.values.parsing import Conventions, parse_values


def parse_pairs(*pairs, text="", **conventions):
    """Return an ISO date, a number or None for each "key|value" string in `pairs`."""
    values = [tuple(pair.split("|")) for pair in pairs]
    results = parse_values(values, " ".join([text, *pairs]), Conventions(**conventions))
    return [str(result.date) if result.date else result.amount for result in results]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("Rechnungsdatum:|7. Mai 2014", "2014-05-07"),
        ("|25/12/18", "2018-12-25"),
        ("invoice_due|24 March 2018", "2018-03-24"),
        ("due_date|20180324", "2018-03-24"),
        ("date|Date: 25/12/2018", "2018-12-25"),
        ("Gesamtbetrag|1.234,50 €", Decimal("1234.5")),
        ("|$12", 12),
        ("|1,234.50", Decimal("1234.5")),
        ("Invoice Total|500", 500),
        ("Fee|$1,234", 1234),
        ("total.total_price|GRAND TOTAL: RM9.00", 9),
        ("sub_total.tax_price|TAX 10.00% 5.26", Decimal("5.26")),
        ("discount|Member 2 -RM 5.00", -5),
        ("total|Total500", 500),
        ("menu.cnt|2x", 2),
        ("Qty|3 pcs", 3),
        ("Menge|0,94 kg x", Decimal("0.94")),
        ("menu.price|2.40 A", Decimal("2.4")),
        ("Preis|0,75-B", Decimal("-0.75")),
        ("Paid to Date:|$400.00", 400),
        ("Paid to Date:|400", 400),
        ("Paid to Date:|31 March 2024", "2024-03-31"),
        ("Interest Year-to-Date|21.45", Decimal("21.45")),
        ("YTD|2100", 2100),
        ("Amount after due date|412.00", 412),
        ("To Date|20240331", "2024-03-31"),
        ("Anzahlung:|Fr. 2'000.–", 2000),
        ("Att betala|125:-", 125),
        ("Subtotal|¥1,200-", 1200),
        ("合計金額：|￥86,900", 86_900),
        ("請求日：|2024年3月15日", "2024-03-15"),
        ("Total|R500", 500),
        ("Total|R1,234", 1234),
        ("Total|د.ك 1.250", Decimal("1.25")),
        ("Total|CREDIT 111.00", 111),
        ("Total|KWD 12.500", Decimal("12.5")),
        ("Total (BHD)|12.500", Decimal("12.5")),
        ("Total|12,500 DT", Decimal("12.5")),
        ("Datum|03.11.2021", "2021-11-03"),
        ("Date of birth|14/03/48", "1948-03-14"),
        ("Geburtsdatum|14.03.08", "2008-03-14"),
        ("Expiry date|14/03/48", "2048-03-14"),
    ],
)
def test_unambiguous_value_is_parsed(pair, expected):
    assert parse_pairs(pair) == [expected]


@pytest.mark.parametrize(
    "pair",
    [
        *["Invoice No|20180324", "invoiceNumber|2018-03-24", "Invoice|2020.01", "|20180324"],
        *["Rechnungsnummer|12.50", "Order #|$100", "Steuernummer|12345", "VAT|123456789"],
        *["ZIP|10115", "|10115", "Postcode|1234", "|CA 94105", "Room|RM 101", "Tax year|2019"],
        *["Phone|25.12.18", "|555.1234", "|030 123 456", "|25 12 18", "|123.456.789", "|1.2.10"],
        *["Total|see page 2", "Total|5.00 or 6.00", "Tax|6%", "Total|INV-12", "Time|10.30"],
        *["Date|03/04/2020", "Total|1.234", "Total|1,234", "Date|May 2014"],
        *[
            "Date|24-03-15",
            "Date|240315",
            "Date|24 - 3 - 15",
            "請求日|24/03/15",
            "Sort code|20-12-45",
            "Bank|20-12-45",
        ],
        *["Date|24.03", "請求番号|2024.01", "Total|KWD 1,250", "Total|₹12.5 Cr", "Total|(12.00"],
        *["Price|1.25 M", "Purchase price|$4.80B", "Total|4.80 B"],
    ],
)
def test_identifiers_and_ambiguous_values_stay_unparsed(pair):
    assert parse_pairs(pair) == [None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("due 25/04/2020", "2020-04-03"),
        ("due 04/25/20.", "2020-03-04"),
        ("25/04/2020 and 04/25/2020", None),
        ("2020-04-25 and 05/05/2020", None),
        ("call 01.25.04.20.11", None),
        ("sort code 11-18-11", None),
    ],
)
def test_other_dates_determine_the_order(text, expected):
    assert parse_pairs("Date|03/04/2020", text=text) == [expected]


def test_other_amounts_determine_the_decimal_mark():
    assert parse_pairs("Total|1.234", "Tax|9,50")[0] == 1234
    assert parse_pairs("Total|1,234", "Tax|9.50")[0] == 1234
    assert parse_pairs("Price|1.799", "Total|54.20", "Cash|60.00")[0] == Decimal("1.799")
    assert parse_pairs("Total|1.234", "Tax|9,50", "Net|9.50")[0] is None
    assert parse_pairs("Date|03.04.2020", "Total|9,50")[0] == "2020-04-03"


def test_three_digits_after_a_separator_are_thousands_except_in_dinars():
    prices = "price|60.000", "total|TOTAL 66,000"
    assert parse_pairs(*prices) == [60_000, 66_000]
    assert parse_pairs(*prices, text="dinars") == [None, None]
    assert parse_pairs(*prices, "cash|70,000", "tax|6,00")[:3] == [60_000, 66_000, 70_000]


def test_conventions_apply_only_without_document_evidence():
    pairs = "Date|03/04/05", "Total|1.234"
    assert parse_pairs(*pairs, date_order="MDY", decimal_mark=",") == ["2005-03-04", 1234]
    assert parse_pairs(*pairs, date_order="YMD", decimal_mark=".") == [
        "2003-04-05",
        Decimal("1.234"),
    ]
    assert parse_pairs(pairs[0], text="25/04/2005", date_order="MDY") == ["2005-04-03"]


@pytest.mark.parametrize(
    ("other_pair", "date_order", "expected"),
    [
        ("Due date|2024-04-14", None, "2024-03-15"),
        ("Due date|14 April 2024", None, "2024-03-15"),
        ("Due date|23-04-2015", None, "2015-03-24"),
        ("Due date|23/04/2015", None, "2015-03-24"),
        ("Total|9,50 kr", None, None),
        ("Total|9.50", "YMD", "2024-03-15"),
        ("Total|9.50", "DMY", "2015-03-24"),
    ],
)
def test_position_of_a_two_digit_year_needs_evidence(other_pair, date_order, expected):
    assert parse_pairs("Date|24-03-15", other_pair, date_order=date_order)[0] == expected


def test_identifier_is_no_evidence_of_the_date_order():
    pairs = "Date|03/04/2025", "Sort code|11-18-11", "Ref|11/18/11"
    assert parse_pairs(*pairs, date_order="DMY") == ["2025-04-03", None, None]


def test_list_of_numbers_is_no_evidence_of_a_decimal_comma():
    assert parse_pairs("Date|03/04/2025", "Rooms|12,14", "Total|$1200") == [None, None, 1200]


def test_dotted_date_is_ambiguous_beside_dollars():
    assert parse_pairs("Date|03.11.2021", "Total|$9.50")[0] is None


def test_three_decimals_follow_the_other_amounts():
    assert parse_pairs("Unit Price|£1.459", "Total|£58.36")[0] == Decimal("1.459")
    assert parse_pairs("Price|£1.459", "Total|£58.36")[0] == Decimal("1.459")
    assert parse_pairs("Tax|62.525", "Total|KWD 1,250.500")[0] == Decimal("62.525")
