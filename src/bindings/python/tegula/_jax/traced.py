"""The back end under jit, vmap and grad, where nothing can raise. It gives the primitives their derivatives.

JAX transposes the tangents for reverse mode, and differentiates them again for higher orders. The solves are
linear in their right-hand sides, and have their transposes from custom_linear_solve.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from tegula._flags import Op, Uplo
from tegula._functional import composites, tangents
from tegula._functional.backend import Checks, IndexRange
from tegula._functional.matrices import adjoint, applied, hermitian, permuted, triangle, unit_lower
from tegula._jax import results
from tegula._jax.arrays import Arrays
from tegula._jax.routines import zero_beside
from tegula._jax.staging import own_settings, staged

constant = jax.lax.stop_gradient


def with_rule(value: Callable[..., Any], rule: Callable[..., Any], *arrays: Any) -> Any:
    """Return value(*arrays). rule(*arrays, *tangents) returns that and its tangent."""

    def precise(primals: Any, changes: Any) -> Any:
        with own_settings():  # JAX traces the rule later
            return rule(*primals, *changes)

    function = jax.custom_jvp(value)
    function.defjvp(precise)
    return function(*arrays)


def linear_solve(a: Any, times: Callable[[Any], Any], system: results.Factored, b: Any, op: Op) -> Any:
    """Return X with times(X) = B. `times` multiplies by op(A), and gives the derivative in `a`."""

    def solve_transposed(_: Any, y: Any) -> Any:
        if op == "adjoint":
            return system.solve(y.conj(), "none").conj()
        return system.solve(y, "transpose" if op == "none" else "none")

    b = b + zero_beside(a).astype(b.dtype)  # within shard_map, B must vary wherever X does
    return jax.lax.custom_linear_solve(times, b, lambda _, y: system.solve(y, op), solve_transposed)


class Traced(Arrays):
    @staged
    def cholesky(self, a: Any, lower: bool, checks: Checks) -> Any:
        def rule(a: Any, da: Any) -> Any:
            factor = self.cholesky(a, lower, checks)
            return factor, tangents.cholesky(self, factor, da, lower)

        return with_rule(lambda a: results.cholesky(a, lower)[0], rule, a)

    @staged
    def cho_solve(self, c: Any, b: Any, lower: bool, checks: Checks) -> Any:
        low = jnp.tril(c if lower else adjoint(c))
        system = results.from_cholesky(constant(c), lower)
        return linear_solve(c, lambda x: low @ (adjoint(low) @ x), system, b, "none")

    @staged
    def lu(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        """The pivots pass as floats, since within shard_map a rule cannot make the tangent of an integer."""

        def value(a: Any) -> Any:
            factors, piv, _ = results.lu(a)
            return factors, piv.view(jnp.float32)

        def rule(a: Any, da: Any) -> Any:
            factors, piv = self.lu(a, checks)
            bits = piv.view(jnp.float32)
            return (factors, bits), (tangents.lu(self, factors, piv, da), 0 * bits)

        factors, bits = with_rule(value, rule, a)
        return factors, bits.view(jnp.int32)

    @staged
    def lu_solve(self, lu: Any, piv: Any, b: Any, op: Op, checks: Checks) -> Any:
        low, up = applied(op, unit_lower(self, lu)), applied(op, jnp.triu(lu))

        def times(x: Any) -> Any:
            if op == "none":
                return permuted(self, piv, low @ (up @ x), back=True)
            return up @ (low @ permuted(self, piv, x))

        return linear_solve(lu, times, results.from_lu(constant(lu), piv), b, op)

    @staged
    def solve(self, a: Any, b: Any, definite: Uplo | None, checks: Checks) -> Any:
        full = hermitian(self, a, definite == "lower") if definite else a
        return linear_solve(a, lambda x: full @ x, results.factored(constant(a), definite), b, "none")

    @staged
    def solve_triangular(self, a: Any, b: Any, lower: bool, op: Op, unit: bool, checks: Checks) -> Any:
        part, system = (
            applied(op, triangle(self, a, lower, unit)),
            results.from_triangle(constant(a), lower, unit),
        )
        return linear_solve(a, lambda x: part @ x + x if unit else part @ x, system, b, op)

    @staged
    def inv(self, a: Any, definite: Uplo | None, checks: Checks) -> Any:
        def rule(a: Any, da: Any) -> Any:
            inverse = self.inv(a, definite, checks)
            return inverse, tangents.inv(self, inverse, da, definite)

        return with_rule(lambda a: results.inv(a, definite)[0], rule, a)

    @staged
    def qr(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any]:
        def rule(a: Any, da: Any) -> Any:
            q, r = self.qr(a, full, checks)
            return (q, r), tangents.qr(self, q, r, da)

        q, r = with_rule(lambda a: results.qr(a, full), rule, a)
        return q, r

    @staged
    def qr_r(self, a: Any, checks: Checks) -> Any:
        def rule(a: Any, da: Any) -> Any:
            q, r = self.qr(a, False, checks)
            return r, tangents.qr(self, q, r, da)[1]

        return with_rule(lambda a: results.qr_r(a), rule, a)

    @staged
    def qr_raw(self, a: Any, checks: Checks) -> tuple[Any, Any]:
        def rule(a: Any, da: Any) -> Any:
            raise ValueError("argument 'mode' is 'raw', which has no derivative; use 'economic'")

        factors, tau = with_rule(lambda a: results.qr_raw(a), rule, a)
        return factors, tau

    @staged
    def eigh(
        self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks
    ) -> tuple[Any, Any]:
        def rule(a: Any, b: Any, da: Any, db: Any) -> Any:
            w, v = self.eigh(a, b, lower, pencil, subset, checks)
            basis = tangents.eigenbasis(self, a, b, w, v, lower, pencil, subset)
            return (w, v), tangents.eigh(self, basis, da, db, lower)

        w, v = with_rule(lambda a, b: results.eigh(a, b, lower, pencil, subset, True)[:2], rule, a, b)
        return w, v

    @staged
    def eigvalsh(self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks) -> Any:
        def rule(a: Any, b: Any, da: Any, db: Any) -> Any:
            w, v = self.eigh(a, b, lower, pencil, subset, checks)
            basis = tangents.eigenbasis(self, a, b, w, v, lower, pencil, None)
            return w, tangents.eigvalsh(self, basis, da, db, lower)

        return with_rule(lambda a, b: results.eigh(a, b, lower, pencil, subset, False)[0], rule, a, b)

    @staged
    def svd(self, a: Any, full: bool, checks: Checks) -> tuple[Any, Any, Any]:
        def rule(a: Any, da: Any) -> Any:
            u, s, vh = self.svd(a, full, checks)
            return (u, s, vh), tangents.svd(self, u, s, vh, da)

        u, s, vh = with_rule(lambda a: results.svd(a, full)[:3], rule, a)
        return u, s, vh

    @staged
    def svdvals(self, a: Any, checks: Checks) -> Any:
        def rule(a: Any, da: Any) -> Any:
            u, s, vh = self.svd(a, False, checks)
            return s, tangents.svdvals(u, vh, da)

        return with_rule(lambda a: results.svdvals(a)[0], rule, a)

    @staged
    def lstsq(self, a: Any, b: Any, cutoff: float | None, checks: Checks) -> tuple[Any, Any, Any, Any]:
        """The rank passes as a float, like the pivots of lu."""

        def value(a: Any, b: Any) -> Any:
            x, squares, s, rank, _ = results.lstsq(a, b, cutoff)
            return x, squares, s, rank.astype(jnp.float32)

        def rule(a: Any, b: Any, da: Any, db: Any) -> Any:
            x, squares, s, rank = self.lstsq(a, b, cutoff, checks)
            if cutoff is None:
                (dx, dsquares), ds = tangents.lstsq(self, a, b, x, da, db), None
            else:
                dx, dsquares = jax.lax.cond(
                    (rank == min(a.shape[-2:])).all(),
                    lambda: tangents.lstsq(self, a, b, x, da, db),
                    lambda: tangents.lstsq_of_rank(self, a, b, x, rank, da, db),
                )
                u, _, vh = self.svd(a, False, checks)
                ds = tangents.svdvals(u, vh, da)
            rank = rank.astype(jnp.float32)
            return (x, squares, s, rank), (dx, dsquares, ds, 0 * rank)

        x, squares, s, rank = with_rule(value, rule, a, b)
        return x, squares, s, rank.astype(int)

    @staged
    def det(self, a: Any) -> Any:
        return with_rule(
            lambda a: composites.det(self, a), lambda a, da: (self.det(a), tangents.det(self, a, da)), a
        )

    @staged
    def pinv(
        self, a: Any, rank: Any, hermitian: Uplo | None, atol: float, rtol: float, checks: Checks
    ) -> tuple[Any, Any]:
        def value(a: Any, rank: Any) -> Any:
            inverse, found = composites.pinv(self, a, rank, hermitian, atol, rtol, checks)
            return inverse, found.astype(jnp.float32)

        def rule(a: Any, rank: Any, da: Any, _: Any) -> Any:
            inverse, found = self.pinv(a, rank, hermitian, atol, rtol, checks)
            found = found.astype(jnp.float32)
            return (inverse, found), (tangents.pinv(self, a, inverse, found, da, hermitian), 0 * found)

        inverse, found = with_rule(value, rule, a, rank)
        return inverse, found.astype(int)

    @staged
    def polar_factor(self, a: Any, checks: Checks) -> Any:
        def rule(a: Any, da: Any) -> Any:
            return self.polar_factor(a, checks), tangents.polar_factor(self, a, da)

        return with_rule(lambda a: composites.polar_factor(self, a, checks), rule, a)


TRACED = Traced()
