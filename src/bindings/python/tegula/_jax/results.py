"""The primitives' values from the routines, with `info` last. A failed member's results are NaN."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp

from tegula._flags import Op, Uplo
from tegula._functional.backend import IndexRange
from tegula._functional.matrices import adjoint, diagonal
from tegula._jax import routines
from tegula._jax.staging import staged


def unless_failed(info: Any, x: Any) -> Any:
    return jnp.where(jnp.expand_dims(info, range(info.ndim, x.ndim)) == 0, x, jnp.nan)


def first_set(mask: Any) -> Any:
    """Return the position along the last axis, counted from 1, or 0."""
    size = mask.shape[-1]
    return jnp.where(mask, jnp.arange(1, size + 1, dtype=jnp.int32), size + 1).min(-1, initial=size + 1) % (
        size + 1
    )


def identity_like(a: Any) -> Any:
    return jnp.zeros_like(a) + jnp.eye(*a.shape[-2:], dtype=a.dtype)


def padded(a: Any, rows: int, columns: int) -> Any:
    """Return the members with this size: cut off, or with zeros after them."""
    a = a[..., :rows, :columns]
    return jnp.pad(a, [(0, 0)] * (a.ndim - 2) + [(0, rows - a.shape[-2]), (0, columns - a.shape[-1])])


class Factored(NamedTuple):
    """A square matrix that is ready for systems."""

    substitute: Callable[[Any, Op], Any]
    info: Any

    def solve(self, b: Any, op: Op) -> Any:
        return unless_failed(self.info, self.substitute(b, op))


def from_cholesky(c: Any, lower: bool, info: Any = None) -> Factored:
    def substitute(b: Any, op: Op) -> Any:
        return routines.potrs(c, b.conj(), lower).conj() if op == "transpose" else routines.potrs(c, b, lower)

    return Factored(substitute, jnp.zeros((), jnp.int32) if info is None else info)


def from_lu(lu: Any, piv: Any) -> Factored:
    """`info` names a pivot that is out of range."""
    is_outside = (piv < 0) | (piv >= lu.shape[-1])
    piv = jnp.where(is_outside, 0, piv).astype(jnp.int32)
    return Factored(lambda b, op: routines.getrs(lu, piv, b, op), first_set(is_outside))


def from_triangle(a: Any, lower: bool, unit: bool) -> Factored:
    info = first_set((diagonal(a) == 0) & (not unit))
    return Factored(lambda b, op: routines.trsm(a, b, lower, op, unit), info)


def factored(a: Any, definite: Uplo | None) -> Factored:
    if definite:
        c, info = routines.potrf(a, definite == "lower")
        return from_cholesky(c, definite == "lower", info)
    lu, piv, info = routines.getrf(a)
    return Factored(lambda b, op: routines.getrs(lu, piv, b, op), info)


@staged
def cholesky(a: Any, lower: bool) -> tuple[Any, Any]:
    c, info = routines.potrf(a, lower)
    return unless_failed(info, jnp.tril(c) if lower else jnp.triu(c)), info


@staged
def lu(a: Any) -> tuple[Any, Any, Any]:
    """A zero pivot is no failure, since the factors are complete."""
    return routines.getrf(a)


@staged
def inv(a: Any, definite: Uplo | None) -> tuple[Any, Any]:
    if not definite:
        factors, piv, info = routines.getrf(a)
        return unless_failed(info, routines.getri(factors, piv)), info
    c, info = routines.potrf(a, definite == "lower")
    half = routines.potri(c, definite == "lower")
    is_set = jnp.tri(a.shape[-1], dtype=bool)
    return unless_failed(
        info, jnp.where(is_set if definite == "lower" else is_set.T, half, adjoint(half))
    ), info


@staged
def qr_raw(a: Any) -> Any:
    return routines.geqrf(a)


@staged
def qr_r(a: Any) -> Any:
    return jnp.triu(routines.geqrf(a)[0][..., : min(a.shape[-2:]), :])


@staged
def qr(a: Any, full: bool) -> tuple[Any, Any]:
    m, n = a.shape[-2:]
    inner = m if full else min(m, n)
    factors, tau = routines.geqrf(a)
    q = padded(factors, m, inner)
    return routines.ungqr(q, tau) if n else identity_like(q), jnp.triu(factors[..., :inner, :])


@staged
def eigh(a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, vectors: bool) -> tuple[Any, ...]:
    *found, info = routines.heevd(a, b, lower, pencil, subset, vectors)
    return *(unless_failed(info, x) for x in found), info


@staged
def svdvals(a: Any) -> tuple[Any, Any]:
    s, info = routines.gesvd(a, None)
    return unless_failed(info, s), info


@staged
def svd(a: Any, full: bool) -> tuple[Any, Any, Any, Any]:
    m, n = a.shape[-2:]
    k = min(m, n)
    s, u, vh, info = routines.gesvd(a, (m, n) if full else (k, k))
    if k == 0:
        u, vh = identity_like(u), identity_like(vh)
    return unless_failed(info, u), unless_failed(info, s), unless_failed(info, vh), info


class Rank(NamedTuple):
    """What lstsq has found out about it."""

    info: Any  # of gels
    weakest: Any  # 0, or if the least singular value is too small the column that adds least
    ratio: Any  # a bound on the least singular value over the largest


@staged
def lstsq(a: Any, b: Any, cutoff: float | None) -> tuple[Any, Any, Any, Rank]:
    (m, n), columns = a.shape[-2:], b.shape[-1]
    k = min(m, n)
    # With no column, A would not be factored.
    factors, both, info = routines.gels(a, padded(b, max(m, n), max(columns, 1)))
    x, rest = both[..., :n, :columns], both[..., n:, :columns]
    s, rank = None, Rank(info, jnp.zeros_like(info), jnp.zeros_like(info))
    if cutoff is not None:
        triangle = (jnp.tril if m < n else jnp.triu)(factors[..., :k, :k])
        s = svdvals(triangle)[0]
        if k and cutoff:
            # The diagonal bounds the least value, also where that is lost in the rounding of the largest.
            moduli = abs(diagonal(triangle))
            ratio = jnp.minimum(s[..., -1], moduli.min(-1)) / s[..., 0]
            is_low = ratio <= (jnp.finfo(a.dtype).eps if cutoff < 0 else cutoff)
            rank = Rank(info, jnp.where(is_low, moduli.argmin(-1) + 1, 0), ratio)
    failed = abs(rank.info) + rank.weakest
    squares = (rest * rest.conj()).real.sum(-2)
    return (
        unless_failed(failed, x),
        unless_failed(failed, squares),
        s if s is None else unless_failed(failed, s),
        rank,
    )
