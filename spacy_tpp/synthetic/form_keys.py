"""The keys of application forms: long, numbered, combined or explained, or in CJK scripts."""

import re

from .blocks import Words
from .form_wording import CJK_WORDING, FORM_WORDING
from .keys import FieldSampler
from .locales import TOPICS, Locale, load_locale
from .rng import Rng

_PHRASE_GROUPS = ("qualifier", "opener", "hint", "sentence", "caption", "question", "answer")
_ANSWER_TYPES = ("remark", "subject", "subject", "word", "word", "count", "count", "year", "date")
_NAME_TYPES = ("name", "city", "company", "free", "free", "free", "yesno", "code", "measure", "A")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)([/.:-])(?=\d)")


class FormSampler(FieldSampler):
    """A `FieldSampler` with the wording and the habits of forms that people fill in.

    `wording_rate` is the fraction of keys that are not from the lexicon.
    """

    def __init__(self, rng: Rng, locale: Locale, wording_rate: float = 0.55) -> None:
        super().__init__(rng, locale)
        self._wording = FORM_WORDING.get(locale.name[:2], FORM_WORDING["en"])
        self._key_types = [name for name in self._wording if name not in _PHRASE_GROUPS]
        self._key_types += ["free"] * 4
        self._wording_rate = wording_rate
        self._extension_rate = rng.choice([0.05, 0.15, 0.3, 0.5])
        self._required_format = rng.choice(["{}*", "{} *", "* {}"]) if rng.random() < 0.15 else "{}"
        self._bilingual_format = ""
        if not locale.name.startswith("en") and rng.random() < 0.12:
            self._bilingual_format = rng.choice(
                ["{} / {}", "{} / {}", "{} | {}", "{}/{}", "{} {}", "{} ({})"]
            )
        self._lowercase_rate = rng.choice([0, 0, 0.15, 0.6])
        self._separator_format = rng.choice([r"\1", r"\1", r"\1", r" \1 ", r"\1 ", " "])

    def sample_form_phrase(self, group: str) -> str:
        return self.rng.choice(self._wording[group].split("|"))

    def sample_key(self, group: str, value_types: tuple[str, ...] = ()) -> tuple[str, str]:
        rng = self.rng
        if group == "question" and rng.random() < 0.8:
            return self._sample_question(), rng.choice(value_types or _ANSWER_TYPES + _NAME_TYPES)
        if group == "signature" and rng.random() < 0.7:
            key, value_type = self.sample_form_phrase("caption").split(">")
            return key, value_type
        if group not in TOPICS or value_types:
            return super().sample_key(group, value_types)
        if (draw := rng.random()) < 0.14:
            # Most real keys are in no lexicon, and do not imply the type of their value.
            key = self._convert_case(" ".join(self.sample_fragment(1, rng.choice([2, 4, 9]))))
            value_type = rng.choice(_ANSWER_TYPES + _NAME_TYPES)
        elif draw < self._wording_rate:
            value_type = rng.choice(self._key_types)
            key = self._convert_case(self.sample_form_phrase(value_type))
        else:
            key, value_type = super().sample_key(group)
        if rng.random() < 0.08:
            value_type = rng.choice(_NAME_TYPES)
        if rng.random() < self._extension_rate and key[-1] not in "?:":
            extended = self._extend_key(key, group)
            key = extended.upper() if key.isupper() and "(" not in extended else extended
        if self._bilingual_format:
            english = load_locale("en_GB").lexicon[group]
            translation = rng.choice(english.get(value_type) or english[rng.choice(list(english))])
            key = self._bilingual_format.format(key, self.expand_phrase(translation))
        return self._required_format.format(key) if rng.random() < 0.6 else key, value_type

    def sample_value(self, value_type: str) -> Words:
        """Return a value. A date or a phone number may be written in parts."""
        words = super().sample_value(value_type)
        if (
            value_type in ("city", "word", "job", "country", "free", "subject")
            and self.rng.random() < self._lowercase_rate
        ):
            return [word.lower() for word in words]
        if value_type in ("date", "birth_date", "time", "phone"):
            return _DIGIT_SEPARATOR.sub(self._separator_format, " ".join(words)).split()
        return words

    def _sample_string(self, value_type: str) -> str:
        if value_type == "free":
            return (
                self.sample_form_phrase("answer") if self.rng.random() < 0.7 else self.sample_word()
            )
        if value_type == "place_date":
            return self.expand_phrase("{city}, {date}")
        return super()._sample_string(value_type)

    def _sample_clause(self, min_length: int, max_length: int) -> str:
        text = " ".join(self.sample_fragment(min_length, max_length))
        return text if self.locale.name.startswith("de") else text.lower()

    def _sample_question(self) -> str:
        rng, clause = self.rng, self._sample_clause(2, self.rng.choice([4, 8, 16]))
        question = f"{self.sample_form_phrase('opener')} {clause}"
        if (draw := rng.random()) < 0.35:
            question = self.sample_form_phrase("question")
        elif draw < 0.55:
            question = " ".join(self.sample_fragment(4, 12))
        if rng.random() < 0.35 and question[-1] != "?":
            question += self.colon.replace(":", "?")
        if rng.random() < 0.25:
            question += f" ({self._sample_hint()})"
        return question

    def _sample_hint(self) -> str:
        return (
            self.sample_form_phrase("hint")
            if self.rng.random() < 0.6
            else self._sample_clause(1, 6)
        )

    def _extend_key(self, key: str, group: str) -> str:
        match self.rng.randint(0, 6):
            case 0 | 1:
                return f"{key} {self.sample_form_phrase('qualifier')}"
            case 2 | 3:
                return f"{key} ({self._sample_hint()})"
            case 4:
                return f"{key} {self._sample_clause(2, 5)}"
        return key + self.rng.choice([", ", " / ", "/"]) + super().sample_key(group)[0]


class CjkSampler(FieldSampler):
    """Samples Chinese or Japanese fields. Each character is a word, for a font without spaces."""

    def __init__(self, rng: Rng, locale: Locale) -> None:
        super().__init__(rng, locale)
        self._wording = CJK_WORDING[rng.choice(["zh", "zh", "ja"])]
        self.colon = " ：" if rng.random() < 0.9 else " :"

    def sample_characters(self, min_length: int, max_length: int) -> Words:
        length = self.rng.randint(min_length, max_length)
        return self.rng.choices(self._wording["characters"], k=length)

    def sample_form_phrase(self, group: str) -> Words:
        return list(self.rng.choice(self._wording[group].split("|")))

    def sample_key(self, group: str, value_types: tuple[str, ...] = ()) -> tuple[str, str]:
        rng = self.rng
        weights = {"name": 3, "text": 5, "word": 3, "code": 3, "phone": 1, "date": 2, "amount": 1}
        value_type = rng.choose_weighted(weights)
        key = self.sample_form_phrase(value_type)
        if (draw := rng.random()) < 0.45:
            key = self.sample_characters(2, 4) + (key[-2:] if draw < 0.3 else [])
        return " ".join(key), value_type

    def sample_phrase(self, group: str, phrase_type: str) -> str:
        if group == "hint":
            return " ".join(["（", *self.sample_characters(2, 5), "）"])
        return super().sample_phrase(group, phrase_type)

    def sample_value(self, value_type: str) -> Words:
        rng = self.rng
        match value_type:
            case "name" | "word":
                return self.sample_characters(1 + (value_type == "name"), 4)
            case "text":
                number = [str(rng.randint(1, 300)), "号"] if rng.random() < 0.25 else []
                return self.sample_characters(3, rng.choice([8, 16, 36])) + number
            case "date" if rng.random() < 0.7:
                year, month, day = rng.randint(1960, 2030), rng.randint(1, 12), rng.randint(1, 28)
                return f"{year} 年 {month} 月 {day} 日".split()
        return ["-".join(super().sample_value(value_type))]
