"""Find the line of a word from its offset in the document's text."""

from bisect import bisect_right
from collections.abc import Iterable


class LineIndex:
    """Maps character offsets to lines. `lines` has the (start, end) spans of each line."""

    def __init__(self, lines: Iterable[Iterable[tuple[int, int]]]) -> None:
        self._spans = sorted(
            (start, end, line_index)
            for line_index, spans in enumerate(lines)
            for start, end in spans
        )
        self._starts = [start for start, _, _ in self._spans]

    def find_line(self, offset: int) -> int | None:
        """Return the index of the line that contains `offset`, or None."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return None
        _, end, line_index = self._spans[index]
        return line_index if offset < end else None
