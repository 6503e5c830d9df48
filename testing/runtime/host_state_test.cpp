// A call leaves the process as it found it.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cfenv>
#include <chrono>
#include <csignal>
#include <ctime>
#include <set>
#include <thread>

#if TEGULA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

/// Null with another BLAS.
template <class Function>
Function* openblas(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// A line for each fact, so that a failure shows which has changed.
std::set<std::string> process_state() {
  std::set<std::string> state;
  for (char** entry = environ; *entry != nullptr; ++entry) state.insert(*entry);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    state.insert("signal " + std::to_string(signal) + (sigismember(&blocked, signal) ? ", blocked: " : ": ") +
                 std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)));
  }
  for (const int core : allowed_cores()) state.insert("may use core " + std::to_string(core));
  state.insert("rounding mode " + std::to_string(std::fegetround()));
  if (auto* const threads = openblas<int()>("openblas_get_num_threads")) {
    state.insert("BLAS threads: " + std::to_string(threads()));
  }
#if TEGULA_WITH_CUDA
  if (int device = 0; visible_gpus() > 0 && cudaGetDevice(&device) == cudaSuccess) {
    state.insert("CUDA device " + std::to_string(device));
  }
#endif
  return state;
}

/// Gives the process settings of its own, which no default would restore.
std::set<std::string> customize_process() {
  std::signal(SIGINT, [](int) {});
  std::signal(SIGTRAP, [](int) {});
  setenv("STARPU_SILENT", "2", 1);
  if (auto* const set_threads = openblas<void(int)>("openblas_set_num_threads")) set_threads(3);
#if TEGULA_WITH_CUDA
  if (visible_gpus() > 0) check_cuda(cudaSetDevice(visible_gpus() - 1));
#endif
  return process_state();
}

void expect_as_before(const std::set<std::string>& before, const char* when) {
  EXPECT_TRUE(becomes_idle()) << when;
  std::vector<std::string> differences;
  const std::set<std::string> now = process_state();
  std::set_symmetric_difference(before.begin(), before.end(), now.begin(), now.end(),
                                std::back_inserter(differences));
  EXPECT_THAT(differences, ::testing::IsEmpty()) << when;
}

TEST(HostState, IsAsBeforeAfterEachKindOfCall) {
  in_fresh_process({{"TEGULA_TILE", std::nullopt}}, [] {
    const auto before = customize_process();
    EXPECT_TRUE(solves(10));
    expect_as_before(before, "after a small call");
    start();
    expect_as_before(before, "after start()");

    const ScopedTile tile(16);
    for (const Memory memory : memory_kinds()) EXPECT_TRUE(solves(40, 1, memory));
    expect_as_before(before, "after calls that ran tasks");

    Matrix<double> a(40, 40, memory_kinds().back());
    tegula::fill(1, 1, a.view());
    EXPECT_EQ(potrf(Uplo::lower, a.view()).info(), 2);
    EXPECT_THROW(static_cast<void>(potrf(Uplo::lower, a.view().block(0, 0, 3, 4))), InvalidArgument);
    release_memory();
    expect_as_before(before, "after failed calls and release_memory()");
    shutdown();
    expect_as_before(before, "after shutdown()");
  });
}

TEST(HostState, IsAsBeforeOnceUnawaitedWorkHasFinished) {
  in_fresh_process({}, [] {
    const auto before = customize_process();
    Matrix<double> array(200, 200);
    TileMatrix a(array.view(), 32);
    tegula::fill(0, 4, a);
    auto status = potrf(Uplo::lower, a);
    expect_as_before(before, "before wait()");
    const Statistics totals = statistics();
    EXPECT_GT(totals.submitted_flops, 0);
    EXPECT_NEAR(totals.finished_flops / totals.submitted_flops, 1, 1e-9) << "the work has not run by itself";
    a.wait();
    EXPECT_TRUE(status.get().ok());
    EXPECT_EQ(array(199, 199), 2);
    expect_as_before(before, "after wait()");
  });
}

TEST(HostState, CoresSleepWhileTheGpusHaveAllTasks) {
  in_fresh_process({{"TEGULA_CPUS", "12"}, {"TEGULA_TILE", std::nullopt}}, [] {
    TEGULA_REQUIRE_GPU();
    constexpr Index n = 4096;
    Matrix<double> a(n, n, Memory::device);
    std::vector<double> w(n);
    const auto began = std::chrono::steady_clock::now();
    const std::clock_t before = std::clock();
    for (int call = 0; call < 10; ++call) {
      tegula::fill(1, 2, a.view());
      EXPECT_TRUE(heevd(Uplo::lower, a.view(), w).ok());
    }
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - began;
    const double busy_cores = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / passed.count();
    EXPECT_LT(busy_cores, static_cast<double>(gpus().size() + 2));

    const ScopedTile tile(16);
    EXPECT_TRUE(solves());
    EXPECT_GT(statistics().tasks["cpu"], 0);
    shutdown();
  });
}

TEST(HostState, BoundThreadKeepsItsCoreAndGetsAllWorkers) {
  in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    std::jthread([] {
      const std::vector<int> one_core = {allowed_cores().back()};
      bind_this_thread(one_core);
      EXPECT_TRUE(solves());
      EXPECT_EQ(allowed_cores(), one_core);
    }).join();
    const int from_bound_thread = machine().cpus;
    shutdown();
    EXPECT_EQ(from_bound_thread, machine().cpus);
  });
}

}  // namespace
}  // namespace tegula::test
