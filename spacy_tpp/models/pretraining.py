"""The thinc model that `spacy pretrain` updates."""

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc
from thinc.api import Model, Ops
from torch import nn

from ..features.masking import Masker
from .wrappers import Encoder, HeadAdapter, HeadInput, wrap_head


def wrap_objective(tok2vec: Encoder, build_head: Callable[..., nn.Module], masker: Masker) -> Model:
    """Create a model that returns the loss. spaCy saves only its `tok2vec` reference."""
    return Model(
        "layout_mask",
        _run_objective,
        init=_initialize_objective,
        layers=[wrap_head(tok2vec, build_head, HeadAdapter(masker, predict=None))],
        refs={"tok2vec": tok2vec},
        attrs={"masker": masker, "loss": _get_loss_and_gradient},
    )


def _initialize_objective(model: Model, X: Any = None, Y: Any = None) -> None:
    model.layers[0].initialize()


def _run_objective(model: Model, docs: list[Doc], is_train: bool) -> tuple[Any, Callable]:
    pages = [page for doc in docs for page in model.attrs["masker"].mask_pages(doc)]
    head_input = HeadInput(model.name, [doc for doc, _ in pages], [[target] for _, target in pages])
    return model.layers[0].begin_update(head_input)


def _get_loss_and_gradient(ops: Ops, docs: list[Doc], loss: Any) -> tuple[float, float]:
    return float(loss), 1.0
