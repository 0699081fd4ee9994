"""Open PDFs and their pages with pdfium, and convert PDF space to display coordinates."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from ...errors import ReadError
from ...geometry.boxes import Box, Floats, sort_corners

_OBJECT_HEADER = re.compile(rb"\d \d{1,5} obj\b")
_DAMAGED_FILE_MESSAGE = "the PDF is damaged or cut off. Download or export it again."

# pdfium is not thread-safe, even across documents.
_LOCK = threading.RLock()


class Viewport(NamedTuple):
    """The mapping from PDF space to display coordinates, which are points from the top left.

    Attributes:
        crop_box: The visible part of the page in PDF space, where y increases upwards.
        orientation: The page's clockwise rotation, in multiples of 90 degrees.
        user_unit: The length of one unit of PDF space, in points.
    """

    crop_box: Box
    orientation: int
    user_unit: float

    @classmethod
    def from_page(cls, page: pdfium.PdfPage, user_unit: float = 1.0) -> "Viewport":
        return cls(page.get_bbox(), page.get_rotation() // 90, user_unit)

    @property
    def size(self) -> tuple[float, float]:
        left, bottom, right, top = self.crop_box
        width = round((right - left) * self.user_unit, 3)
        height = round((top - bottom) * self.user_unit, 3)
        return (height, width) if self.orientation % 2 else (width, height)

    @property
    def page_box(self) -> Box:
        return (0, 0, *self.size)

    def convert_boxes(self, rectangles: Floats) -> Floats:
        """Convert (n, 4) pairs of opposite corners in PDF space to boxes as displayed."""
        left, bottom, right, top = self.crop_box
        x, y = rectangles[:, 0::2], rectangles[:, 1::2]
        edge_distances = [x - left, y - bottom, right - x, top - y]
        boxes = np.empty(rectangles.shape, order="F")
        boxes[:, 0::2] = edge_distances[self.orientation]
        boxes[:, 1::2] = edge_distances[self.orientation - 1]
        return sort_corners(boxes) * self.user_unit


@contextmanager
def open_pdf(content: bytes, password: str | None) -> Iterator[pdfium.PdfDocument]:
    """Open the PDF file `content`, and hold the pdfium lock until it is closed."""
    # pdfium would repair a truncated file, and show an earlier revision or incomplete pages.
    trailer_offset = max(content.rfind(b"%%EOF"), content.rfind(b"startxref"))
    if trailer_offset < 0 or _OBJECT_HEADER.search(content, trailer_offset):
        raise ReadError(_DAMAGED_FILE_MESSAGE)
    with _LOCK:
        try:
            pdf = pdfium.PdfDocument(content, password=password or None)
        except pdfium.PdfiumError as error:
            raise ReadError(_describe_load_error(error.err_code, password)) from None
        with closing(pdf):
            if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise ReadError(
                    "the PDF is a dynamic XFA form, whose pages only Adobe Reader can "
                    "draw. Print it to a new PDF from there."
                )
            # `init_forms` skips documents without an AcroForm, whose widgets viewers still show.
            config = raw.FPDF_FORMFILLINFO(version=2)
            handle = raw.FPDFDOC_InitFormFillEnvironment(pdf, config)
            pdf.formenv = pdfium.PdfFormEnv(handle, config)
            yield pdf


def _describe_load_error(error_code: int | None, password: str | None) -> str:
    if error_code == raw.FPDF_ERR_PASSWORD and password:
        return "the PDF is locked, and the password is wrong."
    if error_code == raw.FPDF_ERR_PASSWORD:
        return "the PDF is locked. Give its password: --password, or password= in Python."
    if error_code == raw.FPDF_ERR_SECURITY:
        return (
            "the PDF is locked with a certificate or a rights manager. Save an unlocked copy of it."
        )
    return _DAMAGED_FILE_MESSAGE


@contextmanager
def release_pdfium_lock() -> Iterator[None]:
    """Let other threads use pdfium during a block, inside `open_pdf`, that does not call it."""
    _LOCK.release()
    try:
        yield
    finally:
        _LOCK.acquire()


@contextmanager
def open_page(pdf: pdfium.PdfDocument, number: int) -> Iterator[pdfium.PdfPage]:
    """Load page `number`, counted from 1, and convert pdfium's errors to `ReadError`."""
    try:
        with closing(pdf[number - 1]) as page:
            if min(Viewport.from_page(page).size) <= 0:
                raise pdfium.PdfiumError("The CropBox lies outside the MediaBox.")
            yield page
    except pdfium.PdfiumError:
        raise ReadError(
            f"page {number} is damaged. Export the PDF again, or choose its other pages."
        ) from None


def render_page(page: pdfium.PdfPage, scale: float) -> Image:
    """Return an RGB image of `page` with its annotations, at `scale` pixels per unit."""
    with closing(page.render(scale, rev_byteorder=True)) as bitmap:
        return bitmap.to_pil().convert("RGB")
