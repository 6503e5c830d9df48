// Processes that share a node, as MPI ranks do.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>
#include <sstream>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

constexpr std::size_t ranks = 4;

/// The libgomp of GCC binds the main thread to one core as soon as it is loaded.
Environment with_openmp_binding(Environment environment) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  environment["LD_PRELOAD"] = std::string(preloaded == nullptr ? "" : preloaded) + " libgomp.so.1";
  environment["OMP_PROC_BIND"] = "true";
  environment["LSAN_OPTIONS"] = "detect_leaks=0";
  environment["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  return environment;
}

bool has_libgomp() { return dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

/// A rank's share of the cores. Ranks share cores only where there are fewer than ranks.
std::vector<int> share_of(std::size_t rank) {
  const std::vector<int> cores = allowed_cores();
  const std::size_t count = std::max<std::size_t>(1, cores.size() / ranks);
  const auto first = cores.begin() + static_cast<std::ptrdiff_t>(rank * count % cores.size());
  return {first, first + static_cast<std::ptrdiff_t>(count)};
}

Environment granting(const std::vector<int>& cores, Environment environment) {
  std::string list;
  for (const int core : cores) list += std::to_string(core) + " ";
  environment["TEST_GRANTED_CORES"] = list;
  environment["TEGULA_TILE"] = "16";
  return environment;
}

void solve_on_the_granted_cores() {
  std::istringstream list(std::getenv("TEST_GRANTED_CORES"));
  const std::set<int> granted{std::istream_iterator<int>(list), std::istream_iterator<int>()};
  if (std::getenv("OMP_PROC_BIND") != nullptr && !has_libgomp()) GTEST_SKIP() << "needs libgomp";
  const std::vector<int> before = allowed_cores();
  EXPECT_TRUE(solves(100));
  EXPECT_EQ(allowed_cores(), before);
  EXPECT_LE(machine().cpus, std::ssize(granted));
  for (const std::vector<int>& cores : cores_of_all_threads()) {
    EXPECT_THAT(cores, ::testing::IsSubsetOf(granted)) << "a thread may run on another rank's core";
  }
}

void start_ranks_on_a_new_host(Environment environment) {
  // Permissions do not stop root, but nobody can write below /proc.
  const TemporaryFolder scratch;
  std::filesystem::create_directory(scratch / "tmp");
  environment.insert({{"HOME", "/proc/self"}, {"TMPDIR", scratch / "tmp"}});
  for (const char* name : {"XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "STARPU_HOME", "STARPU_PERF_MODEL_DIR"}) {
    environment.emplace(name, std::nullopt);
  }
  std::deque<Child> children;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    children.emplace_back(granting(share_of(rank), environment), share_of(rank));
  }
  for (Child& child : children) {
    const std::string output = child.finish();
    EXPECT_TRUE(output.empty() || ::testing::Test::HasFailure() || ::testing::Test::IsSkipped()) << output;
  }
}

TEST(Ranks, FourStartAtOnceWithAReadOnlyHome) {
  as_child(solve_on_the_granted_cores);
  start_ranks_on_a_new_host({{"OMP_PROC_BIND", std::nullopt}});
}

TEST(Ranks, FourStartAtOnceUnderOpenMpBinding) {
  as_child(solve_on_the_granted_cores);
  start_ranks_on_a_new_host(with_openmp_binding({}));
}

TEST(Ranks, OpenMpBindingCostsNoWorkers) {
  as_child([] {
    solve_on_the_granted_cores();
    std::printf("%d workers\n", machine().cpus);
  });
  const std::vector<int> cores = allowed_cores();
  if (cores.size() < 2) GTEST_SKIP() << "needs two cores";
  const std::string unbound = Child(granting(cores, cpu_only({{"OMP_PROC_BIND", std::nullopt}}))).finish();
  const std::string bound = Child(granting(cores, with_openmp_binding(cpu_only()))).finish();
  if (IsSkipped()) return;
  EXPECT_EQ(bound, unbound);
}

/// Whether the CUDA driver holds a context on the device. It is empty if there is no such device.
std::optional<bool> has_context(int device) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  auto* const get_state =
      reinterpret_cast<int (*)(int, unsigned*, int*)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  if (get_state(device, &flags, &active) != 0) return std::nullopt;
  return active != 0;
}

TEST(Ranks, NamedGpuIsTheOnlyOneTouched) {
  in_fresh_process({{"TEGULA_GPUS", std::nullopt}, {"TEGULA_DEVICES", std::nullopt}}, [] {
    const int last = visible_gpus() - 1;
    if (last < 1 || !has_context(last).has_value()) GTEST_SKIP() << "needs two real GPUs";
    configure({.tile = 16, .cpus = 0, .devices = {last}});
    EXPECT_TRUE(solves());
    EXPECT_EQ(Matrix<double>(4, 4, Memory::pinned).rows(), 4);
    for (int device = 0; device <= last; ++device) EXPECT_EQ(has_context(device), device == last) << device;
  });
}

TEST(Ranks, WithoutGpusNoneIsOpened) {
  in_fresh_process(cpu_only({{"TEGULA_TILE", "16"}}), [] {
    EXPECT_TRUE(solves());
    EXPECT_EQ(Matrix<double>(4, 4, Memory::pinned).rows(), 4);
    EXPECT_THROW(Matrix<double>(4, 4, Memory::device), DeviceError);
    EXPECT_NE(has_context(0), true);
  });
}

}  // namespace
}  // namespace tegula::test
