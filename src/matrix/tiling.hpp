// How large tiles should be, from the problem and the machine.
#pragma once

#include "src/runtime/graph/storage.hpp"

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

struct Wishes {
  bool deterministic = false;
  bool shortcuts = true;
  std::optional<Index> tuned = {};
  bool is_double = true;
  bool on_cores = false;
};

/// For a problem of this size on the running workers. On GPUs, their lanes' tasks fit in memory together
/// if any sensible size allows it.
Index choose_tile_size(Shape shape, runtime::Extent size, Index entry_bytes, bool in_place,
                       const Wishes& wishes = {});

/// The bytes that tiles may take on the roomiest GPU. A `deterministic` answer ignores what others have
/// taken.
Index gpu_room(Index wanted, bool deterministic);

/// What one task may count on of that room, where a device limits the size of its buffers.
Index task_room(Index room);

/// For Tiling::resident: nothing if the GPUs hold all that a factorization in this shape needs of the array.
std::optional<Index> resident_entries(Shape shape, const runtime::Array& array);

/// `transposed` says that the matrix's columns are the array's rows.
runtime::Tiling tiling(Shape shape, Index tile_size, bool transposed, bool in_place);

/// The same tiling, but with longer tiles along a side that is far longer than `order`, the size of the
/// problem's squares. Each tile costs StarPU some 70 KiB, so a thin array must not be cut into crumbs.
runtime::Tiling stretched(runtime::Tiling tiling, runtime::Extent array, Index entry_bytes, Index order,
                          const Options& options, bool has_workers);

/// For a triangle whose columns are dealt out to the GPUs. Tall products run faster than square ones, yet
/// with several tiles to a column the next panel can begin before all of this one has arrived.
runtime::Tiling tall_tiles(Index width, Index rows);

runtime::Tiling block_columns(Index width);
runtime::Tiling block_rows(Index height);
runtime::Tiling one_tile(Index step);

/// The rows to allocate for a work array, so that its columns are aligned.
constexpr Index padded(Index rows) { return rows < 64 ? rows : round_up(rows, 16); }

struct EigenTiling {
  /// The matrix is one tile, on one worker. That is fastest on one GPU, since each stage is a chain.
  bool is_whole = false;
  bool on_gpus = false;
  Index width = 1;            ///< of the block columns
  Index step = 1;             ///< of B's factorization, if the matrix is whole
  Index one_stage_block = 1;  ///< the columns whose updates wait for each other
  Index band_block = 1;       ///< the same, on the way to the band
  Index unblocked = 32;       ///< the last columns of a whole matrix, whose updates in one stage do not wait
  Index one_stage_limit = 0;  ///< the largest n at which one stage is faster, without vectors
  Index reflector_block = 1;  ///< the most reflectors that are applied together
  Index bisection_block = 1;  ///< the eigenvalues of one task
  /// The columns of the vectors that stay on the GPUs while another matrix passes through. It is a multiple
  /// of the width, and more than there are unless memory is short.
  Index slab = Index{1} << 60;
  Index wide_strip = 0;  ///< if set, the vectors' strips may be up to this wide
  Index leaf = 1;        ///< the most rows for which divide and conquer does without gemm

  bool has_slabs(Index n) const { return slab < n; }
  /// The columns of each strip of that many vectors.
  Index strip(Index vectors, Index gpus) const;
  bool prefers_one_stage(Index n, Index vectors) const;
};

/// When several workers share a problem.
enum class Spreading { when_it_pays, if_it_must };

struct EigenSize {
  Index n = 0;
  Index entry_bytes = 1;
  Index other_bytes = 0;  ///< that a GPU must hold beside the copy of A, if that is whole
  Spreading spreading = Spreading::when_it_pays;
  Index rows = 0;  ///< of a tall matrix, whose block columns the tasks take too
  bool is_double = true;
  bool on_cores = false;
};

EigenTiling choose_eigen_tiling(EigenSize size, const Options& options, bool has_workers);

}  // namespace tegula::matrix
