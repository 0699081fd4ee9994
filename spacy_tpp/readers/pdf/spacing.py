"""Find word boundaries in a sequence of glyphs. Distances are in font heights."""

import numpy as np
import regex

from ...document.tokens import MIN_LEADER_LENGTH
from ...geometry.boxes import Bools, Floats, Ints, rotate_each_upright
from ...geometry.lines import RIGHT_TO_LEFT
from ...geometry.segments import find_separated
from .glyphs import COMBINING_MARK, Glyphs

_VERTICAL_SCRIPT = regex.compile(r"[\p{Han}\p{Hangul}\u3001-\u30ff\ufe10-\ufe4f\uff01-\uff60]")
# A gap is a space if it exceeds the gaps on both sides of it by this much.
_MIN_SPACE_EXCESS = 0.12
# A wider gap is a space regardless of the letter spacing.
_MAX_LETTER_GAP = 0.7
_DIGIT, _CAPITAL = regex.compile(r"\d"), regex.compile(r"\p{Lu}")
_CHECKBOX = regex.compile("[☐☑☒]")
_LEADER_CHARACTER = regex.compile(r"[.…·_]")
_MAX_LEADER_GAP = 1.2


def find_word_starts(glyphs: Glyphs) -> Ints:
    """Return the index of the first glyph of each word. `glyphs` must not be empty."""
    # Combining marks lie above or below the line, so only base characters are compared.
    is_base = ~glyphs.match(COMBINING_MARK)
    is_base[0] = True
    base_indices = np.flatnonzero(is_base)
    is_boundary = _find_boundaries(glyphs.select(is_base), np.diff(base_indices) > 1)
    return base_indices[np.append(True, is_boundary)]


def split_at_dividers(glyphs: Glyphs, dividers: Floats) -> Glyphs:
    """Return `glyphs` with a space wherever one of the segments `dividers` separates two cells.

    Text that overflows its cell is one object with no gap, and stays whole.
    """
    if not len(dividers):
        return glyphs
    boxes, is_digit = glyphs.boxes, glyphs.match(_DIGIT)
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:])
    may_end = (np.diff(glyphs.object_indices) != 0) | (gaps.max(1) > -0.04 * gaps.min(1))
    may_end |= is_digit[:-1] & glyphs.match(_CAPITAL)[1:]
    indices = np.flatnonzero(may_end & ~glyphs.follows_space[1:] & ~glyphs.is_ligature_part[1:])
    follows_space = glyphs.follows_space.copy()
    follows_space[indices + 1] = find_separated(boxes[indices], boxes[indices + 1], dividers)
    return glyphs._replace(follows_space=follows_space)


def _find_boundaries(glyphs: Glyphs, follows_mark: Bools) -> Bools:
    """Return whether a word ends between each glyph and the next."""
    orientations = glyphs.orientations
    left, top, right, bottom = rotate_each_upright(glyphs.boxes, orientations).T
    heights = np.maximum(bottom - top, 1e-3)
    max_heights = np.maximum(heights[1:], heights[:-1])
    min_heights = np.minimum(heights[1:], heights[:-1])
    gaps = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:]) / max_heights
    y_overlaps = np.minimum(bottom[1:], bottom[:-1]) - np.maximum(top[1:], top[:-1])

    is_slanted = np.abs(glyphs.angles - glyphs.angles.round())[1:] > 0.15
    can_stack = glyphs.match(_VERTICAL_SCRIPT)
    is_stacked = can_stack[1:] & can_stack[:-1] & (gaps < 0) & (np.diff(top) > 0.5 * min_heights)
    min_overlaps = np.where(is_slanted | is_stacked, -0.4 * max_heights, 0.3 * min_heights)
    moves_backwards = np.maximum(np.diff(left), np.diff(right)) < -0.25 * max_heights
    # pdfium generates false whitespace after a combining mark and inside a vertical column.
    is_false_space = is_stacked | (follows_mark & (gaps < _MIN_SPACE_EXCESS))
    is_boundary = (
        (glyphs.follows_space[1:] & ~is_false_space)
        | (y_overlaps < min_overlaps)
        | moves_backwards
        | (gaps > _MAX_LETTER_GAP)
        | (orientations[1:] != orientations[:-1])
    )

    letter_gaps = np.full(len(gaps) + 2, np.nan)
    letter_gaps[1:-1] = np.where(is_boundary, np.nan, np.maximum(gaps, 0))
    is_uneven = gaps > np.fmax(letter_gaps[:-2], letter_gaps[2:]) + _MIN_SPACE_EXCESS
    # Arabic letters that join on one side only leave uneven gaps inside a word.
    is_right_to_left = glyphs.match(RIGHT_TO_LEFT)
    is_boundary |= is_uneven & ~is_right_to_left[1:] & ~is_right_to_left[:-1]
    is_checkbox = glyphs.match(_CHECKBOX)
    is_boundary |= is_checkbox[1:] | is_checkbox[:-1]
    is_leader = glyphs.match(_LEADER_CHARACTER)
    is_leader_pair = is_leader[1:] & is_leader[:-1]
    if is_leader_pair.any():
        is_leader_pair &= (y_overlaps > min_overlaps) & (gaps < _MAX_LEADER_GAP) & ~moves_backwards
        _isolate_leaders(is_boundary, np.where(is_leader_pair, gaps, np.nan))
    return is_boundary


def _isolate_leaders(is_boundary: Bools, gaps: Floats) -> None:
    """Make each run of evenly spaced dots one word, in place. Other `gaps` are NaN."""
    starts = np.flatnonzero(np.append(True, ~(np.abs(np.diff(gaps)) < 0.05)))
    lengths = np.diff(starts, append=len(gaps))
    is_inside = np.repeat(lengths >= MIN_LEADER_LENGTH - 1, lengths)
    is_boundary[1:] |= is_inside[:-1]
    is_boundary[:-1] |= is_inside[1:]
    is_boundary &= ~is_inside
