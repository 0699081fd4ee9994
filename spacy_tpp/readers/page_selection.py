"""The selection of pages to read, and the result of reading them."""

import operator
import reprlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..document.page import Page
from ..errors import ReadError, format_page_numbers


class ReaderResult(NamedTuple):
    """The result of a reader.

    Attributes:
        pages: The selected pages.
        skipped_ocr_numbers: The numbers of the pages that needed OCR and did not get it.
    """

    pages: list[Page]
    skipped_ocr_numbers: list[int]


class PageSelection:
    """A validated `pages` argument: page numbers counted from 1, or None for all pages."""

    def __init__(self, pages: Iterable[int] | int | None = None) -> None:
        self._requested_numbers: set[int] | None = None
        if pages is None:
            return
        values = pages if isinstance(pages, Iterable) else [pages]
        try:
            self._requested_numbers = set(map(operator.index, values))
        except TypeError:
            self._requested_numbers = set()
        if min(self._requested_numbers, default=0) < 1:
            raise ReadError(
                "pages must be one or more page numbers from 1, such as [1, 3], not "
                f"{reprlib.repr(pages)}."
            )

    def select_numbers(self, available_numbers: Sequence[int]) -> list[int]:
        """Return the selected ones of `available_numbers`, in document order.

        Raises:
            ReadError: If there are no pages, or if a requested page does not exist.
        """
        if not available_numbers:
            raise ReadError("the document has no pages, and so no words.")
        if self._requested_numbers is None:
            return list(available_numbers)
        if missing_numbers := self._requested_numbers.difference(available_numbers):
            raise ReadError(
                f"there is no page {min(missing_numbers)}. The document has "
                f"{format_page_numbers(available_numbers)}."
            )
        return [number for number in available_numbers if number in self._requested_numbers]

    def select_pages(self, pages: list[Page]) -> list[Page]:
        """Return the selected ones of `pages`."""
        selected_numbers = set(self.select_numbers([page.number for page in pages]))
        return [page for page in pages if page.number in selected_numbers]
