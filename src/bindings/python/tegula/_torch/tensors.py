"""What both of PyTorch's back ends do with tensors, apart from the primitives."""

import sys
from typing import Any

import numpy as np
import torch

from tegula import _core
from tegula._arguments import require_numbers, require_same_place
from tegula._conversion import through_numpy
from tegula._errors import DeviceError
from tegula._functional.backend import Backend
from tegula._libraries import NumPy, PyTorch, library_of

LIBRARY = PyTorch(torch)
FLOATING = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def takes_cuda() -> bool:
    return _core.has_cuda and not torch.version.hip  # ROCm's tensors pass for CUDA's


class Tensors(Backend):
    stacks_vectors = True

    def __init__(self) -> None:
        self.xp = torch  # older compilers cannot follow it as an attribute of the class

    def owns(self, value: object) -> bool:
        return isinstance(value, torch.Tensor)

    def adopt(self, name: str, value: Any, first_name: str, first: Any) -> Any:
        if isinstance(value, torch.Tensor):
            LIBRARY.require_usable(name, value)
            if value.is_cuda and not _core.has_cuda:
                raise DeviceError(f"argument '{name}' is on a GPU, but Tegula was built without CUDA")
            if value.device != first.device:
                require_same_place(name, LIBRARY.place(value), first_name, LIBRARY.place(first))
            return value
        if library := library_of(value):
            require_same_place(name, library.place(value), first_name, LIBRARY.place(first))
        if isinstance(value, getattr(sys.modules.get("jax"), "Array", ())):
            require_same_place(name, "a JAX array", first_name, LIBRARY.place(first))
        a = through_numpy(name, value)
        if torch.compiler.is_compiling():  # it knows no kinds, and refuses all but numbers itself
            return torch.as_tensor(a, device=first.device)
        require_numbers(name, value, NumPy(np).kind(a))
        return LIBRARY.from_numpy(a, first)

    def promoted(self, given: dict[str, Any], integers_are_double: bool = False) -> list[Any]:
        arrays = list(given.values())
        first = arrays[0]
        for a in arrays:
            is_ready = (
                isinstance(a, torch.Tensor)
                and (takes_cuda() if a.is_cuda else a.is_cpu)
                and a.layout == torch.strided
                and not a.is_nested
                and (
                    a.dtype in FLOATING if a is first else a.dtype == first.dtype and a.device == first.device
                )
            )
            if not is_ready:
                return super().promoted(given, integers_are_double)
        return arrays

    def kind(self, a: Any) -> str:
        return LIBRARY.kind(a)

    def cast(self, a: Any, dtype: str) -> Any:
        return a.to(getattr(torch, dtype))

    def full(self, shape: tuple[int, ...], value: int, dtype: str, beside: Any) -> Any:
        return torch.full(shape, value, dtype=getattr(torch, dtype), device=beside.device)

    def arange(self, n: int, beside: Any) -> Any:
        return torch.arange(n, device=beside.device)

    def take(self, a: Any, indices: Any, axis: int) -> Any:
        shape = list(a.shape)
        shape[axis] = indices.shape[axis]
        return a.gather(axis, indices.expand(shape))

    def product(self, a: Any, b: Any) -> Any:
        with torch.autocast(a.device.type, enabled=False):
            return a @ b

    def inspects(self) -> bool:
        return not (
            torch.compiler.is_compiling()
            or torch._C._are_functorch_transforms_active()
            or torch._C._len_torch_dispatch_stack()
        )

    def to_numpy(self, name: str, a: Any) -> Any:
        if not self.inspects():
            raise ValueError(
                f"argument '{name}' makes a size depend on values, which a compiled or transformed function "
                "cannot know" + ("; use 'subset_by_index'" if name == "subset_by_value" else "")
            )
        return a.detach().cpu().numpy()
