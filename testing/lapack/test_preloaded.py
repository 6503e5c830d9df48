"""Unmodified programs under LD_PRELOAD. The variable DROP_IN names the library."""

import os
import re
import subprocess
import sys
import textwrap

DROP_IN = os.environ["DROP_IN"]

PROBLEMS = """
import numpy as np
from numpy.testing import assert_allclose

def problem(n, dtype):
    random = np.random.default_rng(1).standard_normal
    a = random((n, n)) + (1j * random((n, n)) if np.dtype(dtype).kind == "c" else 0)
    return ((a + a.conj().T) / np.sqrt(8 * n) + 3 * np.eye(n)).astype(dtype)

def near(found, expected):
    assert_allclose(found, expected, rtol=0, atol=30 * len(found) * np.finfo(found.dtype).eps)

def exercise(n, dtype):
    a = problem(n, dtype)
    near(a @ np.linalg.solve(a, a[:, :3].conj()), a[:, :3].conj())
    factor = np.linalg.cholesky(a)
    near(factor @ factor.conj().T, a)
    near(a @ np.linalg.inv(a), np.eye(n))
    w, v = np.linalg.eigh(a)
    near(v * w @ v.conj().T, a)
    near(v @ v.conj().T, np.eye(n))
"""


def run(code, prelude=PROBLEMS, **variables):
    """The lines on standard error."""
    environment = {key: value for key, value in os.environ.items() if key != "TEGULA_TILE"}
    environment.update(LD_PRELOAD=DROP_IN, TEGULA_VERBOSE="1", **variables)
    command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stderr.splitlines()


def served(code, **variables):
    return [line.split()[1] for line in run(code, **variables)]


def test_large_problems_are_served():
    assert served("exercise(1031, 'd')") == ["dgesv", "dpotrf", "dgesv", "dheevd"]


def test_a_tile_size_brings_small_problems_too():
    assert served("exercise(37, 'D')", TEGULA_TILE="8") == ["zgesv", "zpotrf", "zgesv", "zheevd"]


def test_small_problems_do_not_even_load_the_library():
    code = """
        exercise(100, 'd')
        exercise(100, 'D')
        with open('/proc/self/maps') as maps:
            assert 'libtegula.so' not in maps.read()
    """
    assert run(code) == []


def test_failures_reach_numpy():
    code = """
        for routine in np.linalg.inv, np.linalg.cholesky:
            np.testing.assert_raises(np.linalg.LinAlgError, routine, np.ones((20, 20)))
    """
    assert served(code, TEGULA_TILE="8") == ["dgesv", "dpotrf"]


def test_an_illegal_setting_is_named_once_and_the_results_stay_right():
    (line,) = run("exercise(20, 'd')", TEGULA_TILE="eight")
    assert re.search("dgesv is left to the program's own LAPACK: .*TEGULA_TILE", line)


def test_a_forked_child_gets_right_results():
    code = """
        import multiprocessing
        exercise(20, 'd')
        child = multiprocessing.get_context('fork').Process(target=exercise, args=(20, 'd'), daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
    """
    assert served(code, TEGULA_TILE="8")[:4] == ["dgesv", "dpotrf", "dgesv", "dheevd"]


def test_scipy_in_each_precision():
    code = """
        import scipy.linalg
        for dtype in 'fdFD':
            a = problem(37, dtype)
            w, v = scipy.linalg.eigh(a, subset_by_index=(2, 9))
            near(a @ v, v * w)
            near(scipy.linalg.eigvalsh(a, subset_by_value=(w[0] - 1e-3, w[-1] + 1e-3)), w)
            w, v = scipy.linalg.eigh(a.conj(), a)
            near(a.conj() @ v, a @ v * w)
            near(a @ scipy.linalg.inv(a), np.eye(37))
    """
    expected = [p + routine for p in "sdcz" for routine in ("heevd", "heevd", "hegvd", "getrf", "getri")]
    assert served(code, TEGULA_TILE="8") == expected


def test_a_program_with_no_other_lapack_has_small_problems_served():
    code = """
        from ctypes import CDLL, byref, c_double, c_int
        a, one, info = c_double(9), byref(c_int(1)), c_int(-1)
        CDLL(None).dpotrf_(b'L', one, byref(a), one, byref(info))
        assert (a.value, info.value) == (3, 0)
        CDLL(None).dpotrf_(b'?', one, byref(a), one, byref(info))
        assert info.value == -1
    """
    assert served(code, prelude="") == ["dpotrf"]
