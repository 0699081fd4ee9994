"""A corpus reader of single pages, so that a step costs the same for documents of any length."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ...document.entities import get_paths
from ...document.snapshot import Snapshot
from ...document.storage import get_layout
from ...pipeline.examples import make_example
from ..corpus import Augmenter, KeyedReader, Reader, read_docs

# The sampling probability of a page without entities, relative to one with entities.
_EMPTY_PAGE_WEIGHT = 0.3


@registry.readers("spacy_tpp.SampledPages.v1")
def create_sampled_pages(path: Path | None, augmenter: Callable | None = None) -> Reader:
    """Create a reader that samples and shuffles the pages of a corpus in each epoch.

    A page that alone has some label in its document is in every epoch. The pages of a long table
    and those without entities are sampled less often.

    Args:
        path: A `.spacy` file or a directory of them.
        augmenter: Varies each example.
    """
    return _PageReader(path, augmenter)


class _PageReader(KeyedReader):
    def __init__(self, path: Path | None, augmenter: Augmenter | None) -> None:
        self.path, self.augmenter = path, augmenter
        self._pages: list[tuple[Snapshot, float]] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pages": []}

    def _load_pages(self) -> list[tuple[Snapshot, float]]:
        if not self._pages:
            for doc in read_docs(self.path, Vocab()):
                self._pages += zip(_split_pages(doc), compute_page_weights(doc), strict=True)
        return self._pages

    def list_keys(self, nlp: Language) -> list[int]:
        weights = [weight for _, weight in self._load_pages()]
        max_weight = max(weights, default=0)
        keys = [key for key, weight in enumerate(weights) if random.random() * max_weight < weight]
        random.shuffle(keys)
        return keys

    def read_examples(self, nlp: Language, key: int) -> Iterable[Example]:
        page, _ = self._load_pages()[key]
        example = make_example(nlp, page.to_doc(nlp.vocab))
        return self.augmenter(nlp, example) if self.augmenter else [example]


def compute_page_weights(doc: Doc) -> list[float]:
    """Return the sampling probability of each page that has text."""
    page_indices = get_layout(doc).page_indices
    page_labels: dict[int, set[str]] = {index: set() for index in np.unique(page_indices).tolist()}
    for path in get_paths(doc):
        for index in set(page_indices[list(path.tokens)].tolist()):
            page_labels[index].add(path.label)
    page_counts = Counter(label for labels in page_labels.values() for label in labels)
    if not page_counts:
        return [len(page_labels) ** -0.5] * len(page_labels)
    empty_count = sum(not labels for labels in page_labels.values())
    return [
        min(map(page_counts.__getitem__, labels)) ** -0.5
        if labels
        else _EMPTY_PAGE_WEIGHT * empty_count**-0.5
        for labels in page_labels.values()
    ]


def _split_pages(doc: Doc) -> Iterator[Snapshot]:
    """Yield each page that has text. Halving keeps the time near linear in the page count."""
    pending = [Snapshot.from_doc(doc)] if len(doc) else []
    while pending:
        part = pending.pop()
        page_indices = part.layout.page_indices
        first, last = page_indices[[0, -1]].tolist()
        if first < last:
            is_first_half = page_indices <= (first + last) // 2
            pending.append(part.select_tokens(np.flatnonzero(~is_first_half)))
            pending.append(part.select_tokens(np.flatnonzero(is_first_half)))
        else:
            yield _remove_other_pages(part, first)


def _remove_other_pages(page: Snapshot, page_index: int) -> Snapshot:
    layout, offset = page.layout, [page_index, 0, 0, 0, 0]
    layout = replace(
        layout,
        pages=[layout.pages[page_index]],
        page_indices=layout.page_indices - page_index,
        ruling_lines=layout.ruling_lines[layout.ruling_lines[:, 0] == page_index] - offset,
        fills=layout.fills[layout.fills[:, 0] == page_index] - offset,
    )
    return replace(page, layout=layout)
