"""Store the selected occurrences as entities, and what is uncertain as known values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from spacy.tokens import Doc

from ...document.entities import TokenPath, set_paths
from ...document.known_values import KnownValues, set_known_values
from .locator import Value
from .search_index import SearchIndex, Tokens

# In line heights: how far above and below its located cells a line item may have other cells.
_ROW_MARGIN = 1.5


def set_annotations(
    doc: Doc,
    index: SearchIndex,
    values_by_label: dict[str, list[Value]],
    item_lists: Mapping[str, str],
) -> None:
    """Label `doc`. If all rows of a list of line items are located, no other text is such a row."""
    all_values = [value for values in values_by_label.values() for value in values]
    entities = {value.selected.tokens: value.label for value in all_values if value.selected}
    set_paths(doc, [TokenPath(label, tokens) for tokens, label in sorted(entities.items())])

    lists: dict[str, dict[int | None, list[Value]]] = defaultdict(lambda: defaultdict(list))
    for value in all_values:
        if value.label in item_lists:
            lists[item_lists[value.label]][value.item_index].append(value)
    complete_lists = {name for name, rows in lists.items() if all(map(_is_located, rows.values()))}
    complete_labels = {label for label, name in item_lists.items() if name in complete_lists}
    texts_by_label = {
        label: [value.text for value in values if value.text]
        for label, values in values_by_label.items()
    }

    entity_tokens = {token for tokens in entities for token in tokens}
    alternatives = set()
    for value in {(value.label, value.text): value for value in all_values}.values():
        for tokens, *_ in () if value.label in complete_labels else value.occurrences:
            # The occurrences of two labels with an equal value may have been exchanged.
            has_other_label = entities.get(tokens, value.label) != value.label
            if has_other_label or entity_tokens.isdisjoint(tokens):
                alternatives.add((tokens, value.label))
    rows = [row for name in complete_lists for row in lists[name].values()]
    for row, tokens in zip(rows, _find_row_tokens(index, rows), strict=True):
        free_tokens = tuple(token for token in tokens if token not in entity_tokens)
        # A column that is blank in every row is one that the document's table does not have.
        alternatives.update(
            (free_tokens, value.label)
            for value in row
            if free_tokens and not value.selected and texts_by_label[value.label]
        )
    incomplete_labels = [
        label
        for label, values in values_by_label.items()
        if label not in complete_labels and not (values and all(value.selected for value in values))
    ]
    paths = [TokenPath(label, tokens) for tokens, label in sorted(alternatives)]
    set_known_values(doc, KnownValues(texts_by_label, incomplete_labels, paths, list(item_lists)))


def _is_located(row: Sequence[Value]) -> bool:
    return any(value.selected for value in row)


def _find_row_tokens(index: SearchIndex, rows: Sequence[Sequence[Value]]) -> Iterator[Tokens]:
    """Yield, for each row, the tokens at about the height of its located cells."""
    centers = index.boxes[:, 1::2].mean(1)
    order = np.argsort(centers)
    sorted_centers = centers[order]
    for row in rows:
        ys = centers[[token for value in row if value.selected for token in value.selected.tokens]]
        start, end = sorted_centers.searchsorted([ys.min() - _ROW_MARGIN, ys.max() + _ROW_MARGIN])
        yield tuple(sorted(order[start:end].tolist()))
