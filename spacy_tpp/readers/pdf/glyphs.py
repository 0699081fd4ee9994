"""The characters of a page, with their bounding boxes."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from ...geometry.boxes import Bools, Floats, Ints

REPLACEMENT_CHARACTER = 0xFFFD
COMBINING_MARK = regex.compile(r"\p{Mn}")


class Glyphs(NamedTuple):
    """The characters of a page other than whitespace, in paint order.

    Attributes:
        codes: Unicode code points.
        boxes: (characters, 4) in display coordinates, as high as the font.
        angles: The clockwise rotation as displayed, in units of 90 degrees. Slanted text has
            fractional values.
        follows_space: Whether whitespace precedes the character.
        is_ligature_part: Whether the character shares its glyph with the previous character.
        object_indices: The index of the character's text object.
        char_indices: The index of the character in pdfium's text page.
        space_boxes: (spaces, 4), the boxes of painted spaces. Only right-to-left text needs them.
    """

    codes: Ints
    boxes: Floats
    angles: Floats
    follows_space: Bools
    is_ligature_part: Bools
    object_indices: Ints
    char_indices: Ints
    space_boxes: Floats

    @classmethod
    def concatenate(cls, parts: Sequence["Glyphs"]) -> "Glyphs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def orientations(self) -> Ints:
        return self.angles.round().astype(int) % 4

    @property
    def text(self) -> str:
        return self.codes.astype("<u4").tobytes().decode("utf-32-le", "replace")

    def take(self, indices: Ints) -> "Glyphs":
        return Glyphs._make([*(column[indices] for column in self[:-1]), self.space_boxes])

    def select(self, keep_mask: Bools) -> "Glyphs":
        """Return the glyphs in `keep_mask`. Whitespace before a removed glyph moves to the next."""
        if keep_mask.all():
            return self
        follows_space = np.diff(np.cumsum(self.follows_space)[keep_mask], prepend=-1) > 0
        return self.take(np.flatnonzero(keep_mask))._replace(follows_space=follows_space)

    def match(self, pattern: regex.Pattern) -> Bools:
        """Return whether each character matches `pattern`."""
        return match_codes(self.codes, pattern)


def match_codes(codes: Ints, pattern: regex.Pattern) -> Bools:
    """Return whether the character of each code point in `codes` matches `pattern`."""
    match_cache = _get_match_cache(pattern)
    results = match_cache.take(codes)
    if not results.all():
        for code in set(codes[results == 0].tolist()):
            match_cache[code] = 1 if pattern.match(chr(code)) else -1
        results = match_cache.take(codes)
    return results > 0


@cache
def _get_match_cache(pattern: regex.Pattern) -> Ints:
    """Return the results of `pattern` by code point: 1 for a match, -1 for none, 0 if untested."""
    return np.zeros(sys.maxunicode + 1, np.int8)
