"""Sort the glyphs of lines with right-to-left text by position.

Their paint order is unreliable: producers differ, and pdfium reverses only some runs.
"""

import numpy as np
import regex
from scipy.spatial import KDTree

from ...geometry.boxes import (
    Bools,
    Floats,
    Ints,
    compute_centers,
    compute_sizes,
    enclose_runs,
    rotate_each_upright,
)
from ...geometry.lines import RIGHT_TO_LEFT, infer_lines
from .glyphs import COMBINING_MARK, Glyphs

# The minimum width of a space in font heights, with and without whitespace next to the glyph.
_MIN_MARKED_SPACE = 0.15
_MIN_UNMARKED_SPACE = 0.3
_BRACKET = regex.compile(r"[()\[\]{}]")
_TO_OPENING, _TO_CLOSING = str.maketrans(")]}", "([{"), str.maketrans("([{", ")]}")
_BRACKET_CONTEXT_LENGTH = 20


def sort_visually(glyphs: Glyphs) -> Glyphs:
    """Sort each line with right-to-left text from left to right, with marks after their base."""
    is_right_to_left, is_mark = glyphs.match(RIGHT_TO_LEFT), glyphs.match(COMBINING_MARK)
    is_base = ~is_mark & ~glyphs.is_ligature_part
    if not (is_right_to_left & is_base).any():
        return glyphs
    upright_boxes = rotate_each_upright(glyphs.boxes, glyphs.orientations)
    base_centers = compute_centers(upright_boxes[is_base])
    line_ids = infer_lines(upright_boxes[is_base])
    # A character belongs to the preceding base, but a mark on a sorted line to the nearest one.
    base_indices = (np.cumsum(is_base) - 1).clip(0)
    needs_sorting = np.isin(line_ids, line_ids[base_indices[is_right_to_left & is_base]])
    marks = np.flatnonzero(is_mark & ~glyphs.is_ligature_part)
    nearest = KDTree(base_centers).query(compute_centers(upright_boxes[marks]))[1]
    base_indices[marks] = np.where(needs_sorting[nearest], nearest, base_indices[marks])

    _, line_starts, line_indices = np.unique(line_ids, return_index=True, return_inverse=True)
    ranks = np.where(needs_sorting, line_starts[line_indices], np.arange(len(base_centers)))
    order = np.lexsort((~is_base, base_indices, base_centers[base_indices, 0], ranks[base_indices]))
    result = glyphs.take(order)
    cluster_starts, is_moved = np.flatnonzero(is_base[order]), needs_sorting[base_indices[order]]

    cluster_boxes = enclose_runs(result.boxes, cluster_starts)
    adjoins_space = glyphs.follows_space | np.append(glyphs.follows_space[1:], False)
    follows_space = np.zeros(len(order), bool)
    follows_space[cluster_starts] = _find_spaces(
        cluster_boxes,
        result.orientations[cluster_starts],
        adjoins_space[order[cluster_starts]],
        glyphs.space_boxes,
    )
    follows_space[cluster_starts[1:]] |= np.diff(line_ids[base_indices[order[cluster_starts]]]) != 0
    boxes = np.repeat(cluster_boxes, np.diff(cluster_starts, append=len(order)), axis=0)
    follows_moved = np.append(True, is_moved[:-1])
    result = result._replace(
        boxes=np.where(is_moved[:, None], boxes, result.boxes),
        follows_space=np.where(is_moved, follows_space, result.follows_space | follows_moved),
        is_ligature_part=np.where(is_moved, ~is_base[order], result.is_ligature_part),
    )
    _correct_brackets(result, is_moved)
    return result


def _find_spaces(
    boxes: Floats, orientations: Ints, adjoins_space: Bools, space_boxes: Floats
) -> Bools:
    """Return whether a space precedes each of `boxes`, which are in visual order."""
    upright_boxes = rotate_each_upright(boxes, orientations)
    gaps, heights = upright_boxes[1:, 0] - upright_boxes[:-1, 2], compute_sizes(upright_boxes)[:, 1]
    heights = np.maximum(heights[1:], heights[:-1])
    if not len(space_boxes):
        return np.append(True, gaps > _MIN_MARKED_SPACE * heights)
    # The space nearest to two adjacent glyphs must lie between their centers, on their line.
    centers = compute_centers(boxes)
    nearest = KDTree(compute_centers(space_boxes)).query((centers[1:] + centers[:-1]) / 2)[1]
    space_x, space_y = compute_centers(
        rotate_each_upright(space_boxes[nearest], orientations[1:])
    ).T
    x, y = compute_centers(upright_boxes).T
    is_painted = (x[:-1] < space_x) & (space_x < x[1:]) & (np.abs(space_y - y[1:]) < 0.5 * heights)
    is_marked = adjoins_space[1:] | adjoins_space[:-1]
    is_wide = gaps > np.where(is_marked, _MIN_MARKED_SPACE, _MIN_UNMARKED_SPACE) * heights
    return np.append(True, is_painted | is_wide)


def _correct_brackets(glyphs: Glyphs, is_moved: Bools) -> None:
    """Set each bracket to opening or closing from its position in its word, in place.

    Both the producer and pdfium may have mirrored it.
    """
    boundaries = np.append(np.flatnonzero(glyphs.follows_space), len(is_moved))
    for index in np.flatnonzero(is_moved & glyphs.match(_BRACKET)).tolist():
        word_index = np.searchsorted(boundaries, index, "right")
        start = max(boundaries[word_index - 1], index - _BRACKET_CONTEXT_LENGTH)
        end = min(boundaries[word_index], index + _BRACKET_CONTEXT_LENGTH)
        left = "".join(map(chr, glyphs.codes[start:index]))
        right = "".join(map(chr, glyphs.codes[index + 1 : end]))
        has_left_text, has_right_text = any(map(str.isalnum, left)), any(map(str.isalnum, right))
        if has_left_text != has_right_text:
            is_opening = has_left_text if RIGHT_TO_LEFT.search(left + right) else has_right_text
            table = _TO_OPENING if is_opening else _TO_CLOSING
            glyphs.codes[index] = ord(chr(glyphs.codes[index]).translate(table))
