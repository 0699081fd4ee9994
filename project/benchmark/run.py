"""Run every CPU measurement once."""

import platform
import re
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import torch

import spacy_tpp
from spacy_tpp.jobs.worker_count import count_cores

from . import commands, library, readers
from .documents import FORM, LONG, RECEIPT, TEXT, load_labelled_pages, write_documents
from .encoders import time_encoders
from .scaling import time_scaling
from .settings import Settings

_LIBRARIES = ("spacy", "torch", "transformers", "pdfplumber")


def run_benchmark(settings: Settings, pdfs: Sequence[Path], directory: Path) -> dict[str, Any]:
    """Return the metrics of each section of the benchmark.

    Args:
        settings: The input sizes and repetition counts.
        pdfs: Additional files to compare with pdfplumber.
        directory: An empty working directory.
    """
    nlp = spacy_tpp.load()
    files = write_documents(settings, directory)
    corpus = load_labelled_pages(settings.corpus, settings.sample_size, nlp.vocab)
    library.extract_record(nlp, files[FORM])  # Warm-up.
    # Each command starts a new interpreter, which dominates the duration of a tiny run.
    extract_names = [FORM] if settings.is_tiny else list(files)
    train_names = [FORM] if settings.is_tiny else [RECEIPT, FORM, TEXT]
    repeats = settings.max_repeats
    sections: dict[str, Callable[[], Any]] = {
        "start": lambda: commands.time_startup(settings),
        "directory": lambda: commands.time_directory(corpus, settings, directory),
        "memory": lambda: commands.measure_memory(settings, directory),
        "extract": lambda: {
            name: commands.time_extract(files[name], directory / f"{name}.jsonl")
            for name in extract_names
        },
        "train": lambda: {
            name: commands.time_training(files[name], settings) for name in train_names
        },
        "scaling": lambda: time_scaling(settings, directory),
        "readers": lambda: readers.time_readers(settings),
        "library": lambda: {
            name: library.time_document(nlp, file, repeats) for name, file in files.items()
        },
        "pdfplumber": lambda: {
            name: library.time_pdfplumber(files[name], repeats) for name in (FORM, TEXT, LONG)
        },
        "pdfs": lambda: library.time_pdfs(nlp, pdfs, min(repeats, 3)),
        "scan": lambda: None if settings.is_tiny else readers.time_scan(files[FORM]),
        # This section comes last because it changes the memory allocator's settings.
        "encoders": lambda: time_encoders(corpus, settings, directory / "checkpoint"),
    }
    metrics = {
        "machine": _describe_machine(),
        "settings": settings._asdict() | {"corpus": str(settings.corpus or "")},
    }
    for name, measure in sections.items():
        start = perf_counter()
        metrics[name] = measure()
        print(f"{name}: {perf_counter() - start:.0f} s", file=sys.stderr, flush=True)
    return metrics


def _describe_machine() -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.+)", cpu_info.read_text() if cpu_info.exists() else "")
    library_versions = {name: version(name) for name in _LIBRARIES}
    return {
        "processor": match[1] if match else platform.machine(),
        "cores": count_cores(),
        "threads": torch.get_num_threads(),
        "versions": {"Python": platform.python_version(), **library_versions},
    }
