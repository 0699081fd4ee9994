from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.values.dates import date_readings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("03/04/2020", "2020-03-04 2020-04-03"),
        ("13/04/2020", "2020-04-13"),
        ("04.04.2020", "2020-04-04"),
        ("12/25/98", "1998-12-25"),
        ("25/12/18", "2018-12-25 2025-12-18"),
        ("2014-05-07", "2014-05-07"),
        ("2014-05-07T10:30:00+02:00", "2014-05-07"),
        ("20180304", "2018-03-04"),
        ("7. Mai 2014", "2014-05-07"),
        ("25 DEC 18", "2018-12-25"),
        ("25DEC2018", "2018-12-25"),
        ("2018 Dec 25", "2018-12-25"),
        ("Tuesday, March 3rd, 1998", "1998-03-03"),
        ("1er août 2021", "2021-08-01"),
        ("3 fevrier 2021 à 10h30", "2021-02-03"),
        ("mar. 8 de abril de 2014", "2014-04-08"),
        ("9 mrt. 2014", "2014-03-09"),
        ("1° giugno 2019", "2019-06-01"),
        ("terça-feira, 5 de março de 2019", "2019-03-05"),
        ("25/12/2018 8:13:39 PM", "2018-12-25"),
        ("Mon 24. 12. 2018", "2018-12-24"),
        ("(24-12-2018)", "2018-12-24"),
        ("24-03-15", "2015-03-24 2024-03-15"),
        *[
            (text, "2024-03-16")
            for text in [
                *["lørdag 16. marts 2024", "Lordag d. 16.03.2024 kl. 10.30", "16 marca 2024 r."],
                *["2024年3月16日", "２０２４年 ３月１６日（土）", "2024年03月16日 星期六 10:30"],
                *["令和6年3月16日", "民國113年3月16日", "二〇二四年三月十六日", "2024/3/16(土)"],
                *["2024년 3월 16일 토요일", "2024. 3. 16.", "ngày 16 tháng 3 năm 2024"],
                *["16.03.2024г.", "2024‑03‑16", "16/03/2024¹", "16.03.2024 um 10.30 Uhr"],
            ]
        ],
        ("令和元年5月1日", "2019-05-01"),
    ],
)
def test_date_readings_returns_every_candidate(text, expected):
    assert sorted(map(date.isoformat, date_readings(text))) == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        *["", "May 2014", "7 May", "today", "2014", "10:30:15", "31/02/2020", "1.234,50"],
        *["INV-2020-03-04", "555-123-4567", "3/4-20", "Due 7 May 2014", "1/2/2020 - 3/2/2020"],
        *["31 Feb 20", "24年3月15日", "2024年3月", "A12-03-20", "D-12-03-20", "20-32-53"],
    ],
)
def test_text_without_day_month_and_year_has_no_candidates(text):
    assert date_readings(text) == frozenset()


@given(
    st.dates(date(1950, 1, 1), date(2049, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%m-%d-%y", "%Y%m%d", "%d %b %y", "%A, %B %d, %Y", "%y.%m.%d"]),
)
def test_formatted_date_is_a_candidate(day, date_format):
    assert day in date_readings(day.strftime(date_format))


@given(st.text("0123456789٣²./-: maiT年月日十", max_size=14))
def test_arbitrary_text_has_at_most_three_candidates(text):
    assert len(date_readings(text)) <= 3


LOCALES = """
    en_US en_GB de_DE de_AT fr_FR es_ES es_PE nl_NL it_IT pt_BR id_ID ms_MY da_DK nb_NO sv_SE fi_FI
    pl_PL cs_CZ hu_HU ro_RO tr_TR el_GR ru_RU uk_UA ja_JP zh_CN zh_TW ko_KR
"""


@pytest.mark.parametrize("locale", LOCALES.split())
def test_date_formatted_by_cldr_is_the_only_candidate(locale):
    for month in range(1, 13):
        expected = date(2024, month, 13 + month)
        for date_format in ("medium", "long", "full"):
            text = format_date(expected, date_format, locale)
            assert date_readings(text) == {expected}, text
