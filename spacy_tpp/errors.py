"""The exception and warning classes."""

from collections.abc import Collection


class TppError(ValueError):
    """An error that the user can correct. The message gives the cause and the remedy."""


class ReadError(TppError):
    """A file or a Python object could not be read as a document.

    Readers raise it without `source`, and `spacy_tpp.read` adds the file name.

    Attributes:
        cause: The message without the file name.
        source: The file name, or None if the input was not a file.
    """

    def __init__(self, cause: str, source: str | None = None) -> None:
        super().__init__(cause, source)
        self.cause = cause
        self.source = source

    @classmethod
    def from_exception(cls, error: BaseException, source: str) -> "ReadError":
        """Return a `ReadError` that attributes `error` to the file `source`."""
        if not isinstance(error, TppError):
            return cls(f"failed with {type(error).__name__}: {error}", source)
        return cls(error.cause if isinstance(error, ReadError) else str(error), source)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}" if self.source else self.cause


class ReadWarning(UserWarning):
    """A document was read, but part of its content may be missing. The message names that part."""


class EmptyPageWarning(ReadWarning):
    """Some pages of a document have no text. The other pages were read."""


def format_page_numbers(numbers: Collection[int]) -> str:
    """Return page numbers for a message, such as `page 2` or `pages 1-3, 7`."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    ranges = ", ".join("-".join(map(str, run)) for run in runs)
    return f"page {ranges}" if len(numbers) == 1 else f"pages {ranges}"
