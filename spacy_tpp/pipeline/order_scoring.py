"""The scorer of reading order."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import has_entities
from ..document.order import get_order, get_successions
from ..document.storage import get_layout, get_token_offsets
from ..geometry.boxes import Ints
from .matching import get_entity_keys
from .scoring import format_score, update_score


def compute_bleu(predicted: Ints, gold: Ints) -> float:
    """Return BLEU-4 between two orders of the same tokens, without smoothing."""
    ranks = np.argsort(gold)[np.searchsorted(np.sort(gold), predicted)]
    # An n-gram is in the gold order if each of its n - 1 steps is.
    steps = matches = np.diff(ranks) == 1
    precisions = [1.0]
    while len(matches) and len(precisions) < 4:
        precisions.append(float(matches.mean()))
        matches = matches[:-1] & steps[len(precisions) - 1 :]
    return math.prod(precisions) ** (1 / len(precisions))


def compute_ard(predicted: Ints, gold: Ints) -> float:
    """Return the average relative distance: the mean offset of a token from its gold index."""
    return float(np.abs(np.argsort(predicted) - np.argsort(gold)).mean())


def compute_continuity(gold: Doc, order: Ints) -> list[bool]:
    """Return, for each entity, whether its characters are consecutive in the token `order`."""
    starts, ends = get_token_offsets(gold)
    lengths = (ends - starts)[order]
    new_starts = (np.cumsum(lengths) - lengths)[np.argsort(order)]
    is_continuous = []
    for _, characters in get_entity_keys(gold):
        offsets = np.array(characters, int)
        tokens = np.searchsorted(starts, offsets, "right") - 1
        new_offsets = new_starts[tokens] + offsets - starts[tokens]
        is_continuous.append(bool((np.diff(new_offsets) == 1).all()))
    return is_continuous


def score_order(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score the order against gold orders, entities and successions. BLEU and ARD are per page."""
    pages, continuous, successions = [], [], PRFScore()
    for example in examples:
        reference = example.reference
        predicted = get_order(example.predicted, onto=reference)
        if predicted is None:
            continue
        if (gold := get_order(reference)) is not None:
            pages += [
                (predicted[page.start : page.stop], gold[page.start : page.stop])
                for page in get_layout(reference).get_page_tokens()
                if page
            ]
        if has_entities(reference):
            continuous += compute_continuity(reference, predicted)
        if (pairs := get_successions(reference)) is not None:
            predicted_pairs = get_successions(example.predicted, onto=reference)
            predicted_list = [] if predicted_pairs is None else predicted_pairs.tolist()
            update_score(successions, map(tuple, predicted_list), map(tuple, pairs.tolist()))
    return {
        "order_tpp_bleu": fmean(compute_bleu(*page) for page in pages) if pages else None,
        "order_tpp_ard": fmean(compute_ard(*page) for page in pages) if pages else None,
        "order_tpp_continuous": fmean(continuous) if continuous else None,
        **format_score("order_tpp_succession", successions),
    }
