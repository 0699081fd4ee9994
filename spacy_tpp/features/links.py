"""The inputs and targets of `LinkHead`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..document.entities import TokenPath
from ..geometry.boxes import Ints
from .collation import GraphBatch, collate_graphs, compute_offsets, concatenate_indices
from .graphs import NodeGraph, build_graph, compute_gold_edge_mask, select_nearest_edges
from .labels import LinkLabels
from .pages import PageFeatures
from .pairs import Array


class EntityGraph(NamedTuple):
    """The entities of one page, sorted by position.

    Attributes:
        entity_ids: (nodes,), the id of each node's entity.
        type_ids: (nodes,), the 1-based index of each node's label, or 0 for an unknown label.
        edges: (2, edges), the tail and the head of each candidate link.
    """

    nodes: NodeGraph
    entity_ids: Ints
    type_ids: Ints
    edges: Ints


class EntityBatch(NamedTuple):
    """The `EntityGraph`s of several pages, concatenated."""

    nodes: GraphBatch
    type_ids: Array
    edges: Array


class LinkTargets[Graph: (EntityGraph, EntityBatch)](NamedTuple):
    """The entities of one page or of a batch, and whether each candidate link is gold."""

    entities: Graph
    is_gold_edge: Array


@dataclass(frozen=True)
class LinkFeaturizer:
    """The attributes are options of `spacy_tpp.LinkHead.v1`."""

    reach: int
    degree: int

    def build_entity_graph(
        self, page: PageFeatures, paths: dict[int, TokenPath], labels: Sequence[str]
    ) -> EntityGraph:
        """Build the graph of `paths`, which must not be empty."""
        entity_ids = sorted(paths, key=lambda entity_id: paths[entity_id].tokens[0])
        token_lists = [paths[entity_id].tokens for entity_id in entity_ids]
        tokens = np.array([token for token_list in token_lists for token in token_list])
        nodes = build_graph(page.boxes, tokens, compute_offsets(token_lists)[:-1], self.reach)
        label_to_type = {label: index for index, label in enumerate(labels, 1)}
        type_ids = [label_to_type.get(paths[entity_id].label, 0) for entity_id in entity_ids]
        # Candidates are selected from the tail: a key may have many values, but not the reverse.
        edges = select_nearest_edges(nodes, self.degree)
        return EntityGraph(nodes, np.array(entity_ids), np.array(type_ids), edges)

    def collate_entities(
        self, token_offsets: Ints, entities: Sequence[EntityGraph], on_gpu: bool
    ) -> EntityBatch:
        graphs = [graph.nodes for graph in entities]
        return EntityBatch(
            collate_graphs(graphs, token_offsets, on_gpu=on_gpu),
            np.concatenate([graph.type_ids for graph in entities]),
            concatenate_indices([graph.edges for graph in entities], compute_offsets(graphs)),
        )

    def build_targets(
        self, page: PageFeatures, gold: LinkLabels, labels: Sequence[str]
    ) -> LinkTargets[EntityGraph] | None:
        if not gold.paths:
            return None
        graph = self.build_entity_graph(page, gold.paths, labels)
        nodes = {entity_id: node for node, entity_id in enumerate(graph.entity_ids.tolist())}
        gold_pairs = np.array([(nodes[tail], nodes[head]) for head, tail, _ in gold.edges], int)
        is_gold_edge = compute_gold_edge_mask(graph.edges, gold_pairs.reshape(-1, 2), len(nodes))
        return LinkTargets(graph, is_gold_edge)

    def collate(
        self,
        pages: Sequence[PageFeatures],
        targets: Sequence[LinkTargets[EntityGraph]],
        on_gpu: bool,
    ) -> LinkTargets[EntityBatch]:
        graphs, edge_masks = zip(*targets, strict=True)
        entities = self.collate_entities(compute_offsets(pages), graphs, on_gpu)
        return LinkTargets(entities, np.concatenate(edge_masks))
