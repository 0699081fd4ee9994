"""Joins a Doc's tokens into words and text, with their original spacing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

from ..geometry.boxes import Bools, Box, Ints, enclose_runs
from .storage import get_layout


class WordBox(NamedTuple):
    """A word with its box, its line index and its index into `Layout.pages`."""

    text: str
    box: Box
    line: int
    page_index: int


def get_token_texts(doc: Doc) -> list[str]:
    """Return the text of each token, without constructing `Token` objects."""
    orths = doc.to_array(ORTH).tolist()
    strings = doc.vocab.strings
    texts = {orth: strings[orth] for orth in set(orths)}
    return [texts[orth] for orth in orths]


def get_whitespace_mask(doc: Doc) -> Bools:
    """Return whether each token is white space. `spacy_tpp.read` creates no such token."""
    # `IS_SPACE` is always false in a `Vocab` without a language.
    orths, strings = doc.to_array(ORTH), doc.vocab.strings
    whitespace_orths = [orth for orth in set(orths.tolist()) if strings[orth].isspace()]
    return np.isin(orths, np.array(whitespace_orths, np.uint64))


def get_trailing_spaces(doc: Doc, order: Ints) -> Bools:
    """Return whether each token of `order` ends a word when the tokens are joined in it."""
    is_whitespace = get_whitespace_mask(doc)
    is_word_end = (doc.to_array(SPACY) > 0) | np.roll(is_whitespace, -1)
    return (is_word_end[order] | (np.diff(order, append=-1) != 1)) & ~is_whitespace[order]


def number_words(doc: Doc) -> tuple[Ints, int]:
    """Return the index of each token's space-separated word, and the number of words."""
    is_word_end = get_trailing_spaces(doc, np.arange(len(doc)))
    is_whitespace = get_whitespace_mask(doc)
    # A white space token belongs to the preceding word.
    words = np.cumsum(is_word_end) - (is_word_end | is_whitespace)
    return words.clip(0), int(is_word_end.sum())


def include_whitespace(tokens: Sequence[int], is_whitespace: Bools) -> list[int]:
    """Return `tokens` with each white space token that separates two consecutive ones."""
    result = list(tokens[:1])
    for previous, token in pairwise(tokens):
        is_separated = token == previous + 2 and is_whitespace[token - 1]
        result += [token - 1, token] if is_separated else [token]
    return result


def get_words(doc: Doc, order: Sequence[int] | Ints | None = None) -> list[WordBox]:
    """Return the runs of tokens without a space between them, in `order` or else in Doc order."""
    if get_whitespace_mask(doc).all():
        return []
    layout = get_layout(doc)
    tokens, word_starts, texts = _join_words(doc, order)
    boxes = map(tuple, enclose_runs(layout.boxes[tokens], word_starts).tolist())
    lines = layout.lines[tokens[word_starts]].tolist()
    page_indices = layout.page_indices[tokens[word_starts]].tolist()
    return list(map(WordBox, texts, boxes, lines, page_indices))


def get_text(doc: Doc, order: Sequence[int] | Ints | None = None) -> str:
    """Return the text, with a line break between lines and a blank line between pages."""
    if get_whitespace_mask(doc).all():
        return ""
    layout = get_layout(doc)
    tokens, word_starts, texts = _join_words(doc, order)
    is_page_end = np.diff(layout.page_indices[tokens[word_starts]]) != 0
    is_line_end = np.diff(layout.lines[tokens[word_starts]]) != 0
    separators = [*np.select([is_page_end, is_line_end], ["\n\n", "\n"], " ").tolist(), ""]
    return "".join([text + separator for text, separator in zip(texts, separators, strict=True)])


def _join_words(doc: Doc, order: Sequence[int] | Ints | None) -> tuple[Ints, Ints, list[str]]:
    """Return the ordered token indices, each word's start index in them, and each word's text."""
    tokens = np.arange(len(doc)) if order is None else np.asarray(order)
    tokens = tokens[~get_whitespace_mask(doc)[tokens]]
    bounds = np.append(0, np.flatnonzero(get_trailing_spaces(doc, tokens)) + 1)
    texts = get_token_texts(doc)
    ordered_texts = [texts[token] for token in tokens.tolist()]
    word_texts = ["".join(ordered_texts[start:end]) for start, end in pairwise(bounds.tolist())]
    return tokens, bounds[:-1], word_texts
