"""Split a corpus into train and dev."""

import random
from collections import Counter
from collections.abc import Sequence

from spacy.tokens import Doc

from ...document.entities import get_paths
from ...document.storage import get_layout

_DEV_FRACTION = 0.15
# A smaller dev set selects checkpoints and fits a calibration worse than the fixed defaults do.
MIN_DEV_DOCUMENTS = 20
# More documents would slow each evaluation and add little precision.
_MAX_DEV_DOCUMENTS = 300


def split_documents(docs: Sequence[Doc], seed: int) -> tuple[list[Doc], list[Doc]]:
    """Return the train and the dev Docs. Dev is empty if it would be too small to be of use.

    Every label occurs in train. Docs with the same source file or text are in the same split.
    """
    groups = _group_docs(docs)
    random.Random(seed).shuffle(groups)
    group_labels = [{path.label for doc in group for path in get_paths(doc)} for group in groups]
    train_counts = Counter(label for labels in group_labels for label in labels)
    dev_count = min(round(_DEV_FRACTION * len(groups)), _MAX_DEV_DOCUMENTS)
    dev_indices: set[int] = set()
    # A document without entities does not measure recall, so it is selected last.
    for index in sorted(range(len(groups)), key=lambda index: not group_labels[index]):
        labels = group_labels[index]
        if len(dev_indices) < dev_count and all(train_counts[label] > 1 for label in labels):
            train_counts.subtract(labels)
            dev_indices.add(index)
    if len(dev_indices) < MIN_DEV_DOCUMENTS:
        return list(docs), []
    return (
        [doc for index, group in enumerate(groups) if index not in dev_indices for doc in group],
        [doc for index in sorted(dev_indices) for doc in groups[index]],
    )


def _group_docs(docs: Sequence[Doc]) -> list[list[Doc]]:
    """Group the Docs that have the same source file or the same text."""
    groups: dict[str, list[Doc]] = {}
    key_by_text: dict[str, str] = {}
    # Docs that were built from Python objects all have the same placeholder as their source.
    has_sources = len({get_layout(doc).source for doc in docs}) > 1
    for doc in docs:
        source = get_layout(doc).source if has_sources else ""
        key = key_by_text.setdefault(doc.text, source or doc.text)
        groups.setdefault(key, []).append(doc)
    return list(groups.values())
