"""exit and fork while the drop-in looks for the program's LAPACK, or loads Tegula."""

import os
import subprocess
import sys

import pytest
from preloading import DROP_IN, PROGRAMS, run


def end_by(function, milliseconds, in_a_thread):
    call = f"ctypes.CDLL(None).{function}({1000 * milliseconds})"
    code = f"threading.Thread(target=lambda: {call}).start()" if in_a_thread else call
    environment = {key: value for key, value in os.environ.items() if key != "TEGULA_TILE"}
    environment["TEGULA_THRESHOLD"] = "1024"
    result = subprocess.run(
        [sys.executable, "-S", "-c", f"import ctypes, threading; {code}"],
        env=environment | {"LD_PRELOAD": f"{DROP_IN}:{PROGRAMS}/ending.so", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )
    assert (result.returncode, result.stderr) == (3, "constructed\n")


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_first_call_from_a_destructor_constructs_nothing_again(in_a_thread):
    end_by("solve_in_the_destructor", 0, in_a_thread)


@pytest.mark.parametrize("in_a_thread", [False, True])
@pytest.mark.parametrize("milliseconds", [10, 40, 70, 100, 150])
def test_exit_while_tegula_is_being_loaded_keeps_its_status(milliseconds, in_a_thread):
    end_by("exit_during_the_first_call", milliseconds, in_a_thread)


@pytest.mark.parametrize("milliseconds", [10, 40, 100])
def test_a_child_that_is_forked_while_tegula_is_being_loaded_solves(milliseconds):
    end_by("fork_during_the_first_call", milliseconds, False)


def test_a_child_that_is_forked_among_the_products_of_a_caller_that_links_no_blas_multiplies():
    code = f"""
        from ctypes import CDLL
        CDLL('{PROGRAMS}/caller_32.so')
        CDLL('{PROGRAMS}/forking.so').fork_among_products()
    """
    assert run(code, prelude="", OPENBLAS_NUM_THREADS="1") == []
