"""The values of the primitives that are made of other primitives.

Each has a derivative of its own, since that of its parts fails at a singular matrix, or at repeated singular
values.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tegula._arguments import DOUBLE_TYPES, EPSILONS, LARGEST, REAL_TYPES, rank_cutoff
from tegula._functional.matrices import diagonal

if TYPE_CHECKING:
    from collections.abc import Callable

    from tegula._flags import Uplo
    from tegula._functional.basics import Basics, Checks

HEADROOM = 16  # the bits by which entries may grow in LU
LIFT = 2.0**60  # makes any subnormal number normal, as a complex division needs
RUN = 64  # mantissas whose product cannot underflow


def adjoint(a: Any) -> Any:
    """PyTorch's conj only marks a tensor, and under a dispatch mode a kernel's products ignore that."""
    return getattr(a, "conj_physical", a.conj)().swapaxes(-2, -1)


def sign_and_moduli(backend: Basics, factors: Any, piv: Any) -> tuple[Any, Any]:
    """Return the determinant's sign, and the moduli of the diagonal, given the factors of LU."""
    xp, entries = backend.xp, diagonal(factors)
    moduli = abs(entries)
    lifted = xp.where(is_tiny := moduli < 1 / LIFT, xp.where(is_tiny, entries, 0) * LIFT, entries)
    phases = lifted / xp.where(moduli == 0, 1, abs(lifted))
    return xp.where(piv == backend.arange(piv.shape[-1], piv), phases, -phases).prod(-1), moduli


def determinant_parts(backend: Basics, a: Any) -> tuple[Any, Any, Any]:
    """The determinant is the first result, times the product of the second times 2 to the third."""
    real = REAL_TYPES[backend.type_name(a)]
    shifts = HEADROOM * backend.cast((abs(a) > LARGEST[real] / 2**HEADROOM).any(-2), real)
    return *sign_and_moduli(backend, *backend.lu(a * 2.0 ** -shifts[..., None, :], "none")), shifts


def det(backend: Basics, a: Any) -> Any:
    """The exponents are added apart from the mantissas, so no partial product overflows."""
    xp = backend.xp
    sign, moduli, shifts = determinant_parts(backend, a)
    mantissas, exponent = backend.cast(moduli, "float64"), backend.cast(shifts, "float64").sum(-1)
    leading = tuple(a.shape[:-2])
    while True:
        mantissas, exponents = xp.frexp(mantissas)
        exponent = exponent + exponents.sum(-1)
        if (count := mantissas.shape[-1]) == 1:
            break
        runs = max(1, -(-count // RUN))
        ones = backend.full((*leading, runs * RUN - count), 1, "float64", a)
        mantissas = xp.concatenate((mantissas, ones), -1).reshape((*leading, runs, RUN)).prod(-1)
    mantissa = mantissas[..., 0]
    exponent = xp.where(mantissa == 0, 0, exponent)
    half = xp.floor(exponent / 2)
    return backend.cast(sign, DOUBLE_TYPES[backend.type_name(a)]) * (
        mantissa * 2.0**half * 2.0 ** (exponent - half)
    )


def are_significant(xp: Any, sizes: Any, atol: float, rtol: float) -> Any:
    """Return which of each member's singular values count."""
    return sizes > atol + rtol * (xp.amax(sizes, -1)[..., None] if sizes.shape[-1] else sizes)


def pinv(
    backend: Basics, a: Any, rank: Any, hermitian: Uplo | None, atol: float, rtol: float, checks: Checks
) -> tuple[Any, Any]:
    if hermitian:
        s, u = backend.eigh(a, None, hermitian == "lower", 1, (0, a.shape[-1]), checks)
        v = u
    else:
        u, s, vh = backend.svd(a, False, checks)
        v = adjoint(vh)
    if rank is None:
        is_kept = are_significant(backend.xp, abs(s), atol, rtol)
    else:
        is_kept = backend.arange(s.shape[-1], a) < rank[..., None]
    inverses = is_kept / backend.xp.where(is_kept, s, 1)
    return backend.product(v * inverses[..., None, :], adjoint(u)), is_kept.sum(-1)


def polar_factor(backend: Basics, a: Any, checks: Checks) -> Any:
    u, _, vh = backend.svd(a, False, checks)
    return backend.product(u, vh)


def ranks_of(xp: Any, a: Any, s: Any, cutoff: float, svdvals: Callable[[Any], Any]) -> Any:
    """Return the ranks for least squares, given A's singular values.

    The default cutoff lies above epsilon. A value between the two may be a rounding error, or come from a
    short column that is independent of the others. The rank with all columns of one length tells which.
    """
    real = str(s.dtype).removeprefix("torch.")
    floor = rank_cutoff(cutoff, a.shape, real)
    ranks = are_significant(xp, s, 0, floor).sum(-1)
    if cutoff > 0 or s.shape[-1] == 0:
        return ranks
    lines = a.swapaxes(-2, -1) if a.shape[-2] < a.shape[-1] else a
    largest = xp.amax(abs(lines), -2)[..., None, :]
    lines = lines / xp.where(largest < xp.finfo(s.dtype).tiny, 1, largest)
    lengths = (abs(lines) ** 2).sum(-2)[..., None, :] ** 0.5
    scaled = are_significant(xp, svdvals(lines / xp.where(lengths == 0, 1, lengths)), 0, floor).sum(-1)
    return xp.maximum(ranks, xp.minimum(scaled, are_significant(xp, s, 0, EPSILONS[real]).sum(-1)))


def least_norm(xp: Any, u: Any, s: Any, vh: Any, b: Any, ranks: Any) -> Any:
    """Return the least X with the least residual, given the thin SVD of A and its ranks."""
    is_kept = xp.cumsum(s >= 0, -1) <= ranks[..., None]
    coordinates = (adjoint(u) @ b) * is_kept[..., None] / xp.where(is_kept, s, 1)[..., None]
    return adjoint(vh) @ coordinates
