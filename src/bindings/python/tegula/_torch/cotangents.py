"""The operators' derivatives in reverse mode: the adjoints of the linear maps in _functional/tangents.py.

Gradients have names that begin with g, and are None where a result is unused. Each function returns those of
the operator's first inputs. `wants_a` is false if the matrix needs none.
"""

from typing import Any

import torch

from tegula._flags import Op, Uplo
from tegula._functional import tangents
from tegula._functional.matrices import (
    adjoint,
    folded,
    halved,
    hermitian,
    left_solve,
    permuted,
    right_solve,
    triangle,
    unit_lower,
)
from tegula._torch.operators import OPERATORS as BACKEND
from tegula._torch.operators import ops

PHASE_TOLERANCE = 0.01  # far beyond rounding


def total(*terms: Any) -> Any:
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0])


def as_row(g: Any, like: Any) -> Any:
    """torch.where cannot be differentiated if it mixes real and complex."""
    return 0 if g is None else g[..., None, :].to(like.dtype)


def of_structure(ga: Any, definite: Uplo | None) -> Any:
    return folded(BACKEND, ga, definite == "lower") if definite else ga


def cholesky(factor: Any, g: Any, lower: bool) -> Any:
    low, glow = (factor, g) if lower else (adjoint(factor), adjoint(g))
    inner = halved(BACKEND, adjoint(low) @ glow.tril(), True)
    return folded(
        BACKEND, right_solve(BACKEND, left_solve(BACKEND, low, inner, True, "adjoint"), low, True), lower
    )


def cho_solve(c: Any, x: Any, g: Any, lower: bool, wants_a: bool) -> tuple[Any, Any]:
    gb = BACKEND.cho_solve(c, g, lower, "none")
    if not wants_a:
        return None, gb
    low = (c if lower else adjoint(c)).tril()
    glow = -(gb @ (adjoint(x) @ low) + x @ (adjoint(gb) @ low)).tril()
    return glow if lower else adjoint(glow), gb


def lu(factors: Any, piv: Any, g: Any) -> Any:
    m, n = factors.shape[-2:]
    k = min(m, n)
    square, gl, gu = factors[..., :k, :k], g[..., :k, :k].tril(-1), g[..., :k, :k].triu()
    if m > n:
        rest = right_solve(BACKEND, g[..., k:, :], square, False, True)
        gu = gu - (adjoint(factors[..., k:, :]) @ rest).triu()
    elif m < n:
        rest = left_solve(BACKEND, square, g[..., k:], True, "adjoint", True)
        gl = gl - (rest @ adjoint(factors[..., k:])).tril(-1)
    inner = (adjoint(unit_lower(BACKEND, square)) @ gl).tril(-1) + (gu @ adjoint(square.triu())).triu()
    ga = right_solve(BACKEND, left_solve(BACKEND, square, inner, True, "adjoint", True), square, False, True)
    return permuted(BACKEND, piv, ga if m == n else torch.cat((ga, rest), -2 if m > n else -1), back=True)


def solved_back(solver: Any, x: Any, g: Any, op: Op) -> tuple[Any, Any, Any]:
    """Return the gradient of B in op(A) X = B, and the Y and Z with which that of a general A is -Y Z^H."""
    if op == "none":
        gb = solver(g, "adjoint")
        return gb, gb, x
    if op == "adjoint":
        gb = solver(g, "none")
        return gb, x, gb
    conjugate = solver(g.conj(), "none")
    return conjugate.conj(), x.conj(), conjugate


def lu_solve(factors: Any, piv: Any, x: Any, g: Any, op: Op, wants_a: bool) -> tuple[Any, None, Any]:
    gb, y, z = solved_back(lambda b, own: BACKEND.lu_solve(factors, piv, b, own, "none"), x, g, op)
    if not wants_a:
        return None, None, gb
    y = -permuted(BACKEND, piv, y)
    gl, gu = y @ adjoint(factors.triu() @ z), (adjoint(unit_lower(BACKEND, factors)) @ y) @ adjoint(z)
    return gl.tril(-1) + gu.triu(), None, gb


def solve(
    a: Any, factors: Any, pivots: Any, x: Any, g: Any, definite: Uplo | None, op: Op, wants_a: bool
) -> tuple[Any, Any]:
    gb, y, z = solved_back(
        lambda b, own: ops.solve_again.default(a, factors, pivots, b, definite, own), x, g, op
    )
    return of_structure(-y @ adjoint(z), definite) if wants_a else None, gb


def solve_triangular(
    a: Any, x: Any, g: Any, lower: bool, op: Op, unit: bool, wants_a: bool
) -> tuple[Any, Any]:
    gb, y, z = solved_back(lambda b, own: left_solve(BACKEND, a, b, lower, own, unit), x, g, op)
    return triangle(BACKEND, -y @ adjoint(z), lower, unit) if wants_a else None, gb


def inv(inverse: Any, g: Any, definite: Uplo | None) -> Any:
    return of_structure(-(adjoint(inverse) @ g @ adjoint(inverse)), definite)


def of_first_columns(basis: Any, g: Any, k: int) -> tuple[Any, Any]:
    """Return an orthonormal basis's first k columns, and their gradient with what the others add to it."""
    if k == basis.shape[-1]:
        return basis, g
    first = basis[..., :k]
    return first, None if g is None else g[..., :k] - basis[..., k:] @ (adjoint(g[..., k:]) @ first)


def qr(q: Any, r: Any, gq: Any, gr: Any) -> Any:
    m, n = q.shape[-2], r.shape[-1]
    k = min(m, n)
    q, gq = of_first_columns(q, gq, k)
    if m > n:
        r, gr = r[..., :k, :], None if gr is None else gr[..., :k, :]
    gr, direct = None if gr is None else gr.triu(), None
    if m < n and gr is not None:
        gq, direct, gr = total(gq, q @ (r @ adjoint(gr))), q @ gr, None
    upper = total(None if gr is None else gr @ adjoint(r), None if gq is None else -(adjoint(q) @ gq))
    scaled = total(gq, q @ hermitian(BACKEND, upper, False))
    if m >= n:
        return right_solve(BACKEND, scaled, r, False, True)
    ga = right_solve(BACKEND, scaled, r[..., :k], False, True)
    return total(torch.nn.functional.pad(ga, (0, n - k)), direct)


def eigh(
    a: Any, b: Any, w: Any, v: Any, gw: Any, gv: Any, lower: bool, pencil: int, subset: tuple[int, int]
) -> tuple[Any, Any]:
    basis = tangents.eigenbasis(BACKEND, a, b, w, v, lower, pencil, None if gv is None else subset)
    if gv is None:  # no gap divides, so repeated eigenvalues do no harm

        def spread(vectors: Any, weights: Any) -> Any:
            return folded(BACKEND, (vectors * weights[..., None, :]) @ adjoint(vectors), lower)

        return spread(basis.of_a, gw), None if b is None else spread(
            basis.of_b, gw * basis.weights.reshape(gw.shape)
        )

    def between(vectors: Any, inner: Any) -> Any:
        wanted = vectors.narrow(-1, basis.wanted.start, w.shape[-1])
        return folded(BACKEND, vectors @ inner @ adjoint(wanted), lower)

    if v.is_complex() and v.shape[-2]:
        gv = gv - 1j * tangents.phase_weights(BACKEND, v) * (v.conj() * gv).imag.sum(-2, True)
    projected = adjoint(basis.vectors) @ gv
    inner = torch.where(basis.is_diagonal, as_row(gw, v), projected / basis.gaps)
    if b is None:
        return between(basis.of_a, inner), None
    stretched = torch.where(basis.is_diagonal, basis.stretch * projected, 0)
    return between(basis.of_a, inner), between(basis.of_b, basis.weights * inner + stretched)


def refuse_phases(sums: Any) -> None:
    """`sums` is U^H gU + V^H gV. A function of the phases of singular vectors has no derivative."""
    if not sums.is_complex() or not BACKEND.inspects() or torch._C._functorch.is_legacy_batchedtensor(sums):
        return
    turns = sums.diagonal(0, -2, -1).imag.abs()
    if (turns > PHASE_TOLERANCE * (1 + sums.abs().sum(-2))).any():
        raise RuntimeError(
            "svd: complex singular vectors are determined only up to a phase, but the loss depends on it"
        )


def svd(u: Any, s: Any, vh: Any, gu: Any, gs: Any, gvh: Any) -> Any:
    m, n, k = u.shape[-2], vh.shape[-1], s.shape[-1]
    u, gu = of_first_columns(u, gu, k)
    v, gv = of_first_columns(adjoint(vh), None if gvh is None else adjoint(gvh), k)
    if gu is None and gv is None:
        return (u * gs[..., None, :]) @ adjoint(v)
    left, right = (0 if g is None else adjoint(own) @ g for own, g in ((u, gu), (v, gv)))
    refuse_phases(left + right)
    mask, gaps, sums = tangents.singular_gaps(BACKEND, s)
    alike = torch.where(mask, as_row(gs, u), (left + right) / gaps) / 2
    opposite = (left - right) / (2 * sums)
    image = u @ (alike + opposite + adjoint(alike - opposite))
    if m > k and gu is not None:
        image = image + (gu - u @ left) / s[..., None, :]
    ga = image @ adjoint(v)
    return ga + u @ adjoint((gv - v @ right) / s[..., None, :]) if n > k and gv is not None else ga


def svdvals(a: Any, gs: Any) -> Any:
    u, s, vh = BACKEND.svd(a, False, "none")
    return svd(u, s, vh, None, gs, None)


def lstsq(a: Any, b: Any, x: Any, rank: Any, gx: Any, gsquares: Any, gs: Any) -> tuple[Any, Any]:
    """`rank` is None if it is known to be full."""
    is_wide = a.shape[-2] < a.shape[-1]
    residual, ga, gb = b - a @ x, None, None
    inverse = None
    if gx is not None and rank is not None:
        inverse, _ = BACKEND.pinv(a, rank, None, 0.0, 0.0, "none")
    elif gx is not None:
        q, r = BACKEND.qr(adjoint(a) if is_wide else a, False, "none")
        if is_wide:
            inner = adjoint(q) @ gx
            gb = left_solve(BACKEND, r, inner, False)
            ga = left_solve(BACKEND, r, adjoint(q) @ x, False) @ adjoint(gx - q @ inner)
        else:
            inner = left_solve(BACKEND, r, gx, False, "adjoint")
            gb, ga = q @ inner, residual @ adjoint(left_solve(BACKEND, r, inner, False))
    if gsquares is not None:
        gb = total(gb, 2 * residual * gsquares[..., None, :])
    if gb is not None:
        ga = total(ga, -gb @ adjoint(x))
    if inverse is not None:
        ga, gb = total(ga, pinv(a, inverse, rank, gx @ adjoint(b), None)), total(gb, adjoint(inverse) @ gx)
    if gs is not None and gs.shape[-1]:
        ga = total(ga, svdvals(a, gs))
    return ga, gb


def det(a: Any, g: Any) -> Any:
    return (g[..., None, None] * tangents.cofactors(BACKEND, a).conj()).to(a.dtype)


def pinv(a: Any, inverse: Any, rank: Any, g: Any, uplo: Uplo | None) -> Any:
    """The transpose of the tangent at A is the tangent at its adjoint."""
    whole = hermitian(BACKEND, a, uplo == "lower") if uplo else a
    ga = tangents.pinv(BACKEND, adjoint(whole), adjoint(inverse), rank, g, None)
    return folded(BACKEND, ga, uplo == "lower") if uplo else ga
