"""Collect the tasks of exports, and select the one annotation of each task to import."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ....readers.ocr_output.fields import convert_structure_errors
from ....readers.ocr_output.label_studio.tasks import (
    FORMAT_NAME,
    Task,
    get_review_result,
    get_update_time,
    is_task,
    parse_task,
    rank_annotations,
)
from ..log import ImportLog
from .regions import Annotation, parse_annotation


class ExportedTask(NamedTuple):
    """A task and the file that it was read from."""

    task: Task
    path: Path

    @property
    def name(self) -> str:
        return f"{self.path}, task {self.task.id}"


def parse_export(value: Any, path: Path) -> list[ExportedTask] | None:
    """Parse one task, a list of them or a target storage file. Return None for other formats."""
    records = value if isinstance(value, list) else [value]
    if not records or not is_task(records[0]):
        return None
    with convert_structure_errors(FORMAT_NAME):
        return [
            ExportedTask(parse_task(record, position), path)
            for position, record in enumerate(records, 1)
        ]


def select_annotations(
    tasks: Iterable[ExportedTask], log: ImportLog
) -> Iterator[tuple[ExportedTask, Annotation]]:
    """Yield each task once, with its best annotation. Predictions and drafts are never used."""
    copies_by_task: dict[tuple[str, str], list[ExportedTask]] = {}
    for exported in tasks:
        with log.capture_errors(exported.name), convert_structure_errors(FORMAT_NAME):
            # Two servers may give the same id to different tasks.
            identity = exported.task.id, repr(exported.task.data)
            copies_by_task.setdefault(identity, []).append(exported)
    for copies in copies_by_task.values():
        with log.capture_errors(copies[0].name), convert_structure_errors(FORMAT_NAME):
            annotation = _select_annotation(_merge_annotations(copies), log)
            if annotation is not None:
                yield copies[0], parse_annotation(annotation["result"] or [], log)


def _merge_annotations(copies: list[ExportedTask]) -> list[dict[str, Any]]:
    """Return the latest version of each annotation of a task that is in several files."""
    versions = [annotation for copy in copies for annotation in copy.task.annotations]
    # A review need not change the time of the annotation.
    versions.sort(key=lambda item: (get_update_time(item), get_review_result(item) is not None))
    return list({repr(item.get("id") or item): item for item in versions}.values())


def _select_annotation(annotations: list[dict[str, Any]], log: ImportLog) -> dict[str, Any] | None:
    usable = rank_annotations(annotations)
    rejected_count = sum(get_review_result(annotation) is False for annotation in annotations)
    if usable:
        log.add_count("Annotations left out that were rejected in review", rejected_count)
        log.add_count(
            "Tasks with several annotations, of which the ground truth, or else an accepted one, "
            "or else the latest is used",
            len(usable) > 1,
        )
        return usable[0]
    if rejected_count:
        log.add_count("Tasks left out whose annotations were rejected in review")
    elif annotations:
        log.add_count("Tasks left out that were skipped in Label Studio")
    else:
        log.add_count("Tasks left out that have no annotation (a prediction is not one)")
    return None
