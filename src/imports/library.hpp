// The libraries of CUDA and OpenCL are not linked, so that one build also starts on a machine without them.
// Each of their functions is a trampoline, which loads its library at the first call. If that fails, it
// returns a status, so code that wants to say why calls why_missing() first.
//
// The library, StarPU and the command each have a hidden copy of this folder.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <string>

#include "tegula/errors.hpp"

namespace tegula::imports {

struct Library {
  const char* file;          ///< its SONAME, or empty if it is linked after all
  const char* wheel_folder;  ///< where NVIDIA's wheel puts it under site-packages, or null
  const char* remedy;
  int (*failure)();  ///< stands in for a function that cannot be had
  /// If set, the library is not loaded without this one.
  const char* driver = nullptr;
  /// If set, it runs before the first call, perhaps in several threads. False if memory has run out.
  bool (*prepare)(void* handle) = nullptr;

  std::atomic<void*> handle = nullptr;
  std::atomic<bool> is_missing = false;  ///< whether the last attempt to load it failed
};

// trampolines.S knows them by these names.
extern Library cudart asm("tegula_import_cudart");
extern Library cublas asm("tegula_import_cublas");
extern Library cublas_lt asm("tegula_import_cublas_lt");
extern Library cusolver asm("tegula_import_cusolver");
extern Library opencl asm("tegula_import_opencl");
extern Library clblast asm("tegula_import_clblast");

/// If it fails, dlerror() may say why.
bool load(Library& library) noexcept;

/// Loads it. Empty if that succeeds.
inline std::string why_missing(Library& library) {
  if (load(library)) return {};
  const char* const error = dlerror();
  return (error != nullptr ? error : std::string(library.file) + " cannot be loaded") + " (" +
         library.remedy + ")";
}

inline void require(Library& library) {
  if (const std::string problem = why_missing(library); !problem.empty()) throw DeviceError(problem);
}

/// Whether CUDA was wanted, and only a library kept it from being used.
inline bool lacks_cuda_library() { return cudart.is_missing || cublas.is_missing || cublas_lt.is_missing; }

}  // namespace tegula::imports
