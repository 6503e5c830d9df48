// The state behind an OnStream or a MemoryQuery.
#pragma once

#include <memory>
#include <optional>

#include "src/runtime/device/cuda.hpp"
#include "tegula/stream.hpp"

namespace tegula::runtime {

class LaneSet;

class StreamScope {
 public:
  /// What the calls of a MemoryQuery would hold.
  struct Usage {
    Index now = 0;
    Index most = 0;
  };

  /// The innermost one of this thread, or null.
  static StreamScope* current();
  /// So that its status cannot pass for that of a later call, which gives none or throws.
  static void forget_last_call();

  StreamScope(Stream stream, StreamOptions options, std::shared_ptr<Usage> usage = nullptr,
              std::shared_ptr<LaneSet> lanes = nullptr);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

  Stream stream() const { return stream_; }
  const StreamOptions& options() const { return options_; }
  /// Null unless the calls are only measured.
  const std::shared_ptr<Usage>& usage() const { return usage_; }
  /// Those of a call on stacks, which it lends to the calls on its single members.
  const std::shared_ptr<LaneSet>& lanes() const { return lanes_; }

  // Each call on views or stacks begins, and then gives its statuses in one of two ways.

  /// Throws InvalidArgument unless there is room for so many statuses.
  void begin_call(const char* routine, Index count);
  /// With none, they are on their way to StreamOptions::info.
  void end_call_later(std::optional<Pending<StackStatus>> statuses);
  /// This does nothing after end_call_later().
  void end_call(const StackStatus& statuses);

  Pending<StackStatus> statuses() const;

 private:
  Stream stream_;
  StreamOptions options_;
  std::shared_ptr<Usage> usage_;
  std::shared_ptr<LaneSet> lanes_;
  StreamScope* outer_;
  Index count_ = 0;
  bool has_ended_ = false;
  std::optional<Pending<StackStatus>> statuses_;
};

/// The status for what a routine's kernels leave in `info`. A positive one means `failure`, to whose column
/// LAPACK adds `offset`.
Status status_of_info(Index info, Outcome failure, Index offset = 0);

/// Waits for the work that comes before a call's use of some memory: that of the stream which its view names,
/// and of the scope's, unless the call `is_queued` there.
void await_memory(std::optional<Stream> own, const cuda::Location& location, bool is_queued);

}  // namespace tegula::runtime
