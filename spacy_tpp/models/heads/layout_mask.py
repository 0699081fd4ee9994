"""The pre-training head, which recovers masked words and boxes. It is not saved."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.masking import MaskTargets
from ..layers.tensors import pool_mean

# The initial width and height of predicted boxes: a typical word's, as fractions of the text.
_INITIAL_BOX_SIZE = (0.08, 0.02)


class LayoutMaskHead(nn.Module):
    """The arguments are options of `spacy_tpp.PretrainLayoutMask.v1`."""

    def __init__(
        self,
        *,
        token_width: int,
        labels: Sequence[str],
        word_classes: int,
        giou_weight: float,
        l1_weight: float,
    ) -> None:
        super().__init__()
        self.giou_weight, self.l1_weight = giou_weight, l1_weight
        self.words = _build_output_layers(token_width, word_classes)
        self.boxes = _build_output_layers(token_width, 4)

    def compute_loss(self, vectors: Tensor, targets: MaskTargets) -> Tensor:
        word_logits = self.words(vectors[targets.word_tokens]).float()
        loss = functional.cross_entropy(word_logits, targets.word_classes, reduction="sum")
        if len(targets.boxes):
            boxes = self._predict_boxes(pool_mean(vectors, targets.box_words))
            giou_loss = (1 - compute_generalized_iou(boxes, targets.boxes)).sum()
            l1_loss = (boxes - targets.boxes).abs().sum()
            loss = loss + self.giou_weight * giou_loss + self.l1_weight * l1_loss
        return loss

    def _predict_boxes(self, vectors: Tensor) -> Tensor:
        centers, size_logits = (self.boxes(vectors).float() / 4).chunk(2, 1)
        half_sizes = (size_logits + size_logits.new_tensor(_INITIAL_BOX_SIZE).logit()).sigmoid() / 2
        return torch.cat([centers - half_sizes, centers + half_sizes], 1) + 0.5


def _build_output_layers(width: int, output_count: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width), nn.Linear(width, output_count)
    )


def compute_generalized_iou(first: Tensor, second: Tensor) -> Tensor:
    """Return (boxes,) values from -1 to 1: the IoU minus the empty fraction of the enclosure."""

    def compute_area(low: Tensor, high: Tensor) -> Tensor:
        return (high - low).clamp(min=0).prod(1)

    lower, upper = torch.minimum(first, second), torch.maximum(first, second)
    intersection = compute_area(upper[:, :2], lower[:, 2:])
    union = compute_area(*first.chunk(2, 1)) + compute_area(*second.chunk(2, 1)) - intersection
    union = union.clamp(min=1e-9)
    enclosure = compute_area(lower[:, :2], upper[:, 2:]).clamp(min=1e-9)
    return intersection / union - 1 + union / enclosure
