"""Merge the results of an annotation into regions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .shapes import Shape, get_finite_numbers, parse_shape


@dataclass
class Region:
    """The shape, labels and transcription of the results that share an id.

    Attributes:
        image_name: The name of the Image tag that the region is on.
        item_index: The index of its image in a multi-page task, or None for a single image.
        image_size: The image's width and height, or (0, 0) if they are not given.
        shape: None unless the region is a rectangle, a polygon or an ellipse.
    """

    id: str
    image_name: str
    item_index: int | None = None
    image_size: tuple[float, float] = (0, 0)
    shape: Shape | None = None
    labels: list[str] = field(default_factory=list)
    text: str = ""

    @property
    def page_index(self) -> int:
        return self.item_index or 0

    def __str__(self) -> str:
        return f"the region {self.id} ({', '.join(self.labels)}) on page {self.page_index + 1}"


def parse_regions(results: Iterable[dict[str, Any]]) -> list[Region]:
    """Return the regions of an annotation's `results`, including those without a shape."""
    regions: dict[str, Region] = {}
    for position, result in enumerate(results, 1):
        if result["type"] != "relation":
            region_id = str(result.get("id") or f"#{position}")
            region = regions.setdefault(region_id, Region(region_id, str(result.get("to_name"))))
            _add_result(region, result)
    return list(regions.values())


def _add_result(region: Region, result: dict[str, Any]) -> None:
    result_type, value = result["type"].lower(), result["value"]
    region.shape = region.shape or parse_shape(value)
    if (item_index := result.get("item_index")) is not None:
        region.item_index = int(item_index)
    if result.get("original_width") and result.get("original_height"):
        width, height = get_finite_numbers(result, "original_width", "original_height")
        region.image_size = (width, height) if min(width, height) > 0 else (0, 0)
    if result_type.endswith("labels"):
        # Label Studio omits an empty list of labels.
        labels = parse_strings(value.get(result_type, value.get("labels")), result_type)
        region.labels = list(dict.fromkeys(filter(None, region.labels + labels)))
    elif result_type == "textarea":
        region.text = "\n".join([region.text, *parse_strings(value.get("text"), "text")]).strip()


def parse_strings(value: Any, name: str) -> list[str]:
    """Return the field `name` as a list, given a string, a list of strings or None."""
    strings = [value] if isinstance(value, str) else value or []
    if not isinstance(strings, list) or not all(isinstance(string, str) for string in strings):
        raise TypeError(f"{name} must be a list of strings")
    return list(map(replace_surrogates, strings))


def replace_surrogates(text: object) -> str:
    """Replace lone surrogates, which JSON can contain and a Doc cannot store."""
    return str(text).encode(errors="replace").decode()
