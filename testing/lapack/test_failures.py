"""Callers ignore `info`. So a call that Tegula cannot finish gets LAPACK's own result, or else NaN."""

import pytest
from preloading import DROP_IN, PROBLEMS, PROGRAMS, run

FAILING = {"LD_PRELOAD": f"{DROP_IN} {PROGRAMS}/failing_memory.so", "TEGULA_TILE": "8", "TEGULA_VERBOSE": "0"}

SWEEP = """
import ctypes
from routines import calls, module

fail_allocation = ctypes.CDLL(None).fail_allocation

def failing(call, caller, number):
    "The operands afterwards, and how many allocations there were until then."
    left = []
    def around(go):
        fail_allocation(number)
        go()
        left.append(fail_allocation(0))
    return call.run(caller, around=around), number - left[0]

def sweep(call, caller, points=16):
    "The operands after failures from the first allocation to the last."
    call.run(caller)
    _, total = failing(call, caller, 10**9)
    return [failing(call, caller, number)[0] for number in sorted({1, 2, *range(total, 0, -total // points)})]
"""

LIMITED = """
import resource

def leave(mib):
    with open('/proc/self/statm') as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (mib << 20), resource.RLIM_INFINITY))

def fit(rows):
    a = np.random.default_rng(1).standard_normal((rows, 256))
    b = a.sum(axis=1)
    return lambda: near(np.linalg.lstsq(a, b, rcond=None)[0], np.ones(256))
"""


def test_each_routine_gives_lapacks_result_or_nan_wherever_memory_runs_out():
    code = """
        caller = module('caller_32')
        for call in calls(32):
            expected = call.reference(caller)
            results = sweep(call, caller)
            for found in results:
                (call.expect_right if found['info'] == 0 else call.expect_nan)(found, expected)
            spoilt = [found['info'] != 0 for found in results]
            assert not any(spoilt[:2]), call.name
            if call.routine in ('heevx', 'heevr', 'gesvd', 'gesdd', 'gesv_mixed', 'posv_mixed', 'trtri'):
                assert not any(spoilt), call.name  # they change no input
            elif call.routine in ('potrf', 'potrs', 'posv', 'getrf', 'gesv', 'geqrf', 'hegst', 'hegvd'):
                assert any(spoilt), call.name
    """
    first, *others = run(code, prelude=SWEEP, **FAILING)
    assert first.startswith("tegula: spotrf is left to the program's own LAPACK: out of memory on the host")
    assert all("failed, and its results are NaN: " in line for line in others)


def test_cholesky_survives_the_failure_of_any_one_allocation():
    code = """
        caller = module('caller_32')
        call = calls(32, 'd')[0]
        expected = call.reference(caller)
        for found in sweep(call, caller, points=10**6):
            (call.expect_right if found['info'] == 0 else call.expect_nan)(found, expected)
    """
    lines = run(code, prelude=SWEEP, **FAILING)
    if "but 0 GPUs" in lines[0]:
        pytest.skip(lines[0])
    assert "dpotrf is left to the program's own LAPACK: out of memory" in lines[0]
    assert "dpotrf failed, and its results are NaN" in lines[-1]


def test_with_no_other_lapack_even_an_early_failure_gives_nan():
    code = """
        import math
        from ctypes import CDLL, byref, c_double, c_int
        a, one, info = c_double(9), byref(c_int(1)), c_int()
        program = CDLL(None)
        for number in 0, 0, 1:
            program.fail_allocation(number)
            program.dpotrf_(b'L', one, byref(a), one, byref(info))
        assert math.isnan(a.value) and info.value == -1002
    """
    (line,) = run(code, prelude="", **FAILING)
    assert line.startswith("tegula: dpotrf failed, and its results are NaN: out of memory on the host")


def test_lapacks_inner_calls_stay_its_own_after_a_failure():
    code = """
        caller = module('caller_32')
        (call,) = [call for call in calls(32, 'd') if call.routine == 'hegv']
        expected = call.reference(caller)
        for _ in range(2):  # the first calls also allocate to ask the dynamic loader, and can do without
            call.run(caller)
        call.expect_right(failing(call, caller, 1)[0], expected)
        call.run(caller)
    """
    lines = run(code, prelude=SWEEP, **FAILING | {"TEGULA_VERBOSE": "1"})
    assert [line.split()[1] for line in lines] == ["dhegvd", "dhegvd", "dsygv", "dhegvd"]


@pytest.mark.parametrize("mib", [40, 50, 60])
def test_lstsq_is_right_with_little_address_space_left(mib):
    code = f"""
        lstsq = fit(16384)
        lstsq()
        leave({mib})
        lstsq()
    """
    no_reserves = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}
    lines = run(
        code,
        prelude=PROBLEMS + LIMITED,
        TEGULA_THRESHOLD="256",
        TEGULA_GPUS="0",
        TEGULA_CPUS="1",
        **no_reserves,
    )
    assert lines[0].startswith("tegula: dgelsd 16384 x 256")
    assert mib > 40 or any("dgelsd is left to the program's own LAPACK" in line for line in lines)


def test_tegula_is_not_loaded_into_the_last_of_the_address_space():
    code = """
        lstsq = fit(16384)
        leave(1500)
        lstsq()
        np.empty(1000 << 20, 'b')
    """
    (line,) = run(code, prelude=PROBLEMS + LIMITED, TEGULA_THRESHOLD="256")
    assert "dgelsd is left to the program's own LAPACK: the limit on memory" in line
