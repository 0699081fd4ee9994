"""Random field keys, each with the type of its value."""

from bisect import bisect
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from .locales import NUMERIC_TYPES, TOPICS, Locale, load_locale
from .rng import Rng
from .text import capitalize_first
from .values import ValueSampler

# Fields of these types are filled in or left blank, but rarely contain "N/A".
_NON_NULLABLE_TYPES = {*NUMERIC_TYPES, "date", "address"}
_FREE_TEXT_TYPES = {"text", "word", "short_code", "department", "subject", "status"}
_MAX_UNIQUE_KEY_ATTEMPTS = 30


@cache
def _list_keys(
    locale_name: str, group: str, value_types: tuple[str, ...]
) -> tuple[list[tuple[str, str]], list[float]]:
    """Return the (key, value type) pairs of `group` and their cumulative weights.

    Only keys of `value_types` are included, unless the group has none of those types.
    """
    entries = load_locale(locale_name).lexicon[group]
    keys, weights = [], []
    for value_type in [name for name in entries if name in value_types] or entries:
        phrases = entries[value_type]
        keys += [(phrase, value_type) for phrase in phrases]
        # A type with many keys is a frequent one, and so are its first keys.
        weights += [len(phrases) ** 0.5 / (rank + 2) ** 0.8 for rank in range(len(phrases))]
    return keys, list(accumulate(weights))


def _convert_to_sentence_case(key: str) -> str:
    return capitalize_first(" ".join(w.lower() if w.istitle() else w for w in key.split()))


_KEY_CASE_WEIGHTS: dict[Callable, float] = {str: 66, str.upper: 24, _convert_to_sentence_case: 10}


class FieldSampler(ValueSampler):
    """Adds keys to `ValueSampler`, and avoids repeating a key on the page.

    Attributes:
        colon: The colon that follows keys, with a space before it on some pages.
        subtotal: The sum of the line items that were sampled so far.
    """

    def __init__(self, rng: Rng, locale: Locale, real_word_rate: float = 0.85) -> None:
        super().__init__(rng, locale, real_word_rate)
        self.colon = " :" if rng.random() < (0.8 if locale.name.startswith("fr") else 0.06) else ":"
        self.subtotal = 0.0
        self._convert_case = rng.choose_weighted(_KEY_CASE_WEIGHTS)
        self._is_bilingual = not locale.name.startswith("en") and rng.random() < 0.04
        self._used_keys: set[tuple[str, str]] = set()

    def sample_item_amount(self, omit_currency: bool = False) -> list[str]:
        """Return the amount of a line item, and add it to `subtotal`."""
        price = self.formatter.sample_price()
        self.subtotal += price
        return self.formatter.format_amount(price, omit_currency).split()

    def sample_key(self, group: str, value_types: tuple[str, ...] = ()) -> tuple[str, str]:
        """Return a key and its value's type, which is in `value_types` if `group` allows it.

        Some keys are composed, random or abbreviated, because no lexicon lists all real keys.
        """
        rng, draw = self.rng, self.rng.random()
        key, value_type = self._compose_key() if group in TOPICS and draw < 0.13 else ("", "")
        if not key or (value_types and value_type not in value_types):
            key, value_type = self._sample_lexicon_key(group, value_types)
        if draw > 0.945 and group != "question":
            key = " ".join(self.sample_title(1, 3))
        elif draw > 0.915:
            key = self._abbreviate_key(key)
        if self._is_bilingual and (english := load_locale("en_GB").lexicon[group].get(value_type)):
            key += " / " + self.expand_phrase(rng.choice(english[:3]))
        if not value_types:
            value_type = self._vary_value_type(group, value_type)
        return self._convert_case(key), value_type

    def sample_choices(self) -> tuple[str, list[str]]:
        """Return a prompt and the captions of its checkboxes."""
        rng, draw, choices = self.rng, self.rng.random(), self.lexicon["choice"]
        if draw < 0.3:
            return self.sample_phrase("question", "yesno"), choices["pair"]
        if draw < 0.4:
            options = rng.sample(choices["option"], rng.randint(2, 5))
            return self.sample_phrase("choice", "prompt"), options
        if draw < 0.5:
            value_type = rng.choice(["goods", "department", "word"])
            values = self.sample_column(value_type, rng.randint(1, 5))
            options = [*map(" ".join, values), choices["option"][0]]
            return self._compose_key()[0], list(dict.fromkeys(options))
        prompt, *options = rng.choice(choices["set"]).split(";")
        return prompt, options

    def _vary_value_type(self, group: str, value_type: str) -> str:
        """Occasionally replace the type with "N/A", a numbered noun ("Batch 7") or a slug."""
        if group in TOPICS and value_type not in _NON_NULLABLE_TYPES and self.rng.random() < 0.03:
            return "none"
        if value_type in _FREE_TEXT_TYPES and self.rng.random() < 0.06:
            return "numbered"
        if value_type in ("code", "model", "account") and self.rng.random() < 0.07:
            return "slug"
        return value_type

    def _sample_lexicon_key(self, group: str, value_types: tuple[str, ...]) -> tuple[str, str]:
        keys, cumulative_weights = _list_keys(self.locale.name, group, value_types)
        for _ in range(_MAX_UNIQUE_KEY_ATTEMPTS):
            index = bisect(cumulative_weights, self.rng.random() * cumulative_weights[-1])
            key, value_type = keys[index]
            if (group, key) not in self._used_keys:
                break
        self._used_keys.add((group, key))
        return self.expand_phrase(key), value_type

    def _compose_key(self) -> tuple[str, str]:
        """Return a key such as "Revised Permit No.", and its value's type."""
        rng, entries = self.rng, self.lexicon["compose"]
        value_types = tuple(name for name in entries if name not in ("noun", "modifier"))
        template, value_type = rng.choice(_list_keys(self.locale.name, "compose", value_types)[0])
        key = template.replace("@", rng.choice(entries["noun"]))
        if rng.random() < 0.25:
            key = rng.choice(entries["modifier"]).replace("@", key)
        return capitalize_first(key), value_type

    def _abbreviate_key(self, key: str) -> str:
        word = max(key.split(), key=len)
        if len(word) < 7 or not word.isalpha():
            return key
        return key.replace(word, word[: self.rng.randint(3, 5)] + ".", 1)
