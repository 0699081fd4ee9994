"""Selects the net, tax and gross totals jointly, by their probabilities and their arithmetic."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from .candidates import Proposal
from .total_assignments import TotalsSolver

_MIN_COMPETITOR_PROBABILITY = 0.4


class Totals(NamedTuple):
    """The selected totals.

    Attributes:
        fields: The value of each field that was found.
        checks: The results of the checks "totals" and "amount_due".
        line_targets: The amounts to which the lines may sum, with net amounts first.
    """

    fields: dict[str, Proposal]
    checks: dict[str, bool | None]
    line_targets: list[Decimal]


def select_totals(
    proposals: Mapping[str, Sequence[Proposal]],
    other_amounts: Sequence[Proposal],
    line_sums: set[Decimal],
    threshold: float,
) -> Totals:
    """Return the most probable totals. Their score is the probability of the whole assignment.

    Args:
        proposals: The amounts that the model proposed for each of `AMOUNT_ROLES`.
        other_amounts: Further printed amounts, which are selected only if they complete a sum.
        line_sums: The possible sums of the lines.
        threshold: The minimum probability of an amount due that no sum confirms.
    """
    solver = TotalsSolver(proposals, other_amounts, line_sums)
    weights = {
        assignment: math.exp(solver.score_assignment(assignment))
        for assignment in solver.list_assignments()
    }
    best = max(weights, key=weights.__getitem__)
    score = weights[best] / sum(weights.values())
    # A section can add up by itself, so sums do not rule out another probable total.
    for competitor in solver.by_role["total"]:
        if competitor.value not in best and competitor.score > _MIN_COMPETITOR_PROBABILITY:
            score *= 1 - competitor.score
            break
    fields = {
        name: solver.options[name][value]._replace(score=score)
        for name, value in best._asdict().items()
        if value is not None
    }
    checks = {"totals": solver.check_totals(best), "amount_due": None}
    for due in solver.by_role["amount_due"]:
        # Payments and previous balances are not always labelled, but they are printed.
        is_confirmed = best.total is not None and solver.is_balance(due.value, best.total)
        if due.score >= (threshold / 2 if is_confirmed else threshold):
            fields["amount_due"] = due
            checks["amount_due"] = None if best.total is None else is_confirmed
            break
    return Totals(fields, checks, solver.list_line_targets(best))
