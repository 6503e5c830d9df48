// Tegula itself, through its C interface. It is loaded only when a call needs it, and outside the global
// scope. So a preloaded process that solves nothing large loads no CUDA, and our BLAS never replaces that of
// a module which the program opens later.
#pragma once

#include <tegula.h>

/// The function tegula_NAME, once load() has succeeded.
#define TEGULA(name) \
  reinterpret_cast<decltype(&tegula_##name)>(tegula::lapack::library::function("tegula_" #name))

namespace tegula::lapack::library {

/// By the environment, or by a program that links Tegula too.
bool has_tile_size();

/// Why it cannot be loaded, or null.
const char* load();

void* function(const char* name);

}  // namespace tegula::lapack::library
