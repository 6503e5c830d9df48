"""Each routine of tegula.lapack gets its arguments in their places."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, assert_eigenpairs, definite, general, hermitian, shuffled, spoiled
from tegula import lapack

N = 9


def adjoint(a):
    return a.conj().T


def real(dtype, n=N):
    return np.zeros(n, np.finfo(dtype).dtype)


def scalar(dtype):
    return 0.5 - 2j if dtype.kind == "c" else 0.5


def test_every_routine_of_the_headers_is_there():
    include = Path(__file__).parents[2] / "include/tegula"
    headers = "".join(path.read_text() for path in include.glob("*.hpp"))
    routines = set(re.findall(r"^template <\w*Scalar T>\n\S+ (\w+)\(", headers, re.MULTILINE))
    assert routines == {name for name in lapack.__all__ if name.islower()}


def test_the_stub_has_the_arguments_of_the_extension():
    def arguments(function):
        lists = function.args.args, function.args.kwonlyargs
        return [[argument.arg for argument in part] for part in lists], len(function.args.defaults)

    stub = ast.parse(Path(tegula.__file__).with_name("_core.pyi").read_text())
    declared = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef)}
    for name in filter(str.islower, lapack.__all__):
        signature = re.sub(r"\\=?\d+", "None", getattr(tegula._core, name).__nb_signature__[0][0])
        assert arguments(ast.parse(signature + ": ...").body[0]) == arguments(declared[name])


def test_cholesky(rng, dtype):
    a, b = definite(rng, dtype, N), general(rng, dtype, N, 2)
    factor, x, both, y = spoiled(a, True), b.copy(), spoiled(a, False), b.copy()
    lapack.potrf("lower", factor)
    lapack.potrs("lower", factor, x)
    lapack.posv("upper", both, y)
    assert_close(np.tril(factor), np.linalg.cholesky(a))
    assert_close(a @ x, b)
    assert_close(a @ y, b)
    assert 0.99 < lapack.pocon("lower", factor, np.linalg.norm(a, 1)) * np.linalg.cond(a, 1).real < 3
    lapack.potri("lower", factor)
    assert_close(np.tril(factor), np.tril(np.linalg.inv(a)))


def test_lu(rng, dtype):
    a, b = shuffled(rng, dtype, N), general(rng, dtype, N)
    lu, pivots, x, y = a.copy(), np.zeros(N, np.int64), b.copy(), b.copy()
    lapack.gesv(a.copy(), pivots, y)
    assert_close(a @ y, b)
    lapack.getrf(lu, pivots)
    assert np.array_equal(pivots, scipy.linalg.lu_factor(a)[1] + 1)
    lapack.getrs("adjoint", lu, pivots, x)
    assert_close(adjoint(a) @ x, b)
    assert 0.99 < lapack.gecon("infinity", lu, np.linalg.norm(a, np.inf)) * np.linalg.cond(a, np.inf).real < 3
    lapack.getri(lu, pivots)
    assert_close(lu, np.linalg.inv(a))


@pytest.mark.parametrize(("double", "single"), [("float64", "float32"), ("complex128", "complex64")])
def test_mixed_precision(rng, double, single):
    a, b = definite(rng, double, N), general(rng, double, N)
    for solve in (
        lambda x: lapack.gesv_mixed(a, np.zeros(N, np.int64), b, x),
        lambda x: lapack.posv_mixed("upper", spoiled(a, False), b, x),
    ):
        x = np.zeros_like(b)
        method, iterations = solve(x)
        assert (method, iterations > 0) == ("refinement", True)
        assert_close(a @ x, b)

    rounded, widened = np.zeros((N, N), single), np.zeros_like(a)
    lapack.lag2s(a, rounded)
    lapack.lag2d(rounded, widened)
    assert np.array_equal(widened, a.astype(single))
    with pytest.raises(tegula.LinAlgError) as caught:
        lapack.lag2s(1e100 * a, rounded)
    assert caught.value.outcome == "not_finite"


def test_qr(rng, dtype):
    a, c = general(rng, dtype, N, 4), general(rng, dtype, 3, N)
    expected_q, expected_r = scipy.linalg.qr(a)
    q, tau, product = np.full((N, 6), np.nan, dtype), np.zeros(4, dtype), c.copy()
    lapack.geqrf(a, tau)
    assert_close(np.triu(a), expected_r)
    lapack.unmqr("right", "adjoint", a, tau, product)
    assert_close(product, c @ adjoint(expected_q))
    q[:, :4] = a
    lapack.ungqr(4, q, tau)
    assert_close(q, expected_q[:, :6])


def test_least_squares(rng, dtype):
    a, b = general(rng, dtype, N, 4), general(rng, dtype, N, 2)
    x, y = b.copy(), b.copy()
    lapack.gels("none", a.copy(), x)
    assert_close(x[:4], np.linalg.pinv(a) @ b)
    y[4:] = np.nan
    lapack.gels("adjoint", a.copy(), y)
    assert_close(y, np.linalg.pinv(adjoint(a)) @ b[:4])

    a[:, 2] = a[:, 0] + 0.001 * a[:, 2]
    lapack.gels("none", a.copy(), x)
    with pytest.raises(tegula.LinAlgError, match="rank deficient") as caught:
        lapack.gels("none", a, b, tolerance=0.01)
    assert caught.value.outcome == "rank_deficient"
    assert caught.value.info in (1, 3)


def test_singular_values(rng, dtype):
    a, s = general(rng, dtype, N, 4), real(dtype, 4)
    u, vh = np.zeros((N, 2), dtype), np.zeros((3, 4), dtype)
    lapack.gesvd(a, s)
    assert_close(s, scipy.linalg.svdvals(a))
    lapack.gesvd(a, s, u)
    assert_close(adjoint(u) @ a @ adjoint(a) @ u, np.diag(s[:2] ** 2).astype(dtype))
    lapack.gesvd(a, s, vh=vh)
    assert_close(vh @ adjoint(a) @ a @ adjoint(vh), np.diag(s[:3] ** 2).astype(dtype))
    lapack.gesvd(a, s, u, vh)
    assert_close(a @ adjoint(vh[:2]), u * s[:2])


@pytest.mark.parametrize("stages", ["automatic", "one", "two"])
def test_eigensolvers(rng, dtype, stages):
    a, b = hermitian(rng, dtype, N), definite(rng, dtype, N)
    w, z, factor = real(dtype), np.zeros_like(a), b.copy()
    assert lapack.heevd("upper", a, w, z, index_range=(1, 4), stages=stages) == 3
    assert_close(w[:3], np.linalg.eigvalsh(a)[1:4])
    assert lapack.hegvd("abx", "lower", a, factor, w, z, stages=stages) == N
    assert_eigenpairs(a, w, z, b, 2)
    assert lapack.hegvd_factored("bax", "lower", a, factor, w, z, stages=stages) == N
    assert_eigenpairs(a, w, z, b, 3)

    expected = scipy.linalg.eigvalsh(a, b)
    count = lapack.hegvd_factored("ax_bx", "lower", a, factor, w, value_range=(0, np.inf))
    assert_close(w[:count], expected[expected > 0])
    lapack.hegst("ax_bx", "lower", a, factor)
    assert_close(np.linalg.eigvalsh(a), expected)


def test_an_interval_that_does_not_fit():
    with pytest.raises(tegula.LinAlgError) as caught:
        lapack.heevd("lower", np.eye(4), np.zeros(2), value_range=(0, 2))
    assert (caught.value.outcome, caught.value.info) == ("too_many_eigenvalues", 4)


def test_reductions(rng, dtype):
    a = hermitian(rng, dtype, N)
    d, e, tau = real(dtype), real(dtype, N - 1), np.zeros(N - 1, dtype)

    def tridiagonal():
        return np.diag(d) + np.diag(e, 1) + np.diag(e, -1)

    q, q_adjoint = a.copy(), np.eye(N, dtype=dtype)
    lapack.hetrd("upper", q, d, e, tau)
    lapack.unmtr("right", "upper", "adjoint", q, tau, q_adjoint)
    lapack.ungtr("upper", q, tau)
    assert_close(q @ tridiagonal() @ q_adjoint, a)

    reflectors, q = np.zeros_like(a), np.eye(N, dtype=dtype)
    lapack.hetrd_2stage("lower", a, d, e, reflectors, tau)
    lapack.unmtr_2stage("left", "none", reflectors, tau, q)
    assert_close(q @ tridiagonal() @ adjoint(q), a)
    lapack.hetrd_2stage("lower", 2 * a, d, e)
    assert_close(np.linalg.eigvalsh(tridiagonal()), np.linalg.eigvalsh(2 * a))


def test_blas(kind, rng, dtype):
    a, b, c = (general(rng, dtype, N, N) for _ in range(3))
    h, t, alpha = hermitian(rng, dtype, N), definite(rng, dtype, N), scalar(dtype)

    def result(routine, *arguments):
        arguments = [kind.put(x) if isinstance(x, np.ndarray) else x for x in arguments]
        routine(*arguments)
        return kind.get(arguments[-1])

    assert_close(
        result(lapack.gemm, "transpose", "adjoint", alpha, a, b, 3, c), alpha * a.T @ adjoint(b) + 3 * c
    )
    assert_close(
        result(lapack.hemm, "right", "upper", alpha, spoiled(h, False), b, 3, c), alpha * b @ h + 3 * c
    )
    assert_close(
        np.tril(result(lapack.herk, "lower", "adjoint", 2, a, 3, h)), np.tril(2 * adjoint(a) @ a + 3 * h)
    )
    p = alpha * a @ adjoint(b)
    assert_close(
        np.triu(result(lapack.her2k, "upper", "none", alpha, a, b, 3, h)), np.triu(p + adjoint(p) + 3 * h)
    )
    assert_close(
        result(lapack.trsm, "right", "lower", "transpose", "non_unit", alpha, t, b) @ np.tril(t).T, alpha * b
    )
    assert_close(
        result(lapack.trmm, "left", "upper", "none", "unit", alpha, a, b), alpha * (np.triu(a, 1) @ b + b)
    )


def test_entrywise_routines(rng, dtype):
    a, b = general(rng, dtype, 4, 6), np.zeros((4, 6), dtype, "F")
    lapack.copy(a, b, "upper")
    assert np.array_equal(b, np.triu(a))
    lapack.fill(scalar(dtype), 7, b)
    assert np.array_equal(b, np.where(np.eye(4, 6), 7, scalar(dtype)))

    h, tolerance = hermitian(rng, dtype, N), 30 * float(np.finfo(dtype).eps)
    for name, order in {"one": 1, "infinity": np.inf, "frobenius": "fro"}.items():
        assert lapack.norm(name, a) == pytest.approx(np.linalg.norm(a, order), tolerance)
        found = lapack.hermitian_norm(name, "lower", spoiled(h, True))
        assert found == pytest.approx(np.linalg.norm(h, order), tolerance)
    assert lapack.norm("max", a, "lower") == pytest.approx(np.abs(np.tril(a)).max(), tolerance)


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (ValueError, "'uplo' is 'L', but must be one of 'lower', 'upper'", lambda a: lapack.potrf("L", a)),
        (TypeError, "'a' is a list", lambda a: lapack.norm("one", [[1.0]])),
        (TypeError, r"'a\[0\]' is a list", lambda a: lapack.potrf("lower", [[1.0]])),
        (TypeError, "'a' has the type int64", lambda a: lapack.potrf("lower", a.astype(int))),
        (TypeError, "'a' has the type object", lambda a: lapack.potrf("lower", a.astype(object))),
        (
            TypeError,
            "'b' has the type float32, but must have float64",
            lambda a: lapack.copy(a, a.astype("f")),
        ),
        (TypeError, "'a' has the type float32", lambda a: lapack.posv_mixed("lower", a.astype("f"), a, a)),
        (TypeError, "'pivots' has the type int32", lambda a: lapack.getrf(a, np.zeros(4, np.int32))),
        (ValueError, "'pivots' has 3 entries", lambda a: lapack.getrf(a, np.zeros(3, np.int64))),
        (ValueError, "'pivots' has 0 at index 0", lambda a: lapack.getri(a, np.zeros(4, np.int64))),
        (ValueError, "'w' must have one dimension", lambda a: lapack.heevd("lower", a, np.zeros(8)[::2])),
        (ValueError, "'a' has 3 dimensions", lambda a: lapack.pocon("lower", a[None], 1)),
        (ValueError, "'a' is neither row-major", lambda a: lapack.potrf("lower", a[::2, ::2])),
        (
            ValueError,
            "'a' is .* byte-swapped",
            lambda a: lapack.potrf("lower", a.view(a.dtype.newbyteorder())),
        ),
        (ValueError, "'a' is read-only", lambda a: lapack.potrf("lower", np.broadcast_to(a, a.shape))),
        (ValueError, "'b' overlaps 'a'", lambda a: lapack.posv("lower", a, a)),
        (ValueError, "'tau' has 3 entries", lambda a: lapack.geqrf(a, np.zeros(3))),
        (ValueError, "'k'", lambda a: lapack.ungqr(5, a, np.zeros(5))),
        (ValueError, "'b'", lambda a: lapack.gels("none", a[:2], np.ones(2))),
        (ValueError, "'u'", lambda a: lapack.gesvd(a, np.zeros(4), np.zeros((3, 3)))),
        (ValueError, "'diagonal' is complex", lambda a: lapack.fill(0, 1j, a)),
        (
            ValueError,
            "'tau' must be given",
            lambda a: lapack.hetrd_2stage("lower", a, np.zeros(4), np.zeros(3), a),
        ),
        (
            ValueError,
            "'value_range' excludes",
            lambda a: lapack.heevd("lower", a, np.zeros(4), index_range=(0, 1), value_range=(0, 1)),
        ),
    ],
)
def test_misuse_names_the_argument_and_changes_nothing(error, text, call):
    a = 4 * np.eye(4)
    with pytest.raises(error, match=f"argument {text}") as caught:
        call(a)
    assert type(caught.value) is error
    assert np.array_equal(a, 4 * np.eye(4))


def test_none_is_only_for_what_is_optional():
    assert lapack.heevd("lower", np.eye(2), np.zeros(2), None, index_range=None) == 2
    with pytest.raises(TypeError, match="potrf"):
        lapack.potrf("lower", None)
