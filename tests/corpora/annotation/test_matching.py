import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.vocab import Vocab

import spacy_tpp
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.known_values import get_known_values
from spacy_tpp.document.page import Page, Word


def get_texts(doc):
    return [entity.text for entity in doc._.entities]


@pytest.mark.parametrize(
    ("value", "page", "expected"),
    [
        ("2014-05-07", "Datum: Mittwoch, 7. Mai 2014", "7. Mai 2014"),
        ("07/05/2014", "Due May 7th, 2014 or later", "May 7th, 2014"),
        ("2014-05-07", "Madrid, 7 de mayo\nde 2014", "7 de mayo de 2014"),
        ("2014-05-07 00:00:00", "Date:07.05.14 10:31", "07.05.14"),
        ("2023-03-31", "Period 01/03/2023-31/03/2023", "31/03/2023"),
        ("2018-12-25", "Date 25/l2/2O18", "25/l2/2O18"),
        ("41766", "Date 7 May 2014", "7 May 2014"),
        ("7.1797E+02", "Total 717,97", "717,97"),
        ("７１７．９７", "Total 717,97", "717,97"),
        ("1234.5", "Summe 1.234,50 €", "1.234,50"),
        ("1234.50 €", "Summe 1 234,50 €", "1 234,50 €"),
        ("$9.00", "Total $ 9.00", "$ 9.00"),
        ("RM9.00", "Total 9.00", "9.00"),
        ("9", "TotalRM9.00", "9.00"),
        ("10.50", "Total 1O.5O", "1O.5O"),
        ("10.50", "Total 10. 50", "10. 50"),
        ("-5.59", "Paid 5.59\nDiscount (5.59)", "(5.59)"),
        ("-5.59", "Paid 5.59\nDiscount -$5.59", "-$5.59"),
        ("21%", "VAT 21,0 %", "21,0 %"),
        ("4711", "Customer 004711", "004711"),
        ("8709310505", "Call (870) 931-0505", "(870) 931-0505"),
        ("NL50INGB0683251309", "IBAN NL50 INGB 0683 2513 09", "NL50 INGB 0683 2513 09"),
        ("INV-1001", "No. lNV-10O1", "lNV-10O1"),
        ("Müller & Söhne GmbH", "Von MULLER & SOHNE GMBH, Bonn", "MULLER & SOHNE GMBH"),
        ("Northwind Traders", "Nortwind Tradcrs Invoice", "Nortwind Tradcrs"),
        ("Acme (UK)", "From: Acme (UK), London", "Acme (UK)"),
        ("Donaudampfschiff", "Die Donau-\ndampfschiff AG", "Donau- dampfschiff"),
        ("北京大学", "单位 北京大学 地址", "北京大学"),
        ("€", "Total 9 €", "€"),
        ("Harbour Works Limited", "Sold by Harbour\fWorks Limited", "Harbour Works Limited"),
    ],
)
def test_value_is_found_in_another_format(annotate_text, value, page, expected):
    assert get_texts(annotate_text(page, {"x": value})) == [expected]


@pytest.mark.parametrize(
    ("value", "page"),
    [
        ("9.00", "Total 19.00 or 9.001 or 1,009.00 or 900"),
        ("12", "On 12/03/2020 at 10:12, 12.50"),
        ("INV-2023-0008", "INV-2023-0009 INV-2023-0008-2"),
        ("Widget number 123", "Widget number 124"),
        ("7 September 2014", "17 September 2014"),
        ("17 September 2014", "17 November 2014"),
        ("1.5 kg", "15 kg"),
        ("A4", "4 sheets"),
        ("007", "7 days"),
        ("SO", "50"),
        ("NL", "www.example.nl"),
        ("Ann", "Annual report"),
        ("John Smith", "John Doe\nMary Smith"),
    ],
)
def test_similar_value_is_not_labelled(annotate_text, value, page):
    doc = annotate_text(page, {"x": value})
    assert get_texts(doc) == []
    assert get_known_values(doc).incomplete == ["x"]


@pytest.mark.parametrize("one_line_per_row", [False, True])
@pytest.mark.parametrize("gap", [" ", " " * 9])
def test_wrapped_value_is_found_beside_another_column(annotate_text, gap, one_line_per_row):
    page = f"12 Harbour Road,{gap}Unit 4, Mill Lane\nPort Ellen North{gap}Leeds LS1 4AP"
    row = {"from": "12 Harbour Road\nPort Ellen North", "to": "Unit 4 Mill Lane, Leeds LS1 4AP"}
    assert get_texts(annotate_text(page, row, one_line_per_row=one_line_per_row)) == [
        "12 Harbour Road, Port Ellen North",
        "Unit 4, Mill Lane Leeds LS1 4AP",
    ]


@pytest.mark.parametrize("cell", ["Anna Berg\nOlaf Lund", "Anna Berg; Olaf Lund"])
def test_cell_is_split_if_only_its_parts_are_found(annotate_text, cell):
    doc = annotate_text("Anna Berg\n\n\n\n\nwitnessed by somebody else\nOlaf Lund", {"name": cell})
    assert get_texts(doc) == ["Anna Berg", "Olaf Lund"]


def test_line_item_cells_are_split_but_address_is_not(annotate_text):
    page = "Mill Lane\nLeeds\n\nApples      2.00\nPears       3.00"
    doc = annotate_text(
        page, {"at": "Mill Lane\nLeeds", "item": "Apples\nPears", "price": "2.00\n3.00"}
    )
    assert get_texts(doc) == ["Mill Lane Leeds", "Apples", "2.00", "Pears", "3.00"]


@given(
    st.lists(st.text("abcdefgh", min_size=3, max_size=8), min_size=3, max_size=12, unique=True),
    st.integers(1, 4),
    st.randoms(),
)
def test_wrapped_value_is_found_in_any_line_order(words, width, random):
    lines = [" ".join(words[start : start + width]) for start in range(0, len(words), width)]
    page_words = [
        Word(text, [x, 12 * row, x + 6 * len(text), 12 * row + 10], (row, x))
        for row, line in enumerate(lines)
        for x, text in ((0, line), (300, "xyz uvw"))
    ]
    random.shuffle(page_words)
    doc = make_doc([Page.from_words(page_words)], Vocab(), source="a")
    spacy_tpp.annotate(doc, [{"file": "a", "x": " ".join(words)}])
    assert get_texts(doc) == [" ".join(words)]


def test_values_of_real_invoice_are_found(samples):
    expected = json.loads((samples / "pdf/invoice_dutch.expected.json").read_text())[0]
    row = {key: expected[key] for key in ("amount", "date", "iban", "lines")}
    docs, _ = spacy_tpp.annotate(
        samples / "pdf/invoice_dutch.pdf", [{"file": "invoice_dutch", **row}]
    )
    actual = [(entity.label, entity.text) for entity in docs[0]._.entities]
    assert {("amount", "717,97"), ("date", "19 april 2014")} <= set(actual)
    assert [text for label, text in actual if label == "lines.qty"] == ["1"] * 6
