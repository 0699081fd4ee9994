"""Locate printed text in a raster, at a small fraction of the cost of OCR."""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ...geometry.boxes import (
    Bools,
    Floats,
    Ints,
    compute_sizes,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
)
from .raster import Raster, count_in_boxes

# The resolution that the detector needs, in pixels per point.
DETECTION_SCALE = 1.5
_BLOCK_SIZE = 16
# The difference in brightness between text and its background, from 0 to 255.
_MIN_CONTRAST = 48
# Lengths in points.
_MIN_HEIGHT, _MAX_HEIGHT = 3, 72
_MAX_LETTER_GAP = 4
_CONTEXT_SIZE = 40
# In characters.
_MIN_UNAMBIGUOUS_LENGTH = 10
_MAX_ACCIDENTAL_COUNT = 80


def find_printed_text(raster: Raster) -> tuple[Floats, Floats]:
    """Return the display boxes of the words in a gray `raster`, and their estimated lengths.

    A word is a row of small shapes on a plain background. The text may be horizontal or vertical.
    """
    ink = _binarize(raster.pixels)
    if not ink.any():
        return np.zeros((0, 4)), np.zeros(0)
    runs = _find_runs(ink)
    labels, boxes = _label_components(runs)
    # Large components are table grids, frames and the objects in photographs.
    is_small = compute_sizes(boxes).max(1) < _MAX_HEIGHT * raster.scale
    letters = ink.copy()
    x0, y, x1, _ = runs[~is_small[labels]].T
    letters.flat[concatenate_ranges(y * ink.shape[1] + x0, x1 - x0)] = False
    boxes, counts = _find_words(letters, runs[is_small[labels]], ink, raster.scale)
    if counts.sum() < 0.5 * is_small.sum():
        vertical_boxes, vertical_counts = _find_words(
            letters.T, _find_runs(letters.T), ink.T, raster.scale
        )
        if vertical_counts.sum() > counts.sum():
            boxes, counts = vertical_boxes[:, [1, 0, 3, 2]], vertical_counts
    return raster.convert_to_points(boxes.astype(float)), counts


def _binarize(gray: np.ndarray) -> Bools:
    """Return the pixels that contrast with their local background, which may be light or dark."""
    height, width = gray.shape
    padded = np.pad(gray, ((0, -height % _BLOCK_SIZE), (0, -width % _BLOCK_SIZE)), "edge")
    rows = padded.reshape(-1, _BLOCK_SIZE, padded.shape[1])
    block_shape = (len(rows), -1, _BLOCK_SIZE)
    darkest = ndimage.minimum_filter(rows.min(1).reshape(block_shape).min(2), 2).astype(int)
    lightest = ndimage.maximum_filter(rows.max(1).reshape(block_shape).max(2), 2).astype(int)
    thresholds = (darkest + 2 * lightest) // 3
    samples = rows[:, ::4, ::4].reshape(len(rows), 4, -1, 4).mean((1, 3))
    is_inverted = ndimage.uniform_filter(samples, 5) < np.minimum((darkest + lightest) / 2, 110)
    thresholds[is_inverted] = ((2 * darkest + lightest) // 3)[is_inverted]
    is_flat = lightest - darkest < _MIN_CONTRAST
    thresholds[is_flat], is_inverted[is_flat] = 0, False
    thresholds = np.repeat(thresholds.astype(np.uint8), _BLOCK_SIZE, 1)[:, None]
    ink = (rows < thresholds) ^ np.repeat(is_inverted, _BLOCK_SIZE, 1)[:, None]
    return ink.reshape(padded.shape)[:height, :width]


def _find_runs(mask: Bools) -> Ints:
    """Return the box of each horizontal run of true values, in row-major order."""
    padded = np.zeros((len(mask), mask.shape[1] + 2), bool)
    padded[:, 1:-1] = mask
    y, x = np.divmod(np.flatnonzero(padded.ravel()[1:] != padded.ravel()[:-1]), padded.shape[1])
    return np.stack([x[::2], y[::2], x[1::2], y[::2] + 1]).T


def _label_components(runs: Ints) -> tuple[Ints, Ints]:
    """Return the 8-connected component of each of `runs`, and the box of each component."""
    stride = runs[:, 2].max() + 2
    starts, ends = runs[:, 1] * stride + runs[:, 0], runs[:, 1] * stride + runs[:, 2]
    first = np.searchsorted(ends, starts + stride)
    counts = np.searchsorted(starts, ends + stride, "right") - first
    edges = (
        np.ones(counts.sum()),
        concatenate_ranges(first, counts),
        np.append(0, np.cumsum(counts)),
    )
    labels = connected_components(csr_array(edges, (len(runs), len(runs))), directed=False)[1]
    order = np.argsort(labels, kind="stable")
    return labels, enclose_runs(runs[order], find_run_starts(labels[order]))


def _find_words(letters: Bools, runs: Ints, ink: Bools, scale: float) -> tuple[Ints, Floats]:
    """Return the pixel boxes and the character counts of the horizontal words in `letters`."""
    if not len(runs):
        return runs, np.zeros(0)
    gap = max(1, round(_MAX_LETTER_GAP * scale))
    is_start = np.append(True, (np.diff(runs[:, 1]) > 0) | (runs[1:, 0] > runs[:-1, 2] + gap))
    joined = enclose_runs(runs, np.flatnonzero(is_start)) + np.array([0, 0, gap, 0])
    boxes = _label_components(joined)[1] - (0, 0, gap, 0)
    widths, heights = compute_sizes(boxes).T
    boxes = boxes[(heights >= _MIN_HEIGHT * scale) & (widths >= 1.5 * heights)]
    widths, heights = compute_sizes(boxes).T

    stroke_starts = letters & ~np.roll(letters, 1, axis=1)
    strokes_per_row = count_in_boxes(stroke_starts, boxes) / heights
    ink_counts = count_in_boxes(ink, boxes)
    margins = np.ceil(0.25 * heights).astype(int)
    outer_boxes = (boxes + margins[:, None] * (0, -1, 0, 1)).clip(0)
    margin_density = (count_in_boxes(ink, outer_boxes) - ink_counts) / (2 * margins * widths)
    ink_density = ink_counts / (widths * heights)
    # The rows of a barcode are identical, so its strokes end only at the top and the bottom.
    stroke_ends = count_in_boxes(letters & ~np.roll(letters, 1, axis=0), boxes)
    is_word = (
        (strokes_per_row >= 2.5)
        & (strokes_per_row >= 0.9 * widths / heights)
        & (ink_density > 0.12)
        & (ink_density < 0.75)
        & (margin_density < 0.25 * ink_density)
        & (stroke_ends > 1.3 * ink_counts / heights)
    )
    boxes, counts = boxes[is_word], (1.6 * widths / heights)[is_word]

    if counts.sum() > _MAX_ACCIDENTAL_COUNT:
        return boxes, counts
    # A row of details in a photograph is surrounded by far more ink than is in such rows.
    word_ink = np.zeros_like(letters)
    for x0, y0, x1, y1 in boxes.tolist():
        word_ink[y0:y1, x0:x1] = ink[y0:y1, x0:x1]
    short = np.flatnonzero(counts < _MIN_UNAMBIGUOUS_LENGTH)
    contexts = (boxes[short] + round(_CONTEXT_SIZE * scale) * np.array([-1, -1, 1, 1])).clip(0)
    is_word = np.ones(len(boxes), bool)
    is_word[short] = count_in_boxes(word_ink, contexts) > 0.12 * count_in_boxes(ink, contexts)
    return boxes[is_word], counts[is_word]
