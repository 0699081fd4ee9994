"""Read files and Python objects into pages. The format is detected from the content."""

import re
from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..document.builder import make_doc
from ..document.inferred_layout import ensure_layout
from ..document.page import Page
from ..document.storage import reject_sliced_doc
from ..errors import EmptyPageWarning, ReadError, format_page_numbers
from .formats import read_source
from .ocr_mode import OcrMode, describe_missing_ocr, validate_ocr_mode
from .page_selection import PageSelection
from .sources import attribute_errors_to, get_source_name, warn_incomplete

__all__ = ["OcrMode", "read", "read_pages"]

_PRINTABLE_CHARACTER = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]")


def read(
    source: Any,
    vocab: Vocab,
    *,
    password: str | None = None,
    pages: Iterable[int] | int | None = None,
    ocr: OcrMode = "auto",
) -> Doc:
    """Read one document into a Doc whose tokens have a page, a bounding box and a line.

    Args:
        source: A PDF, an image, OCR output or words JSON, as a path, bytes or a binary file. It
            may also be a pdfplumber PDF or page, a Pillow image, an OCR library's result, words
            with boxes, or a Doc such as spacy-layout's, whose copy keeps its tokens and vocab.
        vocab: The pipeline's `nlp.vocab`.
        password: The password of an encrypted PDF.
        pages: The page numbers to read, counted from 1. The default is all pages.
        ocr: `"auto"` runs OCR on images and on the parts of a PDF that have no usable text
            layer. `"always"` ignores the text layer of a PDF. `"never"` runs no OCR.

    Returns:
        The tokenized document, ready to be passed to a pipeline.

    Raises:
        ReadError: If `source` cannot be read or has no text, or if an option is invalid.

    Warns:
        ReadWarning: If part of the content may be missing from the result.
    """
    if isinstance(source, Doc):
        if pages is not None:
            raise ReadError("pages cannot select from a Doc, whose tokens are kept.")
        reject_sliced_doc(source)
        ensure_layout(doc := source.copy())
        return doc
    with attribute_errors_to(source):
        result = read_pages(source, password=password, pages=pages, ocr=ocr)
        return make_doc(result, vocab, source=get_source_name(source))


def read_pages(
    source: Any,
    *,
    password: str | None = None,
    pages: Iterable[int] | int | None = None,
    ocr: OcrMode = "auto",
) -> list[Page]:
    """Read one document into pages of words, without tokenizing them.

    The arguments, errors and warnings are those of `read`.

    Returns:
        The selected pages, in document order.
    """
    with attribute_errors_to(source):
        validate_ocr_mode(ocr)
        result = read_source(source, password, PageSelection(pages), ocr)
        _report_empty_pages(result.pages, result.skipped_ocr_numbers, ocr)
        return result.pages


def _report_empty_pages(pages: list[Page], scan_numbers: list[int], ocr: OcrMode) -> None:
    """Warn about pages without text, or raise `ReadError` if no page has text.

    `scan_numbers` lists the pages that needed OCR and did not get it.
    """
    empty_numbers = {page.number for page in pages if not _has_text(page)}.difference(scan_numbers)
    messages = []
    if scan_numbers:
        messages.append(
            f"the text on {format_page_numbers(scan_numbers)} can only be read by OCR, "
            f"{describe_missing_ocr(ocr)}"
        )
    if empty_numbers:
        messages.append(f"there is no text on {format_page_numbers(empty_numbers)}.")
    if {page.number for page in pages} != empty_numbers.union(scan_numbers):
        if messages:
            warn_incomplete(" Also, ".join(messages), EmptyPageWarning)
    elif scan_numbers:
        raise ReadError(messages[0])
    else:
        raise ReadError(
            f"{messages[0]} Check that it is the right file and, if it is an OCR result, that "
            "the engine was asked for words."
        )


def _has_text(page: Page) -> bool:
    return any(map(_PRINTABLE_CHARACTER.search, page.texts))
