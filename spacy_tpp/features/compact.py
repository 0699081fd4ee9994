"""The inputs of the compact encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .amounts import AMOUNT_FEATURE_COUNT
from .appearance import APPEARANCE_FEATURE_COUNT
from .collation import GraphBatch, collate_graphs, compute_offsets, concatenate_indices
from .graphs import NODE_FEATURE_COUNT
from .pages import PageFeatures
from .pairs import Array
from .tokens import TOKEN_FEATURE_COUNT

COMPACT_FEATURE_COUNT = (
    TOKEN_FEATURE_COUNT + NODE_FEATURE_COUNT + AMOUNT_FEATURE_COUNT + 1 + APPEARANCE_FEATURE_COUNT
)


class CompactInputs(NamedTuple):
    """A batch of pages.

    Attributes:
        embedding_rows: The rows of the hash table for all tokens, concatenated.
        embedding_starts: (tokens,), where each token starts in `embedding_rows`.
        embedding_scales: (tokens, 1), which equalizes the variance of each token's sum of rows.
        features: (tokens, COMPACT_FEATURE_COUNT).
        line_indices: (tokens,), each token's node in `lines`.
    """

    embedding_rows: Array
    embedding_starts: Array
    embedding_scales: Array
    features: Array
    line_indices: Array
    lines: GraphBatch


@dataclass(frozen=True)
class CompactFeaturizer:
    """The attributes are options of `spacy_tpp.CompactEncoder.v1`."""

    embed_rows: int
    reach: int
    word_dropout: float

    def precompute(self, page: PageFeatures) -> None:
        """Compute and cache everything that `collate` reads from `page`."""
        page.get_line_graph(self.reach)
        _ = page.token_hashes, page.token_features, page.amount_features, page.appearance_features

    def collate(
        self, pages: Sequence[PageFeatures], *, is_train: bool, on_gpu: bool
    ) -> CompactInputs:
        hashes = np.concatenate([page.token_hashes for page in pages])
        is_used = hashes > 0
        if is_train:
            # Word dropout keeps only the first hash, that of the token's shape.
            is_used[:, 1:] &= np.random.random((len(hashes), 1)) >= self.word_dropout
        row_counts = is_used.sum(1)
        graphs = [page.get_line_graph(self.reach) for page in pages]
        lines = collate_graphs(graphs, compute_offsets(pages), on_gpu=on_gpu)
        line_indices = concatenate_indices(
            [page.line_indices for page in pages], compute_offsets(graphs)
        )
        features = [
            np.concatenate([page.token_features for page in pages]),
            lines.features[line_indices] / 2,
            np.concatenate([page.amount_features for page in pages]),
            np.log1p(np.concatenate([page.boxes[:, 1:2] for page in pages])) - 3,
            np.concatenate([page.appearance_features for page in pages]),
        ]
        return CompactInputs(
            embedding_rows=(hashes[is_used] % self.embed_rows).astype(np.int64),
            embedding_starts=np.cumsum(row_counts) - row_counts,
            embedding_scales=(8 / np.sqrt(row_counts[:, None])).astype(np.float32),
            features=np.concatenate(features, 1),
            line_indices=line_indices,
            lines=lines,
        )
