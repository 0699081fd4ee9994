"""The table head, which predicts rows and columns as paths through the cells of a page.

The first stage splits lines into segments, each within one cell. In the second, segments exchange
messages with their nearest neighbours in each direction, and each edge gets the relations of
`features.tables`. No edge has to reach far, so the length of a table does not matter.
`decoding.tables` converts the scores to grids.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...document.grids import CELL_ROLES, ROW_ROLES
from ...features.appearance import NO_RULING
from ...features.grids import TokenGroups
from ...features.tables import (
    CELL,
    RELATION_COUNT,
    SAME_TABLE,
    SEGMENT_FEATURE_COUNT,
    UNKNOWN_ROLE,
    SegmentGraph,
    SegmentScores,
    TableTargets,
)
from ..layers.dropout import Dropout
from ..layers.geometry import PAIR_FEATURE_COUNT, compute_pair_features
from ..layers.tensors import gather_rows, pool_mean

_EDGE_WIDTH = 48
_EDGE_FEATURE_COUNT = PAIR_FEATURE_COUNT + 14
_NODE_OUTPUT_SIZES = [3, len(ROW_ROLES), len(CELL_ROLES), 2]
_RELATION_LOSS_WEIGHT = 0.15
_ROLE_LOSS_WEIGHT = 0.5


class TableHead(nn.Module):
    def __init__(
        self, *, width: int, depth: int, degree: int, token_width: int, labels: Sequence[str]
    ) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.boundaries = nn.Sequential(nn.Linear(2 * token_width, 32), nn.GELU(), nn.Linear(32, 1))
        self.pool = nn.Linear(3 * token_width, width)
        self.embed_features = nn.Linear(SEGMENT_FEATURE_COUNT, width)
        self.embed_edges = nn.Sequential(
            nn.Linear(_EDGE_FEATURE_COUNT, _EDGE_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(_EDGE_WIDTH, _EDGE_WIDTH),
        )
        self.rank_embedding = nn.Parameter(0.1 * torch.randn(4 * degree, _EDGE_WIDTH))
        self.layers = nn.ModuleList(_MessageLayer(width) for _ in range(depth))
        self.final_edges = _EdgeInput(width)
        self.relations = nn.Linear(_EDGE_WIDTH, RELATION_COUNT)
        self.nodes = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, sum(_NODE_OUTPUT_SIZES)))
        nn.init.constant_(self.relations.bias, -1)

    def score_boundaries(self, vectors: Tensor) -> Tensor:
        """Return (tokens,) logits that a cell ends after each token."""
        return self.boundaries(torch.cat([vectors, vectors.roll(-1, 0)], 1))[:, 0].float() - 3

    def score_segments(self, vectors: Tensor, segments: SegmentGraph) -> SegmentScores:
        token_indices = torch.arange(len(vectors), device=vectors.device)
        pooled = [
            pool_mean(vectors, TokenGroups(token_indices, segments.starts)),
            gather_rows(vectors, segments.starts),
            gather_rows(vectors, segments.last_tokens),
        ]
        nodes = self.pool(torch.cat(pooled, 1)) + self.embed_features(segments.features)
        edges = self.embed_edges(_compute_edge_features(segments)) + self.rank_embedding
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, segments.neighbors)
        relation_logits = 2 * self.relations(self.final_edges(nodes, edges, segments.neighbors))
        *class_logits, spanning_logits = self.nodes(nodes).float().split(_NODE_OUTPUT_SIZES, 1)
        types, row_roles, cell_roles = (logits.log_softmax(1) for logits in class_logits)
        return SegmentScores(types, row_roles, cell_roles, spanning_logits, relation_logits.float())

    def compute_loss(self, vectors: Tensor, targets: TableTargets) -> Tensor:
        vectors = self.dropout(vectors)
        scores = self.score_segments(vectors, targets.segments)
        allowed_types = targets.allowed_types
        type_log_probs = scores.type_log_probs.masked_fill(~allowed_types, -torch.inf)
        role_loss = sum(
            functional.nll_loss(log_probs, roles, ignore_index=UNKNOWN_ROLE, reduction="sum")
            for log_probs, roles in zip(scores[1:3], targets.roles.T, strict=True)
        )
        # Text that may be a title may belong to the table.
        is_known = allowed_types.sum(1) == 1
        relation_mask = torch.ones_like(scores.relation_logits)
        relation_mask[..., SAME_TABLE] = is_known[:, None] & is_known[targets.segments.neighbors]
        relation_loss = _sum_binary_loss(scores.relation_logits, targets.relations, relation_mask)
        boundary_logits = self.score_boundaries(vectors)
        is_cell = allowed_types[:, CELL, None]
        return (
            _sum_binary_loss(boundary_logits, targets.is_boundary, targets.boundary_mask)
            - type_log_probs.logsumexp(1).sum()
            + _sum_binary_loss(scores.spanning_logits, targets.is_spanning, is_cell)
            + _ROLE_LOSS_WEIGHT * role_loss
            + _RELATION_LOSS_WEIGHT * relation_loss
        )


class _EdgeInput(nn.Module):
    """Adds the states of its two nodes to the state of each edge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.source = nn.Linear(width, _EDGE_WIDTH)
        self.target = nn.Linear(width, _EDGE_WIDTH)

    def forward(self, nodes: Tensor, edges: Tensor, neighbors: Tensor) -> Tensor:
        normalized = self.norm(nodes)
        states = gather_rows(self.target(normalized), neighbors) + edges
        return states.add_(self.source(normalized)[:, None]).relu_()


class _MessageLayer(nn.Module):
    """Updates each edge, then each node from the mean and the nearest edge in each direction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.edge_input = _EdgeInput(width)
        self.message = nn.Linear(_EDGE_WIDTH, _EDGE_WIDTH)
        self.update = nn.Sequential(
            nn.Linear(8 * _EDGE_WIDTH, width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, nodes: Tensor, edges: Tensor, neighbors: Tensor) -> tuple[Tensor, Tensor]:
        messages = self.message(self.edge_input(nodes, edges, neighbors))
        # (nodes, directions, degree, _EDGE_WIDTH)
        by_direction = messages.unflatten(1, (4, -1))
        summary = torch.cat([by_direction.mean(2), by_direction[:, :, 0]], 1).flatten(1)
        return nodes + self.update(summary), edges + messages


def _compute_edge_features(segments: SegmentGraph) -> Tensor:
    """Return (segments, neighbours, _EDGE_FEATURE_COUNT)."""
    first, second = segments.geometry[:, :, None], segments.geometry[:, segments.neighbors]
    pair_features = compute_pair_features(first[:8], second[:8]).T.unflatten(1, second.shape[1:])
    shifts = second[:4] - first[:4]
    alignments = torch.cat([shifts, (shifts[:2] + shifts[2:]) / 2]).abs_().clamp_(max=4)
    # In x and in y: whether a box's center lies beyond the other box's nearest ruling lines.
    crossings = []
    for box, other in ((first, second), (second, first)):
        centers = (other[:2] + other[2:4]) / 2
        crossings.append((centers > box[8:10]) | (centers < box[10:]))
    shares_ruling = ((first[8:] - second[8:]).abs() < 0.3) & (first[8:].abs() < NO_RULING)
    features = [pair_features, alignments.mul_(-5).exp_(), *crossings, shares_ruling]
    return torch.cat(features).permute(1, 2, 0)


def _sum_binary_loss(logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits, targets.float(), mask.float(), reduction="sum"
    )
