"""Select one occurrence for each value of a document, so that no two values share a token."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .locator import Value
from .search_index import Occurrence, SearchIndex, fold_text

# The number of occurrences above and below a line item that are considered. It keeps the time
# linear in the length of a table.
_WINDOW_SIZE = 8
# In line heights: the distance of a value from its line item, and of values in the same row.
_MAX_ITEM_DISTANCE = 4.0
_MAX_ROW_DISTANCE = 0.4
# In log odds: for each line height of distance, and for each occurrence that is skipped.
_DISTANCE_COST = 4.0
_SKIP_COST = 1.5
# A value with this many letters and digits does not occur by chance.
_MIN_DISTINCTIVE_LENGTH = 5


class _Candidate(NamedTuple):
    """An occurrence with its score, and the vertical centres of its first and last token."""

    score: float
    occurrence: Occurrence
    top: float
    bottom: float

    def get_distance(self, anchor: "_Candidate") -> float:
        """Return the vertical distance to `anchor`. An item's numbers are seldom above its name."""
        return max(self.top - anchor.bottom, 1.5 * (anchor.top - self.bottom), 0)


class _CandidateList:
    """The candidates of one distinct value."""

    def __init__(self, value: Value, index: SearchIndex) -> None:
        candidates = []
        for score, occurrence in zip(value.scores, value.occurrences, strict=True):
            first_box, last_box = index.boxes[[occurrence.tokens[0], occurrence.tokens[-1]]]
            top, bottom = (first_box[1] + first_box[3]) / 2, (last_box[1] + last_box[3]) / 2
            candidates.append(_Candidate(score, occurrence, top, bottom))
        self.by_position = sorted(candidates, key=lambda item: (item.top, item.bottom))
        self.by_score = sorted(self.by_position, key=lambda item: -item.score)

    def get_window(self, y: float) -> tuple[list[_Candidate], list[_Candidate]]:
        """Return the nearest candidates above `y`, and those at or below it."""
        split = bisect_left(self.by_position, y, key=lambda candidate: candidate.top)
        above = self.by_position[max(split - _WINDOW_SIZE, 0) : split]
        return above, self.by_position[split : split + _WINDOW_SIZE]

    def find_nearby(self, anchor: _Candidate) -> list[_Candidate]:
        """Return the candidates near `anchor`, with scores reduced by their distance."""
        above, below = self.get_window(anchor.top)
        return [
            candidate._replace(score=candidate.score - _DISTANCE_COST * distance)
            for candidate in above + below
            if (distance := candidate.get_distance(anchor)) <= _MAX_ITEM_DISTANCE
        ]

    def score_anchor(self, anchor: _Candidate) -> float:
        """Return the best score near `anchor`, relative to the best score in the document."""
        best_score = self.by_score[0].score
        scores = [candidate.score - best_score for candidate in self.find_nearby(anchor)]
        return max([-_DISTANCE_COST * _MAX_ITEM_DISTANCE, *scores])


_CandidateLists = dict[tuple[str, str], _CandidateList]


def assign_occurrences(
    index: SearchIndex, values: Sequence[Value], item_labels: Collection[str]
) -> list[Value]:
    """Return the values of one document, with `selected` and `confidence` set.

    Args:
        index: The document.
        values: Its values, with scored occurrences. A repeated value that the page has in the
            rows of most line items is returned once for each of them.
        item_labels: The labels that have a value for each line item.
    """
    distinct_values = {(value.label, value.text): value for value in values if value.occurrences}
    candidate_lists = {key: _CandidateList(value, index) for key, value in distinct_values.items()}

    def is_item_value(value: Value) -> bool:
        return value.label in item_labels and not value.repeated_items

    items: dict[int, list[_CandidateList]] = {}
    for value in values:
        if value.item_index is not None and value.occurrences and is_item_value(value):
            items.setdefault(value.item_index, []).append(candidate_lists[value.label, value.text])
    anchors = _select_item_anchors(items)

    results = []
    for value in values:
        if value.occurrences and _is_in_most_rows(
            candidate_lists[value.label, value.text],
            [anchors[item_index] for item_index in value.repeated_items if item_index in anchors],
        ):
            for item_index in value.repeated_items:
                results.append(replace(value, item_index=item_index, repeated_items=()))
        else:
            results.append(value if is_item_value(value) else replace(value, item_index=None))
    _select_greedily(results, candidate_lists, anchors)
    return results


def _is_in_most_rows(candidates: _CandidateList, anchors: list[_Candidate]) -> bool:
    occurrences = {
        candidate.occurrence
        for anchor in anchors
        for candidate in candidates.find_nearby(anchor)
        if candidate.get_distance(anchor) <= _MAX_ROW_DISTANCE
    }
    return len(occurrences) > max(len(anchors) / 2, 1)


def _select_item_anchors(items: dict[int, list[_CandidateList]]) -> dict[int, _Candidate]:
    """Locate each line item: at the occurrence of its rarest value that is nearest the others."""
    anchors: dict[int, _Candidate] = {}
    used_occurrences: set[Occurrence] = set()
    previous_top = -np.inf
    use_counts = Counter(candidates for item in items.values() for candidates in item)
    for item_index, item in sorted(items.items()):
        rarest = min(
            item,
            key=lambda part: (len(part.by_position), -len(part.by_position[0].occurrence.tokens)),
        )
        candidates, skip_cost = rarest.by_score, 0.0
        if use_counts[rarest] > 1:
            # A table usually lists its items in page order, which separates equal items.
            above, below = rarest.get_window(previous_top)
            candidates, skip_cost = below + above, _SKIP_COST
        candidates = [
            candidate for candidate in candidates if candidate.occurrence not in used_occurrences
        ]
        scores = [
            candidate.score + sum(part.score_anchor(candidate) for part in item) - skip_cost * rank
            for rank, candidate in enumerate(candidates)
        ]
        if candidates:
            anchor = anchors[item_index] = candidates[np.argmax(scores)]
            used_occurrences.add(anchor.occurrence)
            previous_top = anchor.top
    return anchors


def _get_candidates(
    value: Value, candidate_list: _CandidateList, anchors: dict[int, _Candidate]
) -> list[_Candidate]:
    candidates = candidate_list.by_score[: 4 * _WINDOW_SIZE]
    if value.item_index not in anchors:
        return candidates
    if nearby_candidates := candidate_list.find_nearby(anchors[value.item_index]):
        return nearby_candidates
    # A short value far from its line item is accepted only if it has no other occurrence.
    is_distinctive = len(candidates) == 1 or len(fold_text(value.text)) >= _MIN_DISTINCTIVE_LENGTH
    return candidates if is_distinctive else []


def _select_greedily(
    values: list[Value], candidate_lists: _CandidateLists, anchors: dict[int, _Candidate]
) -> None:
    """Assign non-overlapping occurrences to `values`, in descending order of probability."""
    choices: list[tuple[float, float, Value, Occurrence]] = []
    for value in values:
        if not value.occurrences:
            continue
        candidates = _get_candidates(value, candidate_lists[value.label, value.text], anchors)
        scores = np.array([candidate.score for candidate in candidates])
        probabilities = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
        for probability, (score, occurrence, *_) in zip(probabilities, candidates, strict=True):
            # Ties go to the lower match cost, then to the longer path, then to the higher score.
            priority = probability - occurrence.cost / 50 + len(occurrence.tokens) / 1e3
            choices.append((priority + score / 1e5, probability, value, occurrence))
    used_tokens: set[int] = set()
    # The probability of each value's occurrences that other values have taken.
    blocked_probability: dict[Value, float] = {}
    for _, probability, value, occurrence in sorted(choices, key=lambda choice: -choice[0]):
        blocked = blocked_probability.get(value, 0)
        if value.selected is None and used_tokens.isdisjoint(occurrence.tokens):
            used_tokens.update(occurrence.tokens)
            value.selected = occurrence
            value.confidence = min(probability / max(1 - blocked, 1e-9), 1)
        else:
            blocked_probability[value] = blocked + probability
