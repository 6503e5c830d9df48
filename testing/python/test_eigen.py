"""eigh and eigvalsh."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, assert_eigenpairs, definite, hermitian, spoiled


@pytest.mark.parametrize("n", [1, 17, 270])
@pytest.mark.parametrize("options", [{}, {"lower": False}])
def test_standard_problem(kind, rng, dtype, n, options):
    a = hermitian(rng, dtype, n)
    given = spoiled(a, lower=not options)
    expected = scipy.linalg.eigvalsh(given, **options)
    w, v = map(kind.get, tegula.eigh(kind.put(given), **options))
    assert_close(w, expected)
    assert_eigenpairs(a, w, v)
    assert_close(kind.get(tegula.eigvalsh(kind.put(given), **options)), expected)
    assert_close(kind.get(tegula.eigh(kind.put(given), eigvals_only=True, **options)), expected)


@pytest.mark.parametrize("pencil", [1, 2, 3])
@pytest.mark.parametrize("lower", [True, False])
def test_generalized_problem(kind, rng, dtype, pencil, lower):
    a, b = hermitian(rng, dtype, 17), definite(rng, dtype, 17)
    given = kind.put(spoiled(a, lower)), kind.put(spoiled(b, lower))
    expected = scipy.linalg.eigvalsh(a, b, type=pencil)
    w, v = map(kind.get, tegula.eigh(*given, type=pencil, lower=lower))
    assert_close(w, expected)
    assert_eigenpairs(a, w, v, b, pencil)
    assert_close(kind.get(tegula.eigvalsh(*given, type=pencil, lower=lower)), expected)


@pytest.mark.parametrize(
    "subset",
    [
        {"subset_by_index": [2, 5]},
        {"subset_by_index": (16, 16)},
        {"subset_by_value": (-np.inf, 0)},
        {"subset_by_value": [0.01, 4]},
    ],
)
@pytest.mark.parametrize("generalized", [False, True])
def test_subsets(kind, rng, dtype, subset, generalized):
    problem = [hermitian(rng, dtype, 17), definite(rng, dtype, 17)][: 1 + generalized]
    expected = scipy.linalg.eigvalsh(*problem, **subset)
    assert_close(kind.get(tegula.eigvalsh(*map(kind.put, problem), **subset)), expected)
    for overwrite in False, True:
        w, v = map(kind.get, tegula.eigh(*map(kind.put, problem), overwrite_a=overwrite, **subset))
        assert_close(w, expected)
        assert_eigenpairs(problem[0], w, v, *problem[1:])


def test_an_interval_has_its_upper_end_only():
    a = np.diag([1.0, 2, 3, 4])
    assert_close(tegula.eigvalsh(a, subset_by_value=np.array([1, 3])), np.array([2.0, 3]))
    w, v = tegula.eigh(a, subset_by_value=(4, 9), driver="evr")
    assert (w.shape, v.shape) == ((0,), (4, 0))


def test_b_must_be_positive_definite():
    with pytest.raises(tegula.LinAlgError, match="B is not positive definite") as caught:
        tegula.eigh(np.eye(3), np.diag([1, -1, 1]))
    assert (caught.value.outcome, caught.value.info) == ("b_not_positive_definite", 5)


def test_nan_is_never_a_success():
    with pytest.raises(tegula.LinAlgError, match="NaN"):
        tegula.eigh([[1, 0], [np.nan, 1]], check_finite=False)
    assert_close(tegula.eigvalsh([[1, np.nan], [0, 2]], check_finite=False), np.array([1.0, 2]))


def test_one_vector_may_replace_a_padded_matrix():
    padded = np.asfortranarray(np.diag([5.0, 3.0, 1.0]))
    w, v = tegula.eigh(padded[:2, :2], overwrite_a=True, subset_by_index=(0, 0))
    assert_close(w, np.array([3.0]))
    assert_close(v, np.array([[0.0], [1.0]]))
