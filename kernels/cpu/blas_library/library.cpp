#include "kernels/cpu/blas_library/library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include "kernels/cpu/blas_threads.hpp"
#include "tegula/errors.hpp"

namespace tegula::kernels {
namespace {

bool program_has(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol) != nullptr; }

/// These three call their own inner functions through the global scope, so a second build would run the
/// program's, on other tables and integers. RTLD_DEEPBIND prevents that. It is not used otherwise, since it
/// also hides a program's own malloc from the libraries that it loads, and the sanitizers abort on it.
int binding() {
  const bool has_twin =
      program_has("openblas_get_config") || program_has("bli_init") || program_has("flexiblas_get_version");
  return has_twin && !program_has("__sanitizer_get_heap_size") ? RTLD_DEEPBIND : 0;
}

struct Module {
  /// By its path, as a sanitizer's dlopen does not search ours.
  Module() {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&binding), &own);
    const auto file = std::filesystem::path(own.dli_fname).parent_path() / TEGULA_BLAS_MODULE;
    const FewBlasThreads while_loading;
    handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | binding());
    if (handle == nullptr) problem = dlerror();
  }

  void* handle = nullptr;
  std::string problem;
};

const Module& module() {
  static const auto& instance = *new Module;  // the program's exit handlers may still call
  return instance;
}

/// As early as a linked BLAS: it counts the cores and starts its threads, which must not happen in a worker
/// or after a fork.
[[gnu::constructor]] void load() { module(); }

}  // namespace

void* find_in_blas(const char* name) {
  return module().handle != nullptr ? dlsym(module().handle, name) : nullptr;
}

void require_blas() {
  if (module().handle == nullptr) throw Error("the BLAS cannot be loaded: " + module().problem);
}

}  // namespace tegula::kernels
