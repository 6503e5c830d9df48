#include "src/bindings/lapack/library.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <string>

#include "src/bindings/lapack/loading.hpp"

extern "C" [[gnu::weak]] bool tegula_has_tile_size(bool* answer) noexcept;

namespace tegula::lapack::library {
namespace {

struct Loaded {
  void* handle = dlopen(TEGULA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  std::string problem = handle == nullptr ? dlerror() : "";
};

constinit std::atomic<pid_t> loader = 0;  ///< the process that has begun to load it
constinit std::atomic<bool> is_done = false;

const Loaded& loaded() {
  static const auto& instance = *new Loaded;  // the program's exit handlers may still call
  return instance;
}

/// CUDA's libraries take about a GiB. For each core, OpenBLAS takes a buffer of 128 MiB for a thread of its
/// own and one for a worker, and malloc 64 MiB.
std::size_t lasting_bytes() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  return (2048 + std::size_t{384} * CPU_COUNT(&cores)) << 20;
}

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool can_map(std::size_t bytes) {
  void* const block =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return block != MAP_FAILED && munmap(block, bytes) == 0;
}

}  // namespace

bool is_linked() { return tegula_has_tile_size != nullptr; }

std::optional<bool> has_tile_size() {
  if (bool answer = false; is_linked() && tegula_has_tile_size(&answer)) return answer;
  return {};
}

const char* why_no_room() {
  static std::atomic<bool> had_room = false;
  if (!had_room && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) && !can_map(lasting_bytes()))
    return "the limit on memory (ulimit -v or -d) leaves less than 2 GiB and 384 MiB for each core";
  had_room = true;
  return nullptr;
}

bool load(bool at_any_risk) {
  // A child would have no workers. And a fork that began during the load has not run Tegula's own handlers.
  if (loader != 0 && loader != getpid() && !at_any_risk) return false;
  if (is_done) return true;
  const Loading loading;
  if (!loading.is_safe() && !at_any_risk) return false;
  loader = getpid();
  static_cast<void>(loaded());
  return is_done = true;
}

const char* why_not_loaded() { return loaded().handle == nullptr ? loaded().problem.c_str() : nullptr; }

void* function(const char* name) { return dlsym(loaded().handle, name); }

GpuFlops gpu_flops() {
  GpuFlops rates;
  reinterpret_cast<void (*)(double*, double*)>(function("tegula_gpu_flops"))(&rates.in_single,
                                                                             &rates.in_double);
  return rates;
}

void announce_exit() {
  if (is_done && loader == getpid() && why_not_loaded() == nullptr)
    reinterpret_cast<void (*)()>(function("tegula_exit_begins"))();
}

void release_memory() {
  TEGULA(release_memory)();
  malloc_trim(0);
}

}  // namespace tegula::lapack::library
