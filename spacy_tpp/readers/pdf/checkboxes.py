"""Find the check boxes and radio buttons that are drawn as paths. Lengths are in points.

The paths give their positions. Their state is read from the rendered page, so that strokes, dots,
glyphs, images and annotations all count as marks.
"""

import numpy as np
import regex

from ...geometry.boxes import Bools, Floats, compute_centers, compute_sizes, rotate_each_upright
from ...geometry.overlap import find_overlaps, is_centered_in_any, pad_boxes, shrink_boxes
from ...geometry.segments import is_horizontal
from .graphics import has_contrast
from .paths import Outlines
from .raster import render_region
from .text_layer import PageContent
from .words import CHECKED, NO_WORDS, UNCHECKED, Words

_MIN_SIZE, _MAX_SIZE = 5, 24
_MAX_ASPECT_RATIO = 1.35
# Relative to the font height of the label. Bullets are smaller.
_MIN_RELATIVE_SIZE = 0.5
# A page with more candidates, or more pairs of a candidate and a path, is a chart or a pattern.
_MAX_COUNT, _MAX_PAIR_COUNT = 1000, 5_000_000
_RENDER_SCALE = 2.5
# In brightness or in a color channel, from 0 to 255.
_MIN_MARK_CONTRAST = 56
_MAX_SOLID_BRIGHTNESS = 150
_MARK = regex.compile(r"[xX×vV√✓-✘🗸•∙●■◼▪◆★*+/☐-☒\p{Co}\ufffd]")


def find_checkboxes(
    content: PageContent, outlines: Outlines, segments: Floats, words: Words
) -> Words:
    """Return the word `CHECKED` or `UNCHECKED` for each drawn box.

    `segments` are the page's ruling lines, merged only where they touch.
    """
    boxes = _find_squares(outlines, segments)
    if (
        not 0
        < len(boxes)
        <= min(_MAX_COUNT, _MAX_PAIR_COUNT / (len(outlines.boxes) + len(outlines.edges)))
    ):
        return NO_WORDS
    boxes = boxes[~_is_cell(boxes, segments)]
    if not len(boxes) or _is_scatter_plot(boxes):
        return NO_WORDS
    boxes = boxes[_is_labelled(boxes, words) & ~_is_inside_drawing(boxes, outlines)]
    if not len(boxes):
        return NO_WORDS
    raster = render_region(content.page, content.viewport, boxes, _RENDER_SCALE)
    is_marked, is_framed = np.zeros((2, len(boxes)), bool)
    colors = np.full((len(boxes), 3), 255)
    outer_boxes = raster.convert_to_pixels(pad_boxes(boxes, 0.8, 0.8))
    inner_boxes = raster.convert_to_pixels(shrink_boxes(boxes, 0.29))
    for index, (x0, y0, x1, y1) in enumerate(inner_boxes.tolist()):
        if (interior := raster.pixels[y0:y1, x0:x1]).size:
            is_marked[index] = np.ptp(interior, axis=(0, 1)).max() >= _MIN_MARK_CONTRAST
            colors[index] = interior[0, 0]
            x0, y0, x1, y1 = outer_boxes[index]
            is_framed[index] = np.ptp(raster.pixels[y0:y1, x0:x1].min(2)) >= _MIN_MARK_CONTRAST / 2

    is_solid = ~is_marked & (colors.min(1) < _MAX_SOLID_BRIGHTNESS)
    is_swatch = ~is_marked & _is_series_color(colors, is_solid, outlines)
    # Boxes of one size form a group. Solid ones alone are bullets, and several colors a legend.
    sizes = compute_sizes(boxes).mean(1)
    is_sibling = (np.abs(sizes[:, None] - sizes) < 1.5) & is_framed
    is_tinted = ~is_marked & ~is_solid & (colors.min(1) < 235)
    is_other_color = np.abs(colors[:, None] - colors).max(2) > 24
    for is_filled in (is_solid, is_tinted):
        is_swatch |= is_filled & (is_sibling & is_other_color & is_filled).any(1)
    is_empty = ~is_marked & ~is_solid & ~is_swatch
    is_checkbox = is_framed & ~(is_sibling & is_swatch).any(1)
    is_checkbox &= ~is_solid | (is_sibling & is_empty).any(1)
    texts = [UNCHECKED if flag else CHECKED for flag in is_empty.tolist()]
    return Words.from_boxes(texts, boxes).select(is_checkbox)


def add_checkboxes(words: Words, checkboxes: Words) -> Words:
    """Return `words` and `checkboxes`, without the glyphs that mark a box."""
    checkboxes = checkboxes.select(~_contains_text(checkboxes.boxes, words))
    # A form field states its value, which takes precedence over the box that is drawn below it.
    is_field = np.array([text in (CHECKED, UNCHECKED) for text in words.texts], bool)
    checkboxes = checkboxes.select(~is_centered_in_any(checkboxes.boxes, words.boxes[is_field]))
    words = words.select(~is_centered_in_any(words.boxes, checkboxes.boxes))
    return Words.concatenate(words, checkboxes)


def check_marked_glyphs(words: Words, outlines: Outlines | None) -> Words:
    """Return `words` with each `UNCHECKED` glyph checked if a mark is typed or drawn over it."""
    if UNCHECKED not in words.texts:
        return words
    texts, keep_mask = words.texts.copy(), np.ones(len(words.texts), bool)
    indices = np.flatnonzero([text == UNCHECKED for text in texts])
    boxes = words.boxes[indices]
    rows, columns = find_overlaps(shrink_boxes(boxes, 0.1), shrink_boxes(words.boxes, 0.5))
    for index, other in zip(indices[rows].tolist(), columns.tolist(), strict=True):
        if index != other and keep_mask[index] and _MARK.fullmatch(words.texts[other]):
            keep_mask[other] = False
            texts[index] = texts[index] if words.texts[other] == UNCHECKED else CHECKED
    if outlines:
        # A check mark or a cross is a stroke that encloses little of its box.
        sizes = compute_sizes(outlines.boxes)
        is_mark = has_contrast(outlines.stroke_colors) & ((sizes > 2) & (sizes < _MAX_SIZE)).all(1)
        is_mark &= np.abs(outlines.areas) < 0.6 * sizes.prod(1)
        rows = find_overlaps(shrink_boxes(boxes, 0.2), shrink_boxes(outlines.boxes[is_mark], 0.5))[
            0
        ]
        for index in indices[rows].tolist():
            texts[index] = CHECKED
    return words._replace(texts=texts).select(keep_mask)


def _find_squares(outlines: Outlines, segments: Floats) -> Floats:
    """Return the boxes of the small squares and circles, without those that lie in another."""
    sizes = compute_sizes(outlines.boxes)
    is_painted = has_contrast(outlines.stroke_colors) | has_contrast(outlines.fill_colors)
    # The control points of a circle enclose more than the circle does.
    is_square = is_painted & (np.abs(outlines.areas) > 0.76 * sizes.prod(1))
    boxes = outlines.boxes[is_square & _has_checkbox_size(sizes)]

    # The four sides of a box may be separate paths.
    lengths = compute_sizes(segments).max(1)
    is_short = (lengths >= _MIN_SIZE) & (lengths <= _MAX_SIZE)
    tops, sides = (
        segments[is_short & flags] for flags in (is_horizontal(segments), ~is_horizontal(segments))
    )
    if len(tops) > 1 and 1 < len(sides) < 4 * _MAX_COUNT:
        rows, columns = find_overlaps(
            pad_boxes(tops[:, [0, 1, 0, 1]], 1.5, 1.5), sides[:, [0, 1, 0, 1]]
        )
        corners = np.column_stack([tops[rows, :3], sides[columns, 3]])
        has_bottom = is_centered_in_any(corners[:, [0, 3, 2, 3]], pad_boxes(tops, 0, 1.5))
        has_right = is_centered_in_any(corners[:, [2, 1, 2, 3]], pad_boxes(sides, 1.5, 0))
        is_box = has_bottom & has_right & _has_checkbox_size(compute_sizes(corners))
        boxes = np.vstack([boxes, corners[is_box]])
    if not 1 < len(boxes) <= 2 * _MAX_COUNT:
        return boxes
    boxes = boxes[np.argsort(-compute_sizes(boxes).prod(1), kind="stable")]
    rows, columns = find_overlaps(shrink_boxes(boxes, 0.5), boxes)
    return np.delete(boxes, rows[columns < rows], axis=0)


def _has_checkbox_size(sizes: Floats) -> Bools:
    shortest, longest = sizes.min(1), sizes.max(1)
    return (shortest >= _MIN_SIZE) & (
        longest <= np.minimum(_MAX_SIZE, _MAX_ASPECT_RATIO * shortest)
    )


def _is_cell(boxes: Floats, segments: Floats) -> Bools:
    """Return which boxes are cells of a table or of a comb field."""
    sizes = compute_sizes(boxes)
    rows, columns = find_overlaps(pad_boxes(boxes, 1, 1), segments)
    is_long = compute_sizes(segments[columns]) > 1.6 * sizes[rows]
    result = np.zeros(len(boxes), bool)
    for axis in (0, 1):
        result |= np.bincount(rows, is_long[:, axis], len(boxes)) >= 2
    rows, columns = find_overlaps(shrink_boxes(boxes, (-0.45, 0.4)), boxes)
    result[rows[rows != columns]] = True
    return result


def _is_scatter_plot(boxes: Floats) -> bool:
    """Return whether there are many boxes, and most share no row or column with another."""
    centers = compute_centers(boxes)
    aligned_counts = (np.abs(centers[:, None] - centers) < 0.1).any(2).sum(1) - 1
    return len(boxes) > 8 and bool((aligned_counts > 0).mean() < 0.5)


def _contains_text(boxes: Floats, words: Words) -> Bools:
    """Return which `boxes` overlap a word that is not a mark."""
    rows, columns = find_overlaps(shrink_boxes(boxes, 0.25), shrink_boxes(words.boxes, (0, 0.25)))
    result = np.zeros(len(boxes), bool)
    is_text = [not _MARK.fullmatch(words.texts[column]) for column in columns.tolist()]
    result[rows[np.array(is_text, bool)]] = True
    return result


def _is_labelled(boxes: Floats, words: Words) -> Bools:
    """Return which boxes are free of text, and near a line of text of a fitting size."""
    heights = compute_sizes(rotate_each_upright(words.boxes, words.orientations))[:, 1]
    sizes, centers = compute_sizes(boxes).max(1), np.tile(compute_centers(boxes), 2)
    result = np.zeros(len(boxes), bool)
    for axis in (0, 1):
        members = words.orientations % 2 == axis
        # The label of a row of boxes may be far away, and wrap around their middle.
        search_offsets = np.tile(np.roll([50, 0.6], axis), 2) * (-1, -1, 1, 1) * sizes[:, None]
        rows, columns = find_overlaps(centers + search_offsets, words.boxes[members])
        result[rows[sizes[rows] >= _MIN_RELATIVE_SIZE * heights[members][columns]]] = True
    return result & ~_contains_text(boxes, words)


def _is_inside_drawing(boxes: Floats, outlines: Outlines) -> Bools:
    """Return which boxes are markers on the line of a chart, or parts of a picture."""
    rows, columns = find_overlaps(shrink_boxes(boxes, 0.3), outlines.boxes)
    size_ratios = compute_sizes(outlines.boxes[columns]).max(1) / compute_sizes(boxes[rows]).max(1)
    # A frame or a background around the box encloses most of its own bounding box.
    box_areas = compute_sizes(outlines.boxes[columns]).prod(1)
    is_surface = np.abs(outlines.areas[columns]) > 0.76 * box_areas
    is_line = (size_ratios > 2.2) & ~is_surface
    # The edges decide for the frames of open paths, such as the three sides of a table.
    edge_rows, edges = find_overlaps(shrink_boxes(boxes, 0.3), outlines.edges)
    is_line &= outlines.is_curved[columns] | np.isin(
        rows * len(outlines.boxes) + columns,
        edge_rows * len(outlines.boxes) + outlines.edge_subpaths[edges],
    )
    curves = outlines.curve_boxes[compute_sizes(outlines.curve_boxes).max(1) > 3 * _MAX_SIZE]
    return (np.bincount(rows, is_line, len(boxes)) > 0) | is_centered_in_any(boxes, curves)


def _is_series_color(colors: Floats, is_solid: Bools, outlines: Outlines) -> Bools:
    """Return which solid boxes have the color of a bar or a sector, as in a chart's legend."""
    sizes = compute_sizes(outlines.boxes)
    is_large = (
        (sizes.min(1) > _MIN_SIZE) & (sizes.max(1) > _MAX_SIZE) & (sizes[:, 0] < 4 * sizes[:, 1])
    )
    series_colors = np.unique(
        outlines.fill_colors[is_large & (outlines.fill_colors[:, 3] > 0), :3], axis=0
    )
    return is_solid & (np.abs(colors[:, None] - series_colors[:100]).max(2) < 6).any(1)
