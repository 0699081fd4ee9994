"""The heads of the TPP paper (Zhang et al., EMNLP 2023), which score every pair of tokens.

Except for `compute_loss`, their methods take the vectors of one page.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.grids import GridTargets, TokenGroups
from ..layers.pointer import GlobalPointer
from ..layers.tensors import pool_mean


class _GridHead(nn.Module):
    pointer: GlobalPointer

    def compute_loss(self, vectors: Tensor, targets: Sequence[GridTargets]) -> Tensor:
        page_vectors = vectors.split([page.token_count for page in targets])
        return torch.stack(list(map(self._compute_page_loss, page_vectors, targets))).sum()

    def _compute_page_loss(self, vectors: Tensor, targets: GridTargets) -> Tensor:
        return self.pointer.compute_loss(vectors, targets)


class GridEntityHead(_GridHead):
    """Predicts entities as paths through one grid for each label, or through one shared grid."""

    def __init__(
        self, *, token_width: int, labels: Sequence[str], grid_per_type: bool, **options: Any
    ) -> None:
        super().__init__()
        grid_count = len(labels) if grid_per_type else 1
        self.pointer = GlobalPointer(token_width=token_width, grid_count=grid_count, **options)
        self.token_types = None if grid_per_type else nn.Linear(token_width, len(labels))

    def classify_entities(self, vectors: Tensor, entities: TokenGroups) -> Tensor:
        """Return (entities, labels) logits. Only a head with one shared grid has a classifier."""
        assert self.token_types is not None
        return pool_mean(self.token_types(vectors).float(), entities)

    def _compute_page_loss(self, vectors: Tensor, targets: GridTargets) -> Tensor:
        loss = self.pointer.compute_loss(vectors, targets)
        if targets.entities is None or targets.label_ids is None:
            return loss
        logits = self.classify_entities(vectors, targets.entities)
        return loss + functional.cross_entropy(logits, targets.label_ids, reduction="sum")


class GridLinkHead(_GridHead):
    """Scores a link as the mean logit of its token pairs. Entity labels are not an input."""

    def __init__(self, *, token_width: int, labels: Sequence[str], **options: Any) -> None:
        super().__init__()
        self.pointer = GlobalPointer(token_width=token_width, **options)

    def forward(self, vectors: Tensor, entities: TokenGroups) -> Tensor:
        """Return (heads, tails) logits."""
        # The logits are bilinear, so their mean is the mean query times the mean key.
        queries, keys = self.pointer(vectors)
        return pool_mean(queries[0].float(), entities) @ pool_mean(keys[0].float(), entities).T


class GridOrderHead(_GridHead):
    """Predicts the reading order as one path from a learned start token through every token."""

    def __init__(self, *, token_width: int, labels: Sequence[str], **options: Any) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.randn(1, token_width))
        self.pointer = GlobalPointer(token_width=token_width, **options)

    def forward(self, vectors: Tensor) -> Tensor:
        """Return (tokens + 1, tokens) logits of each step. The last row is the start token's."""
        queries, keys = self.pointer(torch.cat([vectors, self.start]))
        return queries[0] @ keys[0, :-1].T

    def _compute_page_loss(self, vectors: Tensor, targets: GridTargets) -> Tensor:
        return self.pointer.compute_loss(torch.cat([vectors, self.start]), targets)
