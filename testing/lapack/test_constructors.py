"""dlopen holds the loader's lock while a constructor waits for threads that call BLAS and LAPACK."""

import pytest
from preloading import DROP_IN, PROGRAMS, reported, run

PRELUDE = """
import ctypes, os, signal, time
from ctypes import CDLL, RTLD_GLOBAL
signal.alarm(60)

def is_loaded():
    with open('/proc/self/maps') as maps:
        return 'libtegula.so' in maps.read()
"""


@pytest.mark.parametrize("preloaded", ["", "caller_32.so"])
def test_first_calls_reach_the_library_that_is_linked_or_came_with_the_program(preloaded):
    code = f"""
        assert CDLL('{PROGRAMS}/constructing.so').solve_in_threads() == 6
        assert not is_loaded()
    """
    assert run(code, prelude=PRELUDE, LD_PRELOAD=f"{DROP_IN} {preloaded and f'{PROGRAMS}/{preloaded}'}") == []


def test_first_calls_reach_a_library_that_was_made_global():
    code = f"""
        CDLL('libopenblas.so.0', RTLD_GLOBAL)
        assert CDLL('{PROGRAMS}/constructing_alone.so').solve_in_threads() == 6
        assert not is_loaded()
    """
    assert run(code, prelude=PRELUDE) == []


def test_the_newest_version_of_an_indirect_function_is_found_in_an_old_hash_table():
    code = f"""
        CDLL('{PROGRAMS}/indirect.so', RTLD_GLOBAL)
        assert ctypes.c_int64.in_dll(CDLL('{PROGRAMS}/constructing_64.so'), 'info').value == 2
    """
    assert run(code, prelude=PRELUDE) == []


@pytest.mark.parametrize("has_started", [False, True])
def test_calls_for_tegula_are_passed_on_until_the_constructor_has_ended(has_started):
    code = f"""
        if {has_started}:
            import numpy as np
            np.linalg.inv(np.eye(40))
        assert is_loaded() == {has_started}
        threads = set(os.listdir('/proc/self/task'))
        library = CDLL('{PROGRAMS}/constructing.so')
        while set(os.listdir('/proc/self/task')) - threads:  # ours, which has waited for the loader
            time.sleep(0.01)
        assert library.solve_in_threads() == 6
    """
    rows = reported(run(code, PRELUDE, TEGULA_THRESHOLD="40", TEGULA_REPORT="1", OPENBLAS_NUM_THREADS="1"))
    assert {outcome: calls for (routine, outcome), (calls, _) in rows.items() if routine == "dposv"} == {
        "passed on: a library is being loaded": 3,
        "served: TEGULA_THRESHOLD": 3,
    }
