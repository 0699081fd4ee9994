"""Detect the text objects that form a watermark."""

import numpy as np

from ...geometry.boxes import Bools, Floats, compute_sizes
from ...geometry.overlap import find_overlaps, is_centered_in, shrink_boxes
from .document import Viewport
from .objects import TextObjects

_MIN_SLANT_DEGREES = 10
# The mean of the color channels on white paper, from 0 to 255.
_MIN_LIGHTNESS = 140
_MIN_LARGE_SIZE = 28
_MIN_TILE_COUNT = 4
_MIN_TRAIT_COUNT = 3


def find_watermarks(texts: TextObjects, viewport: Viewport) -> Bools:
    """Return which objects are tagged as a watermark, or look like one.

    Objects of one angle, size and color look like a watermark if they have three of five traits:
    they are slanted, light, large, tiled, or lie across other content. Slanted column headers,
    gray labels and titles have at most two.
    """
    is_slanted = np.abs((texts.angles + 45) % 90 - 45) >= _MIN_SLANT_DEGREES
    lightness = 255 - (255 - texts.colors[:, :3].mean(1)) * texts.colors[:, 3] / 255
    # Opaque white is the color of ordinary text on a dark background.
    is_light = (lightness >= _MIN_LIGHTNESS) & (texts.colors.min(1) < 250)
    # Tags are read only on pages that have a watermark tag. pdfium does not report which subtype
    # an object has, so the position tells a watermark from a header or a footer.
    page_boxes = np.array([viewport.page_box], float)
    is_watermark = texts.is_artifact.copy()
    if is_watermark.any():
        is_watermark &= is_centered_in(texts.boxes, shrink_boxes(page_boxes, 0.1)[0])
    candidates = np.flatnonzero((is_slanted | is_light) & (texts.colors[:, 3] > 0))
    if not len(candidates):
        return is_watermark

    styles = np.column_stack([texts.angles, texts.font_sizes, lightness])[candidates].round()
    style_ids = np.full(len(is_watermark), -1)
    style_ids[candidates] = np.unique(styles, axis=0, return_inverse=True)[1]
    indices, others = find_overlaps(texts.boxes[candidates], shrink_boxes(texts.boxes, 0.4))
    indices = candidates[indices]
    # A shadow or an outline repeats its text in the same size.
    is_other_text = (is_slanted[indices] & ~is_slanted[others]) | (
        np.abs(texts.font_sizes[indices] - texts.font_sizes[others]) > 0.5
    )
    crossing_styles = set(style_ids[indices[is_other_text]].tolist())
    body_sizes = texts.font_sizes[style_ids < 0]
    large_size = max(_MIN_LARGE_SIZE, 2.5 * np.median(body_sizes) if len(body_sizes) else 0)
    page_center = shrink_boxes(page_boxes, 0.35)[0]

    order = candidates[np.argsort(style_ids[candidates], kind="stable")]
    for members in np.split(order, np.flatnonzero(np.diff(style_ids[order])) + 1):
        first, boxes = members[0], texts.boxes[members]
        is_large = texts.font_sizes[first] >= large_size
        traits = (
            is_slanted[first],
            is_light[first],
            is_large,
            _is_tiled(boxes, viewport),
            style_ids[first] in crossing_styles
            or (is_large and is_centered_in(boxes, page_center).any()),
        )
        is_watermark[members] |= sum(map(bool, traits)) >= _MIN_TRAIT_COUNT
    return is_watermark


def _is_tiled(boxes: Floats, viewport: Viewport) -> bool:
    """Return whether `boxes` are copies of one box that are spread over the page."""
    if len(boxes) < _MIN_TILE_COUNT:
        return False
    is_copy = np.abs(compute_sizes(boxes) - np.median(compute_sizes(boxes), axis=0)).max(1) < 0.5
    extent = boxes[:, 2:].max(0) - boxes[:, :2].min(0)
    return bool(is_copy.mean() > 0.9 and (extent > 0.4 * np.array(viewport.size)).all())
