#include "src/runtime/run/submission.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "src/runtime/device/blas_turns.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/run/host_demand.hpp"
#include "src/runtime/run/simulation.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#if TEGULA_WITH_CUDA
#include "kernels/cuda/worker.hpp"
#endif

namespace tegula::runtime {
namespace {

/// If no GPU has room for the largest task, the cores take all of them, unless the user's cap is the cause.
Plan make_plan(const std::deque<Task>& tasks, Graph::Rules rules) {
  try {
    return {tasks, rules, workers()};
  } catch (const OutOfMemory& error) {
    const bool is_capped = std::cmp_greater(error.bytes(), workers().memory_cap());
    if (is_capped || rules.deterministic || workers().cpus() == 0 || !lies_on_the_host(tasks)) throw;
  }
  rules.keeps_to_cores = true;
  return {tasks, rules, workers()};
}

bool covers(Region part, Region tile) {
  const Region common = intersection(part, tile);
  return common.rows == tile.rows && common.cols == tile.cols;
}

bool needs_old_entries(const Task& task, const Operand& operand, const Storage::Slot& slot) {
  if (operand.access == Access::read) return true;
  if (!slot.is_set || operand.access == Access::replace) return false;
  const bool may_leave_them = task.conditional && !operand.storage->is_workspace();
  return operand.access == Access::update || may_leave_them || !covers(operand.region, slot.region);
}

/// For a task that is about to go to the workers: attaches its tiles, notes which of them it writes, and
/// returns each once. A tile's old entries are fetched unless the task's first use replaces them.
std::vector<TileUse> claim_tiles(const Task& task) {
  std::vector<std::pair<Storage::Slot*, TileUse>> all;
  for (const Operand& operand : task.operands) {
    for (Storage::Slot* slot : operand.slots) {
      operand.storage->attach(*slot);
      all.push_back(
          {slot, {slot->handle, needs_old_entries(task, operand, *slot), operand.access != Access::read}});
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<TileUse> merged;
  for (const auto& [slot, use] : all) {
    if (merged.empty() || merged.back().tile.native() != use.tile.native()) merged.push_back(use);
    if (use.writes) merged.back().writes = slot->is_set = slot->is_dirty = true;
  }
  return merged;
}

/// A workspace of one tile, whose copies therefore do not pile up on the GPUs.
bool is_panel(const Operand& operand) {
  const Array& array = operand.storage->array();
  const Region tile = operand.slots.front()->region;
  return operand.storage->is_workspace() && tile.rows == array.extent.rows && tile.cols == array.extent.cols;
}

}  // namespace

Submission::Submission(Supervisor& supervisor, const Graph::Rules& rules, Countdown& unfinished,
                       Index host_bytes)
    : supervisor_(supervisor),
      tasks_(supervisor.tasks()),
      rules_(rules),
      unfinished_(unfinished),
      plan_(make_plan(tasks_, rules)) {
  require_running();
  const bool uses_cores = std::ranges::any_of(plan_.tasks, &TaskPlan::on_cpus);
  if (uses_cores && !is_simulated) reserve_blas_buffers(workers().cpus(), host_bytes);
  admission_.emplace(plan_.is_tight ? Admission::alone : plan_.share);
  if (uses_cores) cores_.emplace();
  if (!plan_.lots.empty() && runs_default_scheduler()) balancer_.emplace(tasks_, plan_, workers());
  if (plan_.cores_take_products) chains_.emplace(tasks_, plan_, workers());
  if (chains_ && rules.ranks_tasks && !plan_.window) chains_->rank_by_due();
  if (balancer_ ? balancer_->needs_window() : !plan_.rooms.empty()) window_.emplace(tasks_, plan_, workers());
  if (plan_.relays_panels) relay_.emplace();
}

template <class Work>
void Submission::guard(const Task& task, Work work) {
  if (!supervisor_.guard(task, work) && !workers().gpus().empty()) supervisor_.note_discarded(task);
}

void Submission::submit_all(std::span<const std::shared_ptr<Storage>> temporaries,
                            const std::function<void(Index)>& progress) {
  const Index total = std::ssize(tasks_);
  supervisor_.announce();
  if (is_simulated) simulate_planning(total);
  if (plan_.scratch_bytes > 0) scratch_ = TileHandle(plan_.scratch_bytes);
  unfinished_.add(total + 1);  // the last stands for this function
  for (Index i = 0; i < total; ++i) {
    for (Interruption::poll(); unfinished_.remaining() - (total - i) > max_in_flight; Interruption::poll())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    try {
      submit(i);
    } catch (...) {
      guard(tasks_[i], [] { throw; });
      retire(i);
    }
    if (progress) progress(i + 1);
  }
  for (const auto& temporary : temporaries) temporary->send_home();
  count_down();
}

void Submission::submit(Index number) {
  const Task& task = tasks_[number];
  const TaskPlan& plan = plan_.tasks[number];
  supervisor_.throw_if_stopped();
  if (window_ && balancer_) balancer_->bind(number);
  if (window_) window_->extend_to(number);
  if (task.conditional && !info_arrival_) await_info();
  runtime::submit(jobs_.emplace_back(*this, number),
                  {.name = task.name,
                   .flops = task.cost.flops,
                   .rank = plan.rank,
                   .tiles = claim_tiles(task),
                   .scratch = plan.needs_scratch ? scratch_ : TileHandle(),
                   .tokens = relay_panels(number),
                   .awaited = task.conditional ? &*info_arrival_ : nullptr});
  if (window_ && rules_.is_awaited) window_->send_home_final_tiles(number);
  if (!task.sends_home || !rules_.is_awaited) return;
  const Operand& result = task.operands.front();
  if (result.storage->array().device) return;
  for (Storage::Slot* slot : result.slots) result.storage->send_home(*slot);
}

/// The gate decides once `info` has reached the host, and the conditional tasks wait for that.
void Submission::await_info() {
  Gate& gate = supervisor_.gate();
  Storage::Slot& info = gate.info_tile();
  gate.info()->attach(info);
  unfinished_.add(1);
  info_arrival_.emplace(
      info.handle, [&gate] { gate.decide(); }, [this] { count_down(); });
}

/// Tells the relay of the task's panels, and returns the tokens that the task must take.
std::vector<Token> Submission::relay_panels(Index number) {
  const std::optional<unsigned> node = plan_.node_of(number, workers());
  if (!relay_ || !node) return {};
  std::vector<Token> tokens;
  for (const Operand& operand : tasks_[number].operands) {
    // Where each GPU has room for all tiles, any may pile up.
    const bool may_stay = plan_.rooms.empty() && operand.slots.size() == 1;
    if (!is_panel(operand) && !may_stay) continue;
    const Storage::Slot& slot = *operand.slots.front();
    // The tiles of a tile matrix may be on any GPU already, so they count as being where they are needed.
    const unsigned home = rules_.is_awaited ? operand.storage->home_of(slot) : *node;
    if (operand.access != Access::read) {
      relay_->write(slot.handle, *node, operand.bytes_of(operand.region));
    } else if (const auto token = relay_->read(slot.handle, *node, home, operand.bytes_of(slot.region))) {
      tokens.push_back(*token);
    }
  }
  return tokens;
}

/// For a task that has finished, or could not be submitted.
void Submission::retire(Index number) {
  if (chains_) chains_->finished(number);
  if (window_) window_->finished(number);
  count_down();
}

void Submission::count_down() {
  unfinished_.count_down([&] {
    supervisor_.conclude();
    cores_.reset();
    admission_.reset();
    awake_.reset();
  });
}

void Submission::unregister_own_data() {
  relay_.reset();
  if (scratch_) std::exchange(scratch_, {}).unregister(false);
}

bool Submission::TaskJob::may_run_on(const Worker& worker) const {
  return owner_.plan_.allows(task_, plan_, worker);
}

std::optional<Index> Submission::TaskJob::settle() {
  if (owner_.balancer_ && !owner_.window_) owner_.balancer_->bind(number_);
  return owner_.chains_ ? owner_.chains_->settle(number_) : std::nullopt;
}

/// The lanes share their GPU, but an urgent task overtakes the others.
double Submission::TaskJob::expected_seconds(const Gpu* gpu) const {
  const std::size_t sharing = gpu == nullptr || task_.urgent ? 1 : gpu->lanes.size();
  return seconds(task_, gpu) * static_cast<double>(sharing);
}

std::uint32_t Submission::TaskJob::footprint() const {
  std::uint32_t all = hash(&task_.cost.flops, sizeof(double), task_.cost.single ? 1 : 0);
  for (const Operand& operand : task_.operands) {
    const std::array sizes{operand.region.rows, operand.region.cols, operand.storage->array().entry_bytes};
    all = hash(sizes.data(), sizeof(sizes), all);
  }
  return all;
}

/// A chain of short kernels would wait behind the other lanes' long ones at every link.
bool Submission::TaskJob::overtakes() const {
  return task_.urgent || (task_.cost.steps > 0 && !task_.is_aside && owner_.rules_.ranks_tasks);
}

void Submission::TaskJob::run(const Seat& seat) {
  run_ = {task_.name, seat.gpu != nullptr ? seat.gpu->id : the_host, seat.lane, Clock::now(), {}};
  if (seat.gpu != nullptr) seat.gpu->pool.task_started();
  if (seat.gpu != nullptr && owner_.balancer_) owner_.balancer_->started(number_, plan_.gpu, run_.start);
  if (is_simulated) return simulate(task_, seat.node, seat.gpu, seat.gpu != nullptr && overtakes());
  if (seat.gpu != nullptr) return owner_.guard(task_, [&] { run_on_gpu(seat); });
  keep_blas_serial_in_this_thread();
  owner_.guard(task_, [&] { owner_.supervisor_.run_on_core(task_, seat.node); });
}

void Submission::TaskJob::run_on_gpu(const Seat& seat) const {
  const Replica scratch = plan_.needs_scratch ? *seat.scratch : Replica{};
  if (scratch.is_lost) std::rethrow_exception(scratch.why_lost(seat.node));
  [[maybe_unused]] Gpu& gpu = *seat.gpu;
#if TEGULA_WITH_OPENCL
  if (gpu.opencl)
    return gpu.opencl->run(scratch.bytes,
                           [&](kernels::OpenCl& worker) { execute(task_, worker, seat.node); });
#endif
#if TEGULA_WITH_CUDA
  std::shared_ptr<kernels::Cuda>& lane = gpu.lanes[seat.lane];
  if (!lane) gpu.blame_memory([&] { lane = cuda::make_lane(gpu.id); });
  const kernels::Cuda::Task scope(*lane, seat.stream, overtakes(), scratch.bytes);
  gpu.blame_memory([&] { execute(task_, *lane, seat.node); });
#endif
}

void Submission::TaskJob::finish() {
  run_.end = Clock::now();
  if (run_.device != the_host) workers().gpu_with_id(run_.device)->pool.task_finished();
  if (run_.device != the_host && owner_.balancer_) owner_.balancer_->finished(number_, plan_.gpu, run_.end);
  owner_.supervisor_.note(number_, run_, plan_.rank);
  owner_.retire(number_);
}

}  // namespace tegula::runtime
