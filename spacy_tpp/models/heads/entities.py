"""The default entity head, which predicts entities as paths in one successor graph.

Nearly every step of a path goes to the next token of the line, so the head has two stages. The
first classifies boundaries between adjacent tokens, which split each line into runs. In the second,
each run chooses a type, a successor and a predecessor among the `degree` nearest runs. The second
stage trains on the gold runs, split further at sampled false boundaries.

The targets are built in `features.entities`, `pipeline.prediction.predict_entities` runs the two
stages, and `decoding.entities` converts their scores to entities.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.entities import EntityTargets, RunBatch
from ...features.graphs import StepLogProbs
from ..layers.attention import NodeEncoder
from ..layers.dropout import Dropout
from ..layers.edges import Edges, EdgeScorer, compute_step_loss, normalize_steps
from ..layers.geometry import compute_edge_features

_LABEL_SMOOTHING = 0.05
_BOUNDARY_LOSS_WEIGHT = 2.0
_TOKEN_LOSS_WEIGHT = 0.25


class TokenScores(NamedTuple):
    """The output of the first stage. Type 0 is "no entity", and type `i + 1` is `labels[i]`.

    Attributes:
        boundary_logits: (tokens,), that a run ends after each token.
        type_log_probs: (tokens, labels + 1).
    """

    boundary_logits: Tensor
    type_log_probs: Tensor


class RunScores(NamedTuple):
    """The output of the second stage. `type_log_probs` is (runs, labels + 1)."""

    type_log_probs: Tensor
    steps: StepLogProbs


class SuccessorHead(nn.Module):
    version_1_names: ClassVar[dict[str, str]] = {"cut": "boundaries", "stops": "terminals"}
    # The parameters that have one row for each type.
    label_parameters = (
        "token_types.weight",
        "token_types.bias",
        "run_types.weight",
        "run_types.bias",
    )

    def __init__(self, *, width: int, depth: int, token_width: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.boundaries = nn.Sequential(nn.Linear(2 * token_width, 64), nn.GELU(), nn.Linear(64, 1))
        self.token_types = nn.Linear(token_width, len(labels) + 1)
        self.runs = NodeEncoder(token_width=token_width, width=width, depth=depth)
        self.run_types = nn.Linear(width, len(labels) + 1)
        self.terminals = nn.Linear(width, 2)
        self.edges = EdgeScorer(width)

    def score_tokens(self, vectors: Tensor) -> TokenScores:
        boundary_logits = self.boundaries(torch.cat([vectors, vectors.roll(-1, 0)], 1))[:, 0]
        return TokenScores(
            boundary_logits.float(), self.token_types(vectors).float().log_softmax(1)
        )

    def score_runs(self, vectors: Tensor, runs: RunBatch) -> RunScores:
        states = self.dropout(self.runs(vectors, runs.nodes))
        features = compute_edge_features(runs.nodes.geometry, runs.edges)
        edge_logits = self.edges(states, Edges(runs.edges[0], runs.edges[1], features))[:, 0]
        steps = normalize_steps(runs.edges, edge_logits, self.terminals(states))
        return RunScores(self.run_types(states).float().log_softmax(1), steps)

    def compute_loss(self, vectors: Tensor, targets: EntityTargets[RunBatch]) -> Tensor:
        vectors = self.dropout(vectors)
        token_scores = self.score_tokens(vectors)
        run_scores = self.score_runs(vectors, targets.runs)
        boundary_loss = functional.binary_cross_entropy_with_logits(
            token_scores.boundary_logits,
            targets.is_boundary.float(),
            targets.boundary_mask.float(),
            reduction="sum",
        )
        token_loss = _compute_type_loss(token_scores.type_log_probs, targets.allowed_types)
        allowed_run_types = targets.allowed_types[targets.runs.nodes.first_tokens]
        run_loss = _compute_type_loss(run_scores.type_log_probs, allowed_run_types)
        # The steps of a run with an ambiguous type are unknown.
        step_mask = allowed_run_types.sum(1) == 1
        step_loss = compute_step_loss(
            run_scores.steps, targets.runs.edges, targets.is_gold_edge, step_mask, step_mask
        )
        first_stage_loss = _BOUNDARY_LOSS_WEIGHT * boundary_loss + _TOKEN_LOSS_WEIGHT * token_loss
        return first_stage_loss + run_loss + step_loss


def _compute_type_loss(log_probs: Tensor, allowed_types: Tensor) -> Tensor:
    """Return the summed cross-entropy, where any allowed type is correct.

    Only unambiguous rows are smoothed. The others would drift towards a uniform distribution.
    """
    log_likelihoods = log_probs.masked_fill(~allowed_types, -torch.inf).logsumexp(1)
    smoothing = _LABEL_SMOOTHING * (allowed_types.sum(1) == 1)
    return -torch.lerp(log_likelihoods, log_probs.mean(1), smoothing).sum()
