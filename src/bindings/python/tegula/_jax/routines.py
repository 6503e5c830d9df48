"""The library's routines as XLA's custom calls, for jax_handlers.cpp. They have no derivatives.

XLA makes the members column-major, and copies what a routine overwrites if it is needed again. `info` has an
entry for each member: 0, the column at fault, or minus that which is not finite.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from tegula import _core
from tegula._flags import Op
from tegula._functional.backend import IndexRange
from tegula._types import Shape

TRANS = {"none": 0, "transpose": 1, "adjoint": 2}

for _routine, _platform, _handler in _core.jax_handlers():
    jax.ffi.register_ffi_target(f"tegula_{_routine}", _handler, platform=_platform)


class Output(NamedTuple):
    member: Shape
    dtype: Any


def layout(leading: int, member: Shape, dtype: Any) -> tuple[int, ...]:
    """Return the axes from the slowest to the fastest."""
    is_matrix = len(member) == 2 and jnp.issubdtype(dtype, jnp.inexact)
    return (*range(leading), leading + 1, leading) if is_matrix else tuple(range(leading + len(member)))


def zero_beside(*arrays: Any) -> Any:
    """Within shard_map, it varies along each axis of the mesh along which one of the arrays does."""
    return sum((a[..., :0] != 0).sum(dtype=jnp.int32) for a in arrays)


def call(
    routine: str, worked: Sequence[Any], read: Sequence[Any], new: Sequence[Output], **flags: int
) -> Any:
    """Return the arrays that were worked on, the new ones and `info`. Without entries, nothing is done."""
    arrays = (*worked, *read)
    leading = arrays[0].shape[:-2]
    rank = len(leading)
    outputs = [*(Output(a.shape[rank:], a.dtype) for a in worked), *new, Output((2,), jnp.int32)]
    zero = zero_beside(*arrays)
    results = [jnp.broadcast_to(zero.astype(dtype), (*leading, *member)) for member, dtype in outputs]
    if any(a.size == 0 for a in arrays):
        return *worked, *results[len(worked) : -1], results[-1][..., 0]
    found = jax.ffi.ffi_call(
        f"tegula_{routine}",
        results,
        vmap_method="broadcast_all",
        input_layouts=[layout(rank, a.shape[rank:], a.dtype) for a in arrays],
        output_layouts=[layout(rank, *output) for output in outputs],
        input_output_aliases={i: i for i in range(len(worked))},
    )(*arrays, **{name: np.int64(value) for name, value in flags.items()})
    # Older versions of JAX forget how the results vary.
    found = [
        x if jax.typeof(x) == jax.typeof(zeros) else x + zeros
        for x, zeros in zip(found, results, strict=True)
    ]
    return *found[:-1], found[-1][..., 0]


def halves(piv: Any) -> Any:
    """Return pivots as the routines have them: counted from 1, and in two halves, since x64 may be off."""
    return jnp.stack((piv + 1, jnp.zeros_like(piv)), -1)


def solution(routine: str, b: Any, *factors: Any, **flags: int) -> Any:
    """Under a vmap of `b` alone, as for a Jacobian, its members become columns, and the factors stay one."""

    def plain(b: Any, *factors: Any) -> Any:
        return call(routine, [b], factors, [], **flags)[0]

    def mapped(size: int, is_mapped: Sequence[bool], b: Any, *factors: Any) -> tuple[Any, bool]:
        if any(is_mapped[1:]):
            pairs = zip((b, *factors), is_mapped, strict=True)
            return solve(
                *(a if has_axis else jnp.broadcast_to(a, (size, *a.shape)) for a, has_axis in pairs)
            ), True
        b = jnp.moveaxis(b, 0, -2)
        x = solve(b.reshape((*b.shape[:-2], size * b.shape[-1])), *factors)
        return jnp.moveaxis(x.reshape(b.shape), -2, 0), True

    custom = jax.custom_batching.custom_vmap(plain)
    custom.def_vmap(mapped)
    solve: Callable[..., Any] = custom
    return solve(b, *factors)


def potrf(a: Any, lower: bool) -> Any:
    return call("potrf", [a], [], [], lower=lower)


def potrs(c: Any, b: Any, lower: bool) -> Any:
    return solution("potrs", b, c, lower=lower)


def potri(c: Any, lower: bool) -> Any:
    return call("potri", [c], [], [], lower=lower)[0]


def getrf(a: Any) -> tuple[Any, Any, Any]:
    """The pivots are int32 and count from 0, here and below."""
    lu, pivots, info = call("getrf", [a], [], [Output((min(a.shape[-2:]), 2), jnp.int32)])
    return lu, pivots[..., 0] - 1, info


def getrs(lu: Any, piv: Any, b: Any, op: Op) -> Any:
    return solution("getrs", b, lu, halves(piv), trans=TRANS[op])


def getri(lu: Any, piv: Any) -> Any:
    return call("getri", [lu], [halves(piv)], [])[0]


def trsm(a: Any, b: Any, lower: bool, op: Op, unit: bool) -> Any:
    return solution("trsm", b, a, lower=lower, trans=TRANS[op], unit=unit)


def geqrf(a: Any) -> Any:
    return call("geqrf", [a], [], [Output((min(a.shape[-2:]),), a.dtype)])[:2]


def ungqr(a: Any, tau: Any) -> Any:
    return call("ungqr", [a], [tau], [])[0]


def gels(a: Any, b: Any) -> Any:
    return call("gels", [a, b], [], [])


def reals(a: Any, count: int) -> Output:
    return Output((count,), jnp.finfo(a.dtype).dtype)


def gesvd(a: Any, vectors: tuple[int, int] | None) -> Any:
    """Return s, then unless `vectors` is None U and V^H with so many each, and `info`."""
    m, n = a.shape[-2:]
    both = [Output((m, vectors[0]), a.dtype), Output((vectors[1], n), a.dtype)] if vectors else []
    return call("gesvd", [], [a], [reals(a, min(m, n)), *both])


def heevd(a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, vectors: bool) -> Any:
    """Return w, then the vectors if they are wanted, and `info`. With a `b`, the routine is hegvd."""
    begin, end = subset
    new = [reals(a, end - begin), *([Output((a.shape[-1], end - begin), a.dtype)] if vectors else [])]
    if b is None:
        return call("heevd", [], [a], new, lower=lower, begin=begin)
    return call("hegvd", [b], [a], new, lower=lower, begin=begin, pencil=pencil)[1:]
