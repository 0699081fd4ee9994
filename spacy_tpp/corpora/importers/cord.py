"""Import CORD (Park et al., 2019), in which each entry of `valid_line` is an entity."""

from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.page import Page, Word
from .labelling import CharacterLabeller


def import_page(record: dict[str, Any], vocab: Vocab, *, source: str) -> Doc:
    """Return a labelled Doc whose lines are the printed rows, which may span several entities."""
    words: list[Word] = []
    entities = {}
    start = 0
    for entity_id, entry in enumerate(record["valid_line"]):
        entity_words = list(map(_parse_word, entry["words"]))
        end = start + sum(len(word.text) for word in entity_words)
        entities[entity_id] = (entry["category"], range(start, end))
        words += entity_words
        start = end
    size = record["meta"]["image_size"]
    page = Page.from_words(words, width=size["width"], height=size["height"])
    labelling = CharacterLabeller(page, vocab, source=source)
    labelling.set_entities(entities)
    return labelling.doc


def _parse_word(word: dict[str, Any]) -> Word:
    xs = [float(word["quad"][f"x{corner}"]) for corner in range(1, 5)]
    ys = [float(word["quad"][f"y{corner}"]) for corner in range(1, 5)]
    return Word(word["text"], (min(xs), min(ys), max(xs), max(ys)), word.get("row_id"))
