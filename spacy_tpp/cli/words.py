"""`spacy-tpp words`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from ..errors import TppError
from ..export.json_text import format_json_line
from ..jobs.settings import Settings
from . import options
from .output import claim_optional_output, write_chunks
from .reporting import create_progress_bar

if TYPE_CHECKING:
    from spacy.tokens import Doc


def words(
    file: options.File,
    order: Annotated[
        bool, typer.Option("--order", help="Put the words in the model's reading order.")
    ] = False,
    model: options.Model = options.DEFAULT_MODEL,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    password: options.Password = None,
    pages: options.Pages = None,
    ocr: options.Ocr = options.OcrMode.auto,
    timeout: options.Timeout = None,
    max_memory: options.MaxMemory = options.DEFAULT_MAX_MEMORY,
    gpu_id: options.GpuId = -1,
) -> None:
    """Print the words and boxes of a document as words JSON."""
    from ..jobs.pool import WorkerPool
    from ..jobs.reading import process_file

    settings = Settings(
        model=model if order else None,
        gpu_id=gpu_id,
        password=password,
        pages=options.parse_page_numbers(pages),
        ocr=ocr.value,
        timeout=timeout,
        max_memory=max_memory,
    )
    command = "words"
    if output and output.suffix.lower() == Path(file).suffix.lower():
        # In `words --output *.json`, the first match may be another document's words JSON.
        command += f" {quote(os.fsencode(Path(file).name))}"
    with claim_optional_output(output, command, [file], overwrite) as output_file:
        with create_progress_bar("Reading"), WorkerPool(settings, _convert_to_words_json) as pool:
            text = process_file(pool, file)
        write_chunks([text], output_file)


def _convert_to_words_json(doc: "Doc", settings: Settings) -> str:
    from ..document.order import get_order
    from ..readers.words import to_words_json

    order = get_order(doc)
    if order is None and settings.model is not None:
        raise TppError(
            f'the model {settings.model} has no "token_path_order" component. Leave out '
            "--order, or use --model forms."
        )
    return format_json_line(to_words_json(doc, order))
