"""Runs Python code in a process under the drop-in.

The variable DROP_IN names that library, and PROGRAMS the folder of the modules that are built from programs/.
COMMAND names `tegula`, if it is built.
"""

import os
import subprocess
import sys
import textwrap

DROP_IN = os.environ["DROP_IN"]
PROGRAMS = os.environ["PROGRAMS"]
COMMAND = os.environ.get("COMMAND")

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

def rectangle(m, n, dtype):
    return problem(max(m, n), dtype)[:m, :n]

def is_product(a, left, right):
    near(left @ right, a)
    near(left.conj().T @ left, np.eye(left.shape[1]))

def is_svd(a, u, s, vh):
    is_product(a, u, np.eye(u.shape[1], len(s), dtype=s.dtype) * s @ vh[: len(s)])
    near(vh @ vh.conj().T, np.eye(len(vh)))

def is_least(a, x, b):
    ah, solve = a.conj().T, np.linalg.solve
    near(x, solve(ah @ a, ah @ b) if len(a) >= len(x) else ah @ solve(a @ ah, b))
"""


def run(code, prelude=PROBLEMS, **variables):
    """The lines on standard error. Unless asked for, products are not served, as they check the results."""
    environment = {key: value for key, value in os.environ.items() if key != "TEGULA_TILE"}
    environment |= {"LD_PRELOAD": DROP_IN, "TEGULA_VERBOSE": "1", "PYTHONPATH": os.path.dirname(__file__)}
    environment["TEGULA_BLAS"] = "0"
    command = [sys.executable, "-B", "-c", prelude + textwrap.dedent(code)]
    result = subprocess.run(
        command, env=environment | variables, capture_output=True, text=True, check=False, timeout=600
    )
    assert result.returncode == 0, result.stderr[-4000:]
    return result.stderr.splitlines()


def reported(lines):
    """Maps each routine and outcome of a report to its calls and its orders."""
    rows = [line.split(maxsplit=4) for line in lines if line.startswith("  ") and "outcome" not in line]
    return {(routine, outcome): (int(calls), orders) for routine, calls, orders, _, outcome in rows}


def served(code, **variables):
    return [line.split()[1] for line in run(code, **variables)]
