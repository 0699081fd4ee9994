"""Convert between NumPy arrays and tensors, and index tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...features.grids import TokenGroups


def to_tensors(value: Any, device: torch.device) -> Any:
    """Convert the arrays in nested NamedTuples and lists. On a CPU they share their memory."""
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value).to(device, non_blocking=True)
    if isinstance(value, list):
        return [to_tensors(item, device) for item in value]
    if hasattr(value, "_make"):
        return value._make(to_tensors(item, device) for item in value)
    return value


def to_numpy(value: Any) -> Any:
    """Convert a tensor, or a NamedTuple of tensors, to NumPy. Floats become single precision."""
    if not isinstance(value, Tensor):
        return value._make(map(to_numpy, value))
    return (value.float() if value.is_floating_point() else value).numpy(force=True)


def gather_rows(values: Tensor, indices: Tensor) -> Tensor:
    """Return `values[indices]`, with a backward pass that is several times faster on a CPU."""
    selected = values.index_select(0, indices.flatten())
    return selected if indices.ndim == 1 else selected.unflatten(0, indices.shape)


def pool_mean(vectors: Tensor, groups: TokenGroups) -> Tensor:
    """Return (groups, width): the mean of each group's rows of `vectors`."""
    return functional.embedding_bag(groups.token_indices, vectors, groups.starts, mode="mean")
