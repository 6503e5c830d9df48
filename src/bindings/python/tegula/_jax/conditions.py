"""Solves with estimates of rcond, which is 1 / cond(A) in the 1-norm, for all members at once."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from tegula._flags import Op, Uplo
from tegula._functional.matrices import hermitian
from tegula._jax import results
from tegula._jax.staging import staged
from tegula._jax.traced import TRACED


def one_norm(a: Any, definite: Uplo | None = None) -> Any:
    return abs(hermitian(TRACED, a, definite == "lower") if definite else a).sum(-2).max(-1, initial=0)


def estimate(a: Any, definite: Uplo | None, system: results.Factored) -> Any:
    """Hager's method, which finds the inverse's longest column by a step along the gradient of its norm."""
    n, a_norm = a.shape[-1], one_norm(a, definite)
    if n == 0:
        return jnp.ones_like(a_norm)
    scale = jnp.minimum(a_norm, 1)  # the inverse of a tiny matrix would overflow

    def solved(x: Any, op: Op) -> Any:
        return system.substitute((scale[..., None] * x).astype(a.dtype)[..., None], op)[..., 0]

    probe = np.sin(np.arange(1.0, n + 1) ** 2)  # no vector of integers is orthogonal to it
    image = solved(jnp.asarray(probe / abs(probe).sum(), a_norm.dtype), "none")
    slopes = abs(solved(jnp.where(image == 0, 1, image / abs(image)), "adjoint"))
    column = solved(slopes.argmax(-1)[..., None] == jnp.arange(n), "none")
    inverse_norm = jnp.maximum(abs(image).sum(-1), abs(column).sum(-1))
    rcond = jnp.where(jnp.isfinite(inverse_norm), scale / a_norm / inverse_norm, 0)
    return jnp.where(jnp.isfinite(a_norm), rcond, jnp.nan)


@staged
def solve(a: Any, b: Any, definite: Uplo | None) -> tuple[Any, Any, Any]:
    """Return X, rcond and `info`."""
    system = results.factored(a, definite)
    return system.solve(b, "none"), estimate(a, definite, system), system.info


@staged
def solve_triangle(a: Any, b: Any, lower: bool) -> tuple[Any, Any, Any]:
    system = results.from_triangle(a, lower, False)
    return system.solve(b, "none"), estimate(a, None, system), system.info


@staged
def inv(a: Any, definite: Uplo | None) -> tuple[Any, Any, Any]:
    inverse, info = results.inv(a, definite)
    a_norm = one_norm(a, definite)
    return inverse, jnp.where(jnp.isfinite(a_norm), 1 / (a_norm * one_norm(inverse)), jnp.nan), info
