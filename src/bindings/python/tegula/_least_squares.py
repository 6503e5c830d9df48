"""lstsq, which has SciPy's results for a matrix of full rank, and refuses any other."""

import math
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
from tegula._errors import LinAlgError
from tegula._operands import Operands
from tegula._triangles import clear
from tegula._types import Host, Tensor

Driver = Literal["gelsd", "gelss", "gelsy", "gels"]


def cutoff_of(cond: Any, real_dtype: str) -> float:
    try:
        cutoff = -1.0 if cond is None else float(cond)
    except (TypeError, ValueError):
        cutoff = math.nan
    if math.isnan(cutoff):
        raise ValueError(f"argument 'cond' is {cond!r}, but must be a number or None")
    return float(np.finfo(real_dtype).eps) if cutoff < 0 else cutoff


def rank_deficient(a: Any, info: int, problem: str) -> LinAlgError:
    line = "row" if a.shape[0] < a.shape[1] else "column"
    message = (
        f"the matrix is rank deficient: {line} {info}, counted from 1, {problem}; "
        "lstsq needs full rank, but svd does not"
    )
    return LinAlgError(message, "rank_deficient", info)


def singular_values(operands: Operands, factors: Any, cutoff: float) -> Any:
    """Return A's singular values from the triangle that gels has left, unless SciPy would drop one."""
    m, n = factors.shape
    k = min(m, n)
    triangle, s = factors[:k, :k], operands.empty(k, dtype=operands.real_dtype)
    clear(triangle, "upper" if m < n else "lower")
    lapack.gesvd(triangle, s)
    if k > 0:
        # The diagonal bounds the least value, also where that is lost in the rounding of the largest.
        diagonal = abs(triangle.diagonal())
        ratio = min(float(s[-1]), float(diagonal.min())) / float(s[0])
        if cutoff > 0 and ratio <= cutoff:
            problem = (
                f"adds least to the others, and the least singular value is at most {ratio:.3g} of the "
                f"largest, which is not above cond = {cutoff:.3g}"
            )
            raise rank_deficient(factors, int(diagonal.argmin()) + 1, problem)
    return s


@overload
def lstsq(
    a: Tensor,
    b: Tensor | ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Literal["gelsd", "gelss"] | None = None,
) -> tuple[Tensor, Tensor, int, Tensor]: ...
@overload
def lstsq(
    a: Tensor,
    b: Tensor | ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver | None = None,
) -> tuple[Tensor, Tensor, int, Tensor | None]: ...
@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Literal["gelsd", "gelss"] | None = None,
) -> tuple[Host, Host, int, Host]: ...
@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver | None = None,
) -> tuple[Host, Host, int, Host | None]: ...
@spares_captures
def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver | None = None,
) -> Any:
    """Return `(x, residues, rank, s)` for an m x n matrix A of full rank.

    X has the least residual B - A X, or if A is wide the least norm. `residues` has the squared norm of each
    column's residual if A is tall, and is else empty. `rank` is min(m, n), and `s` has A's singular values.

    Raises LinAlgError if a column of A, or a row if A is wide, depends on the others, or if a singular value
    is at most `cond` times the largest. None or a negative `cond` stands for the machine's epsilon.

    Each `lapack_driver` solves by QR. With "gelsy", `s` is None and `residues` is empty, as in SciPy. "gels"
    saves the work on the singular values, so `s` is None and there is no `cond`.
    """
    operands = Operands({"a": a, "b": b}, check_finite)
    m, n = operands.matrix_shape("a")
    operands.require_right_hand_side("b", m)
    columns = operands.shape("b")[1:]
    if lapack_driver is not None and lapack_driver not in get_args(Driver):
        raise ValueError(
            f"argument 'lapack_driver' is {lapack_driver!r}, but must be one of {get_args(Driver)}"
        )
    if lapack_driver == "gels" and cond is not None:
        raise ValueError("argument 'cond' needs the singular values, which the driver 'gels' does not find")
    cutoff = cutoff_of(cond, operands.real_dtype)

    if m < n:
        solution = operands.empty(n, *columns)
        solution[:m] = operands.read("b")
    else:
        solution = operands.work("b", overwrite_b)
    factors = operands.work("a", overwrite_a, prefer_column_major=operands.is_on_gpu() and m >= n)
    try:
        lapack.gels("none", factors, solution)
    except LinAlgError as error:
        if error.outcome != "rank_deficient":
            raise
        raise rank_deficient(factors, error.info, "depends on the others") from None
    s = None if lapack_driver == "gels" else singular_values(operands, factors, cutoff)

    x, residues = solution, operands.empty(0, dtype=operands.real_dtype)
    if m > n or n == 0:
        x = operands.empty(n, *columns)  # a view would keep all m rows alive
        x[...] = solution[:n]
        if lapack_driver != "gelsy":
            residues = (abs(solution[n:]) ** 2).sum(0)
    return x, residues, min(m, n), None if lapack_driver == "gelsy" else s
