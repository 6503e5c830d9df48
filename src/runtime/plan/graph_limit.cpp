#include "src/runtime/plan/graph_limit.hpp"

#include <algorithm>
#include <span>

#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

// A tile costs some 70 KiB, and a task most of one. Any call may have a few hundred MiB of each, and a large
// one up to about three times its arrays.
constexpr double usual_tiles = 10'000;
constexpr double usual_tasks = 500'000;
constexpr double bytes_per_tile = 32 << 10;
constexpr double bytes_per_task = 256;

/// A size that is worth recommending.
constexpr Index sensible_tile = 256;

/// An array of a call, and its tiles.
struct CutArray {
  const char* name;
  Extent extent;
  Index entry_bytes;
  Tiling tiling;
  bool is_cut_by_blocks = false;  ///< the blocks of a block-cyclic matrix have narrowed its tiles
};

/// If no tile were smaller than `least`.
double tiles_of(const CutArray& array, Index least) {
  const auto pieces = [&](Index side, Index tile) {
    return static_cast<double>(ceil_div(side, std::max(tile, least)));
  };
  return pieces(array.extent.rows, array.tiling.tile.rows) *
         pieces(array.extent.cols, array.tiling.tile.cols);
}

const CutArray& most_cut(std::span<const CutArray> arrays, Index least) {
  return *std::ranges::max_element(arrays, {}, [&](const CutArray& array) { return tiles_of(array, least); });
}

bool is_moderate(std::span<const CutArray> arrays, Index depth, Index least) {
  double bytes = 0;
  double tiles = 0;
  for (const CutArray& array : arrays) {
    bytes += static_cast<double>(array.extent.rows * array.extent.cols * array.entry_bytes);
    tiles += tiles_of(array, least);
  }
  const CutArray& finest = most_cut(arrays, least);
  const Index steps = ceil_div(depth, std::max(finest.tiling.step, least));
  return tiles <= std::max(usual_tiles, bytes / bytes_per_tile) &&
         tiles_of(finest, least) * static_cast<double>(steps) <=
             std::max(usual_tasks, bytes / bytes_per_task);
}

void require_moderate(const char* routine, std::span<const CutArray> arrays, Index depth) {
  if (is_moderate(arrays, depth, 1)) return;
  Index enough = sensible_tile;
  while (!is_moderate(arrays, depth, enough)) enough *= 2;
  const CutArray& finest = most_cut(arrays, 1);
  const std::string problem = text(" into ", static_cast<Index>(tiles_of(finest, 1)),
                                   " tiles, and their tasks would take far more memory than the matrices; ");
  if (finest.is_cut_by_blocks) {
    throw InvalidArgument(routine, finest.name,
                          text("has blocks of ", finest.tiling.step, " columns, which would cut it", problem,
                               "a width of ", enough, " would do"));
  }
  throw InvalidArgument(routine, "tile",
                        text("is ", finest.tiling.step, ", which would cut '", finest.name, "'", problem,
                             "a tile size of ", enough, " would do"));
}

}  // namespace

void require_moderate_graph(const CallFacts& facts, const Schedule& schedule) {
  if (!schedule.has_given_tiles) return;
  std::vector<CutArray> arrays;
  for (const auto& [name, storage] : facts.arguments) {
    const Array& array = storage->array();
    arrays.push_back({name, array.extent, array.entry_bytes, storage->tiling(),
                      array.is_spread() && storage->tiling().step == array.width});
  }
  const Index n = std::min(schedule.size.rows, schedule.size.cols);
  require_moderate(facts.routine, arrays, n);
  if (!schedule.copy_tiling) return;
  const CutArray copy{"a", {n, n}, facts.entry_bytes(), *schedule.copy_tiling};
  require_moderate(facts.routine, {&copy, 1}, n);
}

}  // namespace tegula::runtime
