#include "src/runtime/graph.hpp"

#include <algorithm>

#include "src/runtime/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

/// The most times that a call's tasks may name a tile. More would take gigabytes to describe.
constexpr Index max_weight = 20'000'000;

}  // namespace

void Graph::add(Task task) {
  for (Operand& operand : task.operands) {
    operand.storage->for_each_slot(operand.region,
                                   [&](Storage::Slot& slot) { operand.slots.push_back(&slot); });
    weight_ += static_cast<Index>(operand.slots.size());
    if (weight_ > max_weight) {
      throw InvalidArgument(
          routine_, "tile",
          text("is ", operand.storage->tiling().step, ", which makes millions of tasks for this matrix"));
    }
  }
  task.urgent = urgent_;
  task.conditional = condition_ != nullptr;
  tasks_.push_back(std::move(task));
}

std::shared_ptr<Storage> Graph::temporary(Extent extent, Index entry_bytes, const Tiling& tiling,
                                          Storage::Keep keep) {
  auto storage = std::make_shared<Storage>(extent, entry_bytes, keep);
  storage->set_tiling(tiling);
  temporaries_.push_back(storage);
  return storage;
}

}  // namespace tegula::runtime
