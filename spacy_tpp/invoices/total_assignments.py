"""Scores each assignment of the net, tax and gross totals by its probabilities and its sums."""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice, product
from typing import NamedTuple

from .candidates import Proposal, compute_odds, merge_repeats

AMOUNT_ROLES = (
    *("net_total", "tax_total", "total", "amount_due"),
    *("subtotal", "tax_part", "discount", "charge", "paid"),
)

# The probability of each role for a printed amount to which the model gave none.
UNLABELLED_PROBABILITY = 0.004
# The fraction of another role's probability that counts for a field. For example, the subtotal is
# the net total if there are no discounts or charges.
_SUBSTITUTES = {
    "net_total": {"subtotal": 0.3},
    "tax_total": {"tax_part": 0.3},
    "total": {"amount_due": 0.6, "paid": 0.05, "net_total": 0.05, "subtotal": 0.05},
}
_MIN_ROLE_CHANGE_FACTOR = 0.005
_MAX_ROUNDING = Decimal("0.05")
# The tax as a fraction of the total, at a rate of a third.
_MAX_TAX_FRACTION = Decimal("0.25")
_MIN_GRAND_TOTAL_PROBABILITY = 0.4
_MAX_OPTIONS = 4
_MAX_ADJUSTMENTS = 6
_MIN_PROBABILITY = 0.1
# The log-likelihood ratios of the constraints.
_EXACT_SUM_WEIGHT = 8.5
_INDIRECT_SUM_WEIGHT = 4.0
_SUBTOTAL_WEIGHT = 2.0
_LINE_SUM_WEIGHT = 2.5
_MISMATCH_WEIGHT = -1.0
_PARTIAL_TOTAL_WEIGHT = -10.0
_TOTAL_PRIOR = 1.0
_IMPLAUSIBLE_WEIGHT = -6.0


class _Assignment(NamedTuple):
    net_total: Decimal | None
    tax_total: Decimal | None
    total: Decimal | None


class TotalsSolver:
    """Holds the amounts of one invoice. The arguments are those of `select_totals`."""

    def __init__(
        self,
        proposals: Mapping[str, Sequence[Proposal]],
        other_amounts: Sequence[Proposal],
        line_sums: set[Decimal],
    ) -> None:
        self.line_sums = line_sums
        self.by_role = {role: merge_repeats(proposals[role]) for role in AMOUNT_ROLES}
        labelled = [item for role in AMOUNT_ROLES for item in proposals[role]]
        # An amount that certainly has one role is unlikely to have another.
        factors: dict[int, float] = {}
        for item in sorted(labelled, key=lambda item: item.score):
            factors |= dict.fromkeys(item.tokens, max(1 - item.score, _MIN_ROLE_CHANGE_FACTOR))
        printed = [
            item._replace(score=item.score * factors.get(item.tokens[-1], 1))
            for item in (
                *other_amounts,
                *(i._replace(score=UNLABELLED_PROBABILITY) for i in labelled),
            )
        ]
        self.options: dict[str, dict[Decimal, Proposal]] = {}
        for name, substitutes in _SUBSTITUTES.items():
            options = [*printed, *self.by_role[name]]
            for role, fraction in substitutes.items():
                options += [
                    item._replace(score=item.score * fraction) for item in self.by_role[role]
                ]
            self.options[name] = {}
            for option in sorted(options, key=lambda option: -option.score):
                self.options[name].setdefault(option.value, option)
        self.subtotals = self._get_probable_values("subtotal")
        # Equal parts, such as central and state tax, are separate terms.
        parts = sorted(proposals["tax_part"], key=lambda part: -part.score)[:_MAX_ADJUSTMENTS]
        self.tax_sums = _compute_subset_sums(
            [[abs(part.value)] for part in parts if part.score > _MIN_PROBABILITY]
        )
        # The printed sign of a discount is arbitrary, and rounding may go either way.
        terms = [[-abs(value)] for value in self._get_probable_values("discount")]
        terms += [[value, -value] for value in self._get_probable_values("charge")]
        small_terms = [value for value, *_ in terms if abs(value) <= _MAX_ROUNDING]
        self.roundings = {Decimal(0), *small_terms, *(-value for value in small_terms)}
        self.adjustments = _compute_subset_sums(terms[:_MAX_ADJUSTMENTS]) | self.roundings
        self.partial_totals = self._find_partial_totals()

    def _find_partial_totals(self) -> set[Decimal]:
        """Return the unrounded totals, and the gross amounts at one of several rates."""
        totals, partial_totals = self.options["total"], set()
        for value, proposal in list(islice(totals.items(), _MAX_OPTIONS)):
            for rounded in (value + rounding for rounding in self.roundings):
                if value % _MAX_ROUNDING and not rounded % _MAX_ROUNDING and rounded in totals:
                    partial_totals.add(value)
                    score = max(proposal.score, totals[rounded].score)
                    totals[rounded] = totals[rounded]._replace(score=score)
        self.options["total"] = dict(sorted(totals.items(), key=lambda item: -item[1].score))
        for best in islice(totals.values(), _MAX_OPTIONS):
            if best.score > _MIN_GRAND_TOTAL_PROBABILITY and best.value not in partial_totals:
                partial_totals.update(
                    value
                    for value, proposal in totals.items()
                    if abs(value) < abs(best.value)
                    and proposal.score < best.score
                    and (best.value - value in totals or best.value in self.line_sums)
                )
        return partial_totals

    def _get_probable_values(self, role: str) -> list[Decimal]:
        proposals = self.by_role[role][:_MAX_ADJUSTMENTS]
        return [item.value for item in proposals if item.score > _MIN_PROBABILITY]

    def _is_net_total(self, value: Decimal) -> bool:
        return value in self._get_probable_values("net_total")

    def list_assignments(self) -> Iterator[_Assignment]:
        """Yield the combinations of probable values, and those that a printed amount completes."""
        nets, taxes, totals = (
            [
                option.value
                for option in islice(options.values(), _MAX_OPTIONS)
                if option.score > UNLABELLED_PROBABILITY
            ]
            for options in self.options.values()
        )
        yield from map(_Assignment._make, product([None, *nets], [None, *taxes], [None, *totals]))
        all_taxes = self.options["tax_total"]
        completions = [
            *(_Assignment(total - tax, tax, total) for tax, total in product(all_taxes, totals)),
            *(_Assignment(net, tax, net + tax) for net, tax in product(nets, taxes)),
            *(_Assignment(t - tax, None, t) for tax, t in product(sorted(self.tax_sums), totals)),
        ]
        for assignment in completions:
            if all(
                value is None or value in options
                for value, options in zip(assignment, self.options.values(), strict=True)
            ):
                yield assignment

    def score_assignment(self, assignment: _Assignment) -> float:
        """Return the log-odds of `assignment` against the one without any value."""
        net, tax, total = assignment
        score = sum(
            math.log(compute_odds(options[value].score))
            for value, options in zip(assignment, self.options.values(), strict=True)
            if value is not None
        )
        if total is None:
            return score + _LINE_SUM_WEIGHT * (net in self.line_sums)
        score += _TOTAL_PRIOR
        if not self.line_sums.isdisjoint(self.list_line_targets(assignment)):
            score += _LINE_SUM_WEIGHT
        if tax and total and not 0 < tax / total <= _MAX_TAX_FRACTION:
            score += _IMPLAUSIBLE_WEIGHT
        if total in self.partial_totals:
            score += _PARTIAL_TOTAL_WEIGHT
        if self.check_totals(assignment._replace(net_total=None)):
            score += _SUBTOTAL_WEIGHT
        if net is None:
            return score
        if not self.check_totals(assignment):
            return score + _MISMATCH_WEIGHT * (1 if self._is_net_total(net) else 3)
        if net != total and abs(total - net) in self.tax_sums:
            score += _INDIRECT_SUM_WEIGHT
        # Any amount equals itself plus zero, so that sum counts only for labelled values.
        is_net_labelled = self.options["net_total"][net].score > _MIN_PROBABILITY
        is_exact = tax is not None and total - net - tax in self.roundings
        if is_exact and tax:
            return score + _EXACT_SUM_WEIGHT
        if is_exact and self.options["tax_total"][Decimal(0)].score > _MIN_PROBABILITY:
            # The total is then also the net total, whichever role it has.
            net_odds = compute_odds(self.options["net_total"][net].score)
            return score + _EXACT_SUM_WEIGHT - min(math.log(net_odds) + _INDIRECT_SUM_WEIGHT, 0)
        if net == total:
            return score + _INDIRECT_SUM_WEIGHT * is_net_labelled
        # A subtotal that needs discounts or charges to reach the total is not the net total.
        return score + (
            _INDIRECT_SUM_WEIGHT if self._is_net_total(net) else _IMPLAUSIBLE_WEIGHT / 2
        )

    def check_totals(self, assignment: _Assignment) -> bool | None:
        """Return whether net and tax, or else the subtotal and adjustments, sum to the total."""
        net, tax, total = assignment
        bases = self.subtotals if net is None else [net]
        if total is None or not bases:
            return None
        sign = -1 if total < 0 else 1
        taxes = self.tax_sums if tax is None else {sign * tax}
        if net is None and tax is not None:
            # The subtotal may include the tax.
            taxes = taxes | {Decimal(0)}
        return any(
            sign * (total - base) - tax_sum in self.adjustments
            for base, tax_sum in product(bases, taxes)
        )

    def list_line_targets(self, assignment: _Assignment) -> list[Decimal]:
        net, tax, total = assignment
        if net is None and total is not None and tax is not None:
            net = total - tax
        bases = [value for value in (net, total) if value is not None]
        targets = [
            base - (adjustment if base >= 0 else -adjustment)
            for base in bases
            for adjustment in sorted(self.adjustments, key=abs)
        ]
        # A subtotal counts only if it leads to the totals, since it may be that of a section.
        subtotals = [value for value in self.subtotals if value in targets]
        return list(dict.fromkeys([*subtotals, *bases, *targets]))

    def is_balance(self, due: Decimal, total: Decimal) -> bool:
        payments = [[abs(value)] for value in self._get_probable_values("paid")]
        difference, printed = abs(total - due), self.options["total"]
        is_printed = difference in printed or -difference in printed
        return is_printed or difference in _compute_subset_sums(payments)


def _compute_subset_sums(terms: Sequence[Sequence[Decimal]]) -> set[Decimal]:
    """Return the sums of at most one value from each of `terms`."""
    sums = {Decimal(0)}
    for values in terms:
        sums |= {partial_sum + value for partial_sum in sums for value in values}
    return sums
