"""Dropout that is cheap on a CPU, and reproducible when several threads train one module."""

from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# Each thread that trains a shard of a batch sets its own generator.
shard_generator: ContextVar[Any] = ContextVar("shard_generator")
_MAX_SLICE_SIZE = 2**20


class Dropout(nn.Dropout):
    """On a CPU, takes each mask from a random offset in one long precomputed mask.

    Sampling a new mask takes longer than the matrix product of a small layer.
    """

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and values.is_cpu and values.numel()):
            return super().forward(values)
        pool, generator = _build_mask_pool(self.p), shard_generator.get(np.random)
        slices = []
        for start in range(0, values.numel(), _MAX_SLICE_SIZE):
            offset = generator.randint(_MAX_SLICE_SIZE)
            slices.append(pool[offset : offset + min(values.numel() - start, _MAX_SLICE_SIZE)])
        mask = slices[0] if len(slices) == 1 else torch.cat(slices)
        return values * mask.view(values.shape).to(values.dtype)


@lru_cache(maxsize=4)
def _build_mask_pool(rate: float) -> Tensor:
    is_kept = np.random.default_rng(0).random(2 * _MAX_SLICE_SIZE, np.float32) >= rate
    return torch.from_numpy(is_kept / np.float32(1 - rate))
