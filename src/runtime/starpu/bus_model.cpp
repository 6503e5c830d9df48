#include "src/runtime/starpu/bus_model.hpp"

#include <dlfcn.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "src/runtime/base/text.hpp"
#include "src/runtime/device/gpu.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

/// To start a copy and to notice its end.
constexpr int nominal_latency_microseconds = 10;

std::filesystem::path make_private_folder() {
  const char* const preferred = std::getenv("TMPDIR");
  for (const char* const parent : {preferred, "/tmp", "/dev/shm"}) {
    if (parent == nullptr) continue;
    std::string name = text(parent, "/tegula-XXXXXX");
    if (mkdtemp(name.data()) != nullptr) return name;
  }
  throw Error("StarPU needs a temporary folder to start: set TMPDIR to a writable one");
}

// A stock StarPU counts the devices of each kind that it was built for, even when it is told to use none.

int cuda_devices([[maybe_unused]] bool are_used) {
#ifdef STARPU_HAVE_EMBEDDER
  if (!are_used) return 0;
#endif
#if defined(STARPU_USE_CUDA) && !TEGULA_WITH_CUDA
  int count = 0;
  auto* const ask =
      reinterpret_cast<decltype(&cudaGetDeviceCount)>(dlsym(RTLD_DEFAULT, "cudaGetDeviceCount"));
  return ask != nullptr && ask(&count) == cudaSuccess ? count : 0;
#else
  std::string ignored;
  return cuda::device_count(ignored);
#endif
}

int opencl_devices([[maybe_unused]] bool are_used) {
#ifdef STARPU_OPENCL_ON_DEMAND
  if (!are_used) return 0;
#endif
  unsigned total = 0;
#ifdef STARPU_USE_OPENCL
  cl_device_type type = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
  if (starpu_getenv_number("STARPU_OPENCL_ON_CPUS") > 0) type |= CL_DEVICE_TYPE_CPU;
  if (starpu_getenv_number("STARPU_OPENCL_ONLY_ON_CPUS") > 0) type = CL_DEVICE_TYPE_CPU;
  std::array<cl_platform_id, 4> platforms{};  // as many as StarPU looks at
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    cl_uint count = 0;
    if (platform != nullptr && clGetDeviceIDs(platform, type, 0, nullptr, &count) == CL_SUCCESS)
      total += count;
  }
#endif
  return std::min<int>(static_cast<int>(total), STARPU_MAXOPENCLDEVS);
}

/// A row for each memory node, the host's first. StarPU wants them padded to the most it was built for.
template <class Entry>
std::string table(Entry entry) {
  std::string rows;
  for (int from = 0; from < STARPU_MAXNODES; ++from) {
    for (int to = 0; to < STARPU_MAXNODES; ++to) {
      rows += text(from == to ? 0 : entry(from, to), to + 1 < STARPU_MAXNODES ? "\t" : "\n");
    }
  }
  return rows;
}

}  // namespace

bool user_keeps_models() {
  return starpu_getenv("STARPU_PERF_MODEL_DIR") != nullptr || starpu_getenv("STARPU_HOSTNAME") != nullptr ||
         starpu_getenv_number("STARPU_BUS_CALIBRATE") > 0;
}

BusModel::BusModel(const Topology& topology, std::span<const int> devices, bool on_opencl,
                   StarPuVariables& variables) {
  const auto gpus = static_cast<int>(devices.size());
  const int numa = std::min(topology.numa_nodes(), STARPU_MAXNUMANODES);
  const int cuda = std::min(cuda_devices(gpus > 0 && !on_opencl), STARPU_MAXCUDADEVS);
  const int opencl = opencl_devices(on_opencl);

  // The cores, then the nodes of each kind of memory. Any count that differs from StarPU's makes it measure.
  std::string config = text(topology.cores(), "\n", numa, "\n", cuda, "\n", opencl, "\n");
  for (int kind = STARPU_OPENCL_RAM + 1; kind < STARPU_NRAM; ++kind) config += "0\n";

  std::string affinity = "# GPU\tNUMA0\t\n";
  for (const int count : {cuda, opencl}) {
    for (int device = 0; device < count; ++device) {
      affinity += text(device, "\t");
      for (int node = 0; node < numa; ++node) affinity += text(node, "\t");
      affinity += "\n";
    }
  }
  const auto peer_bandwidth = [&](int from, int to) {
    const auto is_used = [&](int device) { return std::ranges::count(devices, device) > 0; };
    const bool is_direct = !on_opencl && is_used(from) && is_used(to) && cuda::reaches(to, from);
    return is_direct ? nominal_peer_bandwidth : nominal_host_bandwidth / 2;  // to the host, and from there
  };
  const auto megabytes = [&](int from, int to) {
    const double rate =
        from >= numa && to >= numa ? peer_bandwidth(from - numa, to - numa) : nominal_host_bandwidth;
    // StarPU divides each rate by twice the number of GPUs, as if all shared one bus.
    return static_cast<int>(rate / 1e6) * 2 * std::max(gpus, 1);
  };
  const std::array<std::pair<const char*, std::string>, 6> files{{
      {"config", config},
      {"affinity", affinity},
      {"latency", table([](int, int) { return nominal_latency_microseconds; })},
      {"bandwidth", table(megabytes)},
      {"platform.xml", ""},
      {"platform.v4.xml", ""},
  }};

  folder_ = make_private_folder();
  std::error_code error;
  std::filesystem::create_directory(folder_ / "bus", error);
  for (const auto& [kind, content] : files) {
    if (std::ofstream(folder_ / "bus" / text("tegula.", kind)) << content << std::flush) continue;
    std::filesystem::remove_all(folder_, error);
    throw Error(text("StarPU needs a temporary folder to start, and ", folder_, " cannot be written"));
  }
  variables.set("STARPU_PERF_MODEL_DIR", folder_.string());
  variables.set("STARPU_HOSTNAME", "tegula");
  variables.set("STARPU_MPI_HOSTNAMES", "");
}

BusModel::~BusModel() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace tegula::runtime
