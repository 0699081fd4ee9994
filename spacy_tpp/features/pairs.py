"""The geometry of pairs of boxes, for NumPy arrays or torch tensors.

Boxes have their coordinates on the first axis and are broadcast against each other. `xp` is the
array module, `numpy` or `torch`. Directions are in the order right, down, left, up.
"""

from typing import Any

import numpy as np

# A NumPy array in `features` and `decoding`, and a torch tensor in `models`.
Array = Any
# The gap that means "no box in this direction", in line heights.
NO_NEIGHBOR_GAP = 200.0


def compute_signed_log(values: Array, xp: Any = np) -> Array:
    return xp.copysign(xp.log1p(abs(values)), values)


def compute_gaps(first: Array, second: Array, xp: Any = np) -> Array:
    """Return (4, ...): the distance from `first` to `second` in each direction."""
    return xp.concat([second[:2] - first[2:4], first[:2] - second[2:4]])


def compute_overlaps(first: Array, second: Array, xp: Any = np) -> Array:
    """Return (2, ...): the overlap in x and in y, as a fraction of the smaller box's extent."""
    overlaps = xp.minimum(first[2:4], second[2:4]) - xp.maximum(first[:2], second[:2])
    overlaps /= xp.minimum(first[2:4] - first[:2], second[2:4] - second[:2]).clip(min=0.1)
    return overlaps.clip(0, 1)


def compute_facing_gaps(
    first: Array, second: Array, gaps: Array, overlaps: Array, xp: Any = np
) -> Array:
    """Return `gaps` where `second` is in the same row or column in that direction.

    All other entries are `NO_NEIGHBOR_GAP`.
    """

    def is_positive(values: Array) -> Array:
        # Ones and zeros as floats, which torch processes much faster than booleans on a CPU.
        return xp.sign(values).clip(min=0)

    is_aligned = is_positive(xp.stack([overlaps[1] - 0.3, overlaps[0] - 0.05]))
    # Twice the offset between the centers.
    offsets = (second[:2] + second[2:4] - first[:2] - first[2:4]) * is_aligned
    is_facing = is_positive(xp.concat([offsets - 1, -1 - offsets]))
    return (1 - is_facing) * NO_NEIGHBOR_GAP + is_facing * gaps
