"""svd and svdvals."""

import numpy as np
import pytest
import scipy.linalg

import tegula
from support import assert_close, assert_orthonormal, awkward, general


def assert_decomposition(a, u, s, vh):
    assert_close(s, scipy.linalg.svdvals(a))
    assert (np.diff(s, append=0) <= 0).all()
    assert_close(u[:, : len(s)] * s @ vh[: len(s)], a)
    assert_orthonormal(u)
    assert_orthonormal(vh.T)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (5, 1), (1, 5), (17, 17), (20, 7), (7, 20), (300, 270)])
def test_full_and_thin_decompositions(kind, rng, dtype, m, n):
    a, k = general(rng, dtype, m, n), min(m, n)
    given = kind.put(a)
    for options, shapes in ({}, ((m, m), (n, n))), ({"full_matrices": False}, ((m, k), (k, n))):
        u, s, vh = map(kind.get, tegula.svd(given, **options))
        assert (u.shape, vh.shape) == shapes
        assert_decomposition(a, u, s, vh)
    assert_close(kind.get(tegula.svd(given, compute_uv=False, lapack_driver="gesvd")), s)


@pytest.mark.parametrize("shape", [(17, 17), (20, 7), (7, 20)])
def test_any_rank_and_scale(rng, dtype, shape):
    for a in awkward(rng, dtype, *shape).values():
        u, s, vh = tegula.svd(a)
        assert_decomposition(a, u, s, vh)
        assert_close(tegula.svdvals(a), s)


@pytest.mark.parametrize(("m", "n"), [(0, 0), (3, 0), (0, 3)])
def test_empty_matrices(kind, dtype, m, n):
    a = kind.put(np.empty((m, n), dtype))
    u, s, vh = map(kind.get, tegula.svd(a))
    assert_close(u, np.eye(m, dtype=dtype))
    assert_close(s, np.empty(0, dtype).real)
    assert_close(vh, np.eye(n, dtype=dtype))
    assert [x.shape for x in tegula.svd(a, False)] == [(m, 0), (0,), (0, n)]
    assert tegula.svdvals(a).shape == (0,)


@pytest.mark.parametrize("function", [tegula.svd, tegula.svdvals])
def test_nan_and_overflow_are_never_a_success(function):
    for a in [[1, np.nan], [0, 1]], [[1, 0], [np.inf, 1], [0, 0]], np.full((3, 3), 1e308):
        with pytest.raises(tegula.LinAlgError) as caught:
            function(a, check_finite=False)
        assert caught.value.outcome == "not_finite"
