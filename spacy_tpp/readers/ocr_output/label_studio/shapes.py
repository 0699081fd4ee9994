"""Parse Label Studio's shapes. Lengths are percentages of the image's width or height."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ....geometry.boxes import Floats, get_corners

_MAX_MAGNITUDE = 1e9
_ELLIPSE_ANGLES = np.linspace(0, 2 * math.pi, 48, endpoint=False)


class Shape(NamedTuple):
    """A polygon that is rotated about a point.

    Attributes:
        origin: The center of rotation: a rectangle's first corner, or an ellipse's center.
        offsets: (vertices, 2), the vertices relative to `origin`, before the rotation.
        rotation: Degrees clockwise.
    """

    origin: Floats
    offsets: Floats
    rotation: float

    def compute_outline(
        self, page_size: tuple[float, float], image_size: tuple[float, float] = (0, 0)
    ) -> Floats:
        """Return the vertices in page units. The rotation is in `image_size`, if that is known."""
        scale = np.array(image_size if all(image_size) else page_size)
        cos, sin = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        rotated_offsets = (self.offsets * scale) @ [[cos, sin], [-sin, cos]] / scale
        return (self.origin + rotated_offsets) * page_size / 100


def parse_shape(value: Mapping[str, Any]) -> Shape | None:
    """Return the rectangle, polygon or ellipse in a result's `value`, or None for other results."""
    rotation = get_finite_numbers(value, "rotation")[0] if value.get("rotation") else 0.0
    if value.get("points"):
        points = [get_finite_numbers({"x": x, "y": y}, "x", "y") for x, y in value["points"]]
        return Shape(np.zeros(2), np.array(points), 0)
    if "radiusX" in value:
        x, y, x_radius, y_radius = get_finite_numbers(value, "x", "y", "radiusX", "radiusY")
        xs, ys = x_radius * np.cos(_ELLIPSE_ANGLES), y_radius * np.sin(_ELLIPSE_ANGLES)
        return Shape(np.array([x, y]), np.stack([xs, ys], 1), rotation)
    # Regions of the Pdf tag have the same keys, but other units.
    if "height" in value and "pageIndex" not in value:
        x, y, width, height = get_finite_numbers(value, "x", "y", "width", "height")
        return Shape(np.array([x, y]), get_corners((0, 0, width, height)), rotation)
    return None


def get_finite_numbers(values: Mapping[str, Any], *names: str) -> list[float]:
    numbers = [float(values[name]) for name in names]
    if not all(abs(number) < _MAX_MAGNITUDE for number in numbers):
        raise ValueError(f"{', '.join(names)} must be finite numbers")
    return numbers
