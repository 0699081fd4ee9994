"""Read the pages of an image file."""

from PIL.Image import Image

from ...document.page import Page
from ..page_selection import PageSelection, ReaderResult
from . import recognition
from .images import decode_pages


def read_scan(source: bytes | Image, page_choice: PageSelection) -> ReaderResult:
    """Return the selected pages, and the numbers of those that need the missing `ocr` extra."""
    result = ReaderResult([], [])
    for page_number, image in decode_pages(source, page_choice):
        is_blank = recognition.is_blank(image)
        if not is_blank and recognition.is_installed():
            result.pages.append(recognition.recognize_page(image, page_number))
            continue
        result.pages.append(
            Page.from_words([], width=image.width, height=image.height, number=page_number)
        )
        if not is_blank:
            result.skipped_ocr_numbers.append(page_number)
    return result
