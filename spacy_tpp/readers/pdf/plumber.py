"""Read an open pdfplumber PDF or page, with the crops and filters that were applied to it.

pdfium extracts the text, as for any PDF. The pdfplumber page only selects from its glyphs.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...geometry.boxes import Bools, Box, Floats
from ..ocr_mode import OcrMode
from ..page_selection import PageSelection, ReaderResult
from ..sources import read_source_bytes
from .document import Viewport
from .pages import read_pdf

# In points. `dedupe_chars` may keep another copy of an overprinted glyph than pdfium does.
_MATCH_TOLERANCE = 1.0


def read_plumber_file(source: Any) -> tuple[bytes, str | None]:
    """Return the file content and the password of a pdfplumber PDF or page."""
    pdf = getattr(source, "pdf", source)
    return read_source_bytes(pdf.stream) or b"", pdf.password


def read_plumber(source: Any, selection: PageSelection, ocr: OcrMode) -> ReaderResult:
    """Read those pages of `source`, a pdfplumber PDF or page, that are in `selection`."""
    content, password = read_plumber_file(source)
    is_page = hasattr(source, "page_number")
    pages = [source] if is_page else source.pages
    numbers = selection.select_numbers([page.page_number for page in pages])
    page_filter = partial(_filter_glyphs, source) if is_page and not source.is_original else None
    return read_pdf(content, password, PageSelection(numbers), ocr, page_filter)


def _filter_glyphs(page: Any, viewport: Viewport, glyph_boxes: Floats) -> tuple[Bools, Box]:
    """Return the glyphs whose nearest character is still in `page`, and the region of `page`."""
    region = tuple(_convert_boxes(np.array([page.bbox], float), page, viewport)[0].tolist())
    # Cropping clips the box of a character, but does not change its matrix.
    kept_keys = {(char["matrix"], char["text"]) for char in page.chars}
    chars = [char for char in page.root_page.chars if not char["text"].isspace()]
    is_kept = np.array([(char["matrix"], char["text"]) in kept_keys for char in chars], bool)
    if not is_kept.any():
        return np.zeros(len(glyph_boxes), bool), region
    boxes = np.array([(char["x0"], char["top"], char["x1"], char["bottom"]) for char in chars])
    boxes = _convert_boxes(boxes, page, viewport)
    distances = KDTree(boxes).query(glyph_boxes)[0]
    kept_distances = KDTree(boxes[is_kept]).query(glyph_boxes)[0]
    return kept_distances <= np.hypot(distances, _MATCH_TOLERANCE), region


def _convert_boxes(boxes: Floats, page: Any, viewport: Viewport) -> Floats:
    """Convert pdfplumber's coordinates, which are relative to the rotated MediaBox."""
    media_box = viewport.convert_boxes(np.array([page.page_obj.mediabox], float))[0]
    return (boxes - np.tile(page.mediabox[:2], 2)) * viewport.user_unit + np.tile(media_box[:2], 2)
