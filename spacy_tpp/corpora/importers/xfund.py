"""Import FUNSD and XFUND, in which each entity lists its words and links."""

from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.page import Page, Word
from ...errors import ReadError
from .labelling import CharacterLabeller

# The text of an entity that has a box but no transcription.
_PLACEHOLDER_TEXT = "\ufffd"


def import_page(record: dict[str, Any], vocab: Vocab, *, source: str) -> Doc:
    """Return a labelled Doc, in which items of the class `other` are plain text.

    Lines are inferred from the boxes, because the format's segments would reveal the entities.
    """
    words: list[Word] = []
    entities = {}
    start = 0
    for item in record["document"]:
        item_words = [Word(w["text"], w["box"]) for w in item["words"] if w["text"].strip()]
        item_words = item_words or [Word(_PLACEHOLDER_TEXT, item["box"])]
        end = start + sum(len(word.text) for word in item_words)
        if (label := item["label"].lower()) != "other":
            if item["id"] in entities:
                raise ReadError(
                    f"two entities have the id {item['id']!r}, so its links are ambiguous."
                )
            entities[item["id"]] = (label, range(start, end))
        words += item_words
        start = end
    page = Page.from_words(words, width=record["img"]["width"], height=record["img"]["height"])
    labelling = CharacterLabeller(page, vocab, source=source)
    labelling.set_entities(entities, list_links(record))
    return labelling.doc


def list_links(record: dict[str, Any]) -> list[list[int]]:
    return [link for item in record["document"] for link in item["linking"]]
