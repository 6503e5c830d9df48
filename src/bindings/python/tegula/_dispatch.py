"""The one place where a function in SciPy's style chooses its path.

Arrays that may carry derivatives, or be traced, go to the functional front end with their library's back end.
All others are worked on in place.
"""

import sys

from tegula._functional.backend import Backend
from tegula._jax import jax_backend_of


def backend_of(*values: object, in_place: bool = False) -> Backend | None:
    """`in_place` says that the caller has asked for something that only that path does, such as overwriting.

    A compiler traces this, so it must stay plain Python.
    """
    # A module may lack its class while another thread imports it.
    if (tensor := getattr(sys.modules.get("torch"), "Tensor", None)) is not None:
        for value in values:
            if isinstance(value, tensor):
                import tegula._torch

                return tegula._torch.backend_for(values, in_place)
    if "jax" in sys.modules:
        return jax_backend_of(values)
    return None
