"""Errors and warnings for jobs that failed, are unfinished or returned a partial result."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ...errors import EmptyPageWarning, ReadError, format_page_numbers
from ..sources import warn_incomplete
from .fields import get_field, has_field

_MAX_REASON_LENGTH = 300
# Bounds the work that a corrupt page number or page count can cause.
_MAX_LISTED_NUMBER = 100_000


def describe_error(error: Any) -> str:
    """Return the message or code of an engine's error object. It is empty for "no error"."""
    if isinstance(error, str):
        return error
    for name in ("message", "errorMessage", "code"):
        if has_field(error, name) and (reason := get_field(error, name)):
            return str(reason)
    return ""


def _join_reasons(reasons: Iterable[str]) -> str:
    distinct_reasons = dict.fromkeys(reason.rstrip(".") for reason in reasons if reason)
    return "; ".join(distinct_reasons)[:_MAX_REASON_LENGTH]


def make_failure_error(*reasons: str) -> ReadError:
    """Return the error for a job that failed."""
    return ReadError(
        f"the engine reported a failure ({_join_reasons(reasons)}). Run it again on the document."
    )


def make_unfinished_error(status: str) -> ReadError:
    """Return the error for a job that is queued or running."""
    return ReadError(
        f"the job had not finished ({status}). Wait for it, then fetch the result again."
    )


def raise_for_error(response: Any) -> None:
    """Raise `ReadError` if `response` has an `error` object, as Google and Azure return."""
    if reason := describe_error(get_field(response, "error")):
        raise make_failure_error(reason)


def warn_reported_problems(format_name: str, reasons: Iterable[str]) -> None:
    """Pass on the non-fatal errors and warnings of an engine, if `reasons` has any."""
    if text := _join_reasons(reasons):
        warn_incomplete(f"{format_name} reported a problem, so text may be missing: {text}.")


def find_missing_numbers(numbers: Iterable[float], expected: range) -> list[int]:
    """Return the values of `expected` that occur less often in `numbers` than the others.

    Counting occurrences supports a list that combines several documents of the same length.
    """
    counts = Counter(numbers)
    document_count = max(counts.values(), default=1)
    return [number for number in expected[:_MAX_LISTED_NUMBER] if counts[number] < document_count]


def warn_missing_pages(
    format_name: str, pages: Iterable[tuple[float, float]], *, starts_at_one: bool = False
) -> None:
    """Warn if the page numbers of a result show that it lacks some pages.

    Args:
        format_name: The engine's name, for the message.
        pages: Each page's number and the page count of its document, which is 0 if unknown.
        starts_at_one: Whether pages before the first one count as missing if the page count is
            unknown. Otherwise only gaps do.
    """
    numbers_by_page_count: dict[int, list[int]] = defaultdict(list)
    for number, page_count in pages:
        numbers_by_page_count[max(int(page_count), 0)].append(int(number))
    for page_count, numbers in numbers_by_page_count.items():
        if page_count:
            missing = find_missing_numbers(numbers, range(1, page_count + 1))
        else:
            first_number = 1 if starts_at_one else max(min(numbers), 1)
            missing = find_missing_numbers(set(numbers), range(first_number, max(numbers)))
        if missing:
            message = f"the {format_name} result lacks {format_page_numbers(missing)}."
            if page_count:
                present_count = page_count - len(missing)
                message += f" It holds {present_count} of the document's {page_count} pages."
            warn_incomplete(message, EmptyPageWarning)
