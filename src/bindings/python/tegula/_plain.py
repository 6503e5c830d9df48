"""The basics on the arrays of NumPy and CuPy, for the functions that have no path in place."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tegula import lapack
from tegula._capture import spares_captures
from tegula._dispatch import backend_of
from tegula._eigen import eigh_in_place
from tegula._factors import lu_factor_in_place
from tegula._functional.basics import Basics, Checks, IndexRange
from tegula._libraries import Library, NumPy, library_of
from tegula._operands import Operands
from tegula._svd import svd_in_place


class Plain(Basics):
    def __init__(self, library: Library) -> None:
        self._library, self.xp = library, library.module

    @spares_captures
    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(self, *arguments)

    def owns(self, value: object) -> bool:
        return isinstance(value, self.xp.ndarray)

    def adopt(self, name: str, value: Any, first_name: str, first: Any) -> Any:
        return Operands({first_name: first, name: value}, False).given(name)

    def kind(self, a: Any) -> str:
        return self._library.kind(a)

    def cast(self, a: Any, dtype: str) -> Any:
        return a.astype(dtype, copy=False)

    def full(self, shape: tuple[int, ...], value: int, dtype: str, beside: Any) -> Any:
        return self.xp.full(shape, value, dtype)

    def arange(self, n: int, beside: Any) -> Any:
        return self.xp.arange(n)

    def take(self, a: Any, indices: Any, axis: int) -> Any:
        return self.xp.take_along_axis(a, indices, axis)

    def to_numpy(self, name: str, a: Any) -> Any:
        return self._library.to_numpy(a)

    def inspects(self) -> bool:
        return True

    def product(self, a: Any, b: Any) -> Any:
        """NumPy's own would leave the GPUs idle."""
        if a.ndim > 2 or self._library.is_on_gpu(a):
            return a @ b
        operands = Operands({"a": a, "b": b}, False)
        c = operands.empty(operands.matrix_shape("a")[0], operands.matrix_shape("b")[1])
        lapack.gemm("none", "none", 1, operands.read("a"), operands.read("b"), 0, c)
        return c

    def lu(self, a: Any, checks: Checks) -> Any:
        return lu_factor_in_place(a, False, checks == "finite", warns=checks != "none")

    def permutation(self, piv: Any, rows: int) -> Any:
        count = math.prod(piv.shape[:-1])
        members, order = np.arange(count), np.tile(np.arange(rows), (count, 1))
        for i, j in enumerate(self._library.to_numpy(piv).reshape(count, piv.shape[-1]).T):
            order[members, i], order[members, j] = order[members, j], order[members, i]
        return self._library.from_numpy(order.reshape(*piv.shape[:-1], rows), piv)

    def eigh(self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks) -> Any:
        by_index = None if subset == (0, a.shape[-1]) else (subset[0], subset[1] - 1)
        return eigh_in_place(a, b, lower, False, pencil, checks == "finite", by_index, None, False, False)

    def svd(self, a: Any, full: bool, checks: Checks) -> Any:
        return svd_in_place(a, full, True, checks == "finite")


def on_any_array(function: Callable[..., Any], a: Any, *flags: Any) -> Any:
    """Return function(backend, a, *flags), with the back end for `a`."""
    return (backend_of(a) or Plain(library_of(a) or NumPy(np))).run(function, a, *flags)
