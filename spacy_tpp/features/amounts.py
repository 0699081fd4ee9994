"""Features that compare each amount with the other amounts on its page."""

import re
from collections import Counter
from itertools import combinations
from math import log

import numpy as np

from ..geometry.boxes import Floats, Ints

AMOUNT_FEATURE_COUNT = 6
# A number with thousands groups or with cents. Any separator matches: only magnitudes are compared.
_AMOUNT = re.compile(
    r"(?<![\d.,'])(?:\d{1,3}(?:[.,']\d{3}){1,4}|\d{1,12}(?=[.,]\d\d))([.,]\d\d)?(?![.,]?\d)"
)
# Only this many of the largest amounts are tested as addends.
_MAX_ADDENDS = 32


def compute_amount_features(text: str, token_ends: Ints) -> Floats:
    """Return (tokens, AMOUNT_FEATURE_COUNT) features, which are zero outside amounts.

    The columns are: is an amount, log of its frequency, reciprocal rank, ratio to the largest
    amount, is the sum of two amounts, and is the larger addend of such a sum.
    """
    matches = list(_AMOUNT.finditer(text))
    features = np.zeros((len(token_ends), AMOUNT_FEATURE_COUNT), np.float32)
    if not matches:
        return features
    cents = [int(re.sub(r"\D", "", match[0])) * (1 if match[1] else 100) for match in matches]
    counts = Counter(cents)
    descending = sorted(counts, reverse=True)
    addends = [value for value in descending[:_MAX_ADDENDS] if value]
    sums = [(a + b, a) for a, b in combinations(addends, 2) if a + b in counts]
    totals, larger_addends = {total for total, _ in sums}, {addend for _, addend in sums}
    features_by_value = {
        value: (
            1,
            log(counts[value]),
            1 / (1 + rank),
            value / (descending[0] or 1),
            value in totals,
            value in larger_addends,
        )
        for rank, value in enumerate(descending)
    }
    offsets = [(match.start(), match.end() - 1) for match in matches]
    token_spans = np.searchsorted(token_ends, offsets, "right").tolist()
    for (first, last), value in zip(token_spans, cents, strict=True):
        features[first : last + 1] = features_by_value[value]
    return features
