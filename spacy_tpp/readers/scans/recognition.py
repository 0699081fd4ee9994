"""Recognize the words in an image of a page, in any of its four orientations."""

from dataclasses import replace
from importlib.util import find_spec
from itertools import compress

import numpy as np
from PIL import Image

from ...document.page import Page
from ...geometry.boxes import Floats
from ..sources import warn_incomplete
from .engine import HIGH_SCORE, LINE_HEIGHT, detect_lines, recognize_line
from .quads import (
    align_quads,
    crop_line,
    join_distant_quads,
    measure_quads,
    measure_skew,
    reorient_quad,
    sort_quads,
)

_MIN_CONTRAST = 24
# The orientation is decided on the start of the longest lines, until one leads by enough letters.
_ORIENTATION_SAMPLE_COUNT = 12
_ORIENTATION_SAMPLE_WIDTH = 600
_ORIENTATION_MARGIN = 30


def is_installed() -> bool:
    """Return whether the packages of the `ocr` extra are installed."""
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def is_blank(image: Image.Image) -> bool:
    """Return whether an RGB image has too little contrast to hold text."""
    darkest, lightest = np.array(image.getextrema()).T
    return bool((lightest - darkest).max() < _MIN_CONTRAST)


def recognize_page(image: Image.Image, page_number: int) -> Page:
    """Return the words, ruling lines and fills of an RGB image, with boxes in its pixels.

    Issues a `ReadWarning` if the image has letters that the recognition model lacks.
    """
    quads = detect_lines(image)
    orientation = _detect_orientation(image, quads)
    upright = image
    if orientation:
        upright = image.rotate(90 * orientation, expand=True)
        quads = detect_lines(upright)
    width, height = image.size
    if not len(quads):
        return Page.from_words([], width=width, height=height, number=page_number)
    skew = measure_skew(upright, quads)
    quads = sort_quads(align_quads(quads, skew), skew)
    # The layout estimates skew from the slope of long lines, and then splits them at wide gaps.
    line_ids = join_distant_quads(quads, skew) if skew else range(len(quads))

    # This module needs OpenCV, which is a part of the `ocr` extra.
    from .layout import read_layout

    layout = read_layout(upright, quads, line_ids, skew)
    if layout.has_unsupported_letters:
        warn_incomplete(
            f"page {page_number} has letters that the OCR model lacks, such as Cyrillic, Greek, "
            "Vietnamese, Arabic, Hebrew, Thai, Korean or Indic ones, so words are missing or "
            "misspelled. Run an OCR engine for that language and read its output."
        )
    page = Page.from_words(
        layout.words, width=width, height=height, number=page_number, orientation=orientation
    )
    return replace(
        page,
        boxes=_restore_orientation(page.boxes, upright.size, orientation),
        ruling_lines=_restore_orientation(layout.ruling_lines, upright.size, orientation),
        fills=_restore_orientation(layout.fills, upright.size, orientation),
    )


def _detect_orientation(image: Image.Image, quads: Floats) -> int:
    """Return the clockwise rotation of the text, in multiples of 90 degrees.

    The shape of the lines gives the axis. Of its two directions, the one in which more characters
    are recognized with high confidence is chosen.
    """
    widths, heights = measure_quads(quads)
    horizontal_lengths = widths * (widths > 2 * heights)
    vertical_lengths = heights * (heights > 2 * widths)
    axis = int(vertical_lengths.sum() > horizontal_lengths.sum())
    longest = np.argsort(-(vertical_lengths if axis else horizontal_lengths))
    margin = 0
    for quad in quads[longest[:_ORIENTATION_SAMPLE_COUNT]]:
        line_image = crop_line(image, reorient_quad(quad, axis))
        width = min(line_image.width, _ORIENTATION_SAMPLE_WIDTH)
        sample = line_image.crop((0, 0, width, LINE_HEIGHT))
        margin += _count_confident_characters(sample)
        margin -= _count_confident_characters(sample.rotate(180))
        if abs(margin) >= _ORIENTATION_MARGIN:
            break
    return axis if margin >= 0 else axis + 2


def _count_confident_characters(line_image: Image.Image) -> int:
    line = recognize_line(line_image)
    is_confident = line.character_scores > HIGH_SCORE
    return sum(map(str.isalnum, compress(line.text, is_confident)))


def _restore_orientation(boxes: Floats, upright_size: tuple[int, int], orientation: int) -> Floats:
    """Map `boxes` from the upright image to the image as displayed."""
    width, height = upright_size
    for _ in range(orientation):
        x0, y0, x1, y1 = boxes.T
        boxes = np.stack([height - y1, x0, height - y0, x1], 1)
        width, height = height, width
    return boxes
