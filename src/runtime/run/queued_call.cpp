#include "src/runtime/run/queued_call.hpp"

#include <algorithm>

#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

#if TEGULA_WITH_CUDA
#include "src/runtime/device/lane_set.hpp"
#include "src/runtime/plan/plan.hpp"
#include "src/runtime/run/lane_run.hpp"
#include "src/runtime/starpu/runtime.hpp"
#endif

namespace tegula::runtime {
namespace {

#if TEGULA_WITH_CUDA

/// Allocators reuse blocks best if there are few sizes.
constexpr Index block_unit = Index{64} << 10;

/// The others are about the workers, or about the memory that they manage.
bool allows_lone_gpu(const Options& options, int device) {
  const bool is_in_use = options.devices.empty() ? device < options.gpus.value_or(device + 1)
                                                 : std::ranges::count(options.devices, device) > 0;
  return is_in_use && options.backend != "opencl" && !options.trace && !options.scheduler &&
         !options.gpu_memory_mib && !options.deterministic.value_or(false) &&
         options.shortcuts.value_or(true);
}

/// The usual way refuses a stream that is being captured, and keeps clear of the legacy one while another is.
bool takes_work(Stream stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &capture) == cudaSuccess) return capture == cudaStreamCaptureStatusNone;
  cudaGetLastError();
  return false;
}

Pending<StackStatus> statuses_in(std::shared_ptr<Mailbox> mailbox, const char* routine, Index count,
                                 Outcome failure, Index offset, bool checks_pivots) {
  const auto read = [=] {
    const cuda::OnDevice scope(mailbox->device);
    mailbox->arrival.wait();
    std::vector<StackStatus::Failure> failures;
    for (Index k = 0; k < count; ++k) {
      const Index info = mailbox->entries[k];
      if (info < 0 && checks_pivots) {
        throw InvalidArgument(routine, "pivots",
                              text("is illegal at index ", -info - 1,
                                   count > 1 ? text(", in matrix ", k, " of the stack") : ""));
      }
      if (info != 0) failures.push_back({k, status_of_info(info, failure, offset)});
    }
    return StackStatus(std::move(failures));
  };
  return {read, [mailbox] {
            const cuda::OnDevice scope(mailbox->device);
            return mailbox->arrival.is_reached();
          }};
}

class OnLoneGpu final : public QueuedCall {
 public:
  OnLoneGpu(StreamScope& scope, std::shared_ptr<Workers> workers, const Request& request)
      : scope_(scope), routine_(request.routine), count_(request.count), workers_(std::move(workers)) {
    const std::span<Index> info = scope.options().info;
    const cuda::Location place = info.empty() ? cuda::Location{Memory::pinned} : cuda::locate(info.data());
    const bool reaches_info =
        place.memory == Memory::pinned || (place.memory == Memory::device && place.device == gpu_.id);
    runs_ahead_ = reaches_info && !request.must_wait && request.host_bytes == 0 && !scope.options().waits;
  }

  bool runs_ahead() const override { return runs_ahead_; }
  bool is_only_measured() const override { return scope_.usage() != nullptr; }
  bool wait_for_pivots() override {
    checks_pivots_ = runs_ahead_ || is_only_measured();
    if (!checks_pivots_) cuda::await(scope_.stream(), {Memory::device, gpu_.id});
    return !checks_pivots_;
  }

  void run(Graph graph, std::span<const Report> reports) override {
    LaneRun run(graph, gpu_);
    for (const Storage* workspace : run.mirroring().workspaces()) {
      if (graph.has_adopted(workspace) && !lasting_.contains(workspace->number())) continue;
      std::shared_ptr<std::byte>& kept = lasting_[workspace->number()];
      if (!kept) kept = block(Mirroring::room_for(*workspace));
      run.mirroring().place_apart(workspace, kept.get());
    }
    const std::shared_ptr<std::byte> memory = block(run.bytes());
    if (is_only_measured()) return;
    // Most of a small call's time is launches, and a routine that cannot fail needs none for a mailbox.
    const bool cannot_fail = count_ == 1 && reports.size() == 1 && reports.front().info == nullptr;
    if (!runs_ahead_ || (cannot_fail && scope_.options().info.empty())) reports = {};
    if (!reports.empty()) statuses();  // while nothing has been changed

    gpu_.blame_memory([&] { run.queue(lanes(), scope_.stream(), memory.get(), !runs_ahead_); });
    for (const Report& report : reports) queue(report, run.mirroring().mirrors());
    lanes().mark_end();
    run.throw_first_failure();
  }

  std::unique_ptr<StreamScope> scope_for(Index member) override {
    StreamOptions options{.allocator = scope_.options().allocator, .waits = !runs_ahead_};
    if (is_only_measured()) return std::make_unique<StreamScope>(scope_.stream(), options, scope_.usage());
    if (runs_ahead_) options.info = statuses().subspan(member, 1);
    lanes();
    return std::make_unique<StreamScope>(scope_.stream(), options, nullptr, lanes_);
  }

  void end(Outcome failure, Index offset) override {
    if (!runs_ahead_ || is_only_measured()) return;
    if (!scope_.options().info.empty()) return scope_.end_call_later({});
    const Index count = mailbox_ ? count_ : 0;
    statuses();
    mailbox_->arrival.put_in(scope_.stream());
    scope_.end_call_later(statuses_in(mailbox_, routine_, count, failure, offset, checks_pivots_));
  }

 private:
  LaneSet& lanes() {
    if (!lanes_) gpu_.blame_memory([&] { lanes_ = LaneSet::take(gpu_, scope_.stream()); });
    return *lanes_;
  }

  std::shared_ptr<std::byte> own_block(Index bytes) {
    try {
      return lanes().block(bytes);
    } catch (const OutOfMemory&) {
      release_memory();  // the workers and the other lane sets keep blocks too
    }
    return lanes().block(bytes);
  }

  std::shared_ptr<std::byte> block(Index bytes) {
    if (bytes == 0) return nullptr;
    bytes = round_up(bytes, block_unit);
    if (const std::shared_ptr<StreamScope::Usage>& usage = scope_.usage()) {
      usage->most = std::max(usage->most, usage->now += bytes);
      static std::byte nothing;
      return {&nothing, [usage, bytes](std::byte* /*block*/) { usage->now -= bytes; }};
    }
    const std::optional<Allocator>& own = scope_.options().allocator;
    const Allocator* const allocator = own ? &*own : gpu_.allocator.get();
    if (allocator == nullptr) return own_block(bytes);
    void* const given = allocator->allocate(bytes, gpu_.id, scope_.stream());
    if (given == nullptr)
      throw gpu_.out_of_memory(bytes, "the workspace of a call, but the allocator has no room");
    std::shared_ptr<std::byte> owner(static_cast<std::byte*>(given), [=, this](std::byte* old) {
      allocator->release(old, bytes, gpu_.id, scope_.stream());
    });
    if (reinterpret_cast<std::uintptr_t>(given) % kernels::scratch_alignment == 0) return owner;
    throw InvalidArgument(routine_, "allocator",
                          text("gave a block that is not aligned to ", kernels::scratch_alignment, " bytes"));
  }

  std::span<Index> statuses() {
    if (!scope_.options().info.empty()) return scope_.options().info;
    if (!mailbox_) mailbox_ = lanes().mailbox(count_);
    return mailbox_->entries;
  }

  void queue(const Report& report, const Mirrors& mirrors) {
    auto* const to = reinterpret_cast<std::byte*>(&statuses()[report.member]);
    constexpr Index each = sizeof(Index);
    const Index bytes = report.count * each;
    if (const auto mirror = mirrors.find(report.info); mirror != mirrors.end()) {
      cuda::queue_copy(scope_.stream(), {mirror->second + report.first * each, bytes, 1, bytes},
                       {to, bytes, 1, bytes});
    } else {
      kernels::check(cudaMemsetAsync(to, 0, bytes, scope_.stream()), "storing a status");
    }
  }

  StreamScope& scope_;
  const char* routine_;
  Index count_;
  bool runs_ahead_ = false;
  bool checks_pivots_ = false;  ///< on the device
  Engagement engagement_{Engagement::Need::gpus};
  std::shared_ptr<Workers> workers_;
  ActingWorkers acting_{workers_.get()};
  Gpu& gpu_ = workers_->gpus().front();
  cuda::OnDevice device_{gpu_.id};
  std::shared_ptr<LaneSet> lanes_ = scope_.lanes();
  std::shared_ptr<Mailbox> mailbox_;
  std::map<int, std::shared_ptr<std::byte>>
      lasting_;  ///< by their numbers, the workspaces that serve several graphs
};

std::unique_ptr<QueuedCall> try_to_queue(StreamScope& scope, const QueuedCall::Request& request) {
  if (request.devices.empty() || request.host_bytes > most_shared_bytes || is_forked()) return nullptr;
  const int device = request.devices.front();
  if (std::ranges::count(request.devices, device) < std::ssize(request.devices) ||
      !allows_lone_gpu(request.options, device))
    return nullptr;
  const Engagement engagement(Engagement::Need::gpus);
  std::shared_ptr<Workers> workers = lone_gpu(device);
  if (!workers) return nullptr;
  auto call = std::make_unique<OnLoneGpu>(scope, std::move(workers), request);
  return scope.usage() || takes_work(scope.stream()) ? std::move(call) : nullptr;
}

#else

std::unique_ptr<QueuedCall> try_to_queue(StreamScope& /*scope*/, const QueuedCall::Request& /*request*/) {
  return nullptr;
}

#endif

}  // namespace

std::unique_ptr<QueuedCall> QueuedCall::take(const Request& request) {
  StreamScope* const scope = StreamScope::current();
  if (scope == nullptr) return nullptr;
  std::unique_ptr<QueuedCall> call = try_to_queue(*scope, request);
  if (call || !scope->usage()) return call;
  throw Error(text(request.routine,
                   ": its memory is known beforehand only if it can be queued on a stream, with its matrices "
                   "on one CUDA device"));
}

}  // namespace tegula::runtime
