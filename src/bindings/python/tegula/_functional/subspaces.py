"""Pseudoinverses, bases of the range and of the null space, and the polar decomposition."""

from typing import Any

from tegula._arguments import EPSILONS, REAL_TYPES, matrix_shape, order
from tegula._flags import Uplo
from tegula._functional.basics import Basics
from tegula._functional.composites import are_significant
from tegula._functional.matrices import adjoint
from tegula._functional.operands import checks_of, finite_result, plain_rank


def relative_tolerance(backend: Basics, a: Any, given: float | None) -> float:
    m, n = matrix_shape("a", a.shape)
    return max(m, n) * EPSILONS[REAL_TYPES[backend.type_name(a)]] if given is None else given


def pinv(
    backend: Basics,
    a: Any,
    hermitian: Uplo | None,
    atol: float,
    rtol: float | None,
    return_rank: bool,
    check_finite: bool,
) -> Any:
    (a,) = backend.promoted({"a": a})
    if hermitian:
        order("a", a.shape)
    rtol = relative_tolerance(backend, a, rtol)
    inverse, rank = backend.pinv(a, None, hermitian, atol, rtol, checks_of(check_finite))
    inverse = finite_result(backend, inverse, check_finite, "it overflows")
    return (inverse, plain_rank(backend, rank)) if return_rank else inverse


def common_rank(backend: Basics, s: Any, rcond: float) -> int:
    ranks = backend.to_numpy("rcond", are_significant(backend.xp, s, 0, rcond).sum(-1))
    if ranks.size == 0:
        return int(s.shape[-1])
    least, most = int(ranks.min()), int(ranks.max())
    if least != most:
        raise ValueError(
            f"argument 'A' has members of the ranks {least} and {most}, but all must have the same"
        )
    return most


def null_space(backend: Basics, a: Any, rcond: float | None, check_finite: bool) -> Any:
    (a,) = backend.promoted({"A": a})
    m, n = matrix_shape("A", a.shape)
    _, s, vh = backend.svd(a, m < n, checks_of(check_finite))
    rank = common_rank(backend, s, relative_tolerance(backend, a, rcond))
    return 1 * adjoint(vh[..., rank:, :])  # no view, which would keep all of V alive


def orth(backend: Basics, a: Any, rcond: float | None) -> Any:
    (a,) = backend.promoted({"A": a})
    matrix_shape("A", a.shape)
    u, s, _ = backend.svd(a, False, "finite")
    return u[..., : common_rank(backend, s, relative_tolerance(backend, a, rcond))]


def polar(backend: Basics, a: Any, side: str) -> tuple[Any, Any]:
    (a,) = backend.promoted({"a": a})
    matrix_shape("a", a.shape)
    u = backend.polar_factor(a, "finite")
    half = (backend.product(adjoint(u), a) if side == "right" else backend.product(a, adjoint(u))) / 2
    return u, half + adjoint(half)
