"""The arrays of one call in SciPy's style: their common type, their checks, and the copies that they need."""

from typing import Any

import numpy as np

from tegula._errors import LinAlgError
from tegula._libraries import Library, NumPy, library_of
from tegula._views import layout_of, may_overlap


class Operands:
    def __init__(self, given: dict[str, Any], check_finite: bool, *, integers_are_double: bool = False):
        """Take the first array's library and device for all. Lists follow it; other arrays must match."""
        self._check_finite = check_finite
        self.library: Library = NumPy(np)
        self._first: tuple[str, Any] | None = None
        for name, value in given.items():
            if library := library_of(value):
                self.library, self._first = library, (name, value)
                break
        self._arrays = {name: self.adopt(name, value) for name, value in given.items()}
        self._beside = next(iter(self._arrays.values()))

        kinds = [(self.library.kind(a), a.itemsize) for a in self._arrays.values()]
        is_double = any(size > {"c": 8, "f": 4}.get(kind, 2) for kind, size in kinds)
        is_double |= integers_are_double and all(kind not in "fc" for kind, _ in kinds)
        self.real_dtype = "float64" if is_double else "float32"
        self.is_complex = any(kind == "c" for kind, _ in kinds)
        self.dtype = ("complex128" if is_double else "complex64") if self.is_complex else self.real_dtype

    def adopt(self, name: str, value: Any) -> Any:
        """Return the value as an array of numbers beside the others."""
        library = library_of(value)
        try:
            a = value if library else np.asarray(value)
        except ValueError as error:
            raise ValueError(f"argument '{name}' is no array: {error}") from None
        if library:
            a = library.adopt(name, a)
        if (library or NumPy(np)).kind(a) not in "biufc":
            raise TypeError(f"argument '{name}' is a {type(value).__name__} that does not hold dense numbers")
        if self._first is None:
            return a
        first_name, first = self._first
        if library is None:
            return self.library.from_numpy(a, first)
        if (place := library.place(a)) != (first_place := self.library.place(first)):
            raise TypeError(f"argument '{name}' is {place}, but '{first_name}' is {first_place}")
        return a

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self._arrays[name].shape)

    def matrix_shape(self, name: str) -> tuple[int, int]:
        shape = self.shape(name)
        if len(shape) != 2:
            raise ValueError(f"argument '{name}' has the shape {shape}, but must be a matrix")
        return shape

    def order(self, name: str) -> int:
        """Return the size of a square matrix."""
        shape = self.shape(name)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"argument '{name}' has the shape {shape}, but must be a square matrix")
        return shape[0]

    def require_right_hand_side(self, name: str, n: int) -> None:
        shape = self.shape(name)
        if len(shape) not in (1, 2) or shape[0] != n:
            raise ValueError(f"argument '{name}' has the shape {shape}, but must have ({n},) or ({n}, k)")

    def is_on_gpu(self) -> bool:
        return self.library.is_on_gpu(self._beside)

    def empty(self, *shape: int, dtype: str | None = None, row_major: bool = False) -> Any:
        if row_major or len(shape) == 1:
            return self.library.empty(shape, dtype or self.dtype, self._beside)
        return self.library.empty(shape[::-1], dtype or self.dtype, self._beside).T

    def read(self, name: str) -> Any:
        """Return the operand as a routine can read it: itself, if possible."""
        a = self._arrays[name]
        return self._checked(name, a if self._fits(a) else self._copy(a, False))

    def work(self, name: str, overwrite: bool, *, prefer_column_major: bool = False) -> Any:
        """Return the operand as a routine can change it: itself, if that is allowed and possible."""
        a = self._arrays[name]
        others = (other for other_name, other in self._arrays.items() if other_name != name)
        in_place = (
            overwrite
            and self._fits(a)
            and self.library.is_writable(a)
            and not any(may_overlap(self.library, a, other) for other in others)
        )
        return self._checked(name, a if in_place else self._copy(a, prefer_column_major))

    def result(self, x: Any, cause: str = "the matrix is singular, or it overflows") -> Any:
        """Return the result of finite operands, unless it is not finite."""
        if self._check_finite and not self._is_finite(x):
            raise LinAlgError(f"the result is not finite: {cause}", "not_finite")
        return x

    def _fits(self, a: Any) -> bool:
        return a.dtype == getattr(self.library.module, self.dtype) and layout_of(self.library, a) is not None

    def _copy(self, a: Any, column_major: bool) -> Any:
        strides = self.library.byte_strides(a)
        copy = self.empty(*a.shape, row_major=not column_major and abs(strides[0]) > abs(strides[-1]))
        copy[...] = a
        return copy

    def _checked(self, name: str, a: Any) -> Any:
        if self._check_finite and not self._is_finite(a):
            raise ValueError(f"argument '{name}' holds NaN or infinity")
        return a

    def _is_finite(self, a: Any) -> bool:
        # The sum takes one pass and no memory, and settles it unless it overflows.
        with np.errstate(all="ignore"):
            return bool(np.isfinite(a.sum().item()) or self.library.module.isfinite(a).all())
