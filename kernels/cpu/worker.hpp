// What a kernel has at hand on a CPU core.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// One is made for each task, and its scratch goes with it.
class Cpu {
  friend void* allocate_scratch(Cpu& worker, Index bytes);
  friend Index scratch_mark(const Cpu& worker);
  friend void reuse_scratch(Cpu& worker, Index mark);

  std::vector<std::shared_ptr<void>> scratch_;
};

/// Aligned host memory whose pages are not touched. Throws OutOfMemory, which gives `purpose`.
std::shared_ptr<void> allocate_host(Index bytes, const char* purpose);

}  // namespace tegula::kernels
