"""Decode the scores of `SuccessorHead` into entities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..features.collation import compute_offsets
from ..features.entities import RunBatch
from ..features.graphs import StepLogProbs
from ..features.pages import PageFeatures
from ..geometry.boxes import Bools, Floats, Ints, concatenate_ranges
from .confidence import compute_sigmoid
from .identifiers import compute_identifier_mask
from .paths import compute_edge_gains, find_best_paths

# A line is split wherever a boundary is this probable. The second stage can join the runs again.
_BOUNDARY_THRESHOLD = 0.3
# Between two tokens that are probably outside entities, the threshold is lower if that probability
# changes by `_MIN_OUTSIDE_CHANGE`. This isolates low-confidence entities from the text around them.
_LOW_BOUNDARY_THRESHOLD = 0.02
_MIN_OUTSIDE_CHANGE = 0.1
# Entities with a lower score are discarded before the component applies its own threshold.
_MIN_SCORE = 0.002


class DecodedPath(NamedTuple):
    """An entity with its most probable label.

    Attributes:
        tokens: The page's token indices, in reading order.
        score: The probability of `label` times `path_prob`.
        path_prob: The probability of the least probable decision along the path.
        label_probs: The probability of each of the model's labels.
    """

    label: str
    tokens: list[int]
    score: float
    path_prob: float
    label_probs: Floats


class Segmentation(NamedTuple):
    """The decoded first stage of a batch.

    Attributes:
        is_boundary: (tokens,), whether a run ends after each token.
        boundary_probs: (tokens,), the probability of that.
        type_probs: (tokens, labels + 1).
    """

    is_boundary: Bools
    boundary_probs: Floats
    type_probs: Floats


def decode_boundaries(
    pages: Sequence[PageFeatures], boundary_logits: Floats, type_log_probs: Floats
) -> Segmentation:
    """Split the lines of `pages` into runs."""
    boundary_probs, type_probs = compute_sigmoid(boundary_logits), np.exp(type_log_probs)
    boundary_probs[np.concatenate([page.is_line_end for page in pages])] = 1
    boundary_probs[
        np.concatenate([compute_identifier_mask(*page.spaced_text) for page in pages])
    ] = 0
    outside_probs, next_outside_probs = type_probs[:, 0], np.roll(type_probs[:, 0], -1)
    has_low_threshold = np.minimum(outside_probs, next_outside_probs) > 0.5
    has_low_threshold &= abs(outside_probs - next_outside_probs) > _MIN_OUTSIDE_CHANGE
    thresholds = np.where(has_low_threshold, _LOW_BOUNDARY_THRESHOLD, _BOUNDARY_THRESHOLD)
    return Segmentation(boundary_probs > thresholds, boundary_probs, type_probs)


def decode_entities(
    pages: Sequence[PageFeatures],
    labels: Sequence[str],
    segmentation: Segmentation,
    runs: RunBatch,
    run_type_log_probs: Floats,
    steps: StepLogProbs,
) -> list[list[DecodedPath]]:
    """Join runs into paths, label them, and return the entities of each page."""
    first_tokens = runs.nodes.first_tokens
    run_lengths = runs.nodes.last_tokens - first_tokens + 1
    gains = compute_edge_gains(runs.edges, steps)
    paths = find_best_paths(len(first_tokens), runs.edges[0], runs.edges[1], gains)
    path_runs, path_starts = np.concatenate(paths), compute_offsets(paths)[:-1]
    path_lengths = np.add.reduceat(run_lengths[path_runs], path_starts)

    # A path's type probabilities are the mean over its tokens and over the two stages.
    type_sums = np.add.reduceat(segmentation.type_probs, first_tokens)
    type_sums = (type_sums + np.exp(run_type_log_probs) * run_lengths[:, None]) / 2
    label_probs = np.add.reduceat(type_sums[path_runs], path_starts)[:, 1:] / path_lengths[:, None]
    path_probs = _compute_min_step_probs(
        runs, steps, segmentation.boundary_probs, path_runs, path_starts
    )
    scores = label_probs.max(1) * path_probs

    page_offsets = compute_offsets(pages)
    run_pages = np.searchsorted(page_offsets, first_tokens[path_runs], "right") - 1
    local_starts = first_tokens[path_runs] - page_offsets[run_pages]
    tokens = concatenate_ranges(local_starts, run_lengths[path_runs]).tolist()
    entities: list[list[DecodedPath]] = [[] for _ in pages]
    for page_index, label_id, end, length, score, path_prob, probs in zip(
        run_pages[path_starts].tolist(),
        label_probs.argmax(1).tolist(),
        path_lengths.cumsum().tolist(),
        path_lengths.tolist(),
        scores.tolist(),
        path_probs.tolist(),
        label_probs,
        strict=True,
    ):
        if score > _MIN_SCORE:
            entities[page_index].append(
                DecodedPath(labels[label_id], tokens[end - length : end], score, path_prob, probs)
            )
    return entities


def _compute_min_step_probs(
    runs: RunBatch, steps: StepLogProbs, boundary_probs: Floats, path_runs: Ints, path_starts: Ints
) -> Floats:
    """Return the probability of each path's least probable decision.

    The decisions are each run's successor and predecessor, the absence of a boundary inside each
    run, and the boundaries at both ends of the path. `path_runs` has all paths, concatenated.
    """
    first_tokens, last_tokens = runs.nodes.first_tokens, runs.nodes.last_tokens
    first_runs, last_runs = path_runs[path_starts], path_runs[np.roll(path_starts, -1) - 1]
    successors = np.empty(len(path_runs), int)
    successors[path_runs] = np.roll(path_runs, -1)
    successors[last_runs] = -1
    sources, targets = runs.edges
    is_selected = successors[sources] == targets

    successor_probs, predecessor_probs = np.exp(steps.end), np.exp(steps.start)
    successor_probs[sources[is_selected]] = np.exp(steps.successor[is_selected])
    predecessor_probs[targets[is_selected]] = np.exp(steps.predecessor[is_selected])
    continuation_probs = 1 - boundary_probs
    continuation_probs[last_tokens] = 1
    interior_probs = np.minimum.reduceat(continuation_probs, first_tokens)
    run_probs = np.minimum.reduce([successor_probs, predecessor_probs, interior_probs])
    return np.minimum.reduce(
        [
            np.minimum.reduceat(run_probs[path_runs], path_starts),
            boundary_probs[first_tokens[first_runs] - 1],
            boundary_probs[last_tokens[last_runs]],
        ]
    )
