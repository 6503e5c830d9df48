"""Who gets a call when nothing forces it. No test here finds a GPU, even on a machine that has one."""

import re

from preloading import DROP_IN, PROGRAMS, reported, run

SEEMS_TO_HAVE_A_GPU = {
    "LD_PRELOAD": f"{DROP_IN} {PROGRAMS}/gpu_file.so",
    "CUDA_VISIBLE_DEVICES": "-1",
    "OPENBLAS_NUM_THREADS": "1",
    "TEGULA_REPORT": "1",
}

LOADED = """
import numpy as np

def is_loaded():
    with open('/proc/self/maps') as maps:
        return 'libtegula.so' in maps.read()

def solve(n):
    assert np.allclose(np.linalg.eigh(np.diag(np.arange(n, 0.0, -1)))[0], np.arange(1, n + 1))
"""


def outcomes(lines, routine):
    return {outcome: calls for (name, outcome), (calls, _) in reported(lines).items() if name == routine}


def test_without_a_gpu_tegula_is_not_even_loaded():
    code = "solve(1024); assert not is_loaded()"
    lines = run(code, prelude=LOADED, TEGULA_REPORT="1", CUDA_VISIBLE_DEVICES="")
    assert list(outcomes(lines, "dsyevd")) == ["passed on: no CUDA GPU"]


def test_tegula_starts_once_that_would_have_been_repaid_and_then_finds_that_there_is_no_gpu():
    code = """
        solve(1024)
        assert not is_loaded()
        for _ in range(7):
            solve(1024)
        assert is_loaded()
    """
    found = outcomes(run(code, prelude=LOADED, **SEEMS_TO_HAVE_A_GPU), "dsyevd")
    assert found["passed on: Tegula's start is not yet repaid"] == 3
    assert not any(outcome.startswith("served") for outcome in found)
    assert "passed on: no CUDA GPU" in found


def test_the_threads_of_the_programs_blas_are_asked_for_at_each_call():
    code = """
        import ctypes
        a = np.ones((400, 400))
        for threads in 1, 4:
            ctypes.CDLL('libopenblas.so.0').openblas_set_num_threads(threads)
            assert np.all(a @ a.copy() == 400)
    """
    found = outcomes(run(code, prelude=LOADED, TEGULA_BLAS="1", **SEEMS_TO_HAVE_A_GPU), "cblas_dgemm")
    assert found == {
        "passed on: Tegula's start is not yet repaid": 1,
        "passed on: not expected to be faster": 1,
    }


def test_a_deterministic_call_does_not_wait_for_others_to_repay_the_start():
    code = "solve(512); assert is_loaded()"
    lines = run(code, prelude=LOADED, TEGULA_DETERMINISTIC="1", **SEEMS_TO_HAVE_A_GPU)
    assert "passed on: no CUDA GPU" in outcomes(lines, "dsyevd")


def test_an_illegal_option_is_named_and_the_result_stays_right():
    options = {"TEGULA_DETERMINISTIC": "1", "TEGULA_STREAMS": "many"}
    lines = run("solve(512)", prelude=LOADED, **options, **SEEMS_TO_HAVE_A_GPU)
    assert re.search("dsyevd is left to the program's own LAPACK: .*TEGULA_STREAMS", lines[0])
