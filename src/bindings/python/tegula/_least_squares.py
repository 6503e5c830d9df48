"""lstsq, which has SciPy's results for a matrix of full rank, and refuses any other."""

import math
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from tegula import lapack
from tegula._arguments import require_choice
from tegula._capture import spares_captures
from tegula._dispatch import backend_of
from tegula._errors import Failure, LinAlgError, stack_error
from tegula._functional import systems
from tegula._operands import Operands
from tegula._right_hand_sides import RightHandSides
from tegula._triangles import clear
from tegula._types import Host, Index, Shape, Tensor

Driver = Literal["gelsd", "gelss", "gelsy", "gels"]
DRIVERS = get_args(Driver)


def cutoff_of(cond: Any) -> float:
    """A negative one stands for epsilon."""
    try:
        cutoff = -1.0 if cond is None else float(cond)
    except (TypeError, ValueError):
        cutoff = math.nan
    if math.isnan(cutoff):
        raise ValueError(f"argument 'cond' is {cond!r}, but must be a number or None")
    return cutoff


def rank_deficient(a: Any, info: int, problem: str) -> Failure:
    line = "row" if a.shape[-2] < a.shape[-1] else "column"
    message = (
        f"the matrix is rank deficient: {line} {info}, counted from 1, {problem}; "
        "lstsq needs full rank, but svd does not"
    )
    return Failure(message, "rank_deficient", info)


def adds_least(ratio: float, cutoff: float) -> str:
    return (
        f"adds least to the others, and the least singular value is at most {ratio:.3g} of the largest, "
        f"which is not above cond = {cutoff:.3g}"
    )


def solve_by_qr(a: Any, b: Any) -> None:
    """Call gels, and reword what it says of the rank."""

    def reworded(failure: Failure) -> Failure:
        is_other = failure.outcome != "rank_deficient"
        return failure if is_other else rank_deficient(a, failure.info, "depends on the others")

    try:
        lapack.gels("none", a, b)
    except LinAlgError as error:
        if error.failures:
            raise stack_error({index: reworded(own) for index, own in error.failures.items()}) from None
        raise LinAlgError(*reworded(Failure(str(error), error.outcome, error.info))) from None


def singular_values(operands: Operands, factors: Any, cutoff: float) -> Any:
    """Return A's singular values from the triangle that gels has left, unless SciPy would drop one."""
    m, n = factors.shape[-2:]
    k = min(m, n)
    triangle, s = factors[..., :k, :k], operands.empty(k, dtype=operands.real_dtype)
    clear(operands, triangle, "upper" if m < n else "lower")
    lapack.gesvd(triangle, s)
    if k == 0 or cutoff == 0:
        return s
    if cutoff < 0:
        cutoff = float(np.finfo(operands.real_dtype).eps)

    # The diagonal bounds the least value, also where that is lost in the rounding of the largest.
    values, diagonal = (
        np.atleast_2d(operands.library.to_numpy(x)).astype(float)
        for x in (s, abs(triangle.diagonal(0, -2, -1)))
    )
    with np.errstate(under="ignore"):
        ratios = np.minimum(values[:, -1], diagonal.min(1)) / values[:, 0]
    failures: dict[Index, Failure] = {}
    for member in np.flatnonzero(ratios <= cutoff).tolist():
        problem = adds_least(ratios[member], cutoff)
        failures[member,] = rank_deficient(factors, int(diagonal[member].argmin()) + 1, problem)
    if failures:
        raise stack_error(failures) if operands.leading else LinAlgError(*failures[0,])
    return s


def row_range(x: Any, axis: int, begin: int, end: int | None) -> Any:
    return x[(*[slice(None)] * axis, slice(begin, end))]


def repeated(operands: Operands, x: Any, leading: Shape) -> Any:
    """Return a real vector that each matrix has once, with the leading dimensions of the solution."""
    x = operands.shaped(x)
    if leading == operands.leading:
        return x
    copies = operands.library.empty((*leading, x.shape[-1]), operands.real_dtype, x)
    copies[...] = x
    return copies


@overload
def lstsq(
    a: Tensor,
    b: Tensor | ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Literal["gelsd", "gelss"] | None = None,
) -> tuple[Tensor, Tensor, int | Any, Tensor]: ...
@overload
def lstsq(
    a: Tensor,
    b: Tensor | ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver | None = None,
) -> tuple[Tensor, Tensor, int | Any, Tensor | None]: ...
@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Literal["gelsd", "gelss"] | None = None,
) -> tuple[Host, Host, int | Any, Host]: ...
@overload
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver | None = None,
) -> tuple[Host, Host, int | Any, Host | None]: ...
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
    With leading dimensions, all four have them, so `rank` is an array.

    Raises LinAlgError if a column of A, or a row if A is wide, depends on the others, or if a singular value
    is at most `cond` times the largest. None or a negative `cond` stands for the machine's epsilon.

    Each `lapack_driver` solves by QR. With "gelsy", `s` is None and `residues` is empty, as in SciPy. "gels"
    saves the work on the singular values, so `s` is None and there is no `cond`.
    """
    if lapack_driver is not None:
        require_choice("lapack_driver", lapack_driver, DRIVERS)
    if lapack_driver == "gels" and cond is not None:
        raise ValueError("argument 'cond' needs the singular values, which the driver 'gels' does not find")
    if backend := backend_of(a, b, in_place=overwrite_a or overwrite_b):
        return systems.lstsq(backend, a, b, cutoff_of(cond), check_finite, lapack_driver)
    return lstsq_in_place(a, b, cutoff_of(cond), overwrite_a, overwrite_b, check_finite, lapack_driver)


@spares_captures
def lstsq_in_place(
    a: Any,
    b: Any,
    cutoff: float,
    overwrite_a: bool,
    overwrite_b: bool,
    check_finite: bool,
    lapack_driver: Driver | None,
) -> Any:
    operands = Operands({"a": a, "b": b}, check_finite)
    m, n = operands.matrix_shape("a")
    sides = RightHandSides(operands, m)

    axis = 1 if operands.leading else 0  # of the rows, in the routines' arrays
    if m < n:
        solution = operands.empty(n, *sides.columns)
        row_range(solution, axis, 0, m)[...] = sides.read()
    else:
        solution = sides.work(overwrite_b)
    factors = operands.work("a", overwrite_a, prefer_column_major=operands.is_on_gpu() and m >= n)
    with operands.naming_members():
        solve_by_qr(factors, solution)
        s = None if lapack_driver == "gels" else singular_values(operands, factors, cutoff)

    leading = sides.leading
    x, residues = solution, operands.library.empty((*leading, 0), operands.real_dtype, solution)
    if m > n or n == 0:
        x = operands.empty(n, *sides.columns)  # a view would keep all m rows alive
        x[...] = row_range(solution, axis, 0, n)
        if lapack_driver != "gelsy":
            residues = (abs(row_range(sides.shaped(solution), len(leading), n, None)) ** 2).sum(len(leading))
    rank = operands.library.from_numpy(np.full(leading, min(m, n)), x) if leading else min(m, n)
    s = None if s is None or lapack_driver == "gelsy" else repeated(operands, s, leading)
    return sides.shaped(x), residues, rank, s
