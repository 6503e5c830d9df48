"""Condition numbers in the 1-norm, and the warning about them.

For a stack, each norm and each rcond, which is 1 / cond(A), is a NumPy vector with an entry for each member.
The library estimates one matrix at a time, so a stack is screened first. Determinants acquit most small
members, two solves on all the others settle nearly all of those, and only the rest get that estimate.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from tegula import _core, lapack
from tegula._errors import Failure, LinAlgError, stack_error, stack_warning
from tegula._operands import Operands
from tegula._triangles import clear
from tegula._warn import warn

MARGIN = 10  # by how much a screen may err
SMALL_ORDER = 8  # beyond it, a determinant says too little


def one_norm(operands: Operands, a: Any, uplo: lapack.Uplo | None = None) -> Any:
    """Return the norm of A, or with `uplo` that of the Hermitian matrix in this triangle."""
    if not operands.leading:
        return lapack.hermitian_norm("one", uplo, a) if uplo else lapack.norm("one", a)
    if 0 in a.shape:
        return np.zeros(a.shape[0])
    if not operands.is_on_gpu():
        norms = np.empty(a.shape[0], operands.real_dtype)
        _core.find_one_norms(a, uplo, norms)
        return norms
    moduli = abs(a)
    if uplo:
        clear(operands, moduli, "upper" if uplo == "lower" else "lower", 0)
    sums = moduli.sum(1) + moduli.sum(2) + abs(a.diagonal(0, 1, 2).real) if uplo else moduli.sum(1)
    return operands.library.to_numpy(operands.library.module.amax(sums, 1))


def refuse_zero_diagonal(operands: Operands, a: Any) -> None:
    def failure(is_zero: Any) -> Failure:
        info = int(is_zero.argmax()) + 1
        return Failure(f"the matrix is singular: pivot {info} is exactly zero", "singular", info)

    zeros = operands.library.to_numpy(a.diagonal(0, -2, -1) == 0)
    if not zeros.any():
        return
    if not operands.leading:
        raise LinAlgError(*failure(zeros))
    raise stack_error({(k,): failure(zeros[k]) for k in np.flatnonzero(zeros.any(1)).tolist()})


class Factors(NamedTuple):
    """Those of A, and what the routines can do with them."""

    entries: Any
    pivots: Any  # or None
    power: int  # of the diagonal's product, that gives the determinant
    estimate: Callable[[Any, float], float]  # rcond, from one member's entries and the norm of its A
    solve: Callable[[lapack.Op, Any, Any, Any], None]  # op, entries, pivots, and X to become op(A)^-1 X


def triangle(a: Any, uplo: lapack.Uplo) -> Factors:
    """A must have zeros in its other triangle, and none on its diagonal."""
    # An upper triangle is its own LU factorization.
    kind: Literal["one", "infinity"] = "one" if uplo == "upper" else "infinity"
    return Factors(
        a,
        None,
        1,
        lambda own, a_norm: lapack.gecon(kind, own if uplo == "upper" else own.T, a_norm),
        lambda op, own, _, x: lapack.trsm("left", uplo, op, "non_unit", 1, own, x),
    )


def cholesky_or_lu(entries: Any, pivots: Any, uplo: lapack.Uplo | None) -> Factors:
    """With `uplo`, that triangle holds a Cholesky factor."""
    if uplo is None:
        return Factors(entries, pivots, 1, partial(lapack.gecon, "one"), lapack.getrs)
    return Factors(
        entries, None, 2, partial(lapack.pocon, uplo), lambda _, own, __, x: lapack.potrs(uplo, own, x)
    )


def inverse_condition(operands: Operands, inverse: Any, a_norm: Any) -> Any:
    with np.errstate(all="ignore"):
        product = np.multiply(a_norm, one_norm(operands, inverse), dtype=float)
        return np.where((a_norm > 0) & (a_norm < math.inf), 1 / product, math.nan)


def matrix_condition(factors: Factors, a_norm: float) -> float:
    """Estimate one matrix's rcond. It is NaN if A has no finite norm."""
    return factors.estimate(factors.entries, a_norm) if math.isfinite(a_norm) else math.nan


def condition(operands: Operands, factors: Factors, a_norm: Any) -> Any:
    """The same for a stack too, where an rcond that is far from epsilon may be a mere bound."""
    if not operands.leading:
        return matrix_condition(factors, a_norm)
    count, n, _ = factors.entries.shape
    if n == 0:
        return np.ones(count)
    eps = np.finfo(operands.real_dtype).eps
    with np.errstate(all="ignore"):
        rcond = lower_bounds(operands, factors, a_norm) if n <= SMALL_ORDER else np.zeros(count)
        doubtful = np.flatnonzero(~(rcond > MARGIN * eps))
        if doubtful.size == 0:
            return rcond
        bounds = rcond[doubtful] = 1 / (a_norm[doubtful] * inverse_norms(operands, factors, doubtful))
    # Zero and NaN come from an overflow, which a matrix of tiny entries causes too.
    is_settled = (bounds > MARGIN * eps) | ((bounds > 0) & (bounds < eps))
    for k in doubtful[~is_settled].tolist():
        rcond[k] = matrix_condition(factors._replace(entries=factors.entries[k]), float(a_norm[k]))
    return rcond


def lower_bounds(operands: Operands, factors: Factors, a_norm: Any) -> Any:
    """Return |det(A)| / (n |A|^n), which by Cramer's rule and Hadamard's inequality is at most rcond."""
    count, n, _ = factors.entries.shape
    bounds = np.full(count, 1 / n, operands.real_dtype)
    for i in range(n):
        pivots = operands.library.to_numpy(abs(factors.entries[:, i, i]))
        pivots **= factors.power
        pivots /= a_norm
        bounds *= pivots
    return bounds


def probe(n: int) -> Any:
    """Return a vector of norm 1 to which no vector of integers is orthogonal."""
    entries = np.sin(np.arange(1.0, n + 1) ** 2)
    return entries / abs(entries).sum()


def inverse_norms(operands: Operands, factors: Factors, members: Any) -> Any:
    """Return lower bounds on the norms of these members' inverses: the first step of Hager's estimate."""
    library, entries, pivots = operands.library, factors.entries, factors.pivots

    def gathered(stack: Any, dtype: str) -> Any:
        own = library.empty((len(members), *stack.shape[1:]), dtype, stack)
        own[...] = stack[library.from_numpy(members, stack)]
        return own

    if are_few := 2 * len(members) < len(entries):
        entries = gathered(entries, operands.dtype)
        pivots = None if pivots is None else gathered(pivots, "int64")
    count, n, _ = entries.shape
    x = library.empty((count, n), operands.dtype, entries)
    x[...] = library.from_numpy(probe(n), x)
    factors.solve("none", entries, pivots, x)
    norms = one_norm(operands, x[:, :, None])
    moduli = abs(x)
    x /= moduli
    library.fill_where(x, 1, moduli == 0)
    factors.solve("adjoint", entries, pivots, x)
    norms = np.maximum(norms, one_norm(operands, x[:, None, :]))
    return norms if are_few else norms[members]


def warn_if_ill_conditioned(operands: Operands, rcond: Any) -> None:
    members = np.flatnonzero(rcond < np.finfo(operands.real_dtype).eps)
    if members.size:
        first = np.ravel(rcond)[members[0]]
        message = (
            f"the matrix is ill-conditioned (rcond = {first:.3g}), so the result may have no correct digit"
        )
        warn(stack_warning(message, operands.indices(members)))
