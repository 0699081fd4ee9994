"""Initialize an entity head for new labels from the invoice roles that resemble them."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ...document.entities import get_paths
from ...features.pages import get_page_features
from ...geometry.boxes import Floats
from ...pipeline.bundled import load
from ..callbacks import create_start_from
from .pages import create_sampled_pages

_MAX_PAGES = 40
# A label that resembles no role starts as their mean, which is improbable for any token.
_MIN_ROLE_PROBABILITY = 0.01


@registry.callbacks("spacy_tpp.start_from_roles.v1")
def create_start_from_roles(path: Path | None) -> Callable[[Language], Language]:
    """Create the callback for `[initialize.after_init]` that starts from the bundled pipelines.

    `token_path_ner` gets the head of `invoices`, and all other components the weights of `forms`.
    Each label starts as a mixture of the roles that `invoices` predicts for its entities.

    Args:
        path: The training corpus.
    """

    def copy_role_weights(nlp: Language) -> Language:
        from ...models.transfer import copy_weights

        create_start_from("forms")(nlp)
        invoices = load("invoices", exclude=["token_path_tables", "token_path_order"])
        source: Any = invoices.get_pipe("token_path_invoices")
        target: Any = nlp.get_pipe("token_path_ner")
        copy_weights(source.model, target.model)
        weights = _estimate_role_probs(invoices, target.labels, path) ** 2
        _mix_label_rows(source.model, target.model, weights / weights.sum(1, keepdims=True))
        return nlp

    return copy_role_weights


def _mix_label_rows(source: Model, target: Model, weights: Floats) -> None:
    """Set the parameters of each target label to a weighted sum of those of the source labels."""
    from ...models.wrappers import get_shim

    source_state, target_head = get_shim(source).module.state_dict(), get_shim(target).module
    for name in target_head.label_parameters:
        # The first row is for "no label".
        source_rows = source_state[name][1:]
        target_head.state_dict()[name][1:] = source_rows.new_tensor(weights) @ source_rows


def _estimate_role_probs(invoices: Language, labels: tuple[str, ...], path: Path | None) -> Floats:
    """Return (labels, roles), the mean probability of each role for the entities of each label."""
    head: Any = invoices.get_pipe("token_path_invoices")
    sums, counts = np.zeros((len(labels), len(head.labels))), np.zeros((len(labels), 1))
    for example in islice(create_sampled_pages(path)(invoices), _MAX_PAGES):
        doc = invoices.get_pipe("tok2vec")(example.predicted)
        token_probs = np.zeros((len(doc), len(head.labels)))
        for page, entities in zip(get_page_features(doc), head.predict([doc])[0], strict=True):
            for entity in entities:
                token_probs[page.token_indices[entity.tokens]] = entity.label_probs
        for label, tokens, *_ in get_paths(example.reference):
            if tokens:
                sums[labels.index(label)] += token_probs[list(tokens)].mean(0)
                counts[labels.index(label)] += 1
    return np.maximum(sums / counts.clip(1), _MIN_ROLE_PROBABILITY)
