"""The part of a back end that every array library has: arrays, three factorizations, and what these give."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal

from tegula._arguments import common_type
from tegula._flags import Uplo
from tegula._functional import composites

Checks = Literal["none", "status", "finite"]
"""What a primitive reports, as far as its library can raise errors.

"status" is a numerical failure and the warnings, and "finite" is that and SciPy's `check_finite`. Derivatives
ask for "none".
"""

IndexRange = tuple[int, int]  # without its end


class Basics(ABC):
    """The primitives take arrays of one floating type and with equal leading dimensions, and change none.

    Where a flag names a triangle, the other is not read and has no derivative, and neither has the imaginary
    part of a Hermitian diagonal.
    """

    xp: Any
    """The module, with NumPy's tril, triu, where, concatenate, broadcast_to, moveaxis and zeros_like."""

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return function(self, *arguments), under the settings that the library's own operations need."""
        return function(self, *arguments)

    @abstractmethod
    def owns(self, value: object) -> bool: ...

    @abstractmethod
    def adopt(self, name: str, value: Any, first_name: str, first: Any) -> Any:
        """Return the value as an array of numbers beside `first`, which the library owns, or refuse it."""

    @abstractmethod
    def kind(self, a: Any) -> str:
        """Return NumPy's letter for the kind of the entries."""

    def type_name(self, a: Any) -> str:
        return str(a.dtype).split(".")[-1]

    @abstractmethod
    def cast(self, a: Any, dtype: str) -> Any: ...

    @abstractmethod
    def full(self, shape: tuple[int, ...], value: int, dtype: str, beside: Any) -> Any: ...

    @abstractmethod
    def arange(self, n: int, beside: Any) -> Any: ...

    @abstractmethod
    def take(self, a: Any, indices: Any, axis: int) -> Any:
        """NumPy's take_along_axis."""

    @abstractmethod
    def to_numpy(self, name: str, a: Any) -> Any:
        """Return the values, on which the argument `name` makes a size depend. Raise if they are traced."""

    def promoted(self, given: dict[str, Any], integers_are_double: bool = False) -> list[Any]:
        """Return the values as arrays of their common type."""
        first_name = [name for name, value in given.items() if self.owns(value)][:1] or list(given)
        first = given[first_name[0]]
        arrays = [self.adopt(name, value, first_name[0], first) for name, value in given.items()]
        dtype = common_type([(self.kind(a), a.dtype.itemsize) for a in arrays], integers_are_double)
        return [self.cast(a, dtype) for a in arrays]

    def inspects(self) -> bool:
        """Return whether to_numpy works, so that the front end can itself say where a value is not finite."""
        return False

    def product(self, a: Any, b: Any) -> Any:
        return a @ b

    @abstractmethod
    def lu(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        """The pivots are int32 and count from 0."""

    @abstractmethod
    def permutation(self, piv: Any, rows: int) -> Any:
        """Return the p with A[p] = L U."""

    @abstractmethod
    def eigh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> tuple[Any, Any]:
        """`b` may be None, and `pencil` is SciPy's `type`."""

    @abstractmethod
    def svd(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any, Any]: ...

    def det(self, a: Any) -> Any:
        """It is in double precision."""
        return composites.det(self, a)

    def pinv(
        self, a: Any, rank: Any, hermitian: Uplo | None, atol: float, rtol: float, checks: Checks
    ) -> tuple[Any, Any]:
        """Return the pseudoinverse and its rank. That is `rank`, or if that is None the tolerances decide."""
        return composites.pinv(self, a, rank, hermitian, atol, rtol, checks)

    def polar_factor(self, a: Any, checks: Checks) -> Any:
        """Return the nearest matrix with orthonormal columns, or rows."""
        return composites.polar_factor(self, a, checks)
