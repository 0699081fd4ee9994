"""Match the predicted key-value pairs of one file against a reference."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

CHECKED_BOX = "☑"
# The characters that the PDF reader and the OCR engine emit for an unchecked box.
_UNCHECKED_BOXES = ("☐", "□")
# A trailing colon or leader. A single full stop belongs to an abbreviation.
_KEY_SUFFIX = re.compile(r"(?:[:：…]|[._·-]{2,})+$")


class Pair(NamedTuple):
    """A key and its value, which is empty for a blank field."""

    page: int
    key: str
    value: str

    def normalize(self) -> "Pair":
        key, value = ("".join(text.split()) for text in (self.key, self.value))
        return Pair(self.page, _KEY_SUFFIX.sub("", key), value)


# The equally correct variants of one reference pair.
Variants = tuple[Pair, ...]


@dataclass(frozen=True)
class Reference:
    """The labels of a file. Predictions that match outside `pairs` do not affect precision."""

    pairs: Sequence[Variants]
    cells: Sequence[Variants] = ()
    blanks: Sequence[Variants] = ()
    optional: Sequence[Variants] = ()


class MatchResult(NamedTuple):
    reference: Reference
    missed: list[Pair]
    incorrect: list[Pair]
    missed_cells: list[Pair]
    missed_blanks: list[Pair]


def make_blank_variants(page: int, key: str) -> Variants:
    return tuple(Pair(page, key, value) for value in ("", *_UNCHECKED_BOXES))


def match_pairs(predictions: Iterable[Pair], reference: Reference) -> MatchResult:
    """Match `predictions` one-to-one with the entries of `reference`."""
    unmatched = list(predictions)
    missed = _remove_matches(reference.pairs, unmatched)
    missed_cells = _remove_matches(reference.cells, unmatched)
    missed_blanks = _remove_matches(reference.blanks, unmatched)
    _remove_matches(reference.optional, unmatched)
    incorrect = [pair for pair in unmatched if pair.value]
    return MatchResult(reference, missed, incorrect, missed_cells, missed_blanks)


def _remove_matches(expected: Sequence[Variants], predictions: list[Pair]) -> list[Pair]:
    """Remove the matching `predictions`, and return the `expected` pairs without a match."""
    missed = []
    for variants in expected:
        normalized = {variant.normalize() for variant in variants}
        if match := next((pair for pair in predictions if pair.normalize() in normalized), None):
            predictions.remove(match)
        else:
            missed.append(variants[0])
    return missed


def compute_metrics(results: Sequence[MatchResult]) -> dict[str, float | None]:
    """Return counts and micro-averaged scores. A score is None if its denominator is zero."""
    pair_count = sum(len(result.reference.pairs) for result in results)
    cell_count = sum(len(result.reference.cells) for result in results)
    blank_count = sum(len(result.reference.blanks) for result in results)
    correct = pair_count - sum(len(result.missed) for result in results)
    correct_cells = cell_count - sum(len(result.missed_cells) for result in results)
    correct_blanks = blank_count - sum(len(result.missed_blanks) for result in results)
    incorrect = sum(len(result.incorrect) for result in results)
    return {
        "p": _compute_ratio(correct, correct + incorrect),
        "r": _compute_ratio(correct, pair_count),
        "f": _compute_ratio(2 * correct, pair_count + correct + incorrect),
        "pairs": pair_count,
        "correct": correct,
        "incorrect": incorrect,
        "cells": cell_count,
        "cells_r": _compute_ratio(correct_cells, cell_count),
        "blanks": blank_count,
        "blanks_r": _compute_ratio(correct_blanks, blank_count),
    }


def _compute_ratio(numerator: int, denominator: int) -> float | None:
    return round(numerator / denominator, 4) if denominator else None
