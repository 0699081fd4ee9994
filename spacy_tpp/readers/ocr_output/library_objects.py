"""Convert the objects that OCR libraries return to plain data, without importing the libraries."""

from collections.abc import Mapping, MutableSequence
from typing import Any

from ..sources import is_list

# Docling; docTR; Azure's current SDK; Azure's earlier SDK, Google's clients and pandas.
_EXPORT_METHODS = ("export_to_dict", "export", "as_dict", "to_dict")


def export_results(value: Any) -> list[Any]:
    """Return one result, or a sequence of results, as a list of dicts and lists."""
    # Protobuf's repeated fields are not lists.
    if is_list(value) or isinstance(value, MutableSequence):
        return [_export_result(result) for result in value]
    return [_export_result(value)]


def _export_result(result: Any) -> Any:
    if result is None or isinstance(result, dict | list | tuple | str | int | float):
        return result
    if hasattr(type(result), "ListFields"):
        return _export_protobuf(result)
    if (exported := _call_export_method(result)) is not None:
        return exported
    # Docling's ConversionResult holds the status next to the document.
    if (document := _call_export_method(getattr(result, "document", None))) is not None:
        if (status := getattr(result, "status", None)) is None:
            return document
        errors = [getattr(error, "error_message", error) for error in getattr(result, "errors", ())]
        return {"document": document, "status": getattr(status, "value", status), "errors": errors}
    # Textractor's Document holds the raw response.
    return _call_export_method(getattr(result, "response", None)) or result


def _call_export_method(value: Any) -> Any:
    """Return `value` as plain data, or None if it has no export method."""
    if isinstance(value, dict):
        return value
    for name in _EXPORT_METHODS:
        # Google's messages define `to_dict` on the metaclass, so instances do not have it.
        if callable(export := getattr(type(value), name, None)):
            try:
                return export(value)
            except TypeError:
                continue  # An unrelated method of the same name, which takes other arguments.
    return None


def _export_protobuf(value: Any) -> Any:
    if hasattr(type(value), "ListFields"):
        return {field.name: _export_protobuf(item) for field, item in value.ListFields()}
    if isinstance(value, Mapping):
        return {key: _export_protobuf(item) for key, item in value.items()}
    if isinstance(value, MutableSequence):
        return [_export_protobuf(item) for item in value]
    return value
