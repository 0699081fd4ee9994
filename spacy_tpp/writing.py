"""Write output files atomically, and replace only files that spacy-tpp wrote.

An output `NAME` has a hidden checksum file `.NAME.spacy-tpp` beside it. The checksum is the only
way to tell an unmodified output from one that a user has edited, or from a user's similar file.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from .errors import TppError
from .suffixes import DOCUMENT_SUFFIXES

CHECKSUM_SUFFIX = "spacy-tpp"
_RECORDS_START = re.compile(rb'\[?\{"version": \d+, "source": |source,')


@contextmanager
def translate_write_errors(path: Path | str) -> Iterator[None]:
    """Convert an `OSError` in the block to a `TppError` that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise  # Typer exits without a message when the reader of a pipe closes it.
    except OSError as error:
        raise TppError(f"{path}: cannot be written: {error.strerror or error}.") from None


@contextmanager
def stage_directory(target: Path) -> Iterator[Path]:
    """Yield a temporary directory whose entries move into `target` if the block succeeds."""
    with translate_write_errors(target):
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".spacy-tpp-", dir=target) as directory:
            yield Path(directory)
            _move_entries(Path(directory), target)


def _move_entries(source_directory: Path, target_directory: Path) -> None:
    for path in sorted(source_directory.iterdir()):
        target = target_directory / path.name
        if path.is_dir() and target.is_dir():
            _move_entries(path, target)
        else:
            path.replace(target)


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block succeeds."""
    temporary_path = path.with_name(f".{path.name.lstrip('.')}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def get_sidecar_path(path: Path, suffix: str) -> Path:
    """Return the path of the hidden file `.NAME.SUFFIX` beside `path`, after following links."""
    target = Path(os.path.realpath(path))
    return target.with_name(f".{target.name}.{suffix}")


def compute_file_digest(path: Path | str) -> str:
    """Return the hexadecimal SHA-256 digest of a file."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_descriptor_path(path: Path | str) -> bool:
    """Return whether `path` names a file descriptor of this process, as `/dev/stdout` does."""
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device or a file descriptor such as `/dev/stdout`."""
    if is_descriptor_path(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on `path`, which the system releases if the process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(get_sidecar_path(path, "lock"), blocking=False)
    with translate_write_errors(path):
        try:
            lock.acquire()
        except Timeout:
            raise TppError(
                f"{path}: another run is writing it. Wait for that run, or stop it."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file.
            os.unlink(lock.lock_file)
        lock.release()


@dataclass(frozen=True)
class OutputFile:
    """A file that a command may replace. Commands get one from `claim_output`.

    Attributes:
        path: The path that the user gave.
        command: The name of the command. One command never replaces another command's output.
        overwrite: Whether `--overwrite` was given.
        option: The name of the option that gave `path`, for error messages.
    """

    path: Path
    command: str
    overwrite: bool = False
    option: str = "--output"

    def check_replaceable(self) -> None:
        """Raise `TppError` unless the file is missing, empty or this command's unedited output."""
        if self.overwrite or not os.path.isfile(self.path) or not os.path.getsize(self.path):
            return
        with translate_write_errors(self.path):
            checksums = self._read_checksums()
            if self._compute_checksum(self.path) in checksums:
                return
        if any(checksum.startswith(f"{self.command} ") for checksum in checksums):
            reason = f"was modified after `spacy-tpp {self.command}` wrote it"
        else:
            reason = f"exists and is not recorded as an output of `spacy-tpp {self.command}`"
        raise TppError(
            f"{self.path}: this file {reason}. Give {self.option} another path, or add "
            "--overwrite to replace the file."
        )

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Yield a binary file whose content replaces the output if the block succeeds."""
        with translate_write_errors(self.path):
            if is_stream(self.path):
                with self.path.open("ab") as stream:
                    yield stream
                return
            with open_atomically(Path(os.path.realpath(self.path))) as file:
                yield file
                file.flush()
                # The user may have edited the earlier output while the command ran.
                self.check_replaceable()
                self.record_checksum(Path(file.name))

    def write_bytes(self, content: bytes) -> None:
        """Replace the output with `content`, atomically."""
        with self.open() as file:
            file.write(content)

    def record_checksum(self, content_path: Path) -> None:
        """Record that the command wrote the content of `content_path` to this output."""
        # The previous checksum stays valid in case the process dies before the rename.
        checksums = [self._compute_checksum(content_path), *self._read_checksums()[:1]]
        with open_atomically(get_sidecar_path(self.path, CHECKSUM_SUFFIX)) as file:
            file.write("".join(f"{checksum}\n" for checksum in checksums).encode())

    def _compute_checksum(self, content_path: Path) -> str:
        return f"{self.command} {compute_file_digest(content_path)}"

    def _read_checksums(self) -> list[str]:
        try:
            return get_sidecar_path(self.path, CHECKSUM_SUFFIX).read_text("ascii").splitlines()
        except (FileNotFoundError, UnicodeDecodeError):
            return []


@contextmanager
def claim_output(
    path: Path,
    command: str,
    *,
    inputs: Sequence[str | Path] = (),
    overwrite: bool = False,
    option: str = "--output",
) -> Iterator[OutputFile]:
    """Check that a command may write `path`, and lock it until the block ends.

    Args:
        path: The output file. A pipe or device is written directly, without checks or a lock.
        command: The name of the command, such as "annotate".
        inputs: The command's input files and directories. They are never replaced.
        overwrite: Whether to replace a file that is not the command's unmodified output.
        option: The name of the option that gave `path`, for error messages.

    Raises:
        TppError: If `path` is unusable, locked by another run, an input, or a user's file.
    """
    output = OutputFile(path, command, overwrite, option)
    if is_stream(path):
        yield output
        return
    check_output_path(path, inputs, option)
    with lock_output(path):
        output.check_replaceable()
        yield output


def check_output_path(path: Path, inputs: Sequence[str | Path], option: str = "--output") -> None:
    """Raise `TppError` if `path` cannot be an output file, even with `--overwrite`."""
    if os.path.isdir(path):
        raise TppError(f"{path}: {option} names a directory. Give a file name.")
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise TppError(f"{path}: the directory for {option} does not exist. Create it first.")
    if not os.path.isfile(path):
        return
    if any(_is_input(path, input_path) for input_path in inputs):
        raise TppError(f"{path}: {option} names one of the input files. Give another path.")
    if not os.access(path, os.W_OK):
        raise TppError(f"{path}: cannot be written: the file is read-only.")


def _is_input(path: Path, input_path: str | Path) -> bool:
    """Return whether `path` is the file `input_path`, or a document in that directory."""
    if not os.path.isdir(input_path):
        return os.path.exists(input_path) and path.samefile(input_path)
    if not path.resolve().is_relative_to(Path(input_path).resolve()):
        return False
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        return False
    if any(get_sidecar_path(path, suffix).exists() for suffix in (CHECKSUM_SUFFIX, "progress")):
        return False
    # Records that were redirected to a file have no checksum, but are not a document either.
    with translate_write_errors(path), path.open("rb") as file:
        file_header = file.read(64)
    return bool(file_header) and not _RECORDS_START.match(file_header)
