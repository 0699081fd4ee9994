"""Learned attention biases. They start at zero, which leaves a pretrained model unchanged."""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn

from ...layers.geometry import PAIR_FEATURE_COUNT, compute_pair_features
from ...layers.tensors import gather_rows

_HIDDEN_WIDTH = 32
# These are LayoutLMv3's values. Offsets are in thousandths of the page.
_BUCKET_COUNT = 64
_MAX_OFFSET = 256


def build_zero_linear(input_width: int, output_width: int, *, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(input_width, output_width, bias=bias)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class GeometryBias(nn.Module):
    """A bias from the geometry of each pair of lines, which are far fewer than pairs of pieces."""

    def __init__(self, head_count: int) -> None:
        super().__init__()
        self.pair = nn.Sequential(
            nn.Linear(PAIR_FEATURE_COUNT, _HIDDEN_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(_HIDDEN_WIDTH, _HIDDEN_WIDTH),
            nn.ReLU(inplace=True),
            build_zero_linear(_HIDDEN_WIDTH, head_count),
        )

    def forward(self, line_geometry: Tensor, line_indices: Tensor) -> Tensor:
        """Return the bias, of shape (windows, heads, length, length).

        Args:
            line_geometry: (8, windows, lines), the geometry of each window's lines.
            line_indices: (windows, length), each position's line. Positions with -1 get no bias.
        """
        _, window_count, line_count = line_geometry.shape
        pair_features = compute_pair_features(line_geometry[..., None], line_geometry[:, :, None])
        line_bias = 2 * self.pair(pair_features)
        line_bias = line_bias.view(window_count, line_count, line_count, -1).permute(0, 3, 1, 2)
        # One-hot products have a much faster backward pass than indexing.
        lines = torch.arange(line_count, device=line_indices.device)
        one_hot = (line_indices[:, None, :, None] == lines).to(line_bias.dtype)
        return one_hot @ line_bias @ one_hot.mT


class BucketBias(nn.Module):
    """LayoutMask's bias: a value for each head and each bucket of the x and of the y offset."""

    version_1_names: ClassVar = {"across": "x_bias", "down": "y_bias"}

    def __init__(self, head_count: int) -> None:
        super().__init__()
        self.x_bias = build_zero_linear(_BUCKET_COUNT, head_count, bias=False)
        self.y_bias = build_zero_linear(_BUCKET_COUNT, head_count, bias=False)
        self.offset_buckets = nn.Buffer(_compute_offset_buckets(), persistent=False)

    def forward(self, boxes: Tensor) -> Tensor:
        """Map `boxes` (windows, length, 4) in thousandths to (windows, heads, length, length)."""
        x_bias = self._look_up_bias(boxes[..., 0], self.x_bias.weight)
        y_bias = self._look_up_bias(boxes[..., 3], self.y_bias.weight)
        return (x_bias + y_bias).permute(0, 3, 1, 2)

    def _look_up_bias(self, coordinates: Tensor, weight: Tensor) -> Tensor:
        offsets = (coordinates[:, None] - coordinates[..., None]).clamp(-_MAX_OFFSET, _MAX_OFFSET)
        return gather_rows(weight.T[self.offset_buckets], offsets + _MAX_OFFSET)


def _compute_offset_buckets() -> Tensor:
    """Return the bucket of each offset from -_MAX_OFFSET to _MAX_OFFSET.

    Each sign has half of the buckets. Of those, half hold one offset and half grow logarithmically.
    """
    side_count = _BUCKET_COUNT // 2
    exact_count = side_count // 2
    # The CPU computes this on every machine, so that no device's rounding moves a boundary.
    offsets = torch.arange(-_MAX_OFFSET, _MAX_OFFSET + 1, device="cpu")
    distances = offsets.abs()
    log_distances = torch.log(distances.clamp(min=exact_count) / exact_count)
    fractions = log_distances / math.log(_MAX_OFFSET / exact_count)
    log_buckets = exact_count + (fractions * (side_count - exact_count)).long()
    buckets = torch.where(distances < exact_count, distances, log_buckets.clamp(max=side_count - 1))
    return buckets + side_count * (offsets > 0)
