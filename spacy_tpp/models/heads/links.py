"""The default link head, which classifies each pair of nearby entities."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from ...features.links import EntityBatch, LinkTargets
from ..layers.attention import NodeEncoder
from ..layers.dropout import Dropout
from ..layers.edges import Edges, EdgeScorer
from ..layers.geometry import compute_edge_features


class LinkHead(nn.Module):
    """Entity labels are an input. A label that is not in `labels` gets a zero embedding."""

    label_parameters = ("embed_type.weight",)

    def __init__(self, *, width: int, depth: int, token_width: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.embed_type = nn.Embedding(len(labels) + 1, width, padding_idx=0)
        self.entities = NodeEncoder(token_width=token_width, width=width, depth=depth)
        self.edges = EdgeScorer(width)

    def forward(self, vectors: Tensor, entities: EntityBatch) -> Tensor:
        """Return (edges,) logits of the candidate links."""
        type_embeddings = self.embed_type(entities.type_ids)
        states = self.entities(self.dropout(vectors), entities.nodes, type_embeddings)
        tails, heads = entities.edges
        features = compute_edge_features(entities.nodes.geometry, entities.edges)
        return self.edges(self.dropout(states), Edges(heads, tails, features))[:, 0]

    def compute_loss(self, vectors: Tensor, targets: LinkTargets[EntityBatch]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            self(vectors, targets.entities), targets.is_gold_edge.float(), reduction="sum"
        )
