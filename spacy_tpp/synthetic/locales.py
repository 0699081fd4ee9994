"""Locales, and their lexicons in `lexicon/LANGUAGE.txt`.

A file has lines `group type: phrase|phrase`, with the most frequent phrase first. Several groups
or types may share a line, separated by commas. Lines below `[US CA]` apply only to those
countries: their keys rank first, and their values and formats replace the language's. In a phrase,
`{type}` is a placeholder for a value of that type; in any other `{...}`, `#` is a digit and `A` an
uppercase letter. What a language lacks comes from English, transliterated if it has an `alphabet`.

Groups of keys, for `FieldSampler.sample_key`. A key's type is the type of its value.
    Each of `TOPICS`            `memo` includes fax covers; `office` has lab reports,
                                requisitions, budgets, and project and marketing forms.
    contact, legal              A letterhead's contact details; a footer's registration numbers.
    party, signature            "Bill To" and similar keys, of type `address`; signature lines.
    question                    Long keys and complete questions.
    sum, extra, total, tender   The rows below the line items, in this order.
    item_id, item_name, item_quantity, item_total   The column headers of line items.
    TOPIC_column, TOPIC_row     The column and row headers of the topic's other tables.

Other groups and their types, for `ValueSampler.sample_phrase`.
    title       TOPIC
    section     any, TOPIC
    hint        any, date, name, phone, amount
    letter      salutation, opening, request, closing
    prose       instruction, terms, body, slogan, stamp
    choice      prompt, pair (yes and no), option, set (a prompt and its options, split by ";")
    compose     noun, modifier, and for each value type key templates in which "@" is the noun
    term        caption, date_part, number_sign, dated, section
    vocabulary  function, content, syllable, ending, alphabet (the replacements for a to z)
    format      date and time (CLDR patterns), amount (see `ValueFormatter`)
    value       The templates of each value type. `values.py` implements the remaining types.
"""

import re
from functools import cache
from importlib.resources import files
from itertools import batched, product
from string import ascii_letters
from typing import NamedTuple

from .faker_values import list_common_words
from .rng import Rng

# Phrases by group and type.
Lexicon = dict[str, dict[str, list[str]]]

TOPICS = (
    *("bill", "order", "receipt", "statement", "person", "pay", "ship", "bank", "memo"),
    *("government", "office", "medical", "utility"),
)
NUMERIC_TYPES = ("amount", "negative", "count", "large_number", "number", "percent")

# The weight of each locale in the output of each generator.
FORM_LOCALE_WEIGHTS = {
    **{"en_US": 29, "en_GB": 11, "en_IN": 4, "en_AU": 3, "en_CA": 3},
    **{"de_DE": 8, "de_AT": 1.5, "de_CH": 1.5, "fr_FR": 7.5, "fr_BE": 1.2, "fr_CA": 1.3},
    **{"es_ES": 5, "es_MX": 2.5, "nl_NL": 5.5, "nl_BE": 1.5, "it_IT": 6, "pt_PT": 2.5, "pt_BR": 3},
    **{"pl_PL": 1, "sv_SE": 1, "da_DK": 1},
}
INVOICE_LOCALE_WEIGHTS = FORM_LOCALE_WEIGHTS | {
    **{"en_US": 24, "en_GB": 14, "de_DE": 19, "fr_FR": 10, "pl_PL": 2.5, "cs_CZ": 2},
    **{"en_MY": 1, "ar_EG": 0.5},
}
RECEIPT_LOCALE_WEIGHTS = FORM_LOCALE_WEIGHTS | {"en_US": 18, "en_MY": 50, "de_DE": 12}
PAGE_LOCALE_WEIGHTS = {
    **{"en_US": 52, "en_GB": 26, "de_DE": 5, "fr_FR": 4, "es_ES": 4, "nl_NL": 2},
    **{"ru_RU": 2, "he_IL": 2, "ar_EG": 3},
}

# These groups fall back to English type by type. A group of keys stays in one language.
_MERGED_GROUPS = (
    *("title", "section", "hint", "letter", "prose", "choice"),
    *("term", "vocabulary", "format", "value"),
)
_PLACEHOLDER_OR_WORD = re.compile(r"(\{.+?\}|<\w+>)|[A-Za-z]+")


class Locale(NamedTuple):
    """The text resources for a `name` such as "de_CH". Pseudo-words are made from `stems`."""

    name: str
    lexicon: Lexicon
    content_words: list[str]
    stems: list[str]


@cache
def load_locale(name: str) -> Locale:
    language, country = name.split("_")
    native, fallback = read_lexicon(language, country), read_lexicon("en")
    if alphabet := native["vocabulary"].get("alphabet"):
        fallback = _transliterate_lexicon(fallback, alphabet[0])
    merged = {group: fallback[group] | native.get(group, {}) for group in _MERGED_GROUPS}
    lexicon = fallback | native | merged
    content_words = _collect_content_words(lexicon if alphabet else native, language)
    return Locale(name, lexicon, content_words, _build_stems(*lexicon["vocabulary"]["syllable"]))


@cache
def read_lexicon(language: str, country: str = "") -> Lexicon:
    """Parse the lines of the language's file that apply to `country`, without fallbacks."""
    lexicon: Lexicon = {}
    countries: list[str] = []
    text = (files(__package__) / "lexicon" / f"{language}.txt").read_text("utf-8")
    for line in filter(None, text.splitlines()):
        if line.startswith("["):
            countries = line.strip("[]").split()
        elif not countries or country in countries:
            names, phrases = line.split(": ", 1)
            for group, value_type in product(*(field.split(",") for field in names.split())):
                entries = lexicon.setdefault(group, {})
                inherited = [] if group in ("value", "format") else entries.get(value_type, [])
                entries[value_type] = phrases.split("|") + inherited
    return lexicon


def transliterate_phrases(phrases: list[str], alphabet: str) -> list[str]:
    """Replace the Latin letters outside placeholders with those of `alphabet`."""
    table, text = str.maketrans(ascii_letters, alphabet + alphabet.upper()), "|".join(phrases)
    return _PLACEHOLDER_OR_WORD.sub(lambda m: m[1] or m[0].translate(table), text).split("|")


def _transliterate_lexicon(lexicon: Lexicon, alphabet: str) -> Lexicon:
    transliterated = {
        group: {name: transliterate_phrases(entries[name], alphabet) for name in entries}
        for group, entries in lexicon.items()
    }
    return transliterated | {"format": lexicon["format"]}


def _collect_content_words(lexicon: Lexicon, language: str) -> list[str]:
    entries = [*lexicon["prose"].values(), *lexicon["letter"].values(), lexicon["value"]["goods"]]
    text = re.sub(r"\{.+?\}", "", " ".join(map(" ".join, entries)))
    # Only German capitalizes its nouns.
    words = re.findall(r"\b[^\W\d]{5,}\b", text if language == "de" else text.lower())
    return sorted({*words, *lexicon["vocabulary"].get("content", ()), *list_common_words(language)})


@cache
def _build_stems(*syllables: str) -> list[str]:
    """Return a fixed sample of sequences of one to three syllables."""
    rng = Rng(0)
    stems: list[str] = []
    for length, count in (1, 2000), (2, 2000), (3, 1400):
        stems += map("".join, batched(rng.choices(syllables, k=length * count), length))
    return stems
