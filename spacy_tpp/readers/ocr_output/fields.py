"""Type-checked access to parsed JSON, whose keys each SDK writes in a different case."""

import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from ...errors import ReadError, TppError
from ..sources import is_list

# Far above any coordinate or offset, and low enough that their products stay finite.
MAX_MAGNITUDE = 1e12
# `dict` comes first because it is much faster to test than the abstract class.
_MAPPING_TYPES = (dict, Mapping)


def make_damage_error(reason: str) -> ReadError:
    """Return the error for output that was truncated or edited."""
    return ReadError(f"{reason}. Save the engine's output again, complete and unedited.")


@contextmanager
def convert_structure_errors(format_name: str) -> Iterator[None]:
    """Convert the exceptions of unchecked access to parsed JSON into a `ReadError`."""
    try:
        yield
    except TppError:
        raise
    except RecursionError:
        raise ReadError(f"this is not valid {format_name}: it is nested too deeply.") from None
    except KeyError as error:
        raise ReadError(f"this is not valid {format_name}: {error!s:.200} is missing.") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise ReadError(
            f"this is not valid {format_name}: a value has the wrong type ({error!s:.200})."
        ) from None


def get_field(node: Any, name: str) -> Any:
    """Return `node[name]`, where the key may be in camelCase, snake_case or PascalCase.

    The result is None if `node` is None, or if the field is absent or null.
    """
    if node is None:
        return None
    if not isinstance(node, _MAPPING_TYPES):
        raise make_damage_error(f'expected an object with "{name}", not {reprlib.repr(node)}')
    for key in _list_key_variants(name):
        if (value := node.get(key)) is not None:
            return value
    return None


def get_first_field(node: Any, *names: str) -> Any:
    """Return the value of the first of `names` that `node` has, or None."""
    for name in names:
        if (value := get_field(node, name)) is not None:
            return value
    return None


def has_field(node: Any, *names: str) -> bool:
    """Return whether `node` is a mapping with any of the fields `names`."""
    return isinstance(node, _MAPPING_TYPES) and get_first_field(node, *names) is not None


def unwrap_fields(node: Any, *names: str) -> Any:
    """Descend into each of the optional wrapper objects `names`, outermost first."""
    for name in names:
        if has_field(node, name) and isinstance(inner := get_field(node, name), Mapping):
            node = inner
    return node


def get_first_item(value: Any) -> Any:
    """Return `value[0]`, or None if `value` is empty or not a list."""
    return value[0] if is_list(value) and len(value) else None


def get_list(node: Any, name: str) -> Sequence[Any]:
    """Return the list in the field `name`, or an empty sequence if the field is absent."""
    value = get_field(node, name)
    if value is None:
        return ()
    if not is_list(value):
        raise make_damage_error(f'"{name}" must be a list, not {reprlib.repr(value)}')
    return value


def get_string(node: Any, name: str, default: str | None = None) -> str:
    """Return the string in the field `name`, which is required unless `default` is given."""
    value = get_field(node, name)
    return check_string(default if value is None else value, name)


def check_string(value: Any, name: str) -> str:
    """Return `value` if it is a string, or else raise an error that names the field `name`."""
    if not isinstance(value, str):
        raise make_damage_error(f'"{name}" must be a string, not {reprlib.repr(value)}')
    return value


def get_number(node: Any, name: str, default: float | None = None) -> float:
    """Return the number in the field `name`, which is required unless `default` is given."""
    value = get_field(node, name)
    return parse_number(default if value is None else value, name)


def get_size(node: Any) -> tuple[float, float]:
    """Return the fields `width` and `height`, with 0 for one that is absent."""
    return get_number(node, "width", 0), get_number(node, "height", 0)


def parse_number(value: Any, name: str) -> float:
    """Convert `value` to a finite float, or else raise an error that names the field `name`."""
    try:
        if abs(number := float(value)) < MAX_MAGNITUDE:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise make_damage_error(f'"{name}" must be a number, not {reprlib.repr(value)}')


def get_enum_number(node: Any, name: str, members: Sequence[str]) -> int:
    """Return the number of a protobuf enum, which may be serialized by name or by number."""
    value = get_field(node, name)
    if isinstance(value, str):
        return members.index(value) if value in members else 0
    return int(get_number(node, name, 0))


@cache
def _list_key_variants(name: str) -> tuple[str, ...]:
    snake_case = re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
    variants = [name, snake_case, name[0].lower() + name[1:], name[0].upper() + name[1:]]
    if name == "type":
        variants.append("type_")  # Google's Python client avoids the name of the builtin.
    return tuple(dict.fromkeys(variants))
