"""Vary training pages as different scanners, OCR engines and authors would."""

import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..document.layout import Layout
from ..document.snapshot import Snapshot
from ..geometry.boxes import (
    compute_centers,
    compute_median_height,
    compute_sizes,
    enclose_runs,
    find_run_starts,
)
from ..pipeline.examples import make_example
from ..synthetic.typos import add_typo

# The number of recent entity texts of each label that can replace another entity's text.
_MAX_REPLACEMENTS = 2000
# Of this many sampled replacements, the one closest in length is used.
_REPLACEMENT_SAMPLES = 4


class _EntityText(NamedTuple):
    """The tokens of an entity, and whether a space follows each."""

    texts: list[str]
    spaces: list[bool]

    @property
    def char_count(self) -> int:
        return sum(map(len, self.texts))


@registry.augmenters("spacy_tpp.vary_pages.v1")
def create_page_augmenter(
    jitter: float = 0.1,
    swap: float = 0.2,
    drop: float = 0.1,
    reline: float = 0.2,
    recase: float = 0.2,
    typos: float = 0.05,
    plain: float = 0.3,
) -> Callable[[Language, Example], Iterator[Example]]:
    """Create an augmenter that stretches and skews every page, and varies it further.

    Args:
        jitter: The standard deviation of each line's displacement, in line heights.
        swap: The fraction of entities on one line that take the text of another with their label.
        drop: The fraction of entities that are erased, on Docs without line successions.
        reline: The fraction of adjacent entities whose lines are merged or split, likewise.
        recase: The fraction of pages whose letter case changes.
        typos: The fraction of words that get an OCR error.
        plain: The fraction of pages that lose their styles, ruling lines and fills.
    """
    return _PageAugmenter(jitter, swap, drop, reline, recase, typos, plain)


@dataclass
class _PageAugmenter:
    jitter: float
    swap_rate: float
    drop_rate: float
    reline_rate: float
    recase_rate: float
    typo_rate: float
    plain_rate: float
    replacements: dict[str, deque[_EntityText]] = field(default_factory=dict)

    def __call__(self, nlp: Language, example: Example) -> Iterator[Example]:
        page = Snapshot.from_doc(example.reference)
        if page.paths:
            page = self._swap_and_drop_entities(page)
            # Successions are defined on lines, which must therefore stay as they are.
            if page.successions is None:
                page = self._merge_and_split_lines(page)
        if page.texts:
            page = self._perturb_boxes(self._perturb_texts(page))
        yield make_example(nlp, page.to_doc(nlp.vocab))

    def _perturb_boxes(self, page: Snapshot) -> Snapshot:
        layout = page.layout
        has_graphics = len(layout.ruling_lines) + len(layout.fills) > 0
        if (has_graphics or layout.styles is not None) and random.random() < self.plain_rate:
            layout = Layout(
                layout.source, layout.pages, layout.boxes, layout.lines, layout.page_indices
            )
            has_graphics = False
        lines, boxes = layout.lines, layout.boxes
        centers, half_sizes = compute_centers(boxes), compute_sizes(boxes) / 2
        line_count = lines[-1] + 1
        centers += np.random.normal(0, self.jitter * compute_median_height(boxes), (line_count, 2))[
            lines
        ]
        # Ruling lines are axis-aligned, so they cannot follow a skew.
        if not has_graphics:
            centers[:, 1] += random.gauss(0, 0.01) * centers[:, 0]
        # Engines fit boxes tightly to the glyphs, or use the height of the font.
        line_scales = np.exp(np.random.normal(0, self.jitter / 2, line_count))
        half_sizes[:, 1] *= random.uniform(0.8, 1.2) * line_scales[lines]
        stretch = random.uniform(0.8, 1.25)
        boxes = np.hstack([centers - half_sizes, centers + half_sizes]) * [stretch, 1, stretch, 1]
        scales = [1, stretch, 1, stretch, 1]
        ruling_lines, fills = layout.ruling_lines * scales, layout.fills * scales
        layout = replace(layout, boxes=boxes, ruling_lines=ruling_lines, fills=fills)
        return replace(page, layout=layout)

    def _perturb_texts(self, page: Snapshot) -> Snapshot:
        texts = list(page.texts)
        if random.random() < self.recase_rate:
            texts = list(map(random.choice([str.upper, str.capitalize]), texts))
        rng = random.Random(random.getrandbits(32))
        for index in np.flatnonzero(np.random.random(len(texts)) < self.typo_rate).tolist():
            if len(texts[index]) > 2 and texts[index].isalpha():
                texts[index] = add_typo(texts[index], rng)
        return replace(page, texts=texts)

    def _swap_and_drop_entities(self, page: Snapshot) -> Snapshot:
        drop_rate = self.drop_rate if page.successions is None else 0
        # How often each token occurs in the result. A replacement repeats its entity's last token.
        copy_counts = np.ones(len(page.texts), int)
        swaps = []
        for label, tokens, _, _ in page.paths or ():
            if not tokens:
                continue
            start, end = tokens[0], tokens[-1] + 1
            is_one_line = page.layout.lines[start] == page.layout.lines[end - 1]
            if random.random() < drop_rate:
                copy_counts[tokens] = 0
            elif is_one_line and tokens == list(range(start, end)):
                text = _EntityText(page.texts[start:end], page.spaces[start:end].tolist())
                if replacement := self._sample_replacement(label, text):
                    copy_counts[start:end] = 0
                    copy_counts[end - 1] = len(replacement.texts)
                    swaps.append((start, end, replacement))
        if not copy_counts.any():
            return page

        token_indices = np.arange(len(copy_counts))
        source = page
        if page.successions is not None:
            remaining_tokens = token_indices.copy()
            for start, end, _ in swaps:
                remaining_tokens[start:end] = end - 1
            source = replace(page, successions=remaining_tokens[page.successions])
        result = source.select_tokens(np.repeat(token_indices, copy_counts))
        new_ends = np.cumsum(copy_counts)
        for start, end, (texts, spaces) in swaps:
            span = slice(new_ends[end - 1] - len(texts), new_ends[end - 1])
            result.texts[span] = texts
            result.spaces[span] = [*spaces[:-1], page.spaces[end - 1]]
            if span.start and start:
                result.spaces[span.start - 1] = page.spaces[start - 1]
            # The new tokens divide the entity's box in proportion to their lengths.
            box = enclose_runs(page.layout.boxes[start:end], np.zeros(1, int))[0]
            lengths = np.array(list(map(len, texts)))
            char_ends = np.cumsum(lengths + spaces) - spaces
            fractions = np.stack([char_ends - lengths, char_ends], 1) / char_ends[-1]
            result.layout.boxes[span] = box
            result.layout.boxes[span, 0::2] = box[0] + fractions * (box[2] - box[0])
        return result

    def _sample_replacement(self, label: str, text: _EntityText) -> _EntityText | None:
        """Record `text`, and with probability `swap_rate` return a text of similar length."""
        pool = self.replacements.setdefault(label, deque(maxlen=_MAX_REPLACEMENTS))
        pool.append(text)
        if random.random() >= self.swap_rate:
            return None
        candidates = random.choices(pool, k=_REPLACEMENT_SAMPLES)
        return min(candidates, key=lambda candidate: abs(candidate.char_count - text.char_count))

    def _merge_and_split_lines(self, page: Snapshot) -> Snapshot:
        """Merge close lines of one row, and split lines where an entity starts."""
        layout = page.layout
        is_line_start = np.diff(layout.lines, prepend=-1) > 0
        line_boxes = enclose_runs(layout.boxes, find_run_starts(layout.lines))
        height, y_centers = compute_median_height(line_boxes), compute_centers(line_boxes)[:, 1]
        gaps = (line_boxes[1:, 0] - line_boxes[:-1, 2]) / height
        can_merge = np.zeros(len(is_line_start), bool)
        can_merge[np.flatnonzero(is_line_start)[1:]] = (
            (gaps > -0.5) & (gaps < 2) & (np.abs(np.diff(y_centers)) < 0.4 * height)
        )
        can_merge &= np.diff(layout.page_indices, prepend=-1) == 0
        can_split = np.zeros(len(is_line_start), bool)
        can_split[[path.tokens[0] for path in page.paths or () if path.tokens]] = True
        is_selected = np.random.random(len(is_line_start)) < self.reline_rate
        return page.replace_lines(
            np.where(is_line_start, ~(can_merge & is_selected), can_split & is_selected)
        )
