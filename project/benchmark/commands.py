"""Benchmark the command line: start-up, `extract` on files and directories, and `spacy train`."""

import compileall
import json
from pathlib import Path
from statistics import median
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

import spacy_tpp
from spacy_tpp.readers.words import to_words_json

from ..make_example import EXAMPLE_PATH
from ..train import make_config
from .documents import describe_pages, generate_small_files, label_lines, write_directory
from .settings import Settings
from .timing import ProcessResult, run_python

# A page with at least this many tokens fills a training batch.
_LARGE_PAGE_TOKENS = 4000


def _summarize_runs(*runs: ProcessResult) -> dict[str, float]:
    return {
        "seconds": median(run.seconds for run in runs),
        "megabytes": max(run.megabytes for run in runs),
    }


def time_startup(settings: Settings) -> dict[str, dict[str, float]]:
    # pip compiles the bytecode when it installs the package.
    compileall.compile_dir(Path(spacy_tpp.__file__).parent, quiet=1)
    commands = {
        "help": ["-m", "spacy_tpp", "--help"],
        "imports": ["-c", "import spacy, torch"],
        "first_result": ["-m", "spacy_tpp", "extract", str(EXAMPLE_PATH)],
    }
    repeat_count = min(settings.max_repeats, 3)
    return {
        name: _summarize_runs(*(run_python(*command) for _ in range(repeat_count)))
        for name, command in commands.items()
    }


def time_extract(source: Path, output: Path, *options: object) -> dict[str, float]:
    command = ["-m", "spacy_tpp", "extract", source, "--output", output, *options]
    return _summarize_runs(run_python(*command))


def time_directory(docs: list[Doc], settings: Settings, directory: Path) -> dict[str, Any]:
    """Time `extract` with its default options on one words JSON file per page."""
    contents = [json.dumps(to_words_json(doc)).encode() for doc in docs]
    input_directory = write_directory(directory / "pages", contents * settings.copy_count)
    single_file = time_extract(min(input_directory.iterdir()), directory / "page.jsonl")
    output = directory / "pages.jsonl"
    return {
        **describe_pages(docs * settings.copy_count),
        **time_extract(input_directory, output),
        "start_seconds": single_file["seconds"],
        "output_bytes": output.stat().st_size,
    }


def measure_memory(settings: Settings, directory: Path) -> dict[str, dict[str, float]]:
    """Measure the peak memory of `extract --jobs 1` on a tenth of the files and on all files."""
    results = {}
    for count in (settings.file_count // 10, settings.file_count):
        source = write_directory(directory / f"small-{count}", generate_small_files(count))
        results[str(count)] = time_extract(source, source.with_suffix(".jsonl"), "--jobs", 1)
    return results


def time_training(file: Path, settings: Settings) -> dict[str, float]:
    """Time `spacy train configs/entities.cfg` on copies of a page whose lines are labelled."""
    doc = label_lines(spacy_tpp.read(file, Vocab()))
    batch_size, step_count = 4, settings.step_count
    if len(doc) >= _LARGE_PAGE_TOKENS:
        batch_size, step_count = 1, step_count // 8
    corpus, config_path = file.with_suffix(".spacy"), file.with_suffix(".cfg")
    DocBin(docs=[doc] * batch_size).to_disk(corpus)
    overrides = {"training.max_steps": step_count, "training.batcher.size": batch_size}
    config = make_config("entities", "compact", overrides)
    config["training"]["eval_frequency"] = step_count
    config["paths"].update(train=str(corpus), dev=str(corpus))
    config.to_disk(config_path, interpolate=False)
    run = run_python("-m", "spacy", "train", config_path)
    return {"steps": step_count, "batch": batch_size, **_summarize_runs(run)}
