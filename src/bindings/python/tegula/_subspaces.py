"""pinv, pinvh, null_space, orth and polar."""

from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from tegula._arguments import require_choice
from tegula._functional import subspaces
from tegula._plain import on_any_array
from tegula._structures import uplo_of
from tegula._svd import DRIVERS, Driver
from tegula._types import Host, Tensor

Side = Literal["right", "left"]


def tolerance_of(name: str, value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise ValueError(f"argument '{name}' is {value!r}, but must be at least 0, or None")
    return None if value is None else float(value)


def pinv(
    a: Tensor | ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """Return the pseudoinverse of an m x n matrix, and with `return_rank` its rank too.

    Singular values up to `atol` plus `rtol` times the largest count as zero. The defaults are 0, and
    max(m, n) times the machine's epsilon.
    """
    tolerances = tolerance_of("atol", atol) or 0.0, tolerance_of("rtol", rtol)
    return on_any_array(subspaces.pinv, a, None, *tolerances, return_rank, check_finite)


def pinvh(
    a: Tensor | ArrayLike,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """Return what pinv does for a Hermitian matrix, but faster. `lower` says which triangle counts."""
    tolerances = tolerance_of("atol", atol) or 0.0, tolerance_of("rtol", rtol)
    return on_any_array(subspaces.pinv, a, uplo_of(lower), *tolerances, return_rank, check_finite)


@overload
def null_space(
    A: Tensor,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver = "gesdd",
) -> Tensor: ...
@overload
def null_space(
    A: ArrayLike,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver = "gesdd",
) -> Host: ...
def null_space(
    A: Any,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver = "gesdd",
) -> Any:
    """Return orthonormal columns that span the x with A x = 0.

    `rcond` is the `rtol` of pinv. The members of a stack must have one rank. `overwrite_a` and
    `lapack_driver` have no effect.
    """
    require_choice("lapack_driver", lapack_driver, DRIVERS)
    return on_any_array(subspaces.null_space, A, tolerance_of("rcond", rcond), check_finite)


@overload
def orth(A: Tensor, rcond: float | None = None) -> Tensor: ...
@overload
def orth(A: ArrayLike, rcond: float | None = None) -> Host: ...
def orth(A: Any, rcond: float | None = None) -> Any:
    """Return orthonormal columns that span those of A.

    `rcond` is the `rtol` of pinv. The members of a stack must have one rank.
    """
    return on_any_array(subspaces.orth, A, tolerance_of("rcond", rcond))


@overload
def polar(a: Tensor, side: Side = "right") -> tuple[Tensor, Tensor]: ...
@overload
def polar(a: ArrayLike, side: Side = "right") -> tuple[Host, Host]: ...
def polar(a: Any, side: Side = "right") -> Any:
    """Return `(u, p)` with A = U P, or if `side` is "left" with A = P U.

    P is Hermitian and positive semidefinite. U has A's shape, and orthonormal columns, or rows if it is wide.
    """
    require_choice("side", side, ("right", "left"))
    return on_any_array(subspaces.polar, a, side)
