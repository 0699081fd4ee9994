"""A deskewed copy of a page at a fixed text size, on which morphology finds the graphics."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...geometry.boxes import Floats, Ints, compute_sizes, concatenate_ranges, get_corners
from .quads import measure_quads

# The height of a typical text quad on the canvas, in pixels. Capitals are about half as high.
UNIT = 24
# A sloping line is cut into pieces whose ends differ by at most this distance across the line.
MAX_DRIFT = 0.2 * UNIT
_MAX_PIXELS = 4e6
_MAX_SIDE = 16_000
# The minimum differences in gray level of ink from its background, and of a fill from the paper.
_MIN_INK_CONTRAST = 22
_MIN_FILL_CONTRAST = 10
# Fills are found on every second row and column.
_FILL_STEP = 2

type Mask = NDArray[np.uint8]


class Canvas:
    """The ink of an upright page image whose text has the clockwise angle `skew` in degrees.

    Attributes:
        gray: The gray levels, scaled so that `text_height` becomes `UNIT`.
        ink: 1 where a pixel belongs to a stroke that is darker than its surroundings, else 0.
        solid_ink: 1 where a pixel belongs to a dark shape that is too wide for a stroke.
        fills: The shaded rectangles, of shape (fills, 4).
    """

    def __init__(self, image: Image.Image, text_height: float, skew: float) -> None:
        max_scale = math.sqrt(_MAX_PIXELS / (image.width * image.height))
        scale = min(UNIT / text_height, max_scale, _MAX_SIDE / max(image.size))
        size = [max(UNIT, round(side * scale)) for side in image.size]
        gray = np.asarray(image.convert("L").reduce(max(1, int(0.75 / scale))))
        self.gray = cv2.resize(gray, size, interpolation=cv2.INTER_LINEAR)
        self._matrix = np.diag([*np.divide(size, image.size), 1])
        if skew:
            corners = get_corners((0, 0, *size))
            rotation = cv2.getRotationMatrix2D((0, 0), skew, 1)
            corners = corners @ rotation[:, :2].T
            rotation[:, 2] = -corners.min(0)
            size = np.ptp(corners, axis=0).astype(int).tolist()
            self.gray = cv2.warpAffine(self.gray, rotation, size, borderMode=cv2.BORDER_REPLICATE)
            self._matrix[:2] = rotation @ self._matrix
        self._slope = abs(math.tan(math.radians(skew)))
        self._inverse_matrix = np.linalg.inv(self._matrix)
        contrast = cv2.morphologyEx(self.gray, cv2.MORPH_BLACKHAT, make_kernel(13, 13))
        # Half of the local maximum gives faint and black strokes their true width.
        threshold = cv2.dilate(contrast, make_kernel(5, 5)) // 2
        self.ink: Mask = ((contrast > threshold) & (contrast > _MIN_INK_CONTRAST)).view(np.uint8)
        background = self.gray[::_FILL_STEP, ::_FILL_STEP] + contrast[::_FILL_STEP, ::_FILL_STEP]
        paper = int(np.percentile(background[::8, ::8], 75))
        dark = int(0.6 * paper)
        self.solid_ink: Mask = (self.gray + contrast < dark).view(np.uint8)
        dark_fills = _find_fills(self.gray, self.gray[::_FILL_STEP, ::_FILL_STEP], 0, dark)
        # The gaps between white letters are not strokes.
        for x0, y0, x1, y1 in dark_fills.tolist():
            self.ink[y0:y1, x0:x1] = self.solid_ink[y0:y1, x0:x1] = 0
            background[y0 // _FILL_STEP : y1 // _FILL_STEP, x0 // _FILL_STEP : x1 // _FILL_STEP] = 0
        light_fills = _find_fills(self.gray, background, dark, paper - _MIN_FILL_CONTRAST)
        self.fills = np.vstack([dark_fills, light_fills])

    def convert_from_image(self, points: Floats) -> Floats:
        """Return the canvas coordinates of `points`, of shape (..., 2)."""
        return points @ self._matrix[:2, :2].T + self._matrix[:2, 2]

    def convert_to_image(self, points: Floats) -> Floats:
        """Return the image coordinates of `points`, of shape (..., 2)."""
        return points @ self._inverse_matrix[:2, :2].T + self._inverse_matrix[:2, 2]

    def convert_boxes_to_image(self, boxes: NDArray) -> Floats:
        """Return the image boxes that have the centers and the sizes of `boxes`."""
        corners = self.convert_to_image(get_corners(boxes))
        half_sizes = np.stack(measure_quads(corners), -1) / 2
        return np.concatenate([corners.mean(-2) - half_sizes, corners.mean(-2) + half_sizes], -1)

    def convert_segments_to_image(self, segments: Floats) -> Floats:
        """Return axis-aligned segments of the image that follow the skewed `segments`."""
        sizes = compute_sizes(segments)
        counts = (sizes.max(1) * self._slope / MAX_DRIFT).astype(int) + 1
        steps = np.repeat(sizes / counts[:, None], counts, 0)
        indices = concatenate_ranges(np.zeros_like(counts), counts)
        starts = np.repeat(segments[:, :2], counts, 0) + indices[:, None] * steps
        return self.convert_boxes_to_image(np.hstack([starts, starts + steps]))


def enclose_quads(quads: Floats) -> Floats:
    """Convert quads of shape (..., 4, 2) to their bounding boxes, of shape (..., 4)."""
    return np.concatenate([quads.min(-2), quads.max(-2)], -1)


def make_kernel(width: int, height: int) -> Mask:
    return np.ones((height, width), np.uint8)


def open_mask(mask: Mask, width: int, height: int) -> Mask:
    """Return the parts of `mask` that a rectangle of this odd `width` and `height` fits into."""
    kernel = make_kernel(width, height)
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel, borderValue=0)


def find_outlines(mask: Mask) -> tuple[list[Ints], Ints]:
    """Return the outer contour and the box of each connected component of `mask`."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outlines = [contours[i] for i in np.flatnonzero(hierarchy[0, :, 3] < 0)] if contours else []
    return outlines, get_outline_boxes(outlines)


def get_outline_boxes(outlines: Sequence[Ints]) -> Ints:
    boxes = np.array(list(map(cv2.boundingRect, outlines)), int).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def _find_fills(gray: Mask, background: Mask, darkest: float, lightest: float) -> Ints:
    """Return the rectangles whose gray level is from `darkest` to below `lightest`.

    `background` is `gray` at every `_FILL_STEP`, without any text that is darker than the fill.
    """
    is_shaded = ((background >= darkest) & (background < lightest)).view(np.uint8)
    fills = []
    for outline, box in zip(*find_outlines(open_mask(is_shaded, 3, 3)), strict=True):
        x0, y0, x1, y1 = _FILL_STEP * box
        width, height = box[2:] - box[:2]
        if x1 - x0 < 2.2 * UNIT or y1 - y0 < 0.7 * UNIT or width * height > 0.8 * background.size:
            continue
        pixels = gray[y0:y1:_FILL_STEP, x0:x1:_FILL_STEP]
        is_rectangle = cv2.contourArea(outline) > 0.9 * (width - 1) * (height - 1)
        if is_rectangle and ((pixels >= darkest) & (pixels < lightest)).mean() > 0.6:
            fills.append((x0, y0, x1, y1))
    return np.array(fills, int).reshape(-1, 4)
