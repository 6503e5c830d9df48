"""The primitives as the operators torch.ops.tegula.*, with their results' shapes and their rules for vmap."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from tegula._flags import Op, Uplo
from tegula._functional import composites
from tegula._functional.backend import Checks, IndexRange
from tegula._torch import decompositions, systems
from tegula._torch.kernels import KERNELS
from tegula._torch.layouts import REAL_TYPES, column_major, vectors
from tegula._torch.opaque import opaque
from tegula._torch.tensors import Tensors

registry = torch.library.Library("tegula", "DEF")
ops = torch.ops.tegula

# The kernels wait for their signs.
TAGS = tuple(
    getattr(torch.Tag, name) for name in ("pt2_compliant_tag", "cudagraph_unsafe") if hasattr(torch.Tag, name)
)


def on_stacks(name: str, sides: int | None, with_columns: int, info: Any, axes: Any, *args: Any) -> Any:
    """The rule for vmap: the mapped axis becomes the first of the stack.

    If only the argument `sides` is mapped, that axis joins its columns, so the matrix is factored once.
    The first `with_columns` results then have it in their last dimension.
    """
    op, count = getattr(ops, name).default, info.batch_size
    if sides is None or any(axis is not None for i, axis in enumerate(axes) if i != sides):
        stacks = [
            x
            if not isinstance(x, torch.Tensor)
            else x.expand(count, *x.shape)
            if axis is None
            else x.movedim(axis, 0)
            for x, axis in zip(args, axes, strict=True)
        ]
        results = op(*stacks)
        return results, (0,) * len(results) if isinstance(results, tuple) else 0
    b = args[sides].movedim(axes[sides], -1)
    results = op(*args[:sides], b.flatten(-2), *args[sides + 1 :])
    if not isinstance(results, tuple):
        return results.unflatten(-1, b.shape[-2:]), results.ndim
    split = [x.unflatten(-1, b.shape[-2:]) for x in results[:with_columns]]
    others = results[with_columns:]
    return (*split, *others), (*(x.ndim - 1 for x in split), *(None for _ in others))


def define(
    schema: str,
    kernel: Callable[..., Any],
    fake: Callable[..., Any],
    sides: int | None = None,
    with_columns: int = 1,
) -> None:
    name = schema.partition("(")[0]
    registry.define(schema, tags=TAGS)
    for key in "CPU", "CUDA":
        registry.impl(name, opaque(kernel), key)
    torch.library.register_fake(f"tegula::{name}", fake, lib=registry)
    if hasattr(torch.library, "register_vmap"):  # before 2.5, vmap loops over the members
        rule = functools.partial(on_stacks, name, sides, with_columns)
        torch.library.register_vmap(f"tegula::{name}", rule, lib=registry)


def like(a: Any) -> Any:
    return a.new_empty(a.shape)


def least(a: Any) -> Any:
    return torch.sym_min(a.shape[-2], a.shape[-1])


def reals(a: Any, size: int) -> Any:
    return vectors(a, size, REAL_TYPES[a.dtype])


def numbers(a: Any, dtype: Any) -> Any:
    """One for each member."""
    return a.new_empty(a.shape[:-2], dtype=dtype)


def fake_factors(a: Any, definite: Uplo | None) -> Any:
    return like(a) if definite else column_major(a, *a.shape[-2:])


def fake_solve(a: Any, b: Any, definite: Uplo | None, checks: Checks) -> Any:
    return like(b), fake_factors(a, definite), vectors(a, 0 if definite else a.shape[-1], torch.int64)


def fake_qr(a: Any, full: bool, checks: Checks) -> Any:
    inner = a.shape[-2] if full else least(a)
    return column_major(a, a.shape[-2], inner), a.new_empty((*a.shape[:-2], inner, a.shape[-1]))


def fake_eigh(a: Any, b: Any, lower: bool, pencil: int, begin: int, end: int, checks: Checks) -> Any:
    return reals(a, end - begin), column_major(a, a.shape[-1], end - begin)


def fake_svd(a: Any, full: bool, checks: Checks) -> Any:
    (m, n), k = a.shape[-2:], least(a)
    return column_major(a, m, m if full else k), reals(a, k), column_major(a, n if full else k, n)


def fake_lstsq(a: Any, b: Any, cutoff: float | None, checks: Checks) -> Any:
    x = a.new_empty((*a.shape[:-2], a.shape[-1], b.shape[-1]))
    return x, reals(a, b.shape[-1]), reals(a, 0 if cutoff is None else least(a)), numbers(a, torch.int64)


EIGENPROBLEM = "(Tensor a, Tensor? b, bool lower, int pencil, SymInt begin, SymInt end, str checks)"

define("cholesky(Tensor a, bool lower, str checks) -> Tensor", decompositions.cholesky, lambda a, *_: like(a))
define(
    "cho_solve(Tensor c, Tensor b, bool lower, str checks) -> Tensor",
    systems.cho_solve,
    lambda c, b, *_: like(b),
    1,
)
define(
    "lu(Tensor a, str checks) -> (Tensor, Tensor)",
    decompositions.lu,
    lambda a, _: (fake_factors(a, None), vectors(a, least(a), torch.int32)),
)
define(
    "permutation(Tensor piv, SymInt rows) -> Tensor",
    decompositions.permutation,
    lambda piv, rows: piv.new_empty((*piv.shape[:-1], rows), dtype=torch.int64),
)
define(
    "lu_solve(Tensor lu, Tensor piv, Tensor b, str op, str checks) -> Tensor",
    systems.lu_solve,
    lambda lu, piv, b, *_: like(b),
    2,
)
define(
    "solve(Tensor a, Tensor b, str? definite, str checks) -> (Tensor, Tensor, Tensor)",
    systems.solve,
    fake_solve,
    1,
)
define(
    "solve_again(Tensor a, Tensor factors, Tensor pivots, Tensor b, str? definite, str op) -> Tensor",
    systems.solve_again,
    lambda a, factors, pivots, b, *_: like(b),
    3,
)
define(
    "solve_triangular(Tensor a, Tensor b, bool lower, str op, bool unit, str checks) -> Tensor",
    systems.solve_triangular,
    lambda a, b, *_: like(b),
    1,
)
define(
    "solve_triangle(Tensor a, Tensor b, bool lower, str checks) -> Tensor",
    systems.solve_triangle,
    lambda a, b, *_: like(b),
    1,
)
define(
    "inv(Tensor a, str? definite, str checks) -> Tensor",
    systems.inv,
    lambda a, definite, _: fake_factors(a, definite),
)
define("qr(Tensor a, bool full, str checks) -> (Tensor, Tensor)", decompositions.qr, fake_qr)
define(
    "qr_r(Tensor a, str checks) -> Tensor",
    decompositions.qr_r,
    lambda a, checks: fake_qr(a, False, checks)[1],
)
define(
    "qr_raw(Tensor a, str checks) -> (Tensor, Tensor)",
    decompositions.qr_raw,
    lambda a, _: (fake_factors(a, None), vectors(a, least(a), a.dtype)),
)
define(f"eigh{EIGENPROBLEM} -> (Tensor, Tensor)", decompositions.eigh, fake_eigh)
define(f"eigvalsh{EIGENPROBLEM} -> Tensor", decompositions.eigvalsh, lambda *args: fake_eigh(*args)[0])
define("svd(Tensor a, bool full, str checks) -> (Tensor, Tensor, Tensor)", decompositions.svd, fake_svd)
define("svdvals(Tensor a, str checks) -> Tensor", decompositions.svdvals, lambda a, _: reals(a, least(a)))
define(
    "lstsq(Tensor a, Tensor b, float? cutoff, str checks) -> (Tensor, Tensor, Tensor, Tensor)",
    systems.lstsq,
    fake_lstsq,
    1,
    2,
)
define(
    "det(Tensor a) -> Tensor",
    functools.partial(composites.det, KERNELS),
    lambda a: numbers(a, torch.promote_types(a.dtype, torch.float64)),
)
define(
    "pinv(Tensor a, Tensor? rank, str? hermitian, float atol, float rtol, str checks) -> (Tensor, Tensor)",
    functools.partial(composites.pinv, KERNELS),
    lambda a, *_: (like(a.mT), numbers(a, torch.int64)),
)
define(
    "polar_factor(Tensor a, str checks) -> Tensor",
    functools.partial(composites.polar_factor, KERNELS),
    lambda a, _: like(a),
)


def will_need_vectors(a: Any, b: Any = None) -> bool:
    """The gradient of values alone would else have to solve the problem again."""
    return bool(torch.is_grad_enabled() and (a.requires_grad or (b is not None and b.requires_grad)))


class Operators(Tensors):
    def cholesky(self, a: Any, lower: bool, checks: Checks) -> Any:
        return ops.cholesky.default(a, lower, checks)

    def cho_solve(self, c: Any, b: Any, lower: bool, checks: Checks) -> Any:
        return ops.cho_solve.default(c, b, lower, checks)

    def lu(self, a: Any, checks: Checks) -> Any:
        return ops.lu.default(a, checks)

    def permutation(self, piv: Any, rows: int) -> Any:
        return ops.permutation.default(piv, rows)

    def lu_solve(self, lu: Any, piv: Any, b: Any, op: Op, checks: Checks) -> Any:
        return ops.lu_solve.default(lu, piv, b, op, checks)

    def solve(self, a: Any, b: Any, definite: Uplo | None, checks: Checks) -> Any:
        return ops.solve.default(a, b, definite, checks)[0]

    def solve_triangular(self, a: Any, b: Any, lower: bool, op: Op, unit: bool, checks: Checks) -> Any:
        return ops.solve_triangular.default(a, b, lower, op, unit, checks)

    def solve_triangle(self, a: Any, b: Any, lower: bool, checks: Checks) -> Any:
        return ops.solve_triangle.default(a, b, lower, checks)

    def inv(self, a: Any, definite: Uplo | None, checks: Checks) -> Any:
        return ops.inv.default(a, definite, checks)

    def qr(self, a: Any, full: bool, checks: Checks) -> Any:
        return ops.qr.default(a, full, checks)

    def qr_r(self, a: Any, checks: Checks) -> Any:
        return self.qr(a, False, checks)[1] if will_need_vectors(a) else ops.qr_r.default(a, checks)

    def qr_raw(self, a: Any, checks: Checks) -> Any:
        return ops.qr_raw.default(a, checks)

    def eigh(self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks) -> Any:
        return ops.eigh.default(a, b, lower, pencil, *subset, checks)

    def eigvalsh(self, a: Any, b: Any, lower: bool, pencil: int, subset: IndexRange, checks: Checks) -> Any:
        if will_need_vectors(a, b):
            return self.eigh(a, b, lower, pencil, subset, checks)[0]
        return ops.eigvalsh.default(a, b, lower, pencil, *subset, checks)

    def svd(self, a: Any, full: bool, checks: Checks) -> Any:
        return ops.svd.default(a, full, checks)

    def svdvals(self, a: Any, checks: Checks) -> Any:
        return self.svd(a, False, checks)[1] if will_need_vectors(a) else ops.svdvals.default(a, checks)

    def lstsq(self, a: Any, b: Any, cutoff: float | None, checks: Checks) -> tuple[Any, Any, Any, Any]:
        x, squares, s, rank = ops.lstsq.default(a, b, cutoff, checks)
        return x, squares, None if cutoff is None else s, rank

    def det(self, a: Any) -> Any:
        return ops.det.default(a)

    def pinv(
        self, a: Any, rank: Any, hermitian: Uplo | None, atol: float, rtol: float, checks: Checks
    ) -> Any:
        return ops.pinv.default(a, rank, hermitian, atol, rtol, checks)

    def polar_factor(self, a: Any, checks: Checks) -> Any:
        return ops.polar_factor.default(a, checks)


OPERATORS = Operators()
