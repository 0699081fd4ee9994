import numpy as np
import pytest

import spacy_tpp
from spacy_tpp.decoding.identifiers import compute_identifier_mask
from spacy_tpp.features.pages import get_page_features


def _split_at_boundaries(text, vocab):
    doc = spacy_tpp.read([(text, [0, 0, 300, 10])], vocab)
    (page,) = get_page_features(doc)
    ends = np.flatnonzero(~compute_identifier_mask(*page.spaced_text)) + 1
    return [doc[start:end].text for start, end in zip([0, *ends], ends, strict=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail:desk9@example.com, 12/3", ["Mail", ":", "desk9@example.com", ",", "12/3"]),
        ("(https://example.com/a-1).", ["(", "https://example.com/a-1", ")", "."]),
        ("www.example.org 2@4.50", ["www.example.org", "2", "@", "4", ".", "50"]),
    ],
)
def test_address_mask_joins_only_the_tokens_of_addresses(text, expected, vocab):
    assert _split_at_boundaries(text, vocab) == expected


@pytest.mark.parametrize(
    "expected",
    [
        "INV/2023/03/0008",
        "(|2024-0042/B|)|.",
        "RE.1234.5|,",
        "REF-2023-001",
        "Inv-2023-001",
        "INV0008",
        "СЧ-12/2024",
        "3f2a-77bc_9",
        "No|.|1234",
        "NO|.|12-34",
        "Rechnungs|-|Nr|.|RE-12/3",
        "Inv|.|No|.|A/1234",
        "No|-|1234/5",
        "Date|:|12/3",
        "Date|-|12/03/2024",
        "DATE|12/03/2024",
        "Number|RE-12",
        "#|123",
        "Total|:|9|.|00",
        "EUR|1250|.|00",
        "3|kg",
        "1|.|NAME",
        "A-1234|Date|:",
        "1234|/|12|.|03|.|2024",
        "1|.|1|.|24|-|31|.|1|.|24",
        "番|号|A-1234|号",
    ],
)
def test_codes_are_joined_without_their_keys(expected, vocab):
    assert _split_at_boundaries(expected.replace("|", ""), vocab) == expected.split("|")


def test_entities_contain_no_partial_address(samples):
    nlp = spacy_tpp.load("forms")
    nlp.get_pipe("token_path_ner").threshold = 0
    doc = nlp(spacy_tpp.read(samples / "pdf/invoice_simple.pdf", nlp.vocab))
    addresses = {word for entity in doc._.entities for word in entity.text.split() if "@" in word}
    assert addresses - {"smaystone4@fake.com"} == {"triddel9@fake.com"}
