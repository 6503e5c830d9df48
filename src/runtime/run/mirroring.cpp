#if TEGULA_WITH_CUDA
#include "src/runtime/run/mirroring.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cpu/worker.hpp"
#include "kernels/cuda/worker.hpp"
#include "src/runtime/device/memory_pool.hpp"

namespace tegula::runtime {

Mirroring::Mirroring(const std::deque<Task>& tasks) {
  std::map<const Storage*, bool> is_written;
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands) {
      if (operand.storage->array().device) continue;
      const Extent whole = operand.storage->array().extent;
      const bool is_set = operand.access == Access::write && !task.conditional &&
                          operand.region.rows == whole.rows && operand.region.cols == whole.cols;
      uploads_ = uploads_ || (!is_set && !operand.storage->is_workspace());
      is_written[operand.storage] |= operand.access != Access::read;
    }
  }
  for (const auto& [storage, written] : is_written) {
    if (storage->is_workspace()) {
      workspaces_.push_back(storage);
    } else {
      shared_.push_back({storage, std::exchange(shared_bytes_, shared_bytes_ + room_for(*storage)), written});
    }
  }
}

Index Mirroring::room_for(const Storage& storage) {
  const Tile<std::byte> bytes = storage.array().bytes();
  return MemoryPool::rounded(bytes.rows * bytes.cols);
}

void Mirroring::place_apart(const Storage* workspace, std::byte* place) { mirrors_[workspace] = place; }

Index Mirroring::bytes() const {
  Index total = shared_bytes_;
  for (const Storage* workspace : workspaces_)
    total += mirrors_.contains(workspace) ? 0 : room_for(*workspace);
  return total;
}

void Mirroring::fill(kernels::Cuda& lane, std::byte* block) {
  shared_on_gpu_ = block;
  for (const Shared& shared : shared_) mirrors_[shared.storage] = block + shared.offset;
  std::byte* next = block + shared_bytes_;
  for (const Storage* workspace : workspaces_) {
    if (mirrors_.try_emplace(workspace, next).second) next += room_for(*workspace);
  }
  if (!uploads_) return;

  kernels::Cpu core;
  for (const Shared& shared : shared_)
    kernels::copy_bytes(core, shared.storage->array().bytes(), on_host(shared));
  // Most often there is only `info`, and a copy from pageable memory is the slower way to clear it.
  if (std::ranges::all_of(shared_on_host_, [](std::byte own) { return own == std::byte{}; }))
    return kernels::fill_bytes(lane, block, 0, shared_bytes_);
  kernels::copy_bytes(lane, {shared_on_host_.data(), shared_bytes_, 1, shared_bytes_},
                      {block, shared_bytes_, 1, shared_bytes_});
}

void Mirroring::fetch_results(kernels::Cuda& lane) {
  shared_on_host_.resize(shared_bytes_);
  kernels::fetch(lane, shared_on_gpu_, shared_on_host_.data(), shared_bytes_);
  kernels::Cpu core;
  for (const Shared& shared : shared_) {
    if (shared.is_written) kernels::copy_bytes(core, on_host(shared), shared.storage->array().bytes());
  }
}

Tile<std::byte> Mirroring::on_host(const Shared& shared) {
  shared_on_host_.resize(shared_bytes_);
  const Tile<std::byte> bytes = shared.storage->array().bytes();
  return {shared_on_host_.data() + shared.offset, bytes.rows, bytes.cols, bytes.rows};
}

}  // namespace tegula::runtime
#endif
