"""A page as a graph of bounded degree. A node is a group of tokens: a line, a run or an entity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.blocks import X_DISTANCE_WEIGHT, partition_boxes
from ..geometry.boxes import Bools, Floats, Ints, enclose_runs
from .pairs import (
    NO_NEIGHBOR_GAP,
    Array,
    compute_facing_gaps,
    compute_gaps,
    compute_overlaps,
    compute_signed_log,
)

NODE_FEATURE_COUNT = 15
_BLOCK_SIZE = 16
# Pairwise arrays are computed for this many blocks at a time, so that they fit the CPU cache.
_BLOCKS_PER_CHUNK = 16
_EXCLUDED_RANK = np.iinfo(np.int64).max

# The members of a block, and the nodes that they attend to and choose edges among.
Block = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class NodeGraph:
    """The nodes of one page.

    Attributes:
        token_indices: The page's token indices of all nodes, concatenated.
        starts: (nodes,), where each node starts in `token_indices`.
        lengths: (nodes,), the number of tokens in each node.
        geometry: (8, nodes), the box, then the gap to the nearest node in each direction.
        features: (nodes, NODE_FEATURE_COUNT).
        blocks: A partition of the nodes, with the neighbours of each part.
    """

    token_indices: Ints
    starts: Ints
    lengths: Ints
    geometry: Floats
    features: Floats
    blocks: list[Block]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def first_tokens(self) -> Ints:
        return self.token_indices[self.starts]

    @property
    def last_tokens(self) -> Ints:
        return self.token_indices[self.starts + self.lengths - 1]


class StepLogProbs(NamedTuple):
    """A model's log-probabilities for the steps of paths through a graph.

    Each node chooses one successor or END, and one predecessor or START.

    Attributes:
        successor: (edges,), that the edge's target is the successor of its source.
        predecessor: (edges,), that the edge's source is the predecessor of its target.
        end: (nodes,), that a path ends at the node.
        start: (nodes,), that a path starts at the node.
    """

    successor: Array
    predecessor: Array
    end: Array
    start: Array


def build_graph(token_boxes: Floats, token_indices: Ints, starts: Ints, reach: int) -> NodeGraph:
    """Build the graph whose nodes are the groups of `token_indices` that begin at `starts`.

    Args:
        token_boxes: (tokens, 4), the boxes of all tokens on the page, in line heights.
        token_indices: The tokens of all nodes, concatenated. There must be at least one node.
        starts: Where each node starts in `token_indices`.
        reach: The number of neighbours of each block of nodes.
    """
    lengths = np.diff(starts, append=len(token_indices))
    boxes = enclose_runs(token_boxes[token_indices], starts)
    # On a small page all nodes are neighbours, so they form one block.
    block_size = _BLOCK_SIZE if len(boxes) > reach else reach
    blocks = list(partition_boxes(boxes, block_size=block_size, reach=reach))

    corners = boxes.T.copy()
    clearances = np.empty_like(corners)
    for members, _, first, second in _iterate_block_pairs(corners, blocks):
        gaps, overlaps = compute_gaps(first, second), compute_overlaps(first, second)
        clearances[:, members] = compute_facing_gaps(first, second, gaps, overlaps).min(-1)

    text_extent = np.tile(token_boxes[:, 2:].max(0).clip(1), 2)
    features = np.concatenate(
        [
            corners / text_extent[:, None] * 2 - 1,
            compute_signed_log(corners[2:] - corners[:2]),
            compute_signed_log(clearances) / 2,
            clearances == NO_NEIGHBOR_GAP,
            np.log(lengths, dtype=np.float32)[None],
        ]
    ).T
    geometry = np.concatenate([corners, clearances])
    return NodeGraph(token_indices, starts, lengths, geometry, features, blocks)


def select_nearest_edges(graph: NodeGraph, degree: int) -> Ints:
    """Return (2, edges): each node paired with its `degree` nearest neighbours, nearest first.

    The distance favours nodes in the same row or column. Ties go to the earlier neighbour of the
    block, so the result is deterministic. Edges are sorted by source.
    """
    chunks: list[Ints] = []
    for members, neighbors, first, second in _iterate_block_pairs(graph.geometry[:4], graph.blocks):
        gaps = compute_gaps(first, second).clip(0)
        distances = np.sqrt((gaps[0] + gaps[2]) * X_DISTANCE_WEIGHT) + np.sqrt(gaps[1] + gaps[3])
        ranks = _encode_ranks(distances)
        ranks[members[:, :, None] == neighbors[:, None]] = _EXCLUDED_RANK
        columns = np.sort(ranks)[..., : min(degree, neighbors.shape[1] - 1)] & 0xFFFFFFFF
        targets = np.take_along_axis(neighbors[:, None], columns, -1)
        chunks.append(np.stack([np.repeat(members, columns.shape[-1]), targets.ravel()]))
    edges = np.concatenate(chunks, 1)
    return edges[:, np.argsort(edges[0], kind="stable")]


def select_directional_neighbors(graph: NodeGraph, degree: int) -> Ints:
    """Return (nodes, 4 * degree): the nearest other nodes to the right, left, below and above.

    The nearest come first, and no node is selected twice. Where a direction has too few nodes,
    the node itself fills the remaining entries.
    """
    selected = np.repeat(np.arange(len(graph))[:, None], 4 * degree, 1)
    for members, neighbors, first, second in _iterate_block_pairs(graph.geometry[:4], graph.blocks):
        gaps = compute_gaps(first, second).clip(0)
        x_gaps, y_gaps = gaps[0] + gaps[2], gaps[1] + gaps[3]
        x_offsets, y_offsets = (second[:2] + second[2:] - first[:2] - first[2:]) / 2
        row_distances = 0.1 * x_gaps + y_gaps + 0.1 * abs(y_offsets)
        column_distances = x_gaps + 0.3 * y_gaps + 0.01 * abs(x_offsets)
        row_ranks, column_ranks = _encode_ranks(row_distances), _encode_ranks(column_distances)
        # Overlapping boxes of different lines are above each other, whatever their x offset.
        is_stacked = (x_gaps == 0) & (abs(y_offsets) > 0.3)
        is_excluded = members[:, :, None] == neighbors[:, None]
        directions = [
            (row_ranks, (x_offsets > 0) & ~is_stacked),
            (row_ranks, (x_offsets <= 0) & ~is_stacked),
            (column_ranks, y_offsets > 0.3),
            (column_ranks, y_offsets < -0.3),
        ]
        for index, (ranks, is_in_direction) in enumerate(directions):
            ranks = np.where(is_in_direction & ~is_excluded, ranks, _EXCLUDED_RANK)
            best = np.sort(ranks)[..., :degree]
            is_excluded |= (ranks <= best[..., -1:]) & (ranks < _EXCLUDED_RANK)
            is_found = best < _EXCLUDED_RANK
            columns = (best & 0xFFFFFFFF) * is_found
            nodes = np.take_along_axis(neighbors[:, None], columns, -1)
            entries = slice(index * degree, index * degree + best.shape[-1])
            selected[members, entries] = np.where(is_found, nodes, members[..., None])
    return selected


def _encode_ranks(distances: Floats) -> Ints:
    """Return integers that sort as `distances` do along the last axis, with its index below.

    The bits of a non-negative float sort as it does, and the index breaks ties. Sorting these
    integers is much faster than a stable argsort.
    """
    return (distances.view(np.int32).astype(np.int64) << 32) + np.arange(distances.shape[-1])


def compute_gold_edge_mask(edges: Ints, gold_pairs: Ints, node_count: int) -> Bools:
    """Return whether each of the (2, edges) `edges` is among the (pairs, 2) `gold_pairs`."""
    gold_ids = gold_pairs[:, 0] * node_count + gold_pairs[:, 1]
    return np.isin(edges[0] * node_count + edges[1], gold_ids)


def _iterate_block_pairs(
    corners: Floats, blocks: Sequence[Block]
) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """Yield blocks of equal size, stacked.

    Yields:
        The members (blocks, m) and neighbours (blocks, n), and their boxes with the shapes
        (4, blocks, m, 1) and (4, blocks, 1, n).
    """
    blocks_by_size: dict[int, list[Block]] = {}
    for block in blocks:
        blocks_by_size.setdefault(len(block[0]), []).append(block)
    for group in blocks_by_size.values():
        for start in range(0, len(group), _BLOCKS_PER_CHUNK):
            chunk = group[start : start + _BLOCKS_PER_CHUNK]
            members, neighbors = map(np.array, zip(*chunk, strict=True))
            first, second = corners.take(members, 1), corners.take(neighbors, 1)
            yield members, neighbors, first[..., None], second[:, :, None]
