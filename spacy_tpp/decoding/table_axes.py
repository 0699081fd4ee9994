"""Group the cells of one table into rows or columns."""

from typing import NamedTuple

import numpy as np

from ..features.appearance import NO_RULING
from ..features.tables import (
    NEXT_IN_ROW,
    SAME_ROW,
)
from ..geometry.boxes import Bools, Floats, Ints, compute_centers
from .clusters import merge_clusters, sum_by_pair
from .confidence import compute_sigmoid
from .paths import find_best_paths

# An edge with a higher logit is accepted without considering the other edges.
CONFIDENT_LOGIT = 4.0
# Logits are clipped, so that no single edge outweighs many.
MAX_LOGIT = 6.0
# Beyond this vertical gap between two cells, each line height lowers their row logit by 1.
_MAX_ROW_GAP = 4.0
# Ruling lines this close, in line heights, are the same border.
_RULING_TOLERANCE = 0.3


class PairEdges(NamedTuple):
    """Pairs of nodes in both directions, with (edges, RELATION_COUNT) logits."""

    sources: Ints
    targets: Ints
    logits: Floats

    def pool(self, group_ids: Ints) -> "PairEdges":
        """Return the mean edges between different groups. Nodes of group -1 are left out."""
        sources, targets = group_ids[self.sources], group_ids[self.targets]
        mask = (sources != targets) & (sources >= 0) & (targets >= 0)
        sources, targets, sums, counts = sum_by_pair(
            sources[mask], targets[mask], self.logits[mask]
        )
        return PairEdges(sources, targets, sums / counts[:, None])


def find_ruled_spans(edges: PairEdges, boxes: Floats, frames: Floats, axis: int) -> Bools:
    """Return the edges whose source spans the target's row (`axis` 0) or column by ruling lines.

    That is so if the source is alone between two lines, and further lines divide that band beside
    it. `frames` is (cells, 4), the box of the nearest ruling lines around each cell.
    """
    bands = frames[:, [1 - axis, 3 - axis]]
    is_ruled = (abs(bands) < NO_RULING).all(1)
    low_margins, high_margins = ((bands[edges.targets] - bands[edges.sources]) * [1, -1]).T
    is_inside = np.minimum(low_margins, high_margins) > -_RULING_TOLERANCE
    is_inside &= is_ruled[edges.sources] & is_ruled[edges.targets]
    sources, targets = boxes[edges.sources], boxes[edges.targets]
    is_beside = (sources[:, axis] > targets[:, axis + 2]) | (
        targets[:, axis] > sources[:, axis + 2]
    )
    is_alone = np.bincount(edges.sources[is_inside & ~is_beside], minlength=len(frames)) == 0
    is_covering = is_inside & is_beside & is_alone[edges.sources]
    # The band must be divided into at least two parts that have cells.
    for margins in (low_margins, high_margins):
        has_part = (
            np.bincount(edges.sources[is_covering & (margins > 1)], minlength=len(frames)) > 0
        )
        is_covering &= has_part[edges.sources]
    return is_covering


def decode_axis(
    edges: PairEdges, boxes: Floats, is_spanning: Bools, axis: int
) -> tuple[Ints, Ints]:
    """Return each cell's first and exclusive last row (`axis` 0) or column (`axis` 1)."""
    cell_count, same_logits = len(boxes), edges.logits[:, SAME_ROW + axis]
    extents = boxes[:, [1 - axis, 3 - axis]]
    if axis == 0:
        # Few edges connect distant rows, so one error among them would merge the rows.
        gaps = extents[edges.sources, 0] - extents[edges.targets, 1]
        gaps = np.maximum(gaps, extents[edges.targets, 0] - extents[edges.sources, 1])
        same_logits = (
            same_logits - (gaps - _MAX_ROW_GAP).clip(0, MAX_LOGIT) * ~is_spanning[edges.sources]
        )
    # A spanning cell lies on several paths, so it is added afterwards.
    is_plain = ~is_spanning[edges.sources] & ~is_spanning[edges.targets]
    sources, targets, logits = (
        edges.sources[is_plain],
        edges.targets[is_plain],
        same_logits[is_plain],
    )
    gains = np.minimum(edges.logits[is_plain, NEXT_IN_ROW + axis], logits) - CONFIDENT_LOGIT
    path_ids = np.empty(cell_count, int)
    for path_id, path in enumerate(find_best_paths(cell_count, sources, targets, gains)):
        path_ids[path] = path_id
    path_ids = merge_clusters(path_ids, sources, targets, logits)
    path_ids = _join_aligned_paths(path_ids, extents, is_spanning, sources, targets, logits)

    # Every cell extends to the further paths that its edges put it on.
    mask = ~is_spanning[edges.targets]
    cells, paths, sums, _ = sum_by_pair(
        edges.sources[mask], path_ids[edges.targets[mask]], same_logits[mask]
    )
    is_on_path = sums > np.where(is_spanning[cells], 0, CONFIDENT_LOGIT)
    cells, paths = cells[is_on_path], paths[is_on_path]
    # A spanning cell that lies on no path keeps a path of its own.
    has_own_path = np.ones(cell_count, bool)
    has_own_path[cells[is_spanning[cells]]] = False
    centers = compute_centers(boxes)[:, 1 - axis]
    sizes = np.bincount(path_ids, has_own_path)
    positions = np.bincount(path_ids, centers * has_own_path) / sizes.clip(1)
    ranks = np.argsort(np.lexsort((positions, sizes == 0)))
    starts = np.where(has_own_path, ranks[path_ids], cell_count)
    ends = np.where(has_own_path, ranks[path_ids] + 1, 0)
    np.minimum.at(starts, cells, ranks[paths])
    np.maximum.at(ends, cells, ranks[paths] + 1)
    return starts, ends


def _join_aligned_paths(
    path_ids: Ints,
    extents: Floats,
    is_spanning: Bools,
    sources: Ints,
    targets: Ints,
    logits: Floats,
) -> Ints:
    """Join paths that are too far apart for an edge, if one lies within the extent of the other.

    This completes a sparse column. `extents` is (cells, 2), the interval across the paths.
    """
    sizes = np.bincount(path_ids)
    lows, highs = (np.bincount(path_ids, values) / sizes for values in extents.T)
    paths = np.unique(path_ids[~is_spanning])
    paths = paths[np.argsort((lows + highs)[paths])]
    first, second = paths[:-1], paths[1:]
    overlaps = np.minimum(highs[first], highs[second]) - np.maximum(lows[first], lows[second])
    is_aligned = overlaps > 0.5 * np.minimum((highs - lows)[first], (highs - lows)[second])
    # Any negative edge between the two paths outweighs their alignment.
    path_sources = np.append(first[is_aligned], path_ids[sources])
    path_targets = np.append(second[is_aligned], path_ids[targets])
    path_logits = np.append(np.full(is_aligned.sum(), 2.0), logits)
    return merge_clusters(np.arange(len(sizes)), path_sources, path_targets, path_logits)[path_ids]


def compute_agreement(edges: PairEdges, starts: Ints, ends: Ints, relation: int) -> Floats:
    """Return, for each cell, the mean probability of its edges along its own row or column."""
    sources, targets = edges.sources, edges.targets
    is_same = (starts[sources] < ends[targets]) & (starts[targets] < ends[sources])
    probs = compute_sigmoid(edges.logits[:, relation])
    # The expected overlap of the decoded and the true set of such neighbours.
    shared = np.bincount(sources, probs * is_same, len(starts))
    total = np.bincount(sources, np.maximum(probs, is_same), len(starts))
    return (shared + 0.5) / (total + 0.5)
