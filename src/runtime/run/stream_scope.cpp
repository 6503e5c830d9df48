#include "src/runtime/run/stream_scope.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/runtime/base/text.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

thread_local StreamScope* innermost = nullptr;

void store(const StackStatus& statuses, std::span<Index> info, Stream stream) {
  std::vector<Index> values(info.size());
  for (const auto& [member, status] : statuses.failures())
    values[member] = status.outcome() == Outcome::not_finite ? -status.column() : status.column();
  const cuda::Location location = is_forked() ? cuda::Location{} : cuda::locate(info.data());
  if (location.memory != Memory::device) {
    if (location.memory == Memory::pinned)
      cuda::await(stream, location);  // earlier statuses are on their way
    std::ranges::copy(values, info.begin());
    return;
  }
  const auto bytes = static_cast<Index>(info.size_bytes());
  const cuda::OnDevice scope(location.device);
  cuda::queue_copy(stream, {reinterpret_cast<std::byte*>(values.data()), bytes, 1, bytes},
                   {reinterpret_cast<std::byte*>(info.data()), bytes, 1, bytes});
}

}  // namespace

StreamScope* StreamScope::current() { return innermost; }

void StreamScope::forget_last_call() {
  if (innermost != nullptr) innermost->statuses_.reset();
}

StreamScope::StreamScope(Stream stream, StreamOptions options, std::shared_ptr<Usage> usage,
                         std::shared_ptr<LaneSet> lanes)
    : stream_(stream),
      options_(std::move(options)),
      usage_(std::move(usage)),
      lanes_(std::move(lanes)),
      outer_(innermost) {
  if (options_.allocator && (!options_.allocator->allocate || !options_.allocator->release))
    throw InvalidArgument("OnStream", "allocator", "lacks a function to allocate or to release");
  innermost = this;
}

StreamScope::~StreamScope() {
  // Scopes on the heap may end in any order.
  StreamScope** link = &innermost;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

void StreamScope::begin_call(const char* routine, Index count) {
  statuses_.reset();
  has_ended_ = false;
  count_ = count;
  if (!options_.info.empty() && std::ssize(options_.info) < count)
    throw InvalidArgument(routine, "info", text("has ", options_.info.size(), " entries, but needs ", count));
}

void StreamScope::end_call_later(std::optional<Pending<StackStatus>> statuses) {
  has_ended_ = true;
  statuses_ = std::move(statuses);
}

void StreamScope::end_call(const StackStatus& statuses) {
  if (std::exchange(has_ended_, true) || usage_) return;
  if (options_.info.empty()) {
    statuses_.emplace([statuses] { return statuses; }, [] { return true; });
  } else if (count_ > 0) {
    store(statuses, options_.info.first(count_), stream_);
  }
}

Pending<StackStatus> StreamScope::statuses() const {
  if (!options_.info.empty()) throw Error("the statuses of the calls on this stream go to its `info`");
  if (!statuses_)
    throw Error("there is no status: no call has been made, or the last one threw or was on tile matrices");
  return *statuses_;
}

Status status_of_info(Index info, Outcome failure, Index offset) {
  if (info < 0) return {Outcome::not_finite, -info};
  return info == 0 ? Status() : Status(failure, info, offset);
}

void await_memory(std::optional<Stream> own, const cuda::Location& location, bool is_queued) {
  if (innermost == nullptr) return cuda::await(own, location);
  if (innermost->usage()) return;
  const Stream stream = innermost->stream();
  if (own && own != stream) cuda::await(own, location);
  if (!is_queued || location.memory != Memory::device)
    cuda::await(stream != nullptr ? std::optional(stream) : std::nullopt, location);
}

}  // namespace tegula::runtime

namespace tegula {

OnStream::OnStream(Stream stream, StreamOptions options)
    : scope_(std::make_unique<runtime::StreamScope>(stream, std::move(options))) {}
OnStream::~OnStream() = default;

Pending<StackStatus> OnStream::stack_status() const { return scope_->statuses(); }

Pending<Status> OnStream::status() const {
  const auto all = std::make_shared<Pending<StackStatus>>(stack_status());
  const auto first_failure = [all] {
    const StackStatus statuses = all->get();
    return statuses.ok() ? Status() : statuses.failures().front().status;
  };
  return {first_failure, [all] { return all->is_ready(); }};
}

MemoryQuery::MemoryQuery()
    : scope_(std::make_unique<runtime::StreamScope>(nullptr, StreamOptions{},
                                                    std::make_shared<runtime::StreamScope::Usage>())) {}
MemoryQuery::~MemoryQuery() = default;

std::size_t MemoryQuery::bytes() const { return scope_->usage()->most; }

}  // namespace tegula
