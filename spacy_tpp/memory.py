"""Process-wide allocator and garbage collector settings.

Only processes that the commands own may use them. Library calls never do.
"""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# Parameter numbers from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def keep_freed_memory() -> None:
    """Stop glibc from returning freed tensors to the kernel, which costs page faults per batch."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)


@contextmanager
def freeze_new_objects() -> Iterator[None]:
    """Pause garbage collection in the block, then exempt all live objects from later collections.

    A full collection over the objects of spaCy and PyTorch takes as long as ten pages do, and in
    a forked worker it copies the memory pages that hold them.
    """
    # srsly calls `gc.enable()` whenever it reads a file, but does not change the thresholds.
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
