// Tegula itself, through its C interface. It is loaded only when a call needs it, and outside the global
// scope. So a preloaded process that solves nothing large loads no CUDA.
#pragma once

#include <tegula.h>

/// The function tegula_NAME, once it is loaded.
#define TEGULA(name) \
  reinterpret_cast<decltype(&tegula_##name)>(tegula::lapack::library::function("tegula_" #name))

namespace tegula::lapack::library {

/// By the environment, or by a program that links Tegula too.
bool has_tile_size();

/// Tegula's libraries, threads and buffers stay for good, so under a limit on the address space they might
/// take what the program needs later. Null if there is room for them, or once there has been.
const char* why_no_room();

/// Tries to load it, once. False if it is better left alone: when exit() has begun before that, and in a
/// child that has inherited it.
bool load(bool at_any_risk);
/// After that: why it has failed, or null.
const char* why_not_loaded();

void* function(const char* name);

/// If it is loaded, waits for its calls on GPUs, before exit() takes their drivers away.
void announce_exit();

/// What a failed call has left with Tegula or with malloc.
void release_memory();

}  // namespace tegula::lapack::library
