"""How an array lies in memory, and whether a MatrixView or a StackView can describe it."""

from typing import Any, NamedTuple

from tegula._libraries import Library, library_of


class Layout(NamedTuple):
    ld: int
    is_row_major: bool
    stride: int = 0  # from one member of a stack to the next


def matrix_layout(rows: int, cols: int, down: int, across: int) -> tuple[int, bool] | None:
    """Return the first two fields of a Layout, given the strides in entries of a matrix that is not empty."""
    # The stride along a dimension of one entry means nothing.
    if (rows == 1 or down == 1) and (cols == 1 or across >= rows):
        return rows if cols == 1 else across, False
    if (cols == 1 or across == 1) and down >= cols:
        return down, True
    return None


def layout_of(library: Library, a: Any, is_stack: bool = False) -> Layout | None:
    """Return None if no view fits. An array or a member of one dimension is a column."""
    rows, cols = (*a.shape[is_stack:], 1)[:2]
    strides = library.byte_strides(a)
    if not library.is_plain(a) or any(stride % a.itemsize for stride in strides):
        return None
    if 0 in a.shape:
        return Layout(max(rows, 1), False)
    down, across = (stride // a.itemsize for stride in (*strides[is_stack:], 0)[:2])
    found = matrix_layout(rows, cols, down, across)
    return found and Layout(*found, strides[0] // a.itemsize if is_stack else 0)


def members_are_apart(library: Library, stack: Any) -> bool:
    """Return whether no member reaches into the range of addresses of another."""
    step, *strides = library.byte_strides(stack)
    reach = sum((size - 1) * abs(stride) for size, stride in zip(stack.shape[1:], strides, strict=True))
    return bool(stack.shape[0] < 2 or abs(step) > reach)


def may_overlap(library: Library, a: Any, b: Any) -> bool:
    """Return whether the two arrays' ranges of addresses meet."""

    def bounds(x: Any) -> tuple[int, int]:
        reaches = [(size - 1) * stride for size, stride in zip(x.shape, library.byte_strides(x), strict=True)]
        first = library.address(x)
        return first + sum(r for r in reaches if r < 0), first + sum(r for r in reaches if r > 0) + x.itemsize

    (a_begin, a_end), (b_begin, b_end) = bounds(a), bounds(b)
    return a_begin < b_end and b_begin < a_end


def has_members(value: object) -> bool:
    """Return whether the array is more than a matrix. The extension asks this of a routine's first."""
    return getattr(value, "ndim", 0) > 2


def export(name: str, value: object, is_output: bool, is_stack: bool) -> tuple[object, int, bool, int]:
    """Return what DLPack takes, and its layout. The extension calls this for each array that it gets."""
    library = library_of(value)
    if library is None:
        raise TypeError(f"argument '{name}' is a {type(value).__name__}, not a NumPy, PyTorch or CuPy array")
    a = library.adopt(name, value)
    if library.kind(a) not in "biufc" or a.dtype in ("longdouble", "clongdouble"):
        raise TypeError(f"argument '{name}' has the type {a.dtype}, which no routine takes")
    if is_stack and a.ndim not in (2, 3):
        raise ValueError(f"argument '{name}' has {a.ndim} dimensions, but a stack has 3, or 2 for vectors")
    if not is_stack and a.ndim not in (1, 2):
        raise ValueError(f"argument '{name}' has {a.ndim} dimensions, but must have 1 or 2")
    if not library.is_plain(a):
        raise ValueError(f"argument '{name}' is unaligned, byte-swapped, or lazily conjugated or negated")
    layout = layout_of(library, a, is_stack)
    if layout is None:
        subject = "has members that are" if is_stack else "is"
        raise ValueError(f"argument '{name}' {subject} neither row-major nor column-major")
    if is_output and not library.is_writable(a):
        raise ValueError(f"argument '{name}' is read-only")
    return library.export(a, is_output), *layout
