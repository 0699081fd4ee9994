"""A transformer over nodes whose attention uses their relative geometry."""

import torch
from torch import Tensor, nn

from ...features.collation import BlockStack, GraphBatch
from ...features.graphs import NODE_FEATURE_COUNT
from ...features.grids import TokenGroups
from .dropout import Dropout
from .geometry import PAIR_FEATURE_COUNT, compute_pair_features
from .tensors import gather_rows, pool_mean

_HEAD_COUNT = 4
_PAIR_WIDTH = 16


class NodeEncoder(nn.Module):
    """Pools token vectors into nodes, and lets each node attend to its neighbours."""

    def __init__(self, *, token_width: int, width: int, depth: int) -> None:
        super().__init__()
        self.pool = nn.Linear(3 * token_width + NODE_FEATURE_COUNT, width)
        self.pair = nn.Sequential(
            nn.Linear(PAIR_FEATURE_COUNT, 32), nn.ReLU(inplace=True), nn.Linear(32, _PAIR_WIDTH)
        )
        self.layers = nn.ModuleList(_AttentionLayer(width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def forward(
        self, vectors: Tensor, nodes: GraphBatch, node_embeddings: Tensor | None = None
    ) -> Tensor:
        """Map (tokens, token_width) `vectors` to (nodes, width) states.

        `node_embeddings`, if given, is added to the pooled states.
        """
        inputs = [
            pool_mean(vectors, TokenGroups(nodes.token_indices, nodes.starts)),
            gather_rows(vectors, nodes.first_tokens),
            gather_rows(vectors, nodes.last_tokens),
            nodes.features,
        ]
        states = self.pool(torch.cat(inputs, 1))
        if node_embeddings is not None:
            states = states + node_embeddings
        pair_states = [self._encode_pairs(nodes.geometry, stack) for stack in nodes.stacks]
        for layer in self.layers:
            states = layer(states, nodes, pair_states)
        return self.norm(states)

    def _encode_pairs(self, geometry: Tensor, stack: BlockStack) -> Tensor:
        """Return (blocks, members, neighbours, _PAIR_WIDTH)."""
        first, second = geometry[:, stack.queries], geometry[:, stack.keys]
        features = compute_pair_features(first[..., None], second[:, :, None])
        return self.pair(features).view(*stack.queries.shape, -1, _PAIR_WIDTH)


class _AttentionLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width + _HEAD_COUNT * _PAIR_WIDTH)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width + _HEAD_COUNT * _PAIR_WIDTH, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.dropout = Dropout()
        # Each attention head starts with a preference for different relative positions.
        nn.init.normal_(self.query.bias, std=1.0)

    def forward(self, states: Tensor, nodes: GraphBatch, pair_states: list[Tensor]) -> Tensor:
        normalized = self.norm(states)
        queries, keys_and_values = self.query(normalized), self.key_value(normalized)
        contexts = [
            _compute_attention(queries, keys_and_values, stack_pair_states, stack)
            for stack, stack_pair_states in zip(nodes.stacks, pair_states, strict=True)
        ]
        context = gather_rows(torch.cat(contexts), nodes.node_positions)
        states = states + self.dropout(self.output(context))
        return states + self.dropout(self.feed_forward(states))


def _compute_attention(
    queries: Tensor, keys_and_values: Tensor, pair_states: Tensor, stack: BlockStack
) -> Tensor:
    """Return (blocks * members, width): each member's mix of its neighbours and of their pairs."""
    query = gather_rows(queries, stack.queries).unflatten(-1, (_HEAD_COUNT, -1))
    pair_query, content_query = query.split([_PAIR_WIDTH, query.shape[-1] - _PAIR_WIDTH], -1)
    key_and_value = gather_rows(keys_and_values, stack.keys).unflatten(-1, (2, _HEAD_COUNT, -1))
    key, value = key_and_value.permute(2, 0, 3, 1, 4)
    # `scores` and `weights` are (blocks, members, heads, neighbours).
    content_scores = (content_query.transpose(1, 2) * content_query.shape[-1] ** -0.5) @ key.mT
    scores = (pair_query @ pair_states.mT).add_(content_scores.transpose(1, 2))
    weights = scores.sub_(stack.key_penalties).softmax(-1)
    mixed_values = (weights.transpose(1, 2) @ value).transpose(1, 2)
    return torch.cat([mixed_values, weights @ pair_states], -1).flatten(0, 1).flatten(1)
