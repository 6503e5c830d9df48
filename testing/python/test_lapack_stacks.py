"""The routines of tegula.lapack do to each member of a stack what they do to one matrix."""

import pickle

import numpy as np
import pytest

import tegula
from support import assert_close, definite, general, hermitian, shuffled
from tegula import lapack


def pivots(n):
    return np.zeros(n, np.int64)


def real(dtype, n):
    return np.zeros(n, np.finfo(dtype).dtype)


def factored(routine, *arguments):
    routine(*arguments)
    return arguments


def cholesky_factor(rng, t, n):
    return factored(lapack.potrf, "upper", definite(rng, t, n))


def lu_factors(rng, t, n):
    return factored(lapack.getrf, shuffled(rng, t, n), pivots(n))


def tall(rng, t, n):
    return shuffled(rng, t, n + 2)[:, :n].copy()


# Each makes the arguments for one member of order n. The routine's name comes before any underscore.
ARGUMENTS = {
    "potrf": lambda r, t, n: ("lower", definite(r, t, n)),
    "potrs": lambda r, t, n: (*cholesky_factor(r, t, n), general(r, t, n, 2)),
    "posv": lambda r, t, n: ("upper", definite(r, t, n), general(r, t, n)),
    "potri": cholesky_factor,
    "getrf": lambda r, t, n: (tall(r, t, n), pivots(n)),
    "getrs": lambda r, t, n: ("adjoint", *lu_factors(r, t, n), general(r, t, n)),
    "gesv": lambda r, t, n: (shuffled(r, t, n), pivots(n), general(r, t, n, 3)),
    "getri": lu_factors,
    "trsm": lambda r, t, n: (
        "right",
        "lower",
        "transpose",
        "non_unit",
        2,
        definite(r, t, n),
        general(r, t, 2, n),
    ),
    "geqrf": lambda r, t, n: (tall(r, t, n), np.zeros(n, t)),
    "ungqr": lambda r, t, n: (2, *factored(lapack.geqrf, tall(r, t, n), np.zeros(n, t))),
    "gels": lambda r, t, n: ("none", shuffled(r, t, n), general(r, t, n, 2)),
    "gesvd": lambda r, t, n: (tall(r, t, n), real(t, n)),
    "heevd": lambda r, t, n: ("upper", hermitian(r, t, n), real(t, n)),
    "heevd_vectors": lambda r, t, n: ("lower", graded(r, t, n), real(t, n), np.zeros((n, n), t)),
    "hegvd": lambda r, t, n: ("abx", "lower", hermitian(r, t, n), definite(r, t, n), real(t, n)),
}


def graded(rng, t, n):
    """Hermitian, with eigenvalues so far apart that the vectors are well conditioned."""
    return hermitian(rng, t, n) / 8 + np.diag(2 * np.arange(n)).astype(t)


def assert_like_single_calls(name, members, gather, get=lambda a: a):
    routine = getattr(lapack, name.partition("_")[0])
    stacks = [gather(own) if isinstance(own[0], np.ndarray) else own[0] for own in zip(*members, strict=True)]
    routine(*stacks)
    for k, member in enumerate(members):
        routine(*member)
        for stack, expected in zip(stacks, member, strict=True):
            if isinstance(expected, np.ndarray) and expected.dtype == np.int64:
                assert np.array_equal(get(stack[k]), expected)
            elif isinstance(expected, np.ndarray):
                assert_close(get(stack[k]), expected)


def test_each_routine_on_stacks_is_tested():
    documented = {
        name for name in lapack.__all__ if name.islower() and "stack" in getattr(lapack, name).__doc__
    }
    assert documented == {name.partition("_")[0] for name in ARGUMENTS}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arrays_of_each_kind(kind, rng, dtype, name):
    members = [ARGUMENTS[name](rng, dtype, 5) for _ in range(3)]
    assert_like_single_calls(name, members, lambda own: kind.put(np.stack(own)), kind.get)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_lists_whose_sizes_differ(kind, rng, dtype, name):
    members = [ARGUMENTS[name](rng, dtype, n) for n in (4, 40, 2, 7)]
    assert_like_single_calls(name, members, lambda own: [kind.put(a) for a in own], kind.get)


LAYOUTS = {
    "columns": lambda own: np.stack([a.T for a in own]).swapaxes(1, -1),
    "backwards": lambda own: np.stack(own[::-1])[::-1],
    "padded": lambda own: np.pad(np.stack(own), 1)[(slice(1, -1),) * (own[0].ndim + 1)],
    "interleaved": lambda own: np.stack(own, -2).swapaxes(0, -2),
    "tuple_of_both_orders": lambda own: tuple(a.copy("CF"[k % 2]) for k, a in enumerate(own)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(rng, layout):
    for name, arguments in ARGUMENTS.items():
        assert_like_single_calls(name, [arguments(rng, "float64", 5) for _ in range(3)], LAYOUTS[layout])


@pytest.mark.parametrize("name", ARGUMENTS)
def test_no_members(kind, rng, name):
    routine, member = getattr(lapack, name.partition("_")[0]), ARGUMENTS[name](rng, "float64", 3)
    is_eigensolver = name.startswith("he")
    arrays = [kind.put(x[None][:0]) if isinstance(x, np.ndarray) else x for x in member]
    assert routine(*arrays) == (3 if is_eigensolver else None)
    assert routine(*([] if isinstance(x, np.ndarray) else x for x in member)) == (
        0 if is_eigensolver else None
    )


def test_one_input_serves_all_members(rng):
    a, b = definite(rng, "float64", 4), general(rng, "float64", 3, 4, 2)
    x = b.copy()
    lapack.potrs("lower", np.broadcast_to(np.linalg.cholesky(a), (3, 4, 4)), x)
    assert_close(a @ x, b)


def test_optional_outputs_and_options(rng):
    a = np.stack([hermitian(rng, "float64", 6) for _ in range(3)])
    w, z, s, vh = np.zeros((3, 2)), np.zeros((3, 6, 2)), np.zeros((3, 6)), np.zeros((3, 6, 6))
    assert lapack.heevd("lower", a, w, z, index_range=(1, 3)) == 2
    assert_close(w, np.linalg.eigvalsh(a)[:, 1:3])
    assert_close(a @ z, z * w[:, None])
    assert lapack.heevd("lower", [a[0, :2, :2], a[1]], [s[0], s[1]]) == 6
    lapack.gesvd(a, s, vh=vh)
    assert_close(vh.swapaxes(1, 2) * s[:, None] ** 2 @ vh, a @ a)


@pytest.mark.parametrize("gather", [np.stack, list])
def test_an_error_has_all_failures_and_the_others_are_done(rng, gather):
    a = np.stack([definite(rng, "float64", 4) for _ in range(5)])
    a[1, 2, 2], a[3, 0, 0] = -1, np.nan
    factors = gather(a.copy())
    with pytest.raises(
        tegula.LinAlgError, match=r"^matrix 1 of the stack: .*order 3.*; 1 more failed$"
    ) as caught:
        lapack.potrf("lower", factors)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.index, error.outcome, error.info) == ((1,), "not_positive_definite", 3)
    assert {index: failure.info for index, failure in error.failures.items()} == {(1,): 3, (3,): 1}
    for k in 0, 2, 4:
        assert_close(np.tril(factors[k]), np.linalg.cholesky(a[k]))


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (ValueError, "'a' has 4 dimensions", lambda a: lapack.potrf("lower", a[None])),
        (ValueError, "'a' has 3 dimensions", lambda a: lapack.norm("one", a)),
        (ValueError, "'b' has 3 dimensions", lambda a: lapack.potrs("lower", np.eye(4), a)),
        (ValueError, "'pivots' has 1 dimensions", lambda a: lapack.getrf(a, pivots(4))),
        (ValueError, "'a' has members that are neither", lambda a: lapack.potrf("lower", a[:, ::2, ::2])),
        (ValueError, r"'a\[1\]' has 3 dimensions", lambda a: lapack.potrf("lower", [a[0], a[1:]])),
        (TypeError, r"'a\[1\]' is None", lambda a: lapack.potrf("lower", [a[0], None])),
        (
            TypeError,
            r"'a\[1\]' has the type float32",
            lambda a: lapack.potrf("lower", [a[0], a[1].astype("f")]),
        ),
        (TypeError, "'a' has the type int64", lambda a: lapack.potrf("lower", a.astype(int))),
        (ValueError, "'a' is read-only", lambda a: lapack.potrf("lower", np.broadcast_to(a[0], a.shape))),
        (ValueError, "'w' must have two", lambda a: lapack.heevd("lower", a, np.zeros((4, 2)).T)),
        (ValueError, "'b'", lambda a: lapack.posv("lower", a, np.ones((3, 4)))),
    ],
)
def test_misuse_names_the_argument_and_changes_nothing(error, text, call):
    a = np.stack([4 * np.eye(4)] * 2)
    with pytest.raises(error, match=f"argument {text}") as caught:
        call(a)
    assert type(caught.value) is error
    assert (a == 4 * np.eye(4)).all()
