"""Insert check boxes, and other words that an OCR engine does not list, among a page's words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..document.page import Word
from ..geometry.boxes import compute_centers, compute_sizes, rotate_upright, sort_corners


def insert_words(words: Sequence[Word], new_words: Sequence[Word], angle: float) -> list[Word]:
    """Return `words` with each of `new_words` beside the nearest word of its row.

    Args:
        words: The words in reading order.
        new_words: The words to insert. Each gets the line of its neighbor.
        angle: The clockwise rotation of the text in degrees.
    """
    if not new_words:
        return list(words)
    all_boxes = sort_corners(np.array([word.box for word in (*words, *new_words)], float))
    boxes, new_boxes = np.split(rotate_upright(all_boxes, angle), [len(words)])
    y_order = np.argsort(compute_centers(boxes)[:, 1], kind="stable")
    sorted_y = compute_centers(boxes)[y_order, 1]
    margins = 0.15 * compute_sizes(new_boxes)[:, 1:] * [-1, 1]
    row_ranges = np.searchsorted(sorted_y, new_boxes[:, [1, 3]] + margins).tolist()

    new_order = np.argsort(new_boxes[:, 1], kind="stable")
    tops, heights = new_boxes[new_order, 1], compute_sizes(new_boxes)[new_order, 1]
    rows = np.cumsum(np.diff(tops, prepend=tops[0]) > heights / 2)

    inserted_before: dict[int, list[Word]] = defaultdict(list)
    for index in new_order[np.lexsort((new_boxes[new_order, 0], rows))].tolist():
        word, (x0, _, x1, _), (start, end) = new_words[index], new_boxes[index], row_ranges[index]
        if start == end:
            position = y_order[end] if end < len(words) else len(words)
        else:
            row = y_order[start:end]
            gaps = np.maximum(boxes[row, 0] - x1, x0 - boxes[row, 2])
            neighbor = row[gaps.argmin()]
            position = neighbor + (boxes[neighbor, [0, 2]].sum() < x0 + x1)
            word = word._replace(line=words[neighbor].line)
        inserted_before[int(position)].append(word)
    result = []
    for position, word in enumerate(words):
        result += [*inserted_before.get(position, ()), word]
    return result + inserted_before[len(words)]
