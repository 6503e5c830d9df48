#include "src/runtime/run/batch.hpp"

#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <thread>
#include <utility>

#include "kernels/cpu/blas_library/library.hpp"
#include "kernels/cpu/worker.hpp"
#include "src/runtime/device/blas_turns.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/plan/admission.hpp"
#include "src/runtime/plan/plan.hpp"
#include "src/runtime/run/changes.hpp"
#include "src/runtime/run/execute.hpp"
#include "src/runtime/run/host_demand.hpp"
#include "src/runtime/starpu/codelet.hpp"
#include "src/runtime/starpu/idle_cores.hpp"
#include "src/runtime/starpu/relay.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/starpu/tile_interface.hpp"
#include "src/runtime/starpu/window.hpp"
#if TEGULA_WITH_CUDA
#include "kernels/cuda/worker.hpp"
#include "src/runtime/run/shortcut.hpp"
#endif

namespace tegula::runtime {
namespace {

/// StarPU takes a kilobyte or two for each task that is waiting.
constexpr Index max_in_flight = 50'000;

using Accesses = std::vector<std::pair<Storage::Slot*, starpu_data_access_mode>>;

/// The task's tiles, each once. A tile's old entries are fetched unless the first use replaces them.
Accesses accesses_of(const Task& task) {
  Accesses accesses;
  for (const Operand& operand : task.operands) {
    for (Storage::Slot* slot : operand.slots) {
      operand.storage->attach(*slot);
      const Region part = operand.region;
      const Region tile = slot->region;
      const bool covered = part.row <= tile.row && part.row + part.rows >= tile.row + tile.rows &&
                           part.col <= tile.col && part.col + part.cols >= tile.col + tile.cols;
      const bool may_keep_old = task.conditional && !operand.storage->is_workspace();
      const bool replaced = !slot->is_set || operand.access == Access::replace ||
                            (operand.access == Access::write && covered && !may_keep_old);
      const starpu_data_access_mode writing = replaced ? STARPU_W : STARPU_RW;
      accesses.emplace_back(slot, operand.access == Access::read ? STARPU_R : writing);
    }
  }
  std::stable_sort(accesses.begin(), accesses.end(), [](auto a, auto b) { return a.first < b.first; });
  Accesses merged;
  for (const auto& [slot, mode] : accesses) {
    if (merged.empty() || merged.back().first != slot) merged.emplace_back(slot, mode);
    starpu_data_access_mode& all = merged.back().second;
    if (all != STARPU_W) all = static_cast<starpu_data_access_mode>(all | mode);
    if ((mode & STARPU_W) != 0) slot->is_set = slot->is_dirty = true;
  }
  return merged;
}

int priority_of(double rank) {
  const int least = std::max(starpu_sched_get_min_priority(), 0);
  const int most = std::min(starpu_sched_get_max_priority(), least + 1'000'000);
  return least + static_cast<int>(rank * (most - least));
}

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

void note_outputs(Changes* changes, const Task& task) {
  for (const Operand& operand : task.operands) {
    if (changes != nullptr && operand.access != Access::read) changes->note(operand.storage->array().data);
  }
}

/// A task on a GPU is given the tiles that it replaces without their entries. They go home even if it fails.
void note_discarded(Changes* changes, const Task& task) {
  for (const Operand& operand : task.operands) {
    const bool keeps_entries =
        operand.needs_old_entries() || (operand.access == Access::write && task.conditional);
    if (changes != nullptr && !keeps_entries) changes->note(operand.storage->array().data);
  }
}

Index read_condition(const Storage& info) { return *reinterpret_cast<const Index*>(info.array().data); }

}  // namespace

/// What exists only while StarPU has the tasks.
struct Batch::Scheduled {
  Scheduled(const Graph& graph, Index spared_bytes) : plan(make_plan(graph.tasks_, graph.rules_)) {
    require_running();
    const bool uses_cores =
        std::any_of(plan.tasks.begin(), plan.tasks.end(), std::mem_fn(&TaskPlan::on_cpus));
    if (uses_cores && !is_simulated) reserve_blas_buffers(workers().cpus(), spared_bytes);
    admission.emplace(plan.is_tight ? Admission::alone : plan.share);
    if (uses_cores) cores.emplace(IdleCores::instance());
    if (!plan.rooms.empty()) window.emplace(graph.tasks_, plan, workers());
    if (plan.relays_panels) relay.emplace();
  }

  Hold hold;
  Changes* changes = Changes::watched();
  std::optional<Awake> awake{std::in_place};
  Plan plan;
  std::optional<Admission> admission;
  std::optional<IdleCores::Needed> cores;
  std::optional<Window> window;
  std::optional<Relay> relay;
  std::deque<Job> jobs;
  starpu_data_handle_t scratch = nullptr;
  starpu_data_handle_t condition = nullptr;
  /// Conditional tasks wait for it until the condition is known. StarPU would notify a task twice that
  /// names it while it finishes, so it is taken from here, under the lock, before it is submitted.
  starpu_task* gate = nullptr;
  std::mutex gate_mutex;
};

/// A task as StarPU's callbacks see it.
struct Batch::Job {
  Batch& batch;
  const Task& task;
  const TaskPlan& plan;
  Index number;
  Run run = {};

  static Job& of(void* argument) { return *static_cast<Job*>(argument); }

  static int can_execute(unsigned worker, starpu_task* task, unsigned /*implementation*/) {
    const Job& job = of(task->cl_arg);
    return static_cast<int>(job.batch.scheduled_->plan.allows(job.task, job.plan, workers().worker(worker)));
  }

  static double microseconds(starpu_task* task, starpu_perfmodel_arch* arch, unsigned /*implementation*/) {
    const Task& own = of(task->cl_arg).task;
    const starpu_perfmodel_device& device = arch->devices[0];
    if (device.type == STARPU_CPU_WORKER || workers().gpus().empty()) return 1e6 * seconds(own, nullptr);
    Gpu* gpu = workers().gpu_with_id((device.type == STARPU_OPENCL_WORKER ? first_opencl : 0) + device.devid);
    if (gpu == nullptr) gpu = &workers().gpus().front();  // StarPU was told that all GPUs are alike
    const std::size_t sharing = own.urgent ? 1 : gpu->lanes.size();
    return 1e6 * seconds(own, gpu) * static_cast<double>(sharing);
  }

  /// Tasks with one name and one footprint should take the same time.
  static std::uint32_t footprint(starpu_task* task) {
    const Task& own = of(task->cl_arg).task;
    std::uint32_t hash = starpu_hash_crc32c_be_n(&own.cost.flops, sizeof(double), own.cost.single ? 1 : 0);
    for (const Operand& operand : own.operands) {
      const std::array sizes{operand.region.rows, operand.region.cols, operand.storage->array().entry_bytes};
      hash = starpu_hash_crc32c_be_n(sizes.data(), sizeof(sizes), hash);
    }
    return hash;
  }

  /// A chain of short kernels would wait behind the other lanes' long ones at every link.
  bool overtakes() const { return task.urgent || (task.cost.steps > 0 && batch.graph_.rules_.ranks_tasks); }

  static void on_cpu(void** /*buffers*/, void* argument) {
    Job& job = of(argument);
    job.run = {job.task.name, the_host, starpu_worker_get_id(), Clock::now(), {}};
    const unsigned node = starpu_worker_get_local_memory_node();
    if constexpr (is_simulated) return simulate(job.task, node, nullptr, false);
    keep_blas_serial_in_this_thread();
    job.batch.guard(job.task, [&] { job.batch.run_on_core(job.task, node); });
  }

  Gpu& start_on_gpu() {
    const Worker& worker = workers().worker(starpu_worker_get_id());
    Gpu& gpu = workers().gpus()[worker.gpu];
    run = {task.name, gpu.id, worker.lane, Clock::now(), {}};
    gpu.pool.task_started();
    return gpu;
  }

  Tile<std::byte> scratch(void** buffers, const Gpu& gpu) const {
    const Replica own = plan.needs_scratch ? *static_cast<Replica*>(buffers[0]) : Replica{};
    if (own.is_lost) std::rethrow_exception(lost_tile(own, gpu.node));
    return own.bytes;
  }

  static void on_cuda([[maybe_unused]] void** buffers, void* argument) {
    Job& job = of(argument);
    [[maybe_unused]] Gpu& gpu = job.start_on_gpu();
    if constexpr (is_simulated) simulate(job.task, gpu.node, &gpu, job.overtakes());
#if TEGULA_WITH_CUDA
    job.batch.guard(job.task, [&] {
      const Tile<std::byte> scratch = job.scratch(buffers, gpu);
      std::shared_ptr<kernels::Cuda>& lane = gpu.lanes[job.run.lane];
      if (!lane) gpu.blame_memory([&] { lane = cuda::make_lane(gpu.id); });
      const kernels::Cuda::Task scope(*lane, starpu_cuda_get_local_stream(), job.overtakes(), scratch);
      lane->let_products_round(job.task.rounds);
      gpu.blame_memory([&] { execute(job.task, *lane, gpu.node); });
    });
#endif
  }

  static void on_opencl([[maybe_unused]] void** buffers, [[maybe_unused]] void* argument) {
#if TEGULA_WITH_OPENCL
    Job& job = of(argument);
    const Gpu& gpu = job.start_on_gpu();
    job.batch.guard(job.task, [&] {
      gpu.opencl->run(job.scratch(buffers, gpu),
                      [&](kernels::OpenCl& worker) { execute(job.task, worker, gpu.node); });
    });
#endif
  }

  static void on_done(void* argument) {
    Job& job = of(argument);
    job.run.end = Clock::now();
    if (job.run.device >= 0) workers().gpu_with_id(job.run.device)->pool.task_finished();
    job.batch.note(job.number, job.run);
    if (auto& window = job.batch.scheduled_->window) window->finished(job.number);
    job.batch.count_done();
    count_unfinished_tasks(-1);
  }

  starpu_codelet& codelet() const {
    constexpr Callbacks callbacks{can_execute,
                                  microseconds,
                                  footprint,
                                  on_cpu,
                                  drives_gpus ? on_cuda : nullptr,
                                  TEGULA_WITH_OPENCL != 0 ? on_opencl : nullptr};
    return codelet_for(task.name, workers().uses_history_models(), callbacks);
  }
};

Batch::Batch(Graph graph) : graph_(std::move(graph)) {
  if (graph_.tasks_.empty()) return;
  kernels::require_blas();
  if (graph_.rules().executor == Executor::shortcut && run_by_shortcut()) return;
  const std::optional<Index> needed = graph_.rules().executor == Executor::calling_thread
                                          ? std::nullopt
                                          : room_for_workers(graph_.tasks_, max_in_flight);
  if (needed) {
    scheduled_ = std::make_unique<Scheduled>(graph_, *needed);
  } else {
    reserve_blas_buffers(1, 0);
  }
  announce();
  scheduled_ ? submit_all() : run_in_calling_thread();
}

Batch::~Batch() {
  try {
    finish();
  } catch (const std::exception&) {  // in a forked process: the tasks are the parent's
    static_cast<void>(scheduled_.release());
  }
}

template <class Action>
void Batch::guard(const Task& task, Action run) noexcept {
  if (task.conditional && !condition_holds_) return;
  Changes* const changes = scheduled_ ? scheduled_->changes : Changes::watched();
  try {
    throw_if_stopped();
    for (const Operand& operand : task.operands) {
      if (const std::exception_ptr inherited = operand.storage->failure()) std::rethrow_exception(inherited);
    }
    note_outputs(changes, task);
    run();
  } catch (...) {
    if (scheduled_ && !workers().gpus().empty()) note_discarded(changes, task);
    for (const Operand& operand : task.operands) {
      if (operand.access != Access::read) operand.storage->fail(std::current_exception());
    }
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

void Batch::throw_if_stopped() const {
  if (has_abandoned_its_call(submitter_)) throw Error("the process is exiting");
  if (interruption_ && interruption_->has_come()) throw Interrupted();
}

void Batch::run_on_core(const Task& task, Place place) const {
  kernels::Cpu worker;
  for (const Task& part : task.parts.empty() ? std::span(&task, 1) : std::span(task.parts)) {
    Interruption::poll();
    throw_if_stopped();
    const BlasTurn turn;
    execute(part, worker, place);
  }
}

void Batch::announce() {
  double flops = 0;
  for (const Task& task : graph_.tasks_) flops += task.cost.flops;
  record().submitted(flops);
  if (record().is_tracing()) traced_ = record().outline(graph_.routine_, graph_.tasks_, graph_.condition_);
}

void Batch::note(Index task, const Run& run) {
  record().finished(run, graph_.tasks_[task].cost.flops);
  stages_.add(graph_.tasks_[task].stage, run);
  if (traced_.empty()) return;
  traced_[task].run = run;
  if (scheduled_) traced_[task].rank = scheduled_->plan.tasks[task].rank;
  record().finished(std::move(traced_[task]));
}

void Batch::run_in_calling_thread() {
  for (Index i = 0; i < graph_.size(); ++i) {
    const Task& task = graph_.tasks_[i];
    if (task.conditional) condition_holds_ = read_condition(*graph_.condition_) == 0;
    const Clock::time_point start = Clock::now();
    const Mirrors none;
    guard(task, [&] { run_on_core(task, &none); });
    note(i, {task.name, the_host, 0, start, Clock::now()});
  }
  record().finished(stages_.times());
}

bool Batch::run_by_shortcut() {  // NOLINT(*-to-static): only without CUDA
#if TEGULA_WITH_CUDA
  const std::deque<Task>& tasks = graph_.tasks_;
  const std::unique_ptr<Shortcut> shortcut = Shortcut::take(tasks);
  if (!shortcut) return false;
  announce();
  for (auto task = tasks.begin(); task != tasks.end(); ++task) {
    if (task->conditional) condition_holds_ = read_condition(*graph_.condition_) == 0;
    const Clock::time_point start = Clock::now();
    const auto next = std::next(task);
    const bool is_needed =
        next == tasks.end() || next->conditional != task->conditional || next->stage != task->stage;
    guard(*task, [&] {
      shortcut->queue(*task);
      if (is_needed) shortcut->wait();
    });
    note(task - tasks.begin(), {task->name, shortcut->gpu().id, 0, start, Clock::now()});
  }
  record().finished(stages_.times());
  return true;
#else
  return false;
#endif
}

void Batch::submit_all() {
  Scheduled& own = *scheduled_;
  if constexpr (is_simulated) simulate_planning(graph_.size());
  if (own.plan.scratch_bytes > 0)
    own.scratch = register_tile({nullptr, own.plan.scratch_bytes, 1}, -1, nullptr);
  const Index total = graph_.size();
  remaining_ = total + 1;  // the last stands for this function
  for (Index i = 0; i < total; ++i) {
    for (Interruption::poll(); remaining_ - (total - i) > max_in_flight; Interruption::poll())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    count_unfinished_tasks(1);
    try {
      throw_if_stopped();
      if (own.window) own.window->extend_to(i);
      submit(own.jobs.emplace_back(Job{*this, graph_.tasks_[i], own.plan.tasks[i], i}));
    } catch (...) {
      count_unfinished_tasks(-1);
      guard(graph_.tasks_[i], [] { throw; });
      if (own.window) own.window->finished(i);
      count_done();
    }
  }
  for (const auto& temporary : graph_.temporaries_) temporary->send_home();
  count_done();
}

void Batch::submit(Job& job) {
  if (job.task.conditional && scheduled_->condition == nullptr) submit_condition();
  const Accesses accesses = accesses_of(job.task);
  const std::optional<unsigned> node = scheduled_->plan.node_of(job.number, workers());
  std::vector<starpu_data_handle_t> tokens;
  if (scheduled_->relay && node) tokens = scheduled_->relay->admit(job.task, *node);
  starpu_task* const task = starpu_task_create();
  task->cl = &job.codelet();
  task->cl_arg = task->callback_arg = &job;
  task->callback_func = Job::on_done;
  task->name = job.task.name;
  task->flops = job.task.cost.flops;
  task->priority = priority_of(job.plan.rank);

  const std::size_t count = accesses.size() + tokens.size() + (job.plan.needs_scratch ? 1 : 0);
  int allocated = 0;
  starpu_task_insert_data_make_room(task->cl, task, &allocated, 0, static_cast<int>(count));
  const auto name = [&](void* handle, starpu_data_access_mode mode) {
    STARPU_TASK_SET_HANDLE(task, static_cast<starpu_data_handle_t>(handle), task->nbuffers);
    STARPU_TASK_SET_MODE(task, mode, task->nbuffers);
    ++task->nbuffers;
  };
  if (job.plan.needs_scratch) name(scheduled_->scratch, STARPU_SCRATCH);
  for (const auto& [slot, mode] : accesses) name(slot->handle, mode);
  for (starpu_data_handle_t token : tokens) name(token, STARPU_R);

  if (job.task.conditional) {
    const std::scoped_lock lock(scheduled_->gate_mutex);
    if (scheduled_->gate != nullptr) starpu_task_declare_deps_array(task, 1, &scheduled_->gate);
  }
  if (starpu_task_submit(task) != 0) {
    task->destroy = 0;
    starpu_task_destroy(task);
    throw Error(std::string("StarPU has no worker for the task ") + job.task.name);
  }
  if (job.task.sends_home && graph_.rules_.is_awaited) {
    const Operand& result = job.task.operands.front();
    if (result.storage->array().device) return;
    for (Storage::Slot* slot : result.slots) result.storage->send_home(*slot);
  }
}

/// The gate is an empty task that is submitted once the condition has reached the host.
void Batch::submit_condition() {
  Storage& info = *graph_.condition_;
  info.for_each_slot({0, 0, 1, 1}, [&](Storage::Slot& slot) {
    info.attach(slot);
    scheduled_->condition = static_cast<starpu_data_handle_t>(slot.handle);
  });
  scheduled_->gate = starpu_task_create();
  ++remaining_;
  const auto arrived = [](void* argument) {
    Batch& batch = *static_cast<Batch*>(argument);
    batch.condition_holds_ = read_condition(*batch.graph_.condition_) == 0;
    starpu_data_release_on_node(batch.scheduled_->condition, STARPU_MAIN_RAM);
    std::unique_lock lock(batch.scheduled_->gate_mutex);
    starpu_task* const gate = std::exchange(batch.scheduled_->gate, nullptr);
    lock.unlock();
    [[maybe_unused]] const int status = starpu_task_submit(gate);  // it needs no worker
    batch.count_done();
  };
  starpu_data_acquire_on_node_cb(scheduled_->condition, STARPU_MAIN_RAM, STARPU_R, arrived, this);
}

void Batch::count_done() {
  if (--remaining_ > 0) return;
  record().finished(stages_.times());
  scheduled_->cores.reset();
  scheduled_->admission.reset();
  scheduled_->awake.reset();
  const std::scoped_lock lock(mutex_);
  all_done_ = true;
  changed_.notify_all();
}

void Batch::watch() {
  if (!Interruption::of_this_thread() || is_done()) return;
  const Draining draining;
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, Interruption::period, [&] { return all_done_; })) {
    lock.unlock();
    Interruption::poll();
    lock.lock();
  }
}

void Batch::finish() {
  watch();
  const std::scoped_lock only_one(finish_mutex_);
  if (scheduled_) {
    const Draining draining;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return all_done_; });
    lock.unlock();
    scheduled_->relay.reset();
    if (scheduled_->scratch != nullptr) starpu_data_unregister_no_coherency(scheduled_->scratch);
    for (const auto& temporary : graph_.temporaries_) temporary->detach();
    scheduled_.reset();
  }
  traced_.clear();
  graph_.tasks_.clear();
  graph_.temporaries_.clear();
}

void Batch::get() {
  finish();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace tegula::runtime
