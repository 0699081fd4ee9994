"""Measure GPU throughput and peak memory in training and inference, against plain PyTorch.

    python -m project.benchmark.gpu --corpus corpus/funsd-r/train.spacy --output out.json

The weights are random and the vocabulary is learned from the pages, so nothing is downloaded.
Each model makes one warm-up pass over the pages before the timed passes.
"""

import gc
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
import torch
import transformers
import typer
from spacy.vocab import Vocab
from thinc.api import use_pytorch_for_gpu_memory

from spacy_tpp.models.shim import supports_bfloat16

from .baselines import RECIPE, TAGGER, PaperRecipe, Tagger
from .documents import describe_pages, load_labelled_pages
from .models import MODELS, PipelineModel, prepare_layoutlm

_INFERENCE_BATCH_SIZE = 64

BenchmarkModel = PipelineModel | Tagger | PaperRecipe


def measure_model(
    model: BenchmarkModel, batch_size: int, round_count: int, on_gpu: bool
) -> dict[str, Any]:
    """Return the median throughput and the peak memory, optimizer state included, per phase."""

    def read_clock() -> float:
        if on_gpu:
            torch.cuda.synchronize()
        return time.perf_counter()

    phases: list[tuple[str, Callable[[Any], None], int]] = [("training", model.train, batch_size)]
    if not isinstance(model, PaperRecipe):
        phases.append(("inference", model.predict, _INFERENCE_BATCH_SIZE))
    metrics: dict[str, Any] = {}
    for phase, run_step, size in phases:
        gc.collect()
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        rates = []
        for _ in range(1 + round_count):
            inputs = model.make_inputs()
            start = read_clock()
            for batch in spacy.util.minibatch(inputs, size):
                run_step(batch)
            rates.append(len(inputs) / (read_clock() - start))
        peak = round(torch.cuda.max_memory_allocated() / 2**20) if on_gpu else None
        metrics[phase] = {"pages_per_second": round(np.median(rates[1:]), 2), "peak_mib": peak}
    return metrics


def main(
    gpu_id: Annotated[int, typer.Option(min=-1, help="The GPU id, or -1 for the CPU.")] = 0,
    corpus: Annotated[
        Path | None, typer.Option(help="A .spacy file. Default: generated pages.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="A JSON file for the metrics.")] = None,
    pages: Annotated[int, typer.Option(min=1)] = 128,
    batch: Annotated[int, typer.Option(min=1, help="Pages per training step.")] = 16,
    rounds: Annotated[int, typer.Option(min=1, help="Timed passes over the pages.")] = 3,
    tiny: Annotated[bool, typer.Option(help="A small model on 2 pages, as a smoke test.")] = False,
) -> None:
    on_gpu = gpu_id >= 0
    device = torch.device(f"cuda:{gpu_id}" if on_gpu else "cpu")
    if on_gpu:
        spacy.require_gpu(gpu_id)
        use_pytorch_for_gpu_memory()
    if tiny:
        pages, rounds = 2, 1
    docs = list(islice(cycle(load_labelled_pages(corpus, pages, Vocab())), pages))
    with tempfile.TemporaryDirectory() as directory:
        checkpoint = Path(directory)
        prepare_layoutlm(checkpoint, docs, tiny=tiny)
        libraries = (torch, transformers, spacy)
        report: dict[str, Any] = {
            "device": torch.cuda.get_device_name(device) if on_gpu else "CPU",
            "versions": {library.__name__: library.__version__ for library in libraries},
            "corpus": str(corpus or "generated"),
            **describe_pages(docs),
            "batch": batch,
            "hidden_size": transformers.AutoConfig.from_pretrained(checkpoint).hidden_size,
            "models": {},
        }
        use_bfloat16 = on_gpu and supports_bfloat16(device)
        factories: dict[str, Callable[[], BenchmarkModel]] = {
            TAGGER: partial(Tagger, docs, checkpoint, device, bfloat16=use_bfloat16),
            RECIPE: partial(PaperRecipe, docs, checkpoint, device),
        }
        for name in MODELS:
            factories[name] = partial(PipelineModel, docs, name, checkpoint, bfloat16="always")
        for name, make_model in factories.items():
            gc.collect()
            report["models"][name] = measure_model(make_model(), batch, rounds, on_gpu)
            print(f"{name}: {json.dumps(report['models'][name])}", flush=True)
            if output:
                output.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
