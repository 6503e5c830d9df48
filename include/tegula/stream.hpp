// Calls on the caller's CUDA stream.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "tegula/allocator.hpp"
#include "tegula/stack.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula::runtime {
class StreamScope;
}

#pragma GCC visibility push(default)
namespace tegula {

struct StreamOptions {
  /// In place of the process's allocator. Only the calling thread calls it.
  std::optional<Allocator> allocator = {};
  /// Where each call stores its status, in the order of the stream, with an entry for each member of a stack.
  /// It lies in the same memory as the matrices. An entry is 0 after a success, minus the row or column for
  /// Outcome::not_finite, and else the column at fault. For `getrs` and `getri`, -k means that pivot k is out
  /// of range.
  std::span<Index> info = {};
  /// Each call waits for its result, and then behaves as it does outside the scope.
  bool waits = false;
};

/// While it lives, this thread's calls on views and stacks that lie on one CUDA device are queued on
/// `stream`, and return at once with Outcome::queued. They use no other GPU and no worker. The results of one
/// that fails are undefined. Other calls wait for the stream, and run as usual.
///
/// A call still waits if it has an operand in host memory or returns a number, and where a size depends on
/// computed values: for the vectors of an eigenproblem or an SVD, for an interval of eigenvalues, in the
/// mixed solvers, and in `heevd`, `hegvd`, `gesvd` and `gels` on stacks.
class OnStream {
 public:
  /// A null stream is CUDA's legacy default one.
  explicit OnStream(Stream stream, StreamOptions options = {});
  OnStream(const OnStream&) = delete;
  OnStream& operator=(const OnStream&) = delete;
  ~OnStream();

  /// Of the last call, or of the first member of a stack that failed. These outlive the scope. They throw
  /// Error if the statuses go to StreamOptions::info.
  Pending<Status> status() const;
  /// A call on one matrix counts as a stack of one.
  Pending<StackStatus> stack_status() const;

 private:
  std::unique_ptr<runtime::StreamScope> scope_;
};

/// While it lives, this thread's calls check their arguments and plan their work, but touch no array and
/// return Outcome::queued. They must be calls that an OnStream would queue.
class MemoryQuery {
 public:
  MemoryQuery();
  MemoryQuery(const MemoryQuery&) = delete;
  MemoryQuery& operator=(const MemoryQuery&) = delete;
  ~MemoryQuery();

  /// The most that one of them would hold at once from the allocator of an OnStream.
  std::size_t bytes() const;

 private:
  std::unique_ptr<runtime::StreamScope> scope_;
};

}  // namespace tegula
#pragma GCC visibility pop
