// A graph on its way through StarPU. Every task is submitted here, so priorities and placement exist once.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "src/runtime/plan/admission.hpp"
#include "src/runtime/plan/plan.hpp"
#include "src/runtime/run/balancer.hpp"
#include "src/runtime/run/chains.hpp"
#include "src/runtime/run/countdown.hpp"
#include "src/runtime/run/supervisor.hpp"
#include "src/runtime/run/window.hpp"
#include "src/runtime/starpu/idle_cores.hpp"
#include "src/runtime/starpu/job.hpp"
#include "src/runtime/starpu/relay.hpp"

namespace tegula::runtime {

class Submission {
 public:
  /// StarPU takes a kilobyte or two for each task that is waiting.
  static constexpr Index max_in_flight = 50'000;

  /// Plans the supervisor's tasks, and waits for their turn. `host_bytes` must stay free while they run.
  Submission(Supervisor& supervisor, const Graph::Rules& rules, Countdown& unfinished, Index host_bytes);

  /// `temporaries` are sent home after the tasks.
  void submit_all(std::span<const std::shared_ptr<Storage>> temporaries,
                  const std::function<void(Index)>& progress);
  /// Follows the end of the countdown.
  void unregister_own_data();

 private:
  class TaskJob final : public Job {
   public:
    TaskJob(Submission& owner, Index number)
        : owner_(owner), number_(number), task_(owner.tasks_[number]), plan_(owner.plan_.tasks[number]) {}

    bool may_run_on(const Worker& worker) const override;
    double expected_seconds(const Gpu* gpu) const override;
    std::uint32_t footprint() const override;
    void run(const Seat& seat) override;
    void finish() override;
    std::optional<Index> settle() override;
    bool suits_a_core() override { return owner_.chains_->suits_a_core(number_); }
    bool may_go_to(int gpu) const override { return plan_.able[gpu]; }
    void give_to(int gpu) override { owner_.chains_->give_to(number_, gpu); }

   private:
    bool overtakes() const;
    void run_on_gpu(const Seat& seat) const;

    Submission& owner_;
    Index number_;
    const Task& task_;
    const TaskPlan& plan_;
    Run run_;
  };

  void submit(Index number);
  void await_info();
  std::vector<Token> relay_panels(Index number);
  template <class Work>
  void guard(const Task& task, Work work);
  void retire(Index number);
  void count_down();

  Hold hold_;
  std::optional<Awake> awake_{std::in_place};
  Supervisor& supervisor_;
  const std::deque<Task>& tasks_;
  const Graph::Rules& rules_;
  Countdown& unfinished_;
  Plan plan_;
  std::optional<Admission> admission_;
  std::optional<IdleCores::Needed> cores_;
  std::optional<Balancer> balancer_;
  std::optional<Chains> chains_;
  std::optional<Window> window_;
  std::optional<Relay> relay_;
  std::optional<Arrival> info_arrival_;
  TileHandle scratch_;
  std::deque<TaskJob> jobs_;
};

}  // namespace tegula::runtime
