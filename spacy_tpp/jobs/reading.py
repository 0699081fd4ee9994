"""Process one file at a time in a worker, with errors and warnings as in a direct call."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from ..errors import ReadWarning
from .pool import WorkerPool
from .settings import Settings

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab


def process_file(pool: WorkerPool, source: str) -> Any:
    """Return the pool's value for one file, and reissue the file's warnings.

    Raises:
        ReadError: If the file cannot be processed, or exceeds a limit.
    """
    (result,) = pool.process_files([source])
    for message in result.warnings:
        warnings.warn(message, ReadWarning, stacklevel=2)
    if result.error is not None:
        raise result.error
    return result.value


@contextmanager
def open_reader(settings: Settings) -> Iterator[Callable[[str | PathLike[str], "Vocab"], "Doc"]]:
    """Yield a function like `spacy_tpp.read` that reads a path under the limits of `settings`."""
    with WorkerPool(settings, _serialize_doc) as pool:

        def read_document(path: str | PathLike[str], vocab: "Vocab") -> "Doc":
            from spacy.tokens import Doc

            return Doc(vocab).from_bytes(process_file(pool, fspath(path)))

        yield read_document


def _serialize_doc(doc: "Doc", settings: Settings) -> bytes:
    return doc.to_bytes()
