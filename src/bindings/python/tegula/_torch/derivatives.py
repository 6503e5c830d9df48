"""Which formulas differentiate each operator."""

from typing import Any

from tegula._functional import tangents
from tegula._functional.matrices import adjoint, hermitian
from tegula._torch import cotangents
from tegula._torch.autograd import Call, differentiate
from tegula._torch.operators import OPERATORS as BACKEND
from tegula._torch.operators import ops


def forward_solve(call: Call, da: Any, db: Any) -> Any:
    (a, _, definite, _), (x, factors, pivots) = call.inputs, call.results
    return tangents.solve(
        BACKEND,
        lambda b: ops.solve_again.default(a, factors, pivots, b, definite, "none"),
        x,
        da,
        db,
        definite,
    )


def backward_solve(call: Call, g: Any) -> Any:
    (a, _, definite, _), (x, factors, pivots) = call.inputs, call.results
    return cotangents.solve(a, factors, pivots, x, g, definite, "none", call.wants_a)


def forward_solve_again(call: Call, da: Any, _: Any, __: Any, db: Any) -> Any:
    a, factors, pivots, _, definite, op = call.inputs
    da = hermitian(BACKEND, da, definite == "lower") if definite else da if op == "none" else adjoint(da)
    return ops.solve_again.default(a, factors, pivots, db - da @ call.result, definite, op)


def backward_solve_again(call: Call, g: Any) -> Any:
    a, factors, pivots, _, definite, op = call.inputs
    ga, gb = cotangents.solve(a, factors, pivots, call.result, g, definite, op, call.wants_a)
    return ga, None, None, gb


def forward_qr_r(call: Call, da: Any) -> Any:
    q, r = BACKEND.qr(call.a, False, "none")
    return tangents.qr(BACKEND, q, r, da)[1]


def backward_qr_r(call: Call, gr: Any) -> Any:
    q, r = BACKEND.qr(call.a, False, "none")
    return cotangents.qr(q, r, None, gr)


def forward_eigh(call: Call, da: Any, db: Any) -> Any:
    a, b, lower, pencil, begin, end, _ = call.inputs
    w, v = call.results
    return tangents.eigh(
        BACKEND, tangents.eigenbasis(BACKEND, a, b, w, v, lower, pencil, (begin, end)), da, db, lower
    )


def backward_eigh(call: Call, gw: Any, gv: Any) -> Any:
    a, b, lower, pencil, begin, end, _ = call.inputs
    w, v = call.results
    return cotangents.eigh(a, b, w, v, gw, gv, lower, pencil, (begin, end))


def forward_eigvalsh(call: Call, da: Any, db: Any) -> Any:
    a, b, lower, pencil, begin, end, _ = call.inputs
    w, v = BACKEND.eigh(a, b, lower, pencil, (begin, end), "none")
    return tangents.eigvalsh(
        BACKEND, tangents.eigenbasis(BACKEND, a, b, w, v, lower, pencil, None), da, db, lower
    )


def backward_eigvalsh(call: Call, gw: Any) -> Any:
    a, b, lower, pencil, begin, end, _ = call.inputs
    w, v = BACKEND.eigh(a, b, lower, pencil, (begin, end), "none")
    return cotangents.eigh(a, b, w, v, gw, None, lower, pencil, (begin, end))


def forward_svdvals(call: Call, da: Any) -> Any:
    u, _, vh = BACKEND.svd(call.a, False, "none")
    return tangents.svdvals(u, vh, da)


def doubtful_rank(call: Call) -> Any:
    """Return the rank from lstsq, or None if it is known to be full, so that QR serves."""
    rank, cutoff = call.results[3], call.inputs[2]
    is_full = cutoff is None or (BACKEND.inspects() and bool((rank == min(call.a.shape[-2:])).all()))
    return None if is_full else rank


def forward_lstsq(call: Call, da: Any, db: Any) -> Any:
    (a, b, cutoff, _), (x, _, s, _) = call.inputs, call.results
    if (rank := doubtful_rank(call)) is None:
        dx, dsquares = tangents.lstsq(BACKEND, a, b, x, da, db)
    else:
        dx, dsquares = tangents.lstsq_of_rank(BACKEND, a, b, x, rank, da, db)
    return dx, dsquares, 0 * s if cutoff is None else forward_svdvals(call, da)


def refuse_raw(*_: Any) -> Any:
    raise NotImplementedError("qr has no derivative in the mode 'raw'; use 'economic' or 'r'")


def register() -> None:
    """Each operator names its rules, and the inputs whose values these need."""
    differentiate(
        "cholesky",
        lambda c, da: tangents.cholesky(BACKEND, c.result, da, c.inputs[1]),
        lambda c, g: cotangents.cholesky(c.result, g, c.inputs[1]),
    )
    differentiate(
        "cho_solve",
        lambda c, dc, db: tangents.cho_solve(BACKEND, c.a, c.result, dc, db, c.inputs[2]),
        lambda c, g: cotangents.cho_solve(c.a, c.result, g, c.inputs[2], c.wants_a),
        keeps=(0,),
    )
    differentiate(
        "lu",
        lambda c, da: tangents.lu(BACKEND, c.results[0], c.results[1], da),
        lambda c, g: cotangents.lu(c.results[0], c.results[1], g),
        constant_from=1,
    )
    differentiate(
        "lu_solve",
        lambda c, dlu, _, db: tangents.lu_solve(BACKEND, c.a, c.inputs[1], c.result, dlu, db, c.inputs[3]),
        lambda c, g: cotangents.lu_solve(c.a, c.inputs[1], c.result, g, c.inputs[3], c.wants_a),
        keeps=(0, 1),
    )
    differentiate("solve", forward_solve, backward_solve, keeps=(0,), constant_from=1)
    differentiate("solve_again", forward_solve_again, backward_solve_again, keeps=(0, 1, 2))
    differentiate(
        "solve_triangular",
        lambda c, da, db: tangents.solve_triangular(BACKEND, c.a, c.result, da, db, *c.inputs[2:5]),
        lambda c, g: cotangents.solve_triangular(
            c.a, c.result, g, c.inputs[2], c.inputs[3], c.inputs[4], c.wants_a
        ),
        keeps=(0,),
    )
    differentiate(
        "solve_triangle",
        lambda c, da, db: tangents.solve_triangular(
            BACKEND, c.a, c.result, da, db, c.inputs[2], "none", False
        ),
        lambda c, g: cotangents.solve_triangular(c.a, c.result, g, c.inputs[2], "none", False, c.wants_a),
        keeps=(0,),
    )
    differentiate(
        "inv",
        lambda c, da: tangents.inv(BACKEND, c.result, da, c.inputs[1]),
        lambda c, g: cotangents.inv(c.result, g, c.inputs[1]),
    )
    differentiate(
        "qr",
        lambda c, da: tangents.qr(BACKEND, c.results[0], c.results[1], da),
        lambda c, gq, gr: cotangents.qr(c.results[0], c.results[1], gq, gr),
    )
    differentiate(
        "qr_r",
        forward_qr_r,
        backward_qr_r,
        keeps=(0,),
    )
    differentiate("qr_raw", refuse_raw, refuse_raw)
    differentiate("eigh", forward_eigh, backward_eigh, keeps=(0, 1))
    differentiate("eigvalsh", forward_eigvalsh, backward_eigvalsh, keeps=(0, 1))
    differentiate(
        "svd",
        lambda c, da: tangents.svd(BACKEND, c.results[0], c.results[1], c.results[2], da),
        lambda c, gu, gs, gvh: cotangents.svd(c.results[0], c.results[1], c.results[2], gu, gs, gvh),
    )
    differentiate(
        "svdvals",
        forward_svdvals,
        lambda c, gs: cotangents.svdvals(c.a, gs),
        keeps=(0,),
    )
    differentiate(
        "lstsq",
        forward_lstsq,
        lambda c, gx, gsquares, gs: cotangents.lstsq(
            c.a, c.inputs[1], c.result, doubtful_rank(c), gx, gsquares, gs
        ),
        keeps=(0, 1),
    )
    differentiate(
        "det", lambda c, da: tangents.det(BACKEND, c.a, da), lambda c, g: cotangents.det(c.a, g), keeps=(0,)
    )
    differentiate(
        "pinv",
        lambda c, da, _: tangents.pinv(BACKEND, c.a, c.result, c.results[1], da, c.inputs[2]),
        lambda c, g: cotangents.pinv(c.a, c.result, c.results[1], g, c.inputs[2]),
        keeps=(0,),
        constant_from=1,
    )
    differentiate(  # its derivative is its own transpose
        "polar_factor",
        lambda c, da: tangents.polar_factor(BACKEND, c.a, da),
        lambda c, g: tangents.polar_factor(BACKEND, c.a, g),
        keeps=(0,),
    )
