"""Which arrays the back end takes, and its operations that are JAX's own."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tegula._arguments import require_numbers
from tegula._conversion import through_numpy
from tegula._functional.backend import Backend
from tegula._jax.staging import own_settings
from tegula._libraries import NumPy

KINDS = {"c": jnp.complexfloating, "f": jnp.floating, "i": jnp.integer, "b": jnp.bool_}


def is_traced(value: object) -> bool:
    return isinstance(value, jax.core.Tracer)


def require_known_platform(name: str, a: Any) -> None:
    """Under a trace the device is not known, and XLA says that it has no handler."""
    device = next(iter(a.devices()))
    if device.platform not in ("cpu", "cuda", "gpu") or "rocm" in device.client.platform_version.lower():
        raise ValueError(f"argument '{name}' is on the device {device}, not on the host or a CUDA device")


def replicated(a: Any) -> Any:
    """XLA gathers what a routine gets. Where the sharding is part of the type, the tangents must match."""
    sharding = jax.typeof(a).sharding
    if any(sharding.spec) and hasattr(jax.sharding, "reshard"):
        return jax.sharding.reshard(a, jax.NamedSharding(sharding.mesh, jax.sharding.PartitionSpec()))
    return a


class Arrays(Backend):
    xp = jnp

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with own_settings():
            return function(self, *arguments)

    def owns(self, value: object) -> bool:
        return isinstance(value, jax.Array)

    def adopt(self, name: str, value: Any, first_name: str, first: Any) -> Any:
        if not self.owns(value):
            a = NumPy(np).adopt(name, value) if isinstance(value, np.ndarray) else through_numpy(name, value)
            require_numbers(name, value, self.kind(a))
            return jnp.asarray(a.astype(a.dtype.newbyteorder("="), copy=False))
        require_numbers(name, value, self.kind(value))
        if is_traced(value):
            return replicated(value)
        require_known_platform(name, value)
        return value

    def kind(self, a: Any) -> str:
        return next((letter for letter, kind in KINDS.items() if jnp.issubdtype(a.dtype, kind)), "O")

    def cast(self, a: Any, dtype: str) -> Any:
        """Without x64, double precision becomes single, as everywhere in JAX."""
        wanted = jax.dtypes.canonicalize_dtype(dtype)
        return a if a.dtype == wanted and not a.weak_type else a.astype(wanted)

    def full(self, shape: tuple[int, ...], value: int, dtype: str, beside: Any) -> Any:
        zero = jnp.zeros_like(beside, jax.dtypes.canonicalize_dtype(dtype), shape=())
        return jnp.broadcast_to(zero + value, shape)

    def arange(self, n: int, beside: Any) -> Any:
        return jnp.arange(n)

    def take(self, a: Any, indices: Any, axis: int) -> Any:
        return jnp.take_along_axis(a, indices, axis)

    def to_numpy(self, name: str, a: Any) -> Any:
        try:
            return np.asarray(jax.lax.stop_gradient(a) if is_traced(a) else a)
        except jax.errors.TracerArrayConversionError:
            raise ValueError(
                f"argument '{name}' makes a size depend on the values, which are not known under jit or vmap"
            ) from None

    def permutation(self, piv: Any, rows: int) -> Any:
        return jax.lax.linalg.lu_pivots_to_permutation(piv.astype(jnp.int32), rows)
