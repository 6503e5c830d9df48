#include <algorithm>
#include <limits>

#include "src/cli/tune/samples.hpp"
#include "src/cli/tune/search.hpp"

namespace tegula::cli {
namespace {

constexpr int most_samples = 15;
constexpr double far_behind = 1.15;

/// 32, 48, 64, 96 and so on, with at most 128 tiles a side.
std::vector<Index> sizes_for(Index n) {
  std::vector<Index> sizes;
  for (Index power = 32; power <= std::max<Index>(n, 32); power *= 2) {
    for (const Index size : {power, power * 3 / 2}) {
      if (128 * size >= n && (size <= n || sizes.empty())) sizes.push_back(size);
    }
  }
  return sizes;
}

/// Walks up and down from a usual size while that pays, so it never runs one that is far too slow.
class TileSearch {
 public:
  TileSearch(Rig& rig, const Surveyed& surveyed, double deadline)
      : rig_(rig), surveyed_(surveyed), deadline_(deadline), result_{surveyed.problem} {}

  TileResult run(bool on_gpu) {
    if (rig_.now() + surveyed_.cost_of(3 + 2 * fewest_samples) > deadline_) return result_;
    call(0);
    result_.automatic_seconds = result_.seconds = call(0);
    repeats_ = static_cast<int>(std::clamp(calls_left() / calls_for_a_tile, 1.0, 5.0));

    const Index n = surveyed_.problem.n;
    const std::vector<Index> sizes = sizes_for(n);
    const Index usual = on_gpu ? std::clamp<Index>(n / 16, 512, 2048) : std::clamp<Index>(n / 12, 96, 256);
    const auto start = std::ranges::lower_bound(sizes, std::min(usual, sizes.back()));
    walk({start, sizes.end()});
    walk({std::make_reverse_iterator(start), sizes.rend()});
    if (best_tile_ > 0) confirm();
    return result_;
  }

 private:
  double call(Index tile) {
    TunedTile trial = surveyed_.problem;
    trial.tile = tile;
    return rig_.call(trial);
  }

  double calls_left() const { return (deadline_ - rig_.now()) / surveyed_.cost; }

  void walk(const std::vector<Index>& sizes) {
    int misses = 0;
    for (const Index size : sizes) {
      if (calls_left() < far_behind * repeats_ + 2 * fewest_samples + 1) return;
      double seconds = call(size);
      for (int i = 1; i < repeats_; ++i) seconds = std::min(seconds, call(size));
      ++result_.tried;
      if (seconds < best_seconds_) {
        best_seconds_ = seconds;
        best_tile_ = size;
        misses = 0;
      } else if (++misses == 2 || seconds > far_behind * best_seconds_) {
        return;
      }
    }
  }

  /// The fastest of several is partly the luckiest, so it runs again, in turns with the library's choice.
  void confirm() {
    if (best_seconds_ > far_behind * result_.automatic_seconds) return;
    Samples base;
    Samples change;
    while (std::ssize(base) < most_samples && calls_left() >= 2) {
      base.push_back(call(0));
      change.push_back(call(best_tile_));
    }
    if (std::ssize(base) < fewest_samples) {
      result_.tried = 0;
      return;
    }
    result_.automatic_seconds = result_.seconds = median(base);
    if (!beats(change, base)) return;
    result_.tuned.tile = best_tile_;
    result_.seconds = median(change);
  }

  Rig& rig_;
  const Surveyed& surveyed_;
  double deadline_;
  TileResult result_;
  int repeats_ = 1;
  Index best_tile_ = 0;
  double best_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<TileResult> search_tiles(Rig& rig, const std::vector<Surveyed>& problems, bool on_gpu,
                                     double deadline) {
  double promised = 0;
  for (const Surveyed& each : problems) promised += each.cost_of(calls_for_a_tile);
  std::vector<TileResult> results;
  for (const Surveyed& each : problems) {
    // Each gets what it needs, and an equal part of the time to spare.
    const auto waiting = static_cast<double>(problems.size() - results.size());
    const double spare = std::max(0.0, deadline - rig.now() - promised) / waiting;
    const double needed = each.cost_of(calls_for_a_tile);
    promised -= needed;
    results.push_back(TileSearch(rig, each, std::min(deadline, rig.now() + needed + spare)).run(on_gpu));
  }
  return results;
}

}  // namespace tegula::cli
