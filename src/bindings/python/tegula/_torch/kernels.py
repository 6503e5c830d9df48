"""The primitives on plain tensors, with nothing between them and the library."""

from typing import Any

from tegula._flags import Op, Uplo
from tegula._functional.backend import Checks, IndexRange
from tegula._torch import decompositions, systems
from tegula._torch.tensors import Tensors


class Kernels(Tensors):
    takes_vectors = True

    def cholesky(self, a: Any, lower: bool, checks: Checks) -> Any:
        return decompositions.cholesky(a, lower, checks)

    def cho_factor(self, a: Any, lower: bool, checks: Checks) -> Any:
        return decompositions.cholesky(a, lower, checks, clears=False)

    def cho_solve(self, c: Any, b: Any, lower: bool, checks: Checks) -> Any:
        return systems.cho_solve(c, b, lower, checks)

    def lu(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        return decompositions.lu(a, checks)

    def permutation(self, piv: Any, rows: int) -> Any:
        return decompositions.permutation(piv, rows)

    def lu_solve(self, lu: Any, piv: Any, b: Any, op: Op, checks: Checks) -> Any:
        return systems.lu_solve(lu, piv, b, op, checks)

    def solve(self, a: Any, b: Any, definite: Uplo | None, checks: Checks) -> Any:
        return systems.solve(a, b, definite, checks)[0]

    def solve_triangular(self, a: Any, b: Any, lower: bool, op: Op, unit: bool, checks: Checks) -> Any:
        return systems.solve_triangular(a, b, lower, op, unit, checks)

    def solve_triangle(self, a: Any, b: Any, lower: bool, checks: Checks) -> Any:
        return systems.solve_triangle(a, b, lower, checks)

    def inv(self, a: Any, definite: Uplo | None, checks: Checks) -> Any:
        return systems.inv(a, definite, checks)

    def qr(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any]:
        return decompositions.qr(a, full, checks)

    def qr_r(self, a: Any, checks: Checks) -> Any:
        return decompositions.qr_r(a, checks)

    def qr_raw(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        return decompositions.qr_raw(a, checks)

    def eigh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> tuple[Any, Any]:
        return decompositions.eigh(a, b, lower, pencil, *subset, checks)

    def eigvalsh(self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks) -> Any:
        return decompositions.eigvalsh(a, b, lower, pencil, *subset, checks)

    def svd(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any, Any]:
        return decompositions.svd(a, full, checks)

    def svdvals(self, a: Any, checks: Checks) -> Any:
        return decompositions.svdvals(a, checks)

    def lstsq(self, a: Any, b: Any, cutoff: float | None, checks: Checks) -> tuple[Any, Any, Any, Any]:
        x, squares, s, rank = systems.lstsq(a, b, cutoff, checks)
        return x, squares, None if cutoff is None else s, rank


KERNELS = Kernels()
