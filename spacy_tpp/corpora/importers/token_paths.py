"""Import FUNSD-r, CORD-r and ROOR, which have segments of words, and entities as word ids."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.order import set_successions
from ...document.page import Page, Word
from .labelling import CharacterLabeller


def list_split_files(split_list: str, directory: Path) -> list[Path]:
    """Return the files in the text of a list such as `data.train.txt`, whose rows end in a path."""
    names = [Path(row.split()[-1]).name for row in split_list.splitlines() if row.strip()]
    return [directory / "jsons" / name for name in names]


def import_page(record: dict[str, Any], vocab: Vocab, *, source: str) -> Doc:
    """Return a labelled Doc. In FUNSD-r and CORD-r, each "word" of `record` is one character."""
    segments = record["document"]
    is_character_level = all(
        len(word["text"]) == 1 for segment in segments for word in segment["words"]
    )
    words: list[Word] = []
    characters_by_word: dict[int, range] = {}
    offset = 0
    for line, segment in enumerate(segments):
        for word in segment["words"]:
            characters_by_word[word["id"]] = range(offset, offset + len(word["text"]))
            offset += len(word["text"])
        if is_character_level:
            text = "".join(word["text"] for word in segment["words"])
            char_boxes = [word["box"] for word in segment["words"]]
            words.append(Word(text, segment["box"], line, char_boxes))
        else:
            words += [Word(word["text"], word["box"], line) for word in segment["words"]]
    page = Page.from_words(words, width=record["img"]["width"], height=record["img"]["height"])
    # ROOR labels successions between entire segments, so they must not be split.
    has_successions = "ro_linkings" in record
    labelling = CharacterLabeller(page, vocab, source=source, split_lines=not has_successions)

    def list_characters(word_ids: Iterable[int]) -> list[int]:
        return [index for word_id in word_ids for index in characters_by_word[word_id]]

    entities = {
        entity["entity_id"]: (entity["label"], list_characters(entity["word_idx"]))
        for entity in record["label_entities"]
    }
    labelling.set_entities(entities, record.get("label_linkings"))
    if has_successions:
        tokens = {}
        for segment in segments:
            characters = list_characters(word["id"] for word in segment["words"])
            tokens[segment["id"]] = labelling.get_token_indices(characters).tolist()
        pairs = [(max(tokens[head]), min(tokens[tail])) for head, tail in record["ro_linkings"]]
        set_successions(labelling.doc, pairs)
    return labelling.doc
