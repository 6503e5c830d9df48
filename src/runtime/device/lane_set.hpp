// What a GPU lends to one call on the caller's stream. Each call's work follows that of the call that had the
// set before, so its memory can pass from one to the next while they are still queued.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>

#include "kernels/cuda/worker.hpp"
#include "src/runtime/device/gpu.hpp"

namespace tegula::runtime {

/// A point in a stream of the current device. It counts as reached until it is first put there.
class Event {
 public:
  Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  void put_in(Stream stream);
  void hold_up(Stream stream) const;
  bool is_reached() const;
  void wait() const;

 private:
  cudaEvent_t event_ = nullptr;
};

/// Pinned memory for a call's statuses.
struct Mailbox {
  Mailbox(int own_device, Index count);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  int device;
  Event arrival;
  std::span<Index> entries;
};

/// Its device must be current, except when it is destroyed.
class LaneSet {
 public:
  /// One that nobody has, and if possible, one that will not make `stream` wait for another.
  static std::shared_ptr<LaneSet> take(Gpu& gpu, Stream stream);

  explicit LaneSet(Gpu& gpu) : gpu_(gpu) {}
  LaneSet(const LaneSet&) = delete;
  LaneSet& operator=(const LaneSet&) = delete;
  ~LaneSet();

  kernels::Cuda& lane(int number);
  /// The first has a high priority.
  Stream side_stream(int number);
  Event& event(std::size_t number);

  /// From the GPU's pool. Throws OutOfMemory.
  std::shared_ptr<std::byte> block(Index bytes);
  /// With room for at least so many.
  std::shared_ptr<Mailbox> mailbox(Index count);

  /// Says that the work so far is all in the stream that the set was taken for, or precedes that.
  void mark_end() { end_.put_in(stream_); }

 private:
  void release_unused_blocks();

  Gpu& gpu_;
  Stream stream_ = nullptr;
  Event end_;
  std::map<int, kernels::Cuda> lanes_;
  std::map<int, Stream> side_streams_;
  std::deque<Event> events_;
  // Those with another owner too are in use.
  std::multimap<Index, std::shared_ptr<std::byte>> blocks_;
  std::vector<std::shared_ptr<Mailbox>> mailboxes_;
};

}  // namespace tegula::runtime
