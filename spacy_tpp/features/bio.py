"""The targets of the BIO baseline. Tag 0 is O, `2 * label + 1` is B and `2 * label + 2` is I."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.boxes import Ints
from .labels import EntityLabels
from .pages import PageFeatures


def encode_tags(token_count: int, entities: Iterable[tuple[int, Sequence[int] | Ints]]) -> Ints:
    """Tag `(label_id, positions)` pairs. A new entity begins wherever the positions jump."""
    tags = np.zeros(token_count, np.int64)
    for label_id, positions in entities:
        tags[positions] = 2 * label_id + 1 + (np.diff(positions, prepend=-2) == 1)
    return tags


@dataclass(frozen=True)
class BioFeaturizer:
    """Tags follow the token order of the Doc, not that of `PageFeatures`."""

    def build_targets(self, page: PageFeatures, gold: EntityLabels, labels: Sequence[str]) -> Ints:
        positions = np.argsort(np.argsort(page.token_indices))
        entities = [
            (labels.index(path.label), positions[path.tokens]) for path in gold.get_complete_paths()
        ]
        return encode_tags(len(page), entities)[positions]

    def collate(self, pages: Sequence[PageFeatures], targets: Sequence[Ints], on_gpu: bool) -> Ints:
        return np.concatenate(targets)
