"""A GPU as PyTorch or CuPy has it: with a current stream, and a cache of memory."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from tegula import _core
from tegula._errors import OutOfMemory


class Gpu(NamedTuple):
    """All but `selected` need the device to be the current one."""

    selected: Callable[[], Any]  # a context in which it is
    stream: Callable[[], int]
    allocate: Callable[[int, int], int]  # bytes and stream
    release: Callable[[int], object]
    free_bytes: Callable[[], int]  # outside the cache
    empty_cache: Callable[[], object]
    wait: Callable[[], object]  # for the stream

    def lacks_room(self, error: OutOfMemory) -> bool:
        """Return whether the device itself has refused a call's workspace, and not a limit on the cache."""
        if not hasattr(error, "changed_nothing"):
            return False
        self.empty_cache()
        return self.free_bytes() < error.bytes

    def on_workers(self, routine: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """For such a call, since the workers hold only as many tiles as there is room for."""
        self.wait()
        try:
            return routine(*args, **kwargs)
        finally:
            _core.release_memory()


@functools.cache
def torch_gpu(index: int) -> Gpu:
    torch = sys.modules["torch"]
    # The public forms of these three functions take ten times as long.
    return Gpu(
        functools.partial(torch.cuda.device, index),
        functools.partial(torch._C._cuda_getCurrentRawStream, index),
        torch._C._cuda_cudaCachingAllocator_raw_alloc,
        torch._C._cuda_cudaCachingAllocator_raw_delete,
        lambda: torch.cuda.mem_get_info(index)[0],
        torch.cuda.empty_cache,
        lambda: torch.cuda.current_stream(index).synchronize(),
    )


@functools.cache
def cupy_gpu(index: int) -> Gpu:
    cupy = sys.modules["cupy"]
    blocks: dict[int, Any] = {}  # CuPy takes one back when its last reference goes

    def allocate(size: int, stream: int) -> int:
        block = cupy.cuda.alloc(size)  # for the current stream, which is that one
        blocks[block.ptr] = block
        return int(block.ptr)

    return Gpu(
        functools.partial(cupy.cuda.Device, index),
        lambda: cupy.cuda.get_current_stream(index).ptr,
        allocate,
        blocks.pop,
        lambda: cupy.cuda.runtime.memGetInfo()[0],
        lambda: cupy.get_default_memory_pool().free_all_blocks(),
        lambda: cupy.cuda.get_current_stream(index).synchronize(),
    )
