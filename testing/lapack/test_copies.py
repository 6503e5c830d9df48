"""Long copies with a large stride, which threads share."""

import os

import pytest
from preloading import DROP_IN, PROGRAMS, reported, run

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")

PRELUDE = """
import ctypes, os, threading, time
import numpy as np

program = ctypes.CDLL(None)
prefixed = hasattr(ctypes.CDLL(np.linalg._umath_linalg.__file__), 'scipy_dcopy_64_')
name, integer = ('scipy_{}copy_64_', ctypes.c_int64) if prefixed else ('{}copy_', ctypes.c_int)

def copier(dtype, n, incx, incy):
    "It copies from one address to another, with little work in Python."
    routine = getattr(program, name.format('sdcz'['fdFD'.index(dtype)]))
    routine.argtypes = 5 * [ctypes.c_void_p]
    n, incx, incy = (ctypes.byref(integer(number)) for number in (n, incx, incy))
    return lambda x, y: routine(n, x, incx, y, incy)

def transpose(dtype='d', rows=8191, cols=1000, direction=1):
    "There and back, a column at a time."
    a = np.arange(rows * cols).astype(dtype).reshape(rows, cols)
    if a.dtype.kind == 'c':
        a.imag = -a.real
    b, c = np.zeros((cols, rows), dtype), np.zeros_like(a)
    x, y, z, size = a.ctypes.data, b.ctypes.data, c.ctypes.data, a.itemsize
    gather, scatter = copier(dtype, rows, direction * cols, 1), copier(dtype, rows, 1, direction * cols)
    for j in range(cols):
        gather(x + j * size, y + j * rows * size)
    for j in range(cols):
        scatter(y + j * rows * size, z + j * size)
    assert np.array_equal(b, a[::direction].T) and np.array_equal(c, a)
"""


def shared(code, **variables):
    """The routines that had copies shared."""
    defaults = {
        "LD_PRELOAD": f"{DROP_IN} {PROGRAMS}/gpu_file.so",
        "CUDA_VISIBLE_DEVICES": "-1",
        "OPENBLAS_NUM_THREADS": "2",
        "TEGULA_BLAS": "1",
        "TEGULA_REPORT": "1",
    }
    rows = reported(run(code, prelude=PRELUDE, **defaults | variables))
    return {routine for routine, outcome in rows if outcome == "served: shared among threads"}


@pytest.mark.parametrize("direction", [1, -1])
def test_each_precision_is_gathered_and_scattered(direction):
    code = f"for dtype in 'fdFD': transpose(dtype, direction={direction})"
    assert shared(code) == {"scopy", "dcopy", "ccopy", "zcopy"}


def test_numpy_transposes_through_them():
    code = """
        a = np.random.default_rng(1).standard_normal((40000, 64))
        assert np.allclose(np.linalg.svd(a, compute_uv=False)[::-1] ** 2, np.linalg.eigvalsh(a.T @ a))
    """
    assert shared(code) == {"dcopy"}


@pytest.mark.parametrize(
    "setting", ["CUDA_VISIBLE_DEVICES=", "TEGULA_BLAS=0", "OPENBLAS_NUM_THREADS=1", "TEGULA_THRESHOLD=8192"]
)
def test_they_are_passed_on_where_threads_are_not_wanted(setting):
    assert shared("transpose()", **dict([setting.split("=")])) == set()


def test_vectors_that_overlap_are_passed_on():
    code = """
        a = np.arange(16.0 * 8192).reshape(-1, 16)
        copy, x = copier('d', len(a), 16, 16), a.ctypes.data
        for _ in range(2000):
            copy(x, x + 8)
        assert np.array_equal(a[:, 0], a[:, 1])
    """
    assert shared(code) == set()


def test_callers_in_several_threads_and_in_children_get_right_results_and_no_helper_stays():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        threads = set(os.listdir('/proc/self/task'))
        transpose()
        with ThreadPoolExecutor(3) as pool:
            results = [pool.submit(transpose, cols=300) for _ in range(9)]
            for _ in range(3):
                if os.fork() == 0:
                    transpose(cols=300)
                    os._exit(42)
                assert os.waitstatus_to_exitcode(os.wait()[1]) == 42
            for result in results:
                result.result()
        while set(os.listdir('/proc/self/task')) - threads:
            time.sleep(0.01)
    """
    assert shared(code) == {"dcopy"}


def test_with_no_other_blas_any_copy_is_served():
    code = """
        from ctypes import CDLL, byref, c_double, c_int
        for n, incx, incy, expected in (3, 0, 1, [1, 1, 1]), (2, 1, -2, [2, 0, 1]), (-1, 1, 1, [0, 0, 0]):
            x, y = (c_double * 3)(1, 2, 3), (c_double * 3)()
            CDLL(None).dcopy_(byref(c_int(n)), x, byref(c_int(incx)), y, byref(c_int(incy)))
            assert list(y) == expected
    """
    assert run(code, prelude="") == []
