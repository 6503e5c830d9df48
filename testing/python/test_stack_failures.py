"""Errors and warnings of the functions in SciPy's style name the members of a stack."""

import pickle
import re
import warnings

import numpy as np
import pytest

import tegula
from support import general, stack_of
from tegula import lapack

ONES = [1.0, 1, 1]


def identities_but(entry):
    """The members (0, 2) and (1, 1) have this entry on their diagonals."""
    a = np.tile(np.eye(3), (2, 3, 1, 1))
    a[0, 2, 1, 1] = a[1, 1, 2, 2] = entry
    return a


FAILING = {
    "cholesky": (-1, tegula.cholesky),
    "cho_factor": (-1, tegula.cho_factor),
    "solve": (0, lambda a: tegula.solve(a, ONES)),
    "solve_pos": (-1, lambda a: tegula.solve(a, ONES, assume_a="pos")),
    "solve_triangular": (0, lambda a: tegula.solve(a, ONES, assume_a="lower triangular")),
    "solve_mixed": (0, lambda a: tegula.solve(a, ONES, mixed=True)),
    "solve_overflow": (1e-200, lambda a: tegula.solve(a, [1e200] * 3)),
    "cho_solve": (0, lambda a: tegula.cho_solve((a, True), ONES)),
    "lu_solve": (0, lambda a: tegula.lu_solve((a, [0, 1, 2]), ONES)),
    "inv": (0, tegula.inv),
    "inv_pos": (-1, lambda a: tegula.inv(a, assume_a="pos")),
    "lstsq": (0, lambda a: tegula.lstsq(a, ONES, lapack_driver="gels")),
    "lstsq_nan": (np.nan, lambda a: tegula.lstsq(a, ONES, check_finite=False)),
    "eigh_b": (-1, lambda b: tegula.eigh(np.eye(3).tolist(), b)),
    "eigh_nan": (np.nan, lambda a: tegula.eigh(a, check_finite=False)),
    "svd_nan": (np.nan, lambda a: tegula.svd(a, check_finite=False)),
    "svdvals_nan": (np.nan, lambda a: tegula.svdvals(a, check_finite=False)),
}


def error_of(function, a):
    with pytest.raises(tegula.LinAlgError) as caught:
        function(a)
    return pickle.loads(pickle.dumps(caught.value))


@pytest.mark.parametrize("name", FAILING)
def test_an_error_has_what_single_calls_raise(kind, name):
    entry, function = FAILING[name]
    a = identities_but(entry)
    error = error_of(function, kind.put(a))
    singles = {index: error_of(function, a[index]) for index in [(0, 2), (1, 1)]}
    assert error.failures == {index: (str(own), own.outcome, own.info) for index, own in singles.items()}
    first = singles[0, 2]
    assert (first.index, first.failures) == (None, {})
    assert (error.index, error.outcome, error.info) == ((0, 2), first.outcome, first.info)
    assert str(error) == f"matrix (0, 2) of the stack: {first}; 1 more failed"
    assert str(error_of(function, kind.put(a[0]))) == f"matrix 2 of the stack: {first}"


def test_a_matrix_that_serves_many_fails_once(kind):
    a, b = kind.put(identities_but(0)[0]), kind.put(np.ones((4, 1, 3, 2)))
    assert list(error_of(lambda a: tegula.solve(a, b), a).failures) == [(2,)]
    assert error_of(lambda a: tegula.solve(a, b), a[2]).index is None


def test_what_is_not_finite_is_located(kind):
    a = kind.put(identities_but(np.inf))
    for name, call in [
        ("a", lambda: tegula.qr(a)),
        ("a", lambda: tegula.eigh(a, [[np.eye(3).tolist()]])),
        ("b", lambda: tegula.solve(np.eye(3).tolist(), a)),
    ]:
        with pytest.raises(
            ValueError, match=rf"'{name}' holds NaN or infinity in matrix \(0, 2\) of the stack"
        ):
            call()


def test_nan_stays_in_its_member_if_it_is_not_checked(kind):
    x = kind.get(tegula.solve(kind.put(identities_but(np.nan)), ONES, check_finite=False))
    assert np.argwhere((x != 1).any(-1)).tolist() == [[0, 2], [1, 1]]


@pytest.mark.parametrize("structure", [None, "pos", "her", "upper triangular", "lower triangular"])
def test_one_warning_names_the_ill_conditioned_members(kind, structure):
    a = kind.put(identities_but(1e-20))
    with pytest.warns(tegula.LinAlgWarning, match=r"^matrix \(0, 2\) of .*1e-20.*1 more$") as caught:
        x, inverse = tegula.solve(a, ONES, assume_a=structure), tegula.inv(a, assume_a=structure)
    np.testing.assert_allclose(kind.get(x), kind.get(inverse).sum(-1), rtol=1e-15)
    assert [(own.filename, own.message.indices) for own in caught] == [(__file__, [(0, 2), (1, 1)])] * 2


def test_singular_factors_warn(kind):
    with pytest.warns(tegula.LinAlgWarning, match=r"^matrix \(0, 2\) of .*pivot 2.*1 more$") as caught:
        lu, _ = tegula.lu_factor(kind.put(identities_but(0)))
    assert [(own.filename, own.message.indices) for own in caught] == [(__file__, [(0, 2), (1, 1)])]
    assert np.array_equal(kind.get(lu), identities_but(0))


def warned(function, a):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(a)
    return [own.message for own in caught]


@pytest.mark.parametrize("structure", ["gen", "pos", "upper triangular", "lower triangular"])
@pytest.mark.parametrize("n", [2, 4, 30])
def test_the_screen_warns_of_the_members_that_single_calls_do(kind, rng, dtype, structure, n):
    limits = np.finfo(dtype)

    def member():
        """Its condition is 1 / eps, give or take a factor of 1000, and no pivot is lost to rounding."""
        a = general(rng, dtype, n, n) + 2 * n * np.eye(n)
        scales = np.ones(n)
        scales[rng.integers(n)] = np.sqrt(limits.eps * 10 ** rng.uniform(-3, 3))
        size = rng.choice([1, limits.max**0.7, limits.tiny**0.6])
        return ((a + a.conj().T) * np.outer(scales, scales) * size).astype(dtype)

    a = stack_of((40,), member)
    for function in (
        lambda a: tegula.solve(a, a[..., :1], assume_a=structure, overwrite_a=True),
        lambda a: tegula.inv(a, assume_a=structure),
    ):
        expected = [(k,) for k in range(len(a)) if warned(function, a[k].copy())]
        assert 0 < len(expected) < len(a)
        assert [own.indices for own in warned(function, kind.put(a))] == [expected]


def test_the_screen_spares_the_estimate_for_each_member(rng, dtype, monkeypatch):
    monkeypatch.setattr(lapack, "gecon", lambda *_: pytest.fail("one member was estimated"))
    a = general(rng, dtype, 200, 4, 4) + 8 * np.eye(4, dtype=dtype)
    a[::2, 0] *= 1e-20
    (warning,) = warned(lambda a: tegula.solve(a, a[0, 1]), a)
    assert warning.indices == [(k,) for k in range(0, 200, 2)]


STACK = np.tile(np.eye(3), (2, 1, 1))


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("'a' has the shape (2, 3, 2)", lambda: tegula.inv(STACK[..., :2])),
        ("'b' has the shape (2, 2, 3)", lambda: tegula.solve(STACK, STACK[:, :2])),
        ("give a stack of vectors as b[..., None]", lambda: tegula.solve(STACK, STACK[:, 0])),
        ("'b' has the leading dimensions (4,), which", lambda: tegula.lstsq(STACK, np.ones((4, 3, 1)))),
        ("'b' has the leading dimensions (4,), which", lambda: tegula.eigh(STACK, np.ones((4, 3, 3)))),
        ("'piv' has the leading dimensions (4,)", lambda: tegula.lu_solve((STACK, [[0, 1, 2]] * 4), ONES)),
        ("0 to 2, for matrix 1 of the stack", lambda: tegula.lu_solve((STACK, [[0, 1, 2], [0, 3, 2]]), ONES)),
        ("'lower' must be the same", lambda: tegula.cho_solve((STACK, np.array([True, False])), ONES)),
    ],
)
def test_misuse_is_explained(text, call):
    with pytest.raises(ValueError, match=re.escape(text)) as caught:
        call()
    assert type(caught.value) is ValueError
