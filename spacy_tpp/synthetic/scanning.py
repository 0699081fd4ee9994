"""Simulation of the words, boxes and lines that a PDF reader or an OCR engine reports.

Pages are upright, but for a skew of up to 4 degrees. The arrays in this module have one
row for each typeset word, called a fragment because several may be merged into one output word.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..document.page import Page, Style
from ..geometry.boxes import (
    Bools,
    Floats,
    Ints,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
    rotate_upright,
)
from ..geometry.lines import RIGHT_TO_LEFT
from .blocks import Block, Line
from .fonts import ASCENT
from .graphics import degrade_ruling_lines, extract_ruling_lines
from .labels import SyntheticPage
from .ocr_errors import add_ocr_errors, split_words
from .rng import Rng

_X_HEIGHT_CHARACTERS = frozenset("acegmnopqrsuvwxyz.,:;-")
_DESCENDER_CHARACTERS = frozenset("gjpqyQ,;()[]/@")


# The height of a word's box is that of its font, of its ink, or of its line's ink. With "line",
# the engine reports one box for each line.
BoxMode = Literal["font", "ink", "line_height", "line"]


class _Engine(NamedTuple):
    """The behaviour of the program that reads one page.

    Attributes:
        max_gap: The widest gap within a line, in ems.
        merge_rate: The fraction of spaces that are lost.
        split_rate: The fraction of spaces at which a line is split.
    """

    box_mode: BoxMode
    max_gap: float
    merge_rate: float = 0
    split_rate: float = 0


def scan_page(rng: Rng, source: SyntheticPage, *, keep_order: bool = False) -> tuple[Page, Ints]:
    """Simulate reading `source` from a PDF's text layer or, with its `ocr_rate`, by OCR.

    Args:
        rng: The source of randomness.
        source: The typeset page.
        keep_order: Whether to output single words in reading order. Otherwise, any neighbours on
            a baseline may be joined into a line, and a text may be a complete line.

    Returns:
        The page, and for each character of its texts the offset in the concatenated words of
        `source`, or -1 for a space.
    """
    is_ocr, lines = rng.random() < source.ocr_rate, source.block.lines
    engine = _sample_engine(rng, is_ocr, keep_order)
    has_graphics = rng.random() < (0.5 if is_ocr else 0.85)
    array_rng = np.random.default_rng(rng.getrandbits(32))
    texts = [word for line in lines for word in line.words]
    offsets = np.cumsum([0, *map(len, texts)])
    boxes, line_indices = compute_word_boxes(lines)
    if is_ocr and any(ocr_texts := add_ocr_errors(rng, lines)):
        texts = ocr_texts
    if is_ocr or not has_graphics:
        # Without its style, struck text would look like a value that has no label.
        is_struck = [line.is_struck for line in lines]
        texts = [
            "" if is_struck[i] else text
            for i, text in zip(line_indices.tolist(), texts, strict=True)
        ]
    # Receipt printers and old printers have only uppercase letters.
    if rng.random() < (0.5 if source.width < 400 else 0.03):
        texts = [upper if len(upper := text.upper()) == len(text) else text for text in texts]

    indices = np.flatnonzero(list(map(len, texts)))
    # Mirroring moves each typeset line as a unit, so these must not be joined.
    max_gap = -math.inf if source.is_right_to_left else engine.max_gap
    line_styles = np.array([_get_style(line) for line in lines], float)
    is_rotated = line_styles[line_indices, 3] > 0
    # A rotated line is never joined, because it has no horizontal baseline.
    upright_boxes = np.where(is_rotated[:, None], np.nan, boxes)[indices]
    order, is_line_start = _join_lines(upright_boxes, line_indices[indices], max_gap, keep_order)
    indices = indices[order]
    texts = [texts[index] for index in indices.tolist()]
    boxes, line_indices, is_rotated = boxes[indices], line_indices[indices], is_rotated[indices]
    is_line_start |= is_rotated & is_ocr
    is_word_start = is_line_start | is_rotated | ~_find_lost_spaces(array_rng, engine, texts, boxes)
    is_line_start |= is_word_start & (array_rng.random(len(texts)) < engine.split_rate)

    ruling_lines = extract_ruling_lines(rng, source.block if has_graphics else Block())
    fills = np.array(source.block.fills if has_graphics and not is_ocr else [], float).reshape(
        -1, 4
    )
    if source.is_right_to_left:
        boxes = _mirror_boxes(boxes, lines, line_indices, source.width)
        for graphics in ruling_lines, fills:
            graphics[:, 0::2] = source.width - graphics[:, 2::-2]
    styles, page_size = line_styles[line_indices], np.array([source.width, source.height])
    adjusted_boxes = _adjust_box_heights(rng, engine.box_mode, texts, boxes, is_line_start)
    boxes = np.where(is_rotated[:, None], boxes, adjusted_boxes)
    if is_ocr:
        # Half of the pages are skewed. Ruling lines are only found on nearly straight ones.
        angle = rng.choice([-1, 0, 0, 1]) * (rng.expovariate(1.2) % 4) / (5 if has_graphics else 1)
        boxes = _distort_boxes(rng, array_rng, boxes, styles[:, 0], angle, page_size)
        ruling_lines = degrade_ruling_lines(array_rng, ruling_lines, angle, page_size)
    # The page grows to contain skewed text.
    origin = np.tile(np.minimum(boxes[:, :2].min(0), 0), 2)
    boxes -= origin
    width, height = np.maximum(page_size, boxes[:, 2:].max(0)).tolist()

    has_line_boxes, char_boxes = engine.box_mode == "line", None
    allows_char_boxes = not (has_line_boxes or keep_order or is_rotated.any())
    if allows_char_boxes and engine.merge_rate > 0.06 and rng.random() < 0.6:
        char_boxes = _compute_char_boxes(texts, boxes, [lines[index] for index in line_indices])
    is_text_start = is_line_start if has_line_boxes else is_word_start
    has_space = is_word_start & ~is_text_start
    separators = np.where(is_text_start, "\n", np.where(has_space, " ", "")).tolist()
    page_texts = "".join(map(str.__add__, separators, texts)).split("\n")[1:]
    line_ids = (np.cumsum(is_line_start) - 1)[is_text_start].tolist()
    if not has_line_boxes and rng.random() < (0.08 if keep_order else 0.25):
        line_ids = [None] * len(page_texts)
    boxes = enclose_runs(boxes, np.flatnonzero(is_text_start))
    lengths = np.fromiter(map(len, texts), int)
    space_positions = (np.cumsum(lengths) - lengths)[has_space]
    source_offsets = np.insert(concatenate_ranges(offsets[indices], lengths), space_positions, -1)
    if is_ocr and char_boxes is None and not keep_order and rng.random() < 0.25:
        page_texts, source_offsets = split_words(rng, page_texts, source_offsets)
    page = Page(
        width,
        height,
        page_texts,
        boxes,
        line_ids,
        char_boxes,
        styles=styles[is_text_start] if has_graphics and not is_ocr else None,
        ruling_lines=ruling_lines - origin,
        fills=fills - origin,
    )
    return page, source_offsets


def _get_style(line: Line) -> Style:
    return Style(line.style.size, line.style.is_bold, line.is_struck, 3 * line.is_rotated)


def compute_word_boxes(lines: Sequence[Line]) -> tuple[Floats, Ints]:
    """Return the box of each word of `lines`, one em high, and the index of the word's line."""
    word_counts = np.array([len(line.words) for line in lines])
    line_indices = np.repeat(np.arange(len(lines)), word_counts)
    x, y, word_gap, size, em_width = np.array(
        [(line.x, line.y, line.word_gap, line.style.size, line.style.em_width) for line in lines]
    )[line_indices].T
    widths = em_width * [ems for line in lines for ems in map(line.style.measure_ems, line.words)]
    advances = np.cumsum(widths + word_gap) - (widths + word_gap)
    left = x + advances - advances[np.cumsum(word_counts) - word_counts][line_indices]
    boxes = np.array([left, y, left + widths, y + size]).T
    for index in (index for index, line in enumerate(lines) if line.is_rotated):
        words = line_indices == index
        bottom = y[words] + boxes[words, 2].max() - left[words]
        boxes[words] = np.array([x[words], bottom - widths[words], (x + size)[words], bottom]).T
    return boxes, line_indices


def _sample_engine(rng: Rng, is_ocr: bool, keep_order: bool) -> _Engine:
    if not is_ocr:
        return _Engine("font", rng.uniform(1, 1.8))
    modes: dict[BoxMode, float] = {"line_height": 50, "ink": 35, "line": 0 if keep_order else 15}
    return _Engine(
        rng.choose_weighted(modes),
        max_gap=rng.uniform(0.7, 2.5) if rng.random() < 0.85 else rng.uniform(2.5, 12),
        merge_rate=rng.choose_weighted({0: 40, 0.06: 45, 0.6: 15}) * rng.random(),
        split_rate=rng.choice([0, 0.03, 0.08]) * rng.random(),
    )


def _join_lines(
    boxes: Floats, line_indices: Ints, max_gap: float, keep_order: bool
) -> tuple[Ints, Bools]:
    """Join typeset lines that are adjacent on a baseline, as an engine does not know entities.

    Returns:
        The output order of the fragments, and a mask of the positions at which a line starts.
    """
    starts = find_run_starts(line_indices)
    left, top, right, bottom = enclose_runs(boxes, starts).T
    size = bottom - top
    baseline = top + ASCENT * size
    if keep_order:
        first, second = np.arange(len(starts) - 1), np.arange(1, len(starts))
    else:
        first, second = np.nonzero(np.abs(baseline[:, None] - baseline) < 0.42 * size)
    gaps = left[second] - right[first]
    candidates = np.flatnonzero(
        (np.abs(baseline[first] - baseline[second]) < 0.42 * np.minimum(size[first], size[second]))
        & (left[second] > left[first])
        & (gaps < max_gap * np.maximum(size[first], size[second]))
    )
    candidates = candidates[np.argsort(gaps[candidates], kind="stable")]
    successors: dict[int, int] = {}
    has_predecessor: Bools = np.zeros(len(starts), bool)
    for line, successor in np.array([first, second]).T[candidates].tolist():
        if line not in successors and not has_predecessor[successor]:
            successors[line], has_predecessor[successor] = successor, True
    line_order = []
    for line in np.flatnonzero(~has_predecessor).tolist():
        line_order.append(line)
        while line_order[-1] in successors:
            line_order.append(successors[line_order[-1]])
    order = concatenate_ranges(starts[line_order], np.diff(starts, append=len(boxes))[line_order])
    is_line_start: Bools = np.zeros(len(boxes), bool)
    is_line_start[starts] = ~has_predecessor
    return order, is_line_start[order]


def _find_lost_spaces(
    array_rng: np.random.Generator, engine: _Engine, texts: list[str], boxes: Floats
) -> Bools:
    """Return a mask of the fragments that are merged with the preceding one, if on its line."""
    gap_ems = (boxes[1:, 0] - boxes[:-1, 2]) / (boxes[1:, 3] - boxes[1:, 1])
    is_lost = gap_ems < 0.1
    if engine.box_mode == "font":
        # The PDF reader joins the dots of a spaced leader.
        is_dot = np.array([text == "." for text in texts])
        is_lost |= is_dot[1:] & is_dot[:-1]
    if engine.merge_rate:
        # Engines lose a space after punctuation more often than one between letters.
        factors = np.array([1 if text[-1].isalnum() else 4 for text in texts[:-1]])
        is_lost |= (gap_ems < 0.7) & (array_rng.random(len(factors)) < engine.merge_rate * factors)
    return np.append(False, is_lost)


def _mirror_boxes(boxes: Floats, lines: Sequence[Line], line_indices: Ints, width: float) -> Floats:
    """Flip the page horizontally. Lines without right-to-left letters keep their direction."""
    is_reversed = np.array([bool(RIGHT_TO_LEFT.search("".join(line.words))) for line in lines])
    shifts = np.array([width - line.x - line.right for line in lines])[line_indices, None]
    mirrored = boxes.copy()
    mirrored[:, 0::2] = np.where(
        is_reversed[line_indices, None], width - boxes[:, 2::-2], boxes[:, 0::2] + shifts
    )
    return mirrored


def _adjust_box_heights(
    rng: Rng, box_mode: BoxMode, texts: list[str], boxes: Floats, is_line_start: Bools
) -> Floats:
    """Convert boxes that are one em high to the heights of `box_mode`."""
    top, size = boxes[:, 1:2], boxes[:, 3:] - boxes[:, 1:2]
    boxes = boxes.copy()
    if box_mode == "font":
        ascent, descent = rng.uniform(0.75, 1.05), rng.uniform(0.2, 0.3)
        boxes[:, 1::2] = top + size * [ASCENT - ascent, ASCENT + descent]
        return boxes
    ink_tops = [0.3 if _X_HEIGHT_CHARACTERS.issuperset(text) else 0.08 for text in texts]
    ink_bottoms = [ASCENT if _DESCENDER_CHARACTERS.isdisjoint(text) else 1 for text in texts]
    boxes[:, 1::2] = top + size * np.array([ink_tops, ink_bottoms]).T
    if box_mode != "ink":
        # A line detector finds the ink of the line and pads it.
        line_boxes = enclose_runs(boxes, np.flatnonzero(is_line_start))[
            np.cumsum(is_line_start) - 1
        ]
        boxes[:, 1::2] = line_boxes[:, 1::2] + size * [-1, 1] * rng.uniform(0.02, 0.28)
    return boxes


def _distort_boxes(
    rng: Rng,
    array_rng: np.random.Generator,
    boxes: Floats,
    font_sizes: Floats,
    angle: float,
    page_size: Floats,
) -> Floats:
    """Add noise to each edge, and skew the page about its center."""
    amplitudes = np.minimum(font_sizes * rng.uniform(0, 0.12), (boxes[:, 2] - boxes[:, 0]) / 3)
    noise = array_rng.uniform(-1, 1, boxes.shape) * amplitudes[:, None]
    center = np.tile(page_size / 2, 2)
    return rotate_upright(boxes + noise - center, angle) + center


def _compute_char_boxes(texts: list[str], boxes: Floats, lines: Sequence[Line]) -> Floats:
    """Divide each fragment's box among its characters, in proportion to their widths."""
    char_boxes = []
    for text, (left, top, right, bottom), line in zip(texts, boxes.tolist(), lines, strict=True):
        em_width = (right - left) / line.style.measure_ems(text)
        for character_ems in map(line.style.measure_ems, text):
            char_boxes.append((left, top, left + character_ems * em_width, bottom))
            left += character_ems * em_width
    return np.array(char_boxes)
