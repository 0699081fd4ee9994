"""Determine which text changes the appearance of a page.

Cheap tests on the page objects select the candidates: text that may be covered, clipped, switched
off or of its background's color. Only these are rendered, and compared with the page without text.
"""

from dataclasses import dataclass, replace

import numpy as np
import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from ...geometry.boxes import Bools, Floats, Ints, compute_sizes
from ...geometry.overlap import find_overlaps, shrink_boxes
from .document import Viewport
from .glyphs import Glyphs
from .objects import Shapes, TextObjects
from .raster import Raster, count_in_boxes, find_true_segments, render_region

_RENDER_SCALE = 2.0
# Differences between color channels, from 0 to 255.
_MIN_VISIBLE_DIFFERENCE = 12
_SIMILAR_COLOR_DIFFERENCE = 64
_MIN_FONT_SIZE = 1.2
_MIN_OUTLINE_SIZE = 0.1
_MAX_RENDER_PASSES = 6
_MAX_PAIR_COUNT = 20_000_000
# The strokes of punctuation and of ideographs need not span the glyph's box.
_SOLID_CHARACTER = regex.compile(r"(?=[\x00-\u2e7f])[\p{L}\p{N}]")
# The rows of a glyph that are tested, as fractions of its height.
_SAMPLE_POSITIONS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_SAMPLE_BATCH_SIZE = 256
# Rasters are compared in bands of this many rows, which fit in the processor cache.
_BAND_HEIGHT = 32
_FILL_MODES = (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
_UNPAINTED_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


@dataclass
class Visibility:
    """The result of rendering the candidates. The arrays have one value per text object.

    Attributes:
        is_unpainted: Whether the object paints nothing, because of its mode or zero opacity.
        is_hidden: Whether no part of the object is visible.
        pass_indices: The index into `changes` of a candidate, or -1 for any other object.
        changes: For each render pass, the pixels that its text changes.
        background: The region of the candidates, without text.
    """

    texts: TextObjects
    shapes: Shapes
    is_unpainted: Bools
    is_hidden: Bools
    pass_indices: Ints
    changes: list[Bools]
    background: Raster | None = None

    def find_visible_glyphs(self, glyphs: Glyphs, ink_boxes: Floats) -> Bools:
        """Return which `glyphs` of candidate objects are legible, given their outlines' boxes."""
        assert self.background is not None
        pixel_boxes = self.background.convert_to_pixels(shrink_boxes(ink_boxes, (0.1, 0.05)))
        counts = np.zeros((2, len(ink_boxes)), int)
        for pass_index, changed in enumerate(self.changes):
            members = self.pass_indices[glyphs.object_indices] == pass_index
            counts[:, members] = _sample_boxes(changed, pixel_boxes[members])
        row_counts, column_counts = counts
        is_visible = np.where(glyphs.match(_SOLID_CHARACTER), counts.min(0) >= 3, row_counts >= 1)
        # A clipping edge that cuts along a word takes more from some of its letters than others.
        word_ids = np.cumsum(glyphs.follows_space)
        is_in_legible_word = np.bincount(word_ids, is_visible - 0.5)[word_ids] >= 0
        is_visible |= is_in_legible_word & (row_counts >= 1) & (column_counts >= 3)

        # A glyph has no outline if its font is neither embedded nor installed.
        lacks_outline = compute_sizes(ink_boxes).min(1) < _MIN_OUTLINE_SIZE
        if lacks_outline.any():
            is_visible[lacks_outline] = self._estimate_visibility(glyphs.select(lacks_outline))
        return is_visible

    def _estimate_visibility(self, glyphs: Glyphs) -> Bools:
        """Return which glyphs contrast with the background and lie under no opaque shape."""
        assert self.background is not None
        centers = shrink_boxes(glyphs.boxes, 0.5)
        x, y = (self.background.convert_to_pixels(centers)[:, 2:] - 1).clip(0).T
        differences = self.background.pixels[y, x] - self.texts.colors[glyphs.object_indices, :3]
        is_visible = np.abs(differences).max(1) >= _MIN_VISIBLE_DIFFERENCE
        indices, shape_indices = find_overlaps(centers, self.shapes.boxes)
        text_order = self.texts.paint_order[glyphs.object_indices[indices]]
        is_opaque_rectangle = (self.shapes.colors[:, 3] == 255) & (self.shapes.segment_counts == 5)
        is_cover = is_opaque_rectangle[shape_indices] & self.shapes.has_known_color[shape_indices]
        is_visible[indices[is_cover & (self.shapes.paint_order[shape_indices] > text_order)]] = (
            False
        )
        return is_visible


def _sample_boxes(mask: Bools, pixel_boxes: Ints) -> Ints:
    """Count the sampled rows and the sampled columns of each box that have a true value."""
    counts = np.zeros((2, len(pixel_boxes)), int)
    nonempty = np.flatnonzero(compute_sizes(pixel_boxes).min(1) > 0)
    for start in range(0, len(nonempty), _SAMPLE_BATCH_SIZE):
        batch = nonempty[start : start + _SAMPLE_BATCH_SIZE]
        x0, y0, x1, y1 = np.repeat(pixel_boxes[batch], len(_SAMPLE_POSITIONS), axis=0).T
        positions = np.tile(_SAMPLE_POSITIONS, len(batch))
        widths, heights = x1 - x0, y1 - y0
        rows = find_true_segments(mask, x0, y0 + (positions * heights).astype(int), widths, 1)
        columns = find_true_segments(mask, x0 + (positions * widths).astype(int), y0, heights, 0)
        counts[:, batch] = np.reshape([rows, columns], (2, len(batch), -1)).sum(2)
    return counts


def measure_visibility(
    page: pdfium.PdfPage,
    viewport: Viewport,
    texts: TextObjects,
    shapes: Shapes,
    annotation_boxes: Floats,
    *,
    has_optional_content: bool,
) -> Visibility:
    """Test the active objects in `texts`. `annotation_boxes` are painted after all objects."""
    is_filled = texts.render_modes == raw.FPDF_TEXTRENDERMODE_FILL
    is_unpainted = np.isin(texts.render_modes, _UNPAINTED_MODES, kind="sort")
    is_unpainted |= is_filled & (texts.colors[:, 3] == 0)
    is_hidden = is_unpainted | _find_microscopic_text(texts, viewport)
    is_candidate = texts.is_active & ~is_hidden
    # On a page with very many objects, rendering is cheaper than comparing their boxes.
    if not has_optional_content and len(texts.boxes) * len(shapes.boxes) < _MAX_PAIR_COUNT:
        is_candidate &= _find_candidates(texts, shapes, annotation_boxes)
    visibility = Visibility(texts, shapes, is_unpainted, is_hidden, np.full(len(is_hidden), -1), [])
    if is_candidate.any():
        _render_candidates(page, viewport, visibility, is_candidate, np.zeros_like(is_candidate))
    return visibility


def measure_against_text(
    page: pdfium.PdfPage,
    viewport: Viewport,
    visibility: Visibility,
    is_candidate: Bools,
    is_background: Bools,
) -> Visibility:
    """Test the `is_candidate` objects again, with the `is_background` text objects rendered too."""
    result = replace(
        visibility,
        is_hidden=visibility.is_hidden.copy(),
        pass_indices=np.full(len(is_candidate), -1),
        changes=[],
    )
    _render_candidates(page, viewport, result, is_candidate, is_background)
    return result


def _render_candidates(
    page: pdfium.PdfPage,
    viewport: Viewport,
    visibility: Visibility,
    is_candidate: Bools,
    is_background: Bools,
) -> None:
    """Store in `visibility` the pixels that the candidates change, and which ones change none."""
    texts, is_hidden = visibility.texts, visibility.is_hidden
    boxes = texts.boxes[is_candidate]
    with texts.activate_only(is_background):
        background = visibility.background = render_region(page, viewport, boxes, _RENDER_SCALE)
    visibility.pass_indices[is_candidate] = _assign_passes(background, boxes)
    for pass_index in range(visibility.pass_indices.max() + 1):
        members = visibility.pass_indices == pass_index
        with texts.activate_only(members | is_background):
            pixels = render_region(page, viewport, boxes, _RENDER_SCALE).pixels
        changed = _find_changed_pixels(pixels, background.pixels)
        visibility.changes.append(changed)
        pixel_boxes = background.convert_to_pixels(texts.boxes[members])
        is_hidden[members] = count_in_boxes(changed, pixel_boxes) == 0
    is_hidden[is_candidate & texts.lacks_outlines] = False


def _find_microscopic_text(texts: TextObjects, viewport: Viewport) -> Bools:
    is_small = texts.font_sizes < min(_MIN_FONT_SIZE, max(viewport.size) / 500)
    if not is_small.any():
        return texts.is_collapsed
    # The glyphs of a Type 3 font can be many times larger than its font size.
    is_oversized = is_small & (
        compute_sizes(texts.boxes).min(1) > 3 * texts.font_sizes + _MIN_FONT_SIZE
    )
    is_oversized &= np.abs((texts.angles + 45) % 90 - 45) < 1
    return texts.is_collapsed | (is_small & ~np.isin(texts.fonts, texts.fonts[is_oversized]))


def _find_changed_pixels(first: np.ndarray, second: np.ndarray) -> Bools:
    changed = np.zeros(first.shape[:2], bool)
    for start in range(0, len(changed), _BAND_HEIGHT):
        band = slice(start, start + _BAND_HEIGHT)
        difference = np.maximum(first[band], second[band])
        difference -= np.minimum(first[band], second[band])
        channel_indices = np.flatnonzero(difference >= _MIN_VISIBLE_DIFFERENCE)
        changed[band].reshape(-1)[channel_indices // 3] = True
    return changed


def _find_candidates(texts: TextObjects, shapes: Shapes, annotation_boxes: Floats) -> Bools:
    """Return which text objects may be invisible. The others are certainly visible."""
    is_candidate = texts.has_effects | ~np.isin(texts.render_modes, _FILL_MODES, kind="sort")
    is_candidate |= texts.colors[:, :3].min(1) > 255 - _SIMILAR_COLOR_DIFFERENCE
    inner_boxes = shrink_boxes(texts.boxes, (0, 0.25))
    is_candidate[find_overlaps(inner_boxes, annotation_boxes)[0]] = True
    text_indices, shape_indices = find_overlaps(inner_boxes, shapes.boxes)
    color_differences = texts.colors[text_indices, :3] - shapes.colors[shape_indices, :3]
    may_hide = (
        (shapes.paint_order[shape_indices] > texts.paint_order[text_indices])
        | ~shapes.has_known_color[shape_indices]
        | (np.abs(color_differences).max(1) < _SIMILAR_COLOR_DIFFERENCE)
    )
    is_candidate[text_indices[may_hide]] = True
    return is_candidate


def _assign_passes(raster: Raster, boxes: Floats) -> Ints:
    """Assign overlapping boxes to different render passes, so that each change has one cause."""
    occupied = np.zeros((_MAX_RENDER_PASSES, *raster.pixels.shape[:2]), bool)
    pass_indices = []
    for x0, y0, x1, y1 in raster.convert_to_pixels(shrink_boxes(boxes, 0.2)).tolist():
        pass_index = 0
        while pass_index < _MAX_RENDER_PASSES - 1 and occupied[pass_index, y0:y1, x0:x1].any():
            pass_index += 1
        occupied[pass_index, y0:y1, x0:x1] = True
        pass_indices.append(pass_index)
    return np.array(pass_indices)
