// The library leaves the environment alone, since other threads may read it at any time.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <starpu.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string_view>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

/// Moves the list of variables to memory that cannot be written. To change or remove one is then a fault, and
/// to add one leaves `environ` elsewhere for good.
char** freeze_environment() {
  std::size_t count = 0;
  while (environ[count] != nullptr) ++count;
  const std::size_t bytes = (count + 1) * sizeof(char*);
  void* const block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::copy_n(environ, count + 1, static_cast<char**>(block));
  mprotect(block, bytes, PROT_READ);
  return environ = static_cast<char**>(block);
}

/// StarPU's `eager`, which also notes the environment in the middle of the start.
char** seen_in_the_start = nullptr;
starpu_sched_policy& watching_policy() {
  static starpu_sched_policy* eager = nullptr;
  for (auto** next = starpu_sched_get_predefined_policies(); *next != nullptr; ++next) {
    if ((*next)->policy_name == std::string_view("eager")) eager = *next;
  }
  static starpu_sched_policy policy = *eager;
  policy.policy_name = "watching";
  policy.init_sched = [](unsigned context) {
    seen_in_the_start = environ;
    eager->init_sched(context);
  };
  return policy;
}

TEST(Variables, StartAndShutdownChangeNone) {
  in_fresh_process({{"TEGULA_BACKEND", std::nullopt}, {"STARPU_NCPU", "1"}, {"STARPU_PREFETCH", " 1"}}, [] {
    register_scheduler(watching_policy());
    configure({.tile = 16, .scheduler = "watching"});
    char** const frozen = freeze_environment();
    EXPECT_TRUE(solves());
#ifdef STARPU_HAVE_EMBEDDER  // a stock StarPU is shown a copy
    EXPECT_EQ(seen_in_the_start, frozen);
#endif
    shutdown();
    EXPECT_EQ(environ, frozen);
  });
}

TEST(Variables, OpenClDriversChangeNone) {
  in_fresh_process(cpu_only({{"TEGULA_BACKEND", "opencl"}, {"TEGULA_GPUS", std::nullopt}}), [] {
    char** const frozen = freeze_environment();
    try {
      start();
    } catch (const InvalidArgument& error) {
      GTEST_SKIP() << error.what();
    }
    shutdown();
    EXPECT_EQ(environ, frozen);
  });
}

TEST(Drivers, OfOpenClAreNotLoadedOnAMachineWithoutAGpu) {
  const Environment defaults = {
      {"TEGULA_GPUS", std::nullopt}, {"OCL_ICD_VENDORS", std::nullopt}, {"OCL_ICD_FILENAMES", std::nullopt}};
  in_fresh_process(cpu_only(defaults), [] {
    for (const char* file : {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg", "/dev/accel"}) {
      if (std::filesystem::exists(file)) GTEST_SKIP() << "this machine has " << file;
    }
    start();
    EXPECT_THAT(contents_of("/proc/self/maps"), ::testing::Not(::testing::HasSubstr("libpocl")));
  });
}

}  // namespace
}  // namespace tegula::test
