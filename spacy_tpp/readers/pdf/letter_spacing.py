"""Tell letter spacing from word spacing, where pdfium has put a space after every character."""

import numpy as np
import regex

from ...geometry.boxes import Bools, Floats, Ints, compute_sizes

_MIN_RUN_LENGTH = 4
# Distances in font heights.
_MAX_GAP = 0.7
_GAP_TOLERANCE = 0.02
_CASED_PAIR = regex.compile(r"\p{Cased}{2}")
_OPERATOR = regex.compile(r"[\p{Sm}*]")


def find_letter_spacing(
    codes: Ints, rectangles: Floats, angles: Floats, follows_generated_space: Bools
) -> Bools:
    """Return the characters whose preceding space is only letter spacing.

    Args:
        codes: The code points of the characters.
        rectangles: Their boxes in PDF space.
        angles: Their rotation, in units of 90 degrees.
        follows_generated_space: Whether a character and the previous one are words of their own,
            with no space painted between them.
    """
    result = np.zeros(len(codes), bool)
    positions = np.flatnonzero(follows_generated_space)
    if len(positions) < _MIN_RUN_LENGTH - 1:
        return result
    text = "".join(map(chr, codes.tolist()))
    is_cased = [bool(_CASED_PAIR.match(text, position - 1)) for position in positions.tolist()]
    for run in _split_runs(positions[is_cased]):
        result[run] = len(run) + 1 >= _MIN_RUN_LENGTH

    # Digits and punctuation are often single words, so they also need equal gaps.
    current, previous = rectangles[positions], rectangles[positions - 1]
    heights = compute_sizes(current)[
        np.arange(len(positions)), 1 - angles[positions].round().astype(int) % 2
    ]
    distances = np.maximum(current[:, :2] - previous[:, 2:], previous[:, :2] - current[:, 2:])
    gaps = np.full(len(codes), np.inf)
    gaps[positions] = distances.max(1) / heights.clip(1e-3)
    positions = positions[gaps[positions] < _MAX_GAP]
    spacings = set()
    for run in _split_runs(positions):
        for part in np.split(run, np.flatnonzero(np.abs(np.diff(gaps[run])) > _GAP_TOLERANCE) + 1):
            if _is_one_word(text[part[0] - 1 : part[-1] + 1]):
                spacings.add(round(gaps[part[0]], 2))
    # Shorter words with the same spacing belong to the same style.
    for spacing in spacings:
        result |= np.abs(gaps - spacing) <= _GAP_TOLERANCE
    return result


def _split_runs(positions: Ints) -> list[Ints]:
    return np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1) if len(positions) else []


def _is_one_word(text: str) -> bool:
    """Return whether evenly spaced characters are a word, as opposed to a formula or a scale."""
    if text.isdigit():
        return len(text) >= 6 and text not in "0123456789" and len(set(text)) > 2
    return sum(map(str.isalnum, text)) >= _MIN_RUN_LENGTH and not _OPERATOR.search(text)
