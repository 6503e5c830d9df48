#include "src/runtime/graph/graph.hpp"

#include <algorithm>

namespace tegula::runtime {
namespace {

/// A joined task ends here, so that progress shows and other calls get their turn.
constexpr double max_joined_flops = 2e12;

/// Single precision splits one factor, a piece at a time. Double splits all of both, and its result has parts
/// too.
Index product_bytes(const Task& task, Index most) {
  constexpr double least_flops = 1e9;
  const double wanted = task.operand_bytes() * (task.cost.single ? 1.0 / 20 : 5);
  if (task.cost.flops < least_flops) return 0;
  return std::min(most, static_cast<Index>(wanted)) / kernels::scratch_alignment * kernels::scratch_alignment;
}

bool can_join(const Task& last, const Task& next) {
  return !last.parts.empty() && last.stage == next.stage && last.conditional == next.conditional &&
         last.is_aside == next.is_aside && last.cost.flops < max_joined_flops;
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
  task.is_aside = is_aside_;
  if (!rounds_) task.product_bytes = product_bytes(task, rules_.product_bytes);
  task.conditional = is_conditional_;
  task.stage = stage_;
  task.anchor = anchor_;
  const bool joins = rules_.joins_tasks || (rules_.joins_gated_tasks && is_conditional_);
  if (!joins || stage_ == nullptr) return tasks_.push_back(std::move(task));
  if (tasks_.empty() || !can_join(tasks_.back(), task)) {
    Task& whole = tasks_.emplace_back();
    whole.name = whole.stage = stage_;
    whole.conditional = task.conditional;
    whole.is_aside = task.is_aside;
  }
  join(tasks_.back(), std::move(task));
}

bool Graph::has_adopted(const Storage* storage) const {
  return std::ranges::any_of(temporaries_, [&](const auto& own) { return own.get() == storage; });
}

Graph Graph::split_off() {
  Graph rest(routine_, rules_);
  rest.lasting_.swap(lasting_);
  return std::exchange(*this, std::move(rest));
}

Graph Graph::close() {
  temporaries_.insert(temporaries_.end(), lasting_.begin(), lasting_.end());
  lasting_.clear();
  return std::move(*this);
}

}  // namespace tegula::runtime
