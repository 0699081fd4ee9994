"""Interpret the graphics of a page together with its words."""

import numpy as np

from ...geometry.boxes import NO_BOXES, Bools, Floats, compute_sizes
from ...geometry.overlap import is_inside_any, pad_boxes, shrink_boxes
from ...geometry.segments import merge_segments
from .checkboxes import add_checkboxes, check_marked_glyphs, find_checkboxes
from .combs import join_combs
from .glyphs import Glyphs
from .graphics import Graphics, find_graphics
from .paths import read_outlines
from .raster import Raster, count_in_boxes
from .strikes import MIN_COVERAGE, compute_end_caps, measure_strikes
from .text_layer import PageContent
from .words import NO_WORDS, Words, group_words

# In points.
_MAX_OFFSET = 1.2
_MAX_TOUCHING_GAP, _MAX_DASH_GAP = 0.8, 3.1
_MIN_LINE_LENGTH = 5
# A word with a smaller struck fraction is split at the end of its strike.
_FULL_COVERAGE = 0.9


class Drawing:
    """The graphics of a page.

    Attributes:
        ruling_lines: The lines. `apply` removes those of check boxes, comb cells and strikes.
        fills: The shaded rectangles.
    """

    def __init__(self, content: PageContent, annotation_strikes: Floats) -> None:
        self._content = content
        self._annotation_strikes = annotation_strikes
        self._outlines = read_outlines(content.paths, content.viewport)
        self._checkboxes = NO_WORDS
        self._segments = self.ruling_lines = self.fills = NO_BOXES
        fragments, fills = find_graphics(self._outlines, content.viewport.size)
        fragments = np.vstack([fragments, content.paths.thin_images])
        # Only rendering shows whether an object's layer is switched off.
        if content.structure.has_optional_content and len(fragments) + len(fills):
            fragments = fragments[_has_ink(content.background, fragments)]
            fills = fills[_has_ink(content.background, fills)]
        self.add_graphics(Graphics(fragments, fills))

    def add_graphics(self, graphics: Graphics) -> None:
        # The sides of adjacent boxes stay separate in `_segments`, unlike in `ruling_lines`.
        fragments = np.vstack([self._segments, graphics.line_fragments])
        self._set_segments(
            merge_segments(fragments, max_offset=_MAX_OFFSET, max_gap=_MAX_TOUCHING_GAP)
        )
        self.fills = np.vstack([self.fills, graphics.fills])

    def group_words(self, glyphs: Glyphs) -> Words:
        """Return the words of `glyphs`, split at ruling lines and at the ends of strikes."""
        words = group_words(glyphs, self._content.text_styles, self.ruling_lines)
        strikes = np.vstack([self.ruling_lines, self._annotation_strikes])
        coverages, is_strike = measure_strikes(words, strikes)
        if ((coverages > 0) & (coverages < _FULL_COVERAGE)).any():
            dividers = np.vstack([self.ruling_lines, compute_end_caps(strikes[is_strike])])
            return group_words(glyphs, self._content.text_styles, dividers)
        return words

    def detect_checkboxes(self, words: Words) -> None:
        """Find the drawn check boxes for `apply`. The page must still be open."""
        if self._outlines and words.texts:
            self._checkboxes = find_checkboxes(self._content, self._outlines, self._segments, words)

    def apply(self, words: Words, orientation: int) -> Words:
        """Return `words` with check boxes added, combs joined and strikes marked."""
        words = check_marked_glyphs(words, self._outlines)
        if self._checkboxes.texts:
            words = add_checkboxes(words, self._checkboxes)
            regions = pad_boxes(self._checkboxes.boxes, 1, 1)
            self._set_segments(self._segments[~is_inside_any(self._segments, regions)])
            self.fills = self.fills[~is_inside_any(self.fills, regions)]
        words, is_divider = join_combs(words, self._segments, orientation)
        if is_divider.any():
            self._set_segments(self._segments[~is_divider])
        strikes = np.vstack([self.ruling_lines, self._annotation_strikes])
        coverages, is_strike = measure_strikes(words, strikes)
        self.ruling_lines = self.ruling_lines[~is_strike[: len(self.ruling_lines)]]
        styles = words.styles.copy()
        styles[coverages >= MIN_COVERAGE, 2] = True
        return words._replace(styles=styles)

    def _set_segments(self, segments: Floats) -> None:
        self._segments = segments
        lines = merge_segments(segments, max_offset=_MAX_OFFSET, max_gap=_MAX_DASH_GAP)
        self.ruling_lines = lines[compute_sizes(lines).max(1) >= _MIN_LINE_LENGTH]


def _has_ink(background: Raster, boxes: Floats) -> Bools:
    """Return whether the middle of each box has a pixel that is not white."""
    pixel_boxes = background.convert_to_pixels(pad_boxes(shrink_boxes(boxes, 0.45), 1, 1))
    return count_in_boxes(background.pixels < 255, pixel_boxes) > 0
