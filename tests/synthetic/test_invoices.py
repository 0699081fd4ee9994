import re
from collections import defaultdict
from decimal import Decimal

import pytest
from spacy.vocab import Vocab

from spacy_tpp.document.grids import get_grids
from spacy_tpp.document.roles import INVOICE_ROLES, get_roles
from spacy_tpp.synthetic import generate_invoice
from spacy_tpp.synthetic.fonts import TextStyle
from spacy_tpp.synthetic.invoices.amounts import sample_amounts
from spacy_tpp.synthetic.invoices.markup import assign_roles, mark_role, typeset_markup
from spacy_tpp.synthetic.invoices.wording import load_phrases, select_translations
from spacy_tpp.synthetic.locales import INVOICE_LOCALE_WEIGHTS
from spacy_tpp.synthetic.rng import Rng


@pytest.fixture(scope="module")
def docs():
    vocab = Vocab()
    return [generate_invoice(seed, vocab) for seed in range(50)]


def get_role_texts(docs):
    texts = defaultdict(list)
    for doc in docs:
        for path in get_roles(doc).paths:
            texts[path.label].append("".join(doc[index].text for index in path.tokens))
    return texts


def test_amounts_add_up():
    for seed in range(300):
        rates, sign = [Decimal(19), Decimal("5.5")], -1 if seed % 5 == 0 else 1
        amounts = sample_amounts(Rng(seed), 1 + seed % 7, rates, is_receipt=seed % 2, sign=sign)
        tolerance = Decimal(10) ** -amounts.precision
        for item in amounts.items:
            expected = item.quantity * item.unit_price / item.price_base
            assert abs(item.amount - expected * (100 - item.discount) / 100) <= tolerance
        for rate, base, tax in amounts.taxes:
            assert abs(tax - base * rate / 100) <= tolerance
        line_sum = sum(item.amount for item in amounts.items) - amounts.discount + amounts.charge
        expected_total = line_sum if amounts.is_gross else line_sum + amounts.tax_total
        assert amounts.total == expected_total + (amounts.rounding or 0)


def test_marked_values_keep_their_roles_across_line_breaks():
    text = f"Pay {mark_role('total', '1 000 €')} to {mark_role('iban', 'NL12 BANK 1')}, today."
    block = typeset_markup(TextStyle("Courier", 10, 1.2), text.upper(), 60)
    texts = defaultdict(str)
    for line in assign_roles(block).lines:
        for entity, start, end in line.roles:
            texts[entity.label] += "".join(line.words)[start:end]
    assert len(block.lines) > 2
    assert texts == {"total": "1000€", "iban": "NL12BANK1"}


def test_pages_have_nearly_all_roles(docs):
    assert len(set(INVOICE_ROLES) - set(get_role_texts(docs))) <= 1


@pytest.mark.parametrize(
    ("role", "pattern"),
    [
        ("iban", r"[A-Z]{2}\d\d[A-Z\d]{10,30}"),
        ("currency", "[A-Z]{3}"),
        ("total", r"\D{0,5}\d[\d.,'’]*\D{0,5}"),
        ("tax_total", r"\D{0,5}\d[\d.,'’]*\D{0,5}"),
    ],
)
def test_roles_cover_only_their_values_except_for_ocr_errors(docs, role, pattern):
    texts = get_role_texts(docs)[role]
    assert sum(bool(re.fullmatch(pattern, text)) for text in texts) > 0.8 * len(texts) > 0


def test_item_rows_have_one_cell_for_each_role(docs):
    row_count = 0
    for grid in (grid for doc in docs for grid in get_grids(doc)):
        for row in (row for row, role in enumerate(grid.row_roles) if role == "item"):
            roles = [cell.role for cell in grid.cells if cell.row == row]
            assert len(set(roles)) == len(roles)
            row_count += {"name", "amount"} <= set(roles)
    assert row_count > 100


def test_pages_have_no_markup_or_placeholders(docs):
    assert not re.search("[\ue000-\ue0ff<>{}]", " ".join(doc.text for doc in docs))


def test_same_seed_gives_the_same_page(docs):
    doc = generate_invoice(7, Vocab())
    assert (doc.text, get_roles(doc)) == (docs[7].text, get_roles(docs[7]))
    assert len({doc.text for doc in docs}) == len(docs)


def test_wording_is_selected_by_language_and_key_or_business_term():
    wording = [
        {"language": "pt-BR", "key": "billing.invoice.summary.issue_date", "text": "Emissão:"},
        {"language": "pt", "key": "fim", "business_term": "BT-9", "text": "Prazo"},
        {"language": "pt", "key": "billing.invoice.totals.sum", "text": "Soma %{count}"},
        {"language": "pt", "key": "unknown", "text": "Outro"},
        {"language": "de", "key": "billing.invoice.totals.sum", "text": "Summe"},
    ]
    assert select_translations(wording, "pt") == {"issue_date": ["Emissão"], "due_date": ["Prazo"]}


@pytest.mark.parametrize("locale_name", INVOICE_LOCALE_WEIGHTS)
def test_phrases_use_only_known_names_and_placeholders(locale_name):
    phrases = load_phrases(locale_name)
    assert set(phrases) <= set(load_phrases("en_IN"))
    text = " ".join(phrase for variants in phrases.values() for phrase in variants)
    names = {*INVOICE_ROLES, "tax_name", "rate", "base", "percent", "payable"}
    assert set(re.findall(r"<(\w+)>", text)) <= names
