"""Render a region of a page, and measure its pixels inside boxes."""

import math
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from ...geometry.boxes import Bools, Floats, Ints, concatenate_ranges
from .document import Viewport

# Large regions are rendered at a lower resolution, to bound memory.
_MAX_PIXELS = 16e6
_MAX_SIDE = 30_000


@dataclass
class Raster:
    """A rendered region of a page.

    Attributes:
        pixels: (height, width, 3) RGB values, or (height, width) gray values.
        origin: The display coordinates of the top left corner.
        scale: The number of pixels per point.
    """

    pixels: NDArray[np.uint8]
    origin: Floats
    scale: float

    def convert_to_pixels(self, boxes: Floats) -> Ints:
        """Return the pixel ranges that contain `boxes`, clipped to the raster."""
        scaled = (boxes - np.tile(self.origin, 2)) * self.scale
        ranges = np.hstack([np.floor(scaled[:, :2]), np.floor(scaled[:, 2:]) + 1])
        height, width = self.pixels.shape[:2]
        return ranges.clip(0, (width, height, width, height)).astype(int)

    def convert_to_points(self, pixel_boxes: Floats) -> Floats:
        return pixel_boxes / self.scale + np.tile(self.origin, 2)


def render_region(
    page: pdfium.PdfPage,
    viewport: Viewport,
    boxes: Floats,
    scale: float,
    *,
    draw_annotations: bool = True,
    is_gray: bool = False,
) -> Raster:
    """Render the part of `page` that contains all `boxes`, at up to `scale` pixels per point."""
    origin = (boxes[:, :2].min(0) - 1).clip(0, viewport.size)
    size = ((boxes[:, 2:].max(0) + 1).clip(0, viewport.size) - origin).clip(1)
    scale = min(scale, math.sqrt(_MAX_PIXELS / size.prod()), _MAX_SIDE / size.max())
    width, height = np.ceil(size * scale).astype(int).tolist()
    unit_scale = scale * viewport.user_unit
    matrix = raw.FS_MATRIX(unit_scale, 0, 0, unit_scale, *(-origin * scale))
    flags = raw.FPDF_ANNOT if draw_annotations else 0
    flags |= 0 if is_gray else raw.FPDF_REVERSE_BYTE_ORDER
    pixel_format = raw.FPDFBitmap_Gray if is_gray else raw.FPDFBitmap_BGR
    bitmap = pdfium.PdfBitmap.new_native(width, height, pixel_format, rev_byteorder=not is_gray)
    with closing(bitmap):
        # Python owns the buffer of a native bitmap, so the array outlives the bitmap.
        pixels = bitmap.to_numpy()
        pixels.fill(255)
        clip = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
        if draw_annotations and raw.FPDFPage_GetAnnotCount(page):
            # Only the form module draws widgets, and it takes no matrix.
            position = np.append(-origin, viewport.size) * scale
            raw.FPDF_FFLDraw(page.formenv, bitmap, page, *map(round, position), 0, flags)
        return Raster(pixels, origin, scale)


def find_true_segments(mask: Bools, x: Ints, y: Ints, lengths: Ints, axis: int) -> Bools:
    """Return which line segments have a true value of `mask`.

    A segment starts at pixel (`x`, `y`) and extends along `axis`. `lengths` must be positive.
    """
    width = mask.shape[1]
    step = 1 if axis else width
    offsets = concatenate_ranges(np.zeros_like(lengths), lengths)
    values = mask.take(np.repeat(y * width + x, lengths) + step * offsets)
    return np.logical_or.reduceat(values, np.cumsum(lengths) - lengths)


def count_in_boxes(mask: Bools, pixel_boxes: Ints) -> Ints:
    """Return the number of true values of `mask` in each of the (n, 4) `pixel_boxes`."""
    counts = [np.count_nonzero(mask[y0:y1, x0:x1]) for x0, y0, x1, y1 in pixel_boxes.tolist()]
    return np.array(counts, int)
