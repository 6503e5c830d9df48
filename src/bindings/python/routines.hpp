// The routines on views, which tegula.lapack exports.
#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

/// Adds every routine of routines.toml to the extension. The definition is generated.
void define_routines(nanobind::module_& core);

}  // namespace tegula::python
