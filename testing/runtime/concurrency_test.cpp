// Threads and fork().
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>
#include <vector>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"
#include "testing/support/spectral.hpp"

namespace tegula::test {
namespace {

void on_threads_at_once(int count, const std::function<void(int)>& work) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int id = 0; id < count; ++id) {
    threads.emplace_back([&, id] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(work(id));
    });
  }
}

TEST(Threads, EightMakeTheirFirstCallsAtOnce) {
  in_fresh_process({{"TEGULA_TILE", "16"}}, [] {
    on_threads_at_once(8, [](int id) {
      for (int round = 0; round < 5; ++round) EXPECT_TRUE(solves(40 + 5 * id + round, id));
    });
    EXPECT_GT(finished_tasks(), 0);
  });
}

TEST(Threads, EachConfiguresBeforeItsFirstCall) {
  in_fresh_process(cpu_only(), [] {
    on_threads_at_once(8, [](int id) {
      configure({.tile = 16});
      EXPECT_TRUE(solves(40, id));
    });
  });
}

TEST(Threads, SmallAndLargeCallsMix) {
  in_fresh_process({{"TEGULA_TILE", std::nullopt}}, [] {
    on_threads_at_once(8, [](int id) {
      for (const Index n : {5 + id, 100 + 90 * id, 30}) EXPECT_TRUE(solves(n, id));
    });
  });
}

TEST(Threads, EachKindOfMemoryAtOnce) {
  TEGULA_REQUIRE_GPU();
  const ScopedTile tile(32);
  on_threads_at_once(6, [](int id) {
    for (int round = 0; round < 5; ++round) {
      EXPECT_TRUE(solves(70 + round, id, memory_kinds()[static_cast<std::size_t>(id % 3)]));
    }
  });
}

TEST(Threads, ShareOneInput) {
  const ScopedTile tile(100);
  Random random(Precision::d, 2);
  const Dense a = random.positive_definite(400);
  const Dense b = random.matrix(400, 2);
  const PlacedMatrix factor(Precision::d, lapack_cholesky(Uplo::lower, a));
  std::vector<Dense> solutions(4);
  on_threads_at_once(4, [&](int id) {
    PlacedMatrix x(Precision::d, b);
    for (int round = 0; round < 5; ++round) {
      x.write(b);
      potrs(Uplo::lower, factor.view<double>(), x.view<double>());
    }
    solutions[static_cast<std::size_t>(id)] = x.read();
  });
  for (const Dense& x : solutions) EXPECT_LT(solve_ratio(Precision::d, a, x, b), threshold);
}

TEST(Threads, ShutdownAndReleaseDoNotHarmARunningCall) {
  in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    std::atomic<int> solving = 2;
    on_threads_at_once(3, [&](int id) {
      if (id > 0) {
        for (int round = 0; round < 20; ++round) EXPECT_TRUE(solves(40, round));
        --solving;
      }
      while (id == 0 && solving > 0) {
        release_memory();
        try {
          shutdown();
        } catch (const Error&) {
          // A call is running, and must go on unharmed.
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      }
    });
  });
}

// Kernels whose thread blocks wait for each other meet here, on a GPU that they have to share.
TEST(Threads, EigensolversRunBesideLu) {
  in_fresh_process({{"TEGULA_TILE", std::nullopt}}, [] {
    const Index n = gpus().empty() ? 260 : 700;
    std::atomic<int> solving = 4;
    on_threads_at_once(6, [&](int id) {
      while (id >= 4 && solving > 0) EXPECT_TRUE(solves(n, id, memory_kinds().back()));
      if (id >= 4) return;
      for (int round = 0; round < 2; ++round) {
        Trial trial(id < 2 ? Precision::d : Precision::c, {n + id}, id + round, id);
        const Dense a = trial.hermitian(trial.size().n);
        EXPECT_NO_THROW(
            expect_eigenpairs(trial.precision(), a, solve(trial, any_request(trial), a), a.rows()));
      }
      --solving;
    });
  });
}

/// The eigenpairs of the same seeded problems at each call, among them some with repeated eigenvalues.
std::vector<Solved> solve_deterministically(const std::optional<std::string>& scheduler) {
  std::vector<Solved> all;
  for (const Size& size : {Size{100, 32}, Size{150, 64}, Size{270}}) {
    configure({.tile = size.tile, .scheduler = scheduler, .deterministic = true});
    for (Index number = 0; number < 4; ++number) {
      const auto seed = static_cast<std::uint64_t>(all.size());
      Trial trial(static_cast<Precision>((seed + seed / 4) % 4), size, number, seed);
      Request request = any_request(trial);
      const Dense thrice = diagonal(column(size.n, [](Index i) { return static_cast<double>(i % 3); }));
      const Dense a = trial.cycle({false, true}) ? trial.rotated(thrice) : trial.hermitian(size.n);
      if (seed % 3 == 1) request.pencil = Pencil::ax_bx;
      if (seed % 5 == 2) request.options.subset = IndexRange{10, size.n / 2};
      all.push_back(solve(trial, request, a, trial.positive_definite(size.n)));
      EXPECT_TRUE(all.back().status.ok()) << trial.description();
    }
  }
  return all;
}

TEST(Deterministic, EigenpairsKeepTheirBits) {
  const ScopedTile restore({});
  // Work stealing gives a task to whichever worker is idle.
  for (const auto& scheduler : {std::optional<std::string>(), std::optional<std::string>("lws")}) {
    const std::vector<Solved> first = solve_deterministically(scheduler);
    const auto expect_the_same = [&](const char* when) {
      const std::vector<Solved> again = solve_deterministically(scheduler);
      for (std::size_t i = 0; i < first.size(); ++i) {
        EXPECT_TRUE(same_bits(again[i].values, first[i].values) &&
                    same_bits(again[i].vectors, first[i].vectors))
            << "problem " << i << " differs " << when << ", under " << machine().scheduler;
      }
    };
    expect_the_same("in a second run");
    {
      const std::jthread rival([](const std::stop_token& stop) {
        while (!stop.stop_requested()) ASSERT_TRUE(solves(300));
      });
      expect_the_same("beside other work");
    }
    if (scheduler) continue;
    shutdown();
    expect_the_same("after a restart");
  }
}

/// Forks. The child may refuse with an Error, but must not hang, crash or give a wrong result.
pid_t fork_and_solve(bool with_exit_handlers) {
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid != 0) return pid;
  alarm(20);
  bool right = true;
  for (const Index n : {40, 5}) {
    try {
      right = right && solves(n);
    } catch (const Error& error) {
      right = right && std::string(error.what()).find("fork") != std::string::npos;
    }
  }
  if (with_exit_handlers) std::exit(right ? 0 : 1);
  _exit(right ? 0 : 1);
}

TEST(Fork, ParentAndChildSolveAfterwards) {
  // The child lacks the threads through which the leak checker would reach the runtime's memory.
  in_fresh_process({{"TEGULA_TILE", "16"}, {"LSAN_OPTIONS", "detect_leaks=0"}}, [] {
    ASSERT_TRUE(solves());
    const pid_t child = fork_and_solve(true);
    EXPECT_TRUE(solves());
    EXPECT_EQ(wait_for_exit(child), "");
    EXPECT_TRUE(solves());
  });
}

TEST(Fork, BeforeTheFirstCallIsHarmless) {
  in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(solves() ? 0 : 1);
    }
    EXPECT_TRUE(solves());
    EXPECT_EQ(wait_for_exit(child), "");
  });
}

TEST(Fork, WhileAnotherThreadIsSolvingIsHarmless) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the address sanitizer's allocator can stay locked in the child of a busy process";
#endif
  in_fresh_process({{"TEGULA_TILE", "16"}}, [] {
    ASSERT_TRUE(solves());
    const std::jthread solver([](const std::stop_token& stop) {
      while (!stop.stop_requested()) ASSERT_TRUE(solves(70));
    });
    for (int round = 0; round < 10; ++round) {
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
      ASSERT_EQ(wait_for_exit(fork_and_solve(false)), "");
    }
  });
}

TEST(Fork, ChildInheritsATileMatrix) {
  in_fresh_process(cpu_only(), [] {
    Matrix<double> array(200, 200);
    std::optional<TileMatrix<double>> a(std::in_place, array.view(), 16);
    tegula::fill(0, 4, *a);
    auto status = potrf(Uplo::lower, *a);
#ifdef __SANITIZE_ADDRESS__
    // Its allocator can stay locked in the child of a busy process.
    ASSERT_TRUE(becomes_idle());
#endif
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      try {
        a->wait();
        if (array(199, 199) != 2) _exit(1);
      } catch (const Error&) {
        // The workers are gone, so this is as good an answer as the result.
      }
      a.reset();
      _exit(0);
    }
    a->wait();
    EXPECT_TRUE(status.get().ok());
    EXPECT_EQ(array(199, 199), 2);
    EXPECT_EQ(wait_for_exit(child), "");
  });
}

}  // namespace
}  // namespace tegula::test
