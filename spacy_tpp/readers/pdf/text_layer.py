"""Extract the glyphs of a page that a person can see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
import regex

from ...geometry.boxes import Bools, Floats, Ints, compute_sizes
from ...geometry.overlap import find_overlaps, is_centered_in, shrink_boxes
from .characters import TextPage, open_text_page
from .document import Viewport
from .font_mapping import find_mismapped_glyphs, find_unmapped_glyphs
from .fonts import read_text_styles
from .glyphs import REPLACEMENT_CHARACTER, Glyphs
from .objects import list_objects
from .printed_text import DETECTION_SCALE, find_printed_text
from .raster import Raster, render_region
from .scan_layer import find_matching_glyphs
from .structure import PageStructure
from .visibility import Visibility, measure_against_text, measure_visibility
from .watermarks import find_watermarks

# Text under images that cover this fraction of the page may be the text layer of a scan.
_MIN_SCAN_AREA = 0.25
# Block elements, filled squares and filled rectangles, which can cover other text.
_BLOCK_CHARACTER = regex.compile(r"[\u2580-\u2590\u2593\u25a0\u25ac\u25ae\u25fc\u2b1b]")


@dataclass
class TextLayer:
    """The visible text of a page.

    Attributes:
        glyphs: The visible glyphs. Those of a font with a wrong mapping are replacement characters.
        has_unreadable_text: Whether the mapping of a font is wrong or missing.
        scan_boxes: The boxes of the glyphs that belong to the text layer of a scan.
    """

    glyphs: Glyphs
    has_unreadable_text: bool
    scan_boxes: Floats


class PageContent:
    """A loaded page with its objects.

    Attributes:
        cover_boxes: The boxes of the annotations that may hide page content.
    """

    def __init__(
        self,
        page: pdfium.PdfPage,
        viewport: Viewport,
        number: int,
        structure: PageStructure,
        cover_boxes: Floats,
    ) -> None:
        self.page = page
        self.viewport = viewport
        self.number = number
        self.structure = structure
        self.cover_boxes = cover_boxes
        self.texts, self.shapes, self.paths = list_objects(
            page, viewport, number, check_tags=structure.has_watermark_tags
        )

    @cached_property
    def text_styles(self) -> Floats:
        """The result of `read_text_styles`."""
        return read_text_styles(self.texts)

    def render_without_text(self, boxes: Floats, scale: float, *, is_gray: bool) -> Raster:
        with self.texts.activate_only(np.zeros_like(self.texts.is_active)):
            return render_region(self.page, self.viewport, boxes, scale, is_gray=is_gray)

    @cached_property
    def background(self) -> Raster:
        """The whole page without its text objects."""
        return self.render_without_text(
            np.array([self.viewport.page_box], float), DETECTION_SCALE, is_gray=True
        )

    @cached_property
    def printed_text(self) -> tuple[Floats, Floats]:
        """The result of `find_printed_text` for `background`."""
        return find_printed_text(self.background)

    def hide_watermarks(self) -> None:
        self.texts.set_active(self.texts.is_active & ~find_watermarks(self.texts, self.viewport))

    def read_text_layer(self) -> TextLayer:
        """Return the visible glyphs of the active text objects, and deactivate the hidden ones."""
        texts = self.texts
        visibility = measure_visibility(
            self.page,
            self.viewport,
            texts,
            self.shapes,
            self.cover_boxes,
            has_optional_content=self.structure.has_optional_content,
        )
        may_be_scan_text = texts.is_active & self._find_scan_text_objects(visibility)
        texts.set_active(texts.is_active & ~visibility.is_hidden)

        hidden_blocks = self._read_hidden_blocks(visibility)
        glyphs, is_partly_hidden = self._read_painted_glyphs(visibility, hidden_blocks)
        # pdfium discards a character that repeats an earlier one at the same position, even if
        # the earlier one is hidden. So overwritten objects are extracted separately.
        is_overwritten = self._find_overwritten_objects(np.flatnonzero(is_partly_hidden))
        if is_overwritten.any():
            parts, blocks = [], [*hidden_blocks, _select_blocks(glyphs)]
            for is_active in (is_overwritten, texts.is_active & ~is_overwritten):
                with texts.activate_only(is_active):
                    parts.append(self._read_painted_glyphs(visibility, blocks)[0])
            glyphs = Glyphs.concatenate(parts)
            glyphs = glyphs.take(np.argsort(glyphs.object_indices, kind="stable"))

        has_unreadable_text = bool(find_unmapped_glyphs(glyphs).any())
        scan_boxes: Floats = np.zeros((0, 4))
        if may_be_scan_text.any():
            scan_glyphs = self._read_scan_glyphs(may_be_scan_text)
            glyphs, scan_boxes = Glyphs.concatenate([scan_glyphs, glyphs]), scan_glyphs.boxes
        return TextLayer(glyphs, has_unreadable_text, scan_boxes)

    def _find_overwritten_objects(self, indices: Ints) -> Bools:
        """Return a mask of the text objects at `indices` that a later active one overlaps."""
        result = np.zeros(len(self.texts.boxes), bool)
        if not len(indices):
            return result
        inner_boxes = shrink_boxes(self.texts.boxes, (0.02, 0.3))
        rows, others = find_overlaps(inner_boxes[indices], inner_boxes)
        result[indices[rows][(others > indices[rows]) & self.texts.is_active[others]]] = True
        return result

    def _find_scan_text_objects(self, visibility: Visibility) -> Bools:
        """Return the objects that are invisible in one of the ways that OCR programs use."""
        texts, shapes = self.texts, self.shapes
        result = np.zeros(len(texts.boxes), bool)
        hidden = np.flatnonzero(visibility.is_hidden)
        if not len(hidden):
            return result
        text_indices, shape_indices = find_overlaps(texts.boxes[hidden], shapes.boxes)
        text_indices = hidden[text_indices]
        result[text_indices] = visibility.is_unpainted[text_indices]
        image_area = compute_sizes(shapes.boxes[shapes.is_image]).prod(1).sum()
        if image_area >= _MIN_SCAN_AREA * np.prod(self.viewport.size):
            is_under_image = shapes.is_image[shape_indices] & (
                shapes.paint_order[shape_indices] > texts.paint_order[text_indices]
            )
            is_page_wide = compute_sizes(shapes.boxes[shape_indices]) >= 0.5 * np.array(
                self.viewport.size
            )
            result[text_indices[is_under_image & is_page_wide.any(1)]] = True
        return result

    def _read_glyphs(self, is_selected: Bools) -> Glyphs:
        with (
            self.texts.activate_only(is_selected),
            open_text_page(self.page, self.viewport, self.texts) as text_page,
        ):
            return text_page.read_glyphs(self.texts, self.number)

    def _read_hidden_blocks(self, visibility: Visibility) -> list[Glyphs]:
        """Return the block characters that may cover text in the color of the background."""
        texts = self.texts
        hidden = np.flatnonzero(visibility.is_hidden & (visibility.pass_indices >= 0))
        if not len(hidden):
            return []
        inner_boxes = shrink_boxes(texts.boxes[texts.is_active], (0, 0.3))
        is_over_text = np.zeros_like(texts.is_active)
        is_over_text[hidden[find_overlaps(texts.boxes[hidden], inner_boxes)[0]]] = True
        return [_select_blocks(self._read_glyphs(is_over_text))] if is_over_text.any() else []

    def _find_covered_glyphs(
        self, text_page: TextPage, glyphs: Glyphs, blocks: Glyphs, visibility: Visibility
    ) -> Ints:
        """Return the indices of the `glyphs` that the block characters `blocks` make illegible."""
        others = np.flatnonzero(~glyphs.match(_BLOCK_CHARACTER))
        rows, block_indices = find_overlaps(shrink_boxes(glyphs.boxes[others], 0.5), blocks.boxes)
        tested = others[np.unique(rows)]
        if not len(tested):
            return tested
        is_candidate, is_cover = np.zeros((2, len(self.texts.boxes)), bool)
        is_candidate[glyphs.object_indices[tested]] = True
        is_cover[blocks.object_indices[block_indices]] = True
        result = measure_against_text(self.page, self.viewport, visibility, is_candidate, is_cover)
        ink_boxes = text_page.read_ink_boxes(glyphs.char_indices[tested])
        return tested[~result.find_visible_glyphs(glyphs.take(tested), ink_boxes)]

    def _read_painted_glyphs(
        self, visibility: Visibility, other_blocks: list[Glyphs]
    ) -> tuple[Glyphs, Bools]:
        """Return the visible glyphs of the active objects, and which objects have hidden ones.

        `other_blocks` are block characters that cover text although their objects are inactive.
        """
        with open_text_page(self.page, self.viewport, self.texts) as text_page:
            glyphs = text_page.read_glyphs(self.texts, self.number)
            is_visible = is_centered_in(glyphs.boxes, self.viewport.page_box)
            tested = np.flatnonzero(visibility.pass_indices[glyphs.object_indices] >= 0)
            if len(tested):
                ink_boxes = text_page.read_ink_boxes(glyphs.char_indices[tested])
                is_visible[tested] &= visibility.find_visible_glyphs(glyphs.take(tested), ink_boxes)
            if other_blocks or glyphs.match(_BLOCK_CHARACTER).any():
                blocks = Glyphs.concatenate([_select_blocks(glyphs), *other_blocks])
                is_visible[self._find_covered_glyphs(text_page, glyphs, blocks, visibility)] = False
            is_mismapped = find_mismapped_glyphs(
                glyphs,
                self.texts.fonts[glyphs.object_indices],
                lambda indices: text_page.measure_ink(glyphs.char_indices[indices]),
            )
        glyphs.codes[is_mismapped] = REPLACEMENT_CHARACTER
        is_partly_hidden = np.zeros(len(self.texts.boxes), bool)
        is_partly_hidden[glyphs.object_indices[~is_visible]] = True
        return _select_visible(glyphs, is_visible), is_partly_hidden

    def _read_scan_glyphs(self, is_scan_text: Bools) -> Glyphs:
        glyphs = self._read_glyphs(is_scan_text)
        glyphs = glyphs.select(is_centered_in(glyphs.boxes, self.viewport.page_box))
        if not len(glyphs.codes):
            return glyphs
        first_image = self.shapes.paint_order[self.shapes.is_image].min(initial=np.iinfo(int).max)
        is_cover = self.shapes.paint_order > first_image
        is_cover &= compute_sizes(self.shapes.boxes).prod(1) < _MIN_SCAN_AREA * np.prod(
            self.viewport.size
        )
        cover_boxes = np.vstack([self.shapes.boxes[is_cover], self.cover_boxes])
        is_match = find_matching_glyphs(glyphs, self.background, self.printed_text[0], cover_boxes)
        return _select_visible(glyphs, is_match)


def _select_blocks(glyphs: Glyphs) -> Glyphs:
    return glyphs.select(glyphs.match(_BLOCK_CHARACTER))


def _select_visible(glyphs: Glyphs, is_visible: Bools) -> Glyphs:
    """Return the visible glyphs. Hidden glyphs inside a word split it."""
    follows_hidden = np.append(False, ~is_visible[:-1])[: len(is_visible)]
    return glyphs._replace(follows_space=glyphs.follows_space | follows_hidden).select(is_visible)
