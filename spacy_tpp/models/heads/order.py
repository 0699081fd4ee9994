"""The default reading order head, which predicts one path through the lines of a page.

Each line chooses its successor among its neighbours, which joins lines into chains such as a column
or a table. The steps between chains are too long for that, so a second scorer predicts which of any
two lines comes first.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.graphs import StepLogProbs
from ...features.order import HEURISTIC_ORDER_COUNT, LineBatch, LinePairs, OrderTargets
from ...features.pairs import compute_signed_log
from ..layers.attention import NodeEncoder
from ..layers.dropout import Dropout
from ..layers.edges import (
    EDGE_WIDTH,
    EdgeEncoder,
    Edges,
    EdgeScorer,
    compute_step_loss,
    normalize_steps,
)
from ..layers.geometry import PAIR_FEATURE_COUNT, compute_edge_features
from ..layers.tensors import gather_rows

_FEATURE_COUNT = PAIR_FEATURE_COUNT + 3 * HEURISTIC_ORDER_COUNT
_PRECEDENCE_LOSS_WEIGHT = 0.5


class LineScores(NamedTuple):
    """Scores of the candidate edges: as steps of the one path, and as line successions."""

    steps: StepLogProbs
    succession_logits: Tensor


class OrderHead(nn.Module):
    version_1_names: ClassVar[dict[str, str]] = {
        "stops": "terminals",
        "pair": "precedence_encoder",
        "earlier": "precedence_scorer",
        "knows_successions": "has_succession_output",
    }

    def __init__(self, *, width: int, depth: int, token_width: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.lines = NodeEncoder(token_width=token_width, width=width, depth=depth)
        self.terminals = nn.Linear(width, 2)
        self.edges = EdgeScorer(width, feature_count=_FEATURE_COUNT, output_count=2)
        self.precedence_encoder = EdgeEncoder(width, _FEATURE_COUNT)
        self.precedence_scorer = nn.Sequential(
            nn.Linear(EDGE_WIDTH, 32), nn.ReLU(), nn.Linear(32, 1)
        )
        # Set once the head has trained on succession labels.
        self.has_succession_output = nn.Buffer(torch.tensor(False))

    def encode_lines(self, vectors: Tensor, lines: LineBatch) -> Tensor:
        """Return (lines, width) states."""
        return self.dropout(self.lines(self.dropout(vectors), lines.nodes))

    def score_steps(self, states: Tensor, lines: LineBatch) -> LineScores:
        edges = Edges(lines.edges[0], lines.edges[1], _compute_features(lines, lines.edges))
        step_logits, succession_logits = self.edges(states, edges).T
        steps = normalize_steps(lines.edges, step_logits, self.terminals(states))
        return LineScores(steps, succession_logits)

    def score_precedence(self, states: Tensor, lines: LineBatch, pairs: LinePairs) -> Tensor:
        """Return (pairs,) log-odds that the first line of each pair is read before the second."""
        features = _compute_features(lines, pairs.lines[pairs.edges])
        chunks = Edges(pairs.edges[0], pairs.edges[1], features).split_into_chunks()
        edge_states = self.precedence_encoder(gather_rows(states, pairs.lines), chunks)
        logits = torch.cat([self.precedence_scorer(chunk) for chunk in edge_states])
        # Subtracting the reversed pair's logit makes the result antisymmetric.
        forward_logits, reversed_logits = logits.float().view(2, len(logits) // 2)
        return 2 * (forward_logits - reversed_logits)

    def compute_loss(self, vectors: Tensor, targets: OrderTargets[LineBatch]) -> Tensor:
        states = self.encode_lines(vectors, targets.lines)
        scores = self.score_steps(states, targets.lines)
        step_loss = compute_step_loss(
            scores.steps,
            targets.lines.edges,
            targets.is_gold_step,
            targets.successor_mask,
            targets.predecessor_mask,
        )
        self.has_succession_output.logical_or_(targets.succession_mask.any())
        succession_loss = functional.binary_cross_entropy_with_logits(
            scores.succession_logits,
            targets.is_succession.float(),
            targets.succession_mask.float(),
            reduction="sum",
        )
        log_odds = self.score_precedence(states, targets.lines, targets.precedences)
        precedence_loss = functional.softplus(-log_odds).sum()
        return step_loss + succession_loss + _PRECEDENCE_LOSS_WEIGHT * precedence_loss


def _compute_features(lines: LineBatch, edges: Tensor) -> Tensor:
    """Return (edges, _FEATURE_COUNT): the geometry, and the distance in each heuristic order."""
    ranks = lines.heuristic_ranks
    distances = ranks.index_select(1, edges[1]) - ranks.index_select(1, edges[0])
    features = [
        compute_edge_features(lines.nodes.geometry, edges).T,
        distances.sign(),
        compute_signed_log(distances, torch) / 2,
        (distances == 1).float(),
    ]
    return torch.cat(features).T
