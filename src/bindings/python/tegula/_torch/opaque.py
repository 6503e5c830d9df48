"""Kernels that the compiler does not look into."""

import sys
from collections.abc import Callable
from typing import Any

import torch


def opaque(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """After a graph break, it would else take a kernel's frames for more of the program."""
    hidden = torch._disable_dynamo(kernel)  # its first call imports the compiler, which takes seconds

    def call(*args: Any, **kwargs: Any) -> Any:
        return (hidden if "torch._dynamo" in sys.modules else kernel)(*args, **kwargs)

    return call
