"""What the functional front end needs of an array library."""

from abc import ABC, abstractmethod
from typing import Any, Literal

from tegula._arguments import common_type
from tegula._flags import Op, Uplo

Checks = Literal["none", "status", "finite"]
"""What a primitive reports, as far as its library can raise errors.

"status" is a numerical failure and the warnings, and "finite" is that and SciPy's `check_finite`. Derivatives
ask for "none".
"""

IndexRange = tuple[int, int]  # without its end


class Backend(ABC):
    """The primitives take arrays of one floating type and with equal leading dimensions, and change none.

    A right-hand side is a matrix. Where a flag names a triangle, the other is not read and has no derivative,
    and neither has the imaginary part of a Hermitian diagonal.
    """

    xp: Any
    """The module, with NumPy's tril, triu, where, concatenate, broadcast_to, moveaxis and zeros_like."""

    stacks_vectors = False
    """Whether its own solve takes a `b` of the shape a.shape[:-1]."""

    takes_vectors = False
    """Whether the solves with one square matrix also take a vector as it is, which saves two operations."""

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

    @abstractmethod
    def cholesky(self, a: Any, lower: bool, checks: Checks) -> Any:
        """The factor has zeros in its other triangle."""

    def cho_factor(self, a: Any, lower: bool, checks: Checks) -> Any:
        """The factor has the other triangle of `a`."""
        return self.cholesky(a, lower, checks) + (self.xp.triu(a, 1) if lower else self.xp.tril(a, -1))

    @abstractmethod
    def cho_solve(self, c: Any, b: Any, lower: bool, checks: Checks) -> Any: ...

    @abstractmethod
    def lu(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        """The pivots are int32 and count from 0."""

    @abstractmethod
    def permutation(self, piv: Any, rows: int) -> Any:
        """Return the p with A[p] = L U."""

    @abstractmethod
    def lu_solve(self, lu: Any, piv: Any, b: Any, op: Op, checks: Checks) -> Any:
        """The pivots count from 0, and have any integer type."""

    @abstractmethod
    def solve(self, a: Any, b: Any, definite: Uplo | None, checks: Checks) -> Any:
        """With `definite`, that triangle holds a positive definite matrix."""

    @abstractmethod
    def solve_triangular(self, a: Any, b: Any, lower: bool, op: Op, unit: bool, checks: Checks) -> Any: ...

    def solve_triangle(self, a: Any, b: Any, lower: bool, checks: Checks) -> Any:
        """For solve, which unlike solve_triangular warns of a bad condition. The other triangle is zero."""
        return self.solve_triangular(a, b, lower, "none", False, checks)

    @abstractmethod
    def inv(self, a: Any, definite: Uplo | None, checks: Checks) -> Any:
        """The inverse has both triangles."""

    @abstractmethod
    def qr(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any]:
        """Q has min(m, n) columns, or if `full` is set m. R has as many rows."""

    @abstractmethod
    def qr_r(self, a: Any, checks: Checks) -> Any:
        """R alone, with min(m, n) rows."""

    @abstractmethod
    def qr_raw(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        """What geqrf leaves in `a` and `tau`. Asking for their derivative raises."""

    @abstractmethod
    def eigh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> tuple[Any, Any]:
        """`b` may be None, and `pencil` is SciPy's `type`."""

    @abstractmethod
    def eigvalsh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> Any: ...

    @abstractmethod
    def svd(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any, Any]: ...

    @abstractmethod
    def svdvals(self, a: Any, checks: Checks) -> Any: ...

    def lstsq(self, a: Any, b: Any, cutoff: float | None, checks: Checks) -> tuple[Any, Any, Any]:
        """Return X, each column's squared residual, and with a `cutoff` the singular values, or else None.

        The residuals count only if A is tall. A negative `cutoff` stands for epsilon. This composition does
        not test the rank.
        """
        is_wide = a.shape[-2] < a.shape[-1]
        q, r = self.qr(a.conj().mT if is_wide else a, False, checks)
        if is_wide:
            x = q @ self.solve_triangular(r, b, False, "adjoint", False, checks)
        else:
            x = self.solve_triangular(r, q.conj().mT @ b, False, "none", False, checks)
        residual = b - a @ x
        return (
            x,
            (residual * residual.conj()).real.sum(-2),
            None if cutoff is None else self.svdvals(r, checks),
        )
