#include "src/runtime/graph/graph.hpp"

namespace tegula::runtime {
namespace {

/// A joined task ends here, so that progress shows and other calls get their turn.
constexpr double max_joined_flops = 2e12;

bool can_join(const Task& last, const Task& next) {
  return !last.parts.empty() && last.stage == next.stage && last.conditional == next.conditional &&
         last.cost.flops < max_joined_flops;
}

void join(Task& whole, Task part) {
  whole.cost.flops += part.cost.flops;
  whole.cost.steps += part.cost.steps;
  whole.cost.single = part.cost.single;
  whole.operands.insert(whole.operands.end(), part.operands.begin(), part.operands.end());
  whole.parts.push_back(std::move(part));
}

}  // namespace

void Graph::add(Task task) {
  for (Operand& operand : task.operands) {
    operand.storage->for_each_slot(operand.region,
                                   [&](Storage::Slot& slot) { operand.slots.push_back(&slot); });
  }
  task.urgent = urgent_ && rules_.ranks_tasks;
  task.rounds = rounds_;
  task.conditional = is_conditional_;
  task.stage = stage_;
  task.anchor = anchor_;
  if (!rules_.joins_tasks || stage_ == nullptr) return tasks_.push_back(std::move(task));
  if (tasks_.empty() || !can_join(tasks_.back(), task)) {
    Task& whole = tasks_.emplace_back();
    whole.name = whole.stage = stage_;
    whole.conditional = task.conditional;
  }
  join(tasks_.back(), std::move(task));
}

std::shared_ptr<Storage> Graph::temporary(Extent extent, Index entry_bytes, const Tiling& tiling,
                                          Storage::Keep keep) {
  auto storage = std::make_shared<Storage>(extent, entry_bytes, keep);
  storage->set_tiling(tiling);
  temporaries_.push_back(storage);
  return storage;
}

}  // namespace tegula::runtime
