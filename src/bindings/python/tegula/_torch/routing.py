"""Our kernels in place of those under torch.linalg.

They replace ATen's at the bottom of the dispatcher, so autograd, vmap, the compiler, and names that were
imported earlier all lead to them. Each has its operator's arguments, and its results' layouts. It returns
None for a call that is PyTorch's to make: one that is unusual or wrong, or whose failure needs its words.
"""

import contextlib
import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any

import torch

from tegula import _core
from tegula._errors import DeviceError, OutOfMemory
from tegula._torch import tuning
from tegula._torch.decompositions import form_q, reflectors, singular_vectors
from tegula._torch.layouts import REAL_TYPES, column_major, column_major_copy, triangle_copy, vectors
from tegula._torch.opaque import opaque
from tegula._torch.queue import Queue, launches
from tegula._torch.systems import factored, least_squares
from tegula._torch.tensors import takes_cuda

aten = torch.ops.aten

installed: list[Any] = []
installing = threading.Lock()


def statuses(info: Any, check_errors: bool) -> Any:
    """Return them in PyTorch's type, or None if there is an error to raise."""
    return None if check_errors and info.any() else info.int()


def is_square(a: Any) -> bool:
    return bool(a.shape[-2] == a.shape[-1])


def sides_of(a: Any, b: Any) -> Any:
    """Return B as matrices, or None unless there is one of the right kind for each of A."""
    if b.dtype != a.dtype or b.device != a.device or b.numel() == 0:
        return None
    if b.shape == a.shape[:-1]:
        return b.unsqueeze(-1)
    return b if b.shape[:-1] == a.shape[:-1] else None


def cholesky(a: Any, *, upper: bool = False, check_errors: bool = False) -> Any:
    if not is_square(a):
        return None
    queue = Queue(a)
    factor, info = triangle_copy(a.mT, upper).transpose_(-2, -1), queue.new_info()
    queue.run(_core.potrf, info, "upper" if upper else "lower", factor)
    return None if (info := statuses(info, check_errors)) is None else (factor, info)


def lu_factor(a: Any, *, pivot: bool = True, check_errors: bool = False) -> Any:
    if not pivot:
        return None
    queue = Queue(a)
    factors, pivots = factored(queue, info := queue.new_info(), a, None)
    return None if (info := statuses(info, check_errors)) is None else (factors, pivots.int(), info)


@functools.cache
def solve_factors_the_transpose() -> bool:
    """Some versions do that to a real row-major matrix, and their derivatives rely on it."""
    a = torch.tensor([[2.0, 1.0], [0.0, 1.0]], dtype=torch.float64, device="cpu")
    return bool(aten._linalg_solve_ex.default(a, a)[1][0, 1] == 0)


def solve(a: Any, b: Any, *, left: bool = True, check_errors: bool = False) -> Any:
    if not left or not is_square(a) or (sides := sides_of(a, b)) is None:
        return None
    queue, transposes = Queue(a), solve_factors_the_transpose() and a.is_contiguous() and not a.is_complex()
    factors, pivots = factored(queue, info := queue.new_info(), a.mT if transposes else a, None)
    x = column_major_copy(sides)
    queue.run(_core.getrs, None, "transpose" if transposes else "none", factors, pivots, x)
    if (info := statuses(info, check_errors)) is None:
        return None
    if sides is not b:  # PyTorch lays a stack of vectors out as if they were the rows of matrices
        x = x.squeeze_(-1) if b.ndim == 1 else column_major_copy(x.squeeze_(-1))
    return x, factors, pivots.int(), info


def inv(a: Any, *, check_errors: bool = False) -> Any:
    if not is_square(a):
        return None
    queue = Queue(a)
    inverse, pivots = factored(queue, info := queue.new_info(), a, None)
    queue.run(_core.getri, None, inverse, pivots)
    # Programs that ignore `info` look for what is not finite, but getri leaves singular factors as they are.
    inverse.masked_fill_(info.bool()[..., None, None], torch.nan)
    return None if (info := statuses(info, check_errors)) is None else (inverse, info)


def qr(a: Any, mode: str = "reduced") -> Any:
    if mode not in ("reduced", "complete", "r"):
        return None
    queue, inner = Queue(a), a.shape[-2] if mode == "complete" else min(a.shape[-2:])
    factors, tau = reflectors(queue, a)
    r = triangle_copy(factors[..., :inner, :].mT, True).transpose_(-2, -1)
    return a.new_empty(0) if mode == "r" else form_q(queue, factors, tau, inner), r


def lstsq(a: Any, b: Any, rcond: float | None = None, *, driver: str | None = None) -> Any:
    if (driver or ("gels" if a.is_cuda else "gelsy")) != "gels" or (sides := sides_of(a, b)) is None:
        return None
    queue, (m, n), real = Queue(a), a.shape[-2:], REAL_TYPES[a.dtype]
    _, solution = least_squares(queue, info := queue.new_info(), a, sides, 0)
    if info.any():
        return None
    x = solution[..., :n, :] if sides is b else solution[..., :n, 0]
    squares = (
        torch.linalg.vector_norm(solution[..., n:, :], 2, -2).square_()
        if m > n
        else a.new_empty(0, dtype=real)
    )
    return x, squares, a.new_empty(0, dtype=torch.int64), a.new_empty(0, dtype=real)


def eigh(a: Any, UPLO: str = "L", compute_v: bool = True) -> Any:
    if not is_square(a) or UPLO not in ("L", "U", "l", "u"):
        return None
    queue, n = Queue(a), a.shape[-1]
    w, v = vectors(a, n, REAL_TYPES[a.dtype]), column_major(a, n, n) if compute_v else None
    queue.run(_core.heevd, info := queue.new_info(), "lower" if UPLO in "Ll" else "upper", a, w, v)
    return None if info.any() else (w, a.new_empty(0) if v is None else v)


def svd(a: Any, full_matrices: bool = False, compute_uv: bool = True, *, driver: str | None = None) -> Any:
    if driver is not None:
        return None
    queue, s = Queue(a), vectors(a, min(a.shape[-2:]), REAL_TYPES[a.dtype])
    u, vh = singular_vectors(a, full_matrices) if compute_uv else (None, None)
    if vh is not None and a.is_cuda and torch.backends.cuda.preferred_linalg_library().name != "Magma":
        vh = a.new_empty(vh.shape)  # cuSOLVER's is row-major
    queue.run(_core.gesvd, info := queue.new_info(), a, s, u, vh)
    if info.any():
        return None
    return (u, s, vh) if compute_uv else (a.new_empty(0), s, a.new_empty(0))


KERNELS: dict[str, Callable[..., Any]] = {
    "linalg_cholesky_ex": cholesky,
    "linalg_lu_factor_ex": lu_factor,
    "_linalg_solve_ex": solve,
    "linalg_inv_ex": inv,
    "linalg_qr": qr,
    "linalg_lstsq": lstsq,
    "_linalg_eigh": eigh,
    "_linalg_svd": svd,
}


def gains(name: str, a: Any) -> bool:
    if a.ndim < 2 or a.dtype not in REAL_TYPES:
        return False
    count, order = a.shape[:-2].numel(), min(a.shape[-2:])
    if not any(
        count >= least_count and order >= least_order for least_count, least_order in tuning.ROUTED[name]
    ):
        return False
    return not (a.is_cuda and torch.cuda.is_current_stream_capturing())


def replacement(name: str, kernel: Callable[..., Any]) -> Callable[..., Any]:
    # Each operator has a kernel for any device too, which calls its form with `out`. That stays PyTorch's.
    keys, op, ours = torch._C.DispatchKey, getattr(aten, name).default, launches(kernel)
    key = keys.CompositeExplicitAutograd if kernel is lstsq else keys.CompositeExplicitAutogradNonFunctional

    def routed(a: Any, *args: Any, **kwargs: Any) -> Any:
        results = None
        if gains(kernel.__name__, a):
            # PyTorch may need less memory, and else has its own error.
            with contextlib.suppress(OutOfMemory):
                results = ours(a, *args, **kwargs)
        return results or op._op_dk(key, a, *args, **kwargs)

    return opaque(routed)


def install(key: str) -> None:
    """`key` is the dispatcher's name for the device."""
    if key == "CUDA" and not takes_cuda():
        raise DeviceError(
            "tegula.torch.enable() needs a Tegula that is built with CUDA, and no ROCm in PyTorch"
        )
    with installing:
        if installed:
            return
        solve_factors_the_transpose()
        library = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            for name, kernel in KERNELS.items():
                library.impl(name, replacement(name, kernel), key)
        installed.append(library)


def remove() -> None:
    with installing:
        if installed:
            installed.pop()._destroy()
