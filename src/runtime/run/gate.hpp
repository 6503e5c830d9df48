// A graph's conditional tasks run only if the tasks before the first of them leave 0 in `info`.
#pragma once

#include <atomic>
#include <utility>

#include "src/runtime/graph/task.hpp"

namespace tegula::runtime {

class Gate {
 public:
  /// `info` holds one Index. It is null if no task is conditional.
  explicit Gate(Storage* info) : info_(info) {}

  Storage* info() const { return info_; }
  Storage::Slot& info_tile() const {
    Storage::Slot* only = nullptr;
    info_->for_each_slot({0, 0, 1, 1}, [&](Storage::Slot& slot) { only = &slot; });
    return *only;
  }

  /// Asked of each task in turn, it is true of the first conditional one. decide() must come between the
  /// earlier tasks' last write of `info` and the start of any conditional task.
  bool is_reached_by(const Task& task) { return task.conditional && !std::exchange(is_reached_, true); }
  /// Reads `info`, which must be up to date on the host.
  void decide() { is_open_ = *reinterpret_cast<const Index*>(info_->array().data) == 0; }
  bool admits(const Task& task) const { return !task.conditional || is_open_; }

 private:
  Storage* info_;
  bool is_reached_ = false;
  std::atomic<bool> is_open_ = true;
};

}  // namespace tegula::runtime
