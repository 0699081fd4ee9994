"""Features of pairs of nodes. They are quadratic in size, so they are computed on the device."""

import torch
from torch import Tensor

from ...features.pairs import (
    NO_NEIGHBOR_GAP,
    compute_facing_gaps,
    compute_gaps,
    compute_overlaps,
    compute_signed_log,
)

PAIR_FEATURE_COUNT = 24


def compute_pair_features(first: Tensor, second: Tensor) -> Tensor:
    """Describe the position of `second` relative to `first`.

    Args:
        first: (8, ...), columns of `NodeGraph.geometry`.
        second: (8, ...), broadcast against `first`.

    Returns:
        (pairs, PAIR_FEATURE_COUNT)
    """
    left, top, right, bottom = second[:4] - first[:4]
    shifts = torch.stack([left, right, (left + right) / 2, (top + bottom) / 2])
    gaps, overlaps = compute_gaps(first, second, torch), compute_overlaps(first, second, torch)
    facing_gaps = compute_facing_gaps(first, second, gaps, overlaps, torch)
    # How much farther the other box is than the nearest one, seen from each end of the pair.
    excess_gaps = torch.stack([facing_gaps - first[4:], facing_gaps - second[4:].roll(2, 0)])
    proximities = facing_gaps.lt_(NO_NEIGHBOR_GAP) / excess_gaps.clamp_(min=0).add_(1)
    features = [
        compute_signed_log(torch.cat([gaps, shifts]), torch).div_(2),
        shifts.abs_().clamp_(max=20).neg_().exp_(),
        overlaps,
        torch.stack([(bottom - top).clamp_(-2, 2), (top + bottom).clamp_(-2, 2).div_(2)]),
        *proximities,
    ]
    return torch.cat(features).flatten(1).T


def compute_edge_features(geometry: Tensor, edges: Tensor) -> Tensor:
    """Return (edges, PAIR_FEATURE_COUNT) for (2, edges) indices into (8, nodes) `geometry`."""
    sources, targets = edges
    return compute_pair_features(
        geometry.index_select(1, sources), geometry.index_select(1, targets)
    )
