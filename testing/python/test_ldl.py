"""ldl, solve for symmetric and Hermitian matrices, and the routines behind them."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, general, hermitian
from tegula import lapack


def indefinite(rng, dtype, n, is_hermitian):
    a = general(rng, dtype, n, n)
    return a + (a.conj() if is_hermitian else a).T


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("is_hermitian", [True, False])
@pytest.mark.parametrize("n", [1, 23])
def test_ldl_has_the_factors_of_scipy(kind, rng, dtype, lower, is_hermitian, n):
    a = indefinite(rng, dtype, n, is_hermitian)
    given = np.tril(a) if lower else np.triu(a)
    placed = kind.put(given)
    lu, d, perm = map(kind.get, tegula.ldl(placed, lower, is_hermitian))
    assert np.array_equal(kind.get(placed), given)
    assert_close(lu @ d @ (lu.conj() if is_hermitian else lu).T, a)
    expected = scipy.linalg.ldl(a, lower, is_hermitian)
    assert np.array_equal(perm, expected[2])
    assert np.array_equal(lu != 0, expected[0] != 0)
    assert np.array_equal(d != 0, expected[1] != 0)


@pytest.mark.parametrize("lower", [True, False])
def test_ldl_takes_large_matrices_and_stacks(rng, lower):
    for a in (indefinite(rng, "float64", 300, True), np.zeros((2, 1, 3, 3)), np.zeros((0, 0))):
        lu, d, perm = tegula.ldl(a, lower)
        assert perm.shape == a.shape[:-1]
        np.testing.assert_allclose(lu @ d @ lu.swapaxes(-2, -1), a, atol=1e-11)
    stack = np.stack([indefinite(rng, "complex128", 6, True) for _ in range(3)])
    for whole, alone in zip(tegula.ldl(stack, lower), tegula.ldl(stack[2], lower), strict=True):
        np.testing.assert_allclose(whole[2], alone, atol=1e-13)


def test_ldl_warns_at_the_caller_of_an_imaginary_diagonal():
    with pytest.warns(RuntimeWarning, match="imaginary") as warnings:
        _, d, _ = tegula.ldl(np.diag([1 + 1j, 2]))
    assert warnings[0].filename == __file__
    assert np.array_equal(d, np.diag([1, 2]))


def test_ldl_refuses_bad_input():
    for a in (np.ones((2, 3)), np.diag([1, np.nan])):
        with pytest.raises(ValueError, match="'A'"):
            tegula.ldl(a)


@pytest.mark.parametrize(("structure", "routine"), [("sym", "zsysv"), ("her", "zhesv")])
def test_solve_uses_these_factors(rng, configure, capfd, structure, routine):
    a, b = indefinite(rng, "complex128", 9, structure == "her"), general(rng, "complex128", 9)
    configure(verbose=True)
    assert_close(tegula.solve(a, b, assume_a=structure), scipy.linalg.solve(a, b))
    assert routine in capfd.readouterr().err
    with pytest.warns(tegula.LinAlgWarning, match="1e-20"):
        tegula.solve(np.diag([1, -1e-20]), [1, 1], assume_a=structure)


def test_the_routines_give_inertia_and_determinant(rng, dtype):
    a, pivots, sign = hermitian(rng, dtype, 12), np.zeros(12, np.int64), np.zeros(1, dtype)
    factors, x = a.copy(), a[:, 0].copy()
    lapack.hetrf("upper", factors, pivots)
    lapack.hetrs("upper", factors, pivots, x)
    assert_close(a @ x, a[:, 0])
    negative = int((np.linalg.eigvalsh(a) < 0).sum())
    assert lapack.hetrf_inertia("upper", factors, pivots) == (12 - negative, negative, 0)
    logarithm = lapack.hetrf_logdet("upper", factors, pivots, sign)
    assert sign[0] == (-1) ** negative
    assert logarithm == pytest.approx(np.linalg.slogdet(a)[1], abs=1e-3)
