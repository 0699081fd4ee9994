"""The progress file, from which `--resume` learns which input files an output already has.

It is JSON Lines: a header with the job's identity, then an `Entry` for each finished file. An
entry is written before its result, so whatever the journal does not list is the user's content.
"""

import json
import os
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ..errors import TppError
from ..writing import open_atomically
from .files import compute_input_digest


class Entry(NamedTuple):
    """One input file and its result.

    Attributes:
        path: The file's absolute path.
        relative_path: Its path from the journal's directory, which survives moving both.
        digest: The digest of its content.
        checksums: What identifies its result in the output. The output's class defines them.
    """

    path: str
    relative_path: str
    digest: str
    checksums: Sequence[Any] = ()


class ResumeError(TppError):
    """An output cannot be resumed."""

    def __init__(self, output: Path, reason: str, remedy: str) -> None:
        super().__init__(f"{output}: cannot be resumed, because {reason}. {remedy}")


@dataclass
class Journal:
    """The content of the progress file at `path`.

    Attributes:
        identity: The options that determine the results.
        columns: The columns of a CSV output, which the first run chooses.
        header: The text of the output's header row.
        entries: The entries as read. `append_entries` does not add to them, to bound memory.
    """

    path: Path
    identity: Mapping[str, str]
    columns: Any = None
    header: str = ""
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Journal | None":
        """Return the journal at `path`, or None if it is missing or damaged."""
        try:
            with path.open("rb") as file:
                journal = cls(path, **json.loads(file.readline()))
                # A killed run can leave its last line incomplete.
                lines = (line for line in file if line.endswith(b"\n"))
                journal.entries = [Entry(*json.loads(line)) for line in lines]
        except (FileNotFoundError, ValueError, TypeError, RecursionError):
            return None
        return journal

    def save(self) -> None:
        """Replace the progress file atomically."""
        header = {"identity": self.identity, "columns": self.columns, "header": self.header}
        with open_atomically(self.path) as file:
            file.writelines(map(_encode_line, [header, *self.entries]))

    def append_entries(self, entries: Iterable[Entry]) -> None:
        """Add `entries` to the progress file."""
        with self.path.open("ab") as file:
            file.writelines(map(_encode_line, entries))

    def create_entry(self, source: str, digest: str, checksums: Sequence[Any] = ()) -> Entry:
        """Return the entry for the input file `source`, whose content has `digest`."""
        directory, name = os.path.split(source)
        path = relative_path = os.path.join(os.path.realpath(directory), name)
        with suppress(ValueError):  # Windows has no relative path between two drives.
            relative_path = os.path.relpath(path, self.path.parent)
        return Entry(path, relative_path, digest, checksums)

    def find_changed_options(self, identity: Mapping[str, str]) -> list[str]:
        """Return the keys whose values differ between `identity` and the journal's."""
        return [name for name, value in identity.items() if self.identity.get(name) != value]


def read_resumable_journal(
    path: Path, output: Path, identity: Mapping[str, str], remedy: str
) -> Journal:
    """Return the journal at `path`, or raise `ResumeError` if it is not that of this job."""
    journal = Journal.read(path)
    if journal is None:
        raise ResumeError(output, f"its progress file {path} is missing or damaged", remedy)
    if changed_options := journal.find_changed_options(identity):
        reason = f"it was started with another {' and '.join(changed_options)}"
        raise ResumeError(output, reason, remedy)
    return journal


def match_sources(journal: Journal, sources: Sequence[str]) -> tuple[dict[int, int], set[int]]:
    """Pair the journal's entries with input files, and update the paths of files that moved.

    A file that is named twice needs two entries. An entry without a file stays valid.

    Returns:
        The index in `sources` for each paired entry's index, and the indices of the stale entries,
        whose files were changed or renamed.
    """
    entries = journal.entries
    files = [journal.create_entry(source, compute_input_digest(source)) for source in sources]
    pairs: dict[int, int] = {}

    def pair_by_key(
        get_file_key: Callable[[Entry], Hashable], get_entry_key: Callable[[Entry], Hashable]
    ) -> None:
        paired_indices = set(pairs.values())
        candidates: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for file_index, file in enumerate(files):
            if file_index not in paired_indices:
                candidates[get_file_key(file)].append(file_index)
        for index, entry in enumerate(entries):
            if index not in pairs and (matches := candidates.get(get_entry_key(entry))):
                pairs[index] = matches.popleft()

    def has_moved(entry: Entry) -> bool:
        # While the original exists, a file with the same content is another document.
        return bool(entry.digest) and not os.path.lexists(entry.path)

    def get_name_and_digest(entry: Entry) -> tuple[str, str]:
        return os.path.basename(entry.path), entry.digest

    pair_by_key(lambda file: file.path, lambda entry: entry.path)
    pair_by_key(lambda file: file.relative_path, lambda entry: entry.relative_path)
    pair_by_key(get_name_and_digest, lambda entry: has_moved(entry) and get_name_and_digest(entry))
    # The unchanged files show where a directory went, and so where its changed files are.
    moves = _find_moved_directories((entries[i].path, files[j].path) for i, j in pairs.items())
    pair_by_key(lambda file: file.path, lambda entry: _apply_moves(entry.path, moves))
    pair_by_key(lambda file: file.digest, lambda entry: has_moved(entry) and entry.digest)

    stale_indices = set()
    for index, file_index in pairs.items():
        if get_name_and_digest(entries[index]) != get_name_and_digest(files[file_index]):
            stale_indices.add(index)
        entries[index] = files[file_index]._replace(checksums=entries[index].checksums)
    return pairs, stale_indices


def _find_moved_directories(path_pairs: Iterable[tuple[str, str]]) -> dict[PurePath, PurePath]:
    """Map each directory that no longer exists to its new path, given old and new file paths."""
    moves = {}
    for directories in {(os.path.dirname(old), os.path.dirname(new)) for old, new in path_pairs}:
        old_directory, new_directory = map(PurePath, directories)
        while not os.path.exists(old_directory):
            moves[old_directory] = new_directory
            if old_directory.name != new_directory.name or not old_directory.name:
                break
            old_directory, new_directory = old_directory.parent, new_directory.parent
    return moves


def _apply_moves(path: str, moves: Mapping[PurePath, PurePath]) -> str:
    for directory in PurePath(path).parents:
        if directory in moves:
            return str(moves[directory] / PurePath(path).relative_to(directory))
    return path


def _encode_line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
