"""`token_path_order`: one path through the tokens of each page."""

from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..document.order import remove_successions, set_order, set_successions
from ..features.labels import OrderLabels, extract_order_labels
from ..features.pages import PageFeatures
from .base import TokenPathPipe


class TokenPathOrder(TokenPathPipe):
    """Sets `doc._.reading_order`.

    It trains on total orders, on line successions, and on entities, whose tokens are consecutive
    in the reading order.
    """

    factory = "token_path_order"
    extract_labels = extract_order_labels

    def collect_labels(self, examples: Iterable[Example]) -> set[str]:
        return set()

    def store_results(
        self, doc: Doc, pages: list[PageFeatures], results: list[OrderLabels]
    ) -> None:
        orders, successions = [], []
        for page, result in zip(pages, results, strict=True):
            orders.append(page.token_indices[result.order])
            if result.successions is not None:
                successions.append(page.token_indices[result.successions])
        set_order(doc, np.concatenate(orders) if orders else [])
        if successions:
            set_successions(doc, np.concatenate(successions))
        else:
            remove_successions(doc)
