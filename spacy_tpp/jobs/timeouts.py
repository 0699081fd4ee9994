"""The default time limit for a file, which grows with its page count."""

import io
import os
from contextlib import closing, suppress
from typing import BinaryIO

from .messages import InputFile
from .settings import Settings

BASE_SECONDS = 60
# OCR takes about 5 seconds a page on one core, so this leaves a margin for a busy machine.
SECONDS_PER_PAGE = 60
# OCR output must be parsed to count its pages, so they are estimated from its size.
_BYTES_PER_PAGE = 100_000


def compute_default_timeout(input_file: InputFile, settings: Settings) -> int:
    """Return the time limit in seconds for a file when `--timeout` is not given."""
    page_count = 1
    # A file whose pages cannot be counted is reported by its reader.
    with suppress(Exception):
        if input_file.content is not None:
            page_count = _count_pages(io.BytesIO(input_file.content), settings.password)
        elif os.path.isfile(input_file.source):
            with open(input_file.source, "rb") as file:
                page_count = _count_pages(file, settings.password)
    return BASE_SECONDS + SECONDS_PER_PAGE * page_count


def _count_pages(file: BinaryIO, password: str | None) -> int:
    from ..readers.signatures import FILE_HEADER_SIZE, detect_image_format, is_pdf

    file_header = file.read(FILE_HEADER_SIZE)
    if is_pdf(file_header):
        from pypdfium2 import PdfDocument

        with closing(PdfDocument(file, password)) as pdf:
            return len(pdf)
    if detect_image_format(file_header) == "TIFF":
        from PIL import Image

        with Image.open(file, formats=["TIFF"]) as image:
            return getattr(image, "n_frames", 1)
    return 1 + file.seek(0, os.SEEK_END) // _BYTES_PER_PAGE
