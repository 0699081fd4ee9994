"""Choose the number of worker processes for a job on this machine."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .files import get_file_size

# The job size from which more workers pay off. A spawned worker takes seconds to import spaCy.
_LARGE_FILE_COUNT, _LARGE_BYTE_COUNT = (8, 1e6) if sys.platform == "linux" else (500, 20e6)


def count_cores() -> int:
    """Return the number of cores that this process may use, within a container's quota."""
    from loky import cpu_count

    return cpu_count()


def choose_worker_count(
    sources: Iterable[str], jobs: int | None, gpu_id: int
) -> tuple[int, Iterator[str]]:
    """Return the number of workers for `--jobs`, and an iterator that still has all `sources`."""
    remaining = iter(sources)
    sample = list(islice(remaining, jobs or _LARGE_FILE_COUNT))
    is_large = len(sample) == _LARGE_FILE_COUNT or (
        len(sample) >= count_cores() and sum(map(get_file_size, sample)) >= _LARGE_BYTE_COUNT
    )
    if jobs is not None:
        worker_count = max(1, len(sample))
    else:
        worker_count = count_cores() if is_large and gpu_id < 0 else 1
    return worker_count, chain(sample, remaining)
