"""Converts between entities and one BIO tag for each word of the input."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc, Token

from ..errors import TppError
from ..geometry.boxes import Ints
from .entities import TokenPath, get_paths, set_paths
from .inferred_layout import ensure_layout
from .storage import get_token_layout_attrs, get_token_offsets
from .text import get_whitespace_mask, number_words

# BIOES and BILUO mark the last word of an entity with E or L, and a single word with S or U.
_TAG = re.compile(r"([BIELSU])-(.+)")


def get_word_index(token: Token) -> int:
    """Return the index of the token's word in the input, counted through all pages."""
    words = get_token_layout_attrs(token).get("words")
    return int((_get_words(token.doc)[0] if words is None else words)[token.i])


def to_tags(doc: Doc) -> list[str]:
    """Return the entities as one BIO tag for each word of the input, in the order of the input.

    A word that several entities share belongs to the one with most of its characters. An entity
    starts again with "B-" wherever other words interrupt it.

    Args:
        doc: A Doc with predicted or labelled entities.

    Returns:
        Tags such as "B-total", "I-total" and "O".
    """
    words, word_count = _get_words(doc)
    starts, ends = get_token_offsets(doc)
    lengths = ((ends - starts) * ~get_whitespace_mask(doc)).tolist()
    paths, token_words = get_paths(doc), words.tolist()
    overlaps: Counter[tuple[int, int]] = Counter()
    for entity_id, path in enumerate(paths):
        for token in path.tokens:
            overlaps[token_words[token], entity_id] += lengths[token]
    entity_ids: dict[int, int] = {}
    for (word, entity_id), _ in (+overlaps).most_common():
        entity_ids.setdefault(word, entity_id)

    tags, previous_word = ["O"] * word_count, -1
    # A word without text has no token, and does not interrupt an entity.
    for word in np.unique(words).tolist():
        if word in entity_ids:
            label = paths[entity_ids[word]].label
            if entity_ids.get(previous_word) == entity_ids[word]:
                tags[previous_word + 1 : word + 1] = [f"I-{label}"] * (word - previous_word)
            else:
                tags[word] = f"B-{label}"
        previous_word = word
    return tags


def set_tags(doc: Doc, tags: Iterable[str]) -> None:
    """Replace the Doc's entities by those that `tags` mark, and remove its links.

    Args:
        doc: The Doc to modify.
        tags: One BIO, BIOES or BILUO tag for each word of the input, in the order of the input. An
            "I-" tag that does not continue an entity starts one.

    Raises:
        TppError: If a tag is malformed, or the number of tags differs from that of the words.
    """
    words, word_count = _get_words(doc)
    tags = list(tags)
    if len(tags) != word_count:
        raise TppError(
            f"There are {len(tags)} tags for {word_count} words. Give one for each word."
        )
    word_tokens: list[list[int]] = [[] for _ in tags]
    for token in np.flatnonzero(~get_whitespace_mask(doc)).tolist():
        word_tokens[words[token]].append(token)
    entities: list[tuple[str, list[int]]] = []
    open_label = None
    for index, (tag, tokens) in enumerate(zip(tags, word_tokens, strict=True)):
        if tag == "O":
            open_label = None
        elif isinstance(tag, str) and (match := _TAG.fullmatch(tag)):
            prefix, label = match.groups()
            if prefix in "BSU" or label != open_label:
                entities.append((label, []))
            entities[-1][1].extend(tokens)
            open_label = label if prefix in "BI" else None
        else:
            raise TppError(
                f'The tag at index {index} must be "O" or a string such as "B-total" or "I-total", '
                f"not {tag!r}."
            )
    # An entity of words without text cannot be predicted, but it counts in the evaluation.
    paths = [
        TokenPath(label, tokens, characters=None if tokens else [(0, 0)])
        for label, tokens in entities
    ]
    set_paths(doc, paths)


def _get_words(doc: Doc) -> tuple[Ints, int]:
    """Return each token's word index and the word count. Without stored ones, spaces end words."""
    layout = ensure_layout(doc)
    if layout.words is None:
        return number_words(doc)
    return layout.words, layout.word_count
