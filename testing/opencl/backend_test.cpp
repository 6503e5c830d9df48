// Choosing OpenCL, what the library then reports, and how it meets a driver's failures.
#include <gmock/gmock.h>
#include <starpu.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "testing/opencl/driver.hpp"
#include "testing/support/errors.hpp"
#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;

using Backend = WithOpenCl<::testing::Test>;

/// Solves a seeded system, checks the solution, and returns it.
Dense solved(Index n = 100) {
  Random random(Precision::s, 1);
  const Dense a = random.matrix(n, n);
  const Dense b = random.matrix(n, 3);
  PlacedMatrix lu(Precision::s, a);
  PlacedMatrix x(Precision::s, b);
  Pivots pivots(n);
  EXPECT_EQ(gesv(lu.view<float>(), pivots.view(), x.view<float>()).info(), 0);
  EXPECT_LT(solve_ratio(Precision::s, a, x.read(), b), threshold);
  return x.read();
}

/// What the library chooses by itself, with a variable set.
Machine machine_with(const char* name, const char* value) {
  shutdown();
  setenv(name, value, 1);
  configure({});
  Machine found = machine();
  unsetenv(name);
  return found;
}

TEST_F(Backend, IsChosenByAnOptionOrAVariable) {
  const Machine found = machine();
  EXPECT_EQ(found.backend, "opencl");
  EXPECT_TRUE(found.cuda_devices().empty());
  EXPECT_NE(found.clblast_version, "");
  EXPECT_GE(found.cpus, 1);
  for (const Device& device : found.devices) EXPECT_THAT(device.name, HasSubstr("OpenCL"));
  EXPECT_EQ(machine_with("TEGULA_BACKEND", "opencl").backend, "opencl");
  EXPECT_EQ(rejected_argument([] { configure({.backend = "vulkan"}); }), "backend");
}

TEST_F(Backend, IsTheDefaultOnlyForAGpu) {
  const std::string name = devices().front().name;
  configure({});
  if (machine().backend == "cuda") GTEST_SKIP() << "a CUDA device comes first";
  if (name.starts_with("basic")) {
    EXPECT_EQ(machine().backend, "") << "PoCL's devices are cores";
  }
  EXPECT_THAT(machine_with("STARPU_NOPENCL", "1").devices, SizeIs(1));

  // Where the kernel shows no GPU, the drivers are asked only if the user has named them.
  pretend({.are_gpus = true});
  EXPECT_EQ(machine_with("OCL_ICD_FILENAMES", "").backend, "opencl");
  EXPECT_EQ(machine_with("TEGULA_GPUS", "0").backend, "");
  configure({.backend = "cuda"});
  EXPECT_EQ(rejected_argument(start), "backend");
}

TEST_F(Backend, WithoutADeviceItSaysSo) {
  pretend({.are_absent = true});
  EXPECT_THAT(start, ThrowsMessage<InvalidArgument>(HasSubstr("no OpenCL driver reports a device")));
  configure({.backend = "opencl", .gpus = 0});
  EXPECT_TRUE(machine().devices.empty());
}

TEST_F(Backend, TheOptionsChooseItsDevices) {
  const int last = devices().back().id;
  configure({.tile = 24, .backend = "opencl", .cpus = 0, .devices = {last}});
  solved();
  EXPECT_THAT(statistics().tasks, SizeIs(2));
  EXPECT_GT(tasks_on("opencl" + std::to_string(last)), 0);
  EXPECT_GT(tasks_on("cpu"), 0) << "the panels need a core";
  configure({.backend = "opencl", .devices = {last + 1}});
  EXPECT_EQ(rejected_argument(start), "devices");
}

TEST_F(Backend, MatricesLieOnTheHost) {
  EXPECT_THAT([] { Matrix<float>(4, 4, Memory::device); }, ThrowsMessage<DeviceError>(HasSubstr("OpenCL")));
  EXPECT_EQ(Matrix<float>(4, 4, Memory::pinned).rows(), 4);
}

TEST_F(Backend, EveryKindOfPolicyRunsIt) {
  for (const char* scheduler : {"dmdas", "lws", "eager", "random"}) {
    for (const bool placement : {true, false}) {
      SCOPED_TRACE(scheduler);
      configure({.tile = 24, .backend = "opencl", .scheduler = scheduler, .placement = placement});
      solved();
    }
  }
}

TEST_F(Backend, ThreadsShareItAndBitsRepeat) {
  configure({.tile = 24, .backend = "opencl", .deterministic = true});
  const Dense first = solved();
  const auto again = [&] { EXPECT_TRUE(solved().entries() == first.entries()); };
  const std::jthread one(again);
  const std::jthread other(again);
}

TEST_F(Backend, ThreadsShareACapThatHoldsLessThanTheirMatrices) {
  configure({.tile = 128, .backend = "opencl", .gpu_memory_mib = 1});
  {
    std::vector<std::jthread> threads;
    for (const Index n : {200, 380, 450, 600}) threads.emplace_back([n] { solved(n); });
  }
  EXPECT_GT(tasks_on("opencl0"), 0);
  EXPECT_LE(statistics().peak_gpu_bytes, 1U << 20U);
}

TEST_F(Backend, MemoryAndCopiesAreCounted) {
  configure({.tile = 24, .backend = "opencl"});
  solved();
  EXPECT_GT(statistics().bytes_to_gpus, sizeof(float) * 100 * 76);
  EXPECT_GT(statistics().bytes_from_gpus, sizeof(float) * 100 * 76 / 2);
  EXPECT_GT(statistics().gpu_bytes, 0U);
  release_memory();
  EXPECT_EQ(statistics().gpu_bytes, 0U);
}

TEST_F(Backend, TracesNameItsDevices) {
  const std::string file = ::testing::TempDir() + "tegula_opencl_" + std::to_string(getpid()) + ".json";
  configure({.tile = 24, .backend = "opencl", .trace = file});
  solved();
  configure({});
  std::ifstream in(file);
  const std::string trace(std::istreambuf_iterator<char>(in), {});
  std::filesystem::remove(file);
  EXPECT_THAT(trace, HasSubstr("host to opencl0"));
  EXPECT_THAT(trace, ::testing::Not(HasSubstr("cuda")));
}

TEST_F(Backend, AFailureOfTheDriverIsThrownAndTheNextCallWorks) {
  configure({.tile = 24, .backend = "opencl"});
  pretend({.launches_fail = true});
  EXPECT_THAT([] { solved(); }, ThrowsMessage<DeviceError>(HasSubstr("launching a kernel")));
  pretend({.builds_fail = true});
  EXPECT_THAT([] { solved(); }, ThrowsMessage<DeviceError>(HasSubstr("cannot compile")));
  for (const bool is_up : {true, false}) {
    pretend({.uploads_fail = is_up, .downloads_fail = !is_up});
    EXPECT_THAT([] { solved(); }, ThrowsMessage<DeviceError>(HasSubstr("copying a tile")));
  }
  pretend({});
  solved();
}

#ifdef STARPU_HAVE_EMBEDDER
TEST_F(Backend, ADeviceThatDiesIsThrownAndLaterCallsUseWhatIsLeft) {
  const int all = static_cast<int>(devices().size());
  for (const int gpus : {1, all}) {
    for (const int commands : {0, 1, 2, 3, 5, 8, 13}) {
      SCOPED_TRACE(::testing::Message() << "after " << commands << " commands, with " << gpus << " devices");
      pretend({});
      configure({.tile = 24, .backend = "opencl", .cpus = 0, .gpus = gpus});
      EXPECT_THAT(machine().devices, SizeIs(gpus));
      lose_first_device_after(commands);
      EXPECT_THROW(solved(), DeviceError);
      solved();
      for (const Device& device : machine().devices) EXPECT_NE(device.id, 0);
    }
  }
}

TEST_F(Backend, ADeviceThatDiesBetweenCallsIsLeftOut) {
  configure({.tile = 24, .backend = "opencl", .devices = {0}});
  solved();
  lose_first_device_after(-1);
  solved();
  EXPECT_THAT(machine().devices, SizeIs(0));
  EXPECT_THAT(machine().why_no_gpu, HasSubstr("OpenCL device 0 has failed"));
}
#endif

TEST_F(Backend, ColumnsMayLieGigabytesApart) {
  constexpr Index ld = (Index{1} << 30) + 1;
  constexpr std::size_t bytes = sizeof(float) * (2 * ld + 3);
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  configure({.tile = 3, .backend = "opencl", .cpus = 0, .gpus = 1});
  const MatrixView<float> a(static_cast<float*>(mapped), 3, 3, ld);
  tegula::fill(1, 2, a);
  EXPECT_EQ(a(2, 2), 2);
  EXPECT_EQ(norm(Norm::infinity, a), 4);
  EXPECT_GE(statistics().bytes_to_gpus, sizeof(float) * 9);
  munmap(mapped, bytes);
}

// CLBlast takes a product of this size through padded copies of all three operands, in one buffer.
TEST_F(Backend, ALargeProductRunsWithOrWithoutRoomForItsWorkspace) {
  constexpr Index n = 1031;
  Random random(Precision::s, 1);
  const Dense left = random.matrix(n, n);
  const Dense right = random.matrix(n, n);
  const Dense expected = adjoint(left) * right;
  for (const std::size_t largest : {0, 5 << 20}) {
    pretend({.largest_buffer = largest});
    configure({.tile = n, .backend = "opencl", .gpus = 1});
    reset_statistics();
    const PlacedMatrix a(Precision::s, left);
    const PlacedMatrix b(Precision::s, right);
    PlacedMatrix c(Precision::s, Dense(n, n, not_a_number));
    gemm(Op::transpose, Op::none, 1, a.view<float>(), b.view<float>(), 0, c.view<float>());
    EXPECT_LT(difference_ratio(Precision::s, c.read(), expected, norm_of(left) * norm_of(right)), threshold);
    EXPECT_EQ(tasks_on("opencl0"), 1);
  }
}

TEST_F(Backend, WithoutDoublePrecisionSuchProblemsGetAllCores) {
  const auto tasks_with = [](const Options& options) {
    configure(options);
    reset_statistics();
    Matrix<double> a(700, 700);
    std::vector<Index> pivots(700);
    tegula::fill(0, 2, a.view());
    EXPECT_TRUE(getrf(a.view(), pivots).ok());
    return std::pair(machine().cpus, statistics().tasks);
  };
  pretend({.without_double = static_cast<int>(devices().size())});
  const auto with_devices = tasks_with({.backend = "opencl"});
  EXPECT_EQ(with_devices.first, tasks_with({.gpus = 0}).first);
  EXPECT_THAT(with_devices.second, SizeIs(1));
}

std::vector<sighandler_t> signal_handlers() {
  std::vector<sighandler_t> handlers;
  for (const int number : {SIGFPE, SIGINT, SIGSEGV, SIGTERM, SIGUSR2}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

const std::vector<sighandler_t> handlers_before_any_driver = signal_handlers();

TEST_F(Backend, TheProgramKeepsItsSignals) {
  configure({.tile = 24, .backend = "opencl"});
  solved();
  EXPECT_EQ(signal_handlers(), handlers_before_any_driver);
}

TEST_F(Backend, ItJoinsAStarPuThatHasOpenClWorkers) {
  configure({.tile = 24});
  shutdown();
  const std::string models = ::testing::TempDir() + "tegula_opencl_" + std::to_string(getpid());
  setenv("STARPU_PERF_MODEL_DIR", models.c_str(), 1);
  setenv("STARPU_SILENT", "1", 1);
  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.ncpus = conf.nopencl = 1;
  conf.catch_signals = 0;
  ASSERT_EQ(starpu_init(&conf), 0);
  solved();
  EXPECT_TRUE(machine().joined);
  EXPECT_GT(tasks_on("opencl0"), 0);
  configure({.backend = "cuda"});
  EXPECT_EQ(rejected_argument(start), "backend");
  starpu_shutdown();
  unsetenv("STARPU_PERF_MODEL_DIR");
  std::filesystem::remove_all(models);
}

}  // namespace
}  // namespace tegula::test
