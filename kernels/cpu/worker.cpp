#include "kernels/cpu/worker.hpp"

#include <cstdlib>
#include <cstring>

#include "tegula/errors.hpp"

namespace tegula::kernels {

std::shared_ptr<void> allocate_host(Index bytes, const char* purpose) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 64, std::max<Index>(bytes, 1)) != 0) throw OutOfMemory(bytes, {}, purpose);
  return {memory, [](void* block) { std::free(block); }};
}

void* allocate_scratch(Cpu& worker, Index bytes) {
  return worker.scratch_.emplace_back(allocate_host(bytes, "a task's scratch")).get();
}

Index scratch_mark(const Cpu& worker) { return std::ssize(worker.scratch_); }

void reuse_scratch(Cpu& worker, Index mark) { worker.scratch_.resize(mark); }

void fetch(Cpu& /*worker*/, const void* from, void* to, Index bytes) { std::memcpy(to, from, bytes); }

void copy_bytes(Cpu& /*worker*/, Tile<std::byte> from, Tile<std::byte> to) {
  for (Index j = 0; j < to.cols; ++j) std::memcpy(&to(0, j), &from(0, j), to.rows);
}

}  // namespace tegula::kernels
