// StarPU fetches the tiles of every task that is ready. If they do not all fit on the GPUs, they evict each
// other before they are used. Such a graph is submitted only as far ahead of its oldest unfinished task as
// fits. The tiles that fall behind are the first to be evicted, and those ahead are fetched before their
// turn.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "src/runtime/task.hpp"

namespace tegula::runtime {

class Window {
 public:
  Window(const std::deque<Task>& tasks, Index bytes) : tasks_(tasks), is_done_(tasks.size()), room_(bytes) {}

  /// Waits until the task may be submitted. One thread calls it for each task in turn, with the
  /// memory node where it will run, if that is known.
  void extend_to(Index task, std::optional<unsigned> node);

  void finished(Index task);

 private:
  void count(const Task& task, Index change);

  const std::deque<Task>& tasks_;
  std::mutex mutex_;
  std::condition_variable has_finished_;
  std::vector<bool> is_done_;
  std::unordered_map<const Storage::Slot*, Index> uses_;
  Index room_;
  Index oldest_ = 0;
};

}  // namespace tegula::runtime
