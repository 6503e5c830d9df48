"""The package's exceptions and its warning. Misuse raises ValueError or TypeError instead."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from tegula._types import Index

Outcome = Literal[
    "not_positive_definite",
    "singular",
    "not_finite",
    "b_not_positive_definite",
    "too_many_eigenvalues",
    "rank_deficient",
]


class Failure(NamedTuple):
    """What the LinAlgError of one member of a stack would have said."""

    message: str
    outcome: Outcome | None
    info: int


class LinAlgError(np.linalg.LinAlgError):
    """The numbers do not allow a result. `outcome` says why, and `info` is LAPACK's, or 0 if it has none.

    For a stack these are of the first member that failed, whose `index` is a tuple. `failures` maps the index
    of each such member to its Failure. For one matrix `index` is None, and `failures` is empty.
    """

    # The defaults let pickle rebuild an error from its message; it then restores the attributes.
    def __init__(self, message: str, outcome: Outcome | None = None, info: int = 0) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.info = info
        self.index: Index | None = None
        self.failures: dict[Index, Failure] = {}


class LinAlgWarning(RuntimeWarning):
    """The matrix is singular, or so nearly singular that the result may have no correct digit.

    A stack gives one warning, whose `indices` are those of all such members.
    """

    indices: Sequence[Index] = ()


class OutOfMemory(MemoryError):
    """The library could not get `bytes` bytes on the CUDA device `device`, or on the host if that is None."""

    def __init__(self, message: str, bytes: int = 0, device: int | None = None) -> None:
        super().__init__(message)
        self.bytes = bytes
        self.device = device


class DeviceError(RuntimeError):
    """CUDA reported a failure, or a GPU is needed and there is none."""


def member_name(index: Index) -> str:
    return f"matrix {index[0] if len(index) == 1 else index} of the stack"


def stack_error(failures: Mapping[Index, tuple[str, Outcome | None, int]]) -> LinAlgError:
    """Return the error for these members, which are in order. The extension calls this too."""
    index, (message, outcome, info) = next(iter(failures.items()))
    others = f"; {len(failures) - 1} more failed" if len(failures) > 1 else ""
    error = LinAlgError(f"{member_name(index)}: {message}{others}", outcome, info)
    error.index, error.failures = index, {key: Failure(*fields) for key, fields in failures.items()}
    return error


def stack_warning(message: str, indices: Sequence[Index]) -> LinAlgWarning:
    """Return the warning about these members, or without any about one matrix. `message` is the first's."""
    if not indices:
        return LinAlgWarning(message)
    others = f"; likewise {len(indices) - 1} more" if len(indices) > 1 else ""
    warning = LinAlgWarning(f"{member_name(indices[0])}: {message}{others}")
    warning.indices = indices
    return warning
