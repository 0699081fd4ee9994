"""Mask words and boxes for pre-training with the objectives of LayoutMask (Tu et al., ACL 2023).

The encoder receives a new Doc without the masked content, so no feature can leak it.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..document.layout import Layout
from ..document.snapshot import Snapshot
from ..document.storage import get_layout
from ..geometry.boxes import Bools, Floats, Ints, compute_centers, enclose_runs
from .collation import compute_offsets, concatenate_indices
from .grids import TokenGroups
from .pages import MASK_TEXT, PageFeatures, compute_page_fractions, get_page_features
from .pairs import Array

# As in BERT, the remaining 10% of the selected words are unchanged, since no later task has masks.
_MASK_RATE = 0.8
_REPLACE_RATE = 0.1


class MaskedContent(NamedTuple):
    """What the head must recover on a masked page, in the token indices of that page.

    Attributes:
        word_tokens: The tokens of the masked words.
        texts: The original text of each of `word_tokens`.
        box_words: The tokens of each word whose box is masked.
        boxes: (box_words, 4), as fractions of the page or of the box around the visible text.
    """

    word_tokens: Ints
    texts: list[str]
    box_words: list[list[int]]
    boxes: Floats


class MaskTargets(NamedTuple):
    """The `MaskedContent` of several pages, with each text hashed to a class."""

    word_tokens: Array
    word_classes: Array
    box_words: TokenGroups
    boxes: Array


@dataclass(frozen=True)
class Masker:
    """The attributes are options of `spacy_tpp.PretrainLayoutMask.v1`, and `uses_page_fractions`.

    Attributes:
        uses_page_fractions: Whether the encoder measures boxes on the page, and not from the
            corner of the text.
    """

    word_share: float
    line_end_weight: float
    box_share: float
    word_classes: int
    uses_page_fractions: bool

    def mask_pages(self, doc: Doc) -> list[tuple[Doc, MaskedContent]]:
        """Return one masked Doc for each page of `doc` that has text."""
        pages = get_page_features(doc)
        return [self._mask_page(page, get_layout(doc), doc.vocab) for page in pages]

    def collate(
        self, pages: Sequence[PageFeatures], targets: Sequence[MaskedContent], on_gpu: bool
    ) -> MaskTargets:
        offsets = compute_offsets(pages)
        # A class is a hash, so the compact encoder needs no vocabulary. Digits are unpredictable.
        word_classes = [
            zlib.crc32(re.sub(r"\d", "0", text.lower()).encode()) % self.word_classes
            for content in targets
            for text in content.texts
        ]
        box_words = [
            np.add(tokens, offset)
            for content, offset in zip(targets, offsets, strict=False)
            for tokens in content.box_words
        ]
        return MaskTargets(
            concatenate_indices([content.word_tokens for content in targets], offsets),
            np.array(word_classes, int),
            TokenGroups.from_lists(box_words),
            np.concatenate([content.boxes for content in targets], dtype=np.float32),
        )

    def _mask_page(
        self, page: PageFeatures, layout: Layout, vocab: Vocab
    ) -> tuple[Doc, MaskedContent]:
        is_word_start = _find_word_starts(page)
        starts, token_to_word = np.flatnonzero(is_word_start), np.cumsum(is_word_start) - 1
        words = [tokens.tolist() for tokens in np.split(np.arange(len(page)), starts[1:])]
        is_text_masked = self._sample_masked_words(page.line_indices[starts])
        word_texts = ["".join(page.texts[token] for token in word) for word in words]
        box_words = self._sample_masked_boxes(word_texts, ~is_text_masked)

        texts = _corrupt_texts(page.texts, token_to_word, is_text_masked)
        # Words without a box go last, in random order, so that their index reveals no position.
        shuffle_ranks = np.full(len(words), -1)
        shuffle_ranks[box_words] = np.arange(len(box_words))
        is_box_masked = shuffle_ranks[token_to_word] >= 0
        order = np.lexsort((page.token_indices, shuffle_ranks[token_to_word]))
        snapshot = _remove_boxes(page, layout, texts, is_box_masked, is_word_start)
        doc = snapshot.select_tokens(order).to_doc(vocab)

        new_indices = np.argsort(order[get_page_features(doc)[0].token_indices])
        word_tokens = np.flatnonzero(is_text_masked[token_to_word])
        if self.uses_page_fractions:
            boxes = compute_page_fractions(page)
        else:
            low, high = np.tile(_enclose_all(page.boxes[~is_box_masked]).reshape(2, 2), 2)
            boxes = (page.boxes - low) / (high - low).clip(1)
        return doc, MaskedContent(
            new_indices[word_tokens],
            [page.texts[token] for token in word_tokens.tolist()],
            [new_indices[words[word]].tolist() for word in box_words.tolist()],
            enclose_runs(boxes, starts)[box_words],
        )

    def _sample_masked_words(self, word_lines: Ints) -> Bools:
        """Oversample the ends of lines, which can be predicted only from other lines."""
        is_end = (np.diff(word_lines, prepend=-1) != 0) | (np.diff(word_lines, append=-1) != 0)
        weights = np.where(is_end, self.line_end_weight, 1.0)
        return np.random.random(len(word_lines)) < self.word_share * weights / weights.mean()

    def _sample_masked_boxes(self, word_texts: list[str], is_visible: Bools) -> Ints:
        """Return words in random order. Their texts differ, or they would be indistinguishable."""
        shuffled = np.random.permutation(np.flatnonzero(is_visible)).tolist()
        distinct = list({word_texts[word].lower(): word for word in shuffled}.values())
        return np.array(distinct[: int(self.box_share * len(word_texts))], int)


def _find_word_starts(page: PageFeatures) -> Bools:
    """A word starts after a space. In scripts without letter case, each token is a word."""
    is_uncased = np.array([unicodedata.category(text[0]) == "Lo" for text in page.texts])
    return np.roll(page.spaces, 1) | is_uncased


def _corrupt_texts(texts: list[str], token_to_word: Ints, is_word_masked: Bools) -> list[str]:
    word_draws = np.where(is_word_masked, np.random.random(len(is_word_masked)), 1)
    corrupted = list(texts)
    for token, draw in enumerate(word_draws[token_to_word].tolist()):
        if draw < _MASK_RATE:
            corrupted[token] = MASK_TEXT
        elif draw < _MASK_RATE + _REPLACE_RATE:
            corrupted[token] = texts[np.random.randint(len(texts))]
    return corrupted


def _remove_boxes(
    page: PageFeatures, layout: Layout, texts: list[str], is_masked: Bools, is_word_start: Bools
) -> Snapshot:
    """Make each masked word a line of its own, since the box of its line would contain it.

    Its box becomes a point at the center of the text, from where an encoder that attends only to
    nearby lines covers most of the page.
    """
    boxes = layout.boxes[page.token_indices]
    boxes[is_masked] = np.tile(compute_centers(_enclose_all(boxes[~is_masked])), 2)
    is_line_start = np.diff(page.line_indices, prepend=-1) > 0
    is_line_start |= is_word_start & (is_masked | np.roll(is_masked, 1))
    # Without a source there is no page image, which would show the masked content.
    lines, page_indices = np.cumsum(is_line_start) - 1, np.zeros(len(boxes), int)
    masked_layout = Layout("", [page.page], boxes, lines, page_indices)
    return Snapshot(texts, page.spaces | np.roll(is_line_start, -1), masked_layout)


def _enclose_all(boxes: Floats) -> Floats:
    return enclose_runs(boxes, np.zeros(1, int))
