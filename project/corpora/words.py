"""Label a page by word index."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, starmap

from spacy.vocab import Vocab

from spacy_tpp.corpora.importers.labelling import CharacterLabeller
from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.known_values import KnownValues, set_known_values
from spacy_tpp.document.links import KEY_LABEL, VALUE_LABEL
from spacy_tpp.document.page import Page


class WordLabeller(CharacterLabeller):
    """Tokenizes a page into `doc`, and maps indices in `page.texts` to characters and tokens."""

    def __init__(self, page: Page, vocab: Vocab, *, source: str) -> None:
        super().__init__(page, vocab, source=source)
        offsets = accumulate(map(len, page.texts), initial=0)
        self._word_characters = list(starmap(range, pairwise(offsets)))

    def get_characters(self, words: Iterable[int]) -> list[int]:
        return [character for word in words for character in self._word_characters[word]]

    def get_tokens(self, words: Iterable[int]) -> list[int]:
        return self.select_tokens(self.get_characters(words), set())

    def set_pairs(
        self,
        pairs: Iterable[tuple[Sequence[int], Sequence[int]]],
        unknown_words: Mapping[str, Iterable[int]],
    ) -> None:
        """Set the entities and links of a partially labelled form.

        Args:
            pairs: The word indices of each key and of its value, which is empty for a blank field.
            unknown_words: For each label, the words outside `pairs` that may have it.
        """
        entity_ids: dict[tuple[str, tuple[int, ...]], int] = {}
        links = [
            [
                entity_ids.setdefault((label, tuple(words)), len(entity_ids))
                for label, words in zip((KEY_LABEL, VALUE_LABEL), pair, strict=True)
                if words
            ]
            for pair in pairs
        ]
        entities = {
            entity_id: (label, self.get_characters(words))
            for (label, words), entity_id in entity_ids.items()
        }
        self.set_entities(entities, links)
        labelled_words = {word for _, words in entity_ids for word in words}
        alternatives = [
            TokenPath(label, tokens)
            for label, words in unknown_words.items()
            if (tokens := sorted(self.get_tokens(set(words) - labelled_words)))
        ]
        set_known_values(self.doc, KnownValues(alternatives=alternatives))
