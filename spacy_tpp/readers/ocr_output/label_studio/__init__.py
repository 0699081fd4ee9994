"""Read the words of Label Studio tasks. The corpus importer builds on the same modules.

The words are the tokens that `spacy-tpp review` embedded in a task, or else the transcriptions of
its regions.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ....document.page import Page
from ....errors import ReadError, format_page_numbers
from ...sources import warn_incomplete
from ..fields import convert_structure_errors
from . import embedded
from .regions import Region, parse_regions
from .tasks import FORMAT_NAME, Task, is_task, parse_task, rank_annotations
from .transcriptions import make_transcribed_page

NAME = "Label Studio"


def matches(result: Any) -> bool:
    if not is_task(result):
        return False
    # Many other JSON files have nothing but "data".
    return list(result) != ["data"] or embedded.KEY in result["data"]


def read(results: Sequence[Any]) -> Iterator[Page]:
    page_count, has_text = 0, False
    for position, result in enumerate(results, 1):
        with convert_structure_errors(FORMAT_NAME):
            task = parse_task(result, position)
            if embedded.KEY in task.data:
                pages = embedded.read_pages(task.data[embedded.KEY])
            else:
                pages = _read_transcriptions(task)
            for page in pages:
                page_count += 1
                has_text = has_text or bool(page.texts)
                yield page
    if not has_text:
        raise ReadError(
            f"there is no text on {format_page_numbers(range(1, page_count + 1))}: no region of "
            "a usable annotation or prediction has a transcription. Read the image instead."
        )


def _read_transcriptions(task: Task) -> Iterator[Page]:
    regions = _select_regions(task)
    regions_by_page: dict[int, list[Region]] = {}
    for region in regions:
        if region.page_index < 0:
            raise ReadError(f"task {task.id}: {region} has a negative item_index.")
        if region.shape and region.text:
            regions_by_page.setdefault(region.page_index, []).append(region)
    # A text area that is not attached to a region has no image size. It is a comment on the task.
    skipped_count = sum(
        not region.text if region.shape else bool(region.text and all(region.image_size))
        for region in regions
    )
    if skipped_count:
        warn_incomplete(
            f"{NAME} regions of task {task.id} that were skipped because they lack a "
            f"transcription or an outline: {skipped_count:,}."
        )
    image_list = task.data.get(regions[0].image_name) if regions else None
    image_count = len(image_list) if isinstance(image_list, list) else 1
    for index in range(max(image_count, max(regions_by_page, default=0) + 1)):
        yield make_transcribed_page(regions_by_page.get(index, []), index + 1)[0]


def _select_regions(task: Task) -> list[Region]:
    """Return the regions of the best annotation with transcriptions, or else of a prediction."""
    predictions = sorted(task.predictions, key=lambda item: str(item.get("created_at") or ""))
    for candidate in (*rank_annotations(task.annotations), *reversed(predictions)):
        regions = parse_regions(candidate.get("result") or [])
        if any(region.shape and region.text for region in regions):
            return regions
    return []
