"""Random running text with the case, digits and punctuation of real text."""

from .blocks import Words
from .formatting import ValueFormatter
from .locales import Locale
from .rng import Rng


def capitalize_first(text: str) -> str:
    """Convert the first character to uppercase. Unlike `str.capitalize`, keep the others."""
    return text[:1].upper() + text[1:]


class TextSampler:
    """Samples the words and sentences of one page.

    Args:
        rng: The page's random generator.
        locale: The page's locale.
        real_word_rate: The fraction of content words that are real. The others are pseudo-words,
            which accustom a model to unknown words.

    Attributes:
        pending_words: The remainder of a paragraph that did not fit in its column.
    """

    def __init__(self, rng: Rng, locale: Locale, real_word_rate: float = 0.85) -> None:
        self.rng = rng
        self.locale = locale
        self.lexicon = locale.lexicon
        self.formatter = ValueFormatter(rng, locale)
        self.pending_words: Words = []
        self._real_word_rate = real_word_rate
        self._function_words = self.lexicon["vocabulary"]["function"]
        self._endings = self.lexicon["vocabulary"]["ending"]
        self._topic_words = [self.sample_pseudo_word() for _ in range(12)]

    def sample_pseudo_word(self) -> str:
        return self.rng.choice(self.locale.stems) + self.rng.choice(self._endings)

    def sample_word(self) -> str:
        if self.rng.random() < self._real_word_rate:
            return self.rng.choice(self.locale.content_words)
        if self.rng.random() < 0.33:
            return self.rng.choose_ranked(self._topic_words, 2.5)
        return self.sample_pseudo_word()

    def sample_proper_noun(self, min_length: int = 1, max_length: int = 2) -> Words:
        length = self.rng.randint(min_length, max_length)
        return [self.sample_pseudo_word().capitalize() for _ in range(length)]

    def sample_fragment(self, min_length: int, max_length: int) -> Words:
        """Return words in sentence case, without punctuation."""
        words = [self.sample_word() for _ in range(self.rng.randint(min_length, max_length))]
        for index in range(1, len(words) - 1, 2):
            if self.rng.random() < 0.55:
                words[index] = self.rng.choose_ranked(self._function_words, 2.5)
        words[0] = capitalize_first(words[0])
        return words

    def sample_title(self, min_length: int, max_length: int) -> Words:
        """Return words in uppercase, title case or sentence case."""
        words, draw = self.sample_fragment(min_length, max_length), self.rng.random()
        if draw < 0.2:
            return [word.upper() for word in words]
        if draw < 0.65:
            return [capitalize_first(word) if len(word) > 3 else word for word in words]
        return words

    def sample_sentence(self, max_length: int = 28) -> Words:
        rng, words = self.rng, []
        for _ in range(rng.randint(min(5, max_length - 1), max_length) - 1):
            draw = rng.random()
            if draw < 0.43:
                words.append(rng.choose_ranked(self._function_words, 2.5))
            elif draw < 0.88:
                words.append(self.sample_word())
            elif draw < 0.94:
                words.append(self.sample_word() + ",")
            else:
                words += self._sample_special_words()
        words.append(self.sample_word() + rng.choice("................?:"))
        words[0] = capitalize_first(words[0])
        return words

    def _sample_special_words(self) -> Words:
        """Return a citation, a punctuated word, an acronym, a number or a name."""
        match self.rng.randint(0, 8):
            case 0:
                return [f"({self.sample_proper_noun()[0]},", f"{self.rng.randint(1975, 2030)})"]
            case 1:
                return [f"[{self.rng.randint(1, 40)}]"]
            case 2:
                return [self.rng.choice(["({})", "“{}”", "{};", "{}’s"]).format(self.sample_word())]
            case 3:
                return [f"{self.sample_word()}-{self.sample_word()}"]
            case 4:
                return [self.sample_pseudo_word()[:4].upper()]
            case 5 | 6:
                return self.formatter.create_number_sampler()().split()
        return self.sample_proper_noun()

    def sample_prose(self, min_length: int, max_length: int) -> Words:
        """Return complete sentences. The last one may exceed `max_length` words."""
        length = self.rng.randint(min_length, max_length)
        words: Words = []
        while len(words) < length:
            words += self.sample_sentence(min(28, max(6, length)))
        return words

    def sample_citation(self) -> Words:
        surname, given_name = self.sample_proper_noun(2, 2)
        page = self.rng.randint(1, 400)
        return [
            *(f"{surname},", f"{given_name[0]}.", f"({self.rng.randint(1975, 2030)})."),
            *self.sample_sentence(10),
            *self.sample_proper_noun(1, 3),
            self.sample_url() if page < 100 else f"{page}–{page + self.rng.randint(2, 30)}.",
        ]

    def sample_url(self) -> str:
        pattern = self.rng.choice(["www.{}.example", "https://{}.example/{}", "{}@{}.example"])
        return pattern.format(self.sample_word(), self.sample_word())
