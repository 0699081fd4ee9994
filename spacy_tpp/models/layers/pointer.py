"""GlobalPointer (Su et al., 2022) without rotary positions, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.grids import GridTargets
from .dropout import Dropout

# A logit that adds nothing to a loss. Unlike -inf, it keeps the gradient of an empty set finite.
IGNORED_LOGIT = -1e4


class GlobalPointer(nn.Module):
    """In each of `grid_count` grids, a pair's logit is its source's query times its target's key.

    The other arguments are options of `spacy_tpp.GridHead.v1`.
    """

    def __init__(
        self,
        *,
        token_width: int,
        grid_count: int = 1,
        size: int,
        dropout_samples: int,
        class_imbalance: bool,
    ) -> None:
        super().__init__()
        self.size = size
        self.dropout_samples = dropout_samples
        self.class_imbalance = class_imbalance
        self.project = nn.Sequential(Dropout(), nn.Linear(token_width, grid_count * 2 * size))

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Return the queries and keys of one page, each (grids, tokens, size)."""
        queries, keys = self.project(vectors).unflatten(1, (-1, 2, self.size)).permute(2, 1, 0, 3)
        return queries * self.size**-0.5, keys

    def compute_loss(self, vectors: Tensor, targets: GridTargets) -> Tensor:
        """Return the loss of one page, summed over grids and averaged over dropout samples."""
        cells = tuple(targets.cells)
        losses = []
        for _ in range(self.dropout_samples):
            queries, keys = self(vectors)
            logits = (queries @ keys.mT).float()
            negatives = logits.index_put(cells, logits.new_full((), IGNORED_LOGIT))
            if targets.ignored_mask is not None:
                negatives.masked_fill_(targets.ignored_mask, IGNORED_LOGIT)
            losses.append(self._compute_grid_loss(logits[cells], cells[0], negatives.flatten(1)))
        return torch.stack(losses).mean()

    def _compute_grid_loss(self, positives: Tensor, grid_ids: Tensor, negatives: Tensor) -> Tensor:
        """`positives` and `grid_ids` are (positives,), and `negatives` is (grids, pairs)."""
        if not self.class_imbalance:
            return functional.softplus(-positives).sum() + functional.softplus(negatives).sum()
        # For each grid, log(1 + Σ e^s) over negatives plus log(1 + Σ e^-s) over positives.
        is_in_grid = grid_ids == torch.arange(len(negatives), device=negatives.device)[:, None]
        grid_positives = torch.where(is_in_grid, -positives, IGNORED_LOGIT)
        grid_positives = functional.pad(grid_positives, (0, 1), value=IGNORED_LOGIT)
        totals = torch.cat([negatives.logsumexp(1), grid_positives.logsumexp(1)])
        return functional.softplus(totals).sum()
