"""Read comb fields, which have one character in each of a row of equal cells."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import cv2
import numpy as np
from PIL import Image

from ...document.page import Word
from ...geometry.boxes import Floats, Ints, compute_sizes, get_corners
from ...geometry.overlap import pad_boxes
from .canvas import (
    UNIT,
    Canvas,
    Mask,
    enclose_quads,
    find_outlines,
    make_kernel,
    open_mask,
)
from .engine import FRAME_WIDTH, LINE_HEIGHT, MIN_LINE_SCORE, RecognizedLine, recognize_line

_MIN_WALL_HEIGHT = 7
_MAX_WALL_HEIGHT = int(2.5 * UNIT)
_MIN_CELL_WIDTH = 0.5 * UNIT
_MAX_CELL_WIDTH = 2.2 * UNIT
# Cells without a top resemble the stems of underlined letters, so more of them are required.
_MIN_CLOSED_CELL_COUNT = 2
_MIN_OPEN_CELL_COUNT = 4
# A smaller connected component is noise.
_MIN_GLYPH_AREA = 4
# In pixels of the recognition model's input.
_GLYPH_HEIGHT = 28
_GLYPH_GAP = 2

_Cell = tuple[int, int, int, int]


def read_combs(canvas: Canvas, image: Image.Image) -> tuple[Floats, list[Word]]:
    """Return the canvas box of each comb, and a word for each run of filled cells in `image`."""
    comb_boxes, words = [], []
    for cells in _find_combs(canvas.ink):
        glyphs = [_find_glyph(canvas.ink, cell) for cell in cells]
        runs = [np.array(list(run)) for is_filled, run in groupby(glyphs, bool) if is_filled]
        comb_words = [word for run in runs if (word := read_glyphs(canvas, image, run))]
        if len(comb_words) == len(runs):
            comb_boxes.append(enclose_quads(cells.reshape(-1, 2)))
            words += comb_words
    return pad_boxes(np.reshape(comb_boxes, (-1, 4)), 3, 0), words


def read_glyphs(canvas: Canvas, image: Image.Image, glyphs: Ints) -> Word | None:
    """Return the canvas boxes `glyphs` as one word, or None unless each is one character."""
    widths, heights = compute_sizes(glyphs).T
    if (widths > 1.3 * max(heights.max(), UNIT / 2)).any():
        return None
    line = _recognize_glyphs(canvas, image, glyphs)
    text = "".join(line.text.split())
    if len(text) != len(glyphs) or line.score < MIN_LINE_SCORE:
        return None
    # A detected line has a similar margin around its ink.
    box = pad_boxes(enclose_quads(glyphs.reshape(-1, 2)), 1, max(heights.max(), UNIT / 2) / 4)
    return Word(text, canvas.convert_boxes_to_image(box).tolist())


def _find_combs(ink: Mask) -> Iterator[Ints]:
    """Yield the cells of each comb, as boxes between their walls, from left to right."""
    kernel, anchor = make_kernel(1, _MIN_WALL_HEIGHT), (0, _MIN_WALL_HEIGHT - 1)
    wall_bases = cv2.erode(ink, kernel, anchor=anchor, borderValue=0)
    # A joint is the part of a horizontal stroke on which a wall stands.
    joints = find_outlines(open_mask(ink, 13, 1) & wall_bases)[1]
    joints = joints[compute_sizes(joints)[:, 0] <= 6]
    joints = joints[np.argsort(joints[:, 3])]
    for row in np.split(joints, np.flatnonzero(np.diff(joints[:, 3]) > 1) + 1):
        if len(row) <= _MIN_CLOSED_CELL_COUNT:
            continue
        for cells in _group_cells(_find_cells(ink, row[np.argsort(row[:, 0])])):
            is_closed = all(
                y1 - y0 > max(0.65 * UNIT, 0.7 * (x1 - x0)) and _has_line(ink, x0, x1, y0 + 1)
                for x0, y0, x1, y1 in cells
            )
            if len(cells) >= (_MIN_CLOSED_CELL_COUNT if is_closed else _MIN_OPEN_CELL_COUNT):
                boxes = np.array(cells)
                if not is_closed:
                    boxes[:, 1] = np.minimum(boxes[:, 1], boxes[:, 3] - UNIT - 4).clip(0)
                yield boxes


def _find_cells(ink: Mask, joints: Ints) -> Iterator[_Cell]:
    """Yield the box between each two consecutive walls of a row that a floor connects."""
    x = (joints[:, :1] + joints[:, 2:3]) // 2
    y = (joints[:, 3:] - np.arange(-7, _MAX_WALL_HEIGHT + 2)).clip(0, len(ink) - 1)
    columns = np.any([ink[y, (x + shift).clip(0, ink.shape[1] - 1)] for shift in (-1, 0, 1)], 0)
    heights = columns[:, 8:].cumprod(1).sum(1)
    # A wall that continues into another row belongs to a table, and can only be an end of a comb.
    is_long = (heights > _MAX_WALL_HEIGHT) | columns[:, :8].all(1)
    walls = list(zip(joints.tolist(), heights.tolist(), is_long.tolist(), strict=True))
    for index in range(len(walls) - 2, 0, -1):
        # The stem of a character that touches the floor is shorter than the walls of its cell.
        (left, left_height, _), (_, height, _), (right, right_height, _) = walls[
            index - 1 : index + 2
        ]
        outer_height = min(left_height, right_height)
        if height < 0.8 * outer_height and right[0] - left[2] < min(outer_height, _MAX_CELL_WIDTH):
            del walls[index]
    for (left, left_height, is_left_long), (right, right_height, is_right_long) in pairwise(walls):
        x0, x1, y1 = left[2], right[0], min(left[3], right[3])
        if (is_left_long and is_right_long) or not _MIN_CELL_WIDTH <= x1 - x0 <= _MAX_CELL_WIDTH:
            continue
        if _has_line(ink, x0, x1, y1 - 1):
            yield x0, max(0, y1 - min(left_height, right_height)), x1, y1


def _has_line(ink: Mask, x0: int, x1: int, y: int) -> bool:
    return bool(ink[max(0, y - 2) : y + 3, x0:x1].any(0).mean() > 0.9)


def _group_cells(cells: Iterable[_Cell]) -> list[list[_Cell]]:
    """Return the runs of adjacent cells of equal size."""
    groups: list[list[_Cell]] = []
    for cell in cells:
        x0, _, x1, y1 = groups[-1][-1] if groups else (0, 0, 0, 0)
        is_equal = abs(cell[2] - cell[0] - (x1 - x0)) <= 0.1 * (x1 - x0) + 1
        if is_equal and abs(cell[3] - y1) <= 3 and cell[0] - x1 < 0.3 * (x1 - x0) + 4:
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return groups


def _find_glyph(ink: Mask, cell: Ints) -> list[int] | None:
    """Return the box of the ink inside `cell`, without its walls, or None if the cell is empty."""
    x0, y0, x1, y1 = cell
    patch = ink[y0:y1, x0 + 1 : x1 - 1].copy()
    is_border = patch.mean(1) > 0.85
    is_border[6:-6] = False
    patch[np.convolve(is_border, [1, 1, 1], "same") > 0] = 0
    stats = cv2.connectedComponentsWithStats(patch)[2][1:]
    corners, sizes, areas = stats[:, :2], stats[:, 2:4], stats[:, 4]
    is_wall = (sizes[:, 0] == 1) & np.isin(corners[:, 0], (0, patch.shape[1] - 1))
    is_wall |= (sizes[:, 1] == 1) & ((corners[:, 1] < 4) | (corners[:, 1] > len(patch) - 4))
    is_glyph = (areas >= _MIN_GLYPH_AREA) & ~is_wall
    if not is_glyph.any():
        return None
    box = np.append(corners[is_glyph].min(0), (corners + sizes)[is_glyph].max(0))
    return (box + np.tile([x0 + 1, y0], 2)).tolist()


def _recognize_glyphs(canvas: Canvas, image: Image.Image, glyphs: Ints) -> RecognizedLine:
    """Recognize the boxes `glyphs`, placed side by side like the letters of a word."""
    top, bottom = glyphs[:, 1].min(), glyphs[:, 3].max()
    scale = _GLYPH_HEIGHT / max(bottom - top, UNIT / 2)
    paper = int(np.percentile(canvas.gray[top:bottom, glyphs[0, 0] : glyphs[-1, 2] + UNIT], 75))
    boxes = pad_boxes(glyphs, 1, 1)
    sizes = (compute_sizes(boxes) * scale).round().astype(int).clip(1)
    ends = np.cumsum(sizes[:, 0] + _GLYPH_GAP) + FRAME_WIDTH
    line = Image.new("L", (int(ends[-1]) + FRAME_WIDTH, LINE_HEIGHT), paper)
    for box, size, end in zip(boxes, sizes.tolist(), ends.tolist(), strict=True):
        corners = canvas.convert_to_image(get_corners(box))[[0, 3, 2, 1]].ravel().tolist()
        glyph = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
        y = LINE_HEIGHT / 2 + (box[1] - (top + bottom) / 2) * scale
        line.paste(glyph, (end - size[0], round(y)))
    return recognize_line(line.convert("RGB"))
