"""Parse the tasks of an export, and rank the annotations of a task."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ....errors import ReadError

FORMAT_NAME = "Label Studio JSON"

_ACCEPTING_ACTIONS = ("accepted", "fixed_and_accepted")
# After one of these actions, an earlier review no longer applies to the annotation.
_RESETTING_ACTIONS = ("updated", "deleted_review")


class Task(NamedTuple):
    """One task. `id` is Label Studio's id, or else the task's position in its file, from 1."""

    id: str
    data: dict[str, Any]
    annotations: list[dict[str, Any]]
    predictions: list[dict[str, Any]]


def is_task(record: Any) -> bool:
    """Return whether `record` is a task, an annotation from target storage, or JSON-MIN."""
    match record:
        case {"annotations": list(), "images": list()}:  # COCO
            return False
        case {"annotations": _} | {"data": dict()} | {"result": _, "task": dict()}:
            return True
        case {"predictions": [{"result": _}, *_]} | {"annotation_id": _, "annotator": _}:
            return True
    return False


def parse_task(record: dict[str, Any], position: int) -> Task:
    """Parse the record at `position` in an export, counted from 1."""
    if "annotation_id" in record and "annotator" in record:
        raise ReadError(
            "this is a JSON-MIN export, which has lost its relations and page numbers. "
            "Export the project from Label Studio as JSON."
        )
    task, annotations = record, record.get("annotations") or []
    if "result" in record:
        task, annotations = record["task"], [record]
    # An export may list the predictions by id only.
    predictions = [item for item in task.get("predictions") or [] if isinstance(item, dict)]
    return Task(
        str(task.get("id", position)),
        dict(task.get("data") or {}),
        list(map(dict, annotations)),
        predictions,
    )


def rank_annotations(annotations: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the annotations that were neither skipped nor rejected, best first.

    Ground truth ranks first, then an accepted annotation, then the most recently changed one.
    """

    def get_priority(annotation: dict[str, Any]) -> tuple[bool, bool, str]:
        is_accepted = get_review_result(annotation) is True
        return bool(annotation.get("ground_truth")), is_accepted, get_update_time(annotation)

    usable = [
        annotation
        for annotation in annotations
        if not annotation.get("was_cancelled") and get_review_result(annotation) is not False
    ]
    return sorted(usable, key=get_priority)[::-1]


def get_review_result(annotation: dict[str, Any]) -> bool | None:
    """Return True if `annotation` was accepted, False if rejected, and None if not reviewed."""
    action = annotation.get("last_action")
    if action == "rejected" or action in _ACCEPTING_ACTIONS:
        return action != "rejected"
    if action in _RESETTING_ACTIONS:
        return None
    reviews = [
        review
        for review in annotation.get("reviews") or []
        if isinstance(review, dict) and review.get("accepted") is not None
    ]
    return bool(sorted(reviews, key=get_update_time)[-1]["accepted"]) if reviews else None


def get_update_time(record: dict[str, Any]) -> str:
    """Return the time of the last change. Times are ISO 8601 in UTC, so they sort as strings."""
    return str(record.get("updated_at") or record.get("created_at") or "")
