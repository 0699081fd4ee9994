"""Partition boxes into blocks of neighbours, in time close to linear in their number."""

from collections.abc import Iterator

import numpy as np

from .boxes import Floats, Ints, compute_centers

# Text runs horizontally, so a horizontal gap separates boxes less than an equal vertical gap.
X_DISTANCE_WEIGHT = 0.25


def partition_boxes(boxes: Floats, *, block_size: int, reach: int) -> Iterator[tuple[Ints, Ints]]:
    """Divide `boxes` into compact blocks of at most `block_size`.

    Yields:
        The indices of a block's members, and of the `reach` boxes nearest to the block, which
        include its members.
    """
    indices = np.arange(len(boxes))
    if len(boxes) <= reach:
        for start in range(0, len(boxes), block_size):
            yield indices[start : start + block_size], indices
    else:
        weighted_boxes = boxes * [X_DISTANCE_WEIGHT, 1, X_DISTANCE_WEIGHT, 1]
        yield from _bisect_block(weighted_boxes, indices, indices[:0], block_size, reach)


def _bisect_block(
    boxes: Floats, members: Ints, candidates: Ints, block_size: int, reach: int
) -> Iterator[tuple[Ints, Ints]]:
    """Split `members` along their longer axis. `candidates` are possible outside neighbours."""
    low, high = boxes[members, :2].min(0), boxes[members, 2:].max(0)
    gaps = np.maximum(low - boxes[candidates, 2:], boxes[candidates, :2] - high).clip(0).sum(1)
    candidates = candidates[np.argsort(gaps, kind="stable")]
    if len(members) <= block_size:
        yield members, np.append(members, candidates[: max(reach - len(members), 0)])
        return
    candidates = candidates[: len(members) + 4 * reach]
    centers = compute_centers(boxes[members])
    members = members[np.argsort(centers[:, np.ptp(centers, 0).argmax()], kind="stable")]
    split_index = (len(members) + block_size) // (2 * block_size) * block_size
    first, second = members[:split_index], members[split_index:]
    yield from _bisect_block(boxes, first, np.append(second, candidates), block_size, reach)
    yield from _bisect_block(boxes, second, np.append(first, candidates), block_size, reach)
