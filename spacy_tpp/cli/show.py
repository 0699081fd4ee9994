"""`spacy-tpp show`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import spacy_tpp

from ..errors import TppError
from ..jobs.settings import Settings
from . import options
from .output import claim_optional_output, write_chunks
from .reporting import create_progress_bar, print_message

if TYPE_CHECKING:
    from spacy.tokens import Doc


def show(
    file: options.File,
    model: options.Model = options.DEFAULT_MODEL,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    gold: Annotated[
        Path | None,
        typer.Option(metavar="CORPUS", help="Mark errors against the labels in this .spacy file."),
    ] = None,
    min_score: options.MinScore = 0.0,
    password: options.Password = None,
    pages: options.Pages = None,
    ocr: options.Ocr = options.OcrMode.auto,
    timeout: options.Timeout = None,
    max_memory: options.MaxMemory = options.DEFAULT_MAX_MEMORY,
    gpu_id: options.GpuId = -1,
) -> None:
    """Draw the result on a document, as one self-contained HTML page.

    Without --output it goes to stdout or, if that is a terminal, to NAME.tpp.html.
    """
    from ..jobs.pool import WorkerPool
    from ..jobs.reading import process_file

    settings = Settings(
        model=model,
        gpu_id=gpu_id,
        password=password,
        pages=options.parse_page_numbers(pages),
        ocr=ocr.value,
        min_score=min_score,
        timeout=timeout,
        max_memory=max_memory,
    )
    if output is None and sys.stdout.isatty():
        output = Path(f"{Path(file).stem}.tpp.html")
    inputs = [file, str(gold)] if gold else [file]
    with claim_optional_output(output, "show", inputs, overwrite) as output_file:
        with (
            create_progress_bar("Drawing"),
            WorkerPool(settings, partial(_render_html, gold)) as pool,
        ):
            html = process_file(pool, file)
        write_chunks([html], output_file)
    if output:
        print_message(f"Wrote {output}")


def _render_html(gold_corpus: Path | None, doc: "Doc", settings: Settings) -> str:
    gold_doc = _find_gold_doc(gold_corpus, doc) if gold_corpus else None
    html = spacy_tpp.render(doc, gold_doc, password=settings.password, min_score=settings.min_score)
    return str(html)


def _find_gold_doc(corpus: Path, doc: "Doc") -> "Doc":
    from ..training.corpus import read_docs

    text = doc.text
    try:
        for gold_doc in read_docs(corpus, doc.vocab):
            if gold_doc.text == text:
                return gold_doc
    except TppError as error:
        raise TppError(f"--gold cannot be read: {error}") from None
    raise TppError(
        f"{corpus} has no document with the text of this file. Give the corpus that was made "
        "from it, and the same --pages."
    )
