// A column-major array, cut into the tiles by which StarPU tracks dependencies and moves data.
#pragma once

#include <algorithm>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/core/tile.hpp"
#include "src/runtime/base/region.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/tile_handle.hpp"

namespace tegula::runtime {

struct Tiling {
  Index step = 1;  ///< the block size of the algorithms
  Extent tile;     ///< what one handle covers
  /// What one task may cover. It is more than a tile where tiles never leave the array, so that
  /// neighbours can be worked on as one matrix.
  Extent task;
  /// If the array is larger than the GPUs: how many of its entries may stay there while others pass through.
  std::optional<Index> resident = {};
};

struct Array {
  struct Part {
    std::byte* data = nullptr;
    std::optional<int> device;
  };

  std::byte* data = nullptr;
  Extent extent;
  Index ld = 1;
  Index entry_bytes = 1;
  std::optional<int> device;  ///< none for host memory
  /// If there are any, blocks of `width` columns are dealt out to them, and the first has `data` and
  /// `device`.
  std::vector<Part> parts = {};
  Index width = 0;

  bool is_spread() const { return !parts.empty(); }
  const Part& part_with(Index col) const { return parts[col / width % std::ssize(parts)]; }
  std::optional<int> device_with(Index col) const { return is_spread() ? part_with(col).device : device; }
  /// Whether the region's columns follow each other in memory.
  bool is_one_piece(Region part) const {
    return !is_spread() || part.col / width == (part.col + part.cols - 1) / width;
  }

  /// Of one piece, with its rows and leading dimension counted in bytes.
  Tile<std::byte> bytes(Region part) const {
    std::byte* const first = is_spread() ? part_with(part.col).data : data;
    const Index col =
        is_spread() ? part.col / width / std::ssize(parts) * width + part.col % width : part.col;
    return {first + (part.row + col * ld) * entry_bytes, part.rows * entry_bytes, part.cols,
            ld * entry_bytes};
  }
  Tile<std::byte> bytes() const { return bytes({0, 0, extent.rows, extent.cols}); }
};

inline bool is_on_several_gpus(const Array& array) {
  return std::ranges::any_of(array.parts,
                             [&](const Array::Part& part) { return part.device != array.device; });
}

class Storage {
 public:
  /// One tile.
  struct Slot {
    Region region;
    TileName name{};
    TileHandle handle;      ///< from the tile's first task on the workers until detach()
    bool is_set = false;    ///< it has entries that matter
    bool is_dirty = false;  ///< a task has written it since it was last sent home
    /// For a trace, the numbers of the last task that wrote it and of those that have read it since.
    std::optional<Index> writer;
    std::vector<Index> readers;
  };

  enum class Keep { result, nothing };

  /// The caller's array.
  explicit Storage(Array array) : array_(std::move(array)) {}
  /// An array of our own: zeros that hold a result afterwards, or room for intermediate values.
  Storage(Extent extent, Index entry_bytes, Keep keep);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  const Array& array() const { return array_; }
  /// No other has it, even after this one is gone.
  int number() const { return number_; }
  /// Whether its entries matter only to the tasks.
  bool is_workspace() const { return keep_ == Keep::nothing; }
  const Tiling& tiling() const { return tiling_; }
  /// Only while it is detached. A spread array's tiles are narrowed to lie within its blocks.
  void set_tiling(const Tiling& tiling);

  /// Calls visit(slot) for each tile that the region touches.
  template <class Visit>
  void for_each_slot(Region region, Visit visit) {
    const Extent tile = tiling_.tile;
    for (Index j = region.col / tile.cols; j * tile.cols < region.col + region.cols; ++j) {
      for (Index i = region.row / tile.rows; i * tile.rows < region.row + region.rows; ++i) visit(slot(i, j));
    }
  }

  /// The memory node on which the tile lies in the array.
  unsigned home_of(const Slot& slot) const;
  /// Gives the tile its handle, if it has none.
  void attach(Slot& slot);
  bool is_attached() const { return hold_.has_value(); }
  /// Sends each written tile home as soon as the tasks submitted so far are done with it.
  void send_home();
  void send_home(Slot& slot);
  /// Waits for those tasks, and leaves the result in the array and no copy elsewhere.
  void detach();

  /// Of a task that should have written it. Tasks that use it then fail too.
  FirstFailure& failure() { return failure_; }
  std::exception_ptr take_failure() { return failure_.take(); }

 private:
  Slot& slot(Index i, Index j);

  static int next_number();

  int number_ = next_number();
  std::shared_ptr<void> owned_;
  Array array_;
  Keep keep_ = Keep::result;
  Tiling tiling_;
  std::map<std::pair<Index, Index>, Slot> slots_;  ///< by column, the order in which most finish
  std::optional<Hold> hold_;
  FirstFailure failure_;
};

}  // namespace tegula::runtime
