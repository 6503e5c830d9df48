"""Test matrices, and comparisons whose tolerance follows the precision."""

import subprocess
import sys

import numpy as np

DTYPES = ["float32", "float64", "complex64", "complex128"]


class Kind:
    """Moves NumPy's arrays to one library and device, and back."""

    def __init__(self, put, to_numpy, is_own):
        self.put = put
        self._to_numpy = to_numpy
        self._is_own = is_own

    def get(self, a):
        assert self._is_own(a)
        return self._to_numpy(a)


def general(rng, dtype, *shape):
    a = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        a = a + 1j * rng.standard_normal(shape)
    return a.astype(dtype)


def dominant(rng, dtype, n):
    """Well conditioned, and so is each structure that can be cut out of it."""
    a = general(rng, dtype, n, n)
    a[np.diag_indices(n)] += 2 * n
    return a


def shuffled(rng, dtype, n):
    """Well conditioned, with pivots that leave no doubt."""
    return dominant(rng, dtype, n)[rng.permutation(n)]


def hermitian(rng, dtype, n):
    a = general(rng, dtype, n, n)
    return a + a.conj().T


def definite(rng, dtype, n):
    a = dominant(rng, dtype, n)
    return a + a.conj().T


def of_rank(rng, dtype, m, n, rank):
    """Its singular values fall from 2 to 1, and are then zero."""
    u, v = (np.linalg.qr(general(rng, np.promote_types(dtype, "float64"), k, k))[0][:, :rank] for k in (m, n))
    return (u * np.linspace(2, 1, rank) @ v.conj().T).astype(dtype)


def stack_of(leading, make):
    """A stack with these leading dimensions, each of whose members is a new make()."""
    members = np.stack([make() for _ in np.ndindex(leading)])
    return members.reshape(leading + members.shape[1:])


def awkward(rng, dtype, m, n):
    """By name, matrices of low rank or bad scale."""
    a, limits = general(rng, dtype, m, n), np.finfo(dtype)
    matrices = {
        "zero": np.zeros((m, n)),
        "ones": np.ones((m, n)),
        "rank_three": a[:, :3] @ a[:3],
        "graded_columns": a * np.geomspace(1, limits.eps**2, n),
        "graded_rows": a * np.geomspace(limits.eps**2, 1, m)[:, None],
        "huge": a * (limits.max / 1024),
        "tiny": a * (limits.tiny / limits.eps),
    }
    return {name: matrix.astype(dtype) for name, matrix in matrices.items()}


def spoiled(a, lower):
    """The named triangle of `a`, with other numbers in the rest."""
    return (np.tril(a) + np.triu(a + 7, 1) if lower else np.triu(a) + np.tril(a + 7, -1)).astype(a.dtype)


def assert_close(found, expected):
    """The same shape and type, and entries that differ by at most 30 n eps of the largest."""
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    bound = 30 * max(expected.shape) * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    assert np.abs(found - expected).max(initial=0) <= bound


def assert_eigenpairs(a, w, v, b=None, pencil=1):
    identity = np.eye(len(a), dtype=a.dtype)
    b = identity if b is None else b
    left, right = {1: (a, b), 2: (a @ b, identity), 3: (b @ a, identity)}[pencil]
    assert_close(right @ v * w, left @ v)
    assert_close(v @ (v.conj().T @ (np.linalg.inv(b) if pencil == 3 else b) @ v), v)
    assert np.linalg.matrix_rank(v) == len(w)


def assert_orthonormal(q):
    """The columns are, to 30 m eps."""
    identity = np.eye(q.shape[1], dtype=q.dtype)
    assert np.abs(q.conj().T @ q - identity).max(initial=0) <= 30 * len(q) * np.finfo(q.dtype).eps


def run_python(program, status=0):
    """Return what the program prints in a new process, which must end with that status and no complaint."""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (status, "")
    return done.stdout
