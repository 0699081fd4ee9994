"""The registered architectures. The torch modules are imported only when one is built."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, chain
from thinc.types import Floats2d, Ragged

from ....features.transformer.options import TransformerOptions


def _expose_options(**defaults: Any) -> Callable:
    """Give a function the signature of `TransformerOptions`, from which spaCy fills in configs."""

    def set_signature(function: Any) -> Any:
        signature = inspect.signature(partial(TransformerOptions, **defaults))
        function.__signature__ = signature.replace(return_annotation=Model)
        return function

    return set_signature


@registry.architectures("spacy_tpp.TransformerEncoder.v1")
@_expose_options(width=768)
def build_transformer_encoder(
    name: str = TransformerOptions.name, *, width: int = 768, **arguments: Any
) -> Model[list[Doc], list[Floats2d]]:
    """Build a pretrained transformer for the `tok2vec` component or a head's `tok2vec` sublayer.

    It takes the fields of `TransformerOptions`, and gives each token the mean of its word pieces'
    last hidden states.
    """
    from ...wrappers import wrap_encoder
    from .checkpoints import load_checkpoint
    from .encoder import TransformerEncoder, collate_pages

    options = TransformerOptions(name, width, **arguments)
    return wrap_encoder(
        partial(TransformerEncoder, options),
        collate_pages,
        width=width,
        name="transformer_encoder",
        initialize=partial(load_checkpoint, options=options),
        rate_scales={"backbone": options.learn_rate_scale},
    )


@registry.architectures("spacy_tpp.LayoutTransformerModel.v1")
@_expose_options()
def build_layout_transformer_model(name: str = TransformerOptions.name, **arguments: Any) -> Model:
    """Build a pretrained transformer for the `transformer` component of spacy-transformers.

    It takes the fields of `TransformerOptions`, and maps Docs to a `FullTransformerBatch` with one
    row for each window.
    """
    from .transformer_model import build_transformer_model

    return build_transformer_model(TransformerOptions(name, **arguments))


@registry.architectures("spacy_tpp.PooledTransformer.v1")
def build_pooled_transformer(
    transformer: Model, pooling: Model[Ragged, Floats2d], grad_factor: float = 1.0
) -> Model[list[Doc], list[Floats2d]]:
    """Build what `nlp.replace_listeners` makes of a `TransformerListener.v1`.

    Args:
        transformer: The component's own copy of a `LayoutTransformerModel.v1`.
        pooling: The listener's reduction from piece vectors to a token vector.
        grad_factor: The listener's factor on the gradient.

    Returns:
        A model that gives each token a vector.
    """
    from spacy_transformers.layers import trfs2arrays

    return chain(
        transformer.attrs["replace_listener"](transformer), trfs2arrays(pooling, grad_factor)
    )
