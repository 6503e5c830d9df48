"""How the back end's functions are traced and compiled."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

import jax

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def own_settings() -> Iterator[None]:
    """By default JAX multiplies single-precision matrices on a GPU with only 11 bits. And a program may have
    forbidden its own code the promotions that ours relies on.
    """
    with (
        jax.default_matmul_precision("highest"),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
    ):
        yield


def staged(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile it once for each combination of shapes, types and flags. Only arrays are annotated as Any."""

    @functools.wraps(function)
    def traced(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with own_settings():
            return function(*args, **kwargs)

    parameters = inspect.signature(function).parameters
    flags = [name for name, parameter in parameters.items() if parameter.annotation is not Any]
    return cast("Callable[Arguments, Result]", jax.jit(traced, static_argnames=flags))
