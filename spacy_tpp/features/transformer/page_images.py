"""Render a page from the file that its Doc was read from, as LayoutLMv3's image input."""

import os
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Resampling

from ...errors import ReadError, TppError
from ..pages import PageFeatures

# Downsampling a larger rendering keeps thin strokes that a direct rendering would lose.
_OVERSAMPLING = 4


def render_page_image(page: PageFeatures, size: int) -> NDArray[np.uint8]:
    """Return the upright page as RGB pixels of shape (size, size, 3).

    Raises:
        TppError: The source file is missing, holds no image or cannot be rendered.
    """
    reason = "there is no such file"
    if os.path.isfile(page.source):
        path, modified_time = os.path.abspath(page.source), os.stat(page.source).st_mtime_ns
        try:
            pixels = _render_file(path, modified_time, page.page.number, page.page.angle, size)
            if pixels is not None:
                return pixels
            reason = "this format holds no image"
        except ReadError as error:
            reason = f"the file could not be rendered ({error.cause})"
    raise TppError(
        f"{page.source}: LayoutLMv3 needs the image of page {page.page.number}, but {reason}. "
        "Read the document by path from a PDF or an image file and keep the file at that path, "
        "or train with page_images = false."
    )


# Training requests each page in every epoch. An image takes 150 kB. `modified_time` is only a
# part of the cache key.
@lru_cache(maxsize=1024)
def _render_file(
    path: str, modified_time: int, page_number: int, angle: float, size: int
) -> NDArray[np.uint8] | None:
    # Only models that take images need the PDF libraries.
    from ...readers.page_images import render_page_images

    image = render_page_images(path, [page_number], max_side=_OVERSAMPLING * size).get(page_number)
    if image is None:
        return None
    orientation = 90 * round(angle / 90)
    image = image.rotate(orientation, expand=True)
    image = image.rotate(angle - orientation, Resampling.BILINEAR, fillcolor="white")
    return np.asarray(image.resize((size, size), Resampling.BILINEAR))
