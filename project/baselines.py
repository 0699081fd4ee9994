"""Rule-based reading order baselines, which sort the lines of a one-page Doc by their boxes."""

from collections.abc import Callable

import numpy as np
from spacy.tokens import Doc

from spacy_tpp import get_layout
from spacy_tpp.geometry.boxes import (
    Floats,
    Ints,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
    rotate_upright,
)
from spacy_tpp.geometry.xy_cut import sort_top_down, xy_cut

BASELINES = {"top down": sort_top_down, "XY-cut": xy_cut}


def sort_lines(doc: Doc, sort_boxes: Callable[[Floats], Ints]) -> Ints:
    """Return the token indices of `doc` in the line order that `sort_boxes` returns."""
    layout = get_layout(doc)
    starts = find_run_starts(layout.lines)
    line_order = sort_boxes(
        enclose_runs(rotate_upright(layout.boxes, layout.pages[0].angle), starts)
    )
    return concatenate_ranges(starts[line_order], np.diff(starts, append=len(doc))[line_order])


def shuffle_lines(doc: Doc, rng: np.random.Generator) -> Ints:
    """Return the token indices of `doc` in a random line order."""
    return sort_lines(doc, lambda boxes: rng.permutation(len(boxes)))
