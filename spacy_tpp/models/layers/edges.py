"""Score directed edges between nodes."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from ...features.graphs import StepLogProbs
from .geometry import PAIR_FEATURE_COUNT
from .tensors import gather_rows

EDGE_WIDTH = 48
# Logits stay within this bound, so that their exponentials can be summed without overflow.
_LOGIT_BOUND = 30.0
# A CPU predicts this many edges at a time, so that their states stay in its cache.
_CPU_CHUNK_SIZE = 2048


class Edges(NamedTuple):
    """Directed pairs of nodes, with (edges, feature_count) `features`."""

    sources: Tensor
    targets: Tensor
    features: Tensor

    def split_into_chunks(self) -> list["Edges"]:
        # In training, every chunk would need a gradient buffer for all nodes.
        if torch.is_grad_enabled() or not self.features.is_cpu:
            return [self]
        return list(map(Edges, *(column.split(_CPU_CHUNK_SIZE) for column in self)))


def _bound_logits(logits: Tensor) -> Tensor:
    return _LOGIT_BOUND * torch.tanh(logits.float() / _LOGIT_BOUND)


class EdgeEncoder(nn.Module):
    """Computes a state for each edge from its features and the states of its two nodes."""

    def __init__(self, width: int, feature_count: int) -> None:
        super().__init__()
        self.geometry = nn.Sequential(
            nn.Linear(feature_count, EDGE_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(EDGE_WIDTH, EDGE_WIDTH),
        )
        self.source = nn.Linear(width, 2 * EDGE_WIDTH)
        self.target = nn.Linear(width, 2 * EDGE_WIDTH)

    def forward(self, node_states: Tensor, chunks: list[Edges]) -> Iterator[Tensor]:
        """Yield (edges, EDGE_WIDTH) states for each chunk."""
        # Splitting before the gather keeps the per-edge tensors and their gradients contiguous.
        source_terms, source_gates = self.source(node_states).chunk(2, 1)
        target_terms, target_gates = self.target(node_states).chunk(2, 1)
        source_terms, source_gates, target_terms, target_gates = (
            values.contiguous()
            for values in (source_terms, source_gates, target_terms, target_gates)
        )
        for sources, targets, features in chunks:
            states = gather_rows(source_terms, sources).add_(gather_rows(target_terms, targets))
            states.addcmul_(gather_rows(source_gates, sources), gather_rows(target_gates, targets))
            yield states.add_(self.geometry(features), alpha=2).relu_()


class EdgeScorer(nn.Module):
    """Scores edges in two passes. The second sees the edges that compete for the same nodes."""

    version_1_names: ClassVar[dict[str, str]] = {
        "pair": "edge_encoder",
        "first_look": "initial_scorer",
        "rivals": "competitor_projections",
        "own": "edge_projection",
        "shares": "probability_projection",
    }

    def __init__(
        self, width: int, *, feature_count: int = PAIR_FEATURE_COUNT, output_count: int = 1
    ) -> None:
        super().__init__()
        self.edge_encoder = EdgeEncoder(width, feature_count)
        self.initial_scorer = nn.Linear(EDGE_WIDTH, 1)
        self.competitor_projections = nn.ModuleList(
            nn.Linear(EDGE_WIDTH, EDGE_WIDTH) for _ in range(2)
        )
        self.edge_projection = nn.Linear(EDGE_WIDTH, EDGE_WIDTH)
        self.probability_projection = nn.Linear(2, EDGE_WIDTH)
        self.output = nn.Linear(EDGE_WIDTH, output_count)

    def forward(self, node_states: Tensor, edges: Edges) -> Tensor:
        """Return (edges, output_count) logits."""
        chunks = edges.split_into_chunks()
        edge_states = list(self.edge_encoder(node_states, chunks))
        initial_logits = torch.cat([self.initial_scorer(states) for states in edge_states])
        # The constant factors here and below speed up early training. Saved weights assume them.
        initial_logits = _bound_logits(3 * initial_logits - 3)

        # (edges, 2): each edge's probability among the edges with its source, and with its target.
        weights = initial_logits[:, 0].exp()
        side_probabilities = []
        for nodes in (edges.sources, edges.targets):
            totals = weights.new_ones(len(node_states)).index_add(0, nodes, weights)
            side_probabilities.append(weights / gather_rows(totals, nodes))
        probabilities = torch.stack(side_probabilities, 1).split(list(map(len, edge_states)))
        chunk_inputs = list(zip(chunks, edge_states, probabilities, strict=True))

        # For each node, the probability-weighted states of its outgoing and of its incoming edges.
        competitors = []
        for side, projection in enumerate(self.competitor_projections):
            totals = initial_logits.new_zeros(len(node_states), EDGE_WIDTH)
            for chunk, states, chunk_probabilities in chunk_inputs:
                totals.index_add_(0, chunk[side], states * chunk_probabilities[:, side, None])
            competitors.append(projection(totals))

        corrections = []
        for chunk, states, chunk_probabilities in chunk_inputs:
            hidden = self.edge_projection(states)
            hidden.add_(self.probability_projection(chunk_probabilities))
            hidden.add_(gather_rows(competitors[0], chunk.sources))
            hidden.add_(gather_rows(competitors[1], chunk.targets))
            corrections.append(self.output(hidden.relu_()))
        return _bound_logits(initial_logits + 3 * torch.cat(corrections))


def normalize_steps(edges: Tensor, edge_logits: Tensor, terminal_logits: Tensor) -> StepLogProbs:
    """Apply a softmax over each node's successors and END, and over its predecessors and START.

    Args:
        edges: (2, edges), sources and targets.
        edge_logits: (edges,).
        terminal_logits: (nodes, 2), the logits of END and START.
    """
    sources, targets = edges
    end_logits, start_logits = _bound_logits(terminal_logits).T
    weights = edge_logits.exp()
    outgoing_totals = end_logits.exp().index_add(0, sources, weights).log()
    incoming_totals = start_logits.exp().index_add(0, targets, weights).log()
    return StepLogProbs(
        successor=edge_logits - gather_rows(outgoing_totals, sources),
        predecessor=edge_logits - gather_rows(incoming_totals, targets),
        end=end_logits - outgoing_totals,
        start=start_logits - incoming_totals,
    )


def compute_step_loss(
    steps: StepLogProbs,
    edges: Tensor,
    is_gold_edge: Tensor,
    successor_mask: Tensor,
    predecessor_mask: Tensor,
) -> Tensor:
    """Return the summed negative log-likelihood of each node's successor and predecessor.

    Where a node has several gold edges, any of them is correct. Where it has none, END or START
    is. The (nodes,) masks select the decisions that count.
    """
    loss = steps.end.new_zeros(())
    for nodes, edge_log_probs, terminal_log_probs, mask in (
        (edges[0], steps.successor, steps.end, successor_mask),
        (edges[1], steps.predecessor, steps.start, predecessor_mask),
    ):
        gold_mass = torch.zeros_like(terminal_log_probs)
        gold_mass = gold_mass.index_add(0, nodes, edge_log_probs.exp() * is_gold_edge)
        log_likelihoods = torch.where(gold_mass > 0, (gold_mass + 1e-30).log(), terminal_log_probs)
        loss = loss - (log_likelihoods * mask).sum()
    return loss
