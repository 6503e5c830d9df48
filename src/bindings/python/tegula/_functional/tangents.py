"""The primitives' derivatives in forward mode. Each is linear in the tangents, whose names begin with d.

They use only primitives and the library's own operations, so they can be differentiated again. Where a result
is not unique, as the phase of a vector or the columns that complete a basis, they hold for functions that do
not depend on the choice.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tegula._arguments import DOUBLE_TYPES, EPSILONS, LARGEST, REAL_TYPES
from tegula._flags import Op, Uplo
from tegula._functional.backend import Backend, IndexRange
from tegula._functional.composites import sign_and_moduli
from tegula._functional.matrices import (
    adjoint,
    applied,
    diagonal,
    folded,
    halved,
    hermitian,
    is_diagonal,
    left_solve,
    permuted,
    right_solve,
    triangle,
    unit_lower,
)


def cholesky(backend: Backend, factor: Any, da: Any, lower: bool) -> Any:
    low = factor if lower else adjoint(factor)
    inner = right_solve(
        backend, left_solve(backend, low, hermitian(backend, da, lower), True), low, True, True
    )
    dlow = low @ halved(backend, inner, True)
    return dlow if lower else adjoint(dlow)


def cho_solve(backend: Backend, c: Any, x: Any, dc: Any, db: Any, lower: bool) -> Any:
    low, dlow = (backend.xp.tril(own if lower else adjoint(own)) for own in (c, dc))
    return backend.cho_solve(c, db - dlow @ (adjoint(low) @ x) - low @ (adjoint(dlow) @ x), lower, "none")


def lu(backend: Backend, factors: Any, piv: Any, da: Any) -> Any:
    xp, (m, n) = backend.xp, factors.shape[-2:]
    k, da = min(m, n), permuted(backend, piv, da)
    square = factors[..., :k, :k]
    inner = right_solve(backend, left_solve(backend, square, da[..., :k, :k], True, unit=True), square, False)
    dl, du = unit_lower(backend, square) @ xp.tril(inner, -1), xp.triu(inner) @ xp.triu(square)
    if m > n:
        rest = right_solve(backend, da[..., k:, :] - factors[..., k:, :] @ du, square, False)
        return xp.concatenate((dl + du, rest), -2)
    if m < n:
        rest = left_solve(backend, square, da[..., k:] - dl @ factors[..., k:], True, unit=True)
        return xp.concatenate((dl + du, rest), -1)
    return dl + du


def lu_solve(backend: Backend, factors: Any, piv: Any, x: Any, dfactors: Any, db: Any, op: Op) -> Any:
    xp = backend.xp
    low, up, dlow, dup = (
        applied(op, own)
        for own in (unit_lower(backend, factors), xp.triu(factors), xp.tril(dfactors, -1), xp.triu(dfactors))
    )
    if op == "none":
        change = permuted(backend, piv, dlow @ (up @ x) + low @ (dup @ x), back=True)
    else:
        x = permuted(backend, piv, x)
        change = dup @ (low @ x) + up @ (dlow @ x)
    return backend.lu_solve(factors, piv, db - change, op, "none")


def solve(
    backend: Backend, solve_again: Callable[[Any], Any], x: Any, da: Any, db: Any, definite: Uplo | None
) -> Any:
    """`solve_again` solves for another right-hand side with the factors that are there."""
    return solve_again(db - (hermitian(backend, da, definite == "lower") if definite else da) @ x)


def solve_triangular(
    backend: Backend, a: Any, x: Any, da: Any, db: Any, lower: bool, op: Op, unit: bool
) -> Any:
    return left_solve(backend, a, db - applied(op, triangle(backend, da, lower, unit)) @ x, lower, op, unit)


def inv(backend: Backend, inverse: Any, da: Any, definite: Uplo | None) -> Any:
    return -inverse @ (hermitian(backend, da, definite == "lower") if definite else da) @ inverse


def completed(backend: Backend, basis: Any, dfirst: Any) -> Any:
    """Return the tangent of an orthonormal basis, given that of its first columns."""
    k = dfirst.shape[-1]
    if k == basis.shape[-1]:
        return dfirst
    return backend.xp.concatenate((dfirst, -basis[..., :k] @ (adjoint(dfirst) @ basis[..., k:])), -1)


def qr(backend: Backend, q: Any, r: Any, da: Any) -> tuple[Any, Any]:
    xp, (m, n) = backend.xp, da.shape[-2:]
    k = min(m, n)
    thin = q[..., :k]
    scaled = right_solve(backend, da[..., :k], r[..., :k, :k], False)
    upper = folded(backend, adjoint(thin) @ scaled, False)
    dq = scaled - thin @ upper
    dr = xp.triu(adjoint(q) @ da + adjoint(dq) @ q @ r) if m < n else upper @ r[..., :k, :]
    if r.shape[-2] > k:
        dr = xp.concatenate((dr, xp.zeros_like(r[..., k:, :])), -2)
    return completed(backend, q, dq), dr


class Eigenbasis(NamedTuple):
    """The tangent of the wanted vectors is `vectors` C, with C[i, j] = M[i, j] / gaps[i, j] off the diagonal.

    M is of_a^H dA of_a + weights * (of_b^H dB of_b) in the wanted columns, and its diagonal is the tangent of
    the eigenvalues. C's diagonal is `stretch` times that of the last product.
    """

    vectors: Any
    wanted: slice  # among them
    gaps: Any  # with ones on the diagonal
    is_diagonal: Any
    of_a: Any
    of_b: Any
    weights: Any
    stretch: float


def eigenbasis(
    backend: Backend, a: Any, b: Any, w: Any, v: Any, lower: bool, pencil: int, subset: IndexRange | None
) -> Eigenbasis:
    """Given the `subset` that `w` and `v` are, it finds the other vectors, which the tangent of `v` needs."""
    xp, n, every = backend.xp, a.shape[-1], w
    begin, end = subset or (0, w.shape[-1])
    if subset and end - begin < n:
        values, vectors = backend.eigh(a, b, lower, pencil, (0, n), "none")
        every = xp.concatenate((values[..., :begin], w, values[..., end:]), -1)
        v = xp.concatenate((vectors[..., :begin], v, vectors[..., end:]), -1)
    gaps = w[..., None, :] - every[..., :, None]
    mask = is_diagonal(backend, gaps, begin)
    shared = v, slice(begin, end), xp.where(mask, 1, gaps), mask
    if b is None or pencil == 1:
        return Eigenbasis(*shared, v, v, -w[..., None, :], -0.5)
    if pencil == 2:
        return Eigenbasis(*shared, hermitian(backend, b, lower) @ v, v, every[..., :, None], -0.5)
    dual = backend.cho_solve(backend.cholesky(b, lower, "none"), v, lower, "none")
    return Eigenbasis(*shared, v, dual, w[..., None, :], 0.5)


def phase_weights(backend: Backend, v: Any) -> Any:
    """Return 1 / v at the entry of each eigenvector that the library has made real, and elsewhere 0."""
    xp, moduli = backend.xp, abs(v)
    is_near = moduli >= xp.amax(moduli, -2)[..., None, :] * (1 - xp.finfo(moduli.dtype).eps ** 0.5)
    is_chosen = is_near & (xp.cumsum(is_near, -2) == 1)
    return xp.where(is_chosen, 1 / xp.where(is_chosen, v.real, 1), 0)


def eigh(backend: Backend, basis: Eigenbasis, da: Any, db: Any, lower: bool) -> tuple[Any, Any]:
    """`db` is None if there is no B."""
    inner = adjoint(basis.of_a) @ (hermitian(backend, da, lower) @ basis.of_a[..., basis.wanted])
    on_diagonal: Any = 0
    if db is not None:
        of_b = adjoint(basis.of_b) @ (hermitian(backend, db, lower) @ basis.of_b[..., basis.wanted])
        inner, on_diagonal = inner + basis.weights * of_b, basis.stretch * of_b
    dv = basis.vectors @ backend.xp.where(basis.is_diagonal, on_diagonal, inner / basis.gaps)
    if backend.kind(dv) == "c" and dv.shape[-2]:  # the phase turns so that that entry stays real
        v = basis.vectors[..., basis.wanted]
        dv = dv - 1j * v * (phase_weights(backend, v) * dv.imag).sum(-2)[..., None, :]
    return diagonal(inner, -basis.wanted.start).real, dv


def eigvalsh(backend: Backend, basis: Eigenbasis, da: Any, db: Any, lower: bool) -> Any:
    """It divides by no gap, so it is finite at repeated eigenvalues. The basis must have no subset."""

    def quotients(vectors: Any, d: Any) -> Any:
        return (vectors.conj() * (hermitian(backend, d, lower) @ vectors)).sum(-2).real

    dw = quotients(basis.of_a, da)
    return dw if db is None else dw + basis.weights.reshape(dw.shape) * quotients(basis.of_b, db)


def svdvals(u: Any, vh: Any, da: Any) -> Any:
    """The vectors are the thin ones."""
    return (u.conj() * (da @ adjoint(vh))).sum(-2).real


def singular_gaps(backend: Backend, s: Any) -> tuple[Any, Any, Any]:
    """Return the diagonal's mask, s[j] - s[i] with ones on the diagonal, and s[j] + s[i].

    The sums too have ones there if `s` has a zero, which does no harm to a real matrix.
    """
    xp = backend.xp
    gaps, sums = s[..., None, :] - s[..., :, None], s[..., None, :] + s[..., :, None]
    mask = is_diagonal(backend, gaps)
    return mask, xp.where(mask, 1, gaps), xp.where(mask & (sums == 0), 1, sums)


def svd(backend: Backend, u: Any, s: Any, vh: Any, da: Any) -> tuple[Any, Any, Any]:
    (m, n), k = da.shape[-2:], s.shape[-1]
    left, right = u[..., :k], adjoint(vh[..., :k, :])
    image = da @ right
    inner = adjoint(left) @ image
    mask, gaps, sums = singular_gaps(backend, s)
    alike = backend.xp.where(mask, 0, (inner + adjoint(inner)) / (2 * gaps))
    opposite = (inner - adjoint(inner)) / (2 * sums)
    du, dv = left @ (alike + opposite), right @ (alike - opposite)
    if m > k:
        du = du + (image - left @ inner) / s[..., None, :]
    if n > k:
        dv = dv + (adjoint(da) @ left - right @ adjoint(inner)) / s[..., None, :]
    return completed(backend, u, du), diagonal(inner).real, adjoint(completed(backend, adjoint(vh), dv))


def lstsq(backend: Backend, a: Any, b: Any, x: Any, da: Any, db: Any) -> tuple[Any, Any]:
    """Return the tangents of X and of the squared residuals."""
    residual, change = b - a @ x, db - da @ x
    if a.shape[-2] < a.shape[-1]:
        q, r = backend.qr(adjoint(a), False, "none")
        turn = adjoint(da) @ left_solve(backend, r, adjoint(q) @ x, False)
        dx = turn + q @ (left_solve(backend, r, change, False, "adjoint") - adjoint(q) @ turn)
    else:
        q, r = backend.qr(a, False, "none")
        turn = left_solve(backend, r, adjoint(da) @ residual, False, "adjoint")
        dx = left_solve(backend, r, adjoint(q) @ change + turn, False)
    return dx, 2 * (residual.conj() * change).real.sum(-2)


def lstsq_of_rank(backend: Backend, a: Any, b: Any, x: Any, rank: Any, da: Any, db: Any) -> tuple[Any, Any]:
    """The same for any rank, as long as that stays."""
    inverse, _ = backend.pinv(a, rank, None, 0.0, 0.0, "none")
    dx = pinv(backend, a, inverse, rank, da, None) @ b + inverse @ db
    return dx, 2 * ((b - a @ x).conj() * (db - da @ x)).real.sum(-2)


def cofactors(backend: Backend, a: Any) -> Any:
    """Return det(A) A^-T in double precision. That serves a singular A too, once it is moved by a hair."""
    xp, dtype = backend.xp, backend.type_name(a)
    real, double = REAL_TYPES[dtype], DOUBLE_TYPES[dtype]
    factors, piv = backend.lu(a, "none")
    hair = EPSILONS[real] * abs(a).mean((-2, -1))[..., None, None] + LARGEST[real] ** -0.5
    mask = is_diagonal(backend, a)
    factors = factors + xp.where(mask & (factors == 0), hair, 0)
    inverse = backend.lu_solve(factors, piv, xp.zeros_like(a) + mask, "transpose", "none")
    sign, moduli = sign_and_moduli(backend, backend.cast(factors, double), piv)
    return (sign * xp.exp(xp.log(moduli).sum(-1)))[..., None, None] * backend.cast(inverse, double)


def det(backend: Backend, a: Any, da: Any) -> Any:
    return (cofactors(backend, a) * da).sum((-2, -1))


def pinv(backend: Backend, a: Any, inverse: Any, rank: Any, da: Any, uplo: Uplo | None) -> Any:
    """Golub and Pereyra's formula, which holds as long as the rank stays. With `uplo`, A is Hermitian."""
    if uplo:
        a, da = hermitian(backend, a, uplo == "lower"), hermitian(backend, da, uplo == "lower")
    m, n = a.shape[-2:]
    if m < n:  # so that no product is larger than A
        return adjoint(pinv(backend, adjoint(a), adjoint(inverse), rank, adjoint(da), None))
    inner = inverse @ da
    beside_range = inverse @ adjoint(inverse) @ (adjoint(da) - (adjoint(da) @ a) @ inverse)
    null = (adjoint(inner) - inverse @ a @ adjoint(inner)) @ inverse
    rank = rank[..., None, None]  # where a term is zero, its rounding errors would be magnified
    return backend.xp.where(rank < m, beside_range, 0) + backend.xp.where(rank < n, null, 0) - inner @ inverse


def polar_factor(backend: Backend, a: Any, da: Any) -> Any:
    """It divides by sums of singular values and by no gap, so it is finite where these repeat."""
    m, n = a.shape[-2:]
    if m < n:
        return adjoint(polar_factor(backend, adjoint(a), adjoint(da)))
    u, s, vh = backend.svd(a, False, "none")
    image = da @ adjoint(vh)
    inner = adjoint(u) @ image
    change = u @ ((inner - adjoint(inner)) / singular_gaps(backend, s)[2])
    return (change + (image - u @ inner) / s[..., None, :] if m > n else change) @ vh
