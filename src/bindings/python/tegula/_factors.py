"""Cholesky and LU factors, and solutions from them."""

import warnings
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
from tegula._errors import LinAlgError, LinAlgWarning
from tegula._operands import Operands
from tegula._triangles import clear, uplo_of
from tegula._types import Host, Tensor


@overload
def cholesky(
    a: Tensor, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Tensor: ...
@overload
def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Host: ...
@spares_captures
def cholesky(a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """Return U with A = U^H U, or if `lower` is set L with A = L L^H. Only that triangle of `a` is used.

    Raises LinAlgError if A is not positive definite.
    """
    factor, _ = cho_factor(a, lower, overwrite_a, check_finite)
    clear(factor, uplo_of(not lower))
    return factor


@overload
def cho_factor(
    a: Tensor, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, bool]: ...
@overload
def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Host, bool]: ...
@spares_captures
def cho_factor(a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """Return `(c, lower)` for cho_solve: the factor of cholesky, with the other triangle as it is in `a`."""
    operands = Operands({"a": a}, check_finite)
    operands.order("a")
    factor = operands.work("a", overwrite_a)
    lapack.potrf(uplo_of(lower), factor)
    return factor, lower


@overload
def cho_solve(
    c_and_lower: tuple[Tensor, bool],
    b: Tensor | ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor: ...
@overload
def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Host: ...
@spares_captures
def cho_solve(
    c_and_lower: tuple[Any, bool], b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    """Return X with A X = B, given what cho_factor returned for A. X has the shape of `b`."""
    c, lower = c_and_lower
    operands = Operands({"c": c, "b": b}, check_finite)
    operands.require_right_hand_side("b", operands.order("c"))
    x = operands.work("b", overwrite_b)
    lapack.potrs(uplo_of(lower), operands.read("c"), x)
    return operands.result(x)


@overload
def lu_factor(a: Tensor, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Tensor, Tensor]: ...
@overload
def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Host, Host]: ...
@spares_captures
def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """Return `(lu, piv)` for lu_solve. A = P L U, where A may have any shape.

    `lu` holds U, and below the diagonal L. Step i swapped the rows i and `piv[i]`, counted from 0. A pivot
    that is exactly zero gives a LinAlgWarning.
    """
    operands = Operands({"a": a}, check_finite)
    shape = operands.matrix_shape("a")
    lu = operands.work("a", overwrite_a, prefer_column_major=operands.is_on_gpu())
    pivots = operands.empty(min(shape), dtype="int64")
    try:
        lapack.getrf(lu, pivots)
    except LinAlgError as singular:
        warnings.warn(str(singular), LinAlgWarning, stacklevel=3)
    piv = operands.empty(min(shape), dtype="int32")
    piv[...] = pivots - 1
    return operands.result(lu), piv


@overload
def lu_solve(
    lu_and_piv: tuple[Tensor, Tensor | ArrayLike],
    b: Tensor | ArrayLike,
    trans: Literal[0, 1, 2] = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor: ...
@overload
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: Literal[0, 1, 2] = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Host: ...
@spares_captures
def lu_solve(
    lu_and_piv: tuple[Any, Any],
    b: Any,
    trans: Literal[0, 1, 2] = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """Return X with A X = B, given what lu_factor returned for A. X has the shape of `b`.

    With `trans` 1 the system is A^T X = B, and with 2 it is A^H X = B.
    """
    ops: dict[int, lapack.Op] = {0: "none", 1: "transpose", 2: "adjoint"}
    if trans not in ops:
        raise ValueError(f"argument 'trans' is {trans!r}, but must be 0, 1 or 2")
    lu, piv = lu_and_piv
    operands = Operands({"lu": lu, "b": b}, check_finite)
    n = operands.order("lu")
    operands.require_right_hand_side("b", n)

    piv = operands.adopt("piv", piv)
    if tuple(piv.shape) != (n,):
        raise ValueError(f"argument 'piv' has the shape {tuple(piv.shape)}, but must have ({n},)")
    if n > 0 and operands.library.kind(piv) not in "iu":
        raise TypeError(f"argument 'piv' has the type {piv.dtype}, but must hold integers")
    pivots = operands.empty(n, dtype="int64")
    pivots[...] = piv
    if ((pivots < 0) | (pivots >= n)).any():
        raise ValueError(f"argument 'piv' names a row that is not among 0 to {n - 1}")

    x = operands.work("b", overwrite_b)
    lapack.getrs(ops[trans], operands.read("lu"), pivots + 1, x)
    return operands.result(x)
