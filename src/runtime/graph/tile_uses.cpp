#include "src/runtime/graph/tile_uses.hpp"

#include <algorithm>
#include <utility>

namespace tegula::runtime {
namespace {

bool covers(Region part, Region tile) {
  const Region common = intersection(part, tile);
  return common.rows == tile.rows && common.cols == tile.cols;
}

bool needs_old_entries(const Task& task, const Operand& operand, const Storage::Slot& slot) {
  if (operand.access == Access::read) return true;
  if (!slot.is_set || operand.access == Access::replace) return false;
  const bool may_leave_them = task.conditional && !operand.storage->is_workspace();
  return operand.access == Access::update || may_leave_them || !covers(operand.region, slot.region);
}

}  // namespace

std::vector<TileUse> claim_tiles(const Task& task) {
  std::vector<std::pair<Storage::Slot*, TileUse>> all;
  for (const Operand& operand : task.operands) {
    for (Storage::Slot* slot : operand.slots) {
      operand.storage->attach(*slot);
      all.push_back(
          {slot, {slot->handle, needs_old_entries(task, operand, *slot), operand.access != Access::read}});
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<TileUse> merged;
  for (const auto& [slot, use] : all) {
    if (merged.empty() || merged.back().tile.native() != use.tile.native()) merged.push_back(use);
    if (use.writes) merged.back().writes = slot->is_set = slot->is_dirty = true;
  }
  return merged;
}

}  // namespace tegula::runtime
