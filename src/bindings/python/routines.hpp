#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

/// Adds every routine on views. _core.pyi has their types.
void define_routines(nanobind::module_& m);

}  // namespace tegula::python
