"""The package's errors and warnings, from what a computation outside a trace has left on the device."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax.numpy as jnp
import numpy as np

from tegula._arguments import not_finite_error, not_finite_result
from tegula._errors import DeviceError, Failure, LinAlgError, OutOfMemory, stack_error, stack_warning
from tegula._jax.staging import staged
from tegula._types import Index
from tegula._warn import warn

Describe = Callable[[int], Failure]  # from a positive entry of `info`


def not_definite(column: int) -> Failure:
    message = f"the matrix is not positive definite: its leading minor of order {column} is not"
    return Failure(message, "not_positive_definite", column)


def singular(column: int) -> Failure:
    return Failure(f"the matrix is singular: pivot {column} is exactly zero", "singular", column)


def b_not_definite(n: int, column: int) -> Failure:
    message = f"B is not positive definite: its leading minor of order {column} is not"
    return Failure(message, "b_not_positive_definite", n + column)


def not_finite(column: int) -> Failure:
    message = f"the input holds NaN or infinity, or a result overflows, in row or column {column}"
    return Failure(message, "not_finite", column)


def members(mask: Any) -> list[Index]:
    """A single matrix has the index ()."""
    return [tuple(index) for index in np.argwhere(mask).tolist()]


def raise_failures(failures: dict[Index, Failure]) -> None:
    if failures:
        raise LinAlgError(*failures[()]) if () in failures else stack_error(failures)


def require_success(info: Any, describe: Describe) -> None:
    info = np.asarray(info)
    columns = {index: int(info[index]) for index in members(info != 0)}
    raise_failures({index: describe(k) if k > 0 else not_finite(-k) for index, k in columns.items()})


@staged
def is_finite(a: Any) -> Any:
    return jnp.isfinite(a).all((-2, -1))


def require_finite(**operands: Any) -> None:
    masks = {name: is_finite(a) for name, a in operands.items() if a is not None}
    for name, mask in masks.items():
        if culprits := members(~np.asarray(mask)):
            raise not_finite_error(name, culprits if mask.ndim else [])


def require_finite_result(x: Any, *cause: str) -> None:
    if culprits := members(~np.asarray(is_finite(x))):
        raise not_finite_result(culprits if x.ndim > 2 else [], *cause)


def warn_if_singular(info: Any) -> None:
    info = np.asarray(info)
    if culprits := members(info > 0):
        warn(stack_warning(singular(int(info[culprits[0]])).message, culprits if info.ndim else []))


def warn_if_ill_conditioned(rcond: Any) -> None:
    rcond = np.asarray(rcond)
    if culprits := members(rcond < np.finfo(rcond.dtype).eps):
        first = rcond[culprits[0]]
        message = (
            f"the matrix is ill-conditioned (rcond = {first:.3g}), so the result may have no correct digit"
        )
        warn(stack_warning(message, culprits if rcond.ndim else []))


@contextmanager
def own_errors() -> Iterator[None]:
    """Raise what a handler threw as our class. XLA passes on only its words, in a class that varies."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        found = re.search(r"(OutOfMemory|DeviceError|ValueError) in Tegula: (.*)", str(error))
        if not found:
            raise
        name, message = found.groups()
        if name != "OutOfMemory":
            raise (DeviceError if name == "DeviceError" else ValueError)(message) from None
        size, device = re.search(r"(\d+) bytes", message), re.search(r"device (\d+)", message)
        raise OutOfMemory(message, int(size[1]) if size else 0, int(device[1]) if device else None) from None
