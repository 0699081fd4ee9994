import pytest

from tests.marked_invoices import get_values, read_invoice

TOTALS = ("net_total", "tax_total", "total")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<net_total 100.00>\n<tax_total 19.00>\n<total 119.00>", "100.00 19.00 119.00"),
        # The sum overrules the more probable role.
        (
            "<total=0.7,net_total=0.2 100.00>\n<tax_total 19.00>\n<total=0.4 119.00>",
            "100.00 19.00 119.00",
        ),
        ("Net 100.00\n<tax_total 19.00>\n<total 119.00>", "100.00 19.00 119.00"),
        ("<subtotal 100.00>\n<tax_part 19.00>\n<amount_due 119.00>", "100.00 19.00 119.00"),
        (
            "<subtotal 110.00>\n<discount 10.00>\n100.00\n<tax_total 19.00>\n<total 119.00>",
            "100.00 19.00 119.00",
        ),
        (
            "<net_total 100.00>\n<tax_total 19.00>\n<charge 5.00>\n<total 124.00>",
            "100.00 19.00 124.00",
        ),
        (
            "<net_total 9.45>\n<tax_total 0.57>\n<total 10.02>\n<charge -0.02>\n<total=0.6 10.00>",
            "9.45 0.57 10.00",
        ),
        # A sum that is not printed is not returned.
        (
            "<net_total 100.00>\n<tax_part 9.00>\n<tax_part 9.00>\n<total 118.00>",
            "100.00 None 118.00",
        ),
        ("<subtotal 119.00>\n<tax_total 19.00>\n<total 119.00>", "None 19.00 119.00"),
        ("<subtotal 50.00>\n<total 50.00>", "50.00 None 50.00"),
        ("<tax_total 0.00>\n<total 50.00>", "50.00 0.00 50.00"),
        ("-<net_total 100,00>\n<tax_total 19,00>-\n<total -119,00>", "-100.00 -19.00 -119.00"),
        ("<net_total 1.000>\n<tax_total 210>\n<total 1.210,->", "1000 210 1210"),
        (
            "<net_total 1,000.00>\n<tax_total 19% 190.00>\n1,<total 190.00>",
            "1000.00 190.00 1190.00",
        ),
    ],
)
def test_arithmetic_selects_printed_totals(markup, expected):
    invoice = read_invoice(markup)
    assert " ".join(map(str, get_values(invoice, *TOTALS))) == expected
    assert invoice.checks["totals"] is True


def test_totals_that_do_not_add_up_are_reported_as_printed():
    invoice = read_invoice("<net_total 100.00>\n<tax_total 19.00>\n<total 120.00>")
    assert get_values(invoice, *TOTALS) == ["100.00", "19.00", "120.00"]
    assert not invoice.verified
    assert "totals check failed" in invoice.problems


def test_verified_invoice_needs_confident_fields_and_a_sum():
    totals = "<net_total 100.00>\n<tax_total 19.00>\n<total 119.00>"
    assert read_invoice(totals).verified
    assert read_invoice("<total 119.00>").problems == ["no sum confirms the total"]
    assert read_invoice(f"<number B-18>\n{totals}").problems == ["number uncertain"]
    header = "<invoice_title Invoice> <number 7> <issue_date 2024-03-05> <currency EUR>\n"
    assert read_invoice(totals, header).problems == ["seller_name missing"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<paid -19.00>\n<amount_due 100.00>", True),
        ("Previous balance 500.00\n<amount_due 619.00>", True),
        ("<paid 19.00>\n<amount_due 90.00>", False),
    ],
)
def test_amount_due_is_checked_against_payments(markup, expected):
    invoice = read_invoice(f"<total 119.00>\n{markup}")
    assert get_values(invoice, "total") == ["119.00"]
    assert invoice.checks["amount_due"] is expected


def test_sum_at_one_of_several_rates_is_not_the_total():
    invoice = read_invoice(
        "<total=0.8 24.23>\n<net_total=0.5 17.33>\n<tax_total=0.5 1.21>\n18.54\n4.78\n0.91\n5.69"
    )
    assert get_values(invoice, "total") == ["24.23"]


def test_second_probable_total_prevents_verification():
    invoice = read_invoice(
        "<net_total 100.00>\n<tax_total 19.00>\n<total 119.00>\n<total=0.6 80.00>"
    )
    assert get_values(invoice, "total") == ["119.00"]
    assert "total uncertain" in invoice.problems
