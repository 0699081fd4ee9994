"""Read the document on whose images the regions of a task were drawn."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ....document.builder import make_doc
from ....document.page import Page, Word
from ....errors import ReadError
from ....readers import read_pages
from ....readers.formats import parse_json
from ....readers.ocr_output import paddleocr3
from ....readers.ocr_output.label_studio.regions import Region
from ....readers.sources import attribute_errors_to, get_source_name, read_source_bytes
from ....suffixes import IMAGE_SUFFIXES
from ..log import ImportLog
from .files import DirectoryIndex, parse_url_path

# The size of a labelled image. It is (0, 0) if not given, and None for a page without regions.
_ImageSize = tuple[float, float] | None

# The permitted relative difference between the aspect ratios of a page and of its image. It is
# larger for OCR output, because the page size is an estimate if an engine gives only fractions.
_ASPECT_TOLERANCE = 0.02
_OCR_OUTPUT_ASPECT_TOLERANCE = 0.35


def list_images(data: dict[str, Any], regions: Sequence[Region]) -> list[PurePosixPath]:
    """Return the page images in a task's `data`, or [] if it has none."""
    images_by_key = {}
    for key, value in data.items():
        paths = list(map(parse_url_path, value if isinstance(value, list) else [value]))
        if paths and all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths):
            images_by_key[key] = paths
    image_names = {region.image_name for region in regions}
    keys = image_names & images_by_key.keys() or images_by_key.keys()
    # A column with the bare file name of an image does not count as a second image.
    candidates: dict[tuple[str, ...], list[PurePosixPath]] = {}
    for key in keys:
        candidates.setdefault(tuple(path.name for path in images_by_key[key]), images_by_key[key])
    images = next(iter(candidates.values()), [])
    has_page_indices = len(images) < 2 or all(region.item_index is not None for region in regions)
    if len(image_names) > 1 or not has_page_indices or (regions and len(candidates) > 1):
        raise ReadError(
            "it is not clear which of its images each region is on. Use one Image tag, and "
            "give it the name of its variable, or valueList for several pages."
        )
    return images


def read_document(
    data: dict[str, Any],
    regions: Sequence[Region],
    index: DirectoryIndex,
    vocab: Vocab,
    log: ImportLog,
) -> Doc:
    """Read a PDF that `data` names if it has one page per image, or else each image in turn."""
    images = list_images(data, regions)
    # After sorting, a real size takes precedence over (0, 0).
    sizes_by_page = dict(sorted((region.page_index, region.image_size) for region in regions))
    sizes = [sizes_by_page.get(page_index) for page_index in range(len(images))]
    for url_path in map(parse_url_path, data.values()):
        if images and url_path.suffix.lower() == ".pdf" and (files := index.find_files(url_path)):
            try:
                return make_doc(
                    _read_file(files[0], sizes), vocab, source=get_source_name(files[0])
                )
            except ReadError as error:
                log.warn(f"{error} {images[0].name} is tried instead.")
    paths, pages = [], []
    for number, (image, size) in enumerate(zip(images, sizes, strict=True), 1):
        try:
            path, page = _read_image(image, size, index, log)
            paths.append(path)
        except ReadError as error:
            # A blank back page must not make the entire task fail.
            if size or not regions:
                raise
            log.warn(f"{error} Page {number} has no regions, and is left empty.")
            page = Page.from_words([])
        pages.append(replace(page, number=number))
    if not paths:
        raise ReadError('its "data" names no image that the regions could be on.')
    return make_doc(pages, vocab, source=get_source_name(paths[0]))


def _read_image(
    image: PurePosixPath, size: _ImageSize, index: DirectoryIndex, log: ImportLog
) -> tuple[Path, Page]:
    """Return the first readable file for `image`, and its page."""
    if not (paths := index.find_files(image)):
        raise ReadError(
            f"{image.name} was not found in {index.directory}. Give the directory of the documents "
            "with --documents; nothing is downloaded."
        )
    for path, next_path in pairwise(paths):
        try:
            return path, _read_file(path, [size])[0]
        except ReadError as error:
            log.warn(f"{error} {next_path.name} is tried instead.")
    return paths[-1], _read_file(paths[-1], [size])[0]


def _read_file(path: Path, sizes: Sequence[_ImageSize]) -> list[Page]:
    pages = read_pages(path)
    if len(pages) != len(sizes):
        message = f"it has {len(pages):,} pages, and the task shows {len(sizes):,}."
        raise ReadError(message, str(path))
    return [_match_image_size(page, size, path) for page, size in zip(pages, sizes, strict=True)]


def _read_paddle_page(path: Path, size: tuple[float, float]) -> Page | None:
    """Read a PaddleOCR 3 result again, since undoing its rotation needs the image size."""
    with attribute_errors_to(path):
        result = paddleocr3.add_image_size(parse_json(read_source_bytes(path) or b""), *size)
        return None if result is None else read_pages(result)[0]


def _match_image_size(page: Page, size: _ImageSize, path: Path) -> Page:
    """Return `page` if it has the same extent as the image, which the percentages refer to."""
    if size is None or not len(page.texts):
        return page
    width, height = size
    is_ocr_output = path.suffix.lower() not in (".pdf", *IMAGE_SUFFIXES)
    if is_ocr_output and _has_inferred_size(page):
        # Engines that give no page size measure in the image's pixels.
        if not all(size):
            raise ReadError(
                "it gives no page size, and the regions give no original_width and "
                "original_height.",
                str(path),
            )
        if page.orientation and path.suffix.lower() == ".json":
            page = _read_paddle_page(path, size) or page
        return replace(page, width=width, height=height)
    tolerance = _OCR_OUTPUT_ASPECT_TOLERANCE if is_ocr_output else _ASPECT_TOLERANCE
    if all(size) and not math.isclose(page.width / page.height, width / height, rel_tol=tolerance):
        raise ReadError(
            f"page {page.number} has another aspect ratio than the labelled image of {width:g} x "
            f"{height:g}, so the regions would miss their words.",
            str(path),
        )
    return page


def _has_inferred_size(page: Page) -> bool:
    text_extent = Word("", (*page.boxes[:, :2].min(0), *page.boxes[:, 2:].max(0)))
    inferred = Page.from_words([text_extent])
    return (inferred.width, inferred.height) == (page.width, page.height)
