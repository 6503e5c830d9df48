"""Clearing and mirroring triangles, with the library's entrywise routines."""

from typing import Any

from tegula import lapack
from tegula._operands import Operands


def uplo_of(lower: bool) -> lapack.Uplo:
    return "lower" if lower else "upper"


def clear(a: Any, uplo: lapack.Uplo, distance: int = 1) -> None:
    """Zero a square matrix's diagonals on one side, from `distance` away from the main one outwards."""
    corner = a[distance:, :-distance] if uplo == "lower" else a[:-distance, distance:]
    lapack.fill(0, 0, corner, uplo)


def mirrored(operands: Operands, a: Any, lower: bool, *, conjugate: bool) -> Any:
    """Return a new matrix, symmetric or Hermitian, that has this triangle of `a`."""
    n = a.shape[0]
    full = operands.empty(n, n)
    conjugate = conjugate and operands.is_complex
    full[...] = a.T.conj() if conjugate else a.T
    lapack.copy(a, full, uplo_of(lower))
    if conjugate:
        diagonal = list(range(n))
        full.imag[diagonal, diagonal] = 0
    return full
