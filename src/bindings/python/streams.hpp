// Calls on an array library's stream, with workspaces from its allocator.
#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

/// Adds `View`, `on_stream` and `failure_of` to the extension.
void define_streams(nanobind::module_& core);

}  // namespace tegula::python
