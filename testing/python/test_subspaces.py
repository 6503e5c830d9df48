"""pinv, pinvh, null_space, orth and polar."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, assert_orthonormal, of_rank, spoiled, stack_of

SIZES = [(1, 1, 1), (6, 6, 6), (6, 6, 3), (9, 4, 4), (9, 4, 2), (4, 9, 3), (3, 2, 0), (70, 50, 30)]


@pytest.mark.parametrize(("m", "n", "rank"), SIZES)
def test_pinv_and_the_subspaces(kind, rng, dtype, m, n, rank):
    a = of_rank(rng, dtype, m, n, rank)
    inverse, found = tegula.pinv(kind.put(a), return_rank=True)
    assert (type(found), found) == (int, rank)
    assert_close(kind.get(inverse), scipy.linalg.pinv(a))
    span, null = kind.get(tegula.orth(kind.put(a))), kind.get(tegula.null_space(kind.put(a)))
    assert (span.shape, null.shape) == ((m, rank), (n, n - rank))
    assert_orthonormal(span)
    assert_orthonormal(null)
    assert_close(span @ (span.conj().T @ a), a)
    assert_close(a - a @ null @ null.conj().T, a)


@pytest.mark.parametrize("lower", [True, False])
def test_pinvh_reads_one_triangle(kind, rng, dtype, lower):
    half = of_rank(rng, dtype, 7, 4, 4)
    a = half * np.array([1, -1, 1, -1], dtype) @ half.conj().T
    inverse, rank = tegula.pinvh(kind.put(spoiled(a, lower)), lower=lower, return_rank=True)
    assert rank == 4
    assert_close(kind.get(inverse), scipy.linalg.pinv(a))


@pytest.mark.parametrize("function", [tegula.pinv, tegula.pinvh])
def test_the_two_tolerances_add_up(function):
    a = np.diag([8, -4, 2, 1e-20])
    ranks = [
        function(a, atol=atol, rtol=rtol, return_rank=True)[1]
        for atol, rtol in [(None, None), (0, 0), (3, None), (None, 0.3), (3, 0.3)]
    ]
    assert ranks == [3, 4, 2, 2, 1]


@pytest.mark.parametrize(("m", "n", "rank"), SIZES)
def test_polar(kind, rng, dtype, m, n, rank):
    a = of_rank(rng, dtype, m, n, rank)
    for side in "right", "left":
        u, p = map(kind.get, tegula.polar(kind.put(a), side))
        assert_orthonormal(u if m >= n else u.T)
        assert np.array_equal(p, p.conj().T)
        assert_close(p, scipy.linalg.polar(a, side)[1])
        assert_close(u @ p if side == "right" else p @ u, a)


def test_stacks(kind, rng):
    ranks = iter([2, 2, 2, 3, 0, 1])
    a = stack_of((2, 3), lambda: of_rank(rng, "float64", 5, 3, next(ranks)))
    inverse, found = map(kind.get, tegula.pinv(kind.put(a), return_rank=True))
    assert found.tolist() == [[2, 2, 2], [3, 0, 1]]
    assert_close(inverse, np.linalg.pinv(a, 1e-10))
    u, p = map(kind.get, tegula.polar(kind.put(a)))
    assert_close(u @ p, a)
    assert tegula.orth(kind.put(a[0])).shape == (3, 5, 2)
    assert tegula.null_space(kind.put(a[0])).shape == (3, 3, 1)
    with pytest.raises(ValueError, match="ranks 0 and 3"):
        tegula.orth(kind.put(a))


@pytest.mark.parametrize(("m", "n"), [(0, 0), (3, 0), (0, 3)])
def test_empty_matrices(kind, m, n):
    a = kind.put(np.ones((m, n)))
    assert (tegula.pinv(a).shape, tegula.orth(a).shape) == ((n, m), (m, 0))
    assert tegula.pinvh(a[:0, :0]).shape == (0, 0)
    assert_close(kind.get(tegula.null_space(a)), np.eye(n))
    assert_close(kind.get(tegula.polar(a)[1]), np.zeros((n, n)))


def test_misuse():
    a = np.eye(2)
    for text, call in [
        ("'atol' is -1", lambda: tegula.pinv(a, atol=-1)),
        ("'rcond' is nan", lambda: tegula.orth(a, np.nan)),
        ("'side' is 'up'", lambda: tegula.polar(a, "up")),
        ("square", lambda: tegula.pinvh(a[:1])),
        ("holds NaN", lambda: tegula.pinv(a * np.nan)),
        ("must be a matrix", lambda: tegula.null_space(a[0])),
    ]:
        with pytest.raises(ValueError, match=text):
            call()


@pytest.mark.parametrize("function", [tegula.pinv, tegula.pinvh])
def test_a_pseudoinverse_that_overflows_is_no_success(function):
    with pytest.raises(tegula.LinAlgError, match="overflows"):
        function(1e-310 * np.eye(2))
