"""The back end for JAX. The modules below import JAX, so they wait for one of its arrays."""

import sys
from collections.abc import Sequence

from tegula import _core
from tegula._functional.backend import Backend
from tegula._libraries import NumPy, library_of


def jax_backend_of(values: Sequence[object]) -> Backend | None:
    """NumPy's arrays follow JAX's, as in JAX's own functions. JAX's follow those of PyTorch and CuPy."""
    # A module may lack its class while another thread imports it.
    array = getattr(sys.modules.get("jax"), "Array", ())
    if not any(isinstance(value, array) for value in values):
        return None
    if not all(isinstance(library_of(value), NumPy | None) for value in values):
        return None
    if not hasattr(_core, "jax_handlers"):
        raise TypeError("an argument is a JAX array, but Tegula was built without jaxlib")
    from tegula._jax.eager import backend_for

    return backend_for(values)
