"""Convert a model's scores to probabilities of being correct."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Floats

_EPSILON = 1e-6
# The precision of a normal prior on the slope and the shift, centered on the identity.
_PRIOR_PRECISION = np.array([16.0, 2.0])
_FIT_ITERATIONS = 500
_BIN_COUNT = 10
# A second value on the page of the best one is nearly always a rival for the same field.
_MIN_SAME_PAGE_ODDS = 9.0


def _compute_logits(scores: Sequence[float]) -> Floats:
    clipped = np.clip(np.asarray(scores, float), _EPSILON, 1 - _EPSILON)
    return np.log(clipped / (1 - clipped))


def compute_sigmoid(logits: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logits))


class Calibration(NamedTuple):
    """Platt scaling: an increasing linear function of a score's log-odds."""

    slope: float = 1.0
    shift: float = 0.0

    def apply(self, scores: Sequence[float]) -> list[float]:
        if self == Calibration():
            return list(scores)
        return compute_sigmoid(self.slope * _compute_logits(scores) + self.shift).tolist()

    @classmethod
    def fit(cls, scores: Sequence[float], is_correct: Sequence[bool]) -> "Calibration":
        """Fit by logistic regression. The prior keeps a small dev set from overfitting."""
        inputs = np.stack([_compute_logits(scores), np.ones(len(scores))], 1)
        identity = parameters = np.array(cls())
        # With this upper bound on the Hessian, every iteration lowers the loss.
        curvature = inputs.T @ inputs / 4 + np.diag(_PRIOR_PRECISION)
        for _ in range(_FIT_ITERATIONS):
            gradient = inputs.T @ (compute_sigmoid(inputs @ parameters) - is_correct)
            gradient += _PRIOR_PRECISION * (parameters - identity)
            parameters = parameters - np.linalg.solve(curvature, gradient)
        slope, shift = parameters.tolist()
        return cls(max(round(slope, 4), 0.05), round(shift, 4))


def select_candidates(
    values: Sequence[Hashable], scores: Sequence[float], pages: Sequence[int]
) -> dict[int, float]:
    """Select among the candidates for a field that usually has one value.

    Candidates with the same value are merged by summing their odds. The most probable value is
    selected. Because the document may contain several, so is every other value with a probability
    above 0.5, or above 0.9 on a page that has a better one. The rejected values lower the
    probabilities of the selected ones.

    Returns:
        The probability of each selected value, by the index of its best candidate.
    """
    odds = np.exp(_compute_logits(scores)).tolist()
    value_odds: dict[Hashable, float] = defaultdict(float)
    best_indices: dict[Hashable, int] = {}
    for index in sorted(range(len(values)), key=lambda index: -odds[index]):
        value_odds[values[index]] += odds[index]
        best_indices.setdefault(values[index], index)
    value_pages = defaultdict(set)
    for value, page, candidate_odds in zip(values, pages, odds, strict=True):
        if candidate_odds >= min(odds[best_indices[value]], 1):
            value_pages[value].add(page)
    selected: dict[Hashable, float] = {}
    used_pages: set[int] = set()
    for value in sorted(value_odds, key=lambda value: -value_odds[value]):
        min_odds = 1 if used_pages.isdisjoint(value_pages[value]) else _MIN_SAME_PAGE_ODDS
        if not selected or value_odds[value] > min_odds:
            selected[value] = value_odds[value]
            used_pages |= value_pages[value]
    rejected_odds = sum(total for value, total in value_odds.items() if value not in selected)
    return {
        best_indices[value]: total / (1 + total + rejected_odds)
        for value, total in selected.items()
    }


def compute_calibration_error(scores: Sequence[float], is_correct: Sequence[bool]) -> float:
    """Return the expected calibration error over bins of equal width."""
    bins = (np.asarray(scores) * _BIN_COUNT).astype(int).clip(max=_BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, np.subtract(scores, is_correct))).sum() / len(scores))
