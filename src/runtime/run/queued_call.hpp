// A call within an OnStream whose arrays lie on one GPU. The calling thread queues all its kernels, and
// StarPU has no part in it.
#pragma once

#include <memory>
#include <span>

#include "src/runtime/graph/graph.hpp"
#include "src/runtime/run/stream_scope.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

class QueuedCall {
 public:
  struct Request {
    const char* routine;
    const Options& options;
    std::span<const int> devices;  ///< of its arrays
    Index host_bytes = 0;          ///< of the others
    Index count = 1;               ///< of its statuses
    bool must_wait = false;        ///< the host needs something that it computes
  };

  /// Null unless this thread has a scope and the call can be queued. Until it is destroyed, workers() is that
  /// GPU alone.
  static std::unique_ptr<QueuedCall> take(const Request& request);

  QueuedCall() = default;
  QueuedCall(const QueuedCall&) = delete;
  QueuedCall& operator=(const QueuedCall&) = delete;
  virtual ~QueuedCall() = default;

  /// If not, each graph ends as it does on the workers, with its results on the host.
  virtual bool runs_ahead() const = 0;
  /// Whether it is within a MemoryQuery.
  virtual bool is_only_measured() const = 0;
  /// Waits for the stream, so that the host can check the caller's pivots. False if it must not: a kernel
  /// then does, and a negative `info` names a pivot.
  virtual bool wait_for_pivots() = 0;

  /// Some entries of a graph's array that are the statuses of the members from one on.
  struct Report {
    const Storage* info;  ///< null for zeros
    Index first = 0;
    Index member = 0;
    Index count = 1;
  };

  /// Queues the tasks and then, if it runs ahead, the reports. Throws the first failure.
  virtual void run(Graph graph, std::span<const Report> reports) = 0;
  /// For the call on one member of a stack, which then reports in its place.
  virtual std::unique_ptr<StreamScope> scope_for(Index member) = 0;
  /// If it runs ahead, tells the scope of the reports. The arguments are those of status_of_info.
  virtual void end(Outcome failure, Index offset) = 0;
};

}  // namespace tegula::runtime
