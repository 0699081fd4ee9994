import pytest

import spacy_tpp
from spacy_tpp.invoices.assembly import assemble_invoices
from spacy_tpp.invoices.candidates import Candidate
from tests.marked_invoices import assemble

LINES = "columns| name | amount\nitem| Pen | 9.00\n"
TOTAL = "<total 9.00>\n"
TERMS = "Terms of sale\n<seller_name Acme>\n"
RECEIPT = "<seller_name Kiosk>\n<issue_date 2024-03-05>\n" + LINES + TOTAL


def make_header(number):
    return (
        f"<seller_name Acme>\n<invoice_title Invoice> <number {number}>\n"
        "<issue_date 2024-03-05>\n<buyer_name Bolt>\n"
    )


FIRST, SECOND = make_header(1), make_header(2)
QUOTE = FIRST.replace("<invoice_title Invoice>", "<other_title Quote>")


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ([FIRST + TOTAL, SECOND + TOTAL], [(1,), (2,)]),
        ([FIRST + LINES, FIRST + LINES + TOTAL, SECOND + TOTAL], [(1, 2), (3,)]),
        ([FIRST + TOTAL, TERMS, SECOND + LINES, LINES + TOTAL], [(1, 2), (3, 4)]),
        ([FIRST + TOTAL, "<number 1>\n<seller_name Acme>\n" + TOTAL], [(1, 2)]),
        ([FIRST + LINES + TOTAL] * 2, [(1,), (2,)]),
        ([f"{FIRST}{LINES}{TOTAL}Page {number} of 2" for number in (1, 2)], [(1, 2)]),
        ([FIRST + TOTAL, FIRST + "1/2", TOTAL + "2/2"], [(1,), (2, 3)]),
        ([RECEIPT, RECEIPT.replace("9.00", "4.00")], [(1,), (2,)]),
        ([FIRST + TOTAL, TERMS, FIRST + LINES, TOTAL], [(1, 2), (3, 4)]),
        ([TERMS, FIRST + LINES + TOTAL], [(2,)]),
        ([TERMS], []),
        ([FIRST.replace("Invoice", "Orçamento") + LINES + TOTAL], []),
        ([FIRST + "Quote 77\n" + LINES + TOTAL], [(1,)]),
        ([QUOTE + LINES + TOTAL], []),
        ([QUOTE + LINES + TOTAL, SECOND + TOTAL], [(2,)]),
        ([FIRST + "<other_title Order>\n" + TOTAL], [(1,)]),
        (["Prices\n" + TOTAL], []),
    ],
)
def test_file_is_split_into_invoices(pages, expected):
    assert [invoice.pages for invoice in assemble(*pages)._.invoices] == expected


def test_title_gives_the_type():
    doc = assemble(FIRST + TOTAL, SECOND.replace("invoice_title", "credit_note_title") + TOTAL)
    assert [invoice.type for invoice in doc._.invoices] == ["invoice", "credit_note"]


def test_negative_total_gives_a_credit_note():
    assert assemble(FIRST + "<total -9.00>")._.invoices[0].type == "credit_note"


@pytest.mark.parametrize(("height", "expected_count"), [(20, 0), (10, 1)])
def test_only_a_large_heading_marks_a_quote_without_a_title(vocab, height, expected_count):
    words = [("Devis", [0, 0, 60, height])]
    for index, word in enumerate(["Acme", "77", "9.00"], 1):
        words.append((word, [0, 30 * index, 40, 30 * index + 10]))
    doc = spacy_tpp.read(words, vocab)
    roles = {"seller_name": [1], "number": [2], "total": list(range(3, len(doc)))}
    assemble_invoices(doc, [[Candidate(tokens, {role: 0.99}) for role, tokens in roles.items()]])
    assert len(doc._.invoices) == expected_count
