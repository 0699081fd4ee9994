"""Label documents from a table of their known values."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.storage import get_layout, get_page_number
from ...errors import ReadError, TppError
from ...readers import OcrMode, read
from ...readers.ocr_mode import validate_ocr_mode
from ...readers.sources import get_source_name
from .assignment import assign_occurrences
from .context import score_occurrences
from .conventions import DocumentValues, apply_conventions
from .file_names import match_rows
from .locator import Locator, Value
from .report import Finding, Report
from .search_index import SearchIndex
from .supervision import set_annotations
from .table import TableSource, read_table

FilePath = str | os.PathLike[str]
File = FilePath | Doc

# A label with several values in this fraction of its documents is a line item label in all.
_MIN_ITEM_FRACTION = 0.25


class AnnotationResult(NamedTuple):
    """The result of `annotate`.

    Attributes:
        docs: A labelled Doc for each file that has a row and could be read, in input order.
        report: The result for each value, and for each file or row that was skipped.
    """

    docs: list[Doc]
    report: Report


def annotate(
    files: Iterable[File] | File,
    values: TableSource,
    *,
    items: TableSource | None = None,
    vocab: Vocab | None = None,
    password: str | None = None,
    ocr: OcrMode = "auto",
) -> AnnotationResult:
    """Find the known values of each file on its pages, and label them as entities.

    Args:
        files: Paths, or Docs from `spacy_tpp.read`. Docs are labelled in place.
        values: The path of a CSV, xlsx or JSON Lines file, or records such as
            `{"file": "a.pdf", "total": 9.5}`.
        items: A table like `values` with a row for each line item. It names each row's document
            by `file` or by another column of `values`, such as an invoice number.
        vocab: The vocabulary of the Docs that are read from paths. The default is a new one.
        password: The password of encrypted PDFs.
        ocr: When to run OCR, as for `spacy_tpp.read`.

    Returns:
        The labelled Docs and the report. A file that cannot be read is listed in the report.

    Raises:
        ReadError: If the table cannot be read, or if none of its rows matches a file.
        TppError: If a Doc has no source, or the same source as another input.
    """
    validate_ocr_mode(ocr)
    vocab = Vocab() if vocab is None else vocab
    read_document = partial(read, vocab=vocab, password=password, ocr=ocr)
    return annotate_files(files, values, items, read_document)


def annotate_files(
    files: Iterable[File] | File,
    values: TableSource,
    items: TableSource | None,
    read_document: Callable[[FilePath], Doc],
    track_progress: Callable[[Sequence[int]], Iterable[int]] = iter,
) -> AnnotationResult:
    """Run `annotate` with a custom reader.

    Args:
        files: As for `annotate`.
        values: As for `annotate`.
        items: As for `annotate`.
        read_document: Returns the Doc for a path.
        track_progress: Wraps the loop over the indices of the files, as a progress bar does.
    """
    table = read_table(values, items)
    files_by_source = _deduplicate_files(
        [files] if isinstance(files, str | os.PathLike | Doc) else files
    )
    sources = list(files_by_source)
    rows_by_source, row_findings = match_rows(sources, table.rows)
    if not any(rows_by_source):
        # A name that matches several files is the more specific reason.
        finding = max(row_findings, key=lambda finding: finding.status == "unclear name")
        raise ReadError(
            f"no row matches an input file, such as {next(iter(sources), '')!r}: {finding.text}",
            get_source_name(values),
        )

    docs: dict[str, Doc] = {}
    documents = []
    file_findings = []
    for file_index in track_progress(range(len(sources))):
        source, rows = sources[file_index], rows_by_source[file_index]
        if not rows:
            reason = f"{source}: the table has no row for it."
            file_findings.append(Finding(source, "", "", "no row", reason))
            continue
        file = files_by_source[source]
        try:
            docs[source] = file if isinstance(file, Doc) else read_document(file)
        except Exception as error:
            reason = str(ReadError.from_exception(error, source))
            file_findings.append(Finding(source, "", "", "unreadable", reason))
            continue
        index = SearchIndex(docs[source])
        locator = Locator(index, table.item_lists)
        documents.append(DocumentValues(index, locator.locate_values(rows)))

    apply_conventions(documents, table)
    score_occurrences(documents)
    report = Report()
    for (source, doc), document, item_labels in zip(
        docs.items(), documents, _find_item_labels(documents), strict=True
    ):
        item_labels.update(table.item_lists)
        values_by_label: dict[str, list[Value]] = {label: [] for label in table.labels}
        for value in assign_occurrences(document.search_index, document.values, item_labels):
            values_by_label[value.label].append(value)
        set_annotations(doc, document.search_index, values_by_label, table.item_lists)
        report.findings += _build_findings(source, doc, document.search_index, values_by_label)
    report.findings += file_findings + row_findings
    return AnnotationResult(list(docs.values()), report)


def _deduplicate_files(files: Iterable[File]) -> dict[str, File]:
    """Return the files by source name. Of several paths to one file, the first is kept."""
    files_by_path: dict[str, tuple[str, File]] = {}
    for file in files:
        source = get_layout(file).source if isinstance(file, Doc) else get_source_name(file)
        _, first_file = files_by_path.setdefault(os.path.abspath(source), (source, file))
        if isinstance(file, Doc) and (first_file is not file or not source):
            raise TppError(
                f"Each Doc needs a unique source to be matched to its row, but one has {source!r}. "
                "Read each Doc from its path."
            )
    return dict(files_by_path.values())


def _find_item_labels(documents: Sequence[DocumentValues]) -> list[set[str]]:
    """Return, for each document, the labels that have a value for each line item."""
    value_counts = [Counter(value.label for value in values) for _, values in documents]
    repeated_labels = [{label for label in counts if counts[label] > 1} for counts in value_counts]
    document_counts = Counter(label for counts in value_counts for label in counts)
    repeat_counts = Counter(label for labels in repeated_labels for label in labels)
    corpus_labels = {
        label
        for label, repeat_count in repeat_counts.items()
        if repeat_count >= _MIN_ITEM_FRACTION * document_counts[label]
    }
    return [labels | corpus_labels for labels in repeated_labels]


def _build_findings(
    source: str, doc: Doc, index: SearchIndex, values_by_label: dict[str, list[Value]]
) -> Iterator[Finding]:
    for label, values in values_by_label.items():
        if not values:
            yield Finding(source, label, "", "empty")
        expected_counts = Counter(value.text for value in values)
        for value in values:
            status = _get_status(value, expected_counts[value.text])
            finding = Finding(source, label, value.text, status, places=len(value.occurrences))
            occurrence = value.conflicts[0] if status == "conflicting" else value.selected
            if occurrence is not None:
                finding = finding._replace(
                    text=index.get_text(occurrence.tokens),
                    page=get_page_number(doc[occurrence.tokens[0]]),
                    confidence=round(value.confidence, 3) if value.selected else None,
                )
            yield finding


def _get_status(value: Value, expected_count: int) -> str:
    if value.selected is not None:
        if value.selected.edit_count or value.selected.has_opposite_sign:
            return "approximate"
        return "ambiguous" if len(value.occurrences) > expected_count else "found"
    if value.occurrences:
        return "unplaced"
    if value.conflicts:
        return "conflicting"
    return "missing" if value.text else "empty"
