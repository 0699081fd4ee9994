import re
from collections import Counter

import pytest

from spacy_tpp.synthetic.keys import FieldSampler
from spacy_tpp.synthetic.locales import (
    FORM_LOCALE_WEIGHTS,
    PAGE_LOCALE_WEIGHTS,
    TOPICS,
    load_locale,
    read_lexicon,
)
from spacy_tpp.synthetic.rng import Rng

PHRASE_GROUPS = {"title", "section", "hint", "letter", "prose", "choice", "compose", "term"}
KEY_GROUPS = sorted(set(read_lexicon("en")) - PHRASE_GROUPS - {"vocabulary", "format", "value"})


def create_sampler(seed, locale_name="en_US"):
    return FieldSampler(Rng(seed), load_locale(locale_name))


def sample_texts(locale_name, value_type, count):
    samplers = (create_sampler(seed, locale_name) for seed in range(count))
    return [" ".join(sampler.sample_value(value_type)) for sampler in samplers]


@pytest.mark.parametrize("locale_name", FORM_LOCALE_WEIGHTS | PAGE_LOCALE_WEIGHTS)
def test_every_phrase_and_value_type_expands_to_plain_text(locale_name):
    sampler = create_sampler(0, locale_name)
    phrase_lists = [phrases for group in sampler.lexicon.values() for phrases in group.values()]
    texts = [sampler.expand_phrase(phrase) for phrases in phrase_lists for phrase in phrases]
    for value_type in sorted({name for group in KEY_GROUPS for name in sampler.lexicon[group]}):
        texts += map(
            " ".join, [sampler.sample_value(value_type), *sampler.sample_column(value_type, 3)]
        )
    for text in texts:
        assert text and text.isprintable() and not set(text) & set("{}|")


@pytest.mark.parametrize("language", ["de", "fr", "es", "nl", "it", "pt"])
def test_main_language_has_every_group_and_500_keys(language):
    lexicon = read_lexicon(language)
    assert set(lexicon) == set(read_lexicon("en"))
    assert set(TOPICS) <= set(lexicon["title"]) & set(lexicon["section"])
    keys = {key for group in KEY_GROUPS for keys in lexicon[group].values() for key in keys}
    assert len(keys) >= 500


@pytest.mark.parametrize("locale_name", ["ru_RU", "he_IL", "ar_EG"])
def test_non_latin_locale_has_no_latin_keys(locale_name):
    lexicon = load_locale(locale_name).lexicon
    keys = " ".join(key for group in KEY_GROUPS for keys in lexicon[group].values() for key in keys)
    assert not re.search("[A-Za-z]", re.sub(r"\{.+?\}", "", keys))


def test_keys_extend_beyond_the_lexicon_and_rarely_repeat_on_a_page():
    listed = {key.lower() for keys in load_locale("en_US").lexicon["bill"].values() for key in keys}
    samplers = map(create_sampler, range(100))
    pages = [[sampler.sample_key("bill")[0].lower() for _ in range(10)] for sampler in samplers]
    assert sum(len(set(page)) for page in pages) > 990
    assert 120 < len({key for page in pages for key in page} - listed) < 280


def test_keys_repeat_when_a_group_is_exhausted():
    sampler = create_sampler(0, "da_DK")
    assert Counter(sampler.sample_key("item_total")[1] for _ in range(50)) == {"amount": 50}


def test_keys_can_be_restricted_to_value_types():
    sampler = create_sampler(0)
    value_types = {sampler.sample_key("person", ("date", "birth_date"))[1] for _ in range(100)}
    assert value_types == {"date", "birth_date"}


@pytest.mark.parametrize(
    ("locale_name", "value_type", "pattern"),
    [
        ("de_AT", "vat", r"ATU\d{8}"),
        ("pt_BR", "vat", r"\d\d\.\d{3}\.\d{3}/0001-\d\d"),
        ("nl_NL", "town", r"\d{4} ?[A-Z]{2} .+"),
        ("fr_BE", "iban", r"BE[\d ]{14,17}"),
        ("en_US", "email", r"\S+@\S+\.\w+"),
    ],
)
def test_values_have_the_format_of_their_country(locale_name, value_type, pattern):
    assert all(re.fullmatch(pattern, text) for text in sample_texts(locale_name, value_type, 20))


@pytest.mark.parametrize(
    ("locale_name", "separator"), [("en_US", "."), ("de_DE", ","), ("de_CH", ".")]
)
def test_most_amounts_use_the_decimal_separator_of_their_country(locale_name, separator):
    amounts = sample_texts(locale_name, "amount", 100)
    assert sum(bool(re.search(rf"\d[{separator}]\d\d(?!\d)", amount)) for amount in amounts) > 75


def test_codes_in_a_column_share_one_pattern():
    for seed in range(20):
        cells = create_sampler(seed).sample_column("code", 5)
        assert len({re.sub(r"\w", "x", " ".join(cell)) for cell in cells}) == 1


def test_checkbox_group_has_at_least_two_distinct_options():
    for seed in range(200):
        prompt, options = create_sampler(seed).sample_choices()
        assert prompt and len(set(options)) == len(options) >= 2
