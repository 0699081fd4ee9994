"""Convert between regions and the tokens that they cover."""

import re
import reprlib
from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ....document.entities import find_consecutive_runs
from ....document.storage import get_layout
from ....document.text import get_token_texts
from ....geometry.boxes import (
    Floats,
    Ints,
    compute_centers,
    compute_median_height,
    enclose_runs,
    find_run_starts,
    rotate_upright,
)
from ....geometry.lines import is_right_to_left
from ....geometry.xy_cut import assign_rows
from ....readers.ocr_output.label_studio.regions import Region
from ....readers.ocr_output.label_studio.shapes import Shape, parse_shape
from ..log import ImportLog
from .shapes import compute_area, compute_inside_mask

# The padding between a rectangle and its tokens, in text heights.
_PADDING = 0.07
# A rectangle that moved by less than this many percent of the page was not edited.
_MOVE_TOLERANCE = 1e-3
_TOKEN_RANGE = r"[0-9]{1,9}-[0-9]{1,9}"
_REGION_ID = re.compile(rf"tpp(_{_TOKEN_RANGE})+")


def make_region_id(tokens: Sequence[int]) -> str:
    """Return an id that lists `tokens`, since a rectangle is ambiguous where lines overlap."""
    return "tpp" + "".join(f"_{start}-{stop}" for start, stop in find_consecutive_runs(tokens))


class TokenIndex:
    """A spatial index of a Doc's tokens. A shape covers a token if it contains its center."""

    def __init__(self, doc: Doc) -> None:
        self.layout, self._texts = get_layout(doc), get_token_texts(doc)
        self._boxes = self.layout.boxes.astype(float)
        self._centers = compute_centers(self._boxes)
        # For each page, its tokens sorted by y, and their y coordinates.
        self._y_indices: list[tuple[Ints, Floats]] = []
        self._paddings: list[float] = []
        for page, tokens in zip(self.layout.pages, self.layout.get_page_tokens(), strict=True):
            page_slice = slice(tokens.start, tokens.stop)
            order = tokens.start + np.argsort(self._centers[page_slice, 1])
            self._y_indices.append((order, self._centers[order, 1]))
            text_height = compute_median_height(rotate_upright(self._boxes[page_slice], page.angle))
            self._paddings.append(_PADDING * text_height)

    def make_rectangle(self, tokens: Sequence[int]) -> dict[str, float]:
        """Return the `value` of a rectangle around `tokens`, which must be on one page."""
        page_index = self.layout.page_indices[tokens[0]]
        page, padding = self.layout.pages[page_index], self._paddings[page_index]
        boxes = self._boxes[tokens]
        corners = np.array([boxes[:, :2].min(0) - padding, boxes[:, 2:].max(0) + padding])
        (x0, y0), (x1, y1) = (100 * corners / [page.width, page.height]).clip(0, 100).tolist()
        value = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "rotation": 0}
        return {name: round(number, 4) for name, number in value.items()}

    def find_covered_tokens(
        self, shape: Shape, page_index: int, image_size: tuple[float, float] = (0, 0)
    ) -> list[int]:
        """Return the tokens that `shape` covers, row by row on the upright page."""
        page = self.layout.pages[page_index]
        outline = shape.compute_outline((page.width, page.height), image_size)
        order, ys = self._y_indices[page_index]
        start, stop = np.searchsorted(ys, [outline[:, 1].min(), outline[:, 1].max()])
        candidates = order[start:stop]
        tokens = candidates[compute_inside_mask(self._centers[candidates], outline)]
        return self._sort_by_row(np.sort(tokens), page.angle)

    def _sort_by_row(self, tokens: Ints, angle: float) -> list[int]:
        if not len(tokens):
            return []
        # A row consists of several lines if it has wide gaps.
        line_starts = find_run_starts(self.layout.lines[tokens])
        lines = np.split(tokens, line_starts[1:])
        line_boxes = enclose_runs(rotate_upright(self._boxes[tokens], angle), line_starts)
        x_sign = -1 if is_right_to_left([self._texts[token] for token in tokens.tolist()]) else 1
        order = np.lexsort((x_sign * compute_centers(line_boxes)[:, 0], assign_rows(line_boxes)))
        return np.concatenate([lines[index] for index in order]).tolist()

    def assign_tokens(self, regions: Sequence[Region], log: ImportLog) -> dict[str, list[int]]:
        """Return the tokens of each region id.

        A prediction that was not moved keeps its original tokens. Any other token that several
        regions cover goes to the smallest of them.
        """
        candidates = []
        for region in regions:
            assert region.shape is not None
            if tokens := self._get_original_tokens(region):
                candidates.append((-1.0, region, tokens))
            else:
                tokens = self.find_covered_tokens(
                    region.shape, region.page_index, region.image_size
                )
                candidates.append((compute_area(region.shape.offsets), region, tokens))
        assigned_tokens: set[int] = set()
        tokens_by_region = {}
        for _, region, tokens in sorted(candidates, key=lambda candidate: candidate[0]):
            if not tokens:
                log.warn(f"{region} covers no word, and is left out.")
            elif lost_texts := [self._texts[token] for token in tokens if token in assigned_tokens]:
                log.warn(
                    f"{region} loses {reprlib.repr(' '.join(lost_texts))} to another region, as a "
                    "word has one label."
                )
            tokens_by_region[region.id] = [t for t in tokens if t not in assigned_tokens]
            assigned_tokens.update(tokens)
        return tokens_by_region

    def _get_original_tokens(self, region: Region) -> list[int]:
        """Return the tokens in the id of a predicted region, or [] if it was moved or drawn."""
        if not _REGION_ID.fullmatch(region.id):
            return []
        spans = [range(*map(int, span.split("-"))) for span in re.findall(_TOKEN_RANGE, region.id)]
        if not all(span and span.stop <= len(self._texts) for span in spans):
            return []
        tokens = list(dict.fromkeys(token for span in spans for token in span))
        original_shape = parse_shape(self.make_rectangle(tokens))
        assert original_shape is not None and region.shape is not None
        original = original_shape.compute_outline((100, 100))
        current = region.shape.compute_outline((100, 100))
        is_unmoved = (
            (self.layout.page_indices[tokens] == region.page_index).all()
            and original.shape == current.shape
            and np.allclose(original, current, rtol=0, atol=_MOVE_TOLERANCE)
        )
        return tokens if is_unmoved else []
