#include "src/matrix/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/runtime/starpu/workers.hpp"

namespace tegula::matrix {
namespace {

constexpr Index unbounded = Index{1} << 60;

/// Where tiles stay in place, a task takes this many side by side: fewer and larger products run faster.
constexpr Index tiles_per_task = 2;

Index power_of_two_below(double value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(value, 1.0))));
}

/// Several tasks for each core in the first steps, and tiles on which BLAS reaches its speed.
Index for_cores(Shape shape, double n, double cores) {
  const double count = shape == Shape::columns ? 3 * cores : 2 + 3 * std::sqrt(cores);
  const Index size = round_up(static_cast<Index>(n / count), 32);
  return shape == Shape::columns ? std::clamp<Index>(size, 64, 256) : std::clamp<Index>(size, 128, 512);
}

Index for_gpus(Shape shape, double n, double gpus) {
  if (shape != Shape::columns)
    return std::clamp<Index>(power_of_two_below(n / 4 / std::sqrt(gpus)), 512, 2048);
  // A panel's kernels wait for the products' thread blocks, which last as long as the panel is wide. That
  // counts until the products take most of the time.
  return std::clamp<Index>(power_of_two_below(n / 16 / std::sqrt(gpus)), 512, 2048);
}

/// Each panel is one core's work, and must be done before the devices have run out of theirs.
Index for_opencl(Shape shape, double n) {
  if (shape == Shape::columns) return std::clamp<Index>(power_of_two_below(n / 32), 128, 256);
  return std::clamp<Index>(power_of_two_below(n / 8), 128, 1024);
}

/// A small Cholesky is all critical path, which cuSOLVER walks faster in one or two tiles than tasks do in
/// many.
Index for_triangle_in_place(Index n) {
  constexpr Index small = 4096;
  if (n <= small) return small;
  if (n <= 2 * small) return round_up(ceil_div(n, 2), 128);
  return n <= 6 * small ? 1536 : 2048;
}

}  // namespace

bool stays_in_place(const runtime::Array& array) {
  return array.device.has_value() && !array.is_spread() && runtime::workers().gpus().size() == 1;
}

Index gpu_room(Index wanted, bool deterministic) {
  runtime::Workers& workers = runtime::workers();
  Index room = 0;
  for (runtime::Gpu& gpu : workers.gpus()) {
    room = std::max(room, deterministic ? std::min(gpu.total_bytes / 2, workers.memory_cap())
                                        : gpu.pool.plan(wanted, workers.memory_cap()));
  }
  return room;
}

Index task_room(Index room) {
  for (const runtime::Gpu& gpu : runtime::workers().gpus()) room = std::min(room, gpu.largest_block);
  return room;
}

Index choose_tile_size(Shape shape, runtime::Extent size, Index entry_bytes, bool in_place,
                       const Wishes& wishes) {
  const bool deterministic = wishes.deterministic;
  if (shape == Shape::triangle && in_place && wishes.shortcuts)
    return wishes.tuned.value_or(for_triangle_in_place(size.rows));
  if (shape == Shape::triangle) shape = Shape::squares;
  runtime::Workers& workers = runtime::workers();
  const auto n = static_cast<double>(shape == Shape::columns ? std::min(size.rows, size.cols)
                                                             : std::max(size.rows, size.cols));
  // Larger tiles rather than millions of tasks.
  const Index least = std::min(round_up(static_cast<Index>(n) / 160 + 1, shape == Shape::squares ? 128 : 32),
                               wishes.tuned.value_or(unbounded));
  // Processes on one machine may be granted different numbers of cores.
  constexpr int usual_cores = 16;
  const auto has_precision = [&](const runtime::Gpu& gpu) { return gpu.has_double || !wishes.is_double; };
  if (wishes.on_cores || std::ranges::none_of(workers.gpus(), has_precision))
    return std::max(least,
                    wishes.tuned.value_or(for_cores(shape, n, deterministic ? usual_cores : workers.cpus())));

  Index tile = wishes.tuned.value_or(workers.has_opencl()
                                         ? for_opencl(shape, n)
                                         : for_gpus(shape, n, static_cast<double>(workers.gpus().size())));
  if (!in_place) {
    const auto needed = [&] {
      const Index width = std::min(tile, size.cols) * entry_bytes;
      const Index column_task = shape == Shape::squares ? 0 : (3 * size.rows + tile) * width;
      const Index usual_task = shape == Shape::columns ? column_task : 4 * std::min(tile, size.rows) * width;
      return std::max(column_task, static_cast<Index>(workers.gpus().front().lanes.size()) * usual_task);
    };
    // A fuller GPU runs fewer tasks at once, or none.
    const Index room = task_room(gpu_room(needed(), deterministic));
    while (needed() > room && tile > least) tile /= 2;
    // A slab of many block columns shares each panel that passes through.
    const Index column = std::max<Index>(size.rows, 1) * entry_bytes;
    const Index most =
        shape == Shape::columns ? gpu_room(column * size.cols, deterministic) / column : size.cols;
    while (most < size.cols && 16 * tile > most && tile > std::max<Index>(least, 128)) tile /= 2;
  }
  return std::max(least, tile);
}

std::optional<Index> resident_entries(Shape shape, const runtime::Array& array) {
  const Index gpus = std::ssize(runtime::workers().gpus());
  if (gpus == 0 || array.device) return {};
  const Index bytes = array.extent.rows * array.extent.cols * array.entry_bytes;
  const Index needed = shape == Shape::triangle ? bytes * 9 / 16 : bytes;
  const Index room = gpus * gpu_room(needed / gpus, false);
  if (needed <= room) return {};
  const Index scratch = std::min(room / 4, gpus * (Index{128} << 20));  // of the row swaps
  return (room - scratch) / array.entry_bytes * 60 / 100;
}

runtime::Tiling tiling(Shape shape, Index tile_size, bool transposed, bool in_place) {
  if (shape == Shape::triangle) shape = in_place ? Shape::columns : Shape::squares;
  const Index span = in_place ? tiles_per_task * tile_size : tile_size;
  if (shape != Shape::columns) return {tile_size, {tile_size, tile_size}, {span, span}};
  if (transposed) return {tile_size, {tile_size, unbounded}, {span, unbounded}};
  return {tile_size, {unbounded, tile_size}, {unbounded, span}};
}

runtime::Tiling stretched(runtime::Tiling tiling, runtime::Extent array, Index entry_bytes, Index order,
                          const Options& options, bool has_workers) {
  constexpr Index enough_entries = Index{1} << 17;
  constexpr Index enough_pieces = 64;  // to keep all workers busy
  // Whoever asks for tiles below any of our own wants to see many tasks.
  const Index least_entries = tiling.step < 64 ? 0 : enough_entries / 4;
  const bool is_wide = array.cols > array.rows;
  const auto [breadth, length] = std::minmax(array.rows, array.cols);
  if (length <= 2 * order) return tiling;

  Index& along = is_wide ? tiling.tile.cols : tiling.tile.rows;
  const Index across = std::min(breadth, is_wide ? tiling.tile.rows : tiling.tile.cols);
  Index longest = length;
  if (across > 0)
    longest = std::clamp(length / enough_pieces, least_entries / across, enough_entries / across);
  if (across > 0 && longest >= 2 * along && has_workers && !runtime::workers().gpus().empty()) {
    // Row swaps take a whole strip of tiles, and each lane's task must fit with its scratch.
    const Index per_entry = 32 * breadth * entry_bytes;
    const Index room = gpu_room(longest * per_entry, options.deterministic.value_or(false));
    longest = std::min(longest, task_room(room) / per_entry);
  }
  along *= std::max<Index>(longest / along, 1);
  Index& of_task = is_wide ? tiling.task.cols : tiling.task.rows;
  of_task = round_up(of_task, along);
  return tiling;
}

runtime::Tiling tall_tiles(Index width, Index rows) {
  const runtime::Extent tile{round_up(std::max<Index>(rows / 12, 1), width), width};
  return {width, tile, tile};
}

runtime::Tiling block_columns(Index width) {
  return tiling(Shape::columns, std::max<Index>(width, 1), false, false);
}

runtime::Tiling block_rows(Index height) { return tiling(Shape::columns, height, true, false); }

runtime::Tiling one_tile(Index step) { return {step, {unbounded, unbounded}, {unbounded, unbounded}}; }

}  // namespace tegula::matrix
