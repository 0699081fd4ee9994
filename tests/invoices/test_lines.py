import pytest

from tests.marked_invoices import get_values, read_invoice

COLUMNS = "columns| name | quantity | unit_price | amount\n"
PEN, INK = "Pen | 3 | 2.00 | 6.00\n", "Ink | 2 | 5.50 | 11.00\n"
EXPECTED = [["Pen", "3", "2.00", "6.00"], ["Ink", "2", "5.50", "11.00"]]


def get_lines(invoice):
    names = ("description", "quantity", "unit_price", "amount")
    return [get_values(line, *names) for line in invoice.lines]


@pytest.mark.parametrize(
    "table",
    [
        f"{COLUMNS}item| {PEN}item| {INK}",
        f"{COLUMNS}item| {PEN}detail| {INK}",
        f"{COLUMNS}item| Office | | |\nitem| {PEN}item| {INK}{COLUMNS}item| Returned | 1 | |\n",
        "columns| name | quantity | other | unit_price | amount\n"
        "item| Pen | 3 | | 2.00 | 6.00\nitem| Ink | | 2 | 5.50 | 11.00\n",
        f"columns| name | quantity | unit_price | tax_rate\nitem| {PEN}item| {INK}",
        f"{COLUMNS}data| {PEN}data| {INK}",
        f"{COLUMNS}item| {PEN}item| Levy | 1 | 0.40 | 0.40\nitem| {INK}",
        f"{COLUMNS}item| {PEN}item| {INK}item| Sum | | | 17.00\nitem| Cash | | | 20.00\n",
        f"columns| name | other | unit_price | amount\nitem| {PEN}item| {INK}",
        f"{COLUMNS}item| Pen | 3 | 2.50 - 0.50 = 2.00 | 6.00\nitem| {INK}",
        f"{COLUMNS}item| | 3 | 2.00 | 6.00\ndetail| Pen | | |\nitem| {INK}",
        "columns| name | quantity | unit_price | other | amount\n"
        "item| Pen | 3 | 2.00 | 6.00 | 6.60\nitem| Ink | 2 | 5.50 | 11.00 | 12.10\n",
    ],
)
def test_arithmetic_selects_rows_and_columns(table):
    invoice = read_invoice(f"{table}<net_total 17.00>\n<tax_total 1.70>\n<total 18.70>")
    assert get_lines(invoice) == EXPECTED
    assert invoice.verified


def test_lines_that_do_not_add_up_are_kept_and_fail_the_check():
    invoice = read_invoice(f"{COLUMNS}item| {PEN}item| {INK}<total 20.00>")
    assert get_lines(invoice) == EXPECTED
    assert invoice.problems == ["lines check failed"]


@pytest.mark.parametrize(
    "discount", ["detail| Offer | | | -1.00", "item| Offer | | | -1.00", "<discount 1.00>"]
)
def test_discounts_count_in_the_sum_and_are_no_lines(discount):
    invoice = read_invoice(f"{COLUMNS}item| {PEN}item| {INK}{discount}\n<total 16.00>")
    assert get_lines(invoice) == EXPECTED
    assert invoice.checks["lines"] is True


def test_cells_are_split_into_typed_values():
    invoice = read_invoice(
        "columns| code | name | quantity | unit_price | tax_rate | amount\n"
        "item| X-1 | Sand | 1.500 kg | 0,02 | 19 % | 30,00 A\n<total 30,00>"
    )
    names = ("code", "quantity", "unit", "unit_price", "tax_rate", "amount")
    assert get_values(invoice.lines[0], *names) == ["X-1", "1500", "kg", "0.02", "19", "30.00"]


def test_entities_of_a_fine_tuned_model_form_lines():
    invoice = read_invoice(
        "<description Pen> <quantity 3> x <unit_price 2.00> <amount 6.00>\n"
        "<description Ink> <quantity 2> x <unit_price 5.50> <amount 11.00>\n<total 17.00>"
    )
    assert get_lines(invoice) == EXPECTED
    assert invoice.checks["lines"] is True
