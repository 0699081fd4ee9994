"""Sample the errors of an earlier model stage, so that a later stage trains without running it."""

import random
from collections.abc import Sequence

import numpy as np

from ..document.entities import TokenPath, find_consecutive_runs
from ..geometry.boxes import Bools
from .pages import PageFeatures

# The probability of a false run boundary after a word. It is lower inside a word, and higher after
# punctuation or before a wide gap.
_FALSE_BOUNDARY_RATE = 0.04
_WIDE_GAP = 0.6
# The probability of each error for one gold entity.
_ERROR_RATES = {"drop": 0.04, "split": 0.06, "merge": 0.03, "relabel": 0.04, "none": 0.83}
# The probability that a stretch of unlabelled text becomes a false entity.
_FALSE_ENTITY_RATE = 0.15


def sample_false_boundaries(page: PageFeatures) -> Bools:
    """Return, for each token, whether the boundary classifier wrongly ends a run after it."""
    gaps = np.roll(page.boxes[:, 0], -1) - page.boxes[:, 2]
    is_punctuation = np.array([not text[0].isalnum() for text in page.texts])
    is_plausible = (gaps > _WIDE_GAP) | (is_punctuation & page.spaces)
    rates = _FALSE_BOUNDARY_RATE * np.where(is_plausible, 4, np.where(page.spaces, 1, 0.25))
    return np.random.random(len(page)) < rates


def sample_noisy_entities(
    page: PageFeatures, paths: Sequence[TokenPath], labels: Sequence[str]
) -> list[TokenPath]:
    """Return `paths` with some entities dropped, split, merged, relabelled or invented."""
    noisy_paths: list[TokenPath] = []
    errors = random.choices(list(_ERROR_RATES), list(_ERROR_RATES.values()), k=len(paths))
    sorted_paths = sorted(paths, key=lambda path: path.tokens[0])
    for path, error in zip(sorted_paths, errors, strict=True):
        label, tokens = path.label, list(path.tokens)
        if error == "split" and len(tokens) > 1:
            index = random.randrange(1, len(tokens))
            noisy_paths += [TokenPath(label, tokens[:index]), TokenPath(label, tokens[index:])]
        elif error == "merge" and noisy_paths and noisy_paths[-1].tokens[-1] == tokens[0] - 1:
            previous = noisy_paths.pop()
            noisy_paths.append(TokenPath(previous.label, [*previous.tokens, *tokens]))
        elif error == "relabel" and labels:
            noisy_paths.append(TokenPath(random.choice(labels), tokens))
        elif error != "drop":
            noisy_paths.append(path)

    is_unlabelled = np.ones(len(page), bool)
    is_unlabelled[[token for path in paths for token in path.tokens]] = False
    # Adding the line index ends each stretch of consecutive tokens at the end of its line.
    tokens_and_lines = np.flatnonzero(is_unlabelled) + page.line_indices[is_unlabelled]
    unlabelled_tokens = iter(np.flatnonzero(is_unlabelled).tolist())
    for start, end in find_consecutive_runs(tokens_and_lines.tolist()):
        tokens = [next(unlabelled_tokens) for _ in range(end - start)]
        if labels and random.random() < _FALSE_ENTITY_RATE:
            noisy_paths.append(TokenPath(random.choice(labels), tokens))
    return noisy_paths
