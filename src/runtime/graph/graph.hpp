// The tasks of one call, in program order. They are collected before any runs, so that a call that cannot
// fit is refused before it changes anything, and so that priorities can come from the whole graph.
#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "src/runtime/graph/task.hpp"

namespace tegula::runtime {

/// Who runs a graph's tasks.
enum class Executor {
  workers,
  shortcut,  ///< the calling thread queues the kernels on the GPU if it can, and else the workers do
  calling_thread,
};

/// Gives a flag a value while it lives.
class ScopedFlag {
 public:
  ScopedFlag(bool& flag, bool value) : flag_(flag), before_(std::exchange(flag, value)) {}
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;
  ~ScopedFlag() { flag_ = before_; }

 private:
  bool& flag_;
  bool before_;
};

class Graph {
 public:
  /// The part of a call's schedule that says how its tasks run.
  struct Rules {
    Executor executor = Executor::workers;
    bool keeps_to_gpus = false;  ///< no core runs a task that a GPU can
    bool keeps_to_cores = false;
    bool deterministic = false;  ///< and all GPUs that run tasks are of one kind
    /// Neighbours in a stage become one task. Where the graph is a chain anyway, their kernels then follow
    /// each other without a trip through the scheduler.
    bool joins_tasks = false;
    bool joins_gated_tasks = false;  ///< the same, for those under the graph's condition alone
    /// The most scratch in which a task's large products split their factors, for the tensor cores of a lower
    /// precision. Without any they do not.
    Index product_bytes = 0;
    bool is_awaited = false;  ///< the caller wants the results at home, not for further graphs
    /// The host does not wait for the tasks, so the conditional ones run whatever the condition.
    bool runs_ahead = false;
    /// It is meant for a shortcut, so a factorization does not update its next panel apart from the rest.
    bool is_sequence = false;
    bool places_tasks = true;
    bool ranks_tasks = true;
    bool has_gpus = false;
    Index gpus = 0;  ///< that the tasks are dealt out to; none if placement is left to the policy
    /// No tile of the result waits for another, so each GPU may take a patch of them.
    bool deals_patches = false;
    const Storage* misaligned = nullptr;  ///< an operand that is factored in an aligned copy
  };

  Graph(const char* routine, const Rules& rules) : routine_(routine), rules_(rules) {}

  const Rules& rules() const { return rules_; }

  void add(Task task);

  /// Tasks added while it lives are on the critical path. They get a lane of their own on each GPU.
  struct Urgency : ScopedFlag {
    Urgency(Graph& graph, bool urgent) : ScopedFlag(graph.urgent_, urgent) {}
  };

  /// Joined tasks keep to one lane. Those added while it lives take another, and yield the GPU to the first.
  struct Aside : ScopedFlag {
    explicit Aside(Graph& graph) : ScopedFlag(graph.is_aside_, true) {}
  };

  /// Tasks added while it lives may round the inputs of single-precision products to 11 bits, for the tensor
  /// cores.
  struct Rounding : ScopedFlag {
    explicit Rounding(Graph& graph) : ScopedFlag(graph.rounds_, true) {}
  };

  /// Tasks added while it lives run on the GPU that owns the block's first tile, whatever they write.
  class Placement {
   public:
    template <class Block>
    Placement(Graph& graph, Block block)
        : graph_(graph),
          before_(std::exchange(graph.anchor_, {&block.storage(), block.region().row, block.region().col})) {}
    Placement(const Placement&) = delete;
    Placement& operator=(const Placement&) = delete;
    ~Placement() { graph_.anchor_ = before_; }

   private:
    Graph& graph_;
    Anchor before_;
  };

  /// Says where the last task runs.
  void assign(Assignment assignment) { tasks_.back().assignment = assignment; }

  /// Says that much of the last task's first operand is final. It may go home while other tasks run, and
  /// then only what later tasks change has to follow.
  void send_home_early() { tasks_.back().sends_home = true; }

  /// Tasks added from now on count toward this stage's time.
  void begin_stage(const char* name) { stage_ = name; }

  /// Tasks added from now on do nothing unless the earlier ones leave 0 in `info`, which holds one Index.
  /// A graph has one such condition.
  void continue_only_if_zero(Storage& info) {
    condition_ = &info;
    is_conditional_ = true;
  }

  /// Tasks added from now on run whatever the condition.
  void continue_in_any_case() { is_conditional_ = false; }

  /// An array of the library's own lasts as long as the tasks.
  void adopt(std::shared_ptr<Storage> storage) { temporaries_.push_back(std::move(storage)); }
  bool has_adopted(const Storage* storage) const;
  /// As adopt(), but it keeps its entries past split_off().
  void adopt_lasting(std::shared_ptr<Storage> storage) { lasting_.push_back(std::move(storage)); }

  /// The tasks so far, as a graph of their own. This one goes on empty, with the same rules.
  Graph split_off();
  /// The same for the last tasks, which take the lasting arrays with them.
  Graph close();

  // For a graph whose tasks are shared out among the ranks of a program.
  std::deque<Task> take_tasks() { return std::exchange(tasks_, {}); }
  /// Adds a task as it is.
  void append(Task task) { tasks_.push_back(std::move(task)); }

  const char* routine() const { return routine_; }
  Index size() const { return static_cast<Index>(tasks_.size()); }

 private:
  friend class Batch;
  friend class LaneRun;

  const char* routine_;
  Rules rules_;
  std::deque<Task> tasks_;
  std::vector<std::shared_ptr<Storage>> temporaries_;
  std::vector<std::shared_ptr<Storage>> lasting_;
  Storage* condition_ = nullptr;
  const char* stage_ = nullptr;
  Anchor anchor_;
  bool urgent_ = false;
  bool rounds_ = false;
  bool is_aside_ = false;
  bool is_conditional_ = false;
};

}  // namespace tegula::runtime
