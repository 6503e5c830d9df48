"""lstsq."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, general


def full_rank(rng, dtype, m, n):
    """Well conditioned."""
    return general(rng, dtype, m, n) + 2 * max(m, n) * np.eye(m, n, dtype=dtype)


def refusal(text, a, **options):
    """Return the `info` with which A is refused for its rank."""
    with pytest.raises(tegula.LinAlgError, match=f"rank deficient: {text}.*svd") as caught:
        tegula.lstsq(a, a[:, 0], **options)
    assert caught.value.outcome == "rank_deficient"
    return caught.value.info


@pytest.mark.parametrize(("m", "n"), [(1, 1), (5, 1), (1, 5), (17, 17), (20, 7), (7, 20), (300, 270)])
@pytest.mark.parametrize("columns", [(), (3,)])
def test_all_results_agree_with_scipy(kind, rng, dtype, m, n, columns):
    a = full_rank(rng, dtype, m, n)
    # An X that is small beside the residual would be ill-conditioned.
    b = a @ np.ones((n, *columns), dtype) + max(m, n) * general(rng, dtype, m, *columns)
    x, residues, rank, s = tegula.lstsq(kind.put(a), kind.put(b))
    expected_x, expected_residues, expected_rank, expected_s = scipy.linalg.lstsq(a, b)
    assert_close(kind.get(x), expected_x)
    assert (type(rank), rank) == (int, expected_rank)
    assert_close(kind.get(s), expected_s)
    assert residues.shape == expected_residues.shape
    assert_close(kind.get(residues.reshape(-1)), expected_residues.real.reshape(-1))


@pytest.mark.parametrize("driver", ["gelsd", "gelss", "gelsy", "gels"])
def test_the_driver_says_which_results_there_are(rng, driver):
    a, b = full_rank(rng, "float64", 9, 4), general(rng, "float64", 9, 2)
    x, residues, rank, s = tegula.lstsq(a, b, lapack_driver=driver)
    expected = scipy.linalg.lstsq(a, b, lapack_driver=None if driver == "gels" else driver)
    assert_close(x, expected[0])
    assert_close(residues, expected[1])
    assert rank == 4
    if driver in ("gels", "gelsy"):
        assert s is None
    else:
        assert_close(s, expected[3])


@pytest.mark.parametrize("driver", [None, "gelsy", "gels"])
def test_rank_deficiency_names_the_column_or_row(kind, rng, dtype, driver):
    a = general(rng, dtype, 20, 7)
    a[:, 4] = 0
    assert refusal("column 5,", kind.put(a), lapack_driver=driver) == 5
    assert refusal("row 5,", kind.put(a.T), lapack_driver=driver) == 5
    assert refusal("column 1,", kind.put(0 * a), lapack_driver=driver) == 1


def test_dependence_that_rounding_hides(rng, dtype):
    a = general(rng, dtype, 20, 7)
    a[:, 4] = a[:, 1] / 3 + a[:, 2] / 7
    with pytest.raises(tegula.LinAlgError, match="rank deficient") as caught:
        tegula.lstsq(a, a[:, 0], lapack_driver="gels")
    assert caught.value.info in (2, 3, 5)


@pytest.mark.parametrize("driver", [None, "gelsy"])
def test_what_scipy_would_truncate_is_refused(kind, driver):
    a, b = np.diag([1, 1e-6, 0.1, 0])[:, :3], np.ones(4)
    assert scipy.linalg.lstsq(a, b, 2e-6, lapack_driver=driver)[2] == 2
    assert refusal("column 2,.* 1e-06 .*cond = 2e-06", kind.put(a), cond=2e-6, lapack_driver=driver) == 2
    assert refusal("row 2,", kind.put(a.T), cond=2e-6, lapack_driver=driver) == 2
    for cond in 5e-7, 0, -1, None:
        x, *_ = tegula.lstsq(kind.put(a), kind.put(b), cond, lapack_driver=driver)
        assert_close(kind.get(x), np.array([1, 1e6, 10]))


def test_cond_sees_what_the_diagonal_does_not():
    a = np.eye(20) - np.triu(np.ones((20, 20)), 1)
    assert scipy.linalg.lstsq(a, a[0], 1e-5)[2] == 19
    assert refusal("column", a, cond=1e-5) > 0


def test_columns_of_very_different_lengths(rng, dtype):
    a, b = full_rank(rng, dtype, 20, 7), general(rng, dtype, 20)
    scales = np.ones(7, dtype)
    scales[2] = np.finfo(dtype).eps ** 2
    for cond in None, -1:
        assert refusal("column 3,", a * scales, cond=cond) == 3
    for options in {"cond": 0}, {"lapack_driver": "gels"}:
        x, *_ = tegula.lstsq(a * scales, b, **options)
        assert_close(x * scales, scipy.linalg.lstsq(a, b)[0])


@pytest.mark.parametrize("shape", [(20, 7), (7, 20)])
def test_huge_and_tiny_matrices(rng, dtype, shape):
    a, b = full_rank(rng, dtype, *shape), general(rng, dtype, shape[0])
    expected_x, _, _, expected_s = scipy.linalg.lstsq(a, b)
    limits = np.finfo(dtype)
    for scale in limits.max * limits.eps, limits.tiny / limits.eps:
        x, _, _, s = tegula.lstsq(scale * a, b)
        assert_close(scale * x, expected_x)
        assert_close(s, scale * expected_s)


@pytest.mark.parametrize(("m", "n", "k"), [(0, 0, 2), (3, 0, 2), (0, 3, 2), (3, 2, 0), (2, 3, 0)])
def test_empty_matrices(kind, dtype, m, n, k):
    x, residues, rank, s = tegula.lstsq(kind.put(np.eye(m, n, dtype=dtype)), kind.put(np.ones((m, k), dtype)))
    assert_close(kind.get(x), np.zeros((n, k), dtype))
    assert kind.get(residues).tolist() == ([m] * k if n == 0 else [])
    assert rank == min(m, n)
    assert_close(kind.get(s), np.ones(rank, dtype).real)


def test_nan_and_overflow_are_never_a_success():
    for a, b in ([[1], [np.nan]], [1, 1]), ([[1], [0]], [1, np.inf]), ([[1e-200], [0]], [1e200, 0]):
        with pytest.raises(tegula.LinAlgError) as caught:
            tegula.lstsq(a, b, check_finite=False)
        assert caught.value.outcome == "not_finite"


@pytest.mark.parametrize("options", [{}, {"cond": 0}, {"lapack_driver": "gels"}])
def test_single_precision_fits_to_many_points(kind, options):
    powers = np.vander(np.linspace(0, 1, 100_000), 7, increasing=True)
    years = np.vander(np.linspace(2020, 2022, 20_000), 2, increasing=True)
    for a, x in (powers, np.ones(7)), (years, np.array([-2000.0, 1.0])):
        found, *_ = tegula.lstsq(
            kind.put(a.astype("float32")), kind.put((a @ x).astype("float32")), **options
        )
        np.testing.assert_allclose(kind.get(found), x, rtol=0.04)


@pytest.mark.parametrize("options", [{}, {"cond": 0}])
def test_an_intercept_beside_all_indicators_of_a_million_rows(options):
    a = np.ones((1_000_000, 4), "float32")
    a[:, 1:] = np.arange(len(a))[:, None] % 3 == np.arange(3)
    assert refusal("column 4,", a, **options) == 4
