// Tegula itself, through its C interface. It is loaded only when a call needs it, and outside the global
// scope. So a preloaded process that solves nothing large loads no CUDA.
#pragma once

#include <tegula.h>

#include <optional>

/// The function tegula_NAME, once it is loaded.
#define TEGULA(name) \
  reinterpret_cast<decltype(&tegula_##name)>(tegula::lapack::library::function("tegula_" #name))

namespace tegula::lapack::library {

/// Whether the program links Tegula too, and so may change its options at any time.
bool is_linked();

/// Whether a tile size is set, if it is linked.
std::optional<bool> has_tile_size();

/// Tegula's libraries, threads and buffers stay for good, so under a limit on the address space they might
/// take what the program needs later. Null if there is room for them, or once there has been.
const char* why_no_room();

/// Tries to load Tegula, once. Unless `at_any_risk`, it returns false where Tegula is better left alone: if
/// exit() has begun before the load, and in a child process that has inherited it.
bool load(bool at_any_risk);
/// After load(): why it has failed, or null.
const char* why_not_loaded();

void* function(const char* name);

struct GpuFlops {
  double in_single = 0;
  double in_double = 0;
};

/// Starts Tegula, and gives the rates of large products on its first CUDA device. They are 0 if it has none.
GpuFlops gpu_flops();

/// If it is loaded, waits for its calls on GPUs, before exit() takes their drivers away.
void announce_exit();

/// Frees the memory that a failed call has left with Tegula or with malloc.
void release_memory();

}  // namespace tegula::lapack::library
