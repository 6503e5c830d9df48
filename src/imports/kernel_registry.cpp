#include "src/imports/kernel_registry.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace tegula::imports {
namespace {

/// One noted call. A file's calls come together, and the first gives the handle that the others take.
struct Note {
  void (*make)(const Note& note, void* cudart, void**& handle);
  Note* next = nullptr;
};

constinit Note* first = nullptr;
constinit Note** last = &first;
constinit bool is_complete = true;

/// Only static constructors come here, one at a time.
template <class Call>
void note(Call call) {
  struct Kept : Note {
    Call call;
  };
  const auto make = [](const Note& own, void* cudart, void**& handle) {
    static_cast<const Kept&>(own).call(cudart, handle);
  };
  void* const room = std::malloc(sizeof(Kept));
  is_complete = is_complete && room != nullptr;
  if (room == nullptr) return;
  *last = new (room) Kept{{make}, call};
  last = &(*last)->next;
}

template <class... Arguments>
void note_with_handle(const char* function, Arguments... arguments) {
  note([=](void* cudart, void**& handle) {
    reinterpret_cast<void (*)(void**, Arguments...)>(dlsym(cudart, function))(handle, arguments...);
  });
}

}  // namespace

bool register_kernels(void* cudart) {
  static constinit std::atomic<void*> runtime = nullptr;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!is_complete) return false;
  runtime = cudart;
  pthread_once(&once, [] {
    void** handle = nullptr;
    for (const Note* own = first; own != nullptr; own = own->next) own->make(*own, runtime, handle);
  });
  return true;
}

#if TEGULA_DEFERS_KERNELS
// NOLINTBEGIN(readability-identifier-naming): the names and arguments of CUDA's crt/host_runtime.h
extern "C" {

void** __cudaRegisterFatBinary(void* code) {
  note([=](void* cudart, void**& handle) {
    handle = reinterpret_cast<void** (*)(void*)>(dlsym(cudart, "__cudaRegisterFatBinary"))(code);
  });
  return nullptr;  // nvcc's code only hands it back to these functions
}

void __cudaRegisterFunction(void** /*handle*/, const char* on_host, char* on_device, const char* name,
                            int thread_limit, void* thread, void* block, void* block_size, void* grid_size,
                            int* warp_size) {
  note_with_handle(__func__, on_host, on_device, name, thread_limit, thread, block, block_size, grid_size,
                   warp_size);
}

void __cudaRegisterVar(void** /*handle*/, char* on_host, char* on_device, const char* name, int is_external,
                       std::size_t bytes, int is_constant, int is_global) {
  note_with_handle(__func__, on_host, on_device, name, is_external, bytes, is_constant, is_global);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) { note_with_handle(__func__); }

/// The kernels are never unloaded, so this comes only at exit, and after the runtime's own end.
void __cudaUnregisterFatBinary(void** /*handle*/) {}
}
// NOLINTEND(readability-identifier-naming)
#endif

}  // namespace tegula::imports
