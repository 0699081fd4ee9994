"""An augmenter that makes negative examples by replacing the key of an entity.

If the only number of every training document is its total, a model has no reason to read the key,
and it labels the number in `Weight: 4.25` as the total of a document that has none.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ...document.snapshot import Snapshot
from ...pipeline.examples import make_example

if TYPE_CHECKING:
    from ...corpora.annotation.search_index import SearchIndex

_MAX_KEY_TOKENS = 8


@registry.augmenters("spacy_tpp.negative_keys.v1")
def create_negative_key_augmenter(
    probability: float = 0.25, augmenter: Callable | None = None
) -> Callable[[Language, Example], Iterator[Example]]:
    """Create an augmenter that gives an entity the key of another field and removes its label.

    It changes only an entity that has a key to its left or above it, is not a date, and is the
    only one with its label. Documents with links or line successions are not changed.

    Args:
        probability: The probability that such an entity is changed.
        augmenter: Another augmenter, which is applied to the result.
    """

    def augment_example(nlp: Language, example: Example) -> Iterator[Example]:
        if (page := _replace_keys(example.reference, probability)) is not None:
            example = make_example(nlp, page.to_doc(nlp.vocab))
        yield from augmenter(nlp, example) if augmenter else [example]

    return augment_example


def _replace_keys(doc: Doc, probability: float) -> Snapshot | None:
    """Return the changed document, or None if no entity was changed."""
    # spaCy imports this module with every pipeline, so what only training needs is imported here.
    from ...corpora.annotation.number_matcher import is_amount
    from ...corpora.annotation.search_index import SearchIndex
    from ...values.dates import date_readings
    from .key_lexicon import sample_negative_key

    page = Snapshot.from_doc(doc)
    if not page.paths or page.edges or page.successions is not None:
        return None
    label_counts = Counter(path.label for path in page.paths)
    selected_paths = [
        path
        for path in page.paths
        if path.tokens and label_counts[path.label] == 1 and random.random() < probability
    ]
    if not selected_paths:
        return None
    index = SearchIndex(doc)
    used_tokens = {token for path in page.paths for token in path.tokens}
    new_keys = {}
    negative_tokens: set[int] = set()
    for path in selected_paths:
        text = index.get_text(path.tokens)
        key_tokens = _find_key(index, path.tokens[0], used_tokens)
        # A date is recognized by its format, and the lexicon does not separate the keys of dates.
        if key_tokens and (is_amount(text) or not date_readings(text)):
            key = index.get_text(key_tokens)
            new_keys[key_tokens] = sample_negative_key(key, path.label, is_numeric=is_amount(text))
            used_tokens.update(key_tokens)
            negative_tokens.update(path.tokens)
    if not new_keys:
        return None

    paths = [path for path in page.paths if negative_tokens.isdisjoint(path.tokens)]
    page = replace(page, paths=paths)
    if page.known_values is not None:
        paths = [
            path
            for path in page.known_values.alternatives
            if negative_tokens.isdisjoint(path.tokens)
        ]
        page = replace(page, known_values=page.known_values._replace(alternatives=paths))
    # From the end, so that the token indices of the remaining keys stay valid.
    for key_tokens in sorted(new_keys, key=lambda tokens: tokens.start, reverse=True):
        page = _replace_tokens(page, key_tokens, new_keys[key_tokens])
    return page


def _find_key(index: "SearchIndex", first_token: int, used_tokens: set[int]) -> range | None:
    """Return the tokens from the first to the last word of an entity's key, or None."""
    from .key_lexicon import is_key

    line = index.line_indices[first_token]
    tokens = range(index.lines[line].start, first_token)
    # Apart from a currency, the text before the entity in its own line is the only candidate.
    if not is_key(index.get_text(tokens)) and len(index.get_text(tokens)) <= 3:
        left_line = index.left_lines[line]
        key_line = left_line if left_line >= 0 else index.upper_lines[line]
        tokens = index.lines[key_line] if key_line >= 0 else range(0)
    words = [token for token in tokens if index.texts[token].isalpha()]
    is_candidate = words and len(tokens) <= _MAX_KEY_TOKENS and used_tokens.isdisjoint(tokens)
    if is_candidate and is_key(index.get_text(tokens)):
        return range(words[0], words[-1] + 1)
    return None


def _replace_tokens(page: Snapshot, tokens: range, words: tuple[str, ...]) -> Snapshot:
    """Return `page` with `words` in the box of `tokens`, which are consecutive in one line."""
    sources = [*range(tokens.start), *[tokens.start] * len(words)]
    result = page.select_tokens(np.array([*sources, *range(tokens.stop, len(page.texts))]))
    new_tokens = slice(tokens.start, tokens.start + len(words))
    result.texts[new_tokens] = words
    result.spaces[new_tokens.stop - 1] = page.spaces[tokens.stop - 1]
    left, right = page.layout.boxes[tokens, 0].min(), page.layout.boxes[tokens, 2].max()
    lengths = np.array([len(word) for word in words])
    end_offsets = np.cumsum(lengths + 1) - 1
    fractions = np.stack([end_offsets - lengths, end_offsets], 1) / end_offsets[-1]
    result.layout.boxes[new_tokens, 0::2] = left + fractions * (right - left)
    return result
