"""Match predicted entities and links to the gold ones.

An entity is correct if its label and its characters, in order, equal a gold entity's. Every gold
item counts, including one that the tokens cannot express.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import get_paths, has_entities
from ..document.known_values import (
    KnownValues,
    get_known_values,
    normalize_path_text,
    normalize_text,
)
from ..document.links import get_index_links, has_links
from ..document.storage import get_token_offsets

# An entity's label, and the offsets of its characters other than white space.
EntityKey = tuple[str, tuple[int, ...]]


class ScoredPrediction(NamedTuple):
    label: str
    score: float
    is_correct: bool


class MatchResult(NamedTuple):
    """The predictions for one Doc, and the number of gold items with each label."""

    predictions: list[ScoredPrediction]
    gold_counts: Counter[str]


def get_entity_keys(doc: Doc) -> list[EntityKey]:
    text = doc.text
    starts, ends = (offsets.tolist() for offsets in get_token_offsets(doc))
    keys = []
    for path in get_paths(doc):
        spans = path.characters or [(starts[token], ends[token]) for token in path.tokens]
        offsets = (offset for start, end in spans for offset in range(start, end))
        keys.append((path.label, tuple(offset for offset in offsets if not text[offset].isspace())))
    return keys


def get_link_keys(doc: Doc) -> list[tuple[EntityKey, EntityKey]]:
    entity_keys = get_entity_keys(doc)
    return [(entity_keys[head], entity_keys[tail]) for head, tail, _ in get_index_links(doc)]


def match_entities(example: Example) -> MatchResult:
    if not has_entities(example.reference):
        return MatchResult([], Counter())
    if (known_values := get_known_values(example.reference)) and known_values.values:
        return _match_known_values(example, known_values)
    gold_keys = get_entity_keys(example.reference)
    predicted = zip(get_paths(example.predicted), get_entity_keys(example.predicted), strict=True)
    unscored = _find_unscored_entities(example)
    predictions = [
        (path.label, path.score, key)
        for index, (path, key) in enumerate(predicted)
        if index not in unscored
    ]
    return _match_keys(predictions, Counter(gold_keys), Counter(label for label, _ in gold_keys))


def match_links(example: Example) -> MatchResult:
    if not has_links(example.reference):
        return MatchResult([], Counter())
    gold_keys = get_link_keys(example.reference)
    predicted = zip(
        get_index_links(example.predicted), get_link_keys(example.predicted), strict=True
    )
    unscored = _find_unscored_entities(example)
    predictions = [
        ("link", edge.score, key) for edge, key in predicted if edge.tail not in unscored
    ]
    return _match_keys(predictions, Counter(gold_keys), Counter(link=len(gold_keys)))


def _find_unscored_entities(example: Example) -> set[int]:
    """Return the predictions that start in unlabelled text, which may have their label."""
    if (known_values := get_known_values(example.reference)) is None:
        return set()
    gold_tokens = {token for path in get_paths(example.reference) for token in path.tokens}
    unlabelled = {
        (path.label, token) for path in known_values.alternatives for token in path.tokens
    }
    return {
        index
        for index, path in enumerate(get_paths(example.predicted))
        if (path.label, path.tokens[0]) in unlabelled and gold_tokens.isdisjoint(path.tokens)
    }


def _match_known_values(example: Example, known_values: KnownValues) -> MatchResult:
    """Accept any occurrence of a known value. Labels without a known value are not scored."""
    gold, predicted = example.reference, example.predicted
    located_keys = [(path.label, normalize_path_text(gold, path)) for path in get_paths(gold)]
    table_keys = [
        (label, normalize_text(value))
        for label, values in known_values.values.items()
        for value in values
    ]
    alternative_keys = {
        (path.label, normalize_path_text(gold, path)) for path in known_values.alternatives
    }
    accepted_keys = Counter(located_keys) | Counter(table_keys) | Counter(alternative_keys)
    gold_counts = Counter(label for label, _ in located_keys)
    gold_counts |= Counter(label for label, _ in table_keys)
    predictions = [
        (path.label, path.score, (path.label, normalize_path_text(predicted, path)))
        for path in get_paths(predicted)
        if path.label in gold_counts
    ]
    return _match_keys(predictions, accepted_keys, gold_counts)


def _match_keys(
    predictions: Iterable[tuple[str, float, Hashable]],
    accepted_keys: Counter,
    gold_counts: Counter[str],
) -> MatchResult:
    """Match `(label, score, key)` predictions. A gold item matches only the highest scoring one."""
    results, remaining_counts = [], gold_counts.copy()
    for label, score, key in sorted(predictions, key=lambda prediction: -prediction[1]):
        is_correct = accepted_keys[key] > 0 and remaining_counts[label] > 0
        if is_correct:
            accepted_keys[key] -= 1
            remaining_counts[label] -= 1
        results.append(ScoredPrediction(label, score, is_correct))
    return MatchResult(results, gold_counts)
