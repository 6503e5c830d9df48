"""lu, det and slogdet."""

from typing import Any, NamedTuple, overload

from numpy.typing import ArrayLike

from tegula._functional import determinants
from tegula._plain import on_any_array
from tegula._types import Host, Tensor


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


@overload
def lu(
    a: Tensor,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Tensor, ...]: ...
@overload
def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Host, ...]: ...
def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> Any:
    """Return `(p, l, u)` with A = P L U for an m x n matrix A of any rank, or with `permute_l` `(p @ l, u)`.

    With k = min(m, n), `l` is m x k with ones on its diagonal, and `u` is k x n. With `p_indices`, `p` is a
    vector, and A = L[p] U. `overwrite_a` has no effect.
    """
    return on_any_array(determinants.lu, a, permute_l, check_finite, p_indices)


def det(a: Tensor | ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """Return the determinant of a square matrix, in double precision.

    It overflows or underflows only if its true value does; slogdet never does. `overwrite_a` has no effect.
    """
    return on_any_array(determinants.det, a, check_finite)


def slogdet(a: Tensor | ArrayLike) -> SlogdetResult:
    """Return `(sign, logabsdet)`, with det A = sign * exp(logabsdet), as numpy.linalg.slogdet does.

    `sign` has the modulus 1. For a singular matrix it is 0, and `logabsdet` is -inf. NaN is passed on.
    """
    return SlogdetResult(*on_any_array(determinants.slogdet, a))
