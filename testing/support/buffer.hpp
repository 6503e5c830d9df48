// Memory of each kind, allocated and copied without the library under test.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "tegula/matrix.hpp"
#include "tegula/runtime.hpp"

namespace tegula::test {

/// The CUDA devices that run tasks. The first call starts the runtime.
const std::vector<int>& gpus();

/// Pageable memory, and pinned and device memory where there is a GPU.
std::vector<Memory> memory_kinds();

const char* name_of(Memory memory);

/// Throws if a call of the CUDA runtime has failed.
void check_cuda(int status);

/// Copies between any two kinds of memory.
void copy_bytes(void* to, const void* from, std::size_t bytes, Memory memory);

/// An allocation of the exact size, so that the sanitizers see an access beyond it.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::size_t bytes, Memory memory, int device = 0);

  std::byte* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  void write(const void* from) const { copy_bytes(data(), from, size_, memory_); }
  std::vector<std::byte> read() const;

 private:
  std::shared_ptr<std::byte> data_;
  std::size_t size_ = 0;
  Memory memory_ = Memory::pageable;
};

}  // namespace tegula::test

/// Skips a test that needs a GPU where there is none.
#define TEGULA_REQUIRE_GPU()          \
  if (::tegula::test::gpus().empty()) \
  GTEST_SKIP() << "needs a CUDA device: " << ::tegula::machine().why_no_gpu
