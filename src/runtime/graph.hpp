// The tasks of one call, in program order. They are collected before any runs, so that a call that cannot
// fit is refused before it changes anything, and so that priorities can come from the whole graph.
#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "src/runtime/task.hpp"

namespace tegula::runtime {

class Graph {
 public:
  explicit Graph(const char* routine) : routine_(routine) {}

  void add(Task task);

  /// Tasks added while it lives are on the critical path. They get a lane of their own on each GPU.
  class Urgency {
   public:
    Urgency(Graph& graph, bool urgent) : graph_(graph), before_(std::exchange(graph.urgent_, urgent)) {}
    Urgency(const Urgency&) = delete;
    Urgency& operator=(const Urgency&) = delete;
    ~Urgency() { graph_.urgent_ = before_; }

   private:
    Graph& graph_;
    bool before_;
  };

  /// Tasks added from now on do nothing unless the earlier ones leave 0 in `info`, which holds one Index.
  void continue_only_if_zero(Storage& info) { condition_ = &info; }

  /// An array that lasts as long as the tasks. With Keep::result it can be read when they are done.
  std::shared_ptr<Storage> temporary(Extent extent, Index entry_bytes, const Tiling& tiling,
                                     Storage::Keep keep);

  Index size() const { return static_cast<Index>(tasks_.size()); }

 private:
  friend class Batch;

  const char* routine_;
  std::deque<Task> tasks_;
  std::vector<std::shared_ptr<Storage>> temporaries_;
  Storage* condition_ = nullptr;
  bool urgent_ = false;
  Index weight_ = 0;
};

}  // namespace tegula::runtime
