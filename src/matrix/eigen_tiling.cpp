// The tile and block sizes of the eigensolvers and the SVD.
#include <algorithm>
#include <bit>

#include "kernels/spectral/one_stage.hpp"
#include "src/matrix/tiling.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::matrix {
namespace {

constexpr Index widest = 2048;

EigenTiling in_columns(Index width, bool on_gpus) {
  return {.on_gpus = on_gpus,
          .width = width,
          .step = width,
          .one_stage_block = std::clamp<Index>(width, 2, 32),
          .band_block = std::clamp<Index>(width, 128, 512),
          .reflector_block = std::max<Index>(width, 8),
          .bisection_block = width,
          .leaf = std::min<Index>(width, on_gpus ? 256 : 32)};
}

/// One tile, with the blocks that `tiling` has for its columns.
EigenTiling made_whole(EigenTiling tiling, Index n) {
  tiling.is_whole = true;
  tiling.one_stage_limit = tiling.on_gpus ? 2048 : 512;
  tiling.width = tiling.step = tiling.bisection_block = n;
  return tiling;
}

/// The order of the largest matrix that the shared memory of each GPU holds.
Index resident_size(Index entry_bytes) {
  Index n = kernels::hetd2_max_rows(entry_bytes);
  for (const runtime::Gpu& gpu : runtime::workers().gpus()) {
    const auto [count, shared_bytes] = gpu.multiprocessors;
    while (kernels::hetd2_shared_bytes(n, ceil_div(n, count), entry_bytes) > shared_bytes) n -= 16;
  }
  return n;
}

EigenTiling whole_on_a_gpu(Index n, Index entry_bytes) {
  return {.is_whole = true,
          .on_gpus = true,
          .width = n,
          .step = n > 16384 ? 2048 : 1024,
          .one_stage_block = 64,
          .band_block = n > 8192 ? 512 : 256,
          .unblocked = resident_size(entry_bytes),
          .one_stage_limit = entry_bytes == 16 ? 2304 : 2816,
          .reflector_block = 1024,
          .bisection_block = n,
          .leaf = 256};
}

/// Each panel's block column goes to a core and back, so they are narrow. The vectors stay on the devices.
EigenTiling on_opencl(Index n, Index column, Index room) {
  Index width = n < 8192 ? 128 : 256;
  while (width > 8 && 8 * width * column > task_room(room)) width /= 2;
  EigenTiling tiling = in_columns(width, true);
  tiling.band_block = std::min<Index>(width, 128);
  tiling.leaf = std::min<Index>(width, 32);
  for (tiling.wide_strip = widest; tiling.wide_strip > width; tiling.wide_strip /= 2) {
    if (8 * tiling.wide_strip * column <= task_room(room)) break;
  }
  return tiling;
}

/// Sets the slab, if all GPUs together have room for only so many columns.
EigenTiling within(EigenTiling tiling, Index n, Index columns) {
  if (3 * n > 2 * columns) tiling.slab = std::max<Index>(1, columns / 2 / tiling.width) * tiling.width;
  return tiling;
}

/// The GPUs that will do the products. One stage has few, and with OpenCL it would move a tile for each
/// column.
Index useful_gpus(EigenSize size) {
  return std::ranges::count_if(runtime::workers().gpus(), [&](const runtime::Gpu& gpu) {
    return (gpu.has_double || !size.is_double) && (!gpu.opencl || size.spreading != Spreading::if_it_must);
  });
}

}  // namespace

Index EigenTiling::strip(Index vectors, Index gpus) const {
  if (wide_strip > width && !has_slabs(vectors))
    return std::min(wide_strip, round_up(ceil_div(vectors, std::max<Index>(gpus, 1)), width));
  // Each strip pays once more for reading the chase's reflectors. Three keep a GPU busy.
  const bool doubles = gpus > 1 && width == widest && !has_slabs(vectors) && vectors >= 3 * gpus * 2 * width;
  return doubles ? 2 * width : width;
}

bool EigenTiling::prefers_one_stage(Index n, Index vectors) const {
  // One stage reads the whole matrix for each column, and pays only while that stays in a cache.
  return is_whole && n <= one_stage_limit + (on_gpus ? vectors / 6 : 0);
}

EigenTiling choose_eigen_tiling(EigenSize size, const Options& options, bool has_workers) {
  const Index n = std::max<Index>(size.n, 1);
  const Index rows = std::max(size.rows, n);
  const Index gpus = has_workers && !size.on_cores ? useful_gpus(size) : 0;
  const bool deterministic = options.deterministic.value_or(false);
  const bool takes_shortcuts = options.shortcuts.value_or(true);
  if (options.tile) {
    const EigenTiling tiling = in_columns(*options.tile, gpus > 0);
    return *options.tile >= n ? made_whole(tiling, n) : tiling;
  }
  if (gpus == 0) {
    const Index most = size.spreading == Spreading::if_it_must ? 2048 : 512;
    if (!has_workers || (rows * n <= most * most && takes_shortcuts))
      return made_whole(in_columns(64, false), n);
    return in_columns(choose_tile_size(Shape::columns, {n, n}, size.entry_bytes, false,
                                       {.deterministic = deterministic, .on_cores = size.on_cores}),
                      false);
  }

  // Beside the copy of A there are panels and each lane's scratch.
  const Index column = rows * size.entry_bytes;
  const Index whole = size.other_bytes + n * size.entry_bytes * (n + std::min<Index>(4 * n, 8192));
  const Index room = gpu_room(whole, deterministic);
  if (runtime::workers().has_opencl()) return within(on_opencl(n, column, room), n, gpus * room / column);
  const bool one_is_enough =
      gpus == 1 || (n <= 4096 && takes_shortcuts) || size.spreading == Spreading::if_it_must;
  if (one_is_enough && whole <= room) return whole_on_a_gpu(n, size.entry_bytes);

  // A task takes up to about eight block columns.
  Index width =
      std::clamp<Index>(static_cast<Index>(std::bit_floor<std::uint64_t>(n / 4 / gpus)), 256, widest);
  while (width > 32 && 4 * 8 * width * column > room) width /= 2;
  EigenTiling tiling = in_columns(width, true);
  tiling.band_block = std::min(tiling.band_block, width);
  tiling.bisection_block = ceil_div(n, gpus);
  return within(tiling, n, gpus * room / column);
}

}  // namespace tegula::matrix
