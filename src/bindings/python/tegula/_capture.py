"""Calls beside a thread that captures a CUDA graph.

In CUDA's default mode, which torch.cuda.graph uses, an allocation or a wait in any other thread spoils the
capture, unless that thread's own mode is relaxed. The library sees to that for its routines, but the
functions in SciPy's style also have PyTorch or CuPy make and check arrays.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RELAXED = 2  # CU_STREAM_CAPTURE_MODE_RELAXED


@functools.cache
def mode_exchange() -> Any:
    """Return the driver's function that swaps this thread's mode with a given one, or None."""
    try:
        return ctypes.PyDLL("libcuda.so.1").cuThreadExchangeStreamCaptureMode
    except (OSError, AttributeError):
        return None


def spares_captures(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(function)
    def relaxed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        exchange = mode_exchange() if "torch" in sys.modules or "cupy" in sys.modules else None
        mode = ctypes.c_int(RELAXED)
        # It fails until something has started CUDA, and then there is no capture either.
        is_relaxed = exchange is not None and exchange(ctypes.byref(mode)) == 0
        try:
            return function(*args, **kwargs)
        finally:
            if is_relaxed:
                mode_exchange()(ctypes.byref(mode))

    return relaxed
