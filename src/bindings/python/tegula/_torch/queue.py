"""The library's routines on tensors: queued on PyTorch's current stream, with workspaces from its cache."""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import torch

from tegula import _core
from tegula._capture import spares_captures
from tegula._errors import DeviceError, Failure, LinAlgError, OutOfMemory
from tegula._gpus import torch_gpu
from tegula._runtime import needs_workers, runs_small_calls_in_thread
from tegula._torch import tuning
from tegula._torch.layouts import row_major_copy, view_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FLAG_TYPES = frozenset((str, int, type(None)))  # all other arguments are tensors
SOLVES = ("potrs", "getrs", "trsm")


def may_lack_room(error: Exception) -> bool:
    """CUDA takes the room for handles and kernels, PyTorch's too, from outside the cache."""
    if isinstance(error, OutOfMemory):
        return error.device is not None
    # cuBLAS reports a lack of it as a mere failure.
    return isinstance(error, DeviceError) or "CUDA error: out of memory" in str(error)


def launches(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function that uses a Queue, and changes none of its arguments."""

    @functools.wraps(function)
    def patient(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except (OutOfMemory, RuntimeError) as error:
            if not may_lack_room(error):
                raise
        torch.cuda.empty_cache()
        return function(*args, **kwargs)

    return spares_captures(patient)


def tiny_on_the_host(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a chain of short dependent steps that waits anyway. One core is done with a tiny matrix sooner."""

    @functools.wraps(function)
    def placed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        tensors = [value for value in args if isinstance(value, torch.Tensor)]
        a = tensors[0]
        is_tiny = a.ndim == 2 and all(own.nbytes <= tuning.MOST_BYTES_FOR_THE_HOST for own in tensors)
        if not (a.is_cuda and is_tiny and runs_small_calls_in_thread()):
            return function(*args, **kwargs)
        return cast(Result, through_the_host(function, a.device, args))

    return placed


@spares_captures
def through_the_host(function: Callable[..., Any], device: Any, args: tuple[Any, ...]) -> Any:
    if torch.cuda.is_current_stream_capturing():
        raise DeviceError("the caller's stream is being captured into a CUDA graph, which cannot hold a call")
    results = function(*(value.cpu() if isinstance(value, torch.Tensor) else value for value in args))
    if isinstance(results, tuple):
        return tuple(result.to(device, non_blocking=True) for result in results)
    return results.to(device, non_blocking=True)


class Queue:
    """For routines whose tensors all have the leading dimensions and the device of `a`."""

    def __init__(self, a: Any) -> None:
        *self.leading, m, n = a.shape
        self.count = math.prod(self.leading)
        self.device: int = a.get_device()  # negative for the host
        self._beside, self._order = a, m if m > n else n
        self._is_long = self.count * m * n * (m if m < n else n) >= tuning.LEAST_WORK_TO_WAIT

    def new_info(self) -> Any:
        return self._beside.new_empty(self.leading, dtype=torch.int64)

    def run(self, routine: Any, info: Any, *arguments: Any, **keywords: Any) -> None:
        """`info` gets the statuses, unless it is None. A tensor that is written must be one of ours."""
        if self.count == 0:
            return
        name, split = routine.__name__, len(self.leading)
        count = self.count if split or self._order <= tuning.STACK_OF_ONE[name] else None
        copies, converted = [], list(arguments)
        for i, value in enumerate(arguments):
            if type(value) not in FLAG_TYPES:
                converted[i] = view_of(value, split, count)
                if converted[i] is None:
                    copies.append(row_major_copy(value))
                    converted[i] = view_of(copies[-1], split, count)
        waits = needs_workers() or (self._is_long and name not in SOLVES)
        try:
            self._launch(routine, tuple(converted), keywords, info, waits)
        except LinAlgError as error:
            if info is not None:
                self._store(error, info)

    def _launch(
        self, routine: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], info: Any, waits: bool
    ) -> None:
        """A call that waits raises its failure, and otherwise leaves zeros in `info`."""
        address, room = (0, 0) if waits or info is None else (info.data_ptr(), self.count)
        if waits and needs_workers():
            if self.device >= 0:
                torch_gpu(self.device).wait()
            routine(*arguments, **keywords)
        elif self.device < 0:
            _core.on_stream(routine, arguments, keywords, 0, None, None, address, room, waits)
        else:
            gpu = torch_gpu(self.device)
            previous = torch.cuda._exchange_device(self.device)  # PyTorch allocates on the current one
            try:
                place = gpu.stream(), gpu.allocate, gpu.release
                _core.on_stream(routine, arguments, keywords, *place, address, room, waits)
            except OutOfMemory as error:
                if not gpu.lacks_room(error):
                    raise
                waits = True
                gpu.on_workers(routine, arguments, keywords)
            finally:
                torch.cuda._maybe_exchange_device(previous)
        if waits and info is not None:
            info.zero_()

    def _store(self, error: LinAlgError, info: Any) -> None:
        """Do what a queued call does in place of raising."""
        values = [0] * self.count
        failures = error.failures or {(0,): Failure(str(error), error.outcome, error.info)}
        for (member,), failure in failures.items():
            offset = self._order if failure.outcome == "b_not_positive_definite" else 0
            values[member] = -failure.info if failure.outcome == "not_finite" else failure.info - offset
        info.copy_(torch.tensor(values, device="cpu").reshape(info.shape))
