"""Compare table extraction with other libraries on ICDAR 2013, by F1 and CPU time.

    python -m project.benchmark.tables --tools DIRECTORY

A library that is not installed is skipped. Each runs with its default table settings.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any

import srsly
import typer
from spacy.language import Language

from ..evaluate_bundled.evaluation import Evaluation, Split, extract_records
from ..evaluate_bundled.tables import list_icdar_pdfs, score_icdar_records

Table = dict[str, Any]


def convert_rows(rows: Sequence[Sequence[str | None]]) -> Table:
    """Return rows of cell texts as a table of a record. These libraries report no spans."""
    cells = [
        {"row": row, "column": column, "text": text}
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
        if text
    ]
    return {"cells": cells}


def extract_with_pipeline(nlp: Language, path: Path) -> Iterator[Table]:
    yield from extract_records(nlp, [path])[0]["tables"]


def extract_with_pymupdf_layout(path: Path) -> Iterator[Table]:
    import pymupdf4llm

    pymupdf4llm.use_layout(True)
    for page in json.loads(pymupdf4llm.to_json(str(path), use_ocr=False))["pages"]:
        for box in page["boxes"]:
            if rows := (box["table"] or {}).get("extract"):
                yield convert_rows(rows)


def extract_with_pymupdf(path: Path) -> Iterator[Table]:
    import pymupdf

    # Otherwise `find_tables` uses the layout model wherever that is installed.
    pymupdf._layout_enabled = False
    with pymupdf.open(path) as document:
        for page in document:
            yield from (convert_rows(table.extract()) for table in page.find_tables())


def extract_with_camelot(path: Path) -> Iterator[Table]:
    import camelot

    yield from (convert_rows(table.data) for table in camelot.read_pdf(str(path), pages="all"))


def extract_with_pdfplumber(path: Path) -> Iterator[Table]:
    import pdfplumber

    with pdfplumber.open(path) as document:
        for page in document.pages:
            yield from map(convert_rows, page.extract_tables())


# By distribution name. PyMuPDF's licence is the AGPL, so it must not become a dependency.
PEERS: dict[str, Callable[[Path], Iterator[Table]]] = {
    "pymupdf-layout": extract_with_pymupdf_layout,
    "pymupdf": extract_with_pymupdf,
    "camelot-py": extract_with_camelot,
    "pdfplumber": extract_with_pdfplumber,
}


def main(
    tools: Annotated[
        Path, typer.Option(envvar="TPP_TOOLS", help="The directory of score_tables.py.")
    ],
    model: Annotated[
        str, typer.Option(help="A bundled pipeline's name, or a directory.")
    ] = "forms",
    split: Split = Split.DEV,
    limit: Annotated[int | None, typer.Option(min=1, help="Use at most N documents.")] = None,
    output: Annotated[Path | None, typer.Option(help="Also write the results as JSON.")] = None,
) -> None:
    """Score and time each library's tables on the same PDFs."""
    evaluation = Evaluation(model, split, tools, limit)
    scorer = evaluation.import_scorer("score_tables")
    pdfs, results = evaluation.apply_limit(list_icdar_pdfs(split)), {}
    extractors: dict[str, Callable] = {
        "spacy-tpp": partial(extract_with_pipeline, evaluation.nlp),
        **PEERS,
    }
    for name, extract_tables in extractors.items():
        try:
            library_version = version(name)
        except PackageNotFoundError:
            print(f"{name}: not installed")
            continue
        list(extract_tables(pdfs[0]))  # Warm-up, with the imports.
        start = time.process_time()
        records = [{"source": pdf.name, "tables": list(extract_tables(pdf))} for pdf in pdfs]
        seconds = round(time.process_time() - start, 2)
        scores = score_icdar_records(scorer, pdfs, records)
        results[name] = {"version": library_version, **scores, "cpu_seconds": seconds}
        print(f"{name}: {json.dumps(results[name])}", flush=True)
    if output:
        srsly.write_json(output, {split.value: results})


if __name__ == "__main__":
    typer.run(main)
