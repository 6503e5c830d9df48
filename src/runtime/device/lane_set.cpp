#if TEGULA_WITH_CUDA
#include "src/runtime/device/lane_set.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace tegula::runtime {
namespace {

using kernels::check;

/// Each has cuBLAS's handles and memory of its own. With more busy streams than this, some wait for others.
constexpr std::size_t most_lane_sets = 8;
constexpr Index least_mailbox_entries = 512;

}  // namespace

Event::Event() { check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "making an event"); }
void Event::put_in(Stream stream) { check(cudaEventRecord(event_, stream), "ordering two streams"); }
void Event::hold_up(Stream stream) const {
  check(cudaStreamWaitEvent(stream, event_), "ordering two streams");
}
bool Event::is_reached() const { return cudaEventQuery(event_) != cudaErrorNotReady; }
void Event::wait() const { check(cudaEventSynchronize(event_), "waiting for a call"); }

Mailbox::Mailbox(int own_device, Index count) : device(own_device) {
  const std::size_t room = std::bit_ceil<std::size_t>(std::max(count, least_mailbox_entries));
  void* const block = cuda::allocate(device, Memory::pinned, room * sizeof(Index));
  if (block == nullptr) throw OutOfMemory(room * sizeof(Index), {}, "the statuses of a call");
  entries = {static_cast<Index*>(block), room};
}

Mailbox::~Mailbox() { cuda::release(device, Memory::pinned, entries.data()); }

std::shared_ptr<LaneSet> LaneSet::take(Gpu& gpu, Stream stream) {
  const std::scoped_lock lock(gpu.lane_sets_mutex);
  std::vector<std::shared_ptr<LaneSet>>& all = gpu.lane_sets;
  const auto first_free = [&](auto suits) {
    return std::ranges::find_if(all, [&](const auto& set) { return set.use_count() == 1 && suits(*set); });
  };
  auto found = first_free([&](const LaneSet& set) { return set.stream_ == stream; });
  if (found == all.end()) found = first_free([](const LaneSet& set) { return set.end_.is_reached(); });
  if (found == all.end() && all.size() >= most_lane_sets)
    found = first_free([](const LaneSet&) { return true; });
  if (found == all.end()) found = all.insert(all.end(), std::make_shared<LaneSet>(gpu));
  std::atomic_thread_fence(std::memory_order_acquire);  // use_count() orders nothing
  (*found)->stream_ = stream;
  (*found)->end_.hold_up(stream);  // an equal handle may be another thread's default stream
  return *found;
}

LaneSet::~LaneSet() {
  try {
    const cuda::OnDevice scope(gpu_.id);
    end_.wait();
    lanes_.clear();
    for (const auto& [number, stream] : side_streams_) cudaStreamDestroy(stream);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, and has freed them
  }
}

kernels::Cuda& LaneSet::lane(int number) { return lanes_.try_emplace(number).first->second; }

Stream LaneSet::side_stream(int number) {
  if (const auto found = side_streams_.find(number); found != side_streams_.end()) return found->second;
  int least = 0;
  int greatest = 0;
  Stream made = nullptr;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "making a stream");
  check(cudaStreamCreateWithPriority(&made, cudaStreamNonBlocking, number == 0 ? greatest : least),
        "making a stream");
  return side_streams_[number] = made;
}

Event& LaneSet::event(std::size_t number) {
  while (events_.size() <= number) events_.emplace_back();
  return events_[number];
}

void LaneSet::release_unused_blocks() {
  std::erase_if(blocks_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

std::shared_ptr<std::byte> LaneSet::block(Index bytes) {
  for (auto kept = blocks_.lower_bound(bytes); kept != blocks_.end(); ++kept) {
    if (kept->second.use_count() == 1) return kept->second;
  }
  MemoryPool& pool = gpu_.pool;
  const auto allocate = [&] {
    if (end_.is_reached()) release_unused_blocks();  // the pool would hand them to other streams
    pool.plan(bytes, gpu_.total_bytes);
    return static_cast<std::byte*>(pool.allocate(bytes));
  };
  std::byte* made = allocate();
  if (made == nullptr) {
    end_.wait();
    made = allocate();
  }
  if (made == nullptr) throw gpu_.out_of_memory(bytes, "the workspace of a call");
  std::shared_ptr<std::byte> owner(made, [&pool, bytes](std::byte* old) { pool.free(old, bytes); });
  return blocks_.emplace(bytes, std::move(owner))->second;
}

std::shared_ptr<Mailbox> LaneSet::mailbox(Index count) {
  const auto suits = [&](const auto& kept) {
    return kept.use_count() == 1 && std::ssize(kept->entries) >= count;
  };
  const auto found = std::ranges::find_if(mailboxes_, suits);
  return found != mailboxes_.end() ? *found
                                   : mailboxes_.emplace_back(std::make_shared<Mailbox>(gpu_.id, count));
}

}  // namespace tegula::runtime
#endif
