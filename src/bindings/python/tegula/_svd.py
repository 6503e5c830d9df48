"""The singular value decomposition."""

from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args, overload

from numpy.typing import ArrayLike

from tegula import lapack
from tegula._arguments import require_choice
from tegula._capture import spares_captures
from tegula._dispatch import backend_of
from tegula._functional import decompositions
from tegula._operands import Operands
from tegula._types import Array, Host, Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

Driver = Literal["gesdd", "gesvd"]
DRIVERS = get_args(Driver)


class Keywords(TypedDict, total=False):
    """What the overloads of svd that name `compute_uv` share."""

    overwrite_a: bool
    check_finite: bool
    lapack_driver: Driver


@overload
def svd(
    a: Tensor, full_matrices: bool = True, compute_uv: Literal[True] = True, **keywords: "Unpack[Keywords]"
) -> tuple[Tensor, Tensor, Tensor]: ...
@overload
def svd(
    a: Tensor, full_matrices: bool = True, *, compute_uv: Literal[False], **keywords: "Unpack[Keywords]"
) -> Tensor: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: Literal[True] = True, **keywords: "Unpack[Keywords]"
) -> tuple[Host, Host, Host]: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, *, compute_uv: Literal[False], **keywords: "Unpack[Keywords]"
) -> Host: ...
@overload
def svd(
    a: Array | ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver = "gesdd",
) -> Any: ...
def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: Driver = "gesdd",
) -> Any:
    """Return `(u, s, vh)` with A = U diag(s) V^H for an m x n matrix A, or without `compute_uv` only `s`.

    The k = min(m, n) singular values descend. `u` is m x m and `vh` is n x n, or without `full_matrices`
    m x k and k x n. `overwrite_a` and `lapack_driver`, which takes SciPy's names, have no effect.
    """
    require_choice("lapack_driver", lapack_driver, DRIVERS)
    if backend := backend_of(a):
        return decompositions.svd(backend, a, bool(full_matrices), compute_uv, check_finite)
    return svd_in_place(a, full_matrices, compute_uv, check_finite)


@spares_captures
def svd_in_place(a: Any, full_matrices: bool, compute_uv: bool, check_finite: bool) -> Any:
    operands = Operands({"a": a}, check_finite)
    m, n = operands.matrix_shape("a")
    k = min(m, n)
    a, s = operands.read("a"), operands.empty(k, dtype=operands.real_dtype)
    if not compute_uv:
        with operands.naming_members():
            lapack.gesvd(a, s)
        return operands.shaped(s)
    u, vh = operands.empty(m, m if full_matrices else k), operands.empty(n if full_matrices else k, n)
    with operands.naming_members():
        lapack.gesvd(a, s, u, vh)
    return operands.shaped(u), operands.shaped(s), operands.shaped(vh)


@overload
def svdvals(a: Tensor, overwrite_a: bool = False, check_finite: bool = True) -> Tensor: ...
@overload
def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Host: ...
def svdvals(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """Return the singular values of svd, without the work on their vectors."""
    return svd(a, compute_uv=False, overwrite_a=overwrite_a, check_finite=check_finite)
