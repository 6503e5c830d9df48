#include "src/runtime/graph/storage.hpp"

#include <sys/mman.h>

#include <atomic>
#include <climits>
#include <cstring>

#include "kernels/cpu/worker.hpp"
#include "src/runtime/device/breakdown.hpp"
#include "src/runtime/graph/sparse_arrays.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

thread_local bool wants_sparse_arrays = false;

std::shared_ptr<void> allocate(Index bytes) {
  constexpr Index least_sparse_bytes = Index{1} << 20;
  constexpr const char* purpose = "a workspace";
  if (!wants_sparse_arrays || bytes < least_sparse_bytes) return kernels::allocate_host(bytes, purpose);
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory(bytes, {}, purpose);
  madvise(memory, bytes, MADV_NOHUGEPAGE);  // or each tile would bring its neighbours' pages with it
  return {memory, [bytes](void* block) { munmap(block, bytes); }};
}

}  // namespace

SparseArrays::SparseArrays(bool are_wanted) : before_(std::exchange(wants_sparse_arrays, are_wanted)) {}
SparseArrays::~SparseArrays() { wants_sparse_arrays = before_; }

Storage::Storage(Extent extent, Index entry_bytes, Keep keep)
    : owned_(allocate(extent.rows * extent.cols * entry_bytes)),
      array_{static_cast<std::byte*>(owned_.get()), extent, std::max<Index>(extent.rows, 1), entry_bytes, {}},
      keep_(keep) {
  if (keep == Keep::result) std::memset(array_.data, 0, extent.rows * extent.cols * entry_bytes);
}

Storage::~Storage() {
  try {
    detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): in a forked process, the parent detaches
  }
}

void Storage::set_tiling(const Tiling& tiling) {
  tiling_ = tiling;
  if (!array_.is_spread()) return;
  // The widest tile that divides a block, unless that is far too narrow.
  const Index wanted = std::min({tiling.tile.cols, tiling.step, array_.width});
  Index width = wanted;
  while (array_.width % width != 0) --width;
  if (2 * width < wanted) width = array_.width;
  tiling_.step = width;
  tiling_.tile = tiling_.task = {round_up(tiling.tile.rows, width), width};
}

int Storage::next_number() {
  static std::atomic<unsigned> count = 0;
  return static_cast<int>(count++ % INT_MAX);
}

Storage::Slot& Storage::slot(Index i, Index j) {
  const auto [found, is_new] = slots_.try_emplace({j, i});
  if (is_new) {
    const Index row = i * tiling_.tile.rows;
    const Index col = j * tiling_.tile.cols;
    found->second.region = {row, col, std::min(tiling_.tile.rows, array_.extent.rows - row),
                            std::min(tiling_.tile.cols, array_.extent.cols - col)};
    found->second.name = {number_, static_cast<int>(i), static_cast<int>(j)};
    found->second.is_set = keep_ == Keep::result;
  }
  return found->second;
}

unsigned Storage::home_of(const Slot& slot) const {
  const std::optional<int> device = array_.device_with(slot.region.col);
  return device ? workers().gpu_with_id(*device)->node : host_node;
}

void Storage::attach(Slot& slot) {
  if (slot.handle) return;
  if (!hold_) hold_.emplace();
  slot.handle = TileHandle(array_.bytes(slot.region), slot.name, home_of(slot), failure_);
}

void Storage::send_home() {
  if (!hold_) return;
  for (auto& [position, slot] : slots_) send_home(slot);
}

void Storage::send_home(Slot& slot) {
  const bool never_leaves = workers().gpus().size() == (array_.device ? 1 : 0);
  if (never_leaves || keep_ == Keep::nothing || !std::exchange(slot.is_dirty, false)) return;
  slot.handle.send_home();
}

void Storage::detach() {
  if (hold_) {
    const Draining draining;
    send_home();
    for (auto& [position, slot] : slots_) {
      if (slot.handle) slot.handle.unregister(keep_ == Keep::result);
    }
    // A tile's last copy may have been cut short.
    if (breakdown().has_come()) failure_.report(breakdown().error());
  }
  slots_.clear();
  hold_.reset();
}

}  // namespace tegula::runtime
