"""Parse an annotation into regions and relations, and log the results that are neither."""

from typing import Any, NamedTuple

from ....readers.ocr_output.label_studio.regions import Region, parse_regions, parse_strings
from ..log import ImportLog

CONTINUES = "continues"

_REGION_RESULT_TYPES = ("rectangle", "polygon", "ellipse", "keypoint", "brush", "textarea")


class Relation(NamedTuple):
    """A link between two region ids or, if `is_continuation`, two parts of one entity."""

    head: str
    tail: str
    is_directed: bool
    is_continuation: bool


class Annotation(NamedTuple):
    regions: list[Region]
    relations: list[Relation]


def parse_annotation(results: list[dict[str, Any]], log: ImportLog) -> Annotation:
    """Return the relations in `results`, and the regions that have a shape."""
    regions, relations, unused_count = parse_regions(results), [], 0
    for result in results:
        result_type = result["type"].lower()
        if result["type"] == "relation":
            relations.append(_parse_relation(result, log))
        elif result_type not in _REGION_RESULT_TYPES and not result_type.endswith("labels"):
            unused_count += 1
    for region in regions:
        if region.shape is None and region.labels:
            log.warn(f"{region} is left out: it is no rectangle, polygon or ellipse on an image.")
        elif region.shape is None and region.text:
            unused_count += 1
    log.add_count(
        "Results left out that label no region, such as choices and ratings", unused_count
    )
    return Annotation([region for region in regions if region.shape], relations)


def _parse_relation(result: dict[str, Any], log: ImportLog) -> Relation:
    head, tail = str(result["from_id"]), str(result["to_id"])
    direction, labels = result.get("direction"), parse_strings(result.get("labels"), "labels")
    if direction == "left":
        head, tail = tail, head
    if set(labels) - {CONTINUES}:
        log.add_count(f'Links whose label is left out, as only "{CONTINUES}" has a meaning')
    return Relation(head, tail, direction != "bi", CONTINUES in labels)
