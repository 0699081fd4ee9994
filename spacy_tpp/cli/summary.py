"""Report the warnings and errors of each file, and a summary of the job."""

from collections.abc import Generator, Iterable, Sequence
from pathlib import Path

import typer

from ..export.invoice_rows import get_invoice_values, get_record_invoices, list_review_reasons
from ..export.rows import Record
from ..export.table_rows import get_record_tables
from ..jobs.files import DocumentFinder
from ..jobs.messages import FileResult
from .reporting import print_message, track_progress


def list_documents(files: Sequence[str], output: Path | None = None) -> list[str]:
    """Return the documents among `files`, for a command that needs all of them before it starts."""
    finder = DocumentFinder(files, output)
    sources = list(finder)
    if finder.errors:
        raise finder.errors[0]
    for line in finder.describe_skipped_entries():
        print_message(line, "warning")
    return sources


def report_result(result: FileResult) -> None:
    """Print the warnings and the error of one file."""
    for warning in result.warnings:
        print_message(warning, "warning")
    if result.error is not None:
        print_message(str(result.error), "error")


class JobSummary:
    """Counts the results of `extract` as it reports them.

    Attributes:
        finds_invoices: Whether the pipeline finds invoices, which the summary then counts.
    """

    def __init__(self, finder: DocumentFinder, min_score: float) -> None:
        self.finds_invoices = False
        self._finder = finder
        self._min_score = min_score
        self._success_count = 0
        self._failure_count = 0
        self._review_document_count = 0
        self._review_value_count = 0
        self._invoice_count = 0
        self._verified_count = 0
        self._no_invoice_count = 0
        self._review_table_count = 0

    def filter_results(
        self, results: Iterable[FileResult], file_count: int | None
    ) -> Generator[FileResult, None, None]:
        """Report each result under a progress bar, and yield those that have a record."""
        for result in track_progress(results, "Extracting", file_count):
            report_result(result)
            if result.error is not None:
                self._failure_count += 1
                continue
            self._success_count += 1
            if self.finds_invoices:
                self._count_invoices(result.value)
            else:
                self._count_fields(result.value)
            yield result

    def _count_fields(self, record: Record) -> None:
        self._review_document_count += bool(record["review"])
        self._review_value_count += sum(
            field["score"] < self._min_score for field in record["fields"]
        )
        self._review_table_count += sum(
            bool(table["review"]) for table in get_record_tables(record)
        )

    def _count_invoices(self, record: Record) -> None:
        invoices = get_record_invoices(record)
        self._invoice_count += len(invoices)
        self._verified_count += sum(invoice["verified"] for invoice in invoices)
        self._no_invoice_count += not invoices
        self._review_document_count += not invoices or any(map(list_review_reasons, invoices))
        self._review_value_count += sum(
            value["doubtful"] for invoice in invoices for value in get_invoice_values(invoice)
        )

    def report_totals(self) -> None:
        """Print the summary, and exit with status 1 if a file or a directory failed."""
        for line in self._finder.describe_skipped_entries():
            print_message(line)
        if self._invoice_count:
            print_message(
                f"Verified: {self._verified_count:,} of {self._invoice_count:,} invoices."
            )
        if self._no_invoice_count:
            print_message(
                f"No invoice found: {self._no_invoice_count:,} of {self._success_count:,} files."
            )
        if self._review_table_count:
            print_message(f"Tables to review: {self._review_table_count:,}.")
        if self._min_score:
            print_message(
                f"To review: {self._review_document_count:,} of {self._success_count:,} "
                f"documents, with {self._review_value_count:,} values below {self._min_score:g}."
            )
        for error in self._finder.errors:
            print_message(str(error), "error")
        file_count = self._success_count + self._failure_count
        if self._failure_count and file_count > 1:
            print_message(
                f"{self._failure_count:,} of {file_count:,} files gave no result.", "error"
            )
        if self._failure_count or self._finder.errors:
            raise typer.Exit(1)
