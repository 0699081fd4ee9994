"""Call a pdfium function once for each character or page object, with little overhead.

The bindings of pypdfium2 convert and check each argument, which is most of the cost of a call.
The functions from `bind` declare no argument types, so they pass a Python integer as a C `int`.
Every pointer argument must therefore come from `make_pointer` or `ctypes.byref`.
"""

import ctypes
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...geometry.boxes import Floats

ADDRESS = ctypes.c_size_t

# Converts an address or a pypdfium2 handle to an argument that can be reused for many calls.
make_pointer = ctypes.c_void_p.from_param


def bind(function: Any, result_type: Any = None) -> Callable[..., Any]:
    """Return `function` without argument types."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result_type))


def collect_outputs(
    function: Callable[..., Any],
    inputs: Iterable[Iterable[Any]],
    shape: tuple[int, int],
    dtype: DTypeLike,
    *,
    is_struct: bool = False,
) -> NDArray:
    """Call `function` once per row of the result, and return the values of its output pointers.

    Args:
        function: A function from `bind` whose last arguments are output pointers.
        inputs: One iterable for each of the other arguments.
        shape: The number of calls, and the number of values that each call writes.
        dtype: The C type of those values. They are 0 where a call fails.
        is_struct: Whether one pointer receives all values of a call.
    """
    outputs = np.zeros(shape, dtype)
    if outputs.size:
        pointers = [
            point_to_rows(outputs, column) for column in range(1 if is_struct else shape[1])
        ]
        list(map(function, *inputs, *pointers))
    return outputs


def point_to_rows(array: NDArray, column: int = 0) -> Iterable[Any]:
    """Return a pointer to `column` in each row of `array`, which is C-contiguous and not empty."""
    offsets = range(column * array.itemsize, array.nbytes, array.shape[1] * array.itemsize)
    return map(ctypes.byref, repeat(ctypes.c_char.from_buffer(array)), offsets)


def convert_floats(values: NDArray, limit: float) -> Floats:
    """Return `values` in double precision, with 0 for NaN and for magnitudes from `limit`.

    The result is column-major, which makes NumPy's operations on rows of few values much faster.
    """
    return np.where(np.abs(values) < limit, values, 0).astype(float, order="F")
