"""lstsq, which solves by QR, and again by the SVD where the rank is in doubt."""

import math
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from tegula import lapack
from tegula._arguments import EPSILONS, rank_cutoff, require_choice
from tegula._capture import spares_captures
from tegula._dispatch import backend_of
from tegula._errors import Failure, LinAlgError, stack_error
from tegula._functional import systems
from tegula._functional.composites import least_norm, ranks_of
from tegula._operands import Operands
from tegula._right_hand_sides import RightHandSides
from tegula._svd import svd_in_place
from tegula._triangles import clear
from tegula._types import Host, Shape, Tensor

Driver = Literal["gelsd", "gelss", "gelsy", "gels"]
DRIVERS = get_args(Driver)


def cutoff_of(cond: Any) -> float:
    """A negative one stands for the default. So does one that would drop all values, as in LAPACK."""
    try:
        cutoff = -1.0 if cond is None else float(cond)
    except (TypeError, ValueError):
        cutoff = math.nan
    if math.isnan(cutoff):
        raise ValueError(f"argument 'cond' is {cond!r}, but must be a number or None")
    return cutoff if cutoff < 1 else -1


def rank_deficient(a: Any, info: int) -> Failure:
    line = "row" if a.shape[-2] < a.shape[-1] else "column"
    message = (
        f"the matrix is rank deficient: {line} {info}, counted from 1, depends on the others; "
        "only the driver 'gels' needs full rank"
    )
    return Failure(message, "rank_deficient", info)


def solve_by_qr(a: Any, b: Any, needs_full_rank: bool) -> list[int]:
    """Return the members in which gels has found a dependence. A single matrix has the number 0."""
    try:
        lapack.gels("none", a, b)
    except LinAlgError as error:
        failures = error.failures or {(0,): Failure(str(error), error.outcome, error.info)}
        fatal = {
            index: rank_deficient(a, own.info) if own.outcome == "rank_deficient" else own
            for index, own in failures.items()
            if needs_full_rank or own.outcome != "rank_deficient"
        }
        if fatal:
            raise stack_error(fatal) if error.failures else LinAlgError(*fatal[0,]) from None
        return [member for (member,) in failures]
    return []


def singular_values(operands: Operands, factors: Any, s: Any, cutoff: float) -> list[int]:
    """Set `s` from the triangle that gels has left, and return the members of which SciPy would drop one."""
    m, n = factors.shape[-2:]
    k = min(m, n)
    triangle = factors[..., :k, :k]
    clear(operands, triangle, "upper" if m < n else "lower")
    lapack.gesvd(triangle, s)
    if k == 0 or cutoff == 0:
        return []

    # The diagonal bounds the least value, also where that is lost in the rounding of the largest.
    values, diagonal = (
        np.atleast_2d(operands.library.to_numpy(x)).astype(float)
        for x in (s, abs(triangle.diagonal(0, -2, -1)))
    )
    with np.errstate(all="ignore"):
        ratios = np.minimum(values[:, -1], diagonal.min(1)) / values[:, 0]
    is_low = ratios <= (EPSILONS[operands.real_dtype] if cutoff < 0 else cutoff)
    return [int(member) for member in np.flatnonzero(is_low)]


def room_for_solution(operands: Operands, sides: RightHandSides, overwrite_b: bool) -> Any:
    """Return B, with as many rows as X if that has more."""
    m, n = operands.matrix_shape("a")
    if m >= n:
        return sides.work(overwrite_b)
    solution = operands.empty(n, *sides.columns)
    row_range(solution, 1 if operands.leading else 0, 0, m)[...] = sides.read()
    return solution


def plain_svdvals(a: Any) -> Any:
    return svd_in_place(a, False, False, False)


def solve_by_svd(operands: Operands, sides: RightHandSides, s: Any, cutoff: float) -> tuple[Any, int]:
    """Return one matrix's solution and rank, and set `s`."""
    a, solution = operands.read("a"), room_for_solution(operands, sides, False)
    rank = lapack.gelsd(a, solution, s, cutoff=rank_cutoff(cutoff, a.shape, operands.real_dtype))
    values = operands.library.to_numpy(s).astype(float)
    if cutoff > 0 or rank == len(values) or values[rank] <= EPSILONS[operands.real_dtype] * values[0]:
        return solution, rank
    with np.errstate(all="ignore"):
        revised = int(ranks_of(operands.library.module, a, s, cutoff, plain_svdvals))
    if revised <= rank:
        return solution, rank
    solution, between = room_for_solution(operands, sides, False), values[revised - 1 : revised + 1]
    cutoff = float(between.sum() / 2 / values[0])
    return solution, lapack.gelsd(a, solution, s, cutoff=cutoff)


def solve_members_by_svd(
    operands: Operands, sides: RightHandSides, members: list[int], solution: Any, s: Any, cutoff: float
) -> Any:
    """Replace these members of a stack's solution, its residual's rows and `s`, and return their ranks."""
    chosen = operands.library.from_numpy(np.array(members), s)
    a, b = operands.read("a")[chosen], sides.read()[chosen]
    if not sides.columns:
        b, solution = b[..., None], solution[..., None]
    u, values, vh = svd_in_place(a, False, True, False)
    m, n = a.shape[-2:]
    with np.errstate(all="ignore"):
        ranks = ranks_of(operands.library.module, a, values, cutoff, plain_svdvals)
        x = least_norm(operands.library.module, u, values, vh, b, ranks)
        rows = operands.library.module.zeros_like(solution[chosen])
        rows[:, :n] = x
        if m > n:
            rows[:, n] = (abs(b - a @ x) ** 2).sum(1) ** 0.5
    solution[chosen], s[chosen] = rows, values
    operands.result(solution)
    return operands.library.to_numpy(ranks)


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
    """Return `(x, residues, rank, s)` for an m x n matrix A of any rank.

    Of all X with the least residual B - A X, `x` has the least norm. `s` has A's singular values, and `rank`
    counts those above `cond` times the largest; the others are taken as zero. `residues` has the squared norm
    of each column's residual if m > n = rank, and is else empty. With leading dimensions, all four have them,
    so `rank` is an array, and `residues` does not depend on it.

    With None or a negative `cond`, the rank is full unless a column, or a row if A is wide, depends on the
    others, or a singular value is at most the machine's epsilon times the largest. Then `cond` is what
    rounding may leave of a zero, (4 + sqrt(max(m, n))) epsilon.

    With the `lapack_driver` "gelsy", `s` is None and `residues` is empty, as in SciPy. "gels" saves the work
    on the singular values, so `s` is None and there is no `cond`; it raises LinAlgError unless the rank is
    full. `overwrite_a` and `overwrite_b` have an effect only there.
    """
    if lapack_driver is not None:
        require_choice("lapack_driver", lapack_driver, DRIVERS)
    if lapack_driver == "gels" and cond is not None:
        raise ValueError("argument 'cond' needs the singular values, which the driver 'gels' does not find")
    if backend := backend_of(a, b, in_place=lapack_driver == "gels" and (overwrite_a or overwrite_b)):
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
    only_qr = lapack_driver == "gels"  # the SVD would need A and B again
    solution = room_for_solution(operands, sides, overwrite_b and only_qr)
    factors = operands.work("a", overwrite_a and only_qr, prefer_column_major=operands.is_on_gpu() and m >= n)
    s = None if only_qr else operands.empty(min(m, n), dtype=operands.real_dtype)
    with operands.naming_members():
        doubtful = solve_by_qr(factors, solution, only_qr)
        if not only_qr and (operands.leading or not doubtful):
            doubtful = sorted({*doubtful, *singular_values(operands, factors, s, cutoff)})
    del factors
    ranks = np.full(operands.leading, min(m, n))
    if doubtful and operands.leading:
        ranks.flat[doubtful] = solve_members_by_svd(operands, sides, doubtful, solution, s, cutoff)
    elif doubtful:
        solution, ranks[...] = solve_by_svd(operands, sides, s, cutoff)

    leading = sides.leading
    x, residues = solution, operands.library.empty((*leading, 0), operands.real_dtype, solution)
    if m > n or n == 0:
        x = operands.empty(n, *sides.columns)  # a view would keep all m rows alive
        x[...] = row_range(solution, axis, 0, n)
        if lapack_driver != "gelsy" and ranks.ndim == 0 and ranks < n and leading:
            residual = sides.read() - operands.read("a") @ x  # gelsd leaves none
            residues = (abs(sides.shaped(residual)) ** 2).sum(len(leading))
        elif lapack_driver != "gelsy" and (leading or ranks == n):
            residues = (abs(row_range(sides.shaped(solution), len(leading), n, None)) ** 2).sum(len(leading))
    rank = operands.library.from_numpy(np.full(leading, ranks), x) if leading else int(ranks)
    s = None if s is None or lapack_driver == "gelsy" else repeated(operands, s, leading)
    return sides.shaped(x), residues, rank, s
