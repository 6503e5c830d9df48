// A StarPU that the program has started.
#include <gtest/gtest.h>
#include <starpu.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

#ifdef STARPU_HAVE_EMBEDDER
constexpr bool is_patched = true;
#else
constexpr bool is_patched = false;
#endif

void start_starpu(int gpus) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  conf.ncpus = 1;
  conf.ncuda = gpus;
  conf.nopencl = 0;
  conf.sched_policy_name = "prio";
  ASSERT_EQ(starpu_init(&conf), 0);
}

/// Whether StarPU is up and not paused.
bool runs_a_task() {
  static std::atomic<bool> ran;
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    made.cpu_funcs[0] = [](void**, void*) { ran = true; };
    return made;
  }();
  if (starpu_is_initialized() == 0) return false;
  ran = false;
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  if (starpu_task_submit(task) != 0) return false;
  for (int nap = 0; nap < 5000 && !ran; ++nap) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return ran;
}

void with_own_starpu(Environment environment, const std::function<void()>& body) {
  as_child(body);
  const TemporaryFolder home;
  environment.insert({{"STARPU_HOME", home / ""}, {"STARPU_SILENT", "1"}, {"TEGULA_TILE", "16"}});
  Child(cpu_only(environment)).finish();
}

/// Keeps StarPU from measuring the buses to GPUs that it will not use.
Environment no_gpus() { return {{"CUDA_VISIBLE_DEVICES", ""}}; }

TEST(Joining, UsesTheProgramsWorkersAndLeavesThemRunning) {
  with_own_starpu(no_gpus(), [] {
    start_starpu(0);
    EXPECT_TRUE(solves());
    EXPECT_GT(finished_tasks(), 0);
    EXPECT_TRUE(machine().joined);
    EXPECT_EQ(machine().cpus, 1);
    EXPECT_EQ(machine().scheduler, "prio");
    ASSERT_TRUE(runs_a_task()) << "after a call";
    release_memory();
    shutdown();
    ASSERT_TRUE(runs_a_task()) << "after shutdown()";
    EXPECT_TRUE(solves());
    shutdown();
    starpu_shutdown();
    EXPECT_EQ(starpu_is_initialized(), 0);
  });
}

TEST(Joining, ProgramMayShutItDownAndCallAgain) {
  with_own_starpu(no_gpus(), [] {
    start_starpu(0);
    EXPECT_TRUE(solves());
    starpu_shutdown();
    EXPECT_TRUE(solves());
    EXPECT_TRUE(solves(70));
  });
}

TEST(Joining, ProgramMayRestartItBetweenCalls) {
  with_own_starpu(no_gpus(), [] {
    for (int round = 0; round < 2; ++round) {
      start_starpu(0);
      EXPECT_TRUE(solves());
      EXPECT_TRUE(machine().joined);
      ASSERT_TRUE(runs_a_task());
      starpu_shutdown();
    }
  });
}

TEST(Joining, ProgramMayStartItAfterOurShutdown) {
  with_own_starpu(no_gpus(), [] {
    EXPECT_TRUE(solves());
    EXPECT_FALSE(machine().joined);
    shutdown();
    start_starpu(0);
    ASSERT_TRUE(runs_a_task());
    EXPECT_TRUE(solves());
    EXPECT_TRUE(machine().joined);
    starpu_shutdown();
  });
}

TEST(Joining, ProgramThatStartsItAfterACallGetsItsOwnWorkers) {
  if (!is_patched) GTEST_SKIP() << "a stock StarPU does not tell the library that the program starts it";
  with_own_starpu(no_gpus(), [] {
    for (int round = 0; round < 2; ++round) {
      EXPECT_TRUE(solves());
      EXPECT_FALSE(machine().joined);
      start_starpu(0);
      ASSERT_TRUE(runs_a_task());
      EXPECT_TRUE(solves());
      EXPECT_EQ(machine().scheduler, "prio");
      ASSERT_TRUE(runs_a_task());
      starpu_shutdown();
    }
    EXPECT_TRUE(solves());
    EXPECT_TRUE(becomes_idle());
  });
}

/// The program starts StarPU while a tile matrix holds ours, so both share that one.
void expect_sharing(bool library_leaves_first) {
  Matrix<double> array(100, 100);
  TileMatrix a(array.view());
  tegula::fill(0, 4, a);
  start_starpu(0);
  ASSERT_TRUE(runs_a_task());
  EXPECT_TRUE(potrf(Uplo::lower, a).get().ok());
  a.wait();
  EXPECT_EQ(array(99, 99), 2);
  if (library_leaves_first) shutdown();
  ASSERT_TRUE(runs_a_task());
  EXPECT_TRUE(solves());
  starpu_shutdown();
  EXPECT_TRUE(solves());
  EXPECT_TRUE(becomes_idle());
  shutdown();
  EXPECT_EQ(starpu_is_initialized(), 0);
}

TEST(Joining, ProgramMayStartItWhileATileMatrixHoldsOurs) {
  if (!is_patched) GTEST_SKIP() << "a stock StarPU does not tell the library that the program starts it";
  with_own_starpu({{"TEGULA_GPUS", std::nullopt}, {"TEGULA_CPUS", "1"}}, [] {
    expect_sharing(false);
    expect_sharing(true);
  });
}

TEST(Joining, ProgramMayShutItDownWhileATileMatrixHoldsIt) {
  with_own_starpu(no_gpus(), [] {
    start_starpu(0);
    Matrix<double> array(100, 100);
    TileMatrix a(array.view());
    tegula::fill(0, 4, a);
    starpu_shutdown();
    EXPECT_TRUE(potrf(Uplo::lower, a).get().ok());
    a.wait();
    EXPECT_EQ(array(99, 99), 2);
    EXPECT_TRUE(solves());
  });
}

TEST(Joining, ProgramMayStartAndStopItWhileAnotherThreadCalls) {
  if (!is_patched) GTEST_SKIP() << "a stock StarPU does not tell the library that the program starts it";
  with_own_starpu(no_gpus(), [] {
    const std::jthread caller([](const std::stop_token& stop) {
      for (int round = 0; !stop.stop_requested(); ++round) {
        ASSERT_TRUE(solves(20));
        std::this_thread::sleep_for(std::chrono::milliseconds(round % 5));
      }
    });
    for (int round = 0; round < 12; ++round) {
      start_starpu(0);
      ASSERT_TRUE(runs_a_task());
      starpu_shutdown();
      std::this_thread::sleep_for(std::chrono::milliseconds(3 * round));
    }
  });
}

TEST(Joining, KeepsItsDependenciesWhereTheProgramHasTurnedThemOff) {
  with_own_starpu(no_gpus(), [] {
    start_starpu(0);
    starpu_data_set_default_sequential_consistency_flag(0);
    EXPECT_TRUE(solves(150));
    starpu_shutdown();
  });
}

TEST(Joining, IgnoresTheVariablesThatAreTheProgramsBusiness) {
  with_own_starpu({{"CUDA_VISIBLE_DEVICES", ""}, {"STARPU_SCHED", "peager"}}, [] {
    start_starpu(0);
    EXPECT_TRUE(solves());
    starpu_shutdown();
  });
}

TEST(Joining, WhilePausedRefusesNewCallsButFinishesEarlierOnes) {
  with_own_starpu(no_gpus(), [] {
    start_starpu(0);
    Matrix<double> array(300, 300);
    {
      TileMatrix a(array.view());
      tegula::fill(0, 4, a);
      static_cast<void>(potrf(Uplo::lower, a));
      starpu_pause();
      EXPECT_THROW(tegula::fill(0, 1, a), Error);
    }
    EXPECT_EQ(array(299, 299), 2);
    EXPECT_NE(starpu_is_paused(), 0);
    starpu_resume();
    shutdown();
    starpu_shutdown();
  });
}

TEST(Joining, UsesTheProgramsGpu) {
  with_own_starpu({{"TEGULA_GPUS", std::nullopt}}, [] {
    if (visible_gpus() == 0) GTEST_SKIP() << "needs a GPU";
    start_starpu(1);
    ASSERT_EQ(machine().devices.size(), 1U);
    for (const Memory memory : memory_kinds()) EXPECT_TRUE(solves(100, 1, memory)) << name_of(memory);
    EXPECT_GT(statistics().tasks["cuda0"], 0);
    ASSERT_TRUE(runs_a_task());
    starpu_shutdown();
  });
}

}  // namespace
}  // namespace tegula::test
