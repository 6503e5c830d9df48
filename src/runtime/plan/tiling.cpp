#include "src/runtime/plan/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/runtime/plan/scaling_tuning.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

using namespace tuning;

Index power_of_two_below(double value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(value, 1.0))));
}

Index for_cores(bool in_columns, double n, double cores) {
  const double count =
      in_columns ? pieces_per_core * cores : spare_squares + pieces_per_core * std::sqrt(cores);
  return (in_columns ? core_column : core_square)
      .clamp(round_up(static_cast<Index>(n / count), core_granule));
}

Index for_gpus(bool in_columns, double n, Index gpus) {
  if (workers().has_opencl()) {
    return in_columns ? opencl_column.clamp(power_of_two_below(n / opencl_columns_a_side))
                      : opencl_square.clamp(power_of_two_below(n / opencl_squares_a_side));
  }
  const double count = in_columns ? cuda_columns_a_side : cuda_squares_a_side;
  return cuda_tile.clamp(power_of_two_below(n / count / std::sqrt(gpus)));
}

Index for_triangle_in_place(Index n, Index entry_bytes, bool is_double) {
  const bool is_complex = entry_bytes > (is_double ? 8 : 4);
  const Index one_real_tile = is_double ? one_tile_double_cholesky : one_tile_single_cholesky;
  const Index one_tile = is_complex ? one_tile_complex_cholesky : one_real_tile;
  if (n <= one_tile) return one_tile;
  if (n <= two_tile_cholesky && !is_complex) return round_up(ceil_div(n, 2), cuda_granule);
  return n <= large_cholesky ? cholesky_column.least : cholesky_column.most;
}

/// Halves `tile`, down to `least`, until the tasks of all lanes fit on a GPU together. A fuller GPU runs
/// fewer at once, or none.
Index fitting_lanes(Index tile, Index least, TileShape shape, Extent size, Index entry_bytes,
                    bool deterministic) {
  const auto needed = [&] {
    const Index width = std::min(tile, size.cols) * entry_bytes;
    const Index column_task = shape == TileShape::squares ? 0 : (columns_per_task * size.rows + tile) * width;
    const Index usual_task =
        shape == TileShape::columns ? column_task : squares_per_task * std::min(tile, size.rows) * width;
    return std::max(column_task, std::ssize(workers().gpus().front().lanes) * usual_task);
  };
  const Index room = task_room(gpu_room(needed(), deterministic));
  while (needed() > room && tile > least) tile /= 2;
  return tile;
}

/// Halves the `width` of block columns that no GPU can hold all of, until a slab has many.
Index fitting_slabs(Index width, Index least, Extent size, Index entry_bytes, bool deterministic) {
  const Index column = std::max<Index>(size.rows, 1) * entry_bytes;
  const Index held = gpu_room(column * size.cols, deterministic) / column;
  while (held < size.cols && columns_per_gpu * width > held && width > std::max(least, narrowest_slab_column))
    width /= 2;
  return width;
}

}  // namespace

bool stays_in_place(const Array& array) {
  return array.device.has_value() && !array.is_spread() && workers().gpus().size() == 1;
}

Index room_on(Gpu& gpu, Index wanted, bool deterministic) {
  // What the device has free says nothing of the caller's allocator.
  if (workers().is_lone_gpu()) return gpu.total_bytes;
  const Index cap = workers().memory_cap();
  return deterministic ? std::min(gpu.total_bytes / 2, cap) : gpu.pool.plan(wanted, cap);
}

Index gpu_room(Index wanted, bool deterministic) {
  Index room = 0;
  for (Gpu& gpu : workers().gpus()) room = std::max(room, room_on(gpu, wanted, deterministic));
  return room;
}

Index task_room(Index room) {
  for (const Gpu& gpu : workers().gpus()) room = std::min(room, gpu.largest_block);
  return room;
}

Index choose_tile_size(TileShape shape, Extent size, Index entry_bytes, const TileWishes& wishes) {
  if (shape == TileShape::triangle && wishes.in_place && wishes.shortcuts)
    return wishes.tuned.value_or(for_triangle_in_place(size.rows, entry_bytes, wishes.is_double));
  if (shape == TileShape::triangle) shape = TileShape::squares;
  const bool in_columns = shape == TileShape::columns;
  const Index order = in_columns ? std::min(size.rows, size.cols) : std::max(size.rows, size.cols);
  const auto n = static_cast<double>(order);
  const Index granule = shape == TileShape::squares ? cuda_granule : core_granule;
  const Index least =
      std::min(round_up(order / most_tiles_a_side + 1, granule), wishes.tuned.value_or(unbounded));

  const auto has_precision = [&](const Gpu& gpu) { return gpu.has_double || !wishes.is_double; };
  if (wishes.on_cores || std::ranges::none_of(workers().gpus(), has_precision)) {
    const int cores = wishes.deterministic ? usual_cores : workers().cpus();
    return std::max(least, wishes.tuned.value_or(for_cores(in_columns, n, cores)));
  }
  const Index gpus = std::min(wishes.gpus.value_or(std::ssize(workers().gpus())),
                              in_columns && !wishes.is_for_lu ? unbounded : most_gpus_for_tiles);
  // Smaller squares than the caller's blocks would keep no further GPU busy.
  const Index block = in_columns ? 0 : std::min(wishes.spread_width, cuda_tile.most);
  Index tile = wishes.tuned.value_or(std::max(for_gpus(in_columns, n, gpus), block));
  if (!wishes.in_place) {
    tile = fitting_lanes(tile, least, shape, size, entry_bytes, wishes.deterministic);
    if (in_columns) tile = fitting_slabs(tile, least, size, entry_bytes, wishes.deterministic);
  }
  return std::max(least, tile);
}

std::optional<Index> resident_entries(TileShape shape, const Array& array) {
  const Index gpus = std::ssize(workers().gpus());
  if (gpus == 0 || array.device) return {};
  const Index needed =
      shape == TileShape::triangle ? bytes_of(array) * triangle_sixteenths / 16 : bytes_of(array);
  const Index room = gpus * gpu_room(needed / gpus, false);
  if (needed <= room) return {};
  const Index scratch = std::min(room / least_room_per_scratch, gpus * swap_scratch_bytes);
  return (room - scratch) / array.entry_bytes * slab_percent / 100;
}

Tiling tiles(TileShape shape, Index tile_size, bool transposed, bool in_place) {
  if (shape == TileShape::triangle) shape = in_place ? TileShape::columns : TileShape::squares;
  const Index span = in_place ? tiles_per_task * tile_size : tile_size;
  if (shape != TileShape::columns) return {tile_size, {tile_size, tile_size}, {span, span}};
  if (transposed) return {tile_size, {tile_size, unbounded}, {span, unbounded}};
  return {tile_size, {unbounded, tile_size}, {unbounded, span}};
}

Tiling stretched(Tiling tiling, Extent array, Index entry_bytes, Index order, const Options& options,
                 bool has_workers) {
  const bool is_wide = array.cols > array.rows;
  const auto [breadth, length] = std::minmax(array.rows, array.cols);
  if (length <= 2 * order) return tiling;

  Index& along = is_wide ? tiling.tile.cols : tiling.tile.rows;
  const Index across = std::min(breadth, is_wide ? tiling.tile.rows : tiling.tile.cols);
  const Index least_entries = tiling.step < least_own_tile ? 0 : stretched_entries.least;
  Index longest = length;
  if (across > 0)
    longest = std::clamp(length / stretched_pieces, least_entries / across, stretched_entries.most / across);
  if (across > 0 && longest >= 2 * along && has_workers && !workers().gpus().empty()) {
    const Index per_entry = strips_in_use * breadth * entry_bytes;
    const Index room = gpu_room(longest * per_entry, options.deterministic.value_or(false));
    longest = std::min(longest, task_room(room) / per_entry);
  }
  along *= std::max<Index>(longest / along, 1);
  Index& of_task = is_wide ? tiling.task.cols : tiling.task.rows;
  of_task = round_up(of_task, along);
  return tiling;
}

Tiling tall_tiles(Index width, Index rows) {
  const Extent tile{round_up(std::max<Index>(rows / tall_tiles_a_column, 1), width), width};
  return {width, tile, tile};
}

Index reflector_block(Index step, Index columns, bool on_gpus) {
  const Index enough = std::max(columns / 2, on_gpus ? least_reflectors_on_gpus : least_reflectors_on_cores);
  Index block = step;
  while (block > enough && block % 2 == 0) block /= 2;
  return block;
}

}  // namespace tegula::runtime
