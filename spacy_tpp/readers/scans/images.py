"""Decode the pages of an image file as a viewer displays them."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ExifTags import Base as Tag
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from ...errors import ReadError
from ..page_selection import PageSelection
from ..signatures import detect_image_format

MAX_MEGAPIXELS = 120
_MAX_ICON_SIDE = 256

# `Image.open` would apply Pillow's own pixel limit first, and hide why a file is damaged.
_DECODERS: dict[str | None, Any] = {
    decoder.format: decoder
    for decoder in (
        *(PngImageFile, JpegImageFile, TiffImageFile, WebPImageFile),
        *(BmpImageFile, GifImageFile, AvifImageFile),
    )
}


def decode_pages(
    source: bytes | Image.Image, page_choice: PageSelection
) -> Iterator[tuple[int, Image.Image]]:
    """Yield the number and the RGB image of each selected page, decoding one at a time."""
    with _convert_decoder_errors():
        file = _open_image(source) if isinstance(source, bytes) else source
        frame_indices = _list_page_frames(file)
    for page_number in page_choice.select_numbers(range(1, len(frame_indices) + 1)):
        with _convert_decoder_errors():
            file.seek(frame_indices[page_number - 1])
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise ReadError(
                    f"page {page_number} is {file.width:,} x {file.height:,} pixels, past the "
                    f"limit of {MAX_MEGAPIXELS} megapixels. Scale it down: 300 dpi is enough."
                )
            image = _convert_for_display(file)
        yield page_number, image


def _open_image(content: bytes) -> Image.Image:
    format_name = detect_image_format(content)
    if format_name != "HEIF":
        return _DECODERS[format_name](io.BytesIO(content))
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise ReadError(
            'HEIC images need the ocr extra. Run pip install ".[ocr]" in your clone of spacy-tpp.'
        ) from None
    return HeifImageFile(io.BytesIO(content))


@contextmanager
def _convert_decoder_errors() -> Iterator[None]:
    try:
        yield
    except (ReadError, MemoryError):
        raise
    # Pillow's decoders raise a dozen exception types on damaged data.
    except Exception as error:
        raise ReadError(f"the image is damaged or cut off: {str(error).rstrip('. \n')}.") from None


def _list_page_frames(file: Any) -> list[int]:
    """Return the indices of the frames of `file` that are pages."""
    if file.format == "HEIF":
        return list(range(file.n_frames))
    if file.format != "TIFF":
        # The other frames are animation, previews or depth maps.
        return [file.tell()]
    sizes, is_reduced = [], []
    for index in range(file.n_frames):
        file.seek(index)
        sizes.append(file.size)
        tags = file.tag_v2
        is_reduced.append(tags.get(Tag.NewSubfileType, 0) & 1 or tags.get(Tag.SubfileType) == 2)
    # Some writers mark real pages as reduced, so a thumbnail also needs a full-size original.
    distinct_sizes = set(sizes)
    return [
        index
        for index, size in enumerate(sizes)
        if not (is_reduced[index] and any(_is_thumbnail(size, other) for other in distinct_sizes))
    ]


def _is_thumbnail(size: tuple[int, int], original_size: tuple[int, int]) -> bool:
    (short, long), (original_short, original_long) = sorted(size), sorted(original_size)
    has_same_shape = math.isclose(short * original_long, long * original_short, rel_tol=0.05)
    return 1.9 * long <= original_long and (has_same_shape or long <= _MAX_ICON_SIDE)


def _convert_for_display(file: Image.Image) -> Image.Image:
    """Return the current frame in RGB, with its EXIF orientation and pixel aspect ratio applied."""
    image = _convert_to_rgb(ImageOps.exif_transpose(file))
    x_dpi, y_dpi = map(float, file.info.get("dpi", (1, 1)))
    # A fax has half as many rows as columns per inch.
    if file.format == "TIFF" and 1.5 * y_dpi < x_dpi < 2.5 * y_dpi:
        return image.resize((image.width, round(image.height * x_dpi / y_dpi)))
    return image


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip 16-bit and floating-point values to 255 instead of scaling them.
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((values * (255 / (values.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
