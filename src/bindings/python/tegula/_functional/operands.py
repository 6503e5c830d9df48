"""Broadcasting, and the checks that a primitive cannot make as it sees other arrays than the caller's."""

import math
from typing import Any

import numpy as np

from tegula._arguments import broadcast, leading_count, not_finite_error, not_finite_result, shared_axes
from tegula._functional.backend import Backend, Checks
from tegula._functional.basics import Basics
from tegula._types import Index, Shape


def checks_of(check_finite: bool) -> Checks:
    return "finite" if check_finite else "status"


def expanded(backend: Backend, a: Any, leading: Shape, member_dimensions: int = 2) -> Any:
    if tuple(a.shape[:-member_dimensions]) == leading:
        return a
    return backend.xp.broadcast_to(a, (*leading, *a.shape[-member_dimensions:]))


def not_finite(backend: Basics, a: Any, leading: Shape) -> list[Index]:
    """A single matrix that is not finite has the index ()."""
    if 0 in a.shape:
        return []
    is_finite = backend.to_numpy("check_finite", backend.xp.isfinite(a).reshape((*leading, -1)).all(-1))
    return [tuple(index) for index in np.argwhere(~is_finite).tolist()]


def require_finite(backend: Basics, name: str, a: Any, leading: Shape, checks: Checks) -> None:
    if checks == "finite" and backend.inspects() and (culprits := not_finite(backend, a, leading)):
        raise not_finite_error(name, culprits if leading else [])


def finite_result(backend: Basics, x: Any, check_finite: bool, cause: str) -> Any:
    """Return a matrix or a stack, unless it is not finite."""
    leading = tuple(x.shape[:-2])
    if check_finite and backend.inspects() and (culprits := not_finite(backend, x, leading)):
        raise not_finite_result(culprits if leading else [], cause)
    return x


def plain_rank(backend: Basics, rank: Any) -> Any:
    """That of one matrix is an int, unless it is traced."""
    return int(rank) if rank.ndim == 0 and backend.inspects() else rank


class Sides:
    """A system's `b` as a matrix for each of `a`. Members that share a matrix become further columns."""

    def __init__(self, backend: Backend, name: str, a: Any, b: Any, checks: Checks) -> None:
        shape, stack, rows = tuple(b.shape), tuple(a.shape[:-2]), a.shape[-2]
        split = leading_count(shape, stack, rows, backend.stacks_vectors)
        self._backend, self._is_vector = backend, split == len(shape) - 1
        self.leading = broadcast("b", shape[:split], stack)
        """The leading dimensions of the solution."""
        self._shared = shared_axes(self.leading, stack)
        self._checks_result = bool(self._shared) and checks == "finite" and backend.inspects()
        self.checks: Checks = "status" if self._checks_result else checks
        """What is left to the primitive."""

        if shape[:split] != stack:
            require_finite(backend, "b", b, shape[:split], checks)
        if self._checks_result:
            require_finite(backend, name, a, stack, checks)
        b = expanded(backend, b[..., None] if self._is_vector else b, self.leading)
        if self._shared:
            self._columns = (*[self.leading[i] for i in self._shared], b.shape[-1])
            b = backend.xp.moveaxis(b, self._shared, self._folded_axes())
            b = b.reshape((*stack, rows, math.prod(self._columns)))
        self.matrix = b

    def shaped(self, x: Any) -> Any:
        """Return an array like `matrix`, with any number of rows, in the caller's shape."""
        if self._shared:
            own = [size for i, size in enumerate(self.leading) if i not in self._shared]
            x = x.reshape((*own, x.shape[-2], *self._columns))
            x = self._backend.xp.moveaxis(x, self._folded_axes(), self._shared)
        return x.squeeze(-1) if self._is_vector else x

    def solution(self, x: Any) -> Any:
        """The same, unless it is not finite."""
        x = self.shaped(x)
        if self._checks_result and (culprits := not_finite(self._backend, x, self.leading)):
            raise not_finite_result(culprits)
        return x

    def _folded_axes(self) -> tuple[int, ...]:
        return tuple(range(-1 - len(self._shared), -1))


class ReadySides:
    """The same for a `b` that the primitive takes as it is."""

    def __init__(self, b: Any, checks: Checks) -> None:
        self.matrix, self.checks = b, checks

    def solution(self, x: Any) -> Any:
        return x


def sides_of(backend: Backend, name: str, a: Any, b: Any, checks: Checks) -> Sides | ReadySides:
    if a.ndim == 2 and (b.ndim == 2 or (b.ndim == 1 and backend.takes_vectors)) and b.shape[0] == a.shape[0]:
        return ReadySides(b, checks)
    return Sides(backend, name, a, b, checks)
