"""Printed text with the probability of each role, and the evidence that repeats of a value give."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..document.entities import find_consecutive_runs
from ..document.storage import get_layout, get_token_offsets

# The model is overconfident on unfamiliar layouts, so one occurrence has at most this probability.
_MAX_PROBABILITY = 0.995
# Nearly every invoice has these fields, which raises the odds of their candidates.
_PRIOR_FACTORS = dict.fromkeys(
    ("number", "issue_date", "seller_name", "buyer_name", "currency"), 3.0
)
_DEFAULT_PRIOR_FACTOR = 1.5


class Candidate(NamedTuple):
    """A predicted entity.

    Attributes:
        tokens: The Doc's token indices, in reading order.
        role_probs: The probability of each role, except for negligible ones.
        path_prob: The probability that `tokens` are exactly the entity's.
    """

    tokens: Sequence[int]
    role_probs: Mapping[str, float]
    path_prob: float = 1.0


class Proposal(NamedTuple):
    """A value, the tokens from which it was read, and its probability in some role.

    `alternatives` has the value and the score under each convention, if the value is ambiguous.
    """

    value: Any
    tokens: Sequence[int]
    score: float
    alternatives: Mapping[str, tuple[Any, float]] = {}


class DocText:
    """Converts between a Doc's tokens and its text without creating `Token` objects."""

    def __init__(self, doc: Doc) -> None:
        self.doc, self.text, self.layout = doc, doc.text, get_layout(doc)
        self.starts, self.ends = (offsets.tolist() for offsets in get_token_offsets(doc))
        self.lines: list[int] = self.layout.lines.tolist()

    def get_text(self, tokens: Iterable[int]) -> str:
        """Return the text of `tokens`, as `Entity.text` has it."""
        runs = find_consecutive_runs(tokens)
        texts = (self.text[self.starts[start] : self.ends[end - 1]] for start, end in runs)
        return " ".join(" ".join(texts).split())

    def get_offsets(self, tokens: range) -> tuple[int, int]:
        """Return the start and end offset of `tokens`, which must not be empty."""
        return self.starts[tokens[0]], self.ends[tokens[-1]]

    def find_tokens(self, start: int, end: int) -> range:
        """Return the tokens that overlap the characters from `start` to `end`."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def get_line_tokens(self, token: int) -> range:
        line = self.lines[token]
        return range(bisect_left(self.lines, line), bisect_right(self.lines, line))


def compute_odds(probability: float) -> float:
    probability = min(probability, _MAX_PROBABILITY)
    return probability / (1 - probability)


def scale_odds(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)


def apply_prior(proposals: Iterable[Proposal], role: str) -> list[Proposal]:
    """Return merged `proposals` with the probabilities that they have, given an invoice."""
    factor = _PRIOR_FACTORS.get(role, _DEFAULT_PRIOR_FACTOR)
    return [proposal._replace(score=scale_odds(proposal.score, factor)) for proposal in proposals]


def merge_repeats(
    proposals: Iterable[Proposal], get_key: Callable[[Any], Hashable] = lambda value: value
) -> list[Proposal]:
    """Return the best occurrence of each value, with the odds of its repeats added, best first."""
    groups = defaultdict(list)
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        groups[get_key(proposal.value)].append(proposal)
    merged = []
    for group in groups.values():
        odds = sum(compute_odds(proposal.score) for proposal in group)
        merged.append(group[0]._replace(score=odds / (1 + odds)))
    return sorted(merged, key=lambda proposal: -proposal.score)


def normalize_score(best: Proposal, competitors: Iterable[Proposal]) -> Proposal:
    """Return `best` with the probability that it is right, given that only one value is."""
    odds = best.score / (1 - best.score)
    competitor_odds = sum(competitor.score / (1 - competitor.score) for competitor in competitors)
    return best._replace(score=odds / (1 + odds + competitor_odds))
