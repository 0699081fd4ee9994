"""Spell out raised digits after a number: cents as decimals, other digits as superscripts."""

import numpy as np
import regex

from ...geometry.boxes import compute_sizes, rotate_each_upright
from .glyphs import Glyphs

_DIGIT = regex.compile("[0-9]")
_NUMBER_END = regex.compile(r"[0-9.,]")
_TRAILING_NUMBER = regex.compile(r"(?P<currency>\p{Sc})?(?P<number>[0-9][0-9.,'’]*)$")
_HAS_DECIMALS = regex.compile(r"[.,][0-9]{1,2}$")
_YEAR_OR_POWER = regex.compile(r"(19|20)[0-9]{2}|10")
_TO_SUPERSCRIPTS = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")


def convert_superscripts(glyphs: Glyphs) -> Glyphs:
    """Turn `49` with a raised `99` into `49.99`, and `1200` with a raised `1` into `1200¹`."""
    boxes = rotate_each_upright(glyphs.boxes, glyphs.orientations)
    heights = compute_sizes(boxes)[:, 1]
    gaps = boxes[1:, 0] - boxes[:-1, 2]
    is_raised = (
        (heights[1:] < 0.85 * heights[:-1])
        & (boxes[1:, 3] < boxes[:-1, 3] - 0.2 * heights[:-1])
        & (boxes[1:, 3] > boxes[:-1, 1] + 0.2 * heights[:-1])
        & (np.abs(gaps) < 0.3 * heights[:-1])
    )
    if not is_raised.any():
        return glyphs
    is_raised &= glyphs.match(_NUMBER_END)[:-1] & glyphs.match(_DIGIT)[1:]
    text = glyphs.text
    continues_run = (np.abs(np.diff(boxes[:, 1::2], axis=0)).max(1) < 0.1 * heights[1:]) & (
        np.abs(gaps) < 0.25 * heights[1:]
    )
    starts_line = np.append(True, boxes[1:, 0] < boxes[:-1, 0] - heights[1:])
    footnote_numbers = {
        text[start : start + 2]
        for start in np.flatnonzero(starts_line[:-2] & (heights[:-2] < 0.85 * heights[2:])).tolist()
        if text[start + 2].isalpha()
    }

    codes, follows_space = glyphs.codes.copy(), glyphs.follows_space.copy()
    separators = {}
    for start in (np.flatnonzero(is_raised) + 1).tolist():
        end = start + 1
        while end < len(text) and continues_run[end - 1] and text[end] in "0123456789,)":
            end += 1
        word_start = start - 1
        while word_start > max(0, start - 30) and not follows_space[word_start]:
            word_start -= 1
        base, mark = _TRAILING_NUMBER.search(text[word_start:start]), text[start:end]
        if base is None:
            continue
        number = base["number"]
        has_currency = base["currency"] or regex.search(
            r"\p{Sc}", text[max(0, word_start - 1) : word_start] + text[end : end + 1]
        )
        is_cents = (
            len(mark) == 2
            and mark.isdigit()
            and mark not in footnote_numbers
            and not _HAS_DECIMALS.search(number)
            and (has_currency or not _YEAR_OR_POWER.fullmatch(number.rstrip(".,")))
        )
        follows_space[start:end] = False
        if not is_cents:
            codes[start:end] = list(map(ord, mark.translate(_TO_SUPERSCRIPTS)))
        elif number[-1].isdigit():
            separators[start] = ord("," if "." in number else ".")

    # Each separator is inserted as a copy of the glyph after it.
    indices = np.sort(np.append(np.arange(len(codes)), list(separators))).astype(int)
    result = glyphs._replace(codes=codes, follows_space=follows_space).take(indices)
    result.codes[np.searchsorted(indices, list(separators))] = list(separators.values())
    return result
