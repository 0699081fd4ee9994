"""Run a pipeline on the labelled documents, and match its fields against each reference."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.links import get_fields
from spacy_tpp.readers import read_pages

from .documents import Split, load_documents
from .matching import MatchResult, Pair, compute_metrics, match_pairs
from .ocr_cache import load_ocr_page
from .vendors import read_vendor_pairs

VIEWS = {
    "labels": "Model-labelled pairs",
    "vendors": "The vendors' pairs",
    "pdfs": "PDFs read directly",
    "pdfs_ocr": "The same PDFs through OCR",
}

# Keyed by view, then by file name.
Results = dict[str, dict[str, MatchResult]]


def score(nlp: Language, split: str = Split.DEV, samples: Path | None = None) -> dict[str, Any]:
    """Score the key-value pairs that a pipeline predicts.

    Args:
        nlp: A pipeline that predicts entities and links.
        split: "dev", "test" or "all".
        samples: The directory of sample files. Defaults to the environment variable TPP_SAMPLES.

    Returns:
        The micro-averaged metrics for each key of `VIEWS`, with per-file metrics under "files".
    """
    results = evaluate_pipeline(nlp, split, samples or Path(os.environ["TPP_SAMPLES"]))
    return summarize_results(results, split)


def evaluate_pipeline(nlp: Language, split: str, samples: Path) -> Results:
    results: Results = {view: {} for view in VIEWS}
    for _, files, page_numbers, reference in load_documents(split):
        for name in files:
            file = samples / name
            predictions = _predict_pairs(nlp, file, page_numbers, ocr=file.parent.name == "scan")
            results["labels"][name] = match_pairs(predictions, reference)
            pairs = [(pair,) for pair in read_vendor_pairs(file) if pair.page in page_numbers]
            if pairs:
                results["vendors"][name] = match_pairs(predictions, replace(reference, pairs=pairs))
            if file.suffix == ".pdf":
                results["pdfs"][name] = results["labels"][name]
                predictions = _predict_pairs(nlp, file, page_numbers, ocr=True)
                results["pdfs_ocr"][name] = match_pairs(predictions, reference)
    return results


def summarize_results(results: Results, split: str) -> dict[str, Any]:
    return {
        view: compute_metrics(list(files.values()))
        | {"files": {name: compute_metrics([result]) for name, result in files.items()}}
        for view, files in select_split(results, split).items()
    }


def select_split(results: Results, split: str) -> Results:
    names = {name for document in load_documents(split) for name in document.files}
    return {
        view: {name: result for name, result in files.items() if name in names}
        for view, files in results.items()
    }


def _predict_pairs(
    nlp: Language, file: Path, page_numbers: Collection[int], *, ocr: bool
) -> list[Pair]:
    if ocr:
        pages = [load_ocr_page(file, number) for number in page_numbers]
    else:
        pages = read_pages(file, pages=page_numbers)
    return [
        Pair(entity.page, field.key, field.value or "")
        for field in get_fields(nlp(make_doc(pages, nlp.vocab)))
        if field.key and (entity := field.value_entity or field.key_entity)
    ]
