"""Dense linear algebra on a node's GPUs and cores, for NumPy, PyTorch, JAX and CuPy arrays.

The functions are named as in scipy.linalg, and return the kind of array that they are given. Each changes an
input only if `overwrite_a` or `overwrite_b` allows it, and refuses NaN and infinity unless `check_finite` is
off. tegula.lapack has the routines that work in place.

Any dimensions before a matrix's last two make it a stack, and broadcast. A `b` of one dimension is a vector,
and any other a matrix or a stack; but a tensor with the shape `a.shape[:-1]` holds vectors, as in PyTorch.
"""

from tegula import _core, lapack
from tegula import torch as torch  # not in __all__, where it would hide PyTorch
from tegula._core import release_memory, reset_statistics, shutdown, start
from tegula._determinants import det, lu, slogdet
from tegula._eigen import eigh, eigvalsh
from tegula._errors import DeviceError, Failure, LinAlgError, LinAlgWarning, OutOfMemory
from tegula._factors import cho_factor, cho_solve, cholesky, lu_factor, lu_solve
from tegula._ldl import ldl
from tegula._least_squares import lstsq
from tegula._qr import qr
from tegula._runtime import Device, Machine, Options, Statistics, configure, machine, options, statistics
from tegula._subspaces import null_space, orth, pinv, pinvh, polar
from tegula._svd import svd, svdvals
from tegula._systems import inv, solve
from tegula._triangular import solve_triangular

__version__ = _core.version()

__all__ = [
    "Device",
    "DeviceError",
    "Failure",
    "LinAlgError",
    "LinAlgWarning",
    "Machine",
    "Options",
    "OutOfMemory",
    "Statistics",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "configure",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lapack",
    "ldl",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "machine",
    "null_space",
    "options",
    "orth",
    "pinv",
    "pinvh",
    "polar",
    "qr",
    "release_memory",
    "reset_statistics",
    "shutdown",
    "slogdet",
    "solve",
    "solve_triangular",
    "start",
    "statistics",
    "svd",
    "svdvals",
]
