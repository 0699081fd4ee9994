"""Checks that a component fits its pipeline, its config and its examples."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model

from ..document.storage import get_layout, has_layout
from ..errors import TppError
from ..models.optimizers import require_adam
from ..models.wrappers import create_encoder_error
from .examples import restore_layout


def check_encoder(name: str, encoder: Model, doc: Doc) -> None:
    """Raise `TppError` unless `doc.tensor` is the output of `encoder`."""
    (expected,) = encoder.predict([doc])
    tensor = encoder.ops.asarray(doc.tensor)
    if tensor.shape != expected.shape or not encoder.ops.xp.allclose(tensor, expected, atol=0.05):
        raise create_encoder_error(name)


def check_example(name: str, example: Example) -> None:
    """Raise `TppError` if the predicted Doc lacks the boxes of the gold Doc."""
    if _has_real_boxes(example.reference) and not _has_real_boxes(example.predicted):
        raise TppError(
            f"{name!r} got an example whose predicted Doc has no layout: "
            f"{example.reference[:6].text!r}. Create examples with spacy_tpp.make_example, or "
            'read corpora with @readers = "spacy_tpp.Corpus.v1".'
        )


def check_training_config(
    name: str,
    nlp: Language,
    examples: Iterable[Example],
    get_targets: Callable[[Example], Sequence[Any]],
) -> None:
    """Raise `TppError` if the optimizer or the corpus of `nlp.config` cannot train the pipeline.

    `spacy debug data` only initializes a pipeline, so this is where it can fail. A component
    without annotations only gets a warning if the pipeline has others to train.
    """
    optimizer_config = nlp.config.interpolate()["training"]["optimizer"]
    require_adam(registry.resolve({"optimizer": optimizer_config})["optimizer"])
    has_documents = False
    for example in examples:
        if any(targets is not None for targets in get_targets(restore_layout(nlp, example))):
            return
        # `nlp.initialize()` without examples passes one of plain text.
        has_documents |= has_layout(example.reference)
    message = (
        f"No training document has the annotation that {name!r} learns. Label some, or remove the "
        "component from [nlp] pipeline."
    )
    if has_documents and sum(hasattr(pipe, "target_builder") for _, pipe in nlp.components) == 1:
        raise TppError(message)
    # An `after_init` callback may copy trained weights into the component.
    if has_documents and not nlp.config["initialize"].get("after_init"):
        warnings.warn(message, stacklevel=2)


def _has_real_boxes(doc: Doc) -> bool:
    return has_layout(doc) and not get_layout(doc).is_inferred
