// The routines as handlers for JAX's foreign function interface.
#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

void define_jax_handlers(nanobind::module_& m);

}  // namespace tegula::python
