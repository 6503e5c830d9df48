// Calls that are under way, or begin, while the process exits.
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using namespace std::chrono_literals;

constexpr int own_status = 3;

std::atomic<int> rounds = 0;

void await_rounds(int more) {
  for (const int target = rounds + more; rounds < target;) std::this_thread::sleep_for(1ms);
}

/// Factors a matrix of ones with 4 on its diagonal, and checks the first column. It uses nothing that exit()
/// destroys.
template <class T>
void factor(Index n, Memory memory, bool on_tiles = false) {
  Matrix<T> a(n, n, memory);
  tegula::fill(T{1}, T{4}, a.view());
  if (on_tiles) {
    TileMatrix tiles(a.view());
    static_cast<void>(potrf(Uplo::lower, tiles));
    tiles.wait();
  } else if (!potrf(Uplo::lower, a.view()).ok()) {
    std::puts("wrong status");
  }
  Matrix<T> column(n, 1);
  tegula::copy(a.view().block(0, 0, n, 1), column.view());
  if (column(0, 0) != T{2} || column(n - 1, 0) != T{0.5}) std::puts("wrong factor");
  ++rounds;
}

/// Makes the process outlast all destructors by a while, as output to a slow pipe does.
void linger_at_the_very_end() {
  cookie_io_functions_t functions{};
  functions.write = [](void* /*cookie*/, const char* /*bytes*/, std::size_t count) {
    std::this_thread::sleep_for(200ms);
    return static_cast<ssize_t>(count);
  };
  std::fputc('.', fopencookie(nullptr, "w", functions));
}

template <class Work>
void keep_doing(Work work) {
  std::thread([work] {
    for (;;) work();
  }).detach();
}

void expect_quiet_exit(const Environment& environment, const std::function<void()>& body) {
  as_child(body);
  const std::string output = Child(environment).finish(own_status);
  if (::testing::Test::IsSkipped()) return;
  EXPECT_EQ(output, "");
}

Environment default_tiles() { return {{"TEGULA_TILE", std::nullopt}}; }

TEST(Exit, AThreadThatADestructorJoinsGetsRightResults) {
  expect_quiet_exit(default_tiles(), [] {
    static std::atomic<bool> stops = false;
    static std::thread* worker = nullptr;
    std::atexit([] {  // before the first call, so it runs after all that the library registers
      await_rounds(8);
      stops = true;
      worker->join();
      shutdown();
    });
    worker = new std::thread([] {
      while (!stops) {
        factor<float>(400, Memory::pageable);
        factor<double>(400, Memory::pageable, true);
        factor<std::complex<float>>(30, Memory::pageable);
        factor<std::complex<double>>(300, Memory::pageable);
      }
    });
    await_rounds(4);
    std::exit(own_status);
  });
}

TEST(Exit, KeepsItsStatusWhileOtherThreadsAreInCalls) {
  expect_quiet_exit(default_tiles(), [] {
    linger_at_the_very_end();
    keep_doing([] { factor<double>(900, Memory::pageable); });
    keep_doing([] { factor<double>(600, Memory::pageable, true); });
    await_rounds(3);
    std::exit(own_status);
  });
}

TEST(Exit, KeepsItsStatusWhileAnotherThreadSolvesWithoutWorkers) {
  expect_quiet_exit(default_tiles(), [] {
    linger_at_the_very_end();
    keep_doing([] { factor<std::complex<double>>(250, Memory::pageable); });
    await_rounds(1);
    std::exit(own_status);
  });
}

TEST(Exit, KeepsItsStatusWhileAnotherThreadStartsTheRuntime) {
  expect_quiet_exit(default_tiles(), [] {
    linger_at_the_very_end();
    keep_doing([] {
      ++rounds;
      factor<double>(400, Memory::pageable);
    });
    while (rounds == 0) std::this_thread::yield();
    std::this_thread::sleep_for(2ms);
    std::exit(own_status);
  });
}

TEST(Exit, MayComeFromAnotherThreadThanTheMainOne) {
  expect_quiet_exit(default_tiles(), [] {
    linger_at_the_very_end();
    keep_doing([] {
      await_rounds(2);
      std::exit(own_status);
    });
    for (;;) factor<double>(900, Memory::pageable);
  });
}

TEST(Exit, MayComeFromASignalHandlerInTheMiddleOfACall) {
  expect_quiet_exit({{"TEGULA_TILE", "128"}}, [] {
    linger_at_the_very_end();
    std::signal(SIGUSR1, [](int) { std::exit(own_status); });  // NOLINT(bugprone-signal-handler): programs do
    Matrix<double> a(3000, 3000);
    tegula::fill(1, 4, a.view());
    reset_statistics();
    keep_doing([caller = pthread_self()] {
      // By then the caller only waits, and so holds no lock of malloc's.
      while (finished_tasks() < 500) std::this_thread::sleep_for(1ms);
      pthread_kill(caller, SIGUSR1);
      pause();
    });
    static_cast<void>(potrf(Uplo::lower, a.view()));
    for (;;) pause();
  });
}

TEST(Exit, KeepsItsStatusWhileAnotherThreadWorksOnDeviceMemory) {
  expect_quiet_exit(default_tiles(), [] {
    if (visible_gpus() == 0) GTEST_SKIP() << "needs a GPU";
    linger_at_the_very_end();
    keep_doing([] { factor<double>(4000, Memory::device); });
    keep_doing([] { factor<float>(200, Memory::device); });
    await_rounds(20);
    std::exit(own_status);
  });
}

void expect_quiet_exit_during_the_first_compile(bool from_main_thread) {
  const Environment uncached = {
      {"TEGULA_BACKEND", "opencl"}, {"TEGULA_GPUS", "1"}, {"TEGULA_CPUS", "0"}, {"POCL_KERNEL_CACHE", "0"}};
  expect_quiet_exit(cpu_only(uncached), [=] {
    try {
      start();
    } catch (const InvalidArgument& error) {
      GTEST_SKIP() << error.what();
    }
    linger_at_the_very_end();
    keep_doing([] {
      Matrix<float> a(300, 300);
      tegula::fill(1, 4, a.view());
    });
    std::this_thread::sleep_for(300ms);
    if (from_main_thread) std::exit(own_status);
    std::thread([] { std::exit(own_status); }).join();
  });
}

TEST(Exit, KeepsItsStatusDuringTheFirstOpenClCompile) { expect_quiet_exit_during_the_first_compile(true); }

TEST(Exit, FromAnotherThreadKeepsItsStatusDuringTheFirstOpenClCompile) {
  expect_quiet_exit_during_the_first_compile(false);
}

}  // namespace
}  // namespace tegula::test
