// Each adds a family of routines on views to the module. _core.pyi has their types.
#pragma once

#include <nanobind/nanobind.h>

namespace tegula::python {

void define_systems(nanobind::module_& m);
void define_qr(nanobind::module_& m);
void define_eigen(nanobind::module_& m);
void define_svd(nanobind::module_& m);
void define_blas(nanobind::module_& m);

}  // namespace tegula::python
