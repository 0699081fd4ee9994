"""Decide which part of a PDF page needs OCR, and merge the result with the text layer."""

from typing import NamedTuple

import numpy as np
import regex
from PIL import Image
from rapidfuzz.fuzz import partial_ratio

from ...geometry.boxes import Bools, Floats, compute_sizes
from ...geometry.overlap import find_overlaps, is_centered_in, is_centered_in_any, shrink_boxes
from ..scans import recognition
from .annotations import Annotations
from .graphics import Graphics
from .printed_text import DETECTION_SCALE, find_printed_text
from .raster import Raster, render_region
from .text_layer import PageContent, TextLayer
from .words import Words

_OCR_SCALE = 200 / 72
_UNMAPPED_CHARACTER = regex.compile(r"[\p{Co}\ufffd]")
# Logos lie within this fraction of the page's height from its top or bottom.
_HEADER_HEIGHT = 0.2
# Scanners and archives add names and numbers within this fraction of the page from its edges.
_MARGIN = 0.12
# Fractions of the page's area.
_MAX_LOGO_AREA = 0.06
_MIN_SCAN_AREA = 0.5
_MIN_IMAGE_SIZE = 60
_MIN_CHARACTER_COUNT = 12
_MIN_HEADER_CHARACTER_COUNT = 60
_MIN_OUTLINE_COUNT = 100


class OcrRequest(NamedTuple):
    """A part of a page whose text is not in the text layer.

    Attributes:
        boxes: The regions to recognize.
        location: Where the text is, for a message. It is empty if the whole page is a scan.
        includes_text: Whether the page's text objects have to be recognized too.
    """

    boxes: Floats
    location: str
    includes_text: bool = False


def plan_ocr(
    content: PageContent, layer: TextLayer, words: Words, annotations: Annotations
) -> OcrRequest | None:
    """Return the part of the page that needs OCR, if any. `words` are those of `layer`."""
    viewport, shapes = content.viewport, content.shapes
    page_boxes = np.array([viewport.page_box], float)
    if layer.has_unreadable_text:
        return OcrRequest(page_boxes, "in a font with a wrong character map", includes_text=True)
    # Text that was converted to outlines consists of many small paths with curves.
    is_outline = (shapes.segment_counts > 16) & (compute_sizes(shapes.boxes).min(1) < 20)
    has_outlined_text = is_outline.sum() >= _MIN_OUTLINE_COUNT
    has_images = shapes.is_image.any() or len(annotations.stamp_boxes)
    if words.texts and not has_images and not has_outlined_text:
        return None
    is_large_stamp = _compute_area_fractions(annotations.stamp_boxes, content) > _MAX_LOGO_AREA
    if not words.texts and not is_large_stamp.any():
        with content.texts.activate_only(np.zeros_like(content.texts.is_active)):
            scale = 800 / max(viewport.size)
            raster = render_region(
                content.page, viewport, page_boxes, scale, draw_annotations=False
            )
        is_blank = recognition.is_blank(Image.fromarray(raster.pixels))
        return None if is_blank else OcrRequest(page_boxes, "")

    image_boxes = np.vstack(
        [shapes.boxes[shapes.is_image], annotations.stamp_boxes[is_large_stamp]]
    )
    is_scan = _compute_area_fractions(image_boxes, content).sum() > _MIN_SCAN_AREA
    if is_scan and not len(layer.scan_boxes):
        has_body_text = is_centered_in(words.boxes, shrink_boxes(page_boxes, _MARGIN)[0]).any()
        if not has_body_text:
            return OcrRequest(page_boxes, "")

    body = shrink_boxes(page_boxes, (0, _HEADER_HEIGHT))[0]
    # Some producers split a scan into strips, so the area of all images counts.
    is_candidate = is_centered_in(image_boxes, body) | is_scan
    is_candidate |= _compute_area_fractions(image_boxes, content) > _MAX_LOGO_AREA
    is_candidate |= _is_wide_strip(image_boxes, content)
    is_candidate &= compute_sizes(image_boxes).max(1) >= _MIN_IMAGE_SIZE
    regions = image_boxes[is_candidate]
    if has_outlined_text:
        regions = np.vstack([regions, shapes.boxes[is_outline]])
    if not len(regions):
        return None

    if len(layer.scan_boxes):
        boxes, counts = content.printed_text
    else:
        boxes, counts = find_printed_text(
            content.render_without_text(regions, DETECTION_SCALE, is_gray=True)
        )
    is_unread = ~is_centered_in_any(boxes, annotations.field_boxes)
    is_unread[find_overlaps(shrink_boxes(boxes, 0.2), layer.scan_boxes)[0]] = False
    word_indices, region_indices = find_overlaps(shrink_boxes(boxes, 0.25), regions)
    is_unread &= np.isin(np.arange(len(boxes)), word_indices)
    unread_count = counts[is_unread].sum()
    # The text layer of a searchable scan normally lacks its logos, stamps and handwriting.
    if len(layer.scan_boxes) and unread_count < 0.3 * counts.sum():
        return None
    body_count = counts[is_unread & is_centered_in(boxes, body)].sum()
    if body_count < _MIN_CHARACTER_COUNT and unread_count < _MIN_HEADER_CHARACTER_COUNT:
        return None
    regions = regions[region_indices[is_unread[word_indices]]]
    return OcrRequest(np.unique(regions, axis=0) + np.array([-8, -8, 8, 8]), "in an image")


def _compute_area_fractions(boxes: Floats, content: PageContent) -> Floats:
    width, height = content.viewport.size
    return compute_sizes(boxes.clip(0, (width, height, width, height))).prod(1) / (width * height)


def _is_wide_strip(boxes: Floats, content: PageContent) -> Bools:
    return compute_sizes(boxes)[:, 0] > 0.6 * content.viewport.size[0]


def render_for_ocr(content: PageContent, request: OcrRequest) -> Raster:
    if request.includes_text:
        return render_region(content.page, content.viewport, request.boxes, _OCR_SCALE)
    return content.render_without_text(request.boxes, _OCR_SCALE, is_gray=False)


def remove_unreadable_words(words: Words) -> Words:
    """Return `words` without those that have a glyph with no character."""
    return words.select(
        np.array([not _UNMAPPED_CHARACTER.search(text) for text in words.texts], bool)
    )


def recognize_words(
    raster: Raster, page_number: int, erased_boxes: Floats, known: Words
) -> tuple[Words, Graphics]:
    """Return the words in `raster` that are not in `known`, and its lines and fills.

    `erased_boxes` are painted over first, which saves the time to recognize their text.
    """
    for x0, y0, x1, y1 in raster.convert_to_pixels(erased_boxes).tolist():
        patch = raster.pixels[y0:y1, x0:x1]
        if patch.size:
            patch[:] = np.median(patch[[0, -1]], axis=(0, 1))
    page = recognition.recognize_page(Image.fromarray(raster.pixels), page_number)
    boxes = raster.convert_to_points(page.boxes)
    indices, known_indices = find_overlaps(shrink_boxes(boxes, 0.5), known.boxes)
    is_new = np.ones(len(boxes), bool)
    for index, known_index in zip(indices.tolist(), known_indices.tolist(), strict=True):
        # A stamp or a value that is typed on a scan overlaps different words of the scan.
        text, known_text = page.texts[index].casefold(), known.texts[known_index].casefold()
        if known_text in "☑☐" or partial_ratio(text, known_text) >= 70:
            is_new[index] = False
    styles = np.zeros((len(boxes), 4)) if page.styles is None else page.styles
    orientations = (page.orientation + styles[:, 3].astype(int)) % 4
    words = Words(list(page.texts), boxes, orientations, styles[:, :3] / (raster.scale, 1, 1))
    graphics = Graphics(*map(raster.convert_to_points, (page.ruling_lines, page.fills)))
    return words.select(is_new), graphics
