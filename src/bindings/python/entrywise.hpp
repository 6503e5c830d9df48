// What the functions in SciPy's style need of a stack in host memory beside the routines. NumPy would take
// longer over it than the factorization does, if the members are tiny.
#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

/// Adds `clear_members` and `find_one_norms` to the extension.
void define_entrywise(nanobind::module_& core);

}  // namespace tegula::python
