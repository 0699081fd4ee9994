"""Group the words of a PDF page into lines, and find their main orientation."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ...geometry.boxes import Floats, Ints, compute_centers, compute_sizes, rotate_each_upright
from ...geometry.lines import infer_rotated_lines
from ...geometry.overlap import is_centered_in, shrink_boxes
from .document import Viewport
from .words import Words

# The width of the margins, as a fraction of the page size.
_MARGIN = 0.1


def find_main_orientation(boxes: Floats, orientations: Ints, viewport: Viewport) -> int:
    """Return the orientation of the text that covers the largest area.

    Text in the margins has little weight, because terms and conditions often run along them.
    """
    if not orientations.any():
        return 0
    body = shrink_boxes(np.array([viewport.page_box], float), _MARGIN)[0]
    weights = compute_sizes(boxes).prod(1) * np.where(is_centered_in(boxes, body), 1, 0.2)
    return int(np.bincount(orientations, weights, minlength=1).argmax())


def find_lines(words: Words) -> Ints:
    """Return a line id for each word.

    Adjacent words share a line regardless of paint order. Consecutively painted words also share
    one across a wider gap, so that justified text stays whole while narrow columns stay separate.
    """
    line_ids = infer_rotated_lines(words.boxes, words.orientations)
    boxes = rotate_each_upright(words.boxes, words.orientations)
    heights = compute_sizes(boxes)[:, 1]
    min_heights = np.minimum(heights[1:], heights[:-1])
    max_heights = np.maximum(heights[1:], heights[:-1])
    gaps = np.maximum(boxes[1:, 0] - boxes[:-1, 2], boxes[:-1, 0] - boxes[1:, 2])
    continues_line = (
        (np.diff(line_ids) != 0)
        & (np.diff(words.orientations) == 0)
        & (np.abs(np.diff(compute_centers(boxes)[:, 1])) < 0.3 * min_heights)
        & (gaps > -0.3 * min_heights)
        & (gaps < 1.5 * max_heights)
    )
    if not continues_line.any():
        return line_ids
    sources, targets = line_ids[:-1][continues_line], line_ids[1:][continues_line]
    line_count = line_ids.max() + 1
    order = np.argsort(sources)
    row_starts = np.searchsorted(sources[order], np.arange(line_count + 1))
    graph = csr_array((np.ones(len(order)), targets[order], row_starts), (line_count, line_count))
    return connected_components(graph, directed=False)[1][line_ids]
