#include "src/matrix/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/runtime/workers.hpp"

namespace tegula::matrix {
namespace {

constexpr Index unbounded = Index{1} << 60;

/// Where tiles stay in place, a task takes this many side by side: fewer and larger products run faster.
constexpr Index tiles_per_task = 4;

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
  return shape == Shape::columns ? std::clamp<Index>(power_of_two_below(n / 12), 256, 1024)
                                 : std::clamp<Index>(power_of_two_below(n / 6 / std::sqrt(gpus)), 512, 2048);
}

}  // namespace

bool stays_in_place(const runtime::Array& array) {
  return array.device.has_value() && runtime::workers().gpus().size() == 1;
}

Index choose_tile_size(Shape shape, runtime::Extent size, Index entry_bytes, bool in_place) {
  runtime::Workers& workers = runtime::workers();
  const auto n = static_cast<double>(shape == Shape::columns ? std::min(size.rows, size.cols)
                                                             : std::max(size.rows, size.cols));
  if (workers.gpus().empty()) return for_cores(shape, n, workers.cpus());

  Index tile = for_gpus(shape, n, static_cast<double>(workers.gpus().size()));
  if (in_place) return tile;
  for (runtime::Gpu& gpu : workers.gpus()) {
    const auto for_all_lanes = [&] {
      const Index height = std::min(size.rows, shape == Shape::columns ? size.rows : tile);
      constexpr Index tiles_and_scratch = 4;
      return static_cast<Index>(gpu.lanes.size()) * tiles_and_scratch * height * std::min(tile, size.cols) *
             entry_bytes;
    };
    const Index budget = gpu.pool.plan(for_all_lanes(), workers.memory_cap());
    while (for_all_lanes() > budget && tile > (shape == Shape::columns ? 32 : 128)) tile /= 2;
  }
  return tile;
}

runtime::Tiling tiling(Shape shape, Index tile_size, bool transposed, bool in_place) {
  const Index span = in_place ? tiles_per_task * tile_size : tile_size;
  if (shape == Shape::squares) return {tile_size, {tile_size, tile_size}, {span, span}};
  if (transposed) return {tile_size, {tile_size, unbounded}, {span, unbounded}};
  return {tile_size, {unbounded, tile_size}, {unbounded, span}};
}

}  // namespace tegula::matrix
