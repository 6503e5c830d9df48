"""What the functional front end needs of an array library."""

from abc import abstractmethod
from typing import Any

from tegula._flags import Op, Uplo
from tegula._functional.basics import Basics
from tegula._functional.basics import Checks as Checks
from tegula._functional.basics import IndexRange as IndexRange


class Backend(Basics):
    """All the primitives. A right-hand side is a matrix."""

    stacks_vectors = False
    """Whether its own solve takes a `b` of the shape a.shape[:-1]."""

    takes_vectors = False
    """Whether the solves with one square matrix also take a vector as it is, which saves two operations."""

    @abstractmethod
    def cholesky(self, a: Any, lower: bool, checks: Checks) -> Any:
        """The factor has zeros in its other triangle."""

    def cho_factor(self, a: Any, lower: bool, checks: Checks) -> Any:
        """The factor has the other triangle of `a`."""
        return self.cholesky(a, lower, checks) + (self.xp.triu(a, 1) if lower else self.xp.tril(a, -1))

    @abstractmethod
    def cho_solve(self, c: Any, b: Any, lower: bool, checks: Checks) -> Any: ...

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
    def eigvalsh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> Any: ...

    @abstractmethod
    def svdvals(self, a: Any, checks: Checks) -> Any: ...

    @abstractmethod
    def lstsq(self, a: Any, b: Any, cutoff: float | None, checks: Checks) -> tuple[Any, Any, Any, Any]:
        """Return X, each column's squared residual, the singular values, and the rank.

        The residuals count only if A is tall. A negative `cutoff` stands for the default. Without one, A must
        have full rank, and None stands for the singular values.
        """
