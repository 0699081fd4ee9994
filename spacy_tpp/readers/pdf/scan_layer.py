"""Check the invisible text layer of a searchable scan against the visible page."""

import numpy as np
import regex
from scipy import ndimage

from ...geometry.boxes import Bools, Floats, Ints, compute_sizes, enclose_runs
from ...geometry.overlap import find_overlaps, is_centered_in_any, shrink_boxes
from .glyphs import Glyphs
from .raster import Raster, count_in_boxes, find_true_segments
from .spacing import find_word_starts

_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}\p{M}]")
# Differences in brightness, from 0 to 255.
_MIN_EDGE_CONTRAST = 16
_MAX_REDACTION_BRIGHTNESS = 80
_MIN_REDACTION_LENGTH = 3
# A usable layer has these fractions of its characters on printed text, and in words.
_MIN_ALIGNED_FRACTION = 0.3
_MIN_LEGIBLE_FRACTION = 0.5


def find_matching_glyphs(
    glyphs: Glyphs, background: Raster, printed_boxes: Floats, cover_boxes: Floats
) -> Bools:
    """Return which invisible `glyphs` transcribe text that is visible on the page.

    Args:
        glyphs: The glyphs of the layer.
        background: The page in gray, without its text objects.
        printed_boxes: The words that `find_printed_text` locates in `background`.
        cover_boxes: The paths and annotations that may be painted over the scan.
    """
    starts = find_word_starts(glyphs)
    lengths = np.diff(starts, append=len(glyphs.codes))
    word_boxes = enclose_runs(glyphs.boxes, starts)
    is_alphanumeric = glyphs.match(_ALPHANUMERIC)
    letter_counts = np.add.reduceat(is_alphanumeric.astype(int), starts)

    gray = background.pixels
    x_edges, y_edges = _find_edges(gray, axis=1), _find_edges(gray, axis=0)
    # Letters have edges along both axes. Blank paper, a fill and a rule do not.
    pixel_boxes = background.convert_to_pixels(word_boxes)
    edge_counts = np.minimum(*(count_in_boxes(edges, pixel_boxes) for edges in (x_edges, y_edges)))
    has_ink = edge_counts > 0.15 * letter_counts * compute_sizes(pixel_boxes).min(1)

    is_on_text = np.zeros(len(starts), bool)
    is_on_text[find_overlaps(shrink_boxes(word_boxes, 0.2), printed_boxes)[0]] = True
    is_legible = letter_counts > 0.5 * lengths
    inked_count = lengths[has_ink].sum()
    if (
        lengths[has_ink & is_on_text].sum() <= _MIN_ALIGNED_FRACTION * inked_count
        or lengths[has_ink & is_legible].sum() <= _MIN_LEGIBLE_FRACTION * inked_count
    ):
        return np.zeros(len(glyphs.codes), bool)

    # The positions of single glyphs are approximate, so only a run of blank ones is a redaction.
    centers = background.convert_to_pixels(shrink_boxes(glyphs.boxes, (0.25, 0.3)))
    is_erased = _find_blank_boxes(x_edges | y_edges, centers)
    is_dark = count_in_boxes(gray > _MAX_REDACTION_BRIGHTNESS, centers[is_erased]) == 0
    is_erased[is_erased] = is_dark | is_centered_in_any(glyphs.boxes[is_erased], cover_boxes)
    is_redacted = ndimage.binary_opening(is_erased, np.ones(_MIN_REDACTION_LENGTH))
    is_redacted |= np.repeat(
        np.logical_and.reduceat(is_erased, starts) & (letter_counts > 0), lengths
    )
    return np.repeat(has_ink, lengths) & ~is_redacted


def _find_edges(gray: np.ndarray, axis: int) -> Bools:
    """Return the pixels that contrast with their predecessor along `axis`."""
    previous = np.roll(gray, 1, axis)
    return np.maximum(gray, previous) - np.minimum(gray, previous) >= _MIN_EDGE_CONTRAST


def _find_blank_boxes(edges: Bools, pixel_boxes: Ints) -> Bools:
    """Return which of `pixel_boxes` contain no true value of `edges`."""
    is_blank = np.ones(len(pixel_boxes), bool)
    # The middle row decides most boxes, so few need a full count.
    nonempty = np.flatnonzero(compute_sizes(pixel_boxes).min(1) > 0)
    x0, y0, x1, y1 = pixel_boxes[nonempty].T
    is_blank[nonempty] = ~find_true_segments(edges, x0, (y0 + y1) // 2, x1 - x0, axis=1)
    is_blank[is_blank] = count_in_boxes(edges, pixel_boxes[is_blank]) == 0
    return is_blank
