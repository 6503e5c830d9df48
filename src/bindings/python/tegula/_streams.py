"""The routines of tegula.lapack on the stream of PyTorch or CuPy, with workspaces from its cache."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar, cast

from tegula import _core
from tegula._capture import spares_captures
from tegula._errors import OutOfMemory
from tegula._gpus import Gpu
from tegula._libraries import library_of
from tegula._runtime import needs_workers

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

HEADROOM = 512 << 20  # what CUDA may need outside the cache, for handles and for kernels that it loads late

made_room_for: set[tuple[object, ...]] = set()


def arrays_among(values: Any) -> Iterator[tuple[Any, Gpu | None]]:
    for value in values:
        if isinstance(value, (list, tuple)):
            yield from ((own, library.gpu_of(own)) for own in value if (library := library_of(own)))
        elif not isinstance(value, (str, int, float)) and (library := library_of(value)):
            yield value, library.gpu_of(value)


def make_room(gpu: Gpu, routine: object, a: Any) -> None:
    """A routine in place cannot be tried twice, so this comes before the first call of each kind and size."""
    kind = gpu, routine, a.dtype, *(int(size).bit_length() for size in a.shape)
    if kind not in made_room_for:
        if gpu.free_bytes() < HEADROOM:
            gpu.empty_cache()
        made_room_for.add(kind)


@spares_captures
def call_on(gpu: Gpu, first: Any, routine: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with gpu.selected():
        make_room(gpu, routine, first)
        try:
            return _core.on_stream(routine, args, kwargs, gpu.stream(), gpu.allocate, gpu.release, 0, 0, True)
        except OutOfMemory as error:
            if not gpu.lacks_room(error):
                raise
        return gpu.on_workers(routine, args, kwargs)


def on_current_stream(routine: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """That is where it runs if all its arrays are of one library and on one GPU. It still waits."""

    @functools.wraps(routine, assigned=("__name__", "__qualname__", "__doc__"))
    def placed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        arrays = arrays_among((*args, *kwargs.values()))
        first, gpu = next(arrays, (None, None))
        if gpu is None or needs_workers() or any(other is not gpu for _, other in arrays):
            return routine(*args, **kwargs)
        return cast(Result, call_on(gpu, first, routine, args, kwargs))

    placed.__module__ = "tegula.lapack"  # where pickle will look for it
    return placed
