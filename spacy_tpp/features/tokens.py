"""Features of single tokens: hashes of their text, and their size and spacing."""

import re
import unicodedata
import zlib
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from spacy.lang.lex_attrs import word_shape

from ..geometry.boxes import Bools, Floats, Ints, compute_sizes, enclose_runs, find_run_starts
from .pairs import compute_signed_log

TOKEN_FEATURE_COUNT = 12
_MAX_TRIGRAMS = 12
_HASH_COUNT = 2 + _MAX_TRIGRAMS
_DIGIT = re.compile(r"\d")
_NONZERO_DIGITS_TO_NINE = str.maketrans("12345678", "9" * 8)


def hash_tokens(texts: Iterable[str]) -> Ints:
    """Return (tokens, 14) hashes: the shape, the word, and its trigrams padded with 0."""
    return np.frombuffer(b"".join(map(_hash_token, texts)), np.uint32).reshape(-1, _HASH_COUNT)


@lru_cache(maxsize=8192)
def _hash_token(text: str) -> bytes:
    text = unicodedata.normalize("NFKC", text[:40])
    word = text.lower()
    form = "<" + _DIGIT.sub("0", word) + ">"
    trigrams = [form[start : start + 3] for start in range(len(form) - 2)]
    if len(trigrams) > _MAX_TRIGRAMS:
        trigrams = trigrams[: _MAX_TRIGRAMS // 2] + trigrams[-_MAX_TRIGRAMS // 2 :]
    # A model that sees the digits of numbers memorizes its training pages. Zeros stay visible.
    if len(text) > 1:
        word = word.translate(_NONZERO_DIGITS_TO_NINE)
    keys = ["shape " + word_shape(text), "word " + word, *trigrams]
    hashes = [zlib.crc32(key.encode()) or 1 for key in keys]
    return array("I", hashes + [0] * (_HASH_COUNT - len(hashes))).tobytes()


def compute_token_features(
    texts: Sequence[str], spaces: Bools, boxes: Floats, line_indices: Ints
) -> Floats:
    """Return (tokens, TOKEN_FEATURE_COUNT) features of each token's geometry within its line."""
    line_starts = find_run_starts(line_indices)
    is_first = np.diff(line_indices, prepend=-1) > 0
    is_last = np.roll(is_first, -1)
    gaps = np.where(is_last, 0, np.roll(boxes[:, 0], -1) - boxes[:, 2])
    line_boxes = enclose_runs(boxes, line_starts)[line_indices]
    char_counts = np.array(list(map(len, texts)))
    line_char_counts = np.add.reduceat(char_counts, line_starts)[line_indices]
    widths, heights = compute_sizes(boxes).T
    relative_char_widths = widths / char_counts - compute_sizes(line_boxes)[:, 0] / line_char_counts
    columns = [
        is_first,
        is_last,
        spaces,
        np.roll(spaces, 1),
        3 * gaps,
        3 * np.roll(gaps, 1),
        3 * relative_char_widths,
        widths,
        heights,
        char_counts / 4,
        (boxes[:, 0] - line_boxes[:, 0]) / 3,
        (boxes[:, 2] - line_boxes[:, 2]) / 3,
    ]
    return compute_signed_log(np.stack(columns, 1, dtype=np.float32))
