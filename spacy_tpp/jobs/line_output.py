"""A JSON Lines or CSV output file that grows as results arrive, and can be resumed.

The journal has a checksum of every line that a run wrote, which tells those lines from the ones
that a user added. If an earlier result exists, a new job writes to the hidden draft
`.NAME.partial`, which has its own journal and replaces the result when the job is complete.
"""

import csv
import json
import os
import shutil
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import TppError
from ..writing import OutputFile, get_sidecar_path, translate_write_errors
from .files import get_file_size
from .journal import Journal, ResumeError, match_sources, read_resumable_journal
from .messages import FileResult

_REMEDY = "To start again, leave out --resume, and add --overwrite if you edited the file."
_HEADER_INDEX = -1
_BYTE_ORDER_MARK = "\ufeff".encode()


@dataclass
class _Comparison:
    """How an output differs from its journal.

    Attributes:
        entry_count: The number of entries, from the first, whose lines are all present.
        size: The size of the output in bytes without an incomplete last record.
        user_line_count: The number of lines that the journal does not list.
        is_edited: Whether a line that the journal lists was changed, moved or removed.
    """

    entry_count: int = 0
    size: int = 0
    user_line_count: int = 0
    is_edited: bool = False


class LineOutput:
    """Appends the lines of each result to `output`, which the caller has locked.

    Attributes:
        journal: The journal of the job, once it is resumed or started.
    """

    def __init__(self, output: OutputFile) -> None:
        self.journal: Journal | None = None
        self._output = output
        self._final_path = Path(os.path.realpath(output.path))
        self._draft_path = get_sidecar_path(output.path, "partial")
        self._final_journal_path = get_sidecar_path(output.path, "progress")
        self._draft_journal_path = get_sidecar_path(output.path, "partial.progress")
        self._path = self._final_path
        with translate_write_errors(output.path):
            # A run was killed between the two renames of `_commit_draft`.
            if self._draft_journal_path.exists() and not self._draft_path.exists():
                self._draft_journal_path.replace(self._final_journal_path)

    def check_replaceable(self) -> None:
        """Like `OutputFile.check_replaceable`, but also accept an interrupted job's output."""
        try:
            self._output.check_replaceable()
        except TppError:
            with translate_write_errors(self._output.path):
                if not self._is_unmodified():
                    raise
                self._output.record_checksum(self._final_path)

    def resume(self, identity: Mapping[str, str], sources: Sequence[str]) -> list[str]:
        """Continue the earlier job, if any, and return the `sources` that it still lacks.

        Raises:
            ResumeError: If the output is not that of a job with this `identity`.
        """
        if not get_file_size(str(self._final_path)):
            return list(sources)
        with translate_write_errors(self._output.path):
            try:
                journal, comparison = self._verify(self._final_journal_path, identity)
            except ResumeError:
                draft_journal = Journal.read(self._draft_journal_path)
                if draft_journal is None or draft_journal.find_changed_options(identity):
                    raise
                self.check_replaceable()
                self._path = self._draft_path
                journal, comparison = self._verify(self._draft_journal_path, identity)

            os.truncate(self._path, comparison.size)
            if not comparison.size:
                return list(sources)
            _terminate_last_line(self._path, b"\r\n" if journal.header else b"\n")
            del journal.entries[comparison.entry_count :]
            pairs, stale_indices = match_sources(journal, sources)
            if stale_indices and self._path == self._draft_path:
                return list(sources)
            if self._path == self._final_path:
                self._discard_draft()
            if stale_indices:
                self._remove_entries(journal, stale_indices)
            else:
                journal.save()
        self.journal = journal
        if comparison.user_line_count:
            warnings.warn(
                f"{self._output.path}: keeping {comparison.user_line_count:,} added line(s) that "
                "the progress file does not list.",
                stacklevel=2,
            )
        finished = {pairs[index] for index in pairs.keys() - stale_indices}
        return [source for index, source in enumerate(sources) if index not in finished]

    def start(self, identity: Mapping[str, str], columns: Any, header: str) -> None:
        """Begin a new job, whose CSV `columns` and `header` row a resumed run will reuse."""
        has_earlier_result = get_file_size(str(self._final_path)) > 0
        self._path = self._draft_path if has_earlier_result else self._final_path
        journal_path = self._draft_journal_path if has_earlier_result else self._final_journal_path
        self.journal = Journal(journal_path, identity, columns, header)
        with translate_write_errors(self._output.path):
            self._discard_draft()
            if has_earlier_result:
                self._create_draft()
            self.journal.save()
            self._append_bytes(header.encode())

    def append_result(self, result: FileResult, text: str) -> None:
        """Append `text`, the lines of `result`. After an exception, nothing of it remains."""
        assert self.journal is not None
        content = text.encode()
        entry = self.journal.create_entry(result.source, result.digest, _compute_checksums(content))
        with translate_write_errors(self._output.path):
            sizes = {path: path.stat().st_size for path in (self._path, self.journal.path)}
            try:
                self.journal.append_entries([entry])
                self._append_bytes(content)
            except BaseException:
                for path, size in sizes.items():
                    os.truncate(path, size)
                raise

    def finish(self) -> None:
        """Make the complete job the output."""
        if self.journal is None:
            return
        with translate_write_errors(self._output.path):
            if self._path == self._draft_path:
                self._output.check_replaceable()
                self._commit_draft()
            # The user may also have added lines while the job ran.
            if self._is_unmodified():
                self._output.record_checksum(self._final_path)

    def _is_unmodified(self) -> bool:
        journal = Journal.read(self._final_journal_path)
        if journal is None:
            return False
        expected = _Comparison(len(journal.entries), self._final_path.stat().st_size)
        return _compare_with_journal(self._final_path, journal) == expected

    def _verify(
        self, journal_path: Path, identity: Mapping[str, str]
    ) -> tuple[Journal, _Comparison]:
        journal = read_resumable_journal(journal_path, self._output.path, identity, _REMEDY)
        comparison = _compare_with_journal(self._path, journal)
        if comparison.is_edited:
            raise ResumeError(self._output.path, "its rows were edited", _REMEDY)
        return journal, comparison

    def _append_bytes(self, content: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(content)

    def _remove_entries(self, journal: Journal, indices: set[int]) -> None:
        self._create_draft()
        with self._final_path.open("rb") as file, self._draft_path.open("ab") as draft:
            lines = _attribute_lines(file, journal)
            draft.writelines(line for line, index in lines if index not in indices)
        journal.entries = [e for index, e in enumerate(journal.entries) if index not in indices]
        journal.path = self._draft_journal_path
        journal.save()
        self._commit_draft()
        journal.path = self._final_journal_path

    def _create_draft(self) -> None:
        self._draft_path.touch(exist_ok=False)
        shutil.copymode(self._final_path, self._draft_path)

    def _commit_draft(self) -> None:
        with self._draft_path.open("ab") as draft:
            os.fsync(draft.fileno())
        self._draft_path.replace(self._final_path)
        self._draft_journal_path.replace(self._final_journal_path)

    def _discard_draft(self) -> None:
        self._draft_journal_path.unlink(missing_ok=True)
        self._draft_path.unlink(missing_ok=True)


def _compute_checksum(line: bytes) -> int:
    """Ignore the line ending and the byte order mark, which an editor may change when it saves."""
    return zlib.crc32(line.removeprefix(_BYTE_ORDER_MARK).rstrip(b"\r\n"))


def _compute_checksums(content: bytes) -> list[int]:
    return [_compute_checksum(line) for line in content.split(b"\n")[:-1]]


def _list_expected_lines(journal: Journal) -> Iterator[tuple[int, int]]:
    """Yield the entry index and the checksum of each line that the journal lists."""
    for checksum in _compute_checksums(journal.header.encode()):
        yield _HEADER_INDEX, checksum
    for index, entry in enumerate(journal.entries):
        for checksum in entry.checksums:
            yield index, checksum


def _attribute_lines(
    lines: Iterable[bytes], journal: Journal
) -> Iterator[tuple[bytes, int | None]]:
    """Yield each line with the index of its entry, or with None if the journal does not list it."""
    expected_lines = _list_expected_lines(journal)
    expected = next(expected_lines, None)
    for line in lines:
        if expected is not None and _compute_checksum(line) == expected[1]:
            yield line, expected[0]
            expected = next(expected_lines, None)
        else:
            yield line, None


def _compare_with_journal(path: Path, journal: Journal) -> _Comparison:
    expected_lines = _list_expected_lines(journal)
    expected = next(expected_lines, None)
    comparison = _Comparison(entry_count=len(journal.entries))
    # The end of the last complete entry, and the user lines since then.
    complete_size = trailing_line_count = 0
    with path.open("rb") as file:
        for line, index in _attribute_lines(file, journal):
            if index is not None:
                expected = next(expected_lines, None)
            elif _is_cut_off(line, journal.header, expected[0] if expected else None):
                break
            else:
                comparison.user_line_count += 1
                trailing_line_count += 1
            comparison.size += len(line)
            if index is not None and (expected is None or expected[0] != index):
                complete_size, trailing_line_count = comparison.size, 0
    if expected is not None:
        comparison.entry_count = max(expected[0], 0)
        comparison.size = complete_size
    # Lines may be missing only at the end, where a crash cuts them off.
    comparison.is_edited = trailing_line_count > 0 and (expected is not None or not complete_size)
    return comparison


def _is_cut_off(line: bytes, header: str, expected_index: int | None) -> bool:
    """Return whether `line` is part of a record, and not a user's line without a line break.

    Args:
        line: A line that the journal does not list.
        header: The header row of a CSV file, or "" for JSON Lines.
        expected_index: The entry whose line is missing at this position, if any.
    """
    # Some editors end lines with a carriage return alone.
    if line.endswith(b"\n") or b"\r" in line[:-1]:
        return False
    if expected_index == _HEADER_INDEX:
        return header.encode().startswith(line)
    if not header:
        with suppress(ValueError, RecursionError):
            json.loads(line)
            return False
        return line.startswith(b"{")
    if line.startswith(b'"') and line.count(b'"') % 2:
        return True
    if expected_index is None:
        return False
    if line.endswith(b",") or line.count(b'"') % 2:
        return True
    with suppress(csv.Error):
        cells, names = csv.reader([line.decode("latin-1"), header.splitlines()[0]])
        return len(cells) < len(names)
    return True


def _terminate_last_line(path: Path, line_ending: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        last_byte = file.read(1)
        if last_byte != b"\n":
            file.write(line_ending.removeprefix(last_byte))
