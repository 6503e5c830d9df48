// The BLAS that Tegula was built with. The program may have another under the same names, even with wider
// integers, so ours is not linked: it belongs to a module, libtegula_blas, that is opened outside the global
// scope. Neither then takes the other's place.
#pragma once

namespace tegula::kernels {

/// A symbol of that BLAS or of a library that it needs, or null.
void* find_in_blas(const char* name);

/// Throws Error if that BLAS could not be loaded.
void require_blas();

}  // namespace tegula::kernels
