"""Groups words into lines and sorts each line's words into logical order."""

from collections.abc import Hashable, Sequence
from itertools import groupby, pairwise

import numpy as np
import regex

from .boxes import (
    Bools,
    Floats,
    Ints,
    compute_centers,
    compute_median_height,
    compute_sizes,
    enclose_runs,
    find_run_starts,
    rotate_each_upright,
)
from .segments import find_separated

RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LETTER = regex.compile(r"\p{L}")

# Gaps between words, in word heights. A line that the input provides may span wider gaps than an
# inferred one.
_MAX_JOIN_GAP = 0.85
_MIN_SPLIT_GAP = 1.5
_MAX_SKEW_DEGREES = 30
_NEIGHBOR_COUNT = 6


def encode_line_ids(ids: Sequence[Hashable]) -> Ints:
    """Map arbitrary line ids to integers from 0, and None to -1."""
    codes: dict[Hashable, int] = {}
    return np.array([-1 if key is None else codes.setdefault(key, len(codes)) for key in ids], int)


def infer_rotated_lines(boxes: Floats, rotations: Ints) -> Ints:
    """Return a line id for each word, given its clockwise rotation in multiples of 90 degrees."""
    line_ids = np.zeros(len(boxes), int)
    boxes = rotate_each_upright(boxes, rotations)
    for rotation in set(rotations.tolist()):
        members = rotations == rotation
        line_ids[members] = line_ids.max() + 1 + infer_lines(boxes[members])
    return line_ids


def infer_lines(boxes: Floats) -> Ints:
    """Return a line id for each upright word box, by greedily joining horizontal neighbors."""
    word_count = len(boxes)
    # Sorting makes the tie-breaking independent of the input order.
    order = np.lexsort(boxes.T[::-1])
    boxes = boxes[order]
    x0, y0, x1, y1 = boxes.T
    center_x, center_y = compute_centers(boxes).T
    heights = y1 - y0

    # Doubling y keeps words of the adjacent rows out of the nearest neighbors.
    left, right = _find_neighbors(np.stack([x1, 2 * center_y], 1), np.stack([x0, 2 * center_y], 1))
    gaps = x0[right] - x1[left]
    y_overlaps = np.minimum(y1[left], y1[right]) - np.maximum(y0[left], y0[right])
    min_heights = np.minimum(heights[left], heights[right])
    max_heights = np.maximum(heights[left], heights[right])
    max_gaps = _MAX_JOIN_GAP * np.clip(compute_median_height(boxes), max_heights, 2 * max_heights)
    is_candidate = (
        (right > left)
        & (center_x[right] > center_x[left])
        & (y_overlaps >= 0.5 * min_heights)
        & (gaps <= max_gaps)
        & (gaps >= -max_heights)
    )
    costs = np.abs(gaps) + 2 * np.abs(center_y[right] - center_y[left])
    candidates = np.flatnonzero(is_candidate)[np.argsort(costs[is_candidate], kind="stable")]

    predecessors = [-1] * word_count
    has_successor = [False] * word_count
    for word, successor in zip(left[candidates].tolist(), right[candidates].tolist(), strict=True):
        if not has_successor[word] and predecessors[successor] < 0:
            predecessors[successor] = word
            has_successor[word] = True
    line_ids = list(range(word_count))
    for word, predecessor in enumerate(predecessors):
        if predecessor >= 0:
            line_ids[word] = line_ids[predecessor]
    return np.array(line_ids)[np.argsort(order)]


def _find_neighbors(queries: Floats, points: Floats) -> tuple[Ints, Ints]:
    """Return the query index and point index of each query's `_NEIGHBOR_COUNT` nearest points."""
    # Every `spacy.blank` call imports this module, and importing SciPy takes 0.3 seconds.
    from scipy.spatial import cKDTree

    # A k-d tree cannot split identical points, so surplus copies would make queries linear.
    order = np.lexsort(points.T)
    is_surplus = (points[order[_NEIGHBOR_COUNT:]] == points[order[:-_NEIGHBOR_COUNT]]).all(1)
    point_indices = np.delete(np.arange(len(points)), order[_NEIGHBOR_COUNT:][is_surplus])
    count = min(_NEIGHBOR_COUNT, len(point_indices))
    # `eps` ends the search early among points at almost the same distance.
    _, neighbors = cKDTree(points[point_indices]).query(queries, k=count, eps=1e-6)
    return np.repeat(np.arange(len(queries)), count), point_indices[neighbors.reshape(-1)]


def estimate_skew(boxes: Floats, lines: Ints) -> float:
    """Return the clockwise skew in degrees: the median angle of the lines, weighted by length.

    Args:
        boxes: The token boxes, rotated upright to within 45 degrees.
        lines: The line id of each box.
    """
    centers = compute_centers(boxes)
    order = np.lexsort((centers[:, 1], centers[:, 0], lines))
    start_indices = find_run_starts(lines[order])
    last_indices = np.append(start_indices[1:], len(order)) - 1
    x_extents, y_extents = (centers[order[last_indices]] - centers[order[start_indices]]).T
    angles = np.degrees(np.arctan2(y_extents, x_extents))
    is_usable = (x_extents > 3 * compute_median_height(boxes)) & (
        np.abs(angles) < _MAX_SKEW_DEGREES
    )
    if is_usable.sum() < 2:
        return 0.0
    angles, weights = angles[is_usable], x_extents[is_usable]
    angle_order = np.argsort(angles)
    cumulative_weights = np.cumsum(weights[angle_order])
    median_index = np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)
    return round(float(angles[angle_order[median_index]]), 2)


def sort_words(
    texts: Sequence[str],
    boxes: Floats,
    lines: Ints,
    *,
    is_inferred: Bools,
    split_lines: bool,
    rotations: Ints | None = None,
    ruling_lines: Floats | None = None,
) -> tuple[Ints, Ints]:
    """Sort words by line, and into logical order within a line.

    The lines are ordered by the position of their earliest word in the input.

    Args:
        texts: The text of each word.
        boxes: The upright box of each word.
        lines: The line id of each word.
        is_inferred: Whether each word's line comes from `infer_lines`, and so is horizontal.
        split_lines: Whether to split lines at wide gaps, which keeps columns separate.
        rotations: The clockwise rotation of each word, in multiples of 90 degrees.
        ruling_lines: The segments, upright like `boxes`, at which `split_lines` also splits.

    Returns:
        The word indices in their new order, and the line index, from 0, of each of those words.
    """
    page_boxes = boxes
    if rotations is not None:
        boxes = rotate_each_upright(boxes, rotations)
    centers = compute_centers(boxes)
    order = np.argsort(lines, kind="stable")
    x_extents, y_extents = compute_sizes(
        enclose_runs(np.tile(centers, 2)[order], find_run_starts(lines[order]))
    ).T
    _, line_indices = np.unique(lines, return_inverse=True)
    is_vertical = (y_extents > x_extents)[line_indices] & ~is_inferred
    # Boxes do not show whether a vertical line runs up or down, so it keeps its input order.
    order = np.lexsort((np.where(is_vertical, np.arange(len(lines)), centers[:, 0]), lines))
    is_line_start: Bools = np.append(True, lines[order][1:] != lines[order][:-1])
    if split_lines:
        left, right = order[:-1], order[1:]
        widths, heights = compute_sizes(boxes).T
        text_heights = np.where(is_vertical, widths, heights)
        max_heights = np.maximum(text_heights[left], text_heights[right])
        max_gaps = _MIN_SPLIT_GAP * np.clip(
            compute_median_height(boxes), max_heights, 2 * max_heights
        )
        gaps = np.maximum(boxes[right, :2] - boxes[left, 2:], boxes[left, :2] - boxes[right, 2:])
        is_line_start[1:] |= gaps.max(1) > max_gaps
        if ruling_lines is not None:
            pairs = np.flatnonzero(~is_line_start[1:])
            is_line_start[pairs + 1] = find_separated(
                page_boxes[left[pairs]], page_boxes[right[pairs]], ruling_lines
            )
    line_starts = np.flatnonzero(is_line_start)
    if has_right_to_left("".join(texts)):
        # `np.split` returns views, so this reorders `order` in place.
        for words in np.split(order, line_starts[1:]):
            if not is_vertical[words[0]]:
                words[:] = words[_compute_logical_order([texts[word] for word in words])]
    earliest_words = np.minimum.reduceat(order, line_starts)[np.cumsum(is_line_start) - 1]
    line_order = np.argsort(earliest_words, kind="stable")
    return order[line_order], np.cumsum(is_line_start[line_order]) - 1


def has_right_to_left(text: str) -> bool:
    """Return whether `text` contains a right-to-left character."""
    return not text.isascii() and RIGHT_TO_LEFT.search(text) is not None


def is_right_to_left(texts: Sequence[str]) -> bool:
    """Return whether at least half of the words that contain letters are right-to-left."""
    if not has_right_to_left("".join(texts)):
        return False
    words = [text for text in texts if _LETTER.search(text)]
    return 2 * sum(map(has_right_to_left, words)) >= len(words)


def _compute_logical_order(texts: list[str]) -> list[int]:
    """Return the logical order of a line's words, which are given from left to right."""
    is_line_right_to_left = is_right_to_left(texts)
    indices = list(range(len(texts)))
    if is_line_right_to_left:
        indices.reverse()
    letter_positions = [
        position for position, index in enumerate(indices) if _LETTER.search(texts[index])
    ]
    # A run of words against the line's direction is reversed. Numbers and punctuation between two
    # words of such a run belong to it.
    is_opposite = [False] * len(texts)
    for position in letter_positions:
        is_opposite[position] = has_right_to_left(texts[indices[position]]) != is_line_right_to_left
    for start, end in pairwise(letter_positions):
        if is_opposite[start] and is_opposite[end]:
            is_opposite[start:end] = [True] * (end - start)
    order: list[int] = []
    for is_reversed, run in groupby(range(len(texts)), key=lambda position: is_opposite[position]):
        run_indices = [indices[position] for position in run]
        order += reversed(run_indices) if is_reversed else run_indices
    return order
