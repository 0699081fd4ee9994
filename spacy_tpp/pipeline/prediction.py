"""Prediction with each head: featurize, collate, run the module, and decode.

Each function takes the torch module and a `PageBatch`, and returns one result for each page, in
that page's token indices.
"""

from itertools import pairwise

import numpy as np
from scipy.special import expit

from ..decoding.beam import search_order
from ..decoding.bio import decode_bio_entities
from ..decoding.entities import DecodedPath, decode_boundaries, decode_entities
from ..decoding.grids import decode_disjoint_paths, decode_greedy_paths, get_min_logit
from ..decoding.links import decode_links
from ..decoding.order import decode_order
from ..decoding.tables import decode_grids
from ..document.entities import TokenPath
from ..document.grids import Grid
from ..document.links import IndexLink
from ..features.collation import compute_offsets
from ..features.entities import EntityFeaturizer
from ..features.grids import GridEntityFeaturizer, GridFeaturizer, TokenGroups
from ..features.labels import OrderLabels
from ..features.links import LinkFeaturizer
from ..features.order import OrderFeaturizer, build_line_pairs
from ..features.pairs import Array
from ..features.tables import SegmentScores, TableFeaturizer
from ..geometry.boxes import Floats, Ints
from ..models.heads.bio import BioHead
from ..models.heads.entities import SuccessorHead
from ..models.heads.grids import GridEntityHead, GridLinkHead, GridOrderHead
from ..models.heads.links import LinkHead
from ..models.heads.order import OrderHead
from ..models.heads.tables import TableHead
from ..models.layers.pointer import IGNORED_LOGIT
from ..models.layers.tensors import to_numpy
from ..models.wrappers import PageBatch

# Less probable links are discarded before the component applies its own threshold.
_MIN_LINK_PROBABILITY = 0.01
# A line is split even at an improbable cell boundary, because the second stage can join the parts.
_MIN_CELL_BOUNDARY_LOGIT = -1.5


def predict_entities(
    featurizer: EntityFeaturizer, head: SuccessorHead, batch: PageBatch
) -> list[list[DecodedPath]]:
    token_scores = to_numpy(head.score_tokens(batch.vectors))
    segmentation = decode_boundaries(batch.pages, *token_scores)
    page_boundaries = np.split(segmentation.is_boundary, compute_offsets(batch.pages)[1:-1])
    page_runs = list(map(featurizer.build_runs, batch.pages, page_boundaries))
    runs = featurizer.collate_runs(batch.pages, page_runs, batch.vectors.is_cuda)
    run_scores = to_numpy(head.score_runs(batch.vectors, batch.to_tensors(runs)))
    return decode_entities(batch.pages, batch.labels, segmentation, runs, *run_scores)


def predict_links(
    featurizer: LinkFeaturizer, head: LinkHead, batch: PageBatch
) -> list[list[IndexLink]]:
    """`batch.inputs` has each page's entities by id."""
    links: list[list[IndexLink]] = [[] for _ in batch.pages]
    page_indices = [index for index, paths in enumerate(batch.inputs) if len(paths) > 1]
    if not page_indices:
        return links
    graphs = [
        featurizer.build_entity_graph(batch.pages[index], batch.inputs[index], batch.labels)
        for index in page_indices
    ]
    token_offsets = compute_offsets(batch.pages)[page_indices]
    entities = featurizer.collate_entities(token_offsets, graphs, batch.vectors.is_cuda)
    logits = to_numpy(head(batch.vectors, batch.to_tensors(entities)))
    page_logits = np.split(logits, compute_offsets(graph.edges[0] for graph in graphs)[1:-1])
    for index, graph, edge_logits in zip(page_indices, graphs, page_logits, strict=True):
        tail_ids, head_ids = graph.entity_ids[graph.edges]
        links[index] = decode_links(head_ids, tail_ids, edge_logits, _MIN_LINK_PROBABILITY)
    return links


def predict_order(
    featurizer: OrderFeaturizer, head: OrderHead, batch: PageBatch
) -> list[OrderLabels]:
    graphs = list(map(featurizer.build_line_graph, batch.pages))
    lines = featurizer.collate_lines(batch.pages, graphs, batch.vectors.is_cuda)
    line_tensors = batch.to_tensors(lines)
    states = head.encode_lines(batch.vectors, line_tensors)
    scores = to_numpy(head.score_steps(states, line_tensors))

    def compare_lines(first_lines: Ints, second_lines: Ints) -> Floats:
        pairs = batch.to_tensors(build_line_pairs(first_lines, second_lines))
        return to_numpy(head.score_precedence(states, line_tensors, pairs))

    succession_logits = scores.succession_logits if head.has_succession_output else None
    return decode_order(batch.pages, lines, scores.steps, succession_logits, compare_lines)


def predict_tables(
    featurizer: TableFeaturizer, head: TableHead, batch: PageBatch
) -> list[list[Grid]]:
    is_boundary = to_numpy(head.score_boundaries(batch.vectors)) > _MIN_CELL_BOUNDARY_LOGIT
    page_boundaries = np.split(is_boundary, compute_offsets(batch.pages)[1:-1])
    graphs = list(map(featurizer.build_segments, batch.pages, page_boundaries))
    segments = batch.to_tensors(featurizer.collate_segments(batch.pages, graphs))
    scores = to_numpy(head.score_segments(batch.vectors, segments))
    offsets = compute_offsets(graph.starts for graph in graphs).tolist()
    return [
        decode_grids(graph, SegmentScores._make(array[start:end] for array in scores))
        for graph, (start, end) in zip(graphs, pairwise(offsets), strict=True)
    ]


def predict_bio_entities(head: BioHead, batch: PageBatch) -> list[list[TokenPath]]:
    page_logits = np.split(to_numpy(head(batch.vectors)), compute_offsets(batch.pages)[1:-1])
    return [
        decode_bio_entities(page, batch.labels, logits)
        for page, logits in zip(batch.pages, page_logits, strict=True)
    ]


def predict_grid_entities(
    featurizer: GridEntityFeaturizer,
    head: GridEntityHead,
    batch: PageBatch,
    *,
    greedy: bool,
    max_entities: int | None,
) -> list[list[TokenPath]]:
    """An entity's score is the probability of its weakest edge, which is above 0.5."""
    decode_paths = decode_greedy_paths if greedy else decode_disjoint_paths
    results = []
    for vectors in _split_pages(featurizer, batch):
        # Entities are ranked by logit, because probabilities round to 1.
        ranked: list[tuple[float, TokenPath]] = []
        # One grid at a time, so that memory does not grow with the number of labels.
        for grid_id, (queries, keys) in enumerate(zip(*head.pointer(vectors), strict=True)):
            grid = to_numpy(queries @ keys.T)
            if not featurizer.self_loops:
                np.fill_diagonal(grid, IGNORED_LOGIT)
            paths = decode_paths(grid)
            label_ids = [grid_id] * len(paths)
            if paths and not featurizer.grid_per_type:
                entities = batch.to_tensors(TokenGroups.from_lists(paths))
                label_ids = head.classify_entities(vectors, entities).argmax(1).tolist()
            for label_id, path in zip(label_ids, paths, strict=True):
                logit = get_min_logit(grid, path)
                ranked.append((logit, TokenPath(batch.labels[label_id], path, float(expit(logit)))))
        best = sorted(ranked, key=lambda item: -item[0])[:max_entities]
        results.append(sorted((path for _, path in best), key=lambda path: path.tokens[0]))
    return results


def predict_grid_links(
    featurizer: GridFeaturizer, head: GridLinkHead, batch: PageBatch
) -> list[list[IndexLink]]:
    """`batch.inputs` has each page's entities by id."""
    results: list[list[IndexLink]] = []
    for vectors, paths in zip(_split_pages(featurizer, batch), batch.inputs, strict=True):
        if not paths:
            results.append([])
            continue
        entities = TokenGroups.from_lists([path.tokens for path in paths.values()])
        logits = to_numpy(head(vectors, batch.to_tensors(entities)))
        head_ids, tail_ids = np.meshgrid(list(paths), list(paths), indexing="ij")
        results.append(decode_links(head_ids.ravel(), tail_ids.ravel(), logits.ravel(), 0.5))
    return results


def predict_grid_order(
    featurizer: GridFeaturizer, head: GridOrderHead, batch: PageBatch, *, beam_width: int
) -> list[OrderLabels]:
    return [
        OrderLabels(search_order(to_numpy(head(vectors)), beam_width=beam_width))
        for vectors in _split_pages(featurizer, batch)
    ]


def _split_pages(featurizer: GridFeaturizer, batch: PageBatch) -> list[Array]:
    for page in batch.pages:
        featurizer.check_token_limit(page)
    return list(batch.vectors.split(list(map(len, batch.pages))))
