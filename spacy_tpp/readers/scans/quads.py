"""Measure, crop and deskew the quads of text lines.

A quad is a (4, 2) array of corners, clockwise from the top left of its text.
"""

from itertools import pairwise

import numpy as np
from PIL import Image

from ...geometry.boxes import Floats
from .engine import FRAME_WIDTH, LINE_HEIGHT

_MAX_LINE_WIDTH = 200 * LINE_HEIGHT
_SKEW_SAMPLE_COUNT = 40
# Angles in degrees. Skew is searched for around the median angle of the quads.
_SKEW_OFFSETS = np.linspace(-3, 3, 121)
_MIN_SKEW = 0.2
# A quad whose ends would move by more than this fraction of its height keeps its own angle.
_MAX_END_SHIFT = 0.2
# Quads whose top left corners are closer than this many pixels in y are in one row.
_ROW_TOLERANCE = 10
# In line heights: the y offset and the gap of two quads that are joined into one line.
_MAX_JOIN_OFFSET = 0.25
_MIN_JOIN_GAP = 3


def measure_quads(quads: Floats) -> tuple[Floats, Floats]:
    """Return the width and the height of each quad, relative to its text."""
    return (
        np.linalg.norm(quads[..., 1, :] - quads[..., 0, :], axis=-1),
        np.linalg.norm(quads[..., 3, :] - quads[..., 0, :], axis=-1),
    )


def reorient_quad(quad: Floats, orientation: int) -> Floats:
    """Return `quad` with its corners renumbered for text rotated by `orientation` * 90 degrees."""
    return np.roll(quad, -orientation, axis=0)


def crop_line(image: Image.Image, quad: Floats) -> Image.Image:
    """Return the content of `quad`, upright and scaled to `LINE_HEIGHT`."""
    width, height = (max(1, round(float(side))) for side in measure_quads(quad))
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    line = image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    scaled_width = min(max(FRAME_WIDTH, round(LINE_HEIGHT * width / height)), _MAX_LINE_WIDTH)
    return line.resize((scaled_width, LINE_HEIGHT), Image.Resampling.BILINEAR)


def measure_skew(image: Image.Image, quads: Floats) -> float:
    """Return the clockwise angle of the text in degrees, or 0 if it is negligible.

    The angle of a short quad is off by a degree or more, enough to pair a key with the value in
    the next row. So the pixels decide: at the true angle, the horizontal edges of a line's
    letters coincide, which maximizes the energy of its row profile.
    """
    widths, heights = measure_quads(quads)
    sample = [index for index in np.argsort(-widths) if widths[index] > 2 * heights[index]]
    sample_quads = quads[sample[:_SKEW_SAMPLE_COUNT]]
    if not len(sample_quads):
        return 0.0
    quad_angles = _measure_angles(sample_quads)
    angles = np.median(quad_angles) + _SKEW_OFFSETS
    energies = np.zeros(len(angles))
    frequencies = np.fft.rfftfreq(LINE_HEIGHT - 1)[:12]
    for quad, quad_angle in zip(sample_quads, quad_angles, strict=True):
        line = crop_line(image, quad).convert("L").reduce((16, 1))
        spectra = np.fft.rfft(np.diff(np.asarray(line, float), axis=0), axis=0)[: len(frequencies)]
        # Shifting each column by a phase factor avoids interpolation, which would favor angle 0.
        shifts = np.outer(np.tan(np.radians(angles - quad_angle)), 16 * np.arange(line.width))
        phases = np.exp(2j * np.pi * shifts[:, None, :] * frequencies[:, None])
        line_energies = (np.abs((phases * spectra).sum(axis=2)) ** 2).sum(axis=1)
        energies += line_energies / line.width
    skew = float(angles[energies.argmax()])
    return skew if abs(skew) >= _MIN_SKEW and energies.any() else 0.0


def align_quads(quads: Floats, skew: float) -> Floats:
    """Return `quads`, with those at nearly the angle `skew` rotated to exactly that angle."""
    widths, heights = measure_quads(quads)
    corrections = skew - _measure_angles(quads)
    is_close = np.abs(np.radians(corrections)) * widths / 2 < _MAX_END_SHIFT * heights
    centers = quads.mean(axis=1, keepdims=True)
    return centers + _rotate_points(quads - centers, np.where(is_close, corrections, 0)[:, None])


def sort_quads(quads: Floats, skew: float) -> Floats:
    """Return `quads` row by row from the top, and from left to right within a row."""
    x, y = _rotate_points(quads[:, 0], -skew).T
    by_y = np.argsort(y, kind="stable")
    rows = np.cumsum(np.diff(y[by_y], prepend=-np.inf) >= _ROW_TOLERANCE)
    return quads[by_y[np.lexsort((x[by_y], rows))]]


def join_distant_quads(quads: Floats, skew: float) -> list[int]:
    """Return a line id for each of the sorted `quads`, shared by level neighbors far apart."""
    corners = _rotate_points(quads, -skew)
    y_centers, heights = corners[:, :, 1].mean(axis=1), measure_quads(quads)[1]
    line_ids = list(range(len(quads)))
    for left, right in pairwise(range(len(quads))):
        pair_heights = heights[[left, right]]
        is_level = abs(y_centers[right] - y_centers[left]) < _MAX_JOIN_OFFSET * pair_heights.min()
        gap = corners[right, 0, 0] - corners[left, 1, 0]
        if is_level and gap > _MIN_JOIN_GAP * pair_heights.max():
            line_ids[right] = line_ids[left]
    return line_ids


def _measure_angles(quads: Floats) -> Floats:
    x, y = (quads[:, 1] - quads[:, 0]).T
    return np.degrees(np.arctan2(y, x))


def _rotate_points(points: Floats, degrees: Floats | float) -> Floats:
    """Return `points` rotated clockwise about the origin, with y pointing down."""
    rotated = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * np.radians(degrees))
    return np.stack([rotated.real, rotated.imag], axis=-1)
