"""Small pieces of matrix algebra on stacks, in a library's own operations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tegula._flags import Op
    from tegula._functional.backend import Backend
    from tegula._functional.basics import Basics


def adjoint(a: Any) -> Any:
    """CuPy and older NumPy lack `mT`."""
    return a.conj().swapaxes(-2, -1)


def applied(op: Op, a: Any) -> Any:
    return a if op == "none" else a.mT if op == "transpose" else adjoint(a)


def diagonal(a: Any, offset: int = 0) -> Any:
    return a.diagonal(offset, -2, -1)


def is_diagonal(backend: Basics, a: Any, begin: int = 0) -> Any:
    """Return a mask of one member's diagonal that starts in row `begin`."""
    return backend.arange(a.shape[-2], a)[:, None] == backend.arange(a.shape[-1], a) + begin


def triangle(backend: Backend, a: Any, lower: bool, strict: bool = False) -> Any:
    return backend.xp.tril(a, -1 if strict else 0) if lower else backend.xp.triu(a, 1 if strict else 0)


def real_part(backend: Backend, a: Any) -> Any:
    """It has the type of `a`."""
    return (a + a.conj()) / 2 if backend.kind(a) == "c" else a


def hermitian(backend: Backend, a: Any, lower: bool) -> Any:
    """Return the Hermitian matrix that has this triangle."""
    full = triangle(backend, a, lower) + adjoint(triangle(backend, a, lower, True))
    return (
        backend.xp.where(is_diagonal(backend, a), real_part(backend, a), full)
        if backend.kind(a) == "c"
        else full
    )


def halved(backend: Backend, a: Any, lower: bool) -> Any:
    """Return the triangle with half its diagonal. For a Hermitian A, that is the T with T + T^H = A."""
    return backend.xp.where(is_diagonal(backend, a), a / 2, triangle(backend, a, lower))


def folded(backend: Backend, a: Any, lower: bool) -> Any:
    """The transpose of the linear map `hermitian`: the other triangle is added to this one."""
    return halved(backend, a + adjoint(a), lower)


def unit_lower(backend: Basics, lu: Any) -> Any:
    return backend.xp.where(is_diagonal(backend, lu), 1, backend.xp.tril(lu))


def left_solve(backend: Backend, t: Any, b: Any, lower: bool, op: Op = "none", unit: bool = False) -> Any:
    """Return op(T)^-1 B."""
    return backend.solve_triangular(t, b, lower, op, unit, "none")


def right_solve(backend: Backend, b: Any, t: Any, lower: bool, is_adjoint: bool = False) -> Any:
    """Return B T^-1, or B T^-H."""
    return adjoint(left_solve(backend, t, adjoint(b), lower, "none" if is_adjoint else "adjoint"))


def permuted(backend: Backend, piv: Any, a: Any, back: bool = False) -> Any:
    """Return A with its rows swapped as in an LU factorization, or with that undone."""
    rows = backend.permutation(piv, a.shape[-2])
    return backend.take(a, (rows.argsort(-1) if back else rows)[..., None], -2)
