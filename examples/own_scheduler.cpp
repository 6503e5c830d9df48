// A scheduling policy of the program's own: one queue, from which each worker takes the most urgent task that
// it may run.
#include <starpu.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <mutex>
#include <vector>

#include "tegula/tegula.hpp"

using tegula::Index;

namespace {

struct Queue {
  std::mutex mutex;
  std::multimap<int, starpu_task*, std::greater<>> by_priority;
  Index handed_out = 0;
};

Queue queue;

/// A worker that waits for a lock must let StarPU's other threads look at it meanwhile.
std::unique_lock<std::mutex> lock_queue() {
  starpu_worker_relax_on();
  std::unique_lock lock(queue.mutex);
  starpu_worker_relax_off();
  return lock;
}

/// Tegula spreads its tasks over this range, with the critical path at the top. By default it is only 0.
void set_priority_range(unsigned context) {
  starpu_sched_ctx_set_min_priority(context, 0);
  starpu_sched_ctx_set_max_priority(context, 1000);
}

/// Gets each task that has become ready. Those without a codelet never come here: StarPU ends them itself.
int push(starpu_task* task) {
  std::unique_lock lock = lock_queue();
  queue.by_priority.emplace(task->priority, task);
  starpu_push_task_end(task);  // under the lock, as a worker may then run the task and free it
  lock.unlock();
#ifndef STARPU_NON_BLOCKING_DRIVERS  // in such a build of StarPU, idle workers sleep
  for (int id = 0; id < static_cast<int>(starpu_worker_get_count()); ++id) starpu_wake_worker_relax_light(id);
#endif
  return 0;
}

/// Idle workers call this over and over. It must not wait for a task, since a GPU's workers share a thread.
starpu_task* pop(unsigned /*context*/) {
  const unsigned worker = starpu_worker_get_id_check();
  const std::unique_lock lock = lock_queue();
  // Tegula keeps some tasks off the cores, or to one GPU, or to one of a GPU's workers.
  const auto first = std::find_if(queue.by_priority.begin(), queue.by_priority.end(), [&](const auto& entry) {
    return starpu_worker_can_execute_task(worker, entry.second, 0) != 0;
  });
  if (first == queue.by_priority.end()) return nullptr;
  ++queue.handed_out;
  return queue.by_priority.extract(first).mapped();
}

}  // namespace

int main() {
  static starpu_sched_policy policy{};
  policy.policy_name = "most_urgent";
  policy.policy_description = "one queue, in order of priority";
  policy.worker_type = STARPU_WORKER_LIST;
  policy.init_sched = set_priority_range;
  policy.push_task = push;
  policy.pop_task = pop;
  tegula::register_scheduler(policy);
  tegula::configure({.tile = 64, .scheduler = "most_urgent"});

  // Each row of A adds up to its entry of b, so the solution is all ones.
  const Index n = 640;
  tegula::Matrix<double> a(n, n);
  for (Index col = 0; col < n; ++col) {
    for (Index row = 0; row < n; ++row) a(row, col) = row == col ? n + 1 : 1;
  }
  std::vector<double> b(n, 2 * n);
  const tegula::Status status =
      tegula::posv(tegula::Uplo::lower, a.view(), tegula::MatrixView(b.data(), n, 1));

  Index finished = 0;
  for (const auto& [device, count] : tegula::statistics().tasks) finished += count;
  tegula::shutdown();  // before the queue goes
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  const bool is_right = std::all_of(b.begin(), b.end(), [](double x) { return std::abs(x - 1) < 1e-12; });
  std::cout << "The policy handed out " << queue.handed_out << " of " << finished << " tasks, and x is "
            << (is_right ? "right" : "wrong") << ".\n";
  return is_right && finished > 0 && queue.handed_out == finished ? 0 : 1;
}
