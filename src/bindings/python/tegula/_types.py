"""The types that the signatures share."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from numpy.typing import NDArray


class SupportsCuda(Protocol):
    """What a PyTorch tensor and a CuPy array have, and a NumPy array has not."""

    @property
    def __cuda_array_interface__(self) -> Any: ...


class SupportsJax(Protocol):
    def block_until_ready(self) -> Any: ...


Tensor = TypeVar("Tensor", bound=SupportsCuda | SupportsJax)
Host: TypeAlias = NDArray[Any]
Array: TypeAlias = Host | SupportsCuda
Arrays: TypeAlias = Array | Sequence[Array]
Index: TypeAlias = tuple[int, ...]  # of a member, in the leading dimensions of its stack
Shape: TypeAlias = tuple[int, ...]
