"""Which eigenvalues a call asks for."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from tegula._errors import member_name
from tegula._types import Shape


class Subset(TypedDict, total=False):
    index_range: tuple[int, int]
    value_range: tuple[float, float]


def subset_of(n: int, by_index: Sequence[int] | None, by_value: Sequence[float] | None) -> Subset:
    if by_index is not None and by_value is not None:
        raise ValueError("argument 'subset_by_value' excludes 'subset_by_index'")
    try:
        if by_index is not None:
            first, last = map(int, by_index)
            if 0 <= first <= last < n:
                return {"index_range": (first, last + 1)}
        elif by_value is not None:
            low, high = map(float, by_value)
            if low < high:
                return {"value_range": (low, high)}
        else:
            return {}
    except (TypeError, ValueError, OverflowError):
        pass
    if by_index is not None:
        raise ValueError(f"argument 'subset_by_index' is {by_index!r}, not two indices i <= j below {n}")
    raise ValueError(f"argument 'subset_by_value' is {by_value!r}, not two numbers that ascend")


def members_within(values: Any, leading: Shape, low: float, high: float) -> tuple[Any, int]:
    """Return which of a NumPy array's eigenvalues lie in the interval, and how many that are in each row."""
    values = values.astype(float)
    is_inside = (low < values) & (values <= high)
    counts = is_inside.sum(-1).reshape(-1)
    count = int(counts[0]) if len(counts) else 0
    if (others := np.flatnonzero(counts != count)).size:
        first, other = (member_name(tuple(map(int, np.unravel_index(k, leading)))) for k in (0, others[0]))
        raise ValueError(
            f"argument 'subset_by_value' selects {count} eigenvalues of {first}, but {counts[others[0]]} of "
            f"{other}; one array cannot hold both, so use 'subset_by_index'"
        )
    return is_inside, count
