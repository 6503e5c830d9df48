#include "src/runtime/window.hpp"

#include <starpu.h>

#include <utility>

namespace tegula::runtime {

void Window::extend_to(Index task) {
  count(tasks_[task], 1);
  for (; room_ < 0 && oldest_ < task; ++oldest_) {
    std::unique_lock lock(mutex_);
    has_finished_.wait(lock, [&] { return is_done_[oldest_]; });
    lock.unlock();
    count(tasks_[oldest_], -1);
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
