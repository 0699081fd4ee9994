"""Write a command's result to stdout, or to the file of `--output`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from ..writing import OutputFile, claim_output, translate_write_errors


def claim_optional_output(
    path: Path | None, command: str, inputs: Sequence[str | Path], overwrite: bool
) -> AbstractContextManager[OutputFile | None]:
    """Like `claim_output`, but yield None, which stands for stdout, if `path` is None."""
    if path is None:
        return nullcontext()
    return claim_output(path, command, inputs=inputs, overwrite=overwrite)


@contextmanager
def open_output(output: OutputFile | None) -> Iterator[BinaryIO]:
    """Yield the binary file to write to, which is stdout if `output` is None."""
    if output is None:
        with translate_write_errors("stdout"):
            yield sys.stdout.buffer
    else:
        with output.open() as file:
            yield file


def write_chunks(chunks: Iterable[str], output: OutputFile | None) -> None:
    """Write and flush each chunk as it arrives, in UTF-8 regardless of the locale."""
    with open_output(output) as file:
        for chunk in chunks:
            file.write(chunk.encode())
            file.flush()
