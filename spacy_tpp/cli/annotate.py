"""The `spacy-tpp annotate` command."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..errors import TppError
from ..export.csv_text import format_csv_header, format_csv_rows
from ..export.rows import Record
from ..export.terminal import escape_control_characters
from ..jobs.reading import open_reader
from ..jobs.settings import Settings
from ..writing import claim_output
from . import options
from .output import write_chunks
from .reporting import print_message, track_progress
from .summary import list_documents


def annotate(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE", help="PDFs, scans, OCR output or words JSON, or directories of them."
        ),
    ],
    values: Annotated[
        Path,
        typer.Option(
            metavar="TABLE",
            readable=False,
            help='CSV, xlsx or JSON Lines: a column "file", then a column for each label.',
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PATH", readable=False, help="The .spacy corpus."),
    ],
    items: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", readable=False, help="A second table, with a row for each line item."
        ),
    ] = None,
    report_path: Annotated[
        Path | None,
        typer.Option(
            "--report", metavar="PATH", readable=False, help="List every value in this CSV file."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    password: options.Password = None,
    ocr: options.Ocr = options.OcrMode.auto,
    timeout: options.Timeout = None,
    max_memory: options.MaxMemory = options.DEFAULT_MAX_MEMORY,
) -> None:
    """Make a training corpus from documents and a table of their known values."""
    inputs: list[str | Path] = [*files, values, items or values]
    claim = partial(claim_output, command="annotate", inputs=inputs, overwrite=overwrite)
    if output.suffix != ".spacy":
        raise TppError(f"{output}: --output must end in .spacy, the extension that training reads.")
    if report_path and report_path.suffix.lower() != ".csv":
        raise TppError(f"{report_path}: --report must end in .csv.")
    with ExitStack() as stack:
        corpus_file = stack.enter_context(claim(output))
        report_file = report_path and stack.enter_context(claim(report_path, option="--report"))
        paths = list_documents(files, output)
        if paths and not any(map(os.path.exists, paths)):
            raise TppError(f"{paths[0]}: there is no such file or directory.")
        settings = Settings(
            password=password, ocr=ocr.value, timeout=timeout, max_memory=max_memory
        )
        # The worker starts first, so that both processes import spaCy at the same time.
        read_document = stack.enter_context(open_reader(settings))

        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        from ..corpora.annotation import Finding, annotate_files

        vocab = Vocab()
        docs, result = annotate_files(
            paths,
            values,
            items,
            lambda path: read_document(path, vocab),
            lambda indices: track_progress(indices, "Annotating", len(indices)),
        )
        if result.located_count:
            corpus_file.write_bytes(DocBin(["ORTH"], docs=docs).to_bytes())
        if report_file:
            table = _FindingsTable(Finding._fields)
            text = format_csv_header(table) + format_csv_rows(table, {"findings": result.findings})
            # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
            report_file.write_bytes(text.encode("utf-8-sig"))
    write_chunks((escape_control_characters(line) + "\n" for line in result.format_lines()), None)
    if not result.located_count:
        raise TppError("No value was found in any document, so no corpus was written.")
    print_message(f"Wrote {output}")
    if any(finding.status in ("unreadable", "unclear name") for finding in result.findings):
        raise TppError(
            "Some files could not be read or matched to a row, and are not in the corpus."
        )


@dataclass
class _FindingsTable:
    """The layout of `--report`, with one row for each finding."""

    header: Sequence[str]

    def build_rows(self, record: Record) -> Iterable[Sequence[object]]:
        return record["findings"]
