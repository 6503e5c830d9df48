"""Hermitian eigenproblems."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args, overload

from numpy.typing import ArrayLike

from tegula import lapack
from tegula._arguments import require_choice, require_metric
from tegula._capture import spares_captures
from tegula._dispatch import backend_of
from tegula._functional import decompositions
from tegula._operands import Operands
from tegula._structures import (
    uplo_of,
)
from tegula._subsets import members_within, subset_of
from tegula._types import Host, Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

Driver = Literal["ev", "evd", "evr", "evx", "gv", "gvd", "gvx"]

DRIVERS = get_args(Driver)
PENCILS: dict[int, lapack.Pencil] = {1: "ax_bx", 2: "abx", 3: "bax"}


class Keywords(TypedDict, total=False):
    """What all the overloads of eigh and eigvalsh share."""

    lower: bool
    overwrite_a: bool
    overwrite_b: bool
    type: Literal[1, 2, 3]
    check_finite: bool
    subset_by_index: Sequence[int] | None
    subset_by_value: Sequence[float] | None
    driver: Driver | None


def within(operands: Operands, w: Any, v: Any, low: float, high: float) -> tuple[Any, Any]:
    """Return those of a stack's eigenvalues, and of its vectors if any, that lie in the interval."""
    is_inside, count = members_within(operands.library.to_numpy(w), operands.leading, low, high)
    mask = operands.library.from_numpy(is_inside, w)
    if v is not None:
        v = v.swapaxes(1, 2)[mask].reshape((len(v), count, v.shape[1])).swapaxes(1, 2)
    return w[mask].reshape((len(w), count)), v


@overload
def eigh(
    a: Tensor,
    b: Tensor | ArrayLike | None = None,
    *,
    eigvals_only: Literal[False] = False,
    **keywords: "Unpack[Keywords]",
) -> tuple[Tensor, Tensor]: ...
@overload
def eigh(
    a: Tensor,
    b: Tensor | ArrayLike | None = None,
    *,
    eigvals_only: Literal[True],
    **keywords: "Unpack[Keywords]",
) -> Tensor: ...
@overload
def eigh(
    a: Tensor, b: Tensor | ArrayLike | None = None, *, eigvals_only: bool, **keywords: "Unpack[Keywords]"
) -> Tensor | tuple[Tensor, Tensor]: ...
@overload
def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    eigvals_only: Literal[False] = False,
    **keywords: "Unpack[Keywords]",
) -> tuple[Host, Host]: ...
@overload
def eigh(
    a: ArrayLike, b: ArrayLike | None = None, *, eigvals_only: Literal[True], **keywords: "Unpack[Keywords]"
) -> Host: ...
@overload
def eigh(
    a: ArrayLike, b: ArrayLike | None = None, *, eigvals_only: bool, **keywords: "Unpack[Keywords]"
) -> Host | tuple[Host, Host]: ...
def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: Literal[1, 2, 3] = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: Driver | None = None,
) -> Any:
    """Return `(w, v)`: the eigenvalues of a Hermitian A in ascending order, and their vectors as columns.

    With a positive definite `b`, the problem is A x = w B x, or for `type` 2 and 3 A B x = w x and
    B A x = w x. `lower` says which triangles count. `subset_by_index=(i, j)` asks for the eigenvalues i to j,
    counted from 0 and with j; `subset_by_value=(low, high)` for those with low < w <= high. `driver` takes
    SciPy's names, and has no effect. In a stack, an interval must hold equally many of each member.

    Raises LinAlgError if B is not positive definite.
    """
    if type not in PENCILS:
        raise ValueError(f"argument 'type' is {type!r}, but must be 1, 2 or 3")
    if driver is not None:
        require_choice("driver", driver, DRIVERS)
    problem = a, b, bool(lower), eigvals_only, type, check_finite, subset_by_index, subset_by_value
    if backend := backend_of(a, b, in_place=overwrite_a or overwrite_b or subset_by_value is not None):
        return decompositions.eigh(backend, *problem)
    return eigh_in_place(*problem, overwrite_a, overwrite_b)


@spares_captures
def eigh_in_place(
    a: Any,
    b: Any,
    lower: bool,
    eigvals_only: bool,
    type: int,
    check_finite: bool,
    subset_by_index: Sequence[int] | None,
    subset_by_value: Sequence[float] | None,
    overwrite_a: bool,
    overwrite_b: bool,
) -> Any:
    operands = Operands({"a": a} if b is None else {"a": a, "b": b}, check_finite)
    n = operands.order("a")
    if b is not None:
        require_metric(operands.shape("b"), n)
        operands.matrix_shape("b")
    subset = subset_of(n, subset_by_index, subset_by_value)
    begin, end = subset.get("index_range", (0, n))
    # The routines on stacks take no interval, so they find all eigenvalues.
    interval = subset.pop("value_range", None) if operands.leading else None

    if eigvals_only:
        a, v = operands.read("a"), None
    elif overwrite_a:
        a = operands.work("a", True)
        v = a[..., : end - begin]
    else:
        a, v = operands.read("a"), operands.empty(n, end - begin)
    w = operands.empty(end - begin, dtype=operands.real_dtype)
    with operands.naming_members():
        if b is None:
            count = lapack.heevd(uplo_of(lower), a, w, v, **subset)
        else:
            b = operands.work("b", overwrite_b)
            count = lapack.hegvd(PENCILS[type], uplo_of(lower), a, b, w, v, **subset)
    if interval:
        w, v = within(operands, w, v, *interval)
    w = operands.shaped(w[..., :count])
    return w if v is None else (w, operands.shaped(v[..., :count]))


@overload
def eigvalsh(a: Tensor, b: Tensor | ArrayLike | None = None, **keywords: "Unpack[Keywords]") -> Tensor: ...
@overload
def eigvalsh(a: ArrayLike, b: ArrayLike | None = None, **keywords: "Unpack[Keywords]") -> Host: ...
def eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: Literal[1, 2, 3] = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: Driver | None = None,
) -> Any:
    """Return the eigenvalues of eigh, without the work on their vectors."""
    return eigh(
        a,
        b,
        eigvals_only=True,
        lower=lower,
        overwrite_a=overwrite_a,
        overwrite_b=overwrite_b,
        type=type,
        check_finite=check_finite,
        subset_by_index=subset_by_index,
        subset_by_value=subset_by_value,
        driver=driver,
    )
