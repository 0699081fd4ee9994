"""The interface between a head and its training targets, and the cache of prefetched targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from spacy.training import Example

from ..errors import TppError
from .pages import PageFeatures, get_page_features

LabelExtractor = Callable[[Example, Sequence[PageFeatures], Sequence[str]], Sequence[Any] | None]


class HeadFeaturizer(Protocol):
    """The NumPy half of a head's training step. Implementations are frozen dataclasses."""

    def build_targets(self, page: PageFeatures, gold: Any, labels: Sequence[str]) -> Any:
        """Return the targets of one page, or None if the page gives no training signal."""

    def collate(self, pages: Sequence[PageFeatures], targets: Sequence[Any], on_gpu: bool) -> Any:
        """Return the NamedTuple of arrays that the head's `compute_loss` takes."""


@dataclass(frozen=True)
class TargetBuilder:
    """Builds one component's targets. It holds no weights, so it can run in a worker process."""

    extract_labels: LabelExtractor
    featurizer: HeadFeaturizer
    labels: tuple[str, ...]

    def build(self, example: Example) -> list[Any]:
        """Return the targets of each page of `example`, with None for pages that have none."""
        pages = get_page_features(example.predicted)
        if len(example.predicted) != len(example.reference):
            raise TppError(
                f"Token count mismatch: example.predicted has {len(example.predicted)} tokens and "
                f"example.reference has {len(example.reference)}. Create examples with "
                "spacy_tpp.make_example(nlp, labelled_doc)."
            )
        page_labels = self.extract_labels(example, pages, self.labels)
        if page_labels is None:
            return [None] * len(pages)
        return [
            self.featurizer.build_targets(page, gold, self.labels)
            for page, gold in zip(pages, page_labels, strict=True)
        ]


_prefetched_targets: WeakKeyDictionary[Doc, dict[TargetBuilder, list[Any]]] = WeakKeyDictionary()


def cache_targets(reference: Doc, targets: Mapping[TargetBuilder, list[Any]]) -> None:
    """Store the targets that a worker process built for the example with this `reference`."""
    _prefetched_targets[reference] = dict(targets)


def pop_cached_targets(reference: Doc, builder: TargetBuilder) -> list[Any] | None:
    """Remove and return prefetched targets. They contain random samples, so they are used once."""
    return _prefetched_targets.get(reference, {}).pop(builder, None)
