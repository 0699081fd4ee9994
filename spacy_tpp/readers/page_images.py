"""Render the pages of a PDF or an image file as they are displayed."""

from collections.abc import Iterable
from typing import Any

from PIL.Image import Image

from .page_selection import PageSelection
from .pdf.document import open_page, open_pdf, render_page
from .pdf.plumber import read_plumber_file
from .scans.images import decode_pages
from .signatures import detect_image_format, is_pdf
from .sources import attribute_errors_to, is_from_package, read_source_bytes


def render_page_images(
    source: Any, numbers: Iterable[int], *, password: str | None = None, max_side: int = 1600
) -> dict[int, Image]:
    """Return an RGB image for each page number, or nothing for a format such as OCR output.

    Args:
        source: Anything that `spacy_tpp.read` accepts.
        numbers: The page numbers, from 1.
        password: The password of an encrypted PDF.
        max_side: The maximum width and height in pixels. Scans are never enlarged.

    Raises:
        ReadError: The file cannot be read, or lacks one of the pages.
    """
    images: dict[int, Image] = {}
    if not (numbers := list(numbers)):
        return images
    with attribute_errors_to(source):
        choice = PageSelection(numbers)
        is_pdfplumber = is_from_package(source, "pdfplumber")
        content, password = (
            read_plumber_file(source) if is_pdfplumber else (read_source_bytes(source), password)
        )
        if content and is_pdf(content):
            with open_pdf(content, password) as pdf:
                for number in choice.select_numbers(range(1, len(pdf) + 1)):
                    with open_page(pdf, number) as page:
                        # pdfium rounds the size up.
                        images[number] = render_page(page, (max_side - 0.5) / max(page.get_size()))
        elif is_from_package(source, "PIL") or (content and detect_image_format(content)):
            for number, image in decode_pages(content or source, choice):
                image.thumbnail((max_side, max_side))
                images[number] = image
    return images
