"""Clearing, copying and mirroring triangles.

One matrix goes to the library's entrywise routines, and a stack to the extension's or its array library's.
"""

from typing import Any

import numpy as np

from tegula import _core, lapack
from tegula._operands import Operands
from tegula._structures import uplo_of


def mask_of(operands: Operands, a: Any, uplo: lapack.Uplo, distance: int) -> Any:
    rows, cols = (operands.library.from_numpy(np.arange(size), a) for size in a.shape[-2:])
    return rows[:, None] >= cols + distance if uplo == "lower" else rows[:, None] + distance <= cols


def clear(operands: Operands, a: Any, uplo: lapack.Uplo, distance: int = 1) -> None:
    """Zero the diagonals on one side, from `distance` away from the main one outwards."""
    if not operands.leading:
        lapack.fill(0, 0, a[distance:] if uplo == "lower" else a[:, distance:], uplo)
    elif operands.is_on_gpu():
        operands.library.fill_where(a, 0, mask_of(operands, a, uplo, distance))
    else:
        _core.clear_members(a, uplo, distance)


def copy(operands: Operands, a: Any, b: Any, part: lapack.Part = "all") -> None:
    if not operands.leading:
        lapack.copy(a, b, part)
    elif part == "all":
        b[...] = a
    else:
        operands.library.copy_where(b, a, mask_of(operands, a, part, 0))


def mirrored(operands: Operands, a: Any, lower: bool, *, conjugate: bool) -> Any:
    """Return a new matrix, symmetric or Hermitian, that has this triangle of `a`."""
    n = a.shape[-1]
    full, transpose = operands.empty(n, n), a.swapaxes(-2, -1)
    conjugate = conjugate and operands.is_complex
    full[...] = transpose.conj() if conjugate else transpose
    copy(operands, a, full, uplo_of(lower))
    if conjugate:
        diagonal = list(range(n))
        full.imag[..., diagonal, diagonal] = 0
    return full
