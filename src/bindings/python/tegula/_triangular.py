"""Substitution with a triangular matrix."""

from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
from tegula._conditions import refuse_zero_diagonal
from tegula._dispatch import backend_of
from tegula._functional import systems
from tegula._operands import Operands
from tegula._right_hand_sides import RightHandSides
from tegula._structures import NAMED_OPS, uplo_of
from tegula._types import Host, Tensor

Trans = Literal[0, 1, 2, "N", "T", "C"]


@overload
def solve_triangular(
    a: Tensor,
    b: Tensor | ArrayLike,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor: ...
@overload
def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Host: ...
def solve_triangular(
    a: Any,
    b: Any,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """Return X with A X = B, where A is the upper triangle of `a`, or if `lower` is set the lower.

    With `trans` 1 or "T" the system is A^T X = B, and with 2 or "C" it is A^H X = B. `unit_diagonal` takes
    ones for A's diagonal. X has the shape of `b`, broadcast. NaN among the entries that do not count may go
    unnoticed.

    Raises LinAlgError if the diagonal has a zero. Unlike solve, it does not estimate the condition.
    """
    if trans not in NAMED_OPS:
        raise ValueError(f"argument 'trans' is {trans!r}, but must be 0, 1, 2, 'N', 'T' or 'C'")
    flags = NAMED_OPS[trans], bool(lower), bool(unit_diagonal)
    if backend := backend_of(a, b, in_place=overwrite_b):
        return systems.solve_triangular(backend, a, b, *flags, check_finite)
    return solve_triangular_in_place(a, b, *flags, overwrite_b, check_finite)


@spares_captures
def solve_triangular_in_place(
    a: Any, b: Any, op: lapack.Op, lower: bool, unit: bool, overwrite_b: bool, check_finite: bool
) -> Any:
    operands = Operands({"a": a, "b": b}, check_finite)
    sides = RightHandSides(operands, operands.order("a"))
    x, a = sides.work(overwrite_b), operands.read("a")
    if not unit:
        with operands.naming_members():
            refuse_zero_diagonal(operands, a)
    lapack.trsm("left", uplo_of(lower), op, "unit" if unit else "non_unit", 1, a, x)
    return sides.solution(x)
