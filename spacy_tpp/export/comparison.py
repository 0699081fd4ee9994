"""Finds the differences between a predicted Doc and a gold Doc.

Entities are compared by their characters, so the two Docs may be tokenized differently.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..document.entities import find_consecutive_runs, has_entities
from ..document.links import get_index_links, has_links
from ..document.order import get_order
from ..document.storage import get_token_offsets
from ..errors import TppError
from ..geometry.boxes import Ints
from ..pipeline.matching import EntityKey, get_entity_keys


class PredictionError(NamedTuple):
    """An entity, link or reading order step that only one of the two Docs has.

    Attributes:
        error_type: A description for the user, such as "wrong link".
        is_missed: Whether it is a false negative, as opposed to a false positive.
        text: The text of the entities or tokens.
        token_groups: Token indices of the predicted Doc: one list for an entity, and two for a
            link or an order step.
    """

    error_type: str
    is_missed: bool
    text: str
    token_groups: tuple[list[int], ...]


@dataclass
class Comparison:
    """The result of `compare_docs`.

    Attributes:
        errors: The false positives and false negatives.
        counts: For each compared annotation type, the true positive count and the gold count.
    """

    errors: list[PredictionError] = field(default_factory=list)
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)


def compare_docs(doc: Doc, gold: Doc) -> Comparison:
    """Compare the entities, links and reading order of `doc` with those of `gold`.

    Raises:
        TppError: If the texts differ, or `gold` has no annotations.
    """
    if gold.text != doc.text:
        raise TppError(
            "The texts of the gold Doc and the predicted Doc differ, so they cannot be compared. "
            "Read both from the same file and pages, or run the pipeline on gold.copy()."
        )
    gold_order, order = get_order(gold, onto=doc), get_order(doc)
    if not has_entities(gold) and gold_order is None:
        raise TppError("The gold Doc has no entities and no reading order to compare with.")
    builder = _ComparisonBuilder(doc)
    if has_entities(gold):
        predicted, expected = get_entity_keys(doc), get_entity_keys(gold)
        builder.compare_entities(predicted, expected)
        if has_links(gold) and has_links(doc):
            builder.compare_links(
                [(predicted[head], predicted[tail]) for head, tail, _ in get_index_links(doc)],
                [(expected[head], expected[tail]) for head, tail, _ in get_index_links(gold)],
            )
    if gold_order is not None and order is not None:
        builder.compare_order(order, gold_order)
    return builder.comparison


class _ComparisonBuilder:
    def __init__(self, doc: Doc) -> None:
        self.comparison = Comparison()
        self._doc = doc
        self._text = doc.text
        self._token_starts, _ = get_token_offsets(doc)

    def compare_entities(self, predicted: list[EntityKey], expected: list[EntityKey]) -> None:
        false_positives, false_negatives = self._record_matches("entities", predicted, expected)
        gold_labels = {frozenset(offsets): label for label, offsets in expected}
        gold_offsets = set().union(*gold_labels)
        for label, offsets in false_positives:
            gold_label = gold_labels.get(frozenset(offsets))
            if gold_label == label:
                reason = "words out of order"
            elif gold_label is not None:
                reason = f"should be {gold_label}"
            elif gold_offsets.isdisjoint(offsets):
                reason = "not in gold"
            else:
                reason = "wrong extent"
            self._add_error(f"{label}, {reason}", [(label, offsets)], is_missed=False)
        for label, offsets in false_negatives:
            self._add_error(f"missed {label}", [(label, offsets)], is_missed=True)

    def compare_links(
        self,
        predicted: list[tuple[EntityKey, EntityKey]],
        expected: list[tuple[EntityKey, EntityKey]],
    ) -> None:
        false_positives, false_negatives = self._record_matches("links", predicted, expected)
        for link in false_positives:
            self._add_error("wrong link", link, is_missed=False)
        for link in false_negatives:
            self._add_error("missed link", link, is_missed=True)

    def compare_order(self, predicted: Ints, expected: Ints) -> None:
        false_positives, _ = self._record_matches(
            "order steps", list(pairwise(predicted.tolist())), list(pairwise(expected.tolist()))
        )
        for token, successor in false_positives:
            text = f"{self._doc[token].text} → {self._doc[successor].text}"
            error = PredictionError("wrong reading order", False, text, ([token], [successor]))
            self.comparison.errors.append(error)

    def _record_matches[T](
        self, name: str, predicted: list[T], expected: list[T]
    ) -> tuple[list[T], list[T]]:
        """Store the counts under `name`, and return the false positives and false negatives."""
        matches = set(predicted) & set(expected)
        false_negatives = [item for item in expected if item not in matches]
        self.comparison.counts[name] = len(expected) - len(false_negatives), len(expected)
        return [item for item in predicted if item not in matches], false_negatives

    def _add_error(
        self, error_type: str, entities: Sequence[EntityKey], *, is_missed: bool
    ) -> None:
        text = " → ".join(self._get_text(offsets) for _, offsets in entities)
        token_groups = tuple(self._find_tokens(offsets) for _, offsets in entities)
        self.comparison.errors.append(PredictionError(error_type, is_missed, text, token_groups))

    def _get_text(self, offsets: tuple[int, ...]) -> str:
        return " ".join(self._text[start:end] for start, end in find_consecutive_runs(offsets))

    def _find_tokens(self, offsets: tuple[int, ...]) -> list[int]:
        starts = self._token_starts
        tokens = np.searchsorted(starts, np.array(offsets, starts.dtype), "right") - 1
        return list(dict.fromkeys(tokens.tolist()))
