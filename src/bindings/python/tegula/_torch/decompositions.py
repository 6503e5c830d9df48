"""The kernels of factorizations, eigenproblems and the SVD. Each waits at most once, for its Signs."""

from typing import Any

import torch

from tegula import _core
from tegula._eigen import PENCILS
from tegula._errors import stack_warning
from tegula._functional.backend import Checks
from tegula._structures import uplo_of
from tegula._torch.diagnosis import Diagnosis
from tegula._torch.layouts import (
    REAL_TYPES,
    column_major,
    column_major_copy,
    row_major_copy,
    triangle_copy,
    vectors,
)
from tegula._torch.queue import Queue, launches, tiny_on_the_host
from tegula._torch.signs import Signs
from tegula._warn import warn


@launches
def cholesky(a: Any, lower: bool, checks: Checks, clears: bool = True) -> Any:
    queue = Queue(a)
    signs = Signs(queue, a, checks)
    factor = triangle_copy(a, lower) if clears else row_major_copy(a)
    queue.run(_core.potrf, signs.new_info(), uplo_of(lower), factor)
    if checks == "finite":
        signs.watch(a)
    if not signs.are_good():
        Diagnosis(checks, a=a).require_success(signs.info, "not_positive_definite")
    return factor


@launches
def lu(a: Any, checks: Checks) -> tuple[Any, Any]:
    queue = Queue(a)
    signs = Signs(queue, a, checks)
    factors, pivots = column_major_copy(a), vectors(a, min(a.shape[-2:]), torch.int64)
    queue.run(_core.getrf, signs.new_info(), factors, pivots)
    piv = torch.sub(pivots, 1, out=torch.empty_like(pivots, dtype=torch.int32))
    if checks == "finite":
        signs.watch(factors)  # no step makes an entry finite again
    if not signs.are_good():
        diagnosis = Diagnosis(checks, a=a)
        if failures := diagnosis.failures(signs.info, "singular"):
            warn(
                stack_warning(next(iter(failures.values())).message, list(failures) if queue.leading else [])
            )
        diagnosis.require_finite(factors)
    return factors, piv


def permutation(piv: Any, rows: int) -> Any:
    shape, orders = (*piv.shape[:-1], rows), []
    for swaps in piv.reshape(piv.shape[:-1].numel(), piv.shape[-1]).tolist():
        order = list(range(rows))
        for i, j in enumerate(swaps):
            order[i], order[j] = order[j], order[i]
        orders.append(order)
    return torch.tensor(orders, dtype=torch.int64, device=piv.device).reshape(shape).clone()


def reflectors(queue: Queue, a: Any) -> tuple[Any, Any]:
    factors, tau = column_major_copy(a), vectors(a, min(a.shape[-2:]), a.dtype)
    queue.run(_core.geqrf, None, factors, tau)
    return factors, tau


def form_q(queue: Queue, factors: Any, tau: Any, cols: int) -> Any:
    """It may overwrite the factors."""
    q, k = factors, tau.shape[-1]
    if cols != factors.shape[-1]:
        q = column_major(factors, factors.shape[-2], cols)
        q[..., :k] = factors[..., :k]
    queue.run(_core.ungqr, None, k, q, tau)
    return q


def require_finite_qr(queue: Queue, a: Any, result: Any, checks: Checks) -> None:
    if checks == "finite":
        signs = Signs(queue, a, checks)
        signs.watch(a)
        signs.watch(result)
        if not signs.are_good():
            Diagnosis(checks, a=a).require_finite(result, "a column's length overflows")


@launches
def qr(a: Any, full: bool, checks: Checks) -> tuple[Any, Any]:
    queue, inner = Queue(a), a.shape[-2] if full else min(a.shape[-2:])
    factors, tau = reflectors(queue, a)
    r = triangle_copy(factors[..., :inner, :], False)
    q = form_q(queue, factors, tau, inner)
    require_finite_qr(queue, a, r, checks)
    return q, r


@launches
def qr_raw(a: Any, checks: Checks) -> tuple[Any, Any]:
    queue = Queue(a)
    factors, tau = reflectors(queue, a)
    require_finite_qr(queue, a, factors, checks)
    return factors, tau


def qr_r(a: Any, checks: Checks) -> Any:
    return triangle_copy(qr_raw(a, checks)[0][..., : min(a.shape[-2:]), :], False)


@launches
def eigenvalues(
    a: Any, b: Any, v: Any, lower: bool, pencil: int, begin: int, end: int, checks: Checks
) -> Any:
    """The vectors go to `v`, unless that is None."""
    queue, n = Queue(a), a.shape[-1]
    signs = Signs(queue, a, checks)
    w = vectors(a, end - begin, REAL_TYPES[a.dtype])
    subset = None if end - begin == n else (begin, end)
    if checks == "finite":  # the routines would not see the other triangle
        signs.watch(a)
        if b is not None:
            signs.watch(b)
    if b is None:
        queue.run(_core.heevd, signs.new_info(), uplo_of(lower), a, w, v, index_range=subset)
    else:
        problem = PENCILS[pencil], uplo_of(lower), a, row_major_copy(b)
        queue.run(_core.hegvd, signs.new_info(), *problem, w, v, index_range=subset)
    if not signs.are_good():
        Diagnosis(checks, a=a, b=b).require_success(signs.info, "b_not_positive_definite", n)
    return w


@tiny_on_the_host
def eigh(a: Any, b: Any, lower: bool, pencil: int, begin: int, end: int, checks: Checks) -> tuple[Any, Any]:
    v = column_major(a, a.shape[-1], end - begin)
    return eigenvalues(a, b, v, lower, pencil, begin, end, checks), v


@tiny_on_the_host
def eigvalsh(a: Any, b: Any, lower: bool, pencil: int, begin: int, end: int, checks: Checks) -> Any:
    return eigenvalues(a, b, None, lower, pencil, begin, end, checks)


@launches
def singular_values(a: Any, u: Any, vh: Any, checks: Checks) -> Any:
    """The vectors go to `u` and `vh`, unless those are None."""
    queue = Queue(a)
    signs = Signs(queue, a, checks)
    s = vectors(a, min(a.shape[-2:]), REAL_TYPES[a.dtype])
    queue.run(_core.gesvd, signs.new_info(), a, s, u, vh)
    if not signs.are_good():
        Diagnosis(checks, a=a).require_success(signs.info, "not_finite")
    return s


def singular_vectors(a: Any, full: bool) -> tuple[Any, Any]:
    """Return the room for U and V^H."""
    m, n = a.shape[-2:]
    k = min(m, n)
    return column_major(a, m, m if full else k), column_major(a, n if full else k, n)


@tiny_on_the_host
def svd(a: Any, full: bool, checks: Checks) -> tuple[Any, Any, Any]:
    u, vh = singular_vectors(a, full)
    return u, singular_values(a, u, vh, checks), vh


@tiny_on_the_host
def svdvals(a: Any, checks: Checks) -> Any:
    return singular_values(a, None, None, checks)
