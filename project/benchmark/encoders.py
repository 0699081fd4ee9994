"""Benchmark the heads on LayoutLM-base against plain transformers, on the CPU."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_tpp.models.shim import supports_bfloat16

from .baselines import TAGGER, Tagger
from .documents import describe_pages
from .models import MODELS, PipelineModel, prepare_layoutlm
from .settings import Settings
from .timing import time_call

_CPU = torch.device("cpu")
_BATCH_SIZE = 4


def time_encoders(corpus: list[Doc], settings: Settings, checkpoint: Path) -> dict[str, Any]:
    """Return each model's pages per second, on pages sampled evenly by token count."""
    indices = (np.arange(settings.sample_size) + 0.5) * len(corpus) / settings.sample_size
    sorted_docs = sorted(corpus, key=len)
    docs = [sorted_docs[int(index)] for index in np.random.default_rng(0).permutation(indices)]
    prepare_layoutlm(checkpoint, corpus, tiny=settings.is_tiny)

    inference = {TAGGER: _measure_inference(Tagger(docs, checkpoint, _CPU, bfloat16=False))}
    if supports_bfloat16(_CPU):
        tagger = Tagger(docs, checkpoint, _CPU, bfloat16=True)
        inference[f"{TAGGER}, bfloat16"] = _measure_inference(tagger)
    training = {}
    for name in MODELS:
        model = PipelineModel(docs, name, checkpoint, bfloat16="training")
        # An untrained head decodes far more candidates, so training comes first.
        training[name] = _measure_training(model)
        inference[name] = _measure_inference(model)
    return {**describe_pages(docs), "inference": inference, "training": training}


def _measure_inference(model: PipelineModel | Tagger) -> float:
    model.predict(model.make_inputs()[:2])  # Warm-up.
    return len(model.docs) / time_call(partial(model.predict, model.make_inputs()))


def _measure_training(model: PipelineModel) -> float:
    model.train(model.make_inputs()[:_BATCH_SIZE])  # Warm-up.
    batches = minibatch(model.make_inputs(), _BATCH_SIZE)
    return len(model.docs) / sum(time_call(partial(model.train, batch)) for batch in batches)
