"""Read PaddleOCR 2: the lists that `ocr` returns, its tools' records and its server's replies."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...document.page import Page
from .fields import get_field, get_first_field, get_first_item, get_list, get_string, has_field
from .status import make_failure_error
from .text_lines import has_leading_polygon, read_line_lists
from .words import OcrWord, parse_polygon, split_line

NAME = "PaddleOCR"

_SUCCESS_STATUS = "000"


def matches(result: Any) -> bool:
    return _is_line(result) or _is_line(get_first_item(result)) or _is_server_reply(result)


def read(results: Sequence[Any]) -> Iterator[Page]:
    entries: list[Any] = []
    for result in results:
        if not _is_server_reply(result):
            entries.append(result)
        elif (status := str(get_field(result, "status"))) == _SUCCESS_STATUS:
            entries += get_list(result, "results")
        else:
            raise make_failure_error(f"status {status}", str(get_field(result, "msg")))
    yield from read_line_lists(entries, _is_line, _read_line)


def _is_server_reply(result: Any) -> bool:
    return all(has_field(result, name) for name in ("status", "msg", "results"))


def _is_line(entry: Any) -> bool:
    if has_leading_polygon(entry):
        return isinstance(get_first_item(entry[1]), str)
    is_label_record = has_field(entry, "transcription") and has_field(entry, "points")
    return is_label_record or has_field(entry, "textRegion")


def _read_line(entry: Any, line_index: int) -> Iterator[OcrWord]:
    if has_leading_polygon(entry):
        text, points = entry[1][0], entry[0]
    else:
        text = get_string(entry, "transcription" if has_field(entry, "transcription") else "text")
        points = get_first_field(entry, "points", "textRegion")
    return split_line(text, parse_polygon(points), line_index)
