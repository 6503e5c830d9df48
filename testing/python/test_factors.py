"""Cholesky and LU factors, and solutions from them."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, definite, general, shuffled, spoiled


@pytest.mark.parametrize("n", [1, 17, 300])
@pytest.mark.parametrize("options", [{}, {"lower": True}])
def test_cholesky_agrees_with_scipy(kind, rng, dtype, n, options):
    lower = bool(options)
    a, b = spoiled(definite(rng, dtype, n), lower), general(rng, dtype, n)
    factor = kind.get(tegula.cholesky(kind.put(a), **options))
    assert_close(factor, scipy.linalg.cholesky(a, **options))
    assert not (np.triu(factor, 1) if lower else np.tril(factor, -1)).any()

    found, expected = tegula.cho_factor(kind.put(a), **options), scipy.linalg.cho_factor(a, **options)
    assert found[1] is lower
    assert_close(kind.get(tegula.cho_solve(found, kind.put(b))), scipy.linalg.cho_solve(expected, b))
    assert_close(tegula.cho_solve(expected, b), scipy.linalg.cho_solve((kind.get(found[0]), lower), b))


def test_cholesky_names_the_minor_that_fails(kind):
    with pytest.raises(tegula.LinAlgError, match="order 3") as caught:
        tegula.cholesky(kind.put(np.diag([1.0, 2, -1, 4])))
    assert (caught.value.outcome, caught.value.info) == ("not_positive_definite", 3)


@pytest.mark.parametrize("shape", [(1, 1), (17, 17), (300, 300), (20, 7), (7, 20)])
def test_lu_factor_agrees_with_scipy(kind, rng, dtype, shape):
    rows, cols = shape
    a = shuffled(rng, dtype, rows)[:, :cols] if rows >= cols else general(rng, dtype, rows, cols)
    lu, piv = map(kind.get, tegula.lu_factor(kind.put(a)))
    expected_lu, expected_piv = scipy.linalg.lu_factor(a)
    assert_close(lu, expected_lu)
    assert piv.dtype == np.int32
    assert np.array_equal(piv, expected_piv)


@pytest.mark.parametrize("trans", [0, 1, 2])
def test_lu_solve_agrees_with_scipy(kind, rng, dtype, trans):
    a = shuffled(rng, dtype, 17)
    factors, expected = tegula.lu_factor(kind.put(a)), scipy.linalg.lu_factor(a)
    for b in general(rng, dtype, 17), general(rng, dtype, 17, 4):
        x = scipy.linalg.lu_solve(expected, b, trans)
        assert_close(kind.get(tegula.lu_solve(factors, kind.put(b), trans)), x)
        assert_close(tegula.lu_solve((expected[0], expected[1].tolist()), b, trans), x)
    assert np.array_equal(kind.get(factors[1]), expected[1])


def test_singular_factors_warn_and_solve_nothing(kind):
    a = np.array([[1.0, 2], [2, 4]])
    with pytest.warns(tegula.LinAlgWarning, match="pivot 2"):
        factors = tegula.lu_factor(kind.put(a))
    assert np.array_equal(kind.get(factors[0]), [[2, 4], [0.5, 0]])
    with pytest.raises(tegula.LinAlgError, match="singular"):
        tegula.lu_solve(factors, [1, 1])
