"""Collect the warnings and errors of an import."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import ReadError, TppError


class ImportLog:
    """Warnings and errors, each prefixed with the file or task that it is about."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self._warnings: list[str] = []
        self._counts: Counter[str] = Counter()
        self._source = ""

    @property
    def warnings(self) -> list[str]:
        totals = [f"{name}: {count:,}" for name, count in self._counts.items() if count]
        return self._warnings + totals

    def warn(self, message: str) -> None:
        self._warnings.append(str(ReadError(message, self._source)))

    def add_count(self, name: str, count: int = 1) -> None:
        """Count a problem that is too common to report case by case."""
        self._counts[name] += count

    @contextmanager
    def capture_errors(self, source: str) -> Iterator[None]:
        """Attribute the block's warnings to `source`, and record a `TppError` without raising."""
        outer_source, self._source = self._source, source
        try:
            yield
        except TppError as error:
            message = str(error)
            self.errors.append(message if message.startswith(source) else f"{source}: {message}")
        finally:
            self._source = outer_source
