"""Hermitian eigenproblems."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args, overload

from numpy.typing import ArrayLike

from tegula import lapack
from tegula._capture import spares_captures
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
    SciPy's names, and has no effect.

    Raises LinAlgError if B is not positive definite.
    """
    operands = Operands({"a": a} if b is None else {"a": a, "b": b}, check_finite)
    n = operands.order("a")
    if b is not None and operands.shape("b") != (n, n):
        raise ValueError(f"argument 'b' has the shape {operands.shape('b')}, but must have {(n, n)}")
    if type not in PENCILS:
        raise ValueError(f"argument 'type' is {type!r}, but must be 1, 2 or 3")
    if driver is not None and driver not in get_args(Driver):
        raise ValueError(f"argument 'driver' is {driver!r}, but must be one of {get_args(Driver)}")
    subset = subset_of(n, subset_by_index, subset_by_value)
    begin, end = subset.get("index_range", (0, n))

    if eigvals_only:
        a, v = operands.read("a"), None
    elif overwrite_a:
        a = operands.work("a", True)
        v = a[:, : end - begin]
    else:
        a, v = operands.read("a"), operands.empty(n, end - begin)
    w = operands.empty(end - begin, dtype=operands.real_dtype)
    if b is None:
        count = lapack.heevd(uplo_of(lower), a, w, v, **subset)
    else:
        count = lapack.hegvd(
            PENCILS[type], uplo_of(lower), a, operands.work("b", overwrite_b), w, v, **subset
        )
    return w[:count] if v is None else (w[:count], v[:, :count])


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
