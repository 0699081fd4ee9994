"""Find the documents among the files and directories that a command was given."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import ReadError
from ..suffixes import DOCUMENT_SUFFIXES
from ..writing import compute_file_digest, is_descriptor_path

_MAX_EXAMPLE_COUNT = 3
# The readers refuse any larger file.
_MAX_FILE_BYTES = 1_000_000_000
_SIDECAR_NAME = re.compile(r"\..+\.(spacy-tpp|lock|partial|progress|[0-9a-f]{8}\.tmp)")


def get_file_size(source: str) -> int:
    """Return the size of a regular file in bytes, or 0 for any other path."""
    return os.path.getsize(source) if os.path.isfile(source) else 0


def compute_input_digest(source: str) -> str:
    """Return a digest of a file's content, or "" for a pipe or a file that cannot be read."""
    with suppress(OSError):
        if 0 < get_file_size(source) <= _MAX_FILE_BYTES:
            return compute_file_digest(source)[:32]
    return ""


def read_descriptor(source: str) -> bytes | None:
    """Return the content of a path such as `/dev/fd/63`, which only this process can open."""
    if is_descriptor_path(source):
        with suppress(OSError), open(source, "rb") as file:
            content = bytearray()
            while len(content) <= _MAX_FILE_BYTES and (chunk := file.read(1 << 20)):
                content += chunk
            return bytes(content)
    return None


class DocumentFinder:
    """An iterable of each named file, and of the documents under each directory in sorted order.

    Directories are listed lazily. The file `output` and a redirected stdout are not documents.

    Attributes:
        errors: One error for each directory that cannot be listed or has no documents.
    """

    def __init__(self, paths: Sequence[str], output: Path | None = None) -> None:
        self.errors: list[ReadError] = []
        self._paths = paths
        self._output = output
        self._skipped_counts: Counter[str] = Counter()
        self._skipped_examples: dict[str, list[str]] = {}

    @property
    def file_count(self) -> int | None:
        """The number of documents, or None if directories would have to be searched for it."""
        return None if any(map(os.path.isdir, self._paths)) else len(self._paths)

    def __iter__(self) -> Iterator[str]:
        for path in self._paths:
            if not os.path.isdir(path):
                yield path
                continue
            has_documents = False
            error_count = len(self.errors)
            for source in self._walk_directory(path):
                has_documents = True
                yield source
            if not has_documents and len(self.errors) == error_count:
                cause = "the directory contains no PDF, image or OCR output."
                self.errors.append(ReadError(cause, path))

    def describe_skipped_entries(self) -> Iterator[str]:
        """Yield one line for each reason for which directory entries were skipped."""
        for reason, count in self._skipped_counts.items():
            examples = ", ".join(self._skipped_examples[reason])
            ellipsis = ", ..." if count > _MAX_EXAMPLE_COUNT else ""
            yield f"Skipped {count:,} {reason}: {examples}{ellipsis}"

    def _walk_directory(self, directory: str) -> Iterator[str]:
        try:
            names = sorted(os.listdir(directory))
        except OSError as error:
            cause = f"the directory cannot be listed: {error.strerror}."
            self.errors.append(ReadError(cause, directory))
            return
        for name in names:
            path = os.path.join(directory, name)
            if _SIDECAR_NAME.fullmatch(name) or self._is_output(path):
                continue
            if name.startswith("."):
                self._record_skipped("hidden", path)
            elif os.path.isdir(path) and not os.path.islink(path):
                yield from self._walk_directory(path)
            elif not os.path.isfile(path):
                self._record_skipped("linked or special", path)
            elif os.path.splitext(name)[1].lower() in DOCUMENT_SUFFIXES:
                yield path
            else:
                self._record_skipped("with an unsupported suffix", path)

    def _is_output(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.stat(self._output or sys.stdout.fileno()), os.stat(path))
        return False

    def _record_skipped(self, reason: str, path: str) -> None:
        self._skipped_counts[reason] += 1
        if self._skipped_counts[reason] <= _MAX_EXAMPLE_COUNT:
            self._skipped_examples.setdefault(reason, []).append(path)
