"""Writes the page images of Label Studio tasks."""

import hashlib
import os
import re
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lxml import etree
from lxml.builder import ElementMaker
from PIL.Image import Image
from spacy.tokens import Doc

from ..document.storage import PageInfo, get_layout
from ..document.text import WordBox, get_words
from ..errors import ReadError
from ..geometry.boxes import rotate_upright
from ..readers.page_images import render_page_images
from ..suffixes import IMAGE_SUFFIXES

_LONG_SIDE = 2000
_PAGE_BATCH_SIZE = 8
_SVG_NAMESPACE = "http://www.w3.org/2000/svg"
_INVALID_XML_CHARACTER = re.compile("[\ufffe\uffff]")


class PageImage(NamedTuple):
    """An image's file name, which needs no escaping in a URL, and its size in pixels."""

    name: str
    width: int
    height: int


def write_images(doc: Doc, directory: Path, *, password: str | None = None) -> list[PageImage]:
    """Write one image per page to `directory`, and return their names and sizes.

    A PDF or scan is rendered. For OCR output, the image is the scan with the same stem or, if
    there is none, an SVG of the words.
    """
    layout = get_layout(doc)
    source = Path(layout.source)
    # Files in different directories may have the same name.
    digest = hashlib.sha256(os.fsencode(source.absolute())).hexdigest()[:8]
    stem = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', source.stem)[:60]}-{digest}"
    page_words: list[list[WordBox]] = [[] for _ in layout.pages]
    for word in get_words(doc):
        page_words[word.page_index].append(word)
    results = []
    for batch in batched(zip(layout.pages, page_words, strict=True), _PAGE_BATCH_SIZE):
        images = _render_pages(source, [page.number for page, _ in batch], password)
        for page, words in batch:
            image = images.get(page.number)
            if image and page.has_aspect_ratio(*image.size):
                name = f"{stem}-{page.number}.jpg"
                image.save(directory / name, quality=85)
                results.append(PageImage(name, *image.size))
            else:
                results.append(_write_svg(page, words, directory / f"{stem}-{page.number}.svg"))
    return results


def _render_pages(source: Path, numbers: list[int], password: str | None) -> dict[int, Image]:
    if not os.path.isfile(source):
        return {}
    if images := render_page_images(source, numbers, password=password, max_side=_LONG_SIDE):
        return images
    for suffix in IMAGE_SUFFIXES:
        # The scan may not exist, or may have too few pages.
        with suppress(ReadError):
            return render_page_images(source.with_suffix(suffix), numbers, max_side=_LONG_SIDE)
    return {}


def _write_svg(page: PageInfo, words: list[WordBox], path: Path) -> PageImage:
    """Draw the words in their boxes. SVG leaves the fonts, for any script, to the browser."""
    maker = ElementMaker(namespace=_SVG_NAMESPACE, nsmap={None: _SVG_NAMESPACE})
    scale = _LONG_SIDE / max(page.width, page.height)
    width, height = (max(round(side * scale), 1) for side in (page.width, page.height))
    rotation = 90 * page.orientation
    boxes = rotate_upright(np.array([word.box for word in words]).reshape(-1, 4) * scale, rotation)
    group = maker.g(
        {"font-family": "sans-serif", "text-anchor": "middle", "transform": f"rotate({rotation})"}
    )
    for word, (x0, y0, x1, y1) in zip(words, boxes.tolist(), strict=True):
        font_size = min(0.9 * (y1 - y0), 2.5 * (x1 - x0))
        geometry = {
            "x": (x0 + x1) / 2,
            "y": (y0 + y1) / 2 + font_size / 3,
            "font-size": font_size,
            # Some OCR engines' boxes touch, so the text is slightly narrower than its box.
            "textLength": x1 - x0 - min(x1 - x0, font_size) / 5,
        }
        attributes = {name: f"{value:.1f}" for name, value in geometry.items()}
        text = _INVALID_XML_CHARACTER.sub("\ufffd", word.text)
        group.append(maker.text(text, attributes, lengthAdjust="spacingAndGlyphs"))
    background = maker.rect(width="100%", height="100%", fill="white")
    svg = maker.svg(background, group, width=str(width), height=str(height))
    svg.set("viewBox", f"0 0 {width} {height}")
    path.write_bytes(etree.tostring(svg, encoding="utf-8"))
    return PageImage(path.name, width, height)
