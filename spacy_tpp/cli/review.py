"""`spacy-tpp review`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from ..errors import TppError
from ..export.json_text import format_json_array
from ..jobs.settings import Settings
from ..jobs.worker_count import choose_worker_count
from ..writing import check_output_path, lock_output, stage_directory, translate_write_errors
from . import options
from .reporting import print_message, track_progress
from .summary import list_documents, report_result

if TYPE_CHECKING:
    from spacy.tokens import Doc

_IMAGE_DIRECTORY_NAME = "images"
_TASKS_NAME = "tasks.json"
_CONFIG_NAME = "config.xml"


def review(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="PDFs, scans, OCR output, or directories of them."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Receives tasks.json, config.xml and images."
        ),
    ],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Write to DIR even if it is not empty.")
    ] = False,
    model: options.Model = options.DEFAULT_MODEL,
    image_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Where DIR/images will be served, if not as local storage."
        ),
    ] = None,
    password: options.Password = None,
    pages: options.Pages = None,
    ocr: options.Ocr = options.OcrMode.auto,
    timeout: options.Timeout = None,
    max_memory: options.MaxMemory = options.DEFAULT_MAX_MEMORY,
    gpu_id: options.GpuId = -1,
) -> None:
    """Write predictions as Label Studio tasks to correct, least confident first."""
    settings = Settings(
        model=model,
        gpu_id=gpu_id,
        password=password,
        pages=options.parse_page_numbers(pages),
        ocr=ocr.value,
        timeout=timeout,
        max_memory=max_memory,
    )
    sources = list(dict.fromkeys(list_documents(files)))
    absolute_output = Path(os.path.abspath(output))
    local_url = (
        f"/data/local-files/?d={quote(os.fsencode(absolute_output.name))}/{_IMAGE_DIRECTORY_NAME}"
    )
    url = (image_url or local_url).removesuffix("/") + "/"

    with translate_write_errors(output):
        output.mkdir(parents=True, exist_ok=True)
    with lock_output(output / _TASKS_NAME):
        if not overwrite and any(not name.startswith(".") for name in os.listdir(output)):
            raise TppError(
                f"{output}: --output must be a new or an empty directory, because earlier tasks "
                "need their images. Give another directory, or add --overwrite."
            )
        for name in (_TASKS_NAME, _CONFIG_NAME):
            check_output_path(output / name, sources)
        with stage_directory(output) as directory:
            task_count = _write_project(sources, settings, directory, url)

    print_message(f"Wrote {output}. Tasks: {task_count:,}, least confident first.")
    if not image_url:
        print_message(
            "To serve the images, start Label Studio with "
            "LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true and "
            f"LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT={absolute_output.parent}, and add "
            f"{absolute_output} as Local Files source storage, without syncing it."
        )
    if failure_count := len(sources) - task_count:
        raise TppError(f"{failure_count:,} of {len(sources):,} files gave no result.")


def _write_project(sources: list[str], settings: Settings, directory: Path, url: str) -> int:
    """Write the tasks, their images and the labeling config, and return the number of tasks."""
    from ..jobs.pool import WorkerPool

    image_directory = directory / _IMAGE_DIRECTORY_NAME
    image_directory.mkdir()
    worker_count, _ = choose_worker_count(sources, None, settings.gpu_id)
    tasks = []
    with WorkerPool(settings, partial(_create_task, image_directory, url), worker_count) as pool:
        # This imports spaCy, at the same time as the worker does.
        from ..export.label_studio import build_label_config

        labels = sorted(pool.get_pipeline_info().labels)
        if not labels:
            raise TppError(
                f"The model {settings.model} has no entity labels, so there is nothing to review."
            )
        config = build_label_config(labels)
        for result in track_progress(pool.process_files(sources), "Predicting", len(sources)):
            report_result(result)
            if result.error is None:
                tasks.append(result.value)
    if not tasks:
        raise typer.Exit(1)
    tasks.sort(key=lambda task: task["predictions"][0]["score"])
    (directory / _TASKS_NAME).write_bytes("".join(format_json_array(tasks)).encode())
    (directory / _CONFIG_NAME).write_bytes(config.encode())
    return len(tasks)


def _create_task(image_directory: Path, url: str, doc: "Doc", settings: Settings) -> dict[str, Any]:
    from ..export.label_studio import build_task
    from ..export.label_studio_images import write_images
    from ..jobs.worker import OutputError

    try:
        images = write_images(doc, image_directory, password=settings.password)
    except OSError as error:
        reason = error.strerror or error
        raise OutputError(f"The page images cannot be written to --output: {reason}.") from None
    return build_task(doc, images, url=url, model=str(settings.model))
