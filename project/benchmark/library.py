"""Benchmark the Python API: each component, `nlp(doc)` and `nlp.pipe`, and pdfplumber."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import pdfplumber
from spacy.language import Language

import spacy_tpp

from .timing import measure_median, measure_medians, time_call

# `nlp.pipe` receives copies of a document up to about this total token count.
_PIPE_TOKENS = 6000


def extract_record(nlp: Language, file: Path) -> dict[str, Any]:
    return spacy_tpp.to_record(nlp(spacy_tpp.read(file, nlp.vocab)))


def time_document(nlp: Language, file: Path, max_repeats: int) -> dict[str, Any]:
    """Return the seconds per document. Each run uses a new Doc, so no cache applies."""
    doc = spacy_tpp.read(file, nlp.vocab)
    copy_count = max(1, _PIPE_TOKENS // len(doc)) if max_repeats > 1 else 1

    def time_calls() -> dict[str, float]:
        single, *batch = (doc.copy() for _ in range(1 + copy_count))
        return {
            "call": time_call(partial(nlp, single)),
            "pipe": time_call(lambda: list(nlp.pipe(batch))),
        }

    stages = measure_medians(partial(_time_stages, nlp, file), max_repeats)
    seconds = measure_medians(time_calls, max_repeats)
    return {
        "tokens": len(doc),
        "stages": stages,
        "call": seconds["call"],
        "pipe": seconds["pipe"] / copy_count,
    }


def _time_stages(nlp: Language, file: Path) -> dict[str, float]:
    start = perf_counter()
    doc = spacy_tpp.read(file, nlp.vocab)
    seconds = {"read": perf_counter() - start}
    for name, component in nlp.pipeline:
        seconds[name] = time_call(partial(component, doc))
    return seconds | {"to_record": time_call(partial(spacy_tpp.to_record, doc))}


def time_pdfplumber(path: Path, max_repeats: int) -> float:
    def extract_words() -> None:
        with pdfplumber.open(path) as pdf:
            for page in pdf.pages:
                # An open page caches its characters, which slows pdfplumber down on a long file.
                with closing(page):
                    page.extract_words()

    return measure_median(extract_words, max_repeats)


def time_pdfs(
    nlp: Language, paths: Iterable[Path], max_repeats: int
) -> dict[str, dict[str, float]]:
    """Time full extraction and pdfplumber's word extraction. Unreadable files are skipped."""
    results = {}
    for path in paths:
        try:
            page_count = len(extract_record(nlp, path)["pages"])
        except spacy_tpp.ReadError as error:
            print(f"Skipped: {error}")
            continue
        results[path.name] = {
            "pages": page_count,
            "spacy_tpp": measure_median(partial(extract_record, nlp, path), max_repeats),
            "pdfplumber": time_pdfplumber(path, max_repeats),
        }
    return results
