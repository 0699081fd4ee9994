"""Combine the recognized text of an upright page with its lines, check boxes and comb fields."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...document.page import Style, Word
from ...geometry.boxes import Floats
from ...geometry.overlap import (
    find_overlaps,
    is_centered_in_any,
    is_inside_any,
    pad_boxes,
    shrink_boxes,
)
from ...geometry.segments import is_horizontal
from ..insertion import insert_words
from .alphabet import has_unsupported_letters
from .canvas import UNIT, Canvas, enclose_quads
from .checkboxes import Checkbox, find_checkboxes
from .combs import read_combs, read_glyphs
from .engine import MIN_LINE_SCORE
from .quads import measure_quads
from .ruling import find_crossings, find_lines, find_struck_words
from .text_lines import TextLine, recognize_quad, split_words

# The letters that the recognition model reads for a check mark or a cross.
_CHECK_MARK_LETTERS = "XxVv区凶冈"


class ScanLayout(NamedTuple):
    """The content of a page image, with boxes in its pixels."""

    words: list[Word]
    ruling_lines: Floats
    fills: Floats
    has_unsupported_letters: bool


def read_layout(
    image: Image.Image, quads: Floats, line_ids: Sequence[int], skew: float
) -> ScanLayout:
    """Read an upright page, given the quads of its text in reading order and their line ids."""
    canvas = Canvas(image, max(1, np.median(np.minimum(*measure_quads(quads)))), skew)
    text_boxes = enclose_quads(canvas.convert_from_image(quads))
    ruling_lines, strike_candidates = find_lines(canvas.ink, text_boxes)
    comb_boxes, comb_words = read_combs(canvas, image)
    crossings = find_crossings(text_boxes, ruling_lines)
    is_read = is_inside_any(shrink_boxes(text_boxes, (0, 0.4)), pad_boxes(comb_boxes, UNIT / 2, 0))
    lines, is_incomplete = {}, False
    for index in np.flatnonzero(~is_read).tolist():
        line = recognize_quad(image, quads[index], crossings[index])
        is_incomplete = is_incomplete or has_unsupported_letters(line.image, line.result)
        if line.result.score >= MIN_LINE_SCORE:
            lines[index] = line

    centers = np.vstack([np.zeros((0, 2)), *(line.centers for line in lines.values())])
    character_boxes = np.tile(canvas.convert_from_image(centers), 2)
    checkboxes = find_checkboxes(canvas, comb_boxes)
    checkboxes = list(_exclude_characters(checkboxes, list(lines.values()), character_boxes))
    checkbox_words = [_read_checkbox(canvas, image, checkbox) for checkbox in checkboxes]
    checkbox_regions = _get_regions(list(compress(checkboxes, checkbox_words)))
    regions = np.vstack([comb_boxes, checkbox_regions])
    words, word_quads = _split_lines(lines, line_ids, character_boxes, regions)
    word_boxes = enclose_quads(canvas.convert_from_image(word_quads))
    struck_indices, strikes = find_struck_words(word_boxes, strike_candidates)
    for index in struck_indices.tolist():
        # The ink above and below a dash is that of its neighbors.
        if any(map(str.isalnum, words[index].text)):
            words[index] = words[index]._replace(style=Style(is_struck=True))

    is_excluded = is_inside_any(
        ruling_lines, pad_boxes(np.vstack([checkbox_regions, strikes]), 3, 3)
    )
    is_comb_wall = is_inside_any(ruling_lines, pad_boxes(comb_boxes, -6, 6))
    is_excluded |= is_comb_wall & ~is_horizontal(ruling_lines)
    return ScanLayout(
        insert_words(words, [*comb_words, *filter(None, checkbox_words)], skew),
        canvas.convert_segments_to_image(ruling_lines[~is_excluded]),
        canvas.convert_boxes_to_image(canvas.fills),
        is_incomplete,
    )


def _get_regions(checkboxes: list[Checkbox]) -> Floats:
    """Return the area of each of `checkboxes` in which a recognized character may be centered."""
    return pad_boxes(
        np.array([checkbox.box for checkbox in checkboxes], float).reshape(-1, 4), 1, 2
    )


def _exclude_characters(
    checkboxes: list[Checkbox], lines: list[TextLine], character_boxes: Floats
) -> Iterator[Checkbox]:
    """Yield those of `checkboxes` that are not square characters, such as D and 口."""
    text = "".join(line.result.text for line in lines)
    scores = [score for line in lines for score in line.result.character_scores]
    is_rotated = [bool(line.orientation) for line in lines for _ in line.result.text]
    letters: list[list[int]] = [[] for _ in checkboxes]
    for index, other in zip(*find_overlaps(_get_regions(checkboxes), character_boxes), strict=True):
        if _is_letter(text[other]):
            letters[index].append(other)
    for checkbox, indices in zip(checkboxes, letters, strict=True):
        is_letter = (is_rotated[i] or scores[i] > checkbox.max_letter_score for i in indices)
        if len(indices) < 2 and not any(is_letter):
            yield checkbox


def _is_letter(character: str) -> bool:
    return character.isalnum() and character not in _CHECK_MARK_LETTERS


def _read_checkbox(canvas: Canvas, image: Image.Image, checkbox: Checkbox) -> Word | None:
    """Return the symbol of `checkbox`, or the one character in it, or None if it has several."""
    if checkbox.glyph is not None and checkbox.is_checked:
        word = read_glyphs(canvas, image, checkbox.glyph[None])
        if word and _is_letter(word.text):
            return word
        width, height = checkbox.glyph[2:] - checkbox.glyph[:2]
        if not word and width > 1.2 * height:
            return None
    return Word(
        "☑" if checkbox.is_checked else "☐", canvas.convert_boxes_to_image(checkbox.box).tolist()
    )


def _split_lines(
    lines: dict[int, TextLine], line_ids: Sequence[int], character_boxes: Floats, regions: Floats
) -> tuple[list[Word], Floats]:
    """Return the words of `lines` and their quads, without the characters in `regions`."""
    is_replaced = is_centered_in_any(character_boxes, regions)
    # A check box that was not read as a character still separates its neighbors.
    gaps = (character_boxes + np.roll(character_boxes, 1, axis=0)) / 2
    is_separated = is_centered_in_any(gaps, regions)
    words, quads, end = [], [], 0
    for index, line in lines.items():
        start, end = end, end + len(line.result.text)
        # One or two characters do not determine a direction.
        style = Style(rotation=line.orientation) if line.orientation and end - start > 2 else None
        for text, quad, part in split_words(line, is_replaced[start:end], is_separated[start:end]):
            line_id = (index, part) if part else line_ids[index]
            words.append(Word(text, enclose_quads(quad).tolist(), line_id, style=style))
            quads.append(quad)
    return words, np.reshape(quads, (-1, 4, 2))
