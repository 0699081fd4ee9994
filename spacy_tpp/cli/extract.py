"""`spacy-tpp extract`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..jobs.files import DocumentFinder
from ..jobs.line_output import LineOutput
from ..jobs.settings import Settings, convert_to_record
from ..jobs.worker_count import choose_worker_count
from ..writing import (
    OutputFile,
    check_output_path,
    is_stream,
    lock_output,
    translate_write_errors,
)
from . import options
from .formats import LINE_FORMATS, Format, append_results, infer_format, write_results
from .reporting import print_message
from .summary import JobSummary


class DateOrder(StrEnum):
    """The values of `--date-order`."""

    DMY = "DMY"
    MDY = "MDY"
    YMD = "YMD"


class DecimalMark(StrEnum):
    """The values of `--decimal-mark`."""

    point = "."
    comma = ","


@dataclass
class _Job:
    """The options that a local job and a job on Ray have in common."""

    finder: DocumentFinder
    summary: JobSummary
    settings: Settings
    jobs: int | None
    resume: bool


def extract(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE", help="PDFs, scans, OCR output or words JSON, or directories of them."
        ),
    ],
    model: options.Model = options.DEFAULT_MODEL,
    format_: Annotated[
        Format | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="table, json, jsonl, xlsx, or CSV with a row for each document or invoice "
            "(csv), field (fields) or line item (items). With --ray, jsonl or parquet. By default "
            "the suffix of --output, or else table.",
        ),
    ] = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    min_score: options.MinScore = 0.0,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(case_sensitive=False, help="For dates that a document leaves ambiguous."),
    ] = None,
    decimal_mark: Annotated[
        DecimalMark | None, typer.Option(help="For amounts that a document leaves ambiguous.")
    ] = None,
    password: options.Password = None,
    pages: options.Pages = None,
    ocr: options.Ocr = options.OcrMode.auto,
    timeout: options.Timeout = None,
    max_memory: options.MaxMemory = options.DEFAULT_MAX_MEMORY,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            min=1,
            metavar="N",
            help="The number of worker processes. By default one per core, if the job is large.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Process only new, failed and changed files.")
    ] = False,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help='Run on Ray Data: "local", or a cluster. --output is a directory.',
        ),
    ] = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Find the fields, tables, invoices, entities, links and reading order of documents."""
    settings = Settings(
        model=model,
        gpu_id=gpu_id,
        password=password,
        pages=options.parse_page_numbers(pages),
        ocr=ocr.value,
        min_score=min_score,
        date_order=date_order.value if date_order else None,
        decimal_mark=decimal_mark.value if decimal_mark else None,
        timeout=timeout,
        max_memory=max_memory,
    )
    format_ = format_ or infer_format(output)
    finder = DocumentFinder(files, output)
    job = _Job(finder, JobSummary(finder, min_score), settings, jobs, resume)
    if ray is None:
        output_file = OutputFile(output, "extract", overwrite) if output else None
        _extract_locally(job, files, format_ or Format.table, output_file)
    elif output is None or format_ not in (None, Format.jsonl, Format.parquet):
        raise typer.BadParameter(
            "--ray needs an --output directory, and --format jsonl or parquet."
        )
    else:
        _extract_on_ray(job, ray, format_ or Format.jsonl, output)
    job.summary.report_totals()


def _extract_locally(
    job: _Job, files: list[str], format_: Format, output: OutputFile | None
) -> None:
    from ..jobs.pool import WorkerPool

    is_regular_file = output is not None and not is_stream(output.path)
    if format_ is Format.parquet:
        raise typer.BadParameter("Parquet is written by Ray. Add --ray local, or change --format.")
    if format_ is Format.xlsx and output is None and sys.stdout.isatty():
        raise typer.BadParameter("--format xlsx needs an --output file.")
    if job.resume and not (is_regular_file and format_ in LINE_FORMATS):
        raise typer.BadParameter("--resume needs an --output file, in JSON Lines or CSV.")

    with ExitStack() as stack:
        line_output = None
        if output is not None and is_regular_file:
            check_output_path(output.path, files)
            stack.enter_context(lock_output(output.path))
            line_output = LineOutput(output)
            if not job.resume:
                line_output.check_replaceable()

        sources: Iterable[str]
        worker_count, sources = choose_worker_count(job.finder, job.jobs, job.settings.gpu_id)
        pool = stack.enter_context(WorkerPool(job.settings, convert_to_record, worker_count))
        info = pool.get_pipeline_info()
        job.summary.finds_invoices = bool(info.invoice_field_types)
        if line_output is None or format_ not in LINE_FORMATS:
            results = job.summary.filter_results(pool.process_files(sources), job.finder.file_count)
            write_results(stack.enter_context(closing(results)), info, format_, output)
            return

        identity = job.settings.get_identity(info.compute_digest(), format_.value)
        file_count = job.finder.file_count
        if job.resume:
            all_sources = list(sources)
            sources = line_output.resume(identity, all_sources)
            file_count = len(sources)
            _report_resumption(len(all_sources), file_count)
        results = job.summary.filter_results(pool.process_files(sources), file_count)
        append_results(stack.enter_context(closing(results)), info, format_, line_output, identity)


def _extract_on_ray(job: _Job, address: str, format_: Format, directory: Path) -> None:
    from ..jobs.pool import WorkerPool
    from ..jobs.ray_job import PartOutput, run_on_ray
    from ..jobs.ray_session import require_ray

    require_ray()
    # On a cluster, this machine may have no GPU.
    with WorkerPool(replace(job.settings, gpu_id=-1), convert_to_record) as pool:
        info = pool.get_pipeline_info()
    job.summary.finds_invoices = bool(info.invoice_field_types)
    identity = job.settings.get_identity(info.compute_digest(), format_.value)
    sources = list(job.finder)
    with translate_write_errors(directory):
        directory.mkdir(exist_ok=True)
    with lock_output(directory / "parts"):
        output = PartOutput(directory, identity, sources, resume=job.resume)
        file_count = sum(map(len, output.pending_parts.values()))
        _report_resumption(len(sources), file_count)
        with closing(run_on_ray(output, job.settings, address, job.jobs)) as results:
            for _ in job.summary.filter_results(results, file_count):
                pass


def _report_resumption(file_count: int, remaining_count: int) -> None:
    if remaining_count < file_count:
        print_message(
            f"Resuming: {file_count - remaining_count:,} of {file_count:,} files are finished."
        )
