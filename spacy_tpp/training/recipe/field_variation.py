"""An augmenter that prints fields as other templates do.

A few documents show each field in only a few positions and formats, which a model would otherwise
learn in place of the field's key.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ...document.entities import TokenPath
from ...document.snapshot import Snapshot
from ...geometry.lines import is_right_to_left
from ...pipeline.examples import make_example

_DATE_PROBABILITY = 0.4
_KEY_PROBABILITY = 0.3
_SUFFIX_PROBABILITY = 0.15
_MAX_SUFFIX_TOKENS = 8
# The tokens of a numeric date that ends with its year, joined by spaces.
_NUMERIC_DATE = re.compile(r"\d\d? ([./-]) \d\d? \1 (20)?\d\d")
# In line heights.
_CHARACTER_WIDTH = 0.5


@registry.augmenters("spacy_tpp.vary_fields.v1")
def create_field_augmenter(
    augmenter: Callable | None = None,
) -> Callable[[Language, Example], Iterator[Example]]:
    """Create an augmenter that reformats dates, and adds a key or other text to a field's line.

    The key is the label's name. Only pages that `annotate` labelled are changed.

    Args:
        augmenter: Another augmenter, which is applied to the result.
    """

    def augment_example(nlp: Language, example: Example) -> Iterator[Example]:
        page = Snapshot.from_doc(example.reference)
        if page.known_values and page.known_values.values and page.texts:
            if random.random() < _DATE_PROBABILITY:
                page = _reformat_dates(page)
            is_rotated = any(info.orientation % 4 for info in page.layout.pages)
            if not is_rotated and not is_right_to_left(page.texts):
                page = _extend_field_lines(page)
            example = make_example(nlp, page.to_doc(nlp.vocab))
        yield from augmenter(nlp, example) if augmenter else [example]

    return augment_example


def _reformat_dates(page: Snapshot) -> Snapshot:
    """Give all numeric dates one random zero padding and year length."""
    texts = list(page.texts)
    width, century = random.choice([1, 2]), random.choice(["", "20"])
    for start, text in enumerate(texts):
        if text.isdecimal() and _NUMERIC_DATE.fullmatch(" ".join(texts[start : start + 5])):
            for index in (start, start + 2):
                texts[index] = texts[index].lstrip("0").zfill(width)
            texts[start + 4] = century + texts[start + 4][-2:]
    return replace(page, texts=texts)


def _extend_field_lines(page: Snapshot) -> Snapshot:
    paths, lines = page.paths or [], page.layout.lines
    label_counts = Counter(path.label for path in paths)
    line_tokens = np.split(np.arange(len(lines)), np.flatnonzero(np.diff(lines)) + 1)
    labelled_lines = {lines[token] for path in paths for token in path.tokens}
    suffixes = [
        [(page.texts[token], page.spaces[token]) for token in tokens]
        for tokens in line_tokens
        if len(tokens) <= _MAX_SUFFIX_TOKENS and lines[tokens[0]] not in labelled_lines
    ]
    insertions = []
    for label, tokens, *_ in paths:
        if not tokens or label_counts[label] > 1:
            continue
        first, last = tokens[0], tokens[-1]
        words = re.findall(r"[^\W\d_]+", label.rpartition(".")[2].title())
        if words and first == line_tokens[lines[first]][0] and random.random() < _KEY_PROBABILITY:
            key = [*((word, True) for word in words[:-1]), (words[-1], False), (":", True)]
            insertions.append((first, False, key))
        is_line_end = last == line_tokens[lines[last]][-1]
        if suffixes and is_line_end and random.random() < _SUFFIX_PROBABILITY:
            insertions.append((last, True, random.choice(suffixes)))
    # From the end, so that the remaining token indices stay valid.
    for token, is_after, new_tokens in sorted(insertions, reverse=True):
        page = _insert_tokens(page, token, new_tokens, is_after=is_after)
    return page


def _insert_tokens(
    page: Snapshot, anchor: int, tokens: list[tuple[str, bool]], *, is_after: bool
) -> Snapshot:
    """Insert unlabelled (text, space) `tokens` beside the token `anchor`, in its line."""
    counts = np.ones(len(page.texts), int)
    counts[anchor] += len(tokens)
    result = page.select_tokens(np.repeat(np.arange(len(counts)), counts))
    start = anchor + is_after
    indices = range(start, start + len(tokens))
    texts, spaces = zip(*tokens, strict=True)
    result.texts[start : indices.stop], result.spaces[indices] = texts, spaces
    result.spaces[indices[-1]] = True

    left, top, right, bottom = page.layout.boxes[anchor]
    lengths = np.array(list(map(len, texts)))
    ends = np.cumsum(lengths + spaces) - spaces
    offsets = np.stack([ends - lengths, ends], 1) + (1 if is_after else -1 - ends[-1])
    origin = right if is_after else left
    result.layout.boxes[indices, 0::2] = origin + offsets * _CHARACTER_WIDTH * (bottom - top)

    def remove_new_tokens(path: TokenPath) -> TokenPath:
        return path._replace(tokens=[token for token in path.tokens if token not in indices])

    assert result.known_values is not None
    alternatives = list(map(remove_new_tokens, result.known_values.alternatives))
    return replace(
        result,
        paths=list(map(remove_new_tokens, result.paths or ())),
        known_values=result.known_values._replace(alternatives=alternatives),
    )
