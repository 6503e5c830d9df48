#include "src/bindings/lapack/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#pragma weak tegula_get_options

namespace tegula::lapack::library {
namespace {

struct Loaded {
  void* handle = dlopen(TEGULA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  std::string problem = handle == nullptr ? dlerror() : "";
};

const Loaded& loaded() {
  static const auto& instance = *new Loaded;  // the program's exit handlers may still call
  return instance;
}

}  // namespace

bool has_tile_size() {
  if (tegula_options options; tegula_get_options != nullptr && tegula_get_options(&options) == TEGULA_SUCCESS)
    return options.tile != -1;
  const char* const tile = std::getenv("TEGULA_TILE");
  return tile != nullptr && *tile != '\0';
}

const char* load() { return loaded().handle == nullptr ? loaded().problem.c_str() : nullptr; }

void* function(const char* name) { return dlsym(loaded().handle, name); }

}  // namespace tegula::lapack::library
