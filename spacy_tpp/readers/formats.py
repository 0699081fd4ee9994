"""Detect the format of a source and call the reader for that format.

Readers are imported on demand, because pdfium, Pillow and lxml are slow to load.
"""

import json
from collections.abc import Mapping
from typing import Any

from ..document.page import Page
from ..errors import ReadError
from . import words
from .ocr_mode import OcrMode, describe_missing_ocr
from .page_selection import PageSelection, ReaderResult
from .signatures import detect_image_format, is_json, is_pdf
from .sources import is_from_package, read_source_bytes
from .text import decode_text
from .vertices import select_object_hook

_FORMAT_NAMES = ("PDF", "PNG", "JPEG", "TIFF", "WebP", "HEIC", "AVIF", "BMP", "GIF", "words JSON")


def read_source(
    source: Any, password: str | None, selection: PageSelection, ocr: OcrMode
) -> ReaderResult:
    """Read the pages of `source` that are in `selection`."""
    if is_from_package(source, "pdfplumber"):
        from .pdf.plumber import read_plumber

        return read_plumber(source, selection, ocr)
    content = read_source_bytes(source)
    if is_from_package(source, "PIL") or (content and detect_image_format(content)):
        if ocr == "never":
            raise ReadError(f"an image can only be read by OCR, {describe_missing_ocr(ocr)}")
        from .scans.pages import read_scan

        return read_scan(content or source, selection)
    if content and is_pdf(content):
        from .pdf.pages import read_pdf

        return read_pdf(content, password, selection, ocr)

    from . import ocr_output

    if content is None:
        pages = _read_object(source)
    elif is_json(content):
        pages = _read_object(parse_json(content))
    else:
        pages = ocr_output.read_ocr_text(content)
    if pages is not None:
        return ReaderResult(selection.select_pages(pages), [])
    formats = ", ".join((*_FORMAT_NAMES, *ocr_output.FORMAT_NAMES))
    if content:
        raise ReadError(f"the file is in none of the formats that can be read: {formats}.")
    raise ReadError(
        f"This {type(source).__name__} cannot be read. Give a path, bytes, a binary file, a "
        f"pdfplumber PDF or page, an image, (text, box) pairs, or one of: {formats}."
    )


def _read_object(value: Any) -> list[Page] | None:
    from . import ocr_output

    if isinstance(value, Mapping) and {"tokens", "bboxes"} <= value.keys():
        # Some LayoutLM data sets have this name for their words.
        value = {"words": value["tokens"], **value}
    # OCR responses also have "pages" and "words" keys, so they take precedence over invalid
    # words JSON.
    if not words.is_words_json(value):
        pages = ocr_output.read_ocr_object(value)
        if pages is not None:
            return pages
    return words.read_words_object(value)


def parse_json(content: bytes) -> Any:
    """Return the value of the JSON file `content`, or raise `ReadError` if it is invalid."""
    text = decode_text(content)
    try:
        return json.loads(text, object_hook=select_object_hook(text))
    except RecursionError:
        raise ReadError("the JSON is nested too deeply. Real files have under 20 levels.") from None
    except ValueError as error:
        raise ReadError(f"the JSON is not valid, and may be cut off: {error}.") from None
