"""Detect fonts that map their glyphs to no characters, or to the wrong ones."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import numpy as np
import regex

from ...geometry.boxes import Bools, Floats, Ints, find_run_starts
from .glyphs import REPLACEMENT_CHARACTER, Glyphs

_UNMAPPED = regex.compile(rf"[\p{{Co}}{chr(REPLACEMENT_CHARACTER)}]")
_MIN_UNMAPPED_COUNT = 3
_MIN_MISMATCH_COUNT = 3
_MIN_MISMATCH_FRACTION = 0.25

# The ranges of a glyph's bottom and top in any text font, relative to the font's tallest glyph.
_ON_BASELINE, _BELOW_BASELINE = (-0.17, 0.15), (-1.0, -0.1)
_LOW, _X_HEIGHT, _TALL, _ANY = (0.0, 0.45), (0.35, 0.87), (0.8, 2.0), (-2.0, 2.0)
_EXPECTED_EXTENTS = {
    character: (*bottom, *top)
    for characters, bottom, top in (
        ("acemnorsuvwx", _ON_BASELINE, _X_HEIGHT),
        ("gpqy", _BELOW_BASELINE, _ANY),
        ("bdhklABCDEFGHIKLMNOPRSTUVWXYZàáâãäåèéêëìíîïñòóôõöùúûü", _ON_BASELINE, _TALL),
        ("0123456789/", _ANY, (0.5, 2.0)),
        (".,", _ANY, _LOW),
        (":", (-0.17, 0.3), (0.4, 0.9)),
        ("-=", (0.1, 1.0), (0.2, 0.9)),
    )
    for character in characters
}
_IDEOGRAPH = regex.compile(r"[\p{Han}\uac00-\ud7a3]")


class _Outline(NamedTuple):
    """The extent of a character's glyph, in font sizes from the baseline."""

    character: str
    bottom: float
    top: float
    width: float


def find_unmapped_glyphs(glyphs: Glyphs) -> Bools:
    """Return the glyphs without a character, unless they are only icons, bullets or rules."""
    is_unmapped = glyphs.match(_UNMAPPED)
    if not is_unmapped.any():
        return is_unmapped
    is_pair = ~glyphs.follows_space[1:] & (np.diff(glyphs.codes) != 0)
    is_pair |= ~glyphs.follows_space[1:] & (glyphs.codes[1:] == REPLACEMENT_CHARACTER)
    # An icon has a font of its own, even if it touches the word after it.
    is_pair &= np.diff(glyphs.object_indices) == 0
    is_in_word = is_unmapped & (np.append(is_pair, False) | np.append(False, is_pair))
    return is_unmapped & (is_in_word.sum() >= _MIN_UNMAPPED_COUNT)


def find_mismapped_glyphs(
    glyphs: Glyphs, fonts: Ints, measure_ink: Callable[[Ints], Floats]
) -> Bools:
    """Return the glyphs of the fonts whose outlines contradict the characters that they map to.

    Args:
        glyphs: The glyphs of a page.
        fonts: The font of each glyph.
        measure_ink: Takes indices into `glyphs`. Returns the (n, 3) bottom, top and width of
            their outlines, measured from the baseline in font sizes.
    """
    is_mismapped = np.zeros(len(fonts), bool)
    is_usable = ~glyphs.is_ligature_part
    is_usable[:-1] &= ~glyphs.is_ligature_part[1:]
    usable = np.flatnonzero(is_usable)
    font_ids = np.searchsorted(np.unique(fonts[find_run_starts(fonts)]), fonts)
    keys = font_ids[usable] * 0x110000 + glyphs.codes[usable]
    samples = usable[np.unique(keys, return_index=True)[1]]
    samples = samples[np.bincount(font_ids[samples])[font_ids[samples]] >= 2 * _MIN_MISMATCH_COUNT]
    if not len(samples):
        return is_mismapped
    outlines_by_font = defaultdict(list)
    for font, code, (bottom, top, width) in zip(
        fonts[samples].tolist(),
        glyphs.codes[samples].tolist(),
        measure_ink(samples).tolist(),
        strict=True,
    ):
        # A glyph has no outline if its font is neither embedded nor installed.
        if top - bottom > 0.01:
            outlines_by_font[font].append(_Outline(chr(code), bottom, top, width))
    for font, outlines in outlines_by_font.items():
        if _has_wrong_outlines(outlines):
            is_mismapped |= fonts == font
    return is_mismapped


def _has_wrong_outlines(outlines: list[_Outline]) -> bool:
    ideographs = set(_IDEOGRAPH.findall("".join(outline.character for outline in outlines)))
    if len(ideographs) > 0.5 * len(outlines):
        width = median(outline.width for outline in outlines if outline.character in ideographs)
        is_narrow = width < 0.65 * min(max(outline.top for outline in outlines) / 0.75, 1)
        return is_narrow and len(ideographs) >= 2 * _MIN_MISMATCH_COUNT

    tested = [outline for outline in outlines if outline.character in _EXPECTED_EXTENTS]
    if sum(outline.character.isalnum() for outline in tested) < _MIN_MISMATCH_COUNT:
        return False
    tops = [outline.top for outline in tested]
    max_height = max(tops)
    # A barcode font has one height, as do the lowercase letters of a font of capitals.
    if max_height <= 0 or max_height - min(tops) < 0.1 * max_height:
        return False
    lowercase_tops = [outline.top for outline in tested if outline.character.islower()]
    if lowercase_tops and max(lowercase_tops) - min(lowercase_tops) < 0.1 * max_height:
        tested = [outline for outline in tested if not outline.character.islower()]
    mismatch_count = 0
    for character, bottom, top, _ in tested:
        min_bottom, max_bottom, min_top, max_top = _EXPECTED_EXTENTS[character]
        is_bottom_expected = min_bottom <= bottom / max_height <= max_bottom
        mismatch_count += not (is_bottom_expected and min_top <= top / max_height <= max_top)
    return mismatch_count >= max(_MIN_MISMATCH_COUNT, _MIN_MISMATCH_FRACTION * len(tested))
