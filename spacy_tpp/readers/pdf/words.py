"""Group the glyphs of a page into words. Distances are in font heights."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.boxes import (
    NO_BOXES,
    Bools,
    Floats,
    Ints,
    compute_centers,
    compute_sizes,
    concatenate_ranges,
    enclose_boxes,
    enclose_runs,
    rotate_each_upright,
    rotate_upright,
)
from ...geometry.segments import find_separated
from .glyphs import Glyphs
from .normalization import NEEDS_NORMALIZATION, normalize_word
from .right_to_left import sort_visually
from .spacing import find_word_starts, split_at_dividers
from .superscripts import convert_superscripts

CHECKED, UNCHECKED = "☑", "☐"

# Simulated bold type and shadows repeat the text within this distance.
_MAX_OVERPRINT_OFFSET = 0.12
# Fragments of one word that are painted separately meet within this distance.
_MAX_FRAGMENT_GAP = 0.08


class Words(NamedTuple):
    """The words of a page.

    Attributes:
        texts: The text of each word.
        boxes: (words, 4) in display coordinates.
        orientations: The clockwise rotation of each word, in multiples of 90 degrees.
        styles: (words, 3), the font size, whether it is bold and whether it is struck through.
    """

    texts: list[str]
    boxes: Floats
    orientations: Ints
    styles: Floats

    @classmethod
    def from_boxes(cls, texts: list[str], boxes: Floats) -> "Words":
        """Return upright words of unknown style."""
        return cls(texts, boxes, np.zeros(len(texts), int), np.zeros((len(texts), 3)))

    @classmethod
    def concatenate(cls, *parts: "Words") -> "Words":
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.orientations for part in parts]),
            np.concatenate([part.styles for part in parts]),
        )

    def select(self, keep_mask: Bools) -> "Words":
        if keep_mask.all():
            return self
        texts = list(compress(self.texts, keep_mask.tolist()))
        return Words(texts, *(column[keep_mask] for column in self[1:]))


NO_WORDS = Words.from_boxes([], NO_BOXES)


def group_words(glyphs: Glyphs, object_styles: Floats, dividers: Floats) -> Words:
    """Return the words of `glyphs`, without duplicates and with normalized text.

    `object_styles` is the result of `read_text_styles`. The segments `dividers` separate words.
    """
    if not len(glyphs.codes):
        return NO_WORDS
    glyphs = convert_superscripts(glyphs.select(~_find_duplicate_glyphs(glyphs)))
    glyphs = split_at_dividers(sort_visually(glyphs), dividers)
    text = glyphs.text
    starts = find_word_starts(glyphs)
    ends = np.append(starts[1:], len(text))
    texts = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    orientations = _infer_orientations(glyphs, starts, ends)
    middles = (starts + ends - 1) // 2
    styles = np.zeros((len(starts), 3))
    styles[:, :2] = object_styles[glyphs.object_indices[middles]]
    # The glyphs of a Type 3 font can be many times larger than its font size.
    heights = compute_sizes(glyphs.boxes[middles])[np.arange(len(starts)), 1 - orientations % 2]
    styles[:, 0] = np.where(styles[:, 0] < 0.3 * heights, heights, styles[:, 0])
    fragments = Words(texts, enclose_runs(glyphs.boxes, starts), orientations, styles)

    is_original = ~_find_duplicate_words(fragments)
    fragments, starts, ends = fragments.select(is_original), starts[is_original], ends[is_original]
    is_separate = np.append(starts[1:] == ends[:-1], False)
    chains = _chain_fragments(fragments, glyphs.follows_space[starts], is_separate, dividers)
    texts, boxes, keep_mask = fragments.texts, fragments.boxes, np.ones(len(starts), bool)
    for first, chain in chains.items():
        texts[first] = "".join(texts[index] for index in chain)
        boxes[first] = enclose_boxes(boxes[chain])
        keep_mask[chain[1:]] = False
    if glyphs.match(NEEDS_NORMALIZATION).any():
        for index in np.flatnonzero(keep_mask).tolist():
            if NEEDS_NORMALIZATION.search(texts[index]):
                chain = chains.get(index, [index])
                word_glyphs = glyphs.take(
                    concatenate_ranges(starts[chain], ends[chain] - starts[chain])
                )
                texts[index] = _normalize_glyphs(word_glyphs, int(fragments.orientations[index]))
    return fragments.select(keep_mask)


def _find_duplicate_glyphs(glyphs: Glyphs) -> Bools:
    """Return which glyphs are painted over an identical previous glyph."""
    is_repeat = (glyphs.codes[1:] == glyphs.codes[:-1]) & ~glyphs.is_ligature_part[1:]
    repeats = np.flatnonzero(is_repeat) + 1
    offsets = np.abs(glyphs.boxes[repeats] - glyphs.boxes[repeats - 1]).max(1)
    is_duplicate = np.zeros(len(glyphs.codes), bool)
    is_duplicate[repeats] = offsets < 0.3 * compute_sizes(glyphs.boxes[repeats]).min(1)
    return is_duplicate


def _infer_orientations(glyphs: Glyphs, starts: Ints, ends: Ints) -> Ints:
    """Return the writing direction of each word. In vertical writing, its glyphs are upright."""
    first_boxes, last_boxes = glyphs.boxes[starts], glyphs.boxes[ends - 1]
    x, y = (compute_centers(last_boxes) - compute_centers(first_boxes)).T
    has_direction = np.hypot(x, y) > 0.7 * compute_sizes(first_boxes).max(1)
    directions = np.round(np.arctan2(y, x) / (np.pi / 2)).astype(int) % 4
    return np.where(has_direction, directions, glyphs.orientations[starts])


def _find_duplicate_words(words: Words) -> Bools:
    """Return which words are painted over an earlier copy of themselves."""
    vocabulary: dict[str, int] = {}
    text_ids = np.array([vocabulary.setdefault(text, len(vocabulary)) for text in words.texts])
    heights = compute_sizes(rotate_each_upright(words.boxes, words.orientations))[:, 1]
    max_offsets = _MAX_OVERPRINT_OFFSET * heights
    x, y = words.boxes[:, :2].T
    # Copies become adjacent when sorted by text, then by clusters of x, then by y.
    order = np.lexsort((x, text_ids))
    starts_column = (np.diff(text_ids[order]) != 0) | (np.diff(x[order]) > max_offsets[order[1:]])
    column_ids = np.cumsum(np.append(0, starts_column))
    order = order[np.lexsort((y[order], column_ids))]
    offsets = np.abs(np.diff(words.boxes[order], axis=0)).max(1)
    starts_group = np.append(True, starts_column | (offsets > max_offsets[order[1:]]))
    is_duplicate = np.ones(len(order), bool)
    is_duplicate[np.minimum.reduceat(order, np.flatnonzero(starts_group))] = False
    return is_duplicate


def _chain_fragments(
    fragments: Words, follows_space: Bools, is_separate: Bools, dividers: Floats
) -> dict[int, list[int]]:
    """Return the left-to-right chains of fragments that form one word, by their first index.

    `is_separate` is whether `find_word_starts` has separated a fragment from the next one.
    """
    boxes = rotate_each_upright(fragments.boxes, fragments.orientations)
    heights = compute_sizes(boxes)[:, 1]
    # Fonts on one baseline have different centers, so y has a lower weight than x.
    weighted_y = 0.4 * compute_centers(boxes)[:, 1]
    tree = cKDTree(np.stack([boxes[:, 0], weighted_y], 1), leafsize=10, balanced_tree=False)
    distances, neighbors = tree.query(np.stack([boxes[:, 2], weighted_y], 1))
    indices = np.arange(len(boxes))
    is_joined = (
        (distances < _MAX_FRAGMENT_GAP * np.minimum(heights, heights[neighbors]))
        & (boxes[neighbors, 0] > boxes[:, 0])
        & (fragments.orientations[neighbors] == fragments.orientations)
        & ~((np.abs(neighbors - indices) == 1) & follows_space[np.maximum(indices, neighbors)])
        & ~((neighbors == indices + 1) & is_separate)
    )
    is_joined[is_joined] = ~find_separated(
        fragments.boxes[is_joined], fragments.boxes[neighbors[is_joined]], dividers
    )
    predecessors = dict(
        zip(neighbors[is_joined].tolist(), indices[is_joined].tolist(), strict=True)
    )
    successors = {left: right for right, left in predecessors.items()}
    chains = {first: [first] for first in successors if first not in predecessors}
    for chain in chains.values():
        while chain[-1] in successors:
            chain.append(successors[chain[-1]])
    return chains


def _normalize_glyphs(glyphs: Glyphs, orientation: int) -> str:
    text = glyphs.text
    starts = np.flatnonzero(np.append(True, ~glyphs.is_ligature_part[1:])).tolist()
    parts = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return normalize_word(parts, rotate_upright(glyphs.boxes[starts], 90 * orientation))
