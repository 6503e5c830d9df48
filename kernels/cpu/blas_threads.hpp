// As it loads, OpenBLAS starts a thread for each CPU that it may use, and each maps 128 MiB. One that finds
// no room tries for ever, so that the process can never exit, and one that cannot start ends the process.
#pragma once

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

namespace tegula::kernels {

/// Under a tight limit on memory or threads, a BLAS that loads while this lives sees fewer CPUs. It uses only
/// system calls, so it may come before any library's constructors.
class FewBlasThreads {
 public:
  FewBlasThreads() {
    if (sched_getaffinity(0, sizeof(before_), &before_) != 0) return;
    const rlim_t most = affordable();
    cpu_set_t fewer = before_;
    for (int cpu = CPU_SETSIZE - 1; static_cast<rlim_t>(CPU_COUNT(&fewer)) > most; --cpu)
      CPU_CLR(cpu, &fewer);
    is_narrowed_ = !CPU_EQUAL(&fewer, &before_) && sched_setaffinity(0, sizeof(fewer), &fewer) == 0;
  }
  FewBlasThreads(const FewBlasThreads&) = delete;
  FewBlasThreads& operator=(const FewBlasThreads&) = delete;
  ~FewBlasThreads() {
    if (is_narrowed_) sched_setaffinity(0, sizeof(before_), &before_);
  }

 private:
  static rlim_t limit_on(int resource) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
  }

  /// The threads get at most half of the memory that CUDA's libraries leave, which take over a gigabyte.
  static rlim_t affordable() {
    constexpr rlim_t libraries = 1280;
    constexpr rlim_t buffer_and_stack = 136;
    const rlim_t mebibytes = std::max(std::min(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)) >> 20, libraries);
    const rlim_t for_memory = (mebibytes - libraries) / 2 / buffer_and_stack;
    return std::max<rlim_t>(std::min(for_memory, limit_on(RLIMIT_NPROC) / 8), 1);
  }

  cpu_set_t before_{};
  bool is_narrowed_ = false;
};

}  // namespace tegula::kernels
