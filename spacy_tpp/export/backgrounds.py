"""Renders the viewer's page images as data URLs."""

import os
from base64 import b64encode
from io import BytesIO
from itertools import batched
from typing import Any

from PIL.Image import Image

from ..document.storage import Layout
from ..errors import ReadError
from ..readers.page_images import render_page_images

# An uncompressed page image takes about 6 MB.
_PAGE_BATCH_SIZE = 16


def render_backgrounds(
    layout: Layout, source: Any, password: str | None
) -> tuple[dict[int, str], list[str]]:
    """Render the pages of `layout`.

    Args:
        layout: The layout of the Doc that is displayed.
        source: The PDF or scan. If None, `layout.source` is used if that file exists.
        password: The password of an encrypted PDF.

    Returns:
        The data URL of each page number that has an image, and messages about unusable images.

    Raises:
        ReadError: If an explicit `source` cannot be read.
    """
    if source is not None:
        # A file object can be read only once, and each batch reads the source again.
        content = source.read() if hasattr(source, "read") else source
        return _render_pages(layout, content, password)
    if not os.path.isfile(layout.source):
        return {}, []
    try:
        return _render_pages(layout, layout.source, password)
    except ReadError as error:
        return {}, [f"The words are drawn instead of the page images. {error}"]


def _render_pages(
    layout: Layout, source: Any, password: str | None
) -> tuple[dict[int, str], list[str]]:
    urls, messages = {}, []
    for batch in batched(layout.pages, _PAGE_BATCH_SIZE):
        pages = {page.number: page for page in batch}
        if not (images := render_page_images(source, pages, password=password)):
            break
        for number, image in images.items():
            if pages[number].has_aspect_ratio(*image.size):
                urls[number] = _encode_data_url(image)
            else:
                messages.append(
                    f"The image of page {number} has a different aspect ratio from the page that "
                    "was read, so the words are drawn instead."
                )
    return urls, messages


def _encode_data_url(image: Image) -> str:
    buffer = BytesIO()
    image.save(buffer, "WEBP", quality=75, method=0)
    return "data:image/webp;base64," + b64encode(buffer.getvalue()).decode()
