"""Parse the BoundingPoly message of Google Vision and Document AI."""

from typing import Any

from .fields import get_field
from .orientation import LETTER_SIZE
from .words import Polygon, parse_polygon


def parse_bounding_poly(message: Any, width: float, height: float) -> Polygon | None:
    """Return the polygon in page units. Images have pixel vertices, and PDFs normalized ones."""
    has_size = min(width, height) > 0
    normalized = parse_polygon(get_field(message, "normalizedVertices"))
    # If both are given, the pixels may refer to another rendering of the page.
    if not (has_size and normalized) and (pixels := parse_polygon(get_field(message, "vertices"))):
        return pixels
    if normalized is None:
        return None
    if not has_size:
        width, height = LETTER_SIZE
    return Polygon([x * width for x in normalized.xs], [y * height for y in normalized.ys])
