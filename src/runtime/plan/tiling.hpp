// How an array is cut into tiles, and how large they should be for the problem and the machine.
#pragma once

#include "src/runtime/graph/storage.hpp"
#include "src/runtime/plan/tuning.hpp"

namespace tegula::runtime {

struct Gpu;

enum class TileShape {
  squares,
  swapped_squares,  ///< for row swaps, whose tasks take a whole column of tiles
  columns,          ///< tiles as tall as the matrix, for pivoting
  /// Squares, except in place. There they become columns, whose taller products run faster.
  triangle,
};

/// A tile size that cuts nothing.
inline constexpr Index unbounded = Index{1} << 60;

inline Index bytes_of(const Array& array) {
  return array.extent.rows * array.extent.cols * array.entry_bytes;
}

/// Whether all tasks on the array will find it where it is: in the memory of the only GPU.
bool stays_in_place(const Array& array);

/// What a tile size depends on, beside the problem's size and the running workers.
struct TileWishes {
  bool in_place = false;
  bool deterministic = false;
  bool shortcuts = true;
  std::optional<Index> tuned = {};
  bool is_double = true;
  bool on_cores = false;
  std::optional<Index> gpus = {};  ///< if the call leaves some out
  bool is_for_lu = false;
  Index spread_width = 0;  ///< of the blocks, if the matrix lies on several GPUs
};

/// On GPUs, their lanes' tasks fit in memory together if any sensible size allows it.
Index choose_tile_size(TileShape shape, Extent size, Index entry_bytes, const TileWishes& wishes);

/// The bytes that tiles may take on a GPU. A `deterministic` answer ignores what others have taken.
Index room_on(Gpu& gpu, Index wanted, bool deterministic);
/// The same for the roomiest one.
Index gpu_room(Index wanted, bool deterministic);

/// What one task may count on of that room, where a device limits the size of its buffers.
Index task_room(Index room);

/// For Tiling::resident: nothing if the GPUs hold all that a factorization in this shape needs of the array.
std::optional<Index> resident_entries(TileShape shape, const Array& array);

/// `transposed` says that the matrix's columns are the array's rows.
Tiling tiles(TileShape shape, Index tile_size, bool transposed = false, bool in_place = false);

/// The same tiling, but with longer tiles along a side that is far longer than `order`, the size of the
/// problem's squares.
Tiling stretched(Tiling tiling, Extent array, Index entry_bytes, Index order, const Options& options,
                 bool has_workers);

/// For a triangle whose columns are dealt out to the GPUs.
Tiling tall_tiles(Index width, Index rows);

inline Tiling block_columns(Index width) { return tiles(TileShape::columns, std::max<Index>(width, 1)); }
inline Tiling block_rows(Index height) { return tiles(TileShape::columns, std::max<Index>(height, 1), true); }
inline Tiling one_tile(Index step) { return {step, {unbounded, unbounded}, {unbounded, unbounded}}; }

/// How many reflectors, of a matrix with this step, are applied together to so many columns.
Index reflector_block(Index step, Index columns, bool on_gpus);

}  // namespace tegula::runtime
