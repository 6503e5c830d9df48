#include "src/runtime/window.hpp"

#include <starpu.h>

#include <utility>

namespace tegula::runtime {

void Window::extend_to(Index task, std::optional<unsigned> node) {
  std::vector<std::pair<Storage*, Storage::Slot*>> entering;
  for (const Operand& operand : tasks_[task].operands) {
    if (!node || !operand.needs_old_entries() || operand.storage->array().device) continue;
    for (Storage::Slot* slot : operand.slots) {
      if (slot->is_set && uses_[slot] == 0) entering.emplace_back(operand.storage, slot);
    }
  }
  count(tasks_[task], 1);
  for (; room_ < 0 && oldest_ < task; ++oldest_) {
    std::unique_lock lock(mutex_);
    has_finished_.wait(lock, [&] { return is_done_[oldest_]; });
    lock.unlock();
    count(tasks_[oldest_], -1);
  }
  for (const auto& [storage, slot] : entering) {
    storage->attach(*slot);
    starpu_data_prefetch_on_node(static_cast<starpu_data_handle_t>(slot->handle), *node, 1);
  }
}

void Window::finished(Index task) {
  const std::scoped_lock lock(mutex_);
  is_done_[task] = true;
  has_finished_.notify_one();
}

void Window::count(const Task& task, Index change) {
  for (const Operand& operand : task.operands) {
    const Array& array = operand.storage->array();
    if (array.device) continue;
    for (const Storage::Slot* slot : operand.slots) {
      const Index before = std::exchange(uses_[slot], uses_[slot] + change);
      const bool leaves = before + change == 0;
      if (before == 0 || leaves) room_ -= change * slot->region.rows * slot->region.cols * array.entry_bytes;
      if (leaves && slot->handle != nullptr)
        starpu_data_wont_use(static_cast<starpu_data_handle_t>(slot->handle));
    }
  }
}

}  // namespace tegula::runtime
