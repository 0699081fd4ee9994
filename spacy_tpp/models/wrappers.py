"""The thinc models that run encoders and heads on Docs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor, nn

from ..errors import TppError
from ..features.batching import split_by_budget
from ..features.collation import compute_offsets
from ..features.pages import PageFeatures, get_page_features
from ..geometry.boxes import Ints
from .layers.tensors import to_tensors
from .sharding import map_shards, split_evenly
from .shim import TorchShim

Encoder = Model[list[Doc], list[Floats2d]]

# Heads sum their losses. This factor brings a typical batch's gradient near the clipping norm.
_LOSS_SCALE = 1 / 200
# The token budget of one forward pass. It keeps memory flat on long files, and a GPU busy.
_CPU_BATCH_TOKENS = 4096
_GPU_BATCH_TOKENS = 32768


class HeadInput(NamedTuple):
    """The input of a head's thinc model.

    Attributes:
        name: The component's name, for error messages.
        page_inputs: For each Doc, one value for each of its `PageFeatures`. In training it is the
            page's targets, or None to skip the page. In prediction it is passed to `predict`.
    """

    name: str
    docs: list[Doc]
    page_inputs: list[list[Any]]


class PageBatch(NamedTuple):
    """The argument of a head's `predict` function.

    Attributes:
        vectors: (tokens, token_width), the tokens of `pages` in order.
        inputs: The `HeadInput.page_inputs` of each page.
    """

    vectors: Tensor
    pages: list[PageFeatures]
    inputs: list[Any]
    labels: list[str]

    def to_tensors(self, value: Any) -> Any:
        """Convert the arrays in `value` to tensors on the device of `vectors`."""
        return to_tensors(value, self.vectors.device)


@dataclass(frozen=True)
class HeadAdapter:
    """The code around a head's torch module.

    Attributes:
        featurizer: A `HeadFeaturizer`, for training.
        predict: Maps the module and a `PageBatch` to one result for each page.
    """

    featurizer: Any
    predict: Callable[[Any, PageBatch], list[Any]] | None


class _PageItem(NamedTuple):
    """A page, the rows of its tokens among the tokens of all Docs, and its input."""

    page: PageFeatures
    rows: Ints
    input: Any


class _ForwardPass(NamedTuple):
    """The `_PageItem`s that a module processes together."""

    pages: list[PageFeatures]
    rows: Tensor
    inputs: list[Any]


def wrap_encoder(
    build: Callable[..., nn.Module],
    collate: Callable[[Sequence[PageFeatures], Any, bool], Any],
    *,
    width: int,
    name: str = "layout_encoder",
    initialize: Callable[[TorchShim], None] = TorchShim.build,
    rate_scales: Mapping[str, float] | None = None,
    precompute: Callable[[PageFeatures], None] | None = None,
) -> Encoder:
    """Create a `tok2vec` model.

    Args:
        build: Returns a module that maps the output of `collate` to (tokens, width) vectors.
        collate: Maps pages, the module and `is_train` to a NamedTuple of arrays.
        width: The size of a token vector.
        name: The name of the thinc model.
        initialize: Gives the shim its module and initial weights.
        rate_scales: See `TorchShim`.
        precompute: Caches a page's features. Training calls it in worker processes.
    """
    return Model(
        name,
        partial(_run_encoder, collate),
        init=partial(_initialize_encoder, initialize),
        dims={"nO": width},
        attrs={"dropout_rate": 0.0, "precompute": precompute or _skip_precompute},
        shims=[TorchShim(build, rate_scales)],
    )


def wrap_head(
    tok2vec: Encoder, build: Callable[..., nn.Module], adapter: HeadAdapter
) -> Model[HeadInput, Any]:
    """Create a component's model, which is initialized with the labels as `Y`.

    It returns the loss in training, and otherwise a list of page results for each Doc.
    """
    return Model(
        "token_path_head",
        _run_head,
        init=_initialize_head,
        layers=[tok2vec],
        refs={"tok2vec": tok2vec},
        attrs={"dropout_rate": 0.0, "adapter": adapter},
        shims=[TorchShim(build)],
    )


def wrap_side_task(tok2vec: Encoder, weight: float) -> Encoder:
    """Scale the gradient of another component to `weight` times that of our heads."""
    return Model(
        "side_task",
        partial(_run_side_task, weight),
        init=_initialize_side_task,
        layers=[tok2vec],
        dims={"nO": tok2vec.maybe_get_dim("nO")},
    )


def get_shim(model: Model) -> TorchShim:
    (shim,) = model.shims
    assert isinstance(shim, TorchShim)
    return shim


def require_weights(model: Model, name: str) -> TorchShim:
    """Return the shim of `model`, or raise `TppError` if the component `name` is untrained."""
    shim = get_shim(model)
    if shim.module is None:
        raise TppError(
            f"{name!r} has no weights. Train it, starting with nlp.initialize(get_examples), or "
            'source it from a trained pipeline, such as spacy_tpp.load("forms").'
        )
    return shim


def create_encoder_error(name: str) -> TppError:
    """Return the error of the component `name` whose listener has no or the wrong vectors."""
    return TppError(
        f"{name!r} received no token vectors from the encoder that it was trained with. Keep that "
        '"tok2vec" or "transformer" component enabled, and directly before it in the pipeline. To '
        "source the component alone, first give it a copy of the encoder: "
        f'source.replace_listeners("tok2vec", "{name}", ["model.tok2vec"]).'
    )


def _skip_precompute(page: PageFeatures) -> None:
    """Cache nothing."""


def _initialize_encoder(
    initialize: Callable[[TorchShim], None], model: Encoder, X: Any = None, Y: Any = None
) -> None:
    initialize(get_shim(model))


def _initialize_head(
    model: Model, X: list[Doc] | None = None, Y: Sequence[str] | None = None
) -> None:
    tok2vec = model.get_ref("tok2vec")
    # A transformer listener infers its width from the first Doc, which must have tokens.
    tok2vec.initialize(X=[doc for doc in X or () if len(doc)] or None)
    get_shim(model).build(token_width=tok2vec.get_dim("nO"), labels=list(Y or ()))


def _initialize_side_task(model: Encoder, X: Any = None, Y: Any = None) -> None:
    if not model.has_dim("nO"):
        model.set_dim("nO", model.layers[0].initialize(X=X).get_dim("nO"))


def _run_side_task(
    weight: float, model: Encoder, docs: list[Doc], is_train: bool
) -> tuple[Any, Callable]:
    vectors, backprop = model.layers[0](docs, is_train)
    return vectors, lambda d_vectors: backprop([weight * _LOSS_SCALE * d for d in d_vectors])


def _run_encoder(
    collate: Callable, model: Encoder, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    shim = require_weights(model, "tok2vec")
    device = shim.device
    with shim.enter_mode(is_train=is_train, dropout=model.attrs["dropout_rate"]) as encoder:
        shards = _plan_passes(_list_pages(docs), shim, is_train)
        inputs = [
            [to_tensors(collate(pages, encoder, is_train), device) for pages, _, _ in shard]
            for shard in shards
        ]
        outputs = map_shards(lambda arrays: encoder(arrays).float(), inputs)
        vectors = torch.zeros(sum(map(len, docs)), model.get_dim("nO"), device=device)
        for forward_pass, output in zip(chain(*shards), chain(*outputs), strict=True):
            vectors.index_copy_(0, forward_pass.rows, output.detach())

    def backprop(d_vectors: list[Floats2d]) -> list[Doc]:
        if len(vectors):
            gradient = _concatenate_docs(model, d_vectors, device)
            pairs = [list(zip(*shard, strict=True)) for shard in zip(outputs, shards, strict=True)]
            with shim.limit_threads(is_train=True):
                map_shards(lambda pair: pair[0].backward(gradient[pair[1].rows]), pairs)
        return []

    return _split_by_doc(model, vectors, docs), backprop


def _run_head(model: Model, head_input: HeadInput, is_train: bool) -> tuple[Any, Callable]:
    require_weights(model, head_input.name)
    if is_train:
        return _train_head(model, head_input)
    results = iter(_predict_head(model, head_input))
    doc_results = [[next(results) for _ in inputs] for inputs in head_input.page_inputs]
    return doc_results, lambda d_results: None


def _predict_head(model: Model, head_input: HeadInput) -> list[Any]:
    """Return one result for each page of all Docs."""
    shim, items = get_shim(model), _list_pages(head_input.docs, head_input.page_inputs)
    if not items:
        return []
    encoded = model.get_ref("tok2vec").predict(head_input.docs)
    results = []
    with shim.enter_mode(is_train=False, dropout=model.attrs["dropout_rate"]) as head:
        vectors = _concatenate_docs(model, encoded, shim.device)
        for pages, rows, inputs in chain(*_plan_passes(items, shim, is_train=False)):
            batch = PageBatch(vectors.index_select(0, rows), pages, inputs, shim.cfg["labels"])
            # A listener returns the vectors of any earlier encoder, or zeros if none has run.
            if vectors.shape[1] != shim.cfg["token_width"] or not batch.vectors.any(1).all():
                raise create_encoder_error(head_input.name)
            results += model.attrs["adapter"].predict(head, batch)
    return results


def _train_head(model: Model, head_input: HeadInput) -> tuple[Any, Callable]:
    shim, items = get_shim(model), _list_pages(head_input.docs, head_input.page_inputs)
    if not items:
        return 0.0, lambda d_loss: None
    encoded, backprop_encoder = model.get_ref("tok2vec").begin_update(head_input.docs)
    vectors = _concatenate_docs(model, encoded, shim.device).requires_grad_()
    shards = _plan_passes([item for item in items if item.input is not None], shim, is_train=True)
    with shim.enter_mode(is_train=True, dropout=model.attrs["dropout_rate"]) as head:

        def compute_loss(forward_pass: _ForwardPass) -> Tensor:
            pages, rows, page_targets = forward_pass
            targets = model.attrs["adapter"].featurizer.collate(
                pages, page_targets, vectors.is_cuda
            )
            targets = to_tensors(targets, vectors.device)
            return head.compute_loss(vectors.index_select(0, rows), targets) * _LOSS_SCALE

        losses = map_shards(compute_loss, shards)

    def backprop(d_loss: float) -> None:
        with shim.limit_threads(is_train=True):
            map_shards(lambda loss: (loss * d_loss).backward(), losses)
        # A shared encoder waits for its last listener, so a head without targets sends zeros.
        gradient = torch.zeros_like(vectors) if vectors.grad is None else vectors.grad
        backprop_encoder(_split_by_doc(model, gradient, head_input.docs))

    return sum(loss.detach() for loss in chain(*losses)), backprop


def _list_pages(docs: Sequence[Doc], page_inputs: list[list[Any]] | None = None) -> list[_PageItem]:
    items = []
    for doc_index, (doc, offset) in enumerate(zip(docs, compute_offsets(docs), strict=False)):
        for page_index, page in enumerate(get_page_features(doc)):
            page_input = None if page_inputs is None else page_inputs[doc_index][page_index]
            items.append(_PageItem(page, page.token_indices + offset, page_input))
    return items


def _plan_passes(
    items: Sequence[_PageItem], shim: TorchShim, is_train: bool
) -> list[list[_ForwardPass]]:
    """Divide pages into shards that run concurrently, and each shard into forward passes."""

    def count_tokens(item: _PageItem) -> int:
        return len(item.page)

    device = shim.device
    budget = _GPU_BATCH_TOKENS if device.type == "cuda" else _CPU_BATCH_TOKENS
    is_sharded = is_train and shim.is_sharded and len(items) > 1
    return [
        [
            _ForwardPass(
                [item.page for item in batch],
                to_tensors(np.concatenate([item.rows for item in batch]), device),
                [item.input for item in batch],
            )
            for batch in split_by_budget(shard, count_tokens, budget)
        ]
        for shard in (split_evenly(items, count_tokens) if is_sharded else [items])
    ]


def _split_by_doc(model: Model, values: Tensor, docs: Sequence[Doc]) -> list[Any]:
    array, offsets = torch2xp(values.detach(), ops=model.ops), compute_offsets(docs).tolist()
    return [array[offsets[index] : offsets[index + 1]] for index in range(len(docs))]


def _concatenate_docs(model: Model, arrays: Sequence[Floats2d], device: torch.device) -> Tensor:
    # A transformer listener returns the shape (0, 0) for an empty Doc.
    nonempty_arrays = [model.ops.asarray(array) for array in arrays if len(array)]
    return xp2torch(model.ops.xp.concatenate(nonempty_arrays), device=device)
