from decimal import Decimal

import pytest
from babel.numbers import format_currency, get_territory_currencies
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.values.amounts import amount_readings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.234", "1.234 1234"),
        ("1,234", "1.234 1234"),
        ("0.123", "0.123"),
        ("1234.5", "1234.5"),
        ("1.234,50 €", "1234.5"),
        ("1\u202f234,50 EUR", "1234.5"),
        ("CHF 1'234.50", "1234.5"),
        ("₹1,23,456.00", "123456"),
        ("1.234.567", "1234567"),
        ("RM9.00", "9"),
        ("RM 9. 00", "9"),
        ("Rp.60.000,-", "60000"),
        ("12,- €", "12"),
        ("35€99", "35.99"),
        ("$.50", "0.5"),
        ("USD $5", "5"),
        ("@2.50", "2.5"),
        ("(12.00)", "-12"),
        ("12.00-", "-12"),
        ("−$12.00", "-12"),
        ("7", "7"),
        *[(text, "125") for text in ["125:-", "125:- kr", "125,–", "125.--", "125,=", "Rs 125/-"]],
        *[(text, "1234") for text in ["1'234.–", "Fr. 1’234.—", "$1.234.-", "1 234:-", "1´234"]],
        *[(text, "1200") for text in ["¥1,200.-", "¥1200-", "￥１２００ー", "金1200円也"]],
        ("¥1,200-", "1.2 1200"),
        ("$1,200.50.-", "1200.5"),
        ("-125:-", "-125"),
        ("125 kr:-", "125"),
        ("₩1200-", "1200"),
        ("Fr. –.80", "0.8"),
        ("-,80 €", "0.8"),
        ("-.80", "-0.8"),
        ("₹ 1,50,000/- Only", "150000"),
        ("125:50 kr", "125.5"),
        ("¥12.50-", "-12.5"),
        ("500-", "-500"),
        ("▲500円", "-500"),
        *[(text, "-46.55") for text in ["$46.55 cr", "46.55CR", "CR 46.55", "46.55 credit"]],
        *[(text, "46.55") for text in ["$46.55 Dr", "46.55 DR.", "46.55 CRC", "46.55 (USD)"]],
        ("₹1,200.00 Cr", "-1200"),
        *[(text, "49.99") for text in ["$49⁹⁹", "49,⁹⁹ €", "49€⁹⁹", "49.99¹", "49.99¹²", "49.99*"]],
        ("1.249⁹⁹", "1249.99"),
        ("$1200¹", "1200"),
        ("$1200¹²⁾", "1200"),
        ("Rs. 1,50,000/-", "150000"),
        *[(text, "1234") for text in ["R1 234,00", "R 1,234.00", "R$ 1.234,00", "Q1,234.00"]],
        ("KWD 1,250.500", "1250.5"),
        ("1,46 €/l", "1.46"),
        ("١٬٢٣٤٫٥٠ ر.س", "1234.5"),
    ],
)
def test_amount_readings_returns_every_candidate(text, expected):
    assert amount_readings(text) == set(map(Decimal, expected.split()))


@pytest.mark.parametrize(
    "text",
    [
        *["", "free", "6%", "INV-1234", "No. 12", "00123", "555-1234", "12.03.2020", "12 34"],
        *["1,23,4", "Total 9.00", "2 x 3.00", "1e5", "12:30", "B12"],
        *[
            "R12",
            "₹12.5 Cr",
            "(12.00",
            "-12.00-",
            "¹200",
            "3.49⁹",
            "120①",
            "1½",
            "12 m²",
            "12 cup",
            "5/box",
        ],
    ],
)
def test_other_text_has_no_candidates(text):
    assert amount_readings(text) == frozenset()


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amount_with_cents_has_one_candidate(amount, separators):
    text = f"{amount:,}".translate(str.maketrans(",.", separators))
    assert amount_readings(text) == {amount}


@given(st.text("0123456789٣²⁹:/., '-€$()", max_size=12))
def test_arbitrary_text_has_at_most_two_candidates(text):
    assert len(amount_readings(text)) <= 2


LOCALES = """
    en_US en_GB en_IN en_ZA en_NG en_KE en_AU en_MY de_DE de_AT de_CH fr_FR fr_CH fr_CA fr_SN it_IT
    it_CH es_ES es_MX es_AR es_CL es_PE es_GT pt_BR pt_PT nl_NL sv_SE da_DK nb_NO fi_FI is_IS pl_PL
    cs_CZ hu_HU ro_RO tr_TR el_GR ru_RU uk_UA sr_RS he_IL ar_KW ar_EG ar_AE ar_SA hi_IN bn_BD th_TH
    vi_VN id_ID ja_JP zh_CN ko_KR
"""


@pytest.mark.parametrize("locale", LOCALES.split())
def test_amount_formatted_by_cldr_is_a_candidate(locale):
    currency = get_territory_currencies(locale[-2:])[-1]
    for amount in map(Decimal, ["1234", "-1234", "98765432", "-98765432"]):
        for format_type in ("standard", "accounting"):
            options = {"locale": locale, "format_type": format_type, "numbering_system": "default"}
            text = format_currency(amount, currency, **options)
            assert amount in amount_readings(text), text
