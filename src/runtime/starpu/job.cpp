#include "src/runtime/starpu/job.hpp"

#include <starpu.h>

#include <algorithm>
#include <map>
#include <string>

#include "src/runtime/base/text.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/simulation.hpp"

namespace tegula::runtime {
namespace {

/// Enough to tell all tasks of a graph apart. Some policies allow every int, and the range would overflow.
constexpr int priority_levels = 1'000'000;

Job& job_of(void* argument) { return *static_cast<Job*>(argument); }

int can_execute(unsigned worker, starpu_task* task, unsigned /*implementation*/) {
  return static_cast<int>(job_of(task->cl_arg).may_run_on(workers().worker(worker)));
}

double microseconds(starpu_task* task, starpu_perfmodel_arch* arch, unsigned /*implementation*/) {
  const starpu_perfmodel_device& device = arch->devices[0];
  const Gpu* gpu = nullptr;
  if (device.type != STARPU_CPU_WORKER && !workers().gpus().empty()) {
    gpu = workers().gpu_with_id((device.type == STARPU_OPENCL_WORKER ? first_opencl : 0) + device.devid);
    if (gpu == nullptr) gpu = &workers().gpus().front();  // StarPU was told that all GPUs are alike
  }
  return 1e6 * job_of(task->cl_arg).expected_seconds(gpu);
}

void run_on_core(void** /*buffers*/, void* job) {
  job_of(job).run({starpu_worker_get_local_memory_node(), starpu_worker_get_id()});
}

void run_on_gpu(void** buffers, void* job) {
  const Worker& worker = workers().worker(starpu_worker_get_id());
  Gpu& gpu = workers().gpus()[worker.gpu];
  Seat seat{gpu.node, worker.lane, &gpu, static_cast<const Replica*>(buffers[0])};  // as add_buffers has it
#if TEGULA_WITH_CUDA
  if (!gpu.opencl) seat.stream = starpu_cuda_get_local_stream();
#endif
  job_of(job).run(seat);
}

void finish(void* job) {
  job_of(job).finish();
  count_unfinished_tasks(-1);
}

/// Its model is the job's formula or, with `history`, the times that StarPU has measured for each footprint.
starpu_codelet& codelet_for(std::string_view name, bool history) {
  struct Kind {
    std::string symbol;
    starpu_perfmodel model{};
    starpu_codelet codelet{};
  };
  static std::mutex mutex;
  static auto& kinds = *new std::map<std::pair<std::string_view, bool>, Kind>;  // StarPU keeps pointers
  const std::scoped_lock lock(mutex);
  const auto [found, is_new] = kinds.try_emplace({name, history});
  auto& [symbol, model, codelet] = found->second;
  if (!is_new) return codelet;

  symbol = text("tegula_", name);
  model.symbol = symbol.c_str();
  model.type = history ? STARPU_HISTORY_BASED : STARPU_PER_ARCH;
  model.arch_cost_function = history ? nullptr : microseconds;
  model.footprint = [](starpu_task* task) { return job_of(task->cl_arg).footprint(); };

  codelet.name = symbol.c_str();
  codelet.model = &model;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  codelet.flags = STARPU_CODELET_SIMGRID_EXECUTE;
  codelet.can_execute = can_execute;
  codelet.cpu_funcs[0] = run_on_core;
  if (TEGULA_WITH_CUDA != 0 || is_simulated) codelet.cuda_funcs[0] = run_on_gpu;
  codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
  if (TEGULA_WITH_OPENCL != 0) codelet.opencl_funcs[0] = run_on_gpu;
  return codelet;
}

int priority_of(double rank) {
  const int least = std::max(starpu_sched_get_min_priority(), 0);
  const int most = std::min(starpu_sched_get_max_priority(), least + priority_levels);
  return least + static_cast<int>(rank * (most - least));
}

void add_buffers(starpu_task* task, const JobRequest& request) {
  const std::size_t count = request.tiles.size() + request.tokens.size() + (request.scratch ? 1 : 0);
  int allocated = 0;
  starpu_task_insert_data_make_room(task->cl, task, &allocated, 0, static_cast<int>(count));
  const auto add = [&](void* handle, starpu_data_access_mode mode) {
    STARPU_TASK_SET_HANDLE(task, static_cast<starpu_data_handle_t>(handle), task->nbuffers);
    STARPU_TASK_SET_MODE(task, mode, task->nbuffers);
    ++task->nbuffers;
  };
  if (request.scratch) add(request.scratch.native(), STARPU_SCRATCH);
  for (const auto& [tile, reads, writes] : request.tiles)
    add(tile.native(), !writes ? STARPU_R : reads ? STARPU_RW : STARPU_W);
  for (const Token token : request.tokens) add(token.handle, token.is_written ? STARPU_W : STARPU_R);
}

}  // namespace

std::uint32_t Job::hash(const void* bytes, std::size_t count, std::uint32_t so_far) {
  return starpu_hash_crc32c_be_n(bytes, count, so_far);
}

Job* own_job(const starpu_task* task) {
  return task->callback_func == finish ? &job_of(task->cl_arg) : nullptr;
}

void submit(Job& job, const JobRequest& request) {
  starpu_codelet& codelet = codelet_for(request.name, workers().uses_history_models());
  starpu_task* const task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = task->callback_arg = &job;
  task->callback_func = finish;
  task->name = request.name;
  task->flops = request.flops;
  task->priority = priority_of(request.rank);
  add_buffers(task, request);
  if (request.awaited != nullptr) {
    const std::scoped_lock lock(request.awaited->mutex_);
    auto* signal = static_cast<starpu_task*>(request.awaited->signal_);
    if (signal != nullptr) starpu_task_declare_deps_array(task, 1, &signal);
  }

  count_unfinished_tasks(1);
  if (starpu_task_submit(task) == 0) return;
  count_unfinished_tasks(-1);
  task->destroy = 0;
  starpu_task_destroy(task);
  throw Error(text("StarPU has no worker for the task ", request.name));
}

Arrival::Arrival(TileHandle tile, std::function<void()> read, std::function<void()> end)
    : tile_(tile), read_(std::move(read)), end_(std::move(end)), signal_(starpu_task_create()) {
  const auto arrived = [](void* argument) {
    Arrival& self = *static_cast<Arrival*>(argument);
    self.read_();
    starpu_data_release_on_node(static_cast<starpu_data_handle_t>(self.tile_.native()), STARPU_MAIN_RAM);
    std::unique_lock lock(self.mutex_);
    auto* const signal = static_cast<starpu_task*>(std::exchange(self.signal_, nullptr));
    lock.unlock();
    [[maybe_unused]] const int status = starpu_task_submit(signal);  // it needs no worker
    std::exchange(self.end_, nullptr)();  // which may let another thread destroy the object
  };
  starpu_data_acquire_on_node_cb(static_cast<starpu_data_handle_t>(tile.native()), STARPU_MAIN_RAM, STARPU_R,
                                 arrived, this);
}

}  // namespace tegula::runtime
