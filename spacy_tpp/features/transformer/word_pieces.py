"""Split whole words into word pieces, and align the pieces with the Doc's finer tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ...geometry.boxes import Bools, Ints
from ..pages import MASK_TEXT

_CACHED_WORD_COUNT = 100_000


class SpecialTokenIds(NamedTuple):
    """The vocabulary ids of the special tokens, named as the tokenizer names them."""

    cls: int
    sep: int
    pad: int
    unk: int
    mask: int


class WordPieces(NamedTuple):
    """The pieces of a token sequence.

    Attributes:
        ids: (pieces,), the vocabulary ids.
        token_indices: (pieces,), the token in which each piece starts.
        alignment: (pairs, 2), each token's index with the index of each of its pieces. Every token
            has at least one piece, and a piece may span several tokens.
    """

    ids: Ints
    token_indices: Ints
    alignment: Ints


class WordPieceSplitter:
    """Gives each whitespace-delimited word the pieces that the model's tokenizer gives it."""

    def __init__(self, tokenizer_json: str, special_ids: SpecialTokenIds) -> None:
        self.special_ids = special_ids
        self.tokenizer = Tokenizer.from_str(tokenizer_json)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        # "[SEP]" printed on a page is text, not a separator.
        self.tokenizer.encode_special_tokens = True
        self._split_cached_word = lru_cache(_CACHED_WORD_COUNT)(self._split_word)

    def split_tokens(self, texts: Sequence[str], spaces: Bools) -> WordPieces:
        """Return the pieces of the tokens `texts`. `spaces` is true where a token ends a word."""
        ids: list[int] = []
        token_indices: list[int] = []
        alignment: list[tuple[int, int]] = []
        for start, end in _find_words(texts, spaces):
            word_ids, word_tokens, pairs = self._split_cached_word(tuple(texts[start:end]))
            alignment += [(start + token, len(ids) + piece) for token, piece in pairs]
            token_indices += [start + token for token in word_tokens]
            ids += word_ids
        return WordPieces(np.array(ids), np.array(token_indices), np.array(alignment))

    def get_piece_text(self, piece_id: int) -> str:
        return self.tokenizer.id_to_token(piece_id) or ""

    def _split_word(
        self, texts: tuple[str, ...]
    ) -> tuple[list[int], list[int], list[tuple[int, int]]]:
        """Return the fields of `WordPieces` for the one word that consists of `texts`."""
        if texts == (MASK_TEXT,):
            return [self.special_ids.mask], [0], [(0, 0)]
        # Byte-level tokenizers mark the start of a word by the space before it.
        encoding = self.tokenizer.encode(" " + "".join(texts), add_special_tokens=False)
        # The normalizer may remove every character of a word.
        ids, offsets = encoding.ids or [self.special_ids.unk], encoding.offsets or [(1, 2)]
        token_bounds = list(accumulate(map(len, texts), initial=1))
        # A word-start mark that is a piece by itself counts as part of the first character.
        piece_starts = [min(max(start, 1), token_bounds[-1] - 1) for start, _ in offsets]
        piece_ends = [
            max(end, start + 1) for start, (_, end) in zip(piece_starts, offsets, strict=True)
        ]
        pairs = []
        for token in range(len(texts)):
            # A token whose characters the normalizer removed takes an adjacent piece.
            first = min(bisect_right(piece_ends, token_bounds[token]), len(ids) - 1)
            end = max(bisect_left(piece_starts, token_bounds[token + 1]), first + 1)
            pairs += [(token, piece) for piece in range(first, end)]
        return ids, [bisect_right(token_bounds, start) - 1 for start in piece_starts], pairs


def _find_words(texts: Sequence[str], spaces: Bools) -> Iterator[tuple[int, int]]:
    """Yield the start and end token index of each word. A masked token is a word by itself."""
    is_masked = np.array([text == MASK_TEXT for text in texts])
    ends = np.flatnonzero(spaces | is_masked | np.append(is_masked[1:], True)) + 1
    return zip([0, *ends[:-1].tolist()], ends.tolist(), strict=True)
