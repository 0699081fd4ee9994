"""Concatenate the graphs of several pages into the arrays that a model takes."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Ints
from .graphs import Block, NodeGraph
from .pairs import Array

# The number of node pairs in a stack. It fits a CPU's cache, and saves kernel launches on a GPU.
_CPU_STACK_PAIRS = 24_000
_GPU_STACK_PAIRS = 4_000_000
# Beyond this fraction of those limits, padding costs more than another stack.
_MAX_PADDING_FRACTION = 1 / 8
_PADDING_PENALTY = 1e6


class BlockStack(NamedTuple):
    """Blocks of similar size, padded with node 0.

    Attributes:
        queries: (blocks, members), node indices.
        keys: (blocks, neighbours), node indices.
        key_penalties: (blocks, 1, 1, neighbours), very large for padding and otherwise 0.
    """

    queries: Array
    keys: Array
    key_penalties: Array


class GraphBatch(NamedTuple):
    """The `NodeGraph`s of several pages, with token and node indices that count through the batch.

    Attributes:
        node_positions: (nodes,), the index of each node in the flattened `queries` of all stacks.
    """

    token_indices: Array
    starts: Array
    first_tokens: Array
    last_tokens: Array
    geometry: Array
    features: Array
    stacks: list[BlockStack]
    node_positions: Array


def compute_offsets(items: Iterable[Sized]) -> Ints:
    """Return where each item starts when the items are concatenated, and then the total length."""
    return np.cumsum([0, *map(len, items)])


def concatenate_indices(arrays: Sequence[Ints], offsets: Ints) -> Ints:
    """Add each page's offset to its indices, and concatenate them along the last axis."""
    return np.concatenate(
        [array + offset for array, offset in zip(arrays, offsets.tolist(), strict=False)], -1
    )


def collate_graphs(graphs: Sequence[NodeGraph], token_offsets: Ints, *, on_gpu: bool) -> GraphBatch:
    """Concatenate `graphs`. `token_offsets` has the first token of each graph's page."""
    token_indices = concatenate_indices([graph.token_indices for graph in graphs], token_offsets)
    lengths = np.concatenate([graph.lengths for graph in graphs])
    ends = np.cumsum(lengths)
    blocks = [
        (members + offset, neighbors + offset)
        for graph, offset in zip(graphs, compute_offsets(graphs).tolist(), strict=False)
        for members, neighbors in graph.blocks
    ]
    stacks, padded_members = [], []
    for group in _bucket_by_size(blocks, _GPU_STACK_PAIRS if on_gpu else _CPU_STACK_PAIRS):
        members, neighbors = map(_pad_rows, zip(*group, strict=True))
        key_penalties = np.float32(_PADDING_PENALTY) * (neighbors < 0)[:, None, None]
        stacks.append(BlockStack(members.clip(0), neighbors.clip(0), key_penalties))
        padded_members.append(members.ravel())
    return GraphBatch(
        token_indices=token_indices,
        starts=ends - lengths,
        first_tokens=token_indices[ends - lengths],
        last_tokens=token_indices[ends - 1],
        geometry=np.concatenate([graph.geometry for graph in graphs], 1),
        features=np.concatenate([graph.features for graph in graphs]),
        stacks=stacks,
        # Padding is -1 and sorts first.
        node_positions=np.argsort(np.concatenate(padded_members))[-len(lengths) :],
    )


def _bucket_by_size(blocks: list[Block], max_pairs: int) -> Iterator[list[Block]]:
    group: list[Block] = []
    height = width = real_pairs = 0
    for block in sorted(blocks, key=lambda block: (-len(block[0]), -len(block[1]))):
        member_count, neighbor_count = map(len, block)
        padded_pairs = (len(group) + 1) * height * max(width, neighbor_count)
        padding = padded_pairs - real_pairs - member_count * neighbor_count
        if group and (padded_pairs > max_pairs or padding > _MAX_PADDING_FRACTION * max_pairs):
            yield group
            group, height, width, real_pairs = [], 0, 0, 0
        group.append(block)
        height, width = max(height, member_count), max(width, neighbor_count)
        real_pairs += member_count * neighbor_count
    yield group


def _pad_rows(rows: Sequence[Ints]) -> Ints:
    padded = np.full((len(rows), max(map(len, rows))), -1)
    for padded_row, row in zip(padded, rows, strict=True):
        padded_row[: len(row)] = row
    return padded
