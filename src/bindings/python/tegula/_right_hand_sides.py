"""The argument `b` of a system, and how its leading dimensions meet those of the matrices.

Where one matrix serves many members of `b`, these become further columns of one right-hand side. So no matrix
is copied or factored twice, and the routines see only the matrices' own leading dimensions.
"""

import math
from typing import Any

from tegula._arguments import broadcast, leading_count, shared_axes
from tegula._operands import Operands


class RightHandSides:
    def __init__(self, operands: Operands, rows: int) -> None:
        """The shapes of the matrices must have been asked for."""
        self._operands, self._rows = operands, rows
        shape, stack = operands.shape("b"), operands.leading
        split = leading_count(shape, stack, rows, operands.library.stacks_vectors)
        operands.set_leading("b", shape[:split])
        self.leading = broadcast("b", shape[:split], stack)
        """The leading dimensions of the solution."""
        self._own_columns = shape[split + 1 :]

        self._shared = shared_axes(self.leading, stack)
        folded = math.prod((*(self.leading[i] for i in self._shared), *self._own_columns))
        self.columns = (folded,) if self._shared else self._own_columns
        """What follows the rows in the shape that the routines get."""

    def read(self) -> Any:
        return self._folded() if self._shared else self._operands.read("b")

    def work(self, overwrite: bool) -> Any:
        return self._folded() if self._shared else self._operands.work("b", overwrite)

    def shaped(self, x: Any) -> Any:
        """Return an array like those of read and work, with any number of rows, in the caller's shape."""
        if not self._shared:
            return self._operands.shaped(x)
        own = [size for i, size in enumerate(self.leading) if i not in self._shared]
        split = x.reshape((*own, x.shape[-2], *(self.leading[i] for i in self._shared), *self._own_columns))
        axes = tuple(range(len(own) + 1, len(self.leading) + 1))
        return self._operands.library.module.moveaxis(split, axes, self._shared)

    def solution(self, x: Any) -> Any:
        """The same, unless it is not finite."""
        return self._operands.checked_result(self.shaped(x), self.leading)

    def _folded(self) -> Any:
        x = self._operands.empty(self._rows, *self.columns, row_major=True)
        self.shaped(x)[...] = self._operands.given("b")  # a view, since x has no gaps
        return self._operands.checked("b", x)
