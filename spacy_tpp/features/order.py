"""The inputs and targets of `OrderHead`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Floats, Ints
from ..geometry.columns import rank_by_columns
from ..geometry.xy_cut import xy_cut
from .collation import GraphBatch, collate_graphs, compute_offsets, concatenate_indices
from .graphs import NodeGraph, compute_gold_edge_mask, select_nearest_edges
from .labels import OrderLabels
from .line_steps import derive_line_steps
from .pages import PageFeatures
from .pairs import Array

HEURISTIC_ORDER_COUNT = 3


class LineGraph(NamedTuple):
    """The lines of one page.

    Attributes:
        edges: (2, edges), the candidate steps between lines.
        heuristic_ranks: (HEURISTIC_ORDER_COUNT, lines), each line's rank in rule-based reading
            orders. The rules fail on different pages, and the head learns which to trust.
    """

    nodes: NodeGraph
    edges: Ints
    heuristic_ranks: Floats


class LineBatch(NamedTuple):
    """The `LineGraph`s of several pages, concatenated."""

    nodes: GraphBatch
    edges: Array
    heuristic_ranks: Array


class LinePairs(NamedTuple):
    """Pairs of lines to compare.

    Attributes:
        lines: The distinct lines of all pairs. Only these are projected, which keeps the cost of a
            long page linear.
        edges: (2, 2 * pairs), indices into `lines`: every pair, then every pair reversed.
    """

    lines: Array
    edges: Array


class OrderTargets[Graph: (LineGraph, LineBatch)](NamedTuple):
    """The targets of one page or, concatenated, of a batch. See `LineSteps`.

    Attributes:
        precedences: For a page, (2, pairs) lines. For a batch, the `LinePairs` of all pages.
        is_gold_step: (edges,).
        is_succession: (edges,).
        succession_mask: (edges,), whether the page has succession labels.
    """

    lines: Graph
    precedences: Array
    is_gold_step: Array
    is_succession: Array
    succession_mask: Array
    successor_mask: Array
    predecessor_mask: Array


def build_line_pairs(first_lines: Ints, second_lines: Ints) -> LinePairs:
    lines, indices = np.unique(np.append(first_lines, second_lines), return_inverse=True)
    return LinePairs(lines, np.stack([indices, np.roll(indices, len(first_lines))]))


@dataclass(frozen=True)
class OrderFeaturizer:
    """The attributes are options of `spacy_tpp.OrderHead.v1`."""

    reach: int
    degree: int

    def build_line_graph(self, page: PageFeatures) -> LineGraph:
        nodes = page.get_line_graph(self.reach)
        boxes = nodes.geometry[:4].T
        ranks = [
            rank_by_columns(boxes, min_width=0),
            rank_by_columns(boxes, min_width=6),
            np.argsort(xy_cut(boxes)),
        ]
        edges = select_nearest_edges(nodes, self.degree)
        return LineGraph(nodes, edges, np.array(ranks, np.float32))

    def collate_lines(
        self, pages: Sequence[PageFeatures], lines: Sequence[LineGraph], on_gpu: bool
    ) -> LineBatch:
        graphs = [graph.nodes for graph in lines]
        return LineBatch(
            collate_graphs(graphs, compute_offsets(pages), on_gpu=on_gpu),
            concatenate_indices([graph.edges for graph in lines], compute_offsets(graphs)),
            np.concatenate([graph.heuristic_ranks for graph in lines], 1),
        )

    def build_targets(
        self, page: PageFeatures, gold: OrderLabels, labels: Sequence[str]
    ) -> OrderTargets[LineGraph]:
        lines, steps = self.build_line_graph(page), derive_line_steps(page, gold)
        return OrderTargets(
            lines=lines,
            precedences=steps.precedences.T,
            is_gold_step=compute_gold_edge_mask(lines.edges, steps.steps, len(lines.nodes)),
            is_succession=compute_gold_edge_mask(lines.edges, steps.successions, len(lines.nodes)),
            succession_mask=np.full(lines.edges.shape[1], gold.successions is not None),
            successor_mask=steps.successor_mask,
            predecessor_mask=steps.predecessor_mask,
        )

    def collate(
        self,
        pages: Sequence[PageFeatures],
        targets: Sequence[OrderTargets[LineGraph]],
        on_gpu: bool,
    ) -> OrderTargets[LineBatch]:
        lines, precedences, *masks = zip(*targets, strict=True)
        line_offsets = compute_offsets(graph.nodes for graph in lines)
        return OrderTargets(
            self.collate_lines(pages, lines, on_gpu),
            build_line_pairs(*concatenate_indices(precedences, line_offsets)),
            *map(np.concatenate, masks),
        )
