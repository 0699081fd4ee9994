"""Extract the characters of a page's active text objects from pdfium's text page."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ...document.page import check_word_limit
from ...geometry.boxes import Bools, Floats, Ints, compute_sizes, find_run_starts, sort_corners
from ...geometry.lines import RIGHT_TO_LEFT
from ...geometry.overlap import intersect_boxes
from .document import Viewport
from .fonts import translate_symbols
from .glyphs import REPLACEMENT_CHARACTER, Glyphs, match_codes
from .letter_spacing import find_letter_spacing
from .lines import find_main_orientation
from .native import ADDRESS, bind, collect_outputs, convert_floats, make_pointer
from .objects import TextObjects

_WHITESPACE = [code for code in range(0x3001) if chr(code).isspace() and not 0x1B < code < 0x20]
# Indexed by code point. No whitespace lies above this range, and its last entry is false.
_IS_WHITESPACE = np.zeros(0x10000, bool)
_IS_WHITESPACE[[*_WHITESPACE, 0x200B, 0xFEFF]] = True
# pdfium's placeholders for a hyphen at the end of a line. No line break follows them.
_LINE_END_HYPHENS = (0x2, 0xFFFE)
_LOW_SURROGATE = -1
# Ligatures with their own code point, which pdfium expands after it has reversed the line.
_LIGATURES_IN_LOGICAL_ORDER = {
    unicodedata.normalize("NFKC", form) for form in "\ufef5\ufef7\ufef9\ufefb\ufdf2"
}
# The default extent of a font above and below its baseline, in font sizes.
_ASCENT, _DESCENT = 0.85, -0.2
# In font heights. A wider gap is a space.
_MAX_ROTATED_GAP = 0.13

_get_loose_box = bind(raw.FPDFText_GetLooseCharBox)
_get_ink_box = bind(raw.FPDFText_GetCharBox)
_get_origin = bind(raw.FPDFText_GetCharOrigin)
_get_matrix = bind(raw.FPDFText_GetMatrix)
_get_code = bind(raw.FPDFText_GetUnicode, ctypes.c_uint)
_get_angle = bind(raw.FPDFText_GetCharAngle, ctypes.c_float)
_get_font_size = bind(raw.FPDFText_GetFontSize, ctypes.c_double)
_is_generated = bind(raw.FPDFText_IsGenerated, ctypes.c_int)
_get_text_object = bind(raw.FPDFText_GetTextObject, ADDRESS)


class TextPage:
    """pdfium's text page. The `indices` of each method are character indices."""

    def __init__(self, page: pdfium.PdfPage, viewport: Viewport, orientation: int) -> None:
        self._orientation = orientation
        self.raw_page = page.get_textpage()
        self._viewport = viewport
        self._pointers = repeat(make_pointer(self.raw_page.raw))

    def read_glyphs(self, texts: TextObjects, page_number: int) -> Glyphs:
        """Return all glyphs. Those without a valid character are `REPLACEMENT_CHARACTER`."""
        codes = self._read_codes()
        is_space = _IS_WHITESPACE.take(codes, mode="clip")
        indices = np.flatnonzero(~is_space & (codes != _LOW_SURROGATE))
        codes, follows_space = codes[indices], np.append(True, is_space)[indices]
        check_word_limit(int(follows_space.sum()), page=page_number)
        for position in np.flatnonzero(np.isin(codes, _LINE_END_HYPHENS, kind="sort")).tolist():
            if raw.FPDFText_IsHyphen(self.raw_page, int(indices[position])) == 1:
                codes[position] = ord("-")
                follows_space[position + 1 : position + 2] = True
        handles = np.fromiter(map(_get_text_object, self._pointers, indices.tolist()), int)
        object_indices = texts.find_indices(handles)
        codes[self._find_invalid(indices, codes, texts.fonts[object_indices])] = (
            REPLACEMENT_CHARACTER
        )
        translate_symbols(codes, texts.fonts[object_indices])

        rectangles = self._read_loose_rectangles(indices)
        starts_run = follows_space.copy()
        starts_run[find_run_starts(object_indices)] = True
        angles = self._read_angles(indices[starts_run].tolist())[np.cumsum(starts_run) - 1]
        self._normalize_heights(indices, rectangles, angles)
        boxes = self._viewport.convert_boxes(rectangles)
        self._remove_false_spaces(boxes, angles, follows_space)
        is_generated = self._find_generated_spaces(indices, follows_space)
        follows_space &= ~find_letter_spacing(codes, rectangles, angles, is_generated)
        is_ligature_part = np.zeros(len(codes), bool)
        is_ligature_part[1:] = ~follows_space[1:] & (boxes[1:] == boxes[:-1]).all(1)
        space_boxes: Floats = np.zeros((0, 4))
        if match_codes(codes, RIGHT_TO_LEFT).any():
            _restore_ligature_order(codes, is_ligature_part)
            spaces = self._read_loose_rectangles(np.flatnonzero(is_space))
            space_boxes = self._viewport.convert_boxes(spaces)
            # The spaces that pdfium generates have no size.
            space_boxes = space_boxes[compute_sizes(space_boxes).min(1) > 0]
        angles = (angles + self._viewport.orientation) % 4
        return Glyphs(
            codes,
            boxes,
            angles,
            follows_space,
            is_ligature_part,
            object_indices,
            indices,
            space_boxes,
        )

    def _remove_false_spaces(self, boxes: Floats, angles: Floats, follows_space: Bools) -> None:
        """Remove, in place, the whitespace that pdfium puts between the glyphs of rotated words."""
        rotations = (angles[1:] - self._orientation).round(2) % 4
        rotated = np.flatnonzero(follows_space[1:] & (rotations > 0) & (rotations % 1 == 0))
        if len(rotated):
            gaps = -compute_sizes(intersect_boxes(boxes[rotated], boxes[rotated + 1]))
            follows_space[rotated + 1] = np.abs(gaps.max(1)) > -_MAX_ROTATED_GAP * gaps.min(1)

    def _read_angles(self, indices: list[int]) -> Floats:
        """Return the clockwise rotation in PDF space, in units of 90 degrees."""
        radians = np.fromiter(map(_get_angle, self._pointers, indices), float)
        # A negative font size rotates the text by 180 degrees.
        is_negative = np.fromiter(map(_get_font_size, self._pointers, indices), float) < 0
        return convert_floats(radians, math.inf) / (math.pi / 2) + 2 * is_negative

    def read_ink_boxes(self, indices: Ints) -> Floats:
        """Return the boxes of the glyph outlines, in display coordinates."""
        return self._viewport.convert_boxes(self._read_ink_rectangles(indices))

    def measure_ink(self, indices: Ints) -> Floats:
        """Return the (n, 3) bottom, top and width of the outlines, in font sizes from the baseline.

        The values are 0 for slanted glyphs.
        """
        rectangles = self._read_ink_rectangles(indices)
        up_vectors = self._read_up_vectors(indices)
        font_sizes = np.hypot(*up_vectors.T).clip(1e-9)
        is_vertical = np.abs(up_vectors[:, :1]) > np.abs(up_vectors[:, 1:])
        offsets = rectangles - np.tile(self._read_origins(indices), 2)
        heights = np.where(
            is_vertical,
            offsets[:, 0::2] * np.sign(up_vectors[:, :1]),
            offsets[:, 1::2] * np.sign(up_vectors[:, 1:]),
        )
        widths = np.where(
            is_vertical, compute_sizes(rectangles)[:, 1:], compute_sizes(rectangles)[:, :1]
        )
        is_aligned = np.abs(up_vectors).max(1) > 0.9 * font_sizes
        return np.hstack([np.sort(heights), widths]) * (is_aligned / font_sizes)[:, None]

    def _read_codes(self) -> Ints:
        """Return the code point at each index. A code point above U+FFFF takes two indices."""
        count = self.raw_page.count_chars()
        text = self.raw_page.get_text_range(errors="replace") if count else ""
        code_units = np.frombuffer(text.encode("utf-16-le"), "<u2")
        # One call for the whole text is faster, but it omits characters without a mapping.
        if len(code_units) == count:
            codes = code_units.astype(int)
        else:
            codes = np.fromiter(map(_get_code, self._pointers, range(count)), int, count)
        high, low = codes[:-1] - 0xD800, codes[1:] - 0xDC00
        pairs = np.flatnonzero((high >= 0) & (high < 0x400) & (low >= 0) & (low < 0x400))
        codes[pairs] = 0x10000 + (high[pairs] << 10) + low[pairs]
        codes[pairs + 1] = _LOW_SURROGATE
        return codes

    def _find_invalid(self, indices: Ints, codes: Ints, fonts: Ints) -> Bools:
        """Return which `codes` are not text, or belong to a font without a Unicode mapping."""
        is_invalid = (codes < 0x20) | ((codes >= 0x7F) & (codes < 0xA0)) | (codes > 0x10FFFF)
        is_invalid |= (codes >= REPLACEMENT_CHARACTER) & (codes <= 0xFFFF)
        is_invalid |= (codes >= 0xD800) & (codes <= 0xDFFF)
        if not is_invalid.any():
            return is_invalid
        # Without a mapping, pdfium returns the font's character codes. They are the correct text
        # in many old fonts, so only a font that also yields invalid codes is rejected.
        for font in np.unique(fonts[is_invalid]).tolist():
            members = fonts == font
            invalid_fraction = is_invalid[members].mean()
            sample = indices[members][:: members.sum() // 100 + 1].tolist()
            errors = [raw.FPDFText_HasUnicodeMapError(self.raw_page, index) for index in sample]
            if invalid_fraction > 0.5 or (invalid_fraction > 0.02 and np.mean(errors) > 0.8):
                is_invalid |= members
        return is_invalid

    def _read_values(
        self, function: Any, indices: Ints, count: int, dtype: str, *, is_struct: bool = False
    ) -> Floats:
        inputs = (self._pointers, indices.tolist())
        values = collect_outputs(
            function, inputs, (len(indices), count), dtype, is_struct=is_struct
        )
        return convert_floats(values, 1e30)

    def _read_loose_rectangles(self, indices: Ints) -> Floats:
        return sort_corners(self._read_values(_get_loose_box, indices, 4, "f4", is_struct=True))

    def _read_ink_rectangles(self, indices: Ints) -> Floats:
        # pdfium's order is left, right, bottom, top.
        return self._read_values(_get_ink_box, indices, 4, "f8")[:, [0, 2, 1, 3]]

    def _read_origins(self, indices: Ints) -> Floats:
        return self._read_values(_get_origin, indices, 2, "f8")

    def _read_up_vectors(self, indices: Ints) -> Floats:
        """Return the vectors from the baseline to one font size above it, in PDF space."""
        matrices = self._read_values(_get_matrix, indices, 6, "f4", is_struct=True)
        font_sizes = np.fromiter(map(_get_font_size, self._pointers, indices.tolist()), float)
        return matrices[:, 2:4] * font_sizes[:, None]

    def _normalize_heights(self, indices: Ints, rectangles: Floats, angles: Floats) -> None:
        """Make each of `rectangles` about as high as its font size, in place.

        Mathematical fonts declare a height of several lines, and characters from /ActualText or
        from a Type 3 font have only the height of their outline.
        """
        axes = 1 - angles.round().astype(int) % 2
        x_sizes, y_sizes = compute_sizes(rectangles).T
        heights = np.where(axes, y_sizes, x_sizes).round(2)
        # All characters of a font have one height, so one character of each height is tested.
        run_starts = find_run_starts(heights)
        distinct, samples = np.unique(heights[run_starts], return_index=True)
        font_sizes = np.hypot(*self._read_up_vectors(indices[run_starts[samples]]).T)
        outliers = distinct[(distinct < 0.85 * font_sizes) | (distinct > 2 * font_sizes)]
        if not len(outliers):
            return
        rows = np.flatnonzero(np.isin(heights, outliers))
        cells = (np.arange(len(rows)), axes[rows])
        baselines = self._read_origins(indices[rows])[cells]
        em_heights = self._read_up_vectors(indices[rows])[cells]
        ink = self._read_ink_rectangles(indices[rows])
        edges = [baselines + _ASCENT * em_heights, baselines + _DESCENT * em_heights]
        edges += [ink[:, :2][cells], ink[:, 2:][cells]]
        rectangles[rows, axes[rows]] = np.min(edges, axis=0)
        rectangles[rows, axes[rows] + 2] = np.max(edges, axis=0)

    def _find_generated_spaces(self, indices: Ints, follows_space: Bools) -> Bools:
        """Return which characters follow a one-character word, with no space painted between."""
        is_single = follows_space & np.append(follows_space[1:], True)
        result = is_single & np.append(False, is_single[:-1])
        space_indices = (indices[result] - 1).tolist()
        result[result] = [flag == 1 for flag in map(_is_generated, self._pointers, space_indices)]
        return result


@contextmanager
def open_text_page(
    page: pdfium.PdfPage, viewport: Viewport, texts: TextObjects
) -> Iterator[TextPage]:
    """Load the text of `page` in the rotation that makes most of it upright.

    pdfium infers spaces and character order on the rotated page.
    """
    is_active = texts.is_active
    orientations = (-texts.angles[is_active] / 90).round().astype(int) % 4
    orientation = find_main_orientation(texts.boxes[is_active], orientations, viewport)
    with texts.displace_inactive():
        page.set_rotation(-90 * orientation % 360)
        text_page = TextPage(page, viewport, orientation)
        page.set_rotation(90 * viewport.orientation)
    with closing(text_page.raw_page):
        yield text_page


def _restore_ligature_order(codes: Ints, is_ligature_part: Bools) -> None:
    """Undo, in place, pdfium's reversal of the letters of each right-to-left ligature."""
    ligatures = np.flatnonzero(np.diff(is_ligature_part, append=False)).reshape(-1, 2)
    for first, last in ligatures.tolist():
        letters = "".join(map(chr, codes[first : last + 1]))
        if RIGHT_TO_LEFT.search(letters) and letters not in _LIGATURES_IN_LOGICAL_ORDER:
            codes[first : last + 1] = codes[first : last + 1][::-1].copy()
