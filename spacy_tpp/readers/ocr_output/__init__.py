"""Read the output of OCR engines into pages.

Each format is a module that defines `NAME`, `matches` and `read`, and is listed in `_TEXT_FORMATS`
or `_OBJECT_FORMATS`. The first format that matches reads the input.

A format builds pages with `pages.make_page`, accesses JSON through `fields`, and reports failed
jobs through `status`. Add its writer to `tests/readers/ocr_output/writers.py`, for the shared tests
and the fuzzer (`pip install atheris`, then `python -m project.fuzz_readers -max_total_time=120`).
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ...document.page import Page
from ...errors import ReadError
from . import (
    alto,
    azure,
    docling,
    doctr,
    document_ai,
    easyocr,
    google_vision,
    hocr,
    label_studio,
    paddleocr2,
    paddleocr3,
    page_xml,
    tesseract_rows,
    tesseract_tsv,
    textract,
)
from .fields import has_field
from .library_objects import export_results
from .status import raise_for_error
from .text_lines import is_blank_page

MAX_PAGES = 20_000

# `matches(text: str)` may only test ASCII syntax. `read(content: bytes)` yields the pages.
_TEXT_FORMATS = (alto, page_xml, hocr, tesseract_tsv)
# `matches(result)` tests one parsed result. `read(results)` yields the pages of a list of them.
_OBJECT_FORMATS = (
    docling,
    textract,
    azure,
    google_vision,
    document_ai,
    doctr,
    label_studio,
    tesseract_rows,
    paddleocr3,
    paddleocr2,
    easyocr,
)
FORMAT_NAMES: tuple[str, ...] = tuple(
    dict.fromkeys(module.NAME for module in (*_TEXT_FORMATS, *_OBJECT_FORMATS))
)


def read_ocr_object(value: object) -> list[Page] | None:
    """Read parsed JSON or an OCR library's result. Return None if no format matches."""
    results = export_results(value)
    if value is not None and results and all(result is None for result in results):
        # PaddleOCR 2 returns [None] for a blank image.
        return _collect_pages(paddleocr2.NAME, paddleocr2.read(results))
    # Blank pages and bare error objects look the same in several formats.
    for result in results:
        if is_blank_page(result):
            continue
        for module in _OBJECT_FORMATS:
            if module.matches(result):
                return _collect_pages(module.NAME, _read_results(module, results))
        if not has_field(result, "error"):
            break
    if results and has_field(results[0], "error"):
        raise_for_error(results[0])
    return None


def read_ocr_text(content: bytes) -> list[Page] | None:
    """Read a markup or TSV file. Return None if no format matches."""
    # Without byte order marks and the zeros of UTF-16, ASCII syntax is the same in any encoding.
    ascii_text = content.replace(b"\0", b"").decode("ascii", "ignore")
    for module in _TEXT_FORMATS:
        if module.matches(ascii_text):
            return _collect_pages(module.NAME, module.read(content))
    return None


def _read_results(module: Any, results: list[Any]) -> Iterator[Page]:
    """Check that all of `results` are in the format of `module`, and yield their pages."""
    allows_blank_pages = module in (google_vision, paddleocr2, easyocr)
    for position, result in enumerate(results, 1):
        if module.matches(result) or (allows_blank_pages and is_blank_page(result)):
            continue
        if has_field(result, "error"):
            # Vision reports the failure of a single image in this way.
            if module is google_vision:
                continue
            raise_for_error(result)
        raise ReadError(
            f"item {position} of the list is damaged or in another format. Read it on its own."
        )
    yield from module.read(results)


def _collect_pages(format_name: str, page_iterator: Iterator[Page]) -> list[Page]:
    """Return the pages with distinct numbers, and prefix `format_name` to any error."""
    try:
        pages = list(islice(page_iterator, MAX_PAGES + 1))
        if len(pages) > MAX_PAGES:
            raise ReadError(
                f"there are more than {MAX_PAGES:,} pages, the limit for one file. Split it."
            )
    except ReadError as error:
        raise ReadError(f"{format_name}: {error.cause}") from None
    numbers = {page.number for page in pages if 0 < page.number < 2**31}
    if len(numbers) == len(pages):
        return sorted(pages, key=lambda page: page.number)
    # Results for single images all have the page number 1.
    return [replace(page, number=number) for number, page in enumerate(pages, 1)]
