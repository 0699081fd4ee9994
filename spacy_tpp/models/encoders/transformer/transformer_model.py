"""The thinc model for the `transformer` component of spacy-transformers.

It uses `TorchShim` and not that library's `HFShim`, whose loading writes files under names from the
saved data and falls back to `torch.load`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy_transformers import FullTransformerBatch, TransformerData
from spacy_transformers.data_classes import WordpieceBatch
from spacy_transformers.layers import split_trf_batch
from thinc.api import Model, chain, torch2xp
from thinc.types import Ragged
from transformers.utils import ModelOutput

from ....features.collation import compute_offsets
from ....features.pages import PageFeatures, get_page_features
from ....features.transformer.collation import TransformerInputs
from ....features.transformer.options import TransformerOptions
from ....geometry.boxes import Ints
from ...layers.tensors import to_tensors
from ...shim import TorchShim
from ...wrappers import get_shim, require_weights
from .checkpoints import load_checkpoint
from .encoder import TransformerEncoder, collate_pages


def build_transformer_model(options: TransformerOptions) -> Model[list[Doc], FullTransformerBatch]:
    shim = TorchShim(partial(TransformerEncoder, options), {"backbone": options.learn_rate_scale})
    return Model(
        "layout_transformer",
        _encode_docs,
        init=partial(_initialize_model, options),
        dims={"nO": options.width},
        attrs={
            "dropout_rate": 0.0,
            "replace_listener": _replace_listener,
            "replace_listener_cfg": _replace_listener_config,
        },
        shims=[shim],
    )


def _initialize_model(
    options: TransformerOptions, model: Model, X: Any = None, Y: Any = None
) -> None:
    shim = get_shim(model)
    load_checkpoint(shim, options)
    model.set_dim("nO", shim.module.width)


def _replace_listener(model: Model) -> Model:
    return chain(model, split_trf_batch())


def _replace_listener_config(model_config: dict, listener_config: dict) -> dict:
    config = {"@architectures": "spacy_tpp.PooledTransformer.v1", "transformer": model_config}
    return config | {key: listener_config[key] for key in ("pooling", "grad_factor")}


def _encode_docs(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[FullTransformerBatch, Callable]:
    shim = require_weights(model, "transformer")
    doc_pages = [get_page_features(doc) for doc in docs]
    pages = [page for page_list in doc_pages for page in page_list]
    if not pages:
        return FullTransformerBatch.empty(len(docs)), lambda gradient: docs

    inputs = collate_pages(pages, shim.module, is_train)
    # spacy-transformers needs all windows in one array, in Doc order and of one length.
    shape = (len(inputs.window_pages), max(batch.piece_ids.shape[1] for batch in inputs.batches))
    output_indices = np.concatenate(
        [
            np.add.outer(shape[1] * batch.window_indices, range(batch.piece_ids.shape[1])).ravel()
            for batch in inputs.batches
        ]
    )
    with shim.enter_mode(is_train=is_train, dropout=model.attrs["dropout_rate"]) as module:
        states = module.encode_positions(to_tensors(inputs, shim.device))
        output = states.new_zeros(shape[0] * shape[1], module.width)
        output.index_copy_(0, torch.as_tensor(output_indices, device=shim.device), states)
        output = output.unflatten(0, shape)

    batch = FullTransformerBatch(
        spans=_get_window_spans(docs, doc_pages, inputs.window_pages),
        wordpieces=_build_wordpieces(inputs, shape, module),
        model_output=ModelOutput(last_hidden_state=output),
        align=_build_alignment(docs, doc_pages, inputs, output_indices),
    )
    batch.cached_doc_data = _split_by_doc(batch, docs, torch2xp(output.detach(), ops=model.ops))

    def backprop(gradient: FullTransformerBatch) -> list[Doc]:
        with shim.limit_threads(is_train=True):
            output.backward(gradient.model_output[0].to(output.device))
        return docs

    return batch, backprop


def _get_window_spans(
    docs: list[Doc], doc_pages: list[list[PageFeatures]], window_pages: Ints
) -> list[list[Span]]:
    """Return each window's page as a span. A window need not be contiguous in its Doc."""
    window_counts = iter(np.bincount(window_pages).tolist())
    doc_spans: list[list[Span]] = [[] for _ in docs]
    for doc, pages, spans in zip(docs, doc_pages, doc_spans, strict=True):
        for page in pages:
            page_span = doc[int(page.token_indices.min()) : int(page.token_indices.max()) + 1]
            spans += [page_span] * next(window_counts)
    return doc_spans


def _build_wordpieces(
    inputs: TransformerInputs[np.ndarray],
    shape: tuple[int, int],
    module: TransformerEncoder,
) -> WordpieceBatch:
    splitter = module.collator.splitter
    piece_ids: Any = np.full(shape, splitter.special_ids.pad)
    attention_mask: Any = np.zeros(shape, np.float32)
    for batch in inputs.batches:
        length = batch.piece_ids.shape[1]
        piece_ids[batch.window_indices, :length] = batch.piece_ids
        attention_mask[batch.window_indices, :length] = batch.attention_mask
    return WordpieceBatch(
        strings=[list(map(splitter.get_piece_text, row)) for row in piece_ids.tolist()],
        input_ids=piece_ids,
        attention_mask=attention_mask,
        lengths=np.count_nonzero(attention_mask, axis=1).tolist(),
        token_type_ids=None,
    )


def _build_alignment(
    docs: list[Doc],
    doc_pages: list[list[PageFeatures]],
    inputs: TransformerInputs[np.ndarray],
    output_indices: Ints,
) -> Ragged:
    """Return, for each token in Doc order, its pieces' indices in the flattened output."""
    doc_starts = compute_offsets(docs)
    token_indices = np.concatenate(
        [
            doc_start + page.token_indices
            for doc_start, pages in zip(doc_starts[:-1], doc_pages, strict=True)
            for page in pages
        ]
    )[inputs.aligned_tokens]
    positions = output_indices[inputs.aligned_positions][np.argsort(token_indices, kind="stable")]
    piece_counts: Any = np.bincount(token_indices, minlength=doc_starts[-1])
    return Ragged(positions.astype(np.int32), piece_counts.astype(np.int32))


def _split_by_doc(
    batch: FullTransformerBatch, docs: list[Doc], states: Any
) -> list[TransformerData]:
    """Return each Doc's data. `batch.split_by_doc` misaligns a Doc that is twice in the batch."""
    doc_data, window_start, token_start = [], 0, 0
    for doc, spans in zip(docs, batch.spans, strict=True):
        if not spans:
            doc_data.append(TransformerData.empty())
            continue
        windows = slice(window_start, window_start + len(spans))
        align = batch.align[token_start : token_start + len(doc)]
        doc_data.append(
            TransformerData(
                wordpieces=batch.wordpieces[windows],
                model_output=ModelOutput(last_hidden_state=states[windows]),
                align=Ragged(align.dataXd - window_start * states.shape[1], align.lengths),
            )
        )
        window_start, token_start = windows.stop, token_start + len(doc)
    return doc_data
