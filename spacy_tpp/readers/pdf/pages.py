"""Read the pages of a PDF: the visible text layer, the annotations, and OCR for the rest."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium

from ...document.page import Page
from ...errors import format_page_numbers
from ...geometry.boxes import Bools, Box, Floats
from ...geometry.overlap import (
    crop_boxes,
    is_centered_in,
    is_centered_in_any,
)
from ..ocr_mode import OcrMode, describe_missing_ocr
from ..page_selection import PageSelection, ReaderResult
from ..scans import recognition
from ..sources import warn_incomplete
from .annotations import list_annotations, read_annotation_words
from .document import Viewport, open_page, open_pdf, release_pdfium_lock
from .drawing import Drawing
from .lines import find_lines, find_main_orientation
from .ocr import OcrRequest, plan_ocr, recognize_words, remove_unreadable_words, render_for_ocr
from .structure import PageStructure, open_structure
from .text_layer import PageContent
from .words import NO_WORDS, Words

# Takes the viewport and the glyph boxes of a page. Returns the glyphs and the region to keep.
PageFilter = Callable[[Viewport, Floats], tuple[Bools, Box]]


class _PageResult(NamedTuple):
    """A page and the reasons for which it may be incomplete.

    Attributes:
        skipped_request: The OCR that the page needed and did not get.
        has_redacted_text: Whether text was omitted because it is marked for redaction.
    """

    page: Page
    skipped_request: OcrRequest | None
    has_redacted_text: bool


def read_pdf(
    content: bytes,
    password: str | None,
    selection: PageSelection,
    ocr: OcrMode,
    page_filter: PageFilter | None = None,
) -> ReaderResult:
    """Read the pages in `selection`, and warn about those that may be incomplete."""
    result = ReaderResult([], [])
    # Maps the text before and after the page numbers of a warning to those numbers.
    warnings: dict[tuple[str, str], list[int]] = defaultdict(list)
    is_redacted = False
    with open_pdf(content, password) as pdf, open_structure(content, password, pdf) as reader:
        for number in selection.select_numbers(range(1, len(pdf) + 1)):
            structure = reader.inspect_page(number)
            page, request, has_redacted_text = _read_page(pdf, number, structure, ocr, page_filter)
            result.pages.append(page)
            if request and not (request.location and page.texts):
                result.skipped_ocr_numbers.append(number)
            elif request:
                remedy = f"can only be read by OCR, {describe_missing_ocr(ocr)}"
                warnings[f"text {request.location} on", remedy].append(number)
            if structure.is_damaged:
                advice = "is damaged, so text may be missing. Download or export the PDF again."
                warnings["the content stream of", advice].append(number)
            if has_redacted_text:
                warnings["text on", "is marked for redaction and was left out."].append(number)
            is_redacted |= has_redacted_text
        # An attachment may repeat redacted text.
        if result.pages and not is_redacted and (invoices := reader.read_embedded_invoices()):
            result.pages[0] = replace(result.pages[0], embedded_invoices=invoices)
    for (prefix, suffix), numbers in warnings.items():
        warn_incomplete(f"{prefix} {format_page_numbers(numbers)} {suffix}")
    return result


def _read_page(
    pdf: pdfium.PdfDocument,
    number: int,
    structure: PageStructure,
    ocr: OcrMode,
    page_filter: PageFilter | None,
) -> _PageResult:
    with open_page(pdf, number) as page:
        viewport = Viewport.from_page(page, structure.user_unit)
        annotations = list_annotations(page, viewport, structure)
        content = PageContent(page, viewport, number, structure, annotations.boxes)
        content.hide_watermarks()
        layer = content.read_text_layer()
        redaction_boxes = viewport.convert_boxes(np.reshape(structure.redactions, (-1, 4)))
        is_redacted = is_centered_in_any(layer.glyphs.boxes, redaction_boxes)
        keep_mask, region = ~is_redacted, viewport.page_box
        if page_filter:
            is_selected, region = page_filter(viewport, layer.glyphs.boxes)
            keep_mask &= is_selected
        drawing = Drawing(content, annotations.strikes)
        all_words = drawing.group_words(layer.glyphs)
        words = (
            all_words if keep_mask.all() else drawing.group_words(layer.glyphs.select(keep_mask))
        )
        drawing.detect_checkboxes(words)

        request: OcrRequest | None
        if ocr == "always":
            request = OcrRequest(np.array([viewport.page_box], float), "", includes_text=True)
            all_words = words = NO_WORDS
        else:
            request = plan_ocr(content, layer, all_words, annotations)
        if layer.has_unreadable_text:
            all_words, words = remove_unreadable_words(all_words), remove_unreadable_words(words)
        raster = None
        if request and ocr != "never" and recognition.is_installed():
            raster = render_for_ocr(content, request)
        annotation_words = read_annotation_words(content, annotations)

    words = Words.concatenate(words, annotation_words)
    if request and raster:
        if request.includes_text:
            erased_boxes = all_words.boxes
        else:
            erased_boxes = all_words.boxes[is_centered_in_any(all_words.boxes, layer.scan_boxes)]
        erased_boxes = np.vstack([erased_boxes, redaction_boxes])
        known_words = Words.concatenate(all_words, annotation_words)
        with release_pdfium_lock():
            recognized, scan_graphics = recognize_words(raster, number, erased_boxes, known_words)
        words, request = Words.concatenate(recognized, words), None
        drawing.add_graphics(scan_graphics)
    words = drawing.apply(words, find_main_orientation(words.boxes, words.orientations, viewport))
    is_redacted_word = is_centered_in_any(words.boxes, redaction_boxes)
    is_inside = is_centered_in(words.boxes, region) & is_centered_in(words.boxes, viewport.page_box)
    result = _build_page(
        words.select(is_inside & ~is_redacted_word), drawing, region, viewport, number
    )
    return _PageResult(result, request, bool(is_redacted.any() or is_redacted_word.any()))


def _build_page(
    words: Words, drawing: Drawing, region: Box, viewport: Viewport, number: int
) -> Page:
    orientation = find_main_orientation(words.boxes, words.orientations, viewport)
    return Page(
        *viewport.size,
        words.texts,
        np.ascontiguousarray(words.boxes),
        find_lines(words).tolist() if words.texts else [],
        number=number,
        orientation=orientation,
        styles=np.column_stack([words.styles, (words.orientations - orientation) % 4]),
        ruling_lines=crop_boxes(drawing.ruling_lines, region),
        fills=crop_boxes(drawing.fills, region),
    )
