"""Measure time and peak memory as the document size grows in factors of ten.

Each series runs this module in a separate process, so that the memory peaks are independent.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import spacy_tpp

from .documents import (
    LONG,
    TABLE,
    TEXT,
    WORDS_PER_PAGE,
    build_table_json,
    build_text_pdf,
    generate_lines,
)
from .library import extract_record
from .settings import Settings
from .timing import measure_median, run_python

_BUILDERS: dict[str, Callable[[int], bytes]] = {
    TEXT: lambda word_count: build_text_pdf(1, word_count),
    TABLE: lambda cell_count: build_table_json(generate_lines(cell_count)),
    LONG: lambda page_count: build_text_pdf(page_count, WORDS_PER_PAGE),
}


def time_scaling(settings: Settings, directory: Path) -> dict[str, dict[str, Any]]:
    word_counts = [settings.word_count // 10, settings.word_count, settings.word_count * 10]
    page_counts = [settings.page_count // 100, settings.page_count // 10, settings.page_count]
    series = {TEXT: word_counts, TABLE: word_counts, LONG: page_counts}
    if settings.is_tiny:
        series = {TABLE: word_counts[:2]}
    results = {}
    for name, sizes in series.items():
        files = [directory / f"{name}-{size}" for size in sizes]
        for file, size in zip(files, sizes, strict=True):
            file.write_bytes(_BUILDERS[name](size))
        run = run_python("-m", __name__, settings.max_repeats, *files)
        seconds = json.loads(run.output)
        results[name] = {"sizes": sizes, "seconds": seconds, "megabytes": run.megabytes}
    return results


def _time_files(max_repeats: int, files: list[Path]) -> list[float]:
    nlp = spacy_tpp.load()
    extract_record(nlp, files[0])  # Warm-up.
    return [measure_median(partial(extract_record, nlp, file), max_repeats) for file in files]


if __name__ == "__main__":
    print(json.dumps(_time_files(int(sys.argv[1]), list(map(Path, sys.argv[2:])))))
