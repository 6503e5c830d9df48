"""Hermitian eigenproblems."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
from tegula._errors import member_name
from tegula._operands import Operands
from tegula._triangles import uplo_of
from tegula._types import Host, Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

Driver = Literal["ev", "evd", "evr", "evx", "gv", "gvd", "gvx"]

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


class Subset(TypedDict, total=False):
    index_range: tuple[int, int]
    value_range: tuple[float, float]


def subset_of(n: int, by_index: Sequence[int] | None, by_value: Sequence[float] | None) -> Subset:
    if by_index is not None and by_value is not None:
        raise ValueError("argument 'subset_by_value' excludes 'subset_by_index'")
    try:
        if by_index is not None:
            first, last = map(int, by_index)
            if 0 <= first <= last < n:
                return {"index_range": (first, last + 1)}
        elif by_value is not None:
            low, high = map(float, by_value)
            if low < high:
                return {"value_range": (low, high)}
        else:
            return {}
    except (TypeError, ValueError, OverflowError):
        pass
    if by_index is not None:
        raise ValueError(f"argument 'subset_by_index' is {by_index!r}, not two indices i <= j below {n}")
    raise ValueError(f"argument 'subset_by_value' is {by_value!r}, not two numbers that ascend")


def within(operands: Operands, w: Any, v: Any, low: float, high: float) -> tuple[Any, Any]:
    """Return those of a stack's eigenvalues, and of its vectors if any, that lie in the interval."""
    values = operands.library.to_numpy(w).astype(float)
    is_inside = (low < values) & (values <= high)
    counts = is_inside.sum(1)
    count = int(counts[0]) if len(counts) else 0
    if (others := np.flatnonzero(counts != count)).size:
        first, other = map(member_name, operands.indices([0, others[0]]))
        raise ValueError(
            f"argument 'subset_by_value' selects {count} eigenvalues of {first}, but {counts[others[0]]} of "
            f"{other}; one array cannot hold both, so use 'subset_by_index'"
        )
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
@spares_captures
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
    operands = Operands({"a": a} if b is None else {"a": a, "b": b}, check_finite)
    n = operands.order("a")
    if b is not None and operands.matrix_shape("b") != (n, n):
        raise ValueError(f"argument 'b' has the shape {operands.shape('b')}, but must have (..., {n}, {n})")
    if type not in PENCILS:
        raise ValueError(f"argument 'type' is {type!r}, but must be 1, 2 or 3")
    if driver is not None and driver not in get_args(Driver):
        raise ValueError(f"argument 'driver' is {driver!r}, but must be one of {get_args(Driver)}")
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
@spares_captures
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
    return eigh(**locals(), eigvals_only=True)
