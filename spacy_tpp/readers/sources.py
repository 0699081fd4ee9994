"""The file name and the content of a source, and the messages that name it."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ReadError, ReadWarning
from .signatures import FILE_HEADER_SIZE, detect_image_format, is_pdf

MAX_FILE_MB = 1000
_MAX_PATH_LENGTH = 4096
# Parsed JSON and XML take several times their size in memory.
MAX_TEXT_MB = 250
_CHUNK_SIZE = 1 << 20

_PACKAGE_DIRECTORY = f"{Path(__file__).parents[1]}{os.sep}"
_source_name: ContextVar[str] = ContextVar("source_name", default="")


def is_from_package(source: Any, package: str) -> bool:
    """Return whether `source` is an instance of a class from `package`, without importing it."""
    return any(str(base.__module__).partition(".")[0] == package for base in type(source).__mro__)


def is_list(value: Any) -> bool:
    """Return whether `value` is a list, a tuple or an array with at least one dimension."""
    return isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def get_source_name(source: Any) -> str:
    """Return the path of `source` as given, or an empty string if it is not a file."""
    if is_from_package(source, "pdfplumber"):
        source = getattr(source, "pdf", source).stream
    if hasattr(source, "read"):
        source = getattr(source, "name", None)
    if not isinstance(source, str | os.PathLike) or _is_file_content(source):
        return ""
    # A name that is not valid Unicode could not be saved with the Doc.
    return os.fsdecode(source).encode(errors="replace").decode()


@contextmanager
def attribute_errors_to(source: Any) -> Iterator[None]:
    """Prefix the file name of `source` to each `ReadError` and `warn_incomplete` in the block."""
    name = get_source_name(source)
    token = _source_name.set(name)
    try:
        yield
    except ReadError as error:
        raise ReadError.from_exception(error, name) from None
    finally:
        _source_name.reset(token)


def warn_incomplete(cause: str, category: type[ReadWarning] = ReadWarning) -> None:
    """Warn that content of the file being read may be missing. `cause` omits the file name."""
    message = str(ReadError(cause, _source_name.get()))
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE_DIRECTORY,))


def read_source_bytes(source: Any) -> bytes | None:
    """Return the bytes of a path, a buffer or an open file, or None for any other object."""
    if _is_file_content(source):
        raise ReadError(
            "the string looks like a file's content, not its path. Pass the content as "
            "bytes: text.encode()."
        )
    try:
        if isinstance(source, bytes | bytearray | memoryview):
            return _read_file(io.BytesIO(source))
        if isinstance(source, str | os.PathLike):
            if os.path.isdir(source):
                raise ReadError("this is a directory. Name the files inside it.")
            with open(source, "rb") as file:
                return _read_file(file)
        return _read_file(source) if hasattr(source, "read") else None
    except ReadError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise ReadError(f"the file cannot be read: {reason.rstrip('.')}.") from None


def _is_file_content(source: Any) -> bool:
    if not isinstance(source, str) or os.path.exists(source):
        return False
    return (
        len(source) > _MAX_PATH_LENGTH
        or "\n" in source
        or source.startswith(('{"', "[{", "[[", "<"))
    )


def _read_file(file: Any) -> bytes:
    if isinstance(file.read(0), str):
        raise ReadError('the file is open in text mode. Open it with "rb".')
    size = 0
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0, os.SEEK_END)
        size = file.tell()
        file.seek(0)
    content = io.BytesIO()
    # The size of a pipe is unknown, so the limit is also checked after each chunk.
    while chunk := file.read(_CHUNK_SIZE):
        content.write(chunk)
        _check_file_size(
            max(size, content.tell()), content.getbuffer()[:FILE_HEADER_SIZE].tobytes()
        )
    if not content.tell():
        raise ReadError("the file is empty.")
    return content.getvalue()


def _check_file_size(size: int, file_header: bytes) -> None:
    if is_pdf(file_header) or detect_image_format(file_header):
        limit, file_type = MAX_FILE_MB, "a PDF or an image"
    else:
        limit, file_type = MAX_TEXT_MB, "anything but PDFs and images"
    if size > limit * 1_000_000:
        raise ReadError(
            f"the file is larger than {limit:,} MB, the limit for {file_type}. Split it up."
        )
