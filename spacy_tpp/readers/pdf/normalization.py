"""Convert the glyphs of a word to normalized Unicode text in logical order."""

import unicodedata
from itertools import groupby

import regex

from ...geometry.boxes import Floats, compute_centers
from ...geometry.lines import RIGHT_TO_LEFT

# Ligatures, Arabic presentation forms, and the radicals to which fonts map ideographs.
_PRESENTATION_RANGES = r"\u2f00-\u2fd5\ufb00-\ufdfb\ufe70-\ufefc"
# TeX and some printer drivers paint an accent as a separate glyph over its letter.
_COMBINING_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_PRESENTATION_FORM = regex.compile(f"[{_PRESENTATION_RANGES}]")
_LEFT_TO_RIGHT = regex.compile(r"[\p{Bidi_Class=L}\p{Nd}]")
NEEDS_NORMALIZATION = regex.compile(
    rf"[{_PRESENTATION_RANGES}{''.join(_COMBINING_ACCENTS)}\p{{M}}]|{RIGHT_TO_LEFT.pattern}"
)


def normalize_word(glyphs: list[str], boxes: Floats) -> str:
    """Return the text of `glyphs`, which are in left-to-right order and have upright `boxes`."""
    glyphs = _attach_accents(glyphs, boxes)
    text = "".join(glyphs)
    if RIGHT_TO_LEFT.search(text):
        text = "".join(_sort_logically(glyphs))
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
    return unicodedata.normalize("NFC", text)


def _attach_accents(glyphs: list[str], boxes: Floats) -> list[str]:
    """Replace each accent glyph by a combining mark on the adjacent letter that it overlaps."""
    result = list(glyphs)
    is_letter = [glyph[0].isalpha() and glyph not in _COMBINING_ACCENTS for glyph in glyphs]
    x_centers = compute_centers(boxes)[:, 0]
    for index, glyph in enumerate(glyphs):
        if glyph not in _COMBINING_ACCENTS:
            continue
        for base in (index + 1, index - 1):
            if (
                0 <= base < len(glyphs)
                and is_letter[base]
                and boxes[base, 0] < x_centers[index] < boxes[base, 2]
            ):
                result[base] = result[base].replace("ı", "i") + _COMBINING_ACCENTS[glyph]
                result[index] = ""
                break
    return [glyph for glyph in result if glyph]


def _sort_logically(glyphs: list[str]) -> list[str]:
    """Reverse `glyphs`, except within runs of digits and left-to-right letters."""
    glyphs = glyphs[::-1]
    is_ltr = [bool(_LEFT_TO_RIGHT.match(glyph)) for glyph in glyphs]
    for index in range(1, len(glyphs) - 1):
        if is_ltr[index - 1] and is_ltr[index + 1] and not glyphs[index][0].isalpha():
            is_ltr[index] = True
    result: list[str] = []
    for is_ltr_run, pairs in groupby(zip(glyphs, is_ltr, strict=True), key=lambda pair: pair[1]):
        run = [glyph for glyph, _ in pairs]
        result += reversed(run) if is_ltr_run else run
    return result
