"""The gold annotations of an example, split by page and in each page's own token indices."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.training import Example

from ..document.entities import TokenPath, get_paths, has_entities
from ..document.known_values import KnownValues, get_known_values
from ..document.links import IndexLink, get_index_links, has_links
from ..document.order import get_order, get_successions
from ..errors import TppError
from ..geometry.boxes import Ints
from .noise import sample_noisy_entities
from .pages import PageFeatures

# The fraction of examples in which the linker sees predicted or noisy entities.
_NOISY_EXAMPLE_FRACTION = 0.5


class EntityLabels(NamedTuple):
    """The gold entities of a page. See `KnownValues` for `incomplete` and `alternatives`."""

    paths: list[TokenPath]
    incomplete: Sequence[str] = ()
    alternatives: Sequence[TokenPath] = ()

    def get_complete_paths(self) -> list[TokenPath]:
        """Return `paths` for a head that treats all other text as unlabelled."""
        if self.incomplete or self.alternatives:
            raise TppError(
                "The corpus is partially labelled, as `annotate` leaves it where a value is "
                "missing or occurs twice. Only spacy_tpp.SuccessorHead.v1 can train on it."
            )
        return self.paths


class LinkLabels(NamedTuple):
    """The entities of a page by id, and the gold links between those ids."""

    paths: dict[int, TokenPath]
    edges: Sequence[IndexLink]


class OrderLabels(NamedTuple):
    """The gold or predicted reading order of a page.

    Attributes:
        order: Every token once, or None if the total order is unknown.
        successions: (pairs, 2), the last token of a line and the first token of a line that
            directly follows it, or None if unknown.
        paths: Entities, whose tokens are consecutive in the reading order.
    """

    order: Ints | None = None
    successions: Ints | None = None
    paths: Sequence[TokenPath] = ()


def locate_tokens(pages: Sequence[PageFeatures]) -> tuple[Ints, Ints]:
    """Return each token's page index and its index on that page. Both are -1 for white space."""
    page_indices, local_indices = np.full((2, pages[0].doc_length if pages else 0), -1)
    for page_index, page in enumerate(pages):
        page_indices[page.token_indices] = page_index
        local_indices[page.token_indices] = np.arange(len(page))
    return page_indices, local_indices


def split_paths_by_page(
    paths: Sequence[TokenPath], pages: Sequence[PageFeatures]
) -> list[dict[int, TokenPath]]:
    """Return each page's part of `paths`, keyed by the index in `paths`."""
    page_indices, local_indices = (indices.tolist() for indices in locate_tokens(pages))
    page_paths: list[dict[int, TokenPath]] = [{} for _ in pages]
    for entity_id, path in enumerate(paths):
        for page_index in {page_indices[token] for token in path.tokens} - {-1}:
            tokens = [
                local_indices[token] for token in path.tokens if page_indices[token] == page_index
            ]
            page_paths[page_index][entity_id] = TokenPath(path.label, tokens, path.score)
    return page_paths


def extract_entity_labels(
    example: Example, pages: Sequence[PageFeatures], labels: Sequence[str]
) -> list[EntityLabels] | None:
    """Return each page's gold entities, or None if the example has no entity annotation."""
    if not has_entities(example.reference):
        return None
    paths = get_paths(example.reference)
    if unknown_labels := {path.label for path in paths}.difference(labels):
        raise TppError(
            f"The training data has the label {min(unknown_labels)!r}, which the component was not "
            'initialized with. Set its labels to {"@readers": "spacy_tpp.Labels.v1", "path": ...} '
            "under [initialize.components]."
        )
    known_values = get_known_values(example.reference) or KnownValues()
    # A table of values says nothing about a label for which it has no column.
    columns = known_values.values or labels
    incomplete = [
        label for label in labels if label in known_values.incomplete or label not in columns
    ]
    alternatives = [path for path in known_values.alternatives if path.label in labels]
    return [
        EntityLabels(list(page_paths.values()), incomplete, list(page_alternatives.values()))
        for page_paths, page_alternatives in zip(
            split_paths_by_page(paths, pages), split_paths_by_page(alternatives, pages), strict=True
        )
    ]


def extract_link_labels(
    example: Example, pages: Sequence[PageFeatures], labels: Sequence[str]
) -> list[LinkLabels] | None:
    """Return each page's entities and gold links, or None if the example has no link annotation.

    So that the linker tolerates recognition errors, half of the examples use the entities of
    `example.predicted`, or gold entities with sampled errors if it has none.
    """
    if not has_links(example.reference):
        return None
    gold_paths = split_paths_by_page(get_paths(example.reference), pages)
    if random.random() >= _NOISY_EXAMPLE_FRACTION:
        input_paths = gold_paths
    elif has_entities(example.predicted):
        input_paths = split_paths_by_page(get_paths(example.predicted), pages)
    else:
        input_paths = [
            dict(enumerate(sample_noisy_entities(page, list(paths.values()), labels)))
            for page, paths in zip(pages, gold_paths, strict=True)
        ]
    edges = get_index_links(example.reference)
    return [
        LinkLabels(inputs, _project_links(edges, gold, inputs))
        for gold, inputs in zip(gold_paths, input_paths, strict=True)
    ]


def _project_links(
    edges: Sequence[IndexLink], gold_paths: dict[int, TokenPath], input_paths: dict[int, TokenPath]
) -> list[IndexLink]:
    """Move each end of a gold link to the input entity that contains most of its tokens."""
    token_to_entity = {token: key for key, path in input_paths.items() for token in path.tokens}
    matches = {}
    for key, path in gold_paths.items():
        overlaps = Counter(token_to_entity[t] for t in path.tokens if t in token_to_entity)
        if overlaps:
            matches[key] = overlaps.most_common(1)[0][0]
    return [
        IndexLink(matches[head], matches[tail])
        for head, tail, _ in edges
        if head in matches and tail in matches
    ]


def extract_order_labels(
    example: Example, pages: Sequence[PageFeatures], labels: Sequence[str]
) -> list[OrderLabels] | None:
    """Return each page's order, successions and entities, or None if the example has none."""
    order, successions = get_order(example.reference), get_successions(example.reference)
    if order is None and successions is None and not has_entities(example.reference):
        return None
    page_indices, local_indices = locate_tokens(pages)
    page_labels = []
    for index, paths in enumerate(split_paths_by_page(get_paths(example.reference), pages)):
        page_order = page_successions = None
        if order is not None:
            page_order = local_indices[order[page_indices[order] == index]]
        if successions is not None:
            is_on_page = (page_indices[successions] == index).all(1)
            page_successions = local_indices[successions[is_on_page]]
        page_labels.append(OrderLabels(page_order, page_successions, list(paths.values())))
    return page_labels
