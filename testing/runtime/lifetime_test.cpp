// Starting, stopping and giving memory back.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <filesystem>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();  // NOLINT: the sanitizer's name
#endif

namespace tegula::test {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

/// Unlike the resident size, this does not depend on what the allocator keeps for later.
std::int64_t heap_bytes() {
#ifdef __SANITIZE_ADDRESS__
  return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  const auto info = mallinfo2();
  return static_cast<std::int64_t>(info.uordblks + info.hblkhd);
#endif
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::int64_t free_gpu_bytes() {
  const Machine now = machine();
  return now.devices.empty() ? 0 : static_cast<std::int64_t>(now.devices[0].free_bytes);
}

TEST(Lifetime, AThousandSolvesThenReleaseThenRestart) {
  in_fresh_process({{"TEGULA_TILE", "64"}, {"TEGULA_TRACE", std::nullopt}}, [] {
    const auto solve_many = [](Index first, Index count) {
      // Each round is two solves.
      for (Index round = first; round < first + count; ++round) {
        restart_alarm();
        ASSERT_TRUE(solves(1 + round * 37 % 150, round));
      }
    };
    solve_many(0, 150);  // every size once
    release_memory();
    const std::int64_t heap = heap_bytes();
    const std::int64_t gpu_free = free_gpu_bytes();
    const auto threads = entries_in("/proc/self/task");
    const auto files = entries_in("/proc/self/fd");

    solve_many(150, 350);
    EXPECT_LT(statistics().gpu_bytes, 256 * mebibyte * std::max<std::size_t>(1, gpus().size()));
    release_memory();
    EXPECT_EQ(statistics().gpu_bytes, 0U);
    // CUDA loads kernels as they are first used, which takes memory on both sides.
    EXPECT_LT(heap_bytes() - heap, gpus().empty() ? mebibyte / 4 : 16 * mebibyte);
    EXPECT_LT(gpu_free - free_gpu_bytes(), 64 * mebibyte);
    EXPECT_LE(entries_in("/proc/self/task"), threads);
    EXPECT_LE(entries_in("/proc/self/fd"), files);

    shutdown();
    EXPECT_LT(entries_in("/proc/self/task"), threads);
    reset_statistics();
    EXPECT_TRUE(solves(100));
    EXPECT_GT(finished_tasks(), 0);
  });
}

TEST(Lifetime, ProgramMayExitInTheMiddleOfALongFactorization) {
  const std::string output = in_fresh_process({{"TEGULA_TILE", "256"}}, [] {
    static auto* const array = new Matrix<double>(3000, 3000);
    tegula::fill(1, 4000, array->view());
    static auto* const a = new TileMatrix(array->view());
    static auto* const factored = new Pending<Status>(potrf(Uplo::lower, *a));
    std::exit(factored != nullptr ? 0 : 1);
  });
  EXPECT_EQ(output, "");
}

TEST(Lifetime, StartDoesNotMeasureTheBuses) {
  const std::string output = in_fresh_process({{"STARPU_SILENT", "0"}}, [] { start(); });
  EXPECT_EQ(output.find("calibrating"), std::string::npos) << output;
}

TEST(Lifetime, RestartsDoNotAddUp) {
  in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    const auto cycle = [] {
      EXPECT_TRUE(solves());
      shutdown();
    };
    cycle();
    cycle();
    const std::int64_t heap = heap_bytes();
    const auto files = entries_in("/proc/self/fd");
    for (int round = 0; round < 10; ++round) cycle();
    EXPECT_LT(heap_bytes() - heap, mebibyte);
    EXPECT_EQ(entries_in("/proc/self/fd"), files);
  });
}

TEST(Lifetime, SmallProblemsAndHousekeepingStartNoThreads) {
  in_fresh_process(cpu_only(), [] {
    const auto threads = entries_in("/proc/self/task");
    shutdown();
    release_memory();
    reset_statistics();
    EXPECT_EQ(statistics().gpu_bytes, 0U);
    EXPECT_TRUE(solves(10));
    EXPECT_EQ(entries_in("/proc/self/task"), threads);
    start();
    EXPECT_GT(entries_in("/proc/self/task"), threads);
  });
}

TEST(Lifetime, ShutdownRefusesWhileATileMatrixHoldsItsArray) {
  in_fresh_process(cpu_only(), [] {
    Matrix<double> array(40, 40);
    TileMatrix a(array.view(), 16);
    tegula::fill(0, 16, a);
    auto first = potrf(Uplo::lower, a);
    EXPECT_THROW(shutdown(), Error);
    EXPECT_THROW(configure({.scheduler = "eager"}), Error);
    EXPECT_FALSE(options().scheduler.has_value());
    release_memory();
    a.wait();
    EXPECT_EQ(array(39, 39), 4);

    // The matrix and the result belong to no particular run.
    shutdown();
    EXPECT_TRUE(first.get().ok());
    EXPECT_TRUE(potrf(Uplo::lower, a).get().ok());
    a.wait();
    EXPECT_EQ(array(39, 39), 2);
  });
}

TEST(Lifetime, ProgramMayExitWhileTasksRun) {
  const std::string output = in_fresh_process({}, [] {
    static Matrix<double> array(600, 600);
    static TileMatrix a(array.view(), 50);
    tegula::fill(0, 4, a);
    static_cast<void>(potrf(Uplo::lower, a));
  });
  EXPECT_EQ(output, "");
}

TEST(Lifetime, ProgramMayCallFromAStaticDestructor) {
  const std::string output = in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    // Handlers run in reverse order, so this one follows any that the library registers when it starts.
    std::atexit([] { std::puts(solves() ? "right" : "wrong"); });
    EXPECT_TRUE(solves());
  });
  EXPECT_EQ(output, "right\n");
}

TEST(Lifetime, DescribesTheMachine) {
  const Machine found = machine();
  EXPECT_GT(found.cpus + std::ssize(found.devices), 0);
  EXPECT_EQ(found.devices.empty(), !found.why_no_gpu.empty());
  EXPECT_NE(found.scheduler, "");
  EXPECT_FALSE(found.joined);
  EXPECT_THAT(found.starpu_version, ::testing::StartsWith("1."));
  EXPECT_EQ(found.cuda_version.empty(), TEGULA_WITH_CUDA == 0);
  EXPECT_THAT(version(), ::testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  for (const Device& device : found.devices) {
    EXPECT_NE(device.name, "");
    EXPECT_GT(device.free_bytes, 0U);
    EXPECT_LT(device.free_bytes, device.total_bytes);
  }
}

}  // namespace
}  // namespace tegula::test
