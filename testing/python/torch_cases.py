"""The calls whose derivatives and transformations the tests of PyTorch check.

Each is a function of its inputs, and returns only what is unique: no phases of singular vectors, and no
completion of a basis.
"""

import numpy as np

import tegula
from support import general

N = 3
STRUCTURES = ["gen", "pos", "sym", "her", "upper triangular", "lower triangular", "diagonal", "tridiagonal"]


def projector(v):
    return v @ v.mH


def of_svd(u, s, vh):
    k = s.shape[-1]
    products = u[..., :, None, :k] * vh.mT[..., None, :, :k]
    return products, s, projector(u[..., k:]), projector(vh.mH[..., k:])


def of_full_qr(q, r):
    return q[..., : r.shape[-1]], projector(q[..., r.shape[-1] :]), r


def of_lstsq(x, residues, rank, s):
    return (x, residues) if s is None else (x, residues, s)


def of_rank_two(a):
    """It is square, and keeps its rank as `a` moves."""
    return a[..., :2] @ a[..., 1:, :] / 8


OF_A = {
    "cholesky": tegula.cholesky,
    "cholesky_lower": lambda a: tegula.cholesky(a, lower=True),
    "cho_factor": lambda a: tegula.cho_factor(a)[0],
    "lu_factor": lambda a: tegula.lu_factor(a.flip(-2))[0],
    "lu_factor_tall": lambda a: tegula.lu_factor(a.roll(1, -2)[..., :2])[0],
    "lu_factor_wide": lambda a: tegula.lu_factor(a[..., :2, :].flip(-2))[0],
    "inv": tegula.inv,
    "inv_pos": lambda a: tegula.inv(a, assume_a="pos"),
    "inv_lower_triangular": lambda a: tegula.inv(a, assume_a="lower triangular"),
    "qr": tegula.qr,
    "qr_economic": lambda a: tegula.qr(a[..., :2], mode="economic"),
    "qr_full": lambda a: of_full_qr(*tegula.qr(a[..., :1])),
    "qr_wide": lambda a: tegula.qr(a[..., :2, :]),
    "qr_r": lambda a: tegula.qr(a[..., :2], mode="r"),
    "eigh": lambda a: tegula.eigh(a),
    "eigh_subset": lambda a: tegula.eigh(a, lower=False, subset_by_index=(1, 2)),
    "eigvalsh_subset": lambda a: tegula.eigvalsh(a, subset_by_index=(1, 1)),
    "svd": lambda a: of_svd(*tegula.svd(a)),
    "svd_tall": lambda a: of_svd(*tegula.svd(a[..., :2])),
    "svd_wide": lambda a: of_svd(*tegula.svd(a[..., :2, :])),
    "svd_thin": lambda a: of_svd(*tegula.svd(a[..., :2], full_matrices=False)),
    "svdvals": lambda a: tegula.svdvals(a[..., :2, :]),
    "lu": lambda a: tegula.lu(a.roll(1, -2)[..., :2], permute_l=True),
    "det": lambda a: tegula.det(a.flip(-2) / 4),
    "slogdet": lambda a: sum(tegula.slogdet(a.flip(-2))),
    "pinv": lambda a: tegula.pinv(of_rank_two(a)),
    "pinv_wide": lambda a: tegula.pinv(a[..., :2, :]),
    "pinvh": lambda a: tegula.pinvh(projector(a[..., :2]).triu(), rtol=1e-10, lower=False),
    "polar": lambda a: tegula.polar(a[..., :2]),
    "polar_wide": lambda a: tegula.polar(a[..., :2, :], "left"),
}

# The second input is a right-hand side.
SYSTEMS = {
    "solve_vector": lambda a, b: tegula.solve(a, b[..., 0]),
    "solve_transposed": lambda a, b: tegula.solve(a, b, transposed=True),
    "cho_solve": lambda a, b: tegula.cho_solve((a, False), b),
    "cho_solve_lower": lambda a, b: tegula.cho_solve((a, True), b),
    "lstsq": lambda a, b: of_lstsq(*tegula.lstsq(a[..., :2], b)),
    "lstsq_wide": lambda a, b: of_lstsq(*tegula.lstsq(a[..., :2, :], b[..., :2, :], lapack_driver="gels")),
    "lstsq_rank_two": lambda a, b: tegula.lstsq(of_rank_two(a), b, 1e-10)[0],
    "solve_unit": lambda a, b: tegula.solve_triangular(a, b, lower=True, unit_diagonal=True),
}
for structure in STRUCTURES:
    SYSTEMS[f"solve_{structure}"] = lambda a, b, s=structure: tegula.solve(
        a, b, assume_a=s, transposed=s != "gen"
    )
for trans in 0, 1, 2:
    SYSTEMS[f"lu_solve_{trans}"] = lambda a, b, t=trans: tegula.lu_solve((a, [1, 2, 2]), b, t)
    SYSTEMS[f"solve_triangular_{trans}"] = lambda a, b, t=trans: tegula.solve_triangular(a, b, t)

# The second input is positive definite.
PENCILS = {"pencil": lambda a, b: tegula.eigh(a, b, lower=False)}
for kind in 1, 2, 3:
    PENCILS[f"pencil_{kind}"] = lambda a, b, t=kind: tegula.eigh(a, b, type=t, subset_by_index=(1, 2))
    PENCILS[f"pencil_values_{kind}"] = lambda a, b, t=kind: tegula.eigvalsh(a, b, type=t)

CASES = OF_A | SYSTEMS | PENCILS


def inputs_of(name, tensor, rng, dtype, leading=()):
    """Either triangle of a matrix is definite, with eigenvalues far apart. The two differ."""
    noise = [general(rng, dtype, *leading, N, N) / 4 for _ in range(2)]
    a = noise[0] + np.diag(2 + 3 * np.arange(N))
    others = [] if name in OF_A else [noise[1][..., :2] if name in SYSTEMS else noise[1] + 4 * np.eye(N)]
    return tuple(tensor(x.astype(dtype)) for x in (a, *others))


def results_of(function, *inputs):
    found = function(*inputs)
    return found if isinstance(found, tuple) else (found,)
