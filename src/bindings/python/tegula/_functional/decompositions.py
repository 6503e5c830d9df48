"""Factorizations, eigenproblems and the SVD."""

from collections.abc import Sequence
from typing import Any

from tegula._arguments import broadcast, matrix_shape, order, require_metric
from tegula._functional.backend import Backend, Checks
from tegula._functional.operands import checks_of, expanded, require_finite
from tegula._subsets import members_within, subset_of


def cholesky(backend: Backend, a: Any, lower: bool, check_finite: bool, clears: bool) -> Any:
    (a,) = backend.promoted({"a": a})
    order("a", a.shape)
    return (backend.cholesky if clears else backend.cho_factor)(a, lower, checks_of(check_finite))


def lu_factor(backend: Backend, a: Any, check_finite: bool) -> Any:
    (a,) = backend.promoted({"a": a})
    matrix_shape("a", a.shape)
    return backend.lu(a, checks_of(check_finite))


def qr(backend: Backend, a: Any, mode: str, check_finite: bool) -> Any:
    (a,), checks = backend.promoted({"a": a}), checks_of(check_finite)
    m, n = matrix_shape("a", a.shape)
    if mode == "raw":
        factors, tau = backend.qr_raw(a, checks)
        return (factors, tau), backend.xp.triu(factors[..., : min(m, n), :])
    if mode != "r":
        return backend.qr(a, mode == "full", checks)
    r = backend.qr_r(a, checks)
    return (backend.xp.concatenate((r, backend.xp.zeros_like(a[..., n:, :])), -2) if m > n else r,)


def svd(backend: Backend, a: Any, full: bool, compute_uv: bool, check_finite: bool) -> Any:
    (a,), checks = backend.promoted({"a": a}), checks_of(check_finite)
    matrix_shape("a", a.shape)
    return backend.svd(a, full, checks) if compute_uv else backend.svdvals(a, checks)


def eigh(
    backend: Backend,
    a: Any,
    b: Any,
    lower: bool,
    eigvals_only: bool,
    pencil: int,
    check_finite: bool,
    by_index: Sequence[int] | None,
    by_value: Sequence[float] | None,
) -> Any:
    checks = checks_of(check_finite)
    if b is None:
        (a,), pencil = backend.promoted({"a": a}), 1
        n = order("a", a.shape)
    else:
        a, b = backend.promoted({"a": a, "b": b})
        n = order("a", a.shape)
        require_metric(b.shape, n)
        of_a, of_b = tuple(a.shape[:-2]), tuple(b.shape[:-2])
        if of_a != of_b:
            leading = broadcast("b", of_b, of_a)
            require_finite(backend, "a", a, of_a, checks)
            require_finite(backend, "b", b, of_b, checks)
            a, b = expanded(backend, a, leading), expanded(backend, b, leading)
    subset = subset_of(n, by_index, by_value)
    if "value_range" in subset:
        return eigh_within(backend, a, b, lower, eigvals_only, pencil, subset["value_range"], checks)
    primitive = backend.eigvalsh if eigvals_only else backend.eigh
    return primitive(a, b, lower, pencil, subset.get("index_range", (0, n)), checks)


def eigh_within(
    backend: Backend,
    a: Any,
    b: Any,
    lower: bool,
    eigvals_only: bool,
    pencil: int,
    interval: tuple[float, float],
    checks: Checks,
) -> Any:
    """The eigenvalues come first, since a range of indices is what has a derivative."""
    w = backend.eigvalsh(a, b, lower, pencil, (0, a.shape[-1]), checks)
    values = backend.to_numpy("subset_by_value", w)
    is_inside, count = members_within(values, tuple(a.shape[:-2]), *interval)
    if count == 0:
        return w[..., :0] if eigvals_only else (w[..., :0], backend.xp.zeros_like(a[..., :0]))
    starts = is_inside.argmax(-1)
    indices = backend.adopt("subset_by_value", starts.tolist(), "a", a)[..., None] + backend.arange(count, a)
    if eigvals_only:
        return backend.take(w, indices, -1)
    begin = int(starts.min())
    w, v = backend.eigh(a, b, lower, pencil, (begin, int(starts.max()) + count), checks)
    return backend.take(w, indices - begin, -1), backend.take(v, indices[..., None, :] - begin, -1)
