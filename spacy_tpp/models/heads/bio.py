"""The sequence labelling baseline, which predicts one BIO tag for each token."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from ..layers.dropout import Dropout


class BioHead(nn.Module):
    def __init__(self, *, token_width: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.tags = nn.Sequential(Dropout(), nn.Linear(token_width, 2 * len(labels) + 1))

    def forward(self, vectors: Tensor) -> Tensor:
        """Return (tokens, tags) logits."""
        return self.tags(vectors).float()

    def compute_loss(self, vectors: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(self(vectors), targets, reduction="sum")
