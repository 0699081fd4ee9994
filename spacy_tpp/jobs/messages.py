"""The objects that a pool and its worker processes send to each other."""

import hashlib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ReadError, ReadWarning
from ..writing import compute_file_digest


class InputFile(NamedTuple):
    """A file to process, with its `content` if a worker could not open `source` itself."""

    source: str
    content: bytes | None = None


class Limits(NamedTuple):
    """The limits for the step that a worker is about to start.

    Attributes:
        indices: The indices, within the task, of the files that the step processes.
        timeout: The time limit for each of those files in seconds.
        elapsed: The seconds that earlier steps have used of `timeout`.
        max_rss: The resident memory in bytes that the worker may reach.
    """

    indices: list[int]
    timeout: float
    elapsed: float
    max_rss: float


@dataclass
class FileResult:
    """The result for one file.

    Attributes:
        source: The path as given.
        digest: The digest of the file's content before it was read.
        value: What the pool's `convert` function returned, unless there is an `error`.
        error: Why the file has no value.
        warnings: The text of each warning about the file.
    """

    source: str
    digest: str = ""
    value: Any = None
    error: ReadError | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass
class PipelineInfo:
    """What a command needs to know about the pipeline that its workers loaded.

    Attributes:
        path: The pipeline's directory.
        labels: The entity labels.
        item_labels: The labels of line item cells.
        column_labels: The labels that are columns of `--format csv`, or None if the columns
            are the keys found in the documents.
        warnings: The text of each warning from loading.
        invoice_field_types: The type of each invoice field, if the pipeline finds invoices.
        invoice_line_types: The type of each value of their lines.
    """

    path: Path | None = None
    labels: list[str] = field(default_factory=list)
    item_labels: list[str] = field(default_factory=list)
    column_labels: list[str] | None = None
    warnings: list[str] = field(default_factory=list)
    invoice_field_types: dict[str, type] = field(default_factory=dict)
    invoice_line_types: dict[str, type] = field(default_factory=dict)

    def compute_digest(self) -> str:
        """Return a digest of the pipeline's files that ignores their location, or "" if none."""
        if self.path is None:
            return ""
        paths = sorted(self.path.rglob("*"))
        digests = [compute_file_digest(p) for p in paths if p.is_file() and p.suffix != ".pyc"]
        return hashlib.sha256("".join(digests).encode()).hexdigest()


@contextmanager
def redirect_warnings(handle_warning: Callable[[str], None]) -> Iterator[None]:
    """Pass the text of each warning in the block to `handle_warning`, including repeats."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", ReadWarning)
        warnings.showwarning = lambda message, *_, **__: handle_warning(str(message))
        yield
