#include "src/runtime/plan/indefinite_schedule.hpp"

#include <algorithm>

#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

/// A panel's work grows with its width, and the update gains little beyond these. With the column that a
/// panel may take from the next, the update then has at most 128 or 64 terms.
constexpr Index widest_panel_on_gpus = 124;
constexpr Index widest_panel_on_cores = 60;
/// Panels begin at multiples of this, which keeps the update's columns aligned.
constexpr Index panel_granule = 4;
/// The three workspaces of a panel stay below a quarter of the matrix if it is so many times as wide.
constexpr Index least_panels = 16;
constexpr Index narrowest_panel = 16;

Index panel_width(const CallFacts& facts, const Schedule& schedule) {
  const Index widest = facts.gpus() > 0 ? widest_panel_on_gpus : widest_panel_on_cores;
  const Index own = std::clamp(schedule.size.rows / least_panels, narrowest_panel, widest);
  return std::min(own / panel_granule * panel_granule, schedule.tile_size);
}

}  // namespace

IndefiniteSchedule schedule_indefinite(const CallFacts& facts, Cutting a, Index right_hand_sides) {
  a.shape = right_hand_sides > 0 ? TileShape::swapped_squares : TileShape::squares;
  IndefiniteSchedule schedule{schedule_tiles(facts, {a}), {}};
  schedule.plan.width = panel_width(facts, schedule);
  if (!facts.has_cuda()) return schedule;

  const Array& array = a.storage->array();
  // A quarter more is for the workspaces. The solve takes a block column of B, and packs it.
  const Index solve_bytes =
      2 * a.size.rows * std::min(right_hand_sides, schedule.tile_size) * array.entry_bytes;
  const auto has_room_for = [&](Index copies) {
    const Index bytes = copies * bytes_of(array) + bytes_of(array) / 4 + solve_bytes;
    return bytes <= gpu_room(bytes, facts.is_deterministic());
  };
  if (facts.on_views && !array.is_spread() && (array.device || has_room_for(1))) {
    schedule.tilings[0] = schedule.tilings[1] = one_tile(schedule.tile_size);
    schedule.rules.keeps_to_gpus = true;
    schedule.rules.joins_tasks = true;
  } else if (stays_in_place(array) || has_room_for(2)) {
    schedule.plan.access = stays_in_place(array) ? PanelAccess::direct : PanelAccess::gathered;
    schedule.rules.keeps_to_gpus = true;
  } else if (workers().cpus() > 0) {
    schedule.plan.access = PanelAccess::on_cores;
  }
  return schedule;
}

}  // namespace tegula::runtime
