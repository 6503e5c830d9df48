// How large tiles should be, from the problem and the machine.
#pragma once

#include "src/runtime/storage.hpp"

namespace tegula::matrix {

enum class Shape {
  squares,
  swapped_squares,  ///< for row swaps, whose tasks take a whole column of tiles
  columns,          ///< tiles as tall as the matrix, for pivoting
  /// Squares, except in place. There they become columns, whose taller products run faster.
  triangle,
};

/// For a call that runs in the calling thread.
inline constexpr Index tile_size_without_workers = 256;

/// Whether all tasks on the array will find it where it is: in the memory of the only GPU.
bool stays_in_place(const runtime::Array& array);

/// For a problem of this size on the running workers. On GPUs, their lanes' tasks fit in memory together
/// if any sensible size allows it.
Index choose_tile_size(Shape shape, runtime::Extent size, Index entry_bytes, bool in_place);

/// `transposed` says that the matrix's columns are the array's rows.
runtime::Tiling tiling(Shape shape, Index tile_size, bool transposed, bool in_place);

}  // namespace tegula::matrix
