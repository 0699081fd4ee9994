"""Flatten the polygons of Google's and Amazon's JSON while it is parsed.

A dict for each vertex makes up most of the objects in these files. On a large page they trigger
full garbage collections, which take as long as the reader does.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

_COORDINATE_KEYS = {"vertices": ("x", "y"), "normalizedVertices": ("x", "y"), "Polygon": ("X", "Y")}


def select_object_hook(text: str) -> Callable[[dict[str, Any]], dict[str, Any]] | None:
    """Return the `object_hook` for `json.loads(text)`, or None if `text` has no such polygons."""
    return _flatten_polygons if any(f'"{key}"' in text for key in _COORDINATE_KEYS) else None


def _flatten_polygons(node: dict[str, Any]) -> dict[str, Any]:
    """Replace each list of vertices in `node` with a tuple `(x, y, x, y, ...)`."""
    for key in _COORDINATE_KEYS:
        if key in node and isinstance(points := node[key], list):
            names = _COORDINATE_KEYS[key]
            # The reader handles omitted coordinates, and reports invalid ones.
            with suppress(LookupError, TypeError, ValueError, OverflowError):
                node[key] = tuple([float(point[name]) for point in points for name in names])
    return node
