"""Callbacks for spaCy's training loop."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import init_tok2vec
from spacy.ty import ListenedToComponent
from spacy.util import registry

from ..errors import TppError
from ..pipeline.bundled import load
from ..pipeline.examples import make_example
from ..pipeline.language import override_language_methods
from .corpus import read_docs


@registry.callbacks("spacy_tpp.prepare_training.v1")
def create_prepare_training() -> Callable[[Language, dict[str, Any]], None]:
    """Create the callback for `[training.before_update]`."""
    return prepare_training


def prepare_training(nlp: Language, progress: dict[str, Any]) -> None:
    """Before the first step, connect the listeners and load `init_tok2vec`."""
    if progress["step"]:
        return
    # Sourced components are not created by their factories, which otherwise do this.
    override_language_methods(nlp)
    _connect_listeners(nlp)
    # spaCy silently ignores `init_tok2vec` unless the config has a [pretraining] block.
    if not nlp.config.get("pretraining"):
        encoder = {"component": "tok2vec", "layer": ""}
        init_tok2vec(nlp, encoder, nlp.config.interpolate()["initialize"])


def _connect_listeners(nlp: Language) -> None:
    """Register each shared encoder's listeners, with those of trained components last.

    An encoder backpropagates when its last listener sends a gradient, which a frozen one never
    does. spaCy also leaves sourced components disconnected from a newly initialized encoder.
    """
    trained_names = set(nlp.pipe_names) - set(nlp.config["training"]["frozen_components"])
    for index, (_, encoder) in enumerate(nlp.components):
        if isinstance(encoder, ListenedToComponent):
            encoder.listener_map = {}
            later_components = nlp.components[index + 1 :]
            for _, component in sorted(later_components, key=lambda item: item[0] in trained_names):
                encoder.find_listeners(component)


@registry.callbacks("spacy_tpp.calibrate.v1")
def create_calibrate(path: Path | None) -> Callable[[Language], Language]:
    """Create the callback for `[training.before_to_disk]`. `path` is the dev corpus."""
    return lambda nlp: calibrate(nlp, read_docs(path, nlp.vocab))


def calibrate(nlp: Language, dev_docs: Iterable[Doc]) -> Language:
    """Calibrate each trained component on the predictions of those before it, and return `nlp`."""
    examples = [make_example(nlp, doc) for doc in dev_docs]
    frozen_names = nlp.config["training"]["frozen_components"]
    pending: list[Any] = []
    component: Any
    for name, component in nlp.pipeline:
        if hasattr(component, "calibrate") and name not in frozen_names:
            for previous in pending:
                for example in examples:
                    example.predicted = previous(example.predicted)
            pending.clear()
            component.calibrate(examples)
        pending.append(component)
    return nlp


@registry.callbacks("spacy_tpp.start_from.v1")
def create_start_from(pipeline: str = "forms") -> Callable[[Language], Language]:
    """Create the callback for `[initialize.after_init]` that copies a pipeline's weights.

    Args:
        pipeline: A bundled pipeline's name or a directory. Its labels may differ from the new ones.
    """

    def copy_pipeline_weights(nlp: Language) -> Language:
        from ..models.transfer import copy_weights

        sources: dict[str, Any] = dict(load(pipeline).pipeline)
        components: dict[str, Any] = dict(nlp.pipeline)
        if not (shared_names := components.keys() & sources.keys()):
            raise TppError(
                f"spacy_tpp.start_from.v1 has nothing to copy: {pipeline!r} has the components "
                f"{list(sources)}, and the config has {list(components)}."
            )
        for name in shared_names:
            source, target = sources[name].model, components[name].model
            copy_weights(source, target)
            # A head may contain its own encoder, on either side.
            if target.has_ref("tok2vec") and target.get_ref("tok2vec").shims:
                source_encoder = source.get_ref("tok2vec")
                if not source_encoder.shims:
                    source_encoder = sources["tok2vec"].model
                copy_weights(source_encoder, target.get_ref("tok2vec"))
        return nlp

    return copy_pipeline_weights
