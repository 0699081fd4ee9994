"""The inputs and targets of `SuccessorHead`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Bools, Ints
from .collation import GraphBatch, collate_graphs, compute_offsets, concatenate_indices
from .graphs import NodeGraph, build_graph, compute_gold_edge_mask, select_nearest_edges
from .labels import EntityLabels
from .noise import sample_false_boundaries
from .pages import PageFeatures
from .pairs import Array


class RunGraph(NamedTuple):
    """The runs of one page, and the (2, edges) candidate steps between them."""

    nodes: NodeGraph
    edges: Ints


class RunBatch(NamedTuple):
    """The `RunGraph`s of several pages, concatenated."""

    nodes: GraphBatch
    edges: Array


class EntityTargets[Graph: (RunGraph, RunBatch)](NamedTuple):
    """The targets of one page or, concatenated, of a batch.

    Attributes:
        runs: The runs that the second stage trains on.
        allowed_types: (tokens, labels + 1), the correct types of each token. Type 0 is "no
            entity". A token of a partially labelled page may have several.
        is_boundary: (tokens,), whether a run ends after each token.
        boundary_mask: (tokens,), whether `is_boundary` counts in the loss.
        is_gold_edge: (edges,), whether each edge of `runs` is a step of an entity. A step to
            a run beyond the `degree` nearest has no edge, so the entity is learned as two.
    """

    runs: Graph
    allowed_types: Array
    is_boundary: Array
    boundary_mask: Array
    is_gold_edge: Array


@dataclass(frozen=True)
class EntityFeaturizer:
    """The attributes are options of `spacy_tpp.SuccessorHead.v1`."""

    reach: int
    degree: int

    def build_runs(self, page: PageFeatures, is_boundary: Bools) -> RunGraph:
        """Split `page` after each token that `is_boundary` marks, which must include the last."""
        starts = np.flatnonzero(np.roll(is_boundary, 1))
        nodes = build_graph(page.boxes, np.arange(len(page)), starts, self.reach)
        return RunGraph(nodes, select_nearest_edges(nodes, self.degree))

    def collate_runs(
        self, pages: Sequence[PageFeatures], runs: Sequence[RunGraph], on_gpu: bool
    ) -> RunBatch:
        graphs = [page_runs.nodes for page_runs in runs]
        return RunBatch(
            collate_graphs(graphs, compute_offsets(pages), on_gpu=on_gpu),
            concatenate_indices([page_runs.edges for page_runs in runs], compute_offsets(graphs)),
        )

    def build_targets(
        self, page: PageFeatures, gold: EntityLabels, labels: Sequence[str]
    ) -> EntityTargets[RunGraph]:
        allowed_types, successors = _build_token_targets(len(page), gold, labels)
        is_ambiguous = allowed_types.sum(1) > 1
        is_outside_pair = allowed_types[:, 0] & np.roll(allowed_types[:, 0], -1)
        is_continued = (successors == np.arange(1, len(page) + 1)) | is_outside_pair
        has_type_change = (allowed_types != np.roll(allowed_types, -1, 0)).any(1)
        is_boundary = page.is_line_end | ~is_continued | has_type_change
        is_unknown = is_outside_pair & (is_ambiguous | np.roll(is_ambiguous, -1))

        # False boundaries teach the second stage to join runs that the first stage split.
        runs = self.build_runs(page, is_boundary | sample_false_boundaries(page))
        token_to_run = np.repeat(np.arange(len(runs.nodes)), runs.nodes.lengths)
        next_tokens = successors[runs.nodes.last_tokens]
        sources = np.flatnonzero(next_tokens >= 0)
        gold_pairs = np.stack([sources, token_to_run[next_tokens[sources]]], 1)
        return EntityTargets(
            runs=runs,
            allowed_types=allowed_types,
            is_boundary=is_boundary,
            boundary_mask=~page.is_line_end & ~is_unknown,
            is_gold_edge=compute_gold_edge_mask(runs.edges, gold_pairs, len(runs.nodes)),
        )

    def collate(
        self,
        pages: Sequence[PageFeatures],
        targets: Sequence[EntityTargets[RunGraph]],
        on_gpu: bool,
    ) -> EntityTargets[RunBatch]:
        runs, *arrays = zip(*targets, strict=True)
        return EntityTargets(self.collate_runs(pages, runs, on_gpu), *map(np.concatenate, arrays))


def _build_token_targets(
    token_count: int, gold: EntityLabels, labels: Sequence[str]
) -> tuple[Bools, Ints]:
    """Return the allowed types of each token, and its successor in its entity or -1."""
    type_ids = {label: index for index, label in enumerate(labels, 1)}
    allowed_types = np.zeros((token_count, len(labels) + 1), bool)
    allowed_types[:, [0, *(type_ids[label] for label in gold.incomplete)]] = True
    for path in gold.alternatives:
        allowed_types[path.tokens, type_ids[path.label]] = True
    successors = np.full(token_count, -1)
    for path in gold.paths:
        tokens = np.array(path.tokens)
        allowed_types[tokens] = False
        allowed_types[tokens, type_ids[path.label]] = True
        successors[tokens[:-1]] = tokens[1:]
    return allowed_types, successors
