"""The code that runs in a worker process.

A worker sends a `PipelineInfo` once it has loaded the pipeline. For each task, a list of
`InputFile`, it then sends `Limits` before every step and a list of `FileResult` after every batch.
An exception in place of a message ends the job.
"""

import io
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, NamedTuple

import psutil

import spacy_tpp

from ..errors import ReadError, TppError
from ..memory import freeze_new_objects, keep_freed_memory
from .files import compute_input_digest
from .messages import FileResult, InputFile, Limits, PipelineInfo, redirect_warnings
from .settings import Settings
from .timeouts import BASE_SECONDS, compute_default_timeout

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

type Converter = Callable[["Doc", Settings], Any]

BATCH_TOKEN_COUNT = 4000
# A scan takes seconds to read, which a later failure in the same batch should not waste.
_BATCH_SECONDS = 1.0


class OutputError(TppError):
    """A converter could not write to the output. This ends the job, as every file would fail."""


class _Document(NamedTuple):
    doc: "Doc"
    result: FileResult
    limits: Limits


def run_worker(connection: Connection, settings: Settings, convert: Converter) -> None:
    """Load the pipeline and process tasks from `connection` until the pool closes it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    keep_freed_memory()
    with suppress(EOFError, ConnectionError):
        try:
            load_warnings: list[str] = []
            with freeze_new_objects(), redirect_warnings(load_warnings.append):
                if settings.model is not None and _is_bundled(settings.model):
                    disable_spacy_plugins()
                nlp = settings.load_pipeline()
            connection.send(_describe_pipeline(nlp, load_warnings))
            processor = _BatchProcessor(connection, nlp, settings, convert)
            while True:
                processor.process_task(connection.recv())
        except TppError as error:
            connection.send(error)


def disable_spacy_plugins() -> None:
    """Stop spaCy from importing other packages' factories in this process.

    spaCy imports every installed plugin for any pipeline, which takes a second for
    spacy-transformers alone. It has no public option for this.
    """
    import spacy

    import_module("spacy_tpp.registration")
    spacy.registry._entry_point_factories.entry_points = False


def _is_bundled(model: str) -> bool:
    from ..pipeline.bundled import BUNDLED_NAMES

    return model in BUNDLED_NAMES


def _exit_with_parent() -> None:
    """End this process if the command is killed, since nothing would enforce the limits."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _describe_pipeline(nlp: "Language | None", load_warnings: list[str]) -> PipelineInfo:
    if nlp is None:
        return PipelineInfo()

    from ..document.invoices import FIELD_TYPES, LINE_TYPES
    from ..document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
    from ..document.roles import INVOICE_ROLES
    from ..invoices.splitting import TITLE_ROLES
    from ..pipeline.invoices import TokenPathInvoices
    from ..pipeline.ner import TokenPathNER

    for _, pipe in nlp.pipeline:
        if isinstance(pipe, TokenPathInvoices):
            own_labels = [
                label for label in pipe.labels if label not in (*INVOICE_ROLES, *LINE_TYPES)
            ]
            labels = [*TITLE_ROLES, *FIELD_TYPES, *LINE_TYPES, *own_labels]
            return PipelineInfo(
                nlp.path, labels, [], own_labels, load_warnings, FIELD_TYPES, LINE_TYPES
            )
    recognizers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, TokenPathNER)]
    labels = list(dict.fromkeys(label for pipe in recognizers for label in pipe.labels))
    item_labels = [label for pipe in recognizers for label in pipe.item_labels]
    column_labels = None
    if labels and KEY_LABEL not in labels:
        excluded_labels = {*item_labels, HEADER_LABEL, VALUE_LABEL}
        column_labels = [label for label in labels if label not in excluded_labels]
    return PipelineInfo(nlp.path, labels, item_labels, column_labels, load_warnings)


class _BatchProcessor:
    """Reads files and predicts them in batches. An exception fails only the file that raised it."""

    def __init__(
        self, connection: Connection, nlp: "Language | None", settings: Settings, convert: Converter
    ) -> None:
        from spacy.vocab import Vocab

        self._connection = connection
        self._nlp = nlp
        self._vocab = Vocab() if nlp is None else nlp.vocab
        self._settings = settings
        self._convert = convert
        self._process = psutil.Process()

    def process_task(self, input_files: list[InputFile]) -> None:
        pending = enumerate(input_files)
        while True:
            # Outside a memory zone, the vocabulary would keep every word of every file.
            with self._nlp.memory_zone() if self._nlp else nullcontext():
                results = self._process_batch(pending)
            if not results:
                return
            self._connection.send(results)

    def _process_batch(self, pending: Iterator[tuple[int, InputFile]]) -> list[FileResult]:
        results: list[FileResult] = []
        documents: list[_Document] = []
        token_count = 0
        start_time = time.monotonic()
        for index, input_file in pending:
            result = FileResult(input_file.source)
            results.append(result)
            try:
                with redirect_warnings(result.warnings.append):
                    documents.append(self._read_file(index, input_file, result))
                token_count += len(documents[-1].doc)
            except Exception as error:
                result.error = ReadError.from_exception(error, result.source)
            if token_count >= BATCH_TOKEN_COUNT or time.monotonic() - start_time > _BATCH_SECONDS:
                break
        if documents:
            self._predict_batch(documents)
        return results

    def _read_file(self, index: int, input_file: InputFile, result: FileResult) -> _Document:
        settings = self._settings
        max_rss = self._process.memory_info().rss + settings.max_memory * 1e6
        limits = Limits([index], settings.timeout or BASE_SECONDS, 0.0, max_rss)
        self._connection.send(limits)
        if settings.timeout is None:
            limits = limits._replace(timeout=compute_default_timeout(input_file, settings))
            self._connection.send(limits)

        start_time = time.monotonic()
        source: Any = input_file.source
        result.digest = compute_input_digest(source)
        if input_file.content is not None:
            source = io.BytesIO(input_file.content)
            source.name = input_file.source
        doc = spacy_tpp.read(
            source, self._vocab, password=settings.password, pages=settings.pages, ocr=settings.ocr
        )
        return _Document(doc, result, limits._replace(elapsed=time.monotonic() - start_time))

    def _predict_batch(self, documents: list[_Document]) -> None:
        indices = [index for document in documents for index in document.limits.indices]
        self._connection.send(documents[-1].limits._replace(indices=indices))
        docs = [document.doc for document in documents]
        try:
            if self._nlp is not None:
                with redirect_warnings(documents[0].result.warnings.append):
                    docs = list(self._nlp.pipe(docs, batch_size=len(docs)))
            for doc, (_, result, _) in zip(docs, documents, strict=True):
                with redirect_warnings(result.warnings.append):
                    result.value = self._convert(doc, self._settings)
        except OutputError:
            raise
        except Exception as error:
            if len(documents) == 1:
                result = documents[0].result
                result.error = ReadError.from_exception(error, result.source)
                return
            for document in documents:
                self._predict_batch([document])
