"""The package's exceptions and its warning. Misuse raises ValueError or TypeError instead."""

from typing import Literal

import numpy as np

Outcome = Literal[
    "not_positive_definite",
    "singular",
    "not_finite",
    "b_not_positive_definite",
    "too_many_eigenvalues",
    "rank_deficient",
]


class LinAlgError(np.linalg.LinAlgError):
    """The numbers do not allow a result. `outcome` says why, and `info` is LAPACK's, or 0 if it has none."""

    # The defaults let pickle rebuild an error from its message; it then restores the attributes.
    def __init__(self, message: str, outcome: Outcome | None = None, info: int = 0) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.info = info


class LinAlgWarning(RuntimeWarning):
    """The matrix is singular, or so nearly singular that the result may have no correct digit."""


class OutOfMemory(MemoryError):
    """The library could not get `bytes` bytes on the CUDA device `device`, or on the host if that is None."""

    def __init__(self, message: str, bytes: int = 0, device: int | None = None) -> None:
        super().__init__(message)
        self.bytes = bytes
        self.device = device


class DeviceError(RuntimeError):
    """CUDA reported a failure, or a GPU is needed and there is none."""
