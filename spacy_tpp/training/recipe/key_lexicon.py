"""Recognize and sample the keys of form fields, with the page generator's lexicon."""

import random
import re
from functools import cache
from typing import NamedTuple

from ...synthetic.locales import TOPICS, read_lexicon

# The words of a key, without digits and punctuation.
Key = tuple[str, ...]

_LANGUAGES = ("en", "de", "fr", "es", "nl", "it", "pt", "pl", "sv", "da")
# The lexicon's groups for the rows below the line items of a bill.
_SUMMARY_GROUPS = ("sum", "extra", "total", "tender")
_MONEY_TYPES = {"amount", "negative"}
_QUANTITY_TYPES = {"number", "count", "percent", "weight", "measure", "size", "usage", "duration"}
_WORD = re.compile(r"[^\W\d_]+")


class _KeyGroup(NamedTuple):
    """One line of the lexicon. `keys` maps each key in lower case to its original case."""

    language: str
    value_type: str
    keys: dict[Key, Key]


def is_key(text: str) -> bool:
    """Return whether `text` has a word, and ends with a colon or is in the lexicon."""
    key = _normalize_key(text)
    return bool(key) and (text.endswith(":") or any(key in group.keys for group in _load_groups()))


def sample_negative_key(key_text: str, label: str, *, is_numeric: bool) -> Key:
    """Return a random key that names another field than `key_text` and `label` do.

    Args:
        key_text: The key on the page. The result has its language, if the lexicon lists it.
        label: The label of the key's value.
        is_numeric: Whether the result must be the key of an amount or quantity, or must not be.
    """
    key, label_key = _normalize_key(key_text), _normalize_key(label)
    groups = _load_groups()
    # A key such as `Total` belongs to several languages. One that is listed more often is likelier.
    language = random.choice([g.language for g in groups if key in g.keys] or _LANGUAGES)
    synonym_groups = [group for group in groups if key in group.keys or label_key in group.keys]
    synonyms = {synonym for group in synonym_groups for synonym in group.keys}
    # Any two keys of one value type may be synonyms, except that the lexicon separates amounts.
    excluded_types = {group.value_type for group in synonym_groups} - _MONEY_TYPES
    excluded_words = {*key, *label_key}
    candidates = [
        [
            original
            for normalized, original in group.keys.items()
            if normalized not in synonyms and excluded_words.isdisjoint(normalized)
        ]
        for group in groups
        if group.language == language
        and group.value_type not in excluded_types
        and (group.value_type in _MONEY_TYPES | _QUANTITY_TYPES) == is_numeric
    ]
    words = random.choice(random.choice([keys for keys in candidates if keys]))
    return tuple(map(str.upper, words)) if key_text.isupper() else words


def _normalize_key(text: str) -> Key:
    return tuple(_WORD.findall(text.casefold()))


@cache
def _load_groups() -> list[_KeyGroup]:
    groups = []
    for language in _LANGUAGES:
        lexicon = read_lexicon(language)
        for group_name in (*TOPICS, *_SUMMARY_GROUPS):
            for value_type, phrases in lexicon.get(group_name, {}).items():
                texts = (re.sub(r"\{.*?}", "", phrase) for phrase in phrases)
                keys = {_normalize_key(text): tuple(_WORD.findall(text)) for text in texts}
                keys.pop((), None)
                groups.append(_KeyGroup(language, value_type, keys))
    return groups
