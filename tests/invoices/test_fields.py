import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_tpp import reorder, set_reading_order, to_record
from tests.marked_invoices import HEADER, assemble, get_values, read_invoice

TITLE = "<invoice_title Invoice> <number 7> <seller_name Acme>\n"
TOTALS = "<net_total $100.00>\n<tax_total $19.00>\n<total $119.00>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<total $9.00>", "USD"),
        ("Amounts in CAD\n<total $9.00>", "CAD"),
        ("<total 9,00> €", "EUR"),
        ("<total R$ 9,00>", "BRL"),
        ("<total 9,00 zł>", "PLN"),
        ("<seller_tax_id DK13585628>\n<total 9,00 kr.>", "DKK"),
        ("Tax in GBP 1.50\n<total EUR 9.00>", "EUR"),
        ("Total (£)\n<total 9.00>", "GBP"),
        ("BALLPOINT PEN 9.00\n<total 9.00>", None),
    ],
)
def test_currency_is_an_iso_code(markup, expected):
    assert get_values(read_invoice(markup, TITLE), "currency") == [expected]


@pytest.mark.parametrize(
    ("markup", "expected", "is_verified"),
    [
        ("<issue_date 03/04/2024>", "2024-03-04", False),
        ("<issue_date 03/04/2024>\nShipped 25/03/2024", "2024-04-03", True),
        ("<issue_date 03/04/2024>\n<due_date 03/05/2024>", "2024-04-03", True),
        ("<issue_date dated 5 March> 2024.", "2024-03-05", True),
    ],
)
def test_guessed_date_order_is_not_verified(markup, expected, is_verified):
    invoice = read_invoice(f"{markup}\n{TOTALS}", TITLE)
    assert (get_values(invoice, "issue_date"), invoice.verified) == ([expected], is_verified)


def test_date_order_option_resolves_an_ambiguous_date():
    doc = assemble(f"{TITLE}<issue_date 03/04/2024>\n{TOTALS}")
    (invoice,) = to_record(doc, date_order="DMY")["invoices"]
    assert (invoice["fields"]["issue_date"]["value"], invoice["verified"]) == ("2024-04-03", True)


def test_repeats_outweigh_a_single_occurrence():
    names = "<buyer_name=0.7 Bolt>\n<buyer_name=0.6 Cora Ltd>\n<buyer_name=0.6 CORA LTD>\n"
    assert get_values(read_invoice(names + TOTALS), "buyer_name") == ["Cora Ltd"]


def test_checksums_complete_and_check_identifiers():
    invoice = read_invoice(
        "IBAN <iban DE89 3704 0044 0532> 0130 00 BIC\n<seller_tax_id 201/113/40209>\n"
        f"<seller_tax_id=0.8 DE 136695976>\n{TOTALS}"
    )
    assert get_values(invoice, "iban", "seller_tax_id") == ["DE89370400440532013000", "DE136695976"]
    assert (invoice.checks["iban"], invoice.checks["tax_ids"]) == (True, True)
    invoice = read_invoice(f"<iban DE89370400440532013001>\n<buyer_tax_id DE136695977>\n{TOTALS}")
    assert (invoice.checks["iban"], invoice.checks["tax_ids"]) == (False, False)


def test_due_date_before_the_issue_date_fails():
    assert "dates check failed" in read_invoice(f"<due_date 2023-01-01>\n{TOTALS}").problems


def test_invoices_survive_serialization_and_reordering():
    doc = assemble(f"{HEADER}columns| name | amount\nitem| Pen | 9.00\n<total 9.00>")
    record = to_record(doc)
    (invoice,) = record["invoices"]
    for value in filter(None, [*invoice["fields"].values(), *invoice["lines"][0].values()]):
        assert record["entities"][value["entity"]]["text"] == value["text"]
    (loaded,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(Vocab())
    assert to_record(loaded)["invoices"] == [invoice]
    set_reading_order(doc, range(len(doc)))
    assert to_record(reorder(doc))["invoices"] == [invoice]


def test_value_of_a_removed_entity_is_missing():
    doc = assemble(HEADER + TOTALS)
    labels = [span.label_ for span in doc.spans["tpp"]]
    del doc.spans["tpp"][labels.index("number")]
    assert "number missing" in doc._.invoices[0].problems
