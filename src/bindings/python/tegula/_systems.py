"""solve and inv, for each structure that SciPy lets a matrix have."""

import math
import warnings
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
from tegula._errors import LinAlgError, LinAlgWarning
from tegula._operands import Operands
from tegula._triangles import clear, mirrored, uplo_of
from tegula._types import Host, Tensor

Structure = Literal[
    "general",
    "gen",
    "positive definite",
    "pos",
    "symmetric",
    "sym",
    "hermitian",
    "her",
    "upper triangular",
    "lower triangular",
    "diagonal",
    "tridiagonal",
    "banded",
]

TRIANGLES: dict[Structure | None, lapack.Uplo] = {
    "upper triangular": "upper",
    "lower triangular": "lower",
    "diagonal": "upper",
}
DEFINITE = ("positive definite", "pos")


def matrix_of(operands: Operands, assume_a: Structure | None, lower: bool, overwrite: bool) -> Any:
    """Return A to work on. Unless it is definite, the entries that its structure implies are filled in."""
    if assume_a is not None and assume_a not in get_args(Structure):
        raise ValueError(f"argument 'assume_a' is {assume_a!r}, but must be one of {get_args(Structure)}")
    if assume_a in ("symmetric", "sym", "hermitian", "her"):
        return mirrored(operands, operands.read("a"), lower, conjugate=assume_a in ("hermitian", "her"))
    # LU's kernels work on columns, and a GPU transposes as fast as it copies.
    a = operands.work("a", overwrite, prefer_column_major=operands.is_on_gpu() and assume_a not in DEFINITE)
    if assume_a in ("upper triangular", "diagonal"):
        clear(a, "lower")
    if assume_a in ("lower triangular", "diagonal"):
        clear(a, "upper")
    if assume_a == "tridiagonal":
        clear(a, "lower", 2)
        clear(a, "upper", 2)
    return a


def triangle_condition(a: Any, uplo: lapack.Uplo) -> float:
    """Estimate 1 / cond(A) for a triangular A, and refuse a singular one."""
    if 0 in (diagonal := a.diagonal().tolist()):
        info = diagonal.index(0) + 1
        raise LinAlgError(f"the matrix is singular: pivot {info} is exactly zero", "singular", info)
    # An upper triangle is its own LU factorization.
    kind: Literal["one", "infinity"] = "one" if uplo == "upper" else "infinity"
    upper = a if uplo == "upper" else a.T
    a_norm = lapack.norm(kind, upper)
    return lapack.gecon(kind, upper, a_norm) if math.isfinite(a_norm) else math.nan


def factors_condition(factors: Any, uplo: lapack.Uplo | None, a_norm: float) -> float:
    """Estimate 1 / cond(A) from a triangle's Cholesky factor, or else from the factors of LU."""
    if not math.isfinite(a_norm):
        return math.nan
    return lapack.pocon(uplo, factors, a_norm) if uplo else lapack.gecon("one", factors, a_norm)


def warn_if_ill_conditioned(operands: Operands, rcond: float) -> None:
    if rcond < np.finfo(operands.real_dtype).eps:
        message = (
            f"the matrix is ill-conditioned (rcond = {rcond:.3g}), so the result may have no correct digit"
        )
        warnings.warn(message, LinAlgWarning, stacklevel=4)


@overload
def solve(
    a: Tensor,
    b: Tensor | ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: Structure | None = None,
    transposed: bool = False,
    *,
    mixed: bool = False,
) -> Tensor: ...
@overload
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: Structure | None = None,
    transposed: bool = False,
    *,
    mixed: bool = False,
) -> Host: ...
@spares_captures
def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: Structure | None = None,
    transposed: bool = False,
    *,
    mixed: bool = False,
) -> Any:
    """Return X with A X = B, or if `transposed` is set with A^T X = B. X has the shape of `b`.

    `assume_a` says which entries of `a` count; for "pos", "sym" and "her" they are the upper triangle, or if
    `lower` is set the lower. `mixed` factors A in single precision and refines X to double.

    Raises LinAlgError if A is singular or, for "pos", not positive definite. Warns if A is ill-conditioned.
    """
    operands = Operands({"a": a, "b": b}, check_finite, integers_are_double=True)
    n = operands.order("a")
    operands.require_right_hand_side("b", n)
    if mixed and operands.real_dtype != "float64":
        raise TypeError(
            f"argument 'mixed' needs double precision, but the system has the type {operands.dtype}"
        )
    x = operands.work("b", overwrite_b)
    a = matrix_of(operands, assume_a, lower, overwrite_a)

    if uplo := TRIANGLES.get(assume_a):
        rcond = triangle_condition(a, uplo)
        lapack.trsm("left", uplo, "transpose" if transposed else "none", "non_unit", 1, a, x)
    else:
        if transposed:
            a, lower = a.T, not lower
        uplo = uplo_of(lower) if assume_a in DEFINITE else None
        a_norm = lapack.hermitian_norm("one", uplo, a) if uplo else lapack.norm("one", a)
        pivots = operands.empty(n, dtype="int64")
        has_factors = True
        if mixed:
            b, x = x, operands.empty(*x.shape)
            method, _ = lapack.posv_mixed(uplo, a, b, x) if uplo else lapack.gesv_mixed(a, pivots, b, x)
            has_factors = method == "double_precision"
        elif uplo:
            lapack.posv(uplo, a, x)
        else:
            lapack.gesv(a, pivots, x)
        rcond = factors_condition(a, uplo, a_norm) if has_factors else math.nan
    x = operands.result(x)
    warn_if_ill_conditioned(operands, rcond)
    return x


@overload
def inv(
    a: Tensor,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: Structure | None = None,
    lower: bool = False,
) -> Tensor: ...
@overload
def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: Structure | None = None,
    lower: bool = False,
) -> Host: ...
@spares_captures
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: Structure | None = None,
    lower: bool = False,
) -> Any:
    """Return the inverse of A. `assume_a`, `lower`, the errors and the warning are those of solve."""
    operands = Operands({"a": a}, check_finite)
    n = operands.order("a")
    a = matrix_of(operands, assume_a, lower, overwrite_a)
    pivots = operands.empty(n, dtype="int64")
    if assume_a in DEFINITE:
        a_norm = lapack.hermitian_norm("one", uplo_of(lower), a)
        lapack.potrf(uplo_of(lower), a)
        lapack.potri(uplo_of(lower), a)
        a = mirrored(operands, a, lower, conjugate=True)
    else:
        a_norm = lapack.norm("one", a)
        # LU swaps no rows of an upper triangle, so its zeros stay exact.
        factors = a.T if assume_a == "lower triangular" else a
        lapack.getrf(factors, pivots)
        lapack.getri(factors, pivots)
    a = operands.result(a)
    if 0 < a_norm < math.inf:
        warn_if_ill_conditioned(operands, 1 / (a_norm * lapack.norm("one", a)))
    return a
