"""Join the characters of comb fields, which have one cell for each character."""

from itertools import pairwise

import numpy as np

from ...geometry.boxes import (
    Bools,
    Floats,
    compute_centers,
    compute_sizes,
    enclose_boxes,
    rotate_upright,
)
from ...geometry.overlap import find_overlaps
from .words import CHECKED, UNCHECKED, Words

# In font heights. The rules of a table are longer, because they span several rows.
_MAX_DIVIDER_LENGTH = 3.0
_MAX_CELL_WIDTH = 2.6
# In cell widths. A longer step is a space between groups, or an empty cell.
_MAX_STEP_IN_WORD = 1.2
_MAX_STEP = 2.6


def join_combs(words: Words, segments: Floats, orientation: int) -> tuple[Words, Bools]:
    """Return `words` with one element for each comb, and which `segments` divide its cells."""
    is_divider = np.zeros(len(segments), bool)
    indices = np.flatnonzero([len(text) == 1 for text in words.texts])
    if len(indices) < 2 or not len(segments):
        return words, is_divider
    indices = indices[
        [words.texts[index] not in (CHECKED, UNCHECKED) for index in indices.tolist()]
    ]
    boxes = rotate_upright(words.boxes[indices], 90 * orientation)
    segments = rotate_upright(segments, 90 * orientation)
    heights, centers = compute_sizes(boxes)[:, 1], compute_centers(boxes)

    # Some combs have only short ticks on their bottom line.
    search_offsets = heights[:, None] * (-_MAX_CELL_WIDTH * 0.8, -0.3, _MAX_CELL_WIDTH * 0.8, 0.9)
    rows, columns = find_overlaps(np.tile(centers, 2) + search_offsets, segments)
    widths, lengths = compute_sizes(segments[columns]).T
    is_short = (widths < lengths) & (lengths < _MAX_DIVIDER_LENGTH * heights[rows])
    rows, columns = rows[is_short], columns[is_short]
    if not len(rows):
        return words, is_divider
    offsets = segments[columns, 0] - centers[rows, 0]
    left_margins, right_margins = np.full((2, len(indices)), np.inf)
    np.minimum.at(left_margins, rows[offsets < 0], -offsets[offsets < 0])
    np.minimum.at(right_margins, rows[offsets > 0], offsets[offsets > 0])
    # The first and the last cell may be open on one side.
    cell_widths = left_margins + right_margins
    is_open = np.isinf(cell_widths)
    cell_widths[is_open] = 2 * np.minimum(left_margins, right_margins)[is_open]

    cells = np.flatnonzero(cell_widths < _MAX_CELL_WIDTH * heights)
    cells = cells[np.argsort(centers[cells, 1])]
    row_ids = np.cumsum(np.diff(centers[cells, 1], prepend=0) > 0.3 * heights[cells])
    cells = cells[np.lexsort((centers[cells, 0], row_ids))]
    steps = np.diff(centers[cells, 0]) / np.maximum(cell_widths[cells[1:]], cell_widths[cells[:-1]])
    is_end = (np.diff(row_ids) != 0) | (steps > _MAX_STEP) | (steps < 0.6)

    texts, word_boxes, keep_mask = (
        words.texts.copy(),
        words.boxes.copy(),
        np.ones(len(words.texts), bool),
    )
    for start, end in pairwise([0, *(np.flatnonzero(is_end) + 1).tolist(), len(cells)]):
        members, is_space = indices[cells[start:end]], steps[start : end - 1] > _MAX_STEP_IN_WORD
        characters = [texts[index] for index in members]
        if is_space.all() or sum(map(str.isalnum, characters)) < 2:
            continue
        spaces = [" " if flag else "" for flag in is_space] + [""]
        texts[members[0]] = "".join(map(str.__add__, characters, spaces))
        word_boxes[members[0]] = enclose_boxes(word_boxes[members])
        keep_mask[members[1:]] = False
        first, last = cells[start], cells[end - 1]
        x = segments[columns, 0]
        is_inner = (x > centers[first, 0]) & (x < centers[last, 0])
        is_divider[
            columns[is_inner & (np.abs(centers[rows, 1] - centers[first, 1]) < heights[first])]
        ] = True
    return words._replace(texts=texts, boxes=word_boxes).select(keep_mask), is_divider
