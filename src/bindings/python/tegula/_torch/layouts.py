"""New tensors in the layouts that the routines want, and a tensor as the extension's View."""

from typing import Any

import torch

from tegula._core import View
from tegula._views import matrix_layout

TYPE_NAMES = {
    torch.float32: "float32",
    torch.float64: "float64",
    torch.complex64: "complex64",
    torch.complex128: "complex128",
    torch.int64: "int64",
}
REAL_TYPES = {
    torch.float32: torch.float32,
    torch.float64: torch.float64,
    torch.complex64: torch.float32,
    torch.complex128: torch.float64,
}


def column_major(beside: Any, rows: int, cols: int) -> Any:
    """Return an empty matrix for each of `beside`. It is no view, which autograd would not let change."""
    leading = beside.shape[:-2]
    strides = [1, torch.sym_max(rows, 1) if isinstance(rows, torch.SymInt) else rows or 1]
    step = strides[1] * (torch.sym_max(cols, 1) if isinstance(cols, torch.SymInt) else cols or 1)
    for size in reversed(leading):
        strides.insert(0, step)
        step = step * size
    return beside.new_empty_strided((*leading, rows, cols), strides)


def column_major_copy(a: Any) -> Any:
    return column_major(a, a.shape[-2], a.shape[-1]).copy_(a)


def row_major_copy(a: Any) -> Any:
    return a.clone(memory_format=torch.contiguous_format)


def triangle_copy(a: Any, lower: bool) -> Any:
    """It is row-major, with zeros in the other triangle."""
    return (a.tril() if lower else a.triu()).contiguous()


def vectors(beside: Any, size: int, dtype: Any) -> Any:
    """Return an empty vector for each matrix of `beside`."""
    return beside.new_empty((*beside.shape[:-2], size), dtype=dtype)


def view_of(a: Any, split: int, count: int | None) -> View | None:
    """The first `split` dimensions become one of `count` members. Return None if no View fits."""
    shape, strides = a.shape, a.stride()
    rows = shape[split]
    cols = shape[-1] if len(shape) > split + 1 else None
    if 0 in shape:
        return View(a.data_ptr(), TYPE_NAMES[a.dtype], count, rows, cols, rows or 1, False, 0)
    layout = matrix_layout(rows, cols or 1, strides[split], strides[-1])
    if layout is None or (cols is None and layout[1]) or a.is_conj() or a.is_neg():
        return None
    stride, members = 0, 1
    for axis in range(split - 1, -1, -1):
        if members == 1:
            stride = strides[axis]
        elif shape[axis] > 1 and strides[axis] != stride * members:
            return None
        members *= shape[axis]
    return View(a.data_ptr(), TYPE_NAMES[a.dtype], count, rows, cols, *layout, stride if members > 1 else 0)
