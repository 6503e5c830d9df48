"""The runtime's options, and what it reports."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass

from tegula import _core


@dataclass(frozen=True)
class Options:
    """The arguments of configure. None, or no devices, leaves the choice to the library."""

    tile: int | None
    backend: str | None
    cpus: int | None
    gpus: int | None
    devices: list[int]
    gpu_memory_mib: int | None
    streams: int | None
    scheduler: str | None
    trace: str | None
    verbose: bool | None
    deterministic: bool | None
    profile: str | None
    placement: bool | None
    priorities: bool | None
    shortcuts: bool | None
    history_models: bool | None


@dataclass(frozen=True)
class Device:
    """A GPU. `id` is its number in its back end, and it runs `streams` tasks at once.

    `near_cpus`, such as "0-15", are those to which its threads are bound, if some are nearer than others.
    """

    id: int
    name: str
    total_bytes: int
    free_bytes: int
    streams: int
    near_cpus: str
    has_double: bool


@dataclass(frozen=True)
class Machine:
    """The cores and GPUs that run tasks. `backend` is "cuda" or "opencl", or empty without a GPU.

    `cuda_version` and `clblast_version` are empty in a build without CUDA or OpenCL.
    `profile` is the file of the tuning profile in use, if any, and `why_no_profile` says why one is ignored.
    """

    cpus: int
    devices: list[Device]
    backend: str
    why_no_gpu: str
    scheduler: str
    joined: bool
    starpu_version: str
    cuda_version: str
    clblast_version: str
    profile: str
    why_no_profile: str


@dataclass(frozen=True)
class Statistics:
    """`tasks` counts those finished on "cpu", "cuda0" and so on, and `stages` has each stage's seconds."""

    tasks: dict[str, int]
    submitted_flops: float
    finished_flops: float
    gpu_bytes: int
    peak_gpu_bytes: int
    stages: dict[str, float]
    bytes_to_gpus: int
    bytes_from_gpus: int
    bytes_between_gpus: int


def configure(
    *,
    tile: int | None = None,
    backend: str | None = None,
    cpus: int | None = None,
    gpus: int | None = None,
    devices: Sequence[int] | None = None,
    gpu_memory_mib: int | None = None,
    streams: int | None = None,
    scheduler: str | None = None,
    trace: str | os.PathLike[str] | None = None,
    verbose: bool | None = None,
    deterministic: bool | None = None,
    profile: str | os.PathLike[str] | None = None,
    placement: bool | None = None,
    priorities: bool | None = None,
    shortcuts: bool | None = None,
    history_models: bool | None = None,
) -> None:
    """Replace all options. One that is left out comes from its TEGULA_ variable, or is the library's choice.

    A change to any but `tile`, `verbose`, `deterministic`, `placement`, `priorities` and `shortcuts`
    implies shutdown().
    """
    given = dict(locals())
    for name in ("trace", "profile"):
        if isinstance(given[name], os.PathLike):
            given[name] = os.fspath(given[name])
    _core.set_options(**given)
    needs_workers.cache_clear()
    runs_small_calls_in_thread.cache_clear()


def options() -> Options:
    """Return the options in force: those of configure, completed from the environment."""
    return Options(**_core.get_options())


@functools.cache
def needs_workers() -> bool:
    """Return whether the options ask for more than a call on the caller's stream can do."""
    found = options()
    return found.gpus not in (None, 1) or len(found.devices) > 1 or bool(found.trace or found.scheduler)


@functools.cache
def runs_small_calls_in_thread() -> bool:
    """Return whether a small call on host arrays does without the workers."""
    found = options()
    return found.cpus != 0 and found.tile is None and found.shortcuts is not False and not needs_workers()


def machine() -> Machine:
    """Start the runtime, and return what it works with."""
    fields = _core.get_machine()
    fields["devices"] = [Device(*device) for device in fields["devices"]]
    return Machine(**fields)


def statistics() -> Statistics:
    """Return the totals since reset_statistics(). Another thread may read them while a call runs."""
    return Statistics(**_core.get_statistics())
