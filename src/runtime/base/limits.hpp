// The limits that the process runs under, as batch systems and containers set them. StarPU, OpenBLAS and some
// OpenCL drivers abort or spin when they meet one, so the library looks before it calls them.
#pragma once

#include <pthread.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "tegula/errors.hpp"
#include "tegula/types.hpp"

namespace tegula::runtime {

/// The workers cannot be had. A call on host memory then runs in the calling thread.
class NoWorkers : public Error {
 public:
  using Error::Error;
};

/// The bytes that the process may still map, if its address space or its data is limited.
std::optional<Index> host_room();

/// The end of a message about memory: "; " and the tighter of those limits with what it leaves, or nothing.
std::string memory_limit_note();

/// For a message, after a thread could not be started.
std::string why_no_thread();

/// The address space that a thread takes: its stack, and the arena that glibc's malloc gives it.
Index thread_bytes();

/// Threads that are started before they are needed, so that a limit on them is met where that does no harm.
class SpareThreads {
 public:
  using Routine = void* (*)(void*);

  /// Starts as many of them as the limits allow.
  explicit SpareThreads(int wanted);
  SpareThreads(const SpareThreads&) = delete;
  SpareThreads& operator=(const SpareThreads&) = delete;
  ~SpareThreads() { keep(0); }

  int size() const { return static_cast<int>(spares_.size()); }
  /// Ends all but that many.
  void keep(int count);
  /// Has one of them run the routine. The caller must join it.
  pthread_t take(Routine routine, void* argument);

 private:
  using Work = std::pair<Routine, void*>;

  std::vector<std::pair<pthread_t, std::promise<Work>>> spares_;
};

}  // namespace tegula::runtime
