"""Random field values of every type, in one locale."""

import re
from functools import partial
from string import ascii_uppercase, digits

from .blocks import Words
from .faker_values import FAKER_METHODS, sample_faker_value
from .text import TextSampler, capitalize_first

_PLACEHOLDER = re.compile(r"\{(.+?)\}")
_PATTERN_ALPHABETS = {"#": digits, "A": ascii_uppercase}
# `ValueFormatter` has a method `sample_TYPE` for each of these.
_FORMATTER_TYPES = frozenset(
    {"date", "birth_date", "year", "month", "monthyear", "time", "country"}
    | {"amount", "negative", "count", "large_number", "number", "percent"}
)
# All cells of a table column of one of these types use the same template.
_UNIFORM_COLUMN_TYPES = frozenset(
    {"code", "short_code", "model", "account", "name", "initials", "period"}
    | {"weight", "measure", "size", "usage"}
)
_SEGMENTED_CODES = (
    "AAA/20##/0#/00##|AA/20##/#####|AAA-20##-0#-###|20##/AA/####|AA/##-##/####|###/20##-AA"
    "|AAAA/AA/###/##|A-##.###/#|#####.######/20##-##"
)
_NUMBERINGS = ["{0}", "{0}", "{0}", "{1}.{0}", "#{0}", "{0:02}", "{1}-{0}", "{0}A", "{1}.{0}.1"]


class ValueSampler(TextSampler):
    """Adds lexicon phrases and typed values to `TextSampler`."""

    _page_count = 0

    def sample_phrase(self, group: str, phrase_type: str) -> str:
        """Return a phrase from the lexicon, with its placeholders expanded."""
        return self.expand_phrase(self.rng.choose_ranked(self.lexicon[group][phrase_type], 1.4))

    def expand_phrase(self, phrase: str) -> str:
        """Replace each placeholder in `phrase` with a random value."""
        if "{" not in phrase:
            return phrase
        return _PLACEHOLDER.sub(lambda match: self._sample_string(match[1]), phrase)

    def expand_pattern(self, pattern: str) -> str:
        """Choose one of the `|` alternatives, and replace `#` with digits and `A` with letters."""
        choice = self.rng.choice
        alternative = choice(pattern.split("|"))
        return "".join([choice(_PATTERN_ALPHABETS.get(symbol, symbol)) for symbol in alternative])

    def sample_value(self, value_type: str) -> Words:
        return self._sample_string(value_type).split()

    def sample_column(self, value_type: str, length: int) -> list[Words]:
        """Return `length` values in a consistent format, for one table column."""
        rng, formatter = self.rng, self.formatter
        if value_type == "row":
            step, pattern = rng.choice([1, 1, 1, 10]), rng.choice(["{}", "{}", "{}.", "{:03}"])
            return [[pattern.format(step * (row + 1))] for row in range(length)]
        if value_type == "numbered":
            noun = self._sample_noun()
            first = rng.choice([1, 1, 7])
            pattern = rng.choice(_NUMBERINGS)
            return [[*noun.split(), pattern.format(first + row, first)] for row in range(length)]
        if value_type == "number" or (value_type == "count" and rng.random() < 0.25):
            precision, maximum = rng.choice([1, 2, 2, 3]), 10 ** rng.uniform(0.5, 2.5)
            rounding = 0 if value_type == "count" else precision
            values = (round(rng.uniform(0.6, maximum), rounding) for _ in range(length))
            return [formatter.format_decimal(value, precision).split() for value in values]
        if value_type in _UNIFORM_COLUMN_TYPES:
            sample_cell = partial(self.expand_phrase, rng.choice(self.lexicon["value"][value_type]))
        elif value_type == "amount":
            sample_cell = partial(formatter.sample_amount, omit_currency=rng.random() < 0.4)
        elif value_type == "percent":
            sample_percent = formatter.create_percent_sampler()
            rates = [sample_percent() for _ in range(rng.choice([1, 2, length + 1]))]
            sample_cell = partial(rng.choice, rates)
        else:
            sample_cell = partial(self._sample_string, value_type)
        return [sample_cell().split() for _ in range(length)]

    def sample_address(self, include_name: bool = True) -> list[Words]:
        """Return the rows of a postal address."""
        rng = self.rng
        recipients = {"company": 45, "name": 33, "company name": 18, "company department": 4}
        row_types = rng.choose_weighted(recipients).split() if include_name else []
        if rng.random() < 0.2:
            # Some systems print each component of an address on its own row.
            state = ["state"] if rng.random() < 0.3 else []
            row_types += ["street", "city", *state, "postcode", "country"][: rng.randint(3, 5)]
        else:
            row_types += ["street", "town", "country"] if rng.random() < 0.3 else ["street", "town"]
        return [self.sample_value(row_type) for row_type in row_types]

    def sample_sentences(self, sources: list[tuple[str, str]], max_count: int) -> Words:
        """Return sentences, mostly from the lexicon's (group, type) pairs in `sources`."""
        words: Words = []
        for _ in range(self.rng.randint(1, max_count)):
            if self.rng.random() < 0.08:
                words += self.sample_sentence(16)
            else:
                words += self.sample_phrase(*self.rng.choice(sources)).split()
        return words

    def _sample_noun(self) -> str:
        if self.rng.random() < 0.5:
            return self.sample_phrase("compose", "noun")
        return capitalize_first(self.sample_word())

    def _sample_slug(self) -> str:
        """Return an identifier such as "order_4f3a9c"."""
        rng = self.rng
        segments = [self.sample_word(), self.sample_word(), self.expand_pattern("#|###|#####")]
        segments += [f"{rng.getrandbits(rng.choice([24, 32, 48])):x}"]
        segments += [self.expand_pattern("AA").lower()]
        return rng.choice("__--./").join(rng.sample(segments, rng.randint(2, 3)))

    def _sample_string(self, value_type: str) -> str:
        """Return a value of `value_type`. One that is not in lowercase is a pattern."""
        rng = self.rng
        if not value_type.islower():
            return self.expand_pattern(value_type)
        if value_type in _FORMATTER_TYPES:
            return getattr(self.formatter, f"sample_{value_type}")()
        if value_type in ("subject", "remark", "product") and rng.random() < 0.25:
            words = self.sample_fragment(1, 7) if rng.random() < 0.6 else self.sample_title(1, 4)
            return " ".join(words)
        if value_type in ("goods", "last_name") and rng.random() < 0.08:
            return self.sample_pseudo_word().capitalize()
        if value_type == "code" and rng.random() < 0.12:
            return self.expand_pattern(_SEGMENTED_CODES)
        if value_type == "rate":
            rate = self.sample_phrase("value", "rate")
            return rate.replace(".", self.formatter.decimal_separator)
        if value_type in self.lexicon["value"]:
            return self.sample_phrase("value", value_type)
        if value_type in FAKER_METHODS:
            value = sample_faker_value(value_type, self.locale.name, rng)
            is_grouped = value_type == "iban" and rng.random() < 0.65
            return " ".join(re.findall(".{1,4}", value)) if is_grouped else value
        match value_type:
            case "text":
                return capitalize_first(self._sample_string("product"))
            case "numbered":
                return f"{self._sample_noun()} {self._sample_string('short_code')}"
            case "slug":
                return self._sample_slug()
            case "word":
                word = self.sample_word() if rng.random() < 0.5 else self.sample_pseudo_word()
                return capitalize_first(word)
            case "address":
                return ", ".join(map(" ".join, self.sample_address(include_name=False)))
            case "row":
                return self.formatter.sample_count()
            case "house_number":
                return str(int(10 ** rng.uniform(0, 3.3)))
            case "page_number" | "page_count":
                count = self._page_count = self._page_count or rng.choice([1, 1, 1, 2, 2, 3, 4])
                return str(count if value_type == "page_count" else rng.randint(1, count))
            case "body":
                return self.sample_phrase("prose", "body")
            case "currency_code" | "country_code":
                return getattr(self.formatter, value_type)
        raise KeyError(f"Unknown value type {value_type!r} in locale {self.locale.name}.")
