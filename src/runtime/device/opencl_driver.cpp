#if TEGULA_WITH_OPENCL
#include "src/runtime/device/opencl_driver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/opencl/worker.hpp"
#include "src/imports/library.hpp"
#include "src/runtime/base/limits.hpp"
#include "src/runtime/base/private_environment.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/host.hpp"

namespace tegula::runtime::opencl {
namespace {

using kernels::opencl::check;
using kernels::opencl::make_queue;
using kernels::opencl::Owned;

template <class Value>
Value ask(cl_device_id device, cl_device_info what) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a platform is a pointer
  check(clGetDeviceInfo(device, what, sizeof(value), &value, nullptr), "asking about a device");
  return value;
}

template <class Handle, class Query>
std::string ask_text(Query query, Handle handle, cl_uint what) {
  std::array<char, 1024> letters{};  // StarPU aborts on a platform with a longer name
  check(query(handle, what, letters.size() - 1, letters.data(), nullptr), "asking for a name");
  return letters.data();
}

/// Drivers change the process when they load: one with LLVM inside takes the signals and their stack, and
/// PoCL sets a variable that turns off hwloc's plugins. At this object's end, all are as they were.
class KeptState {
 public:
  KeptState() {
    // With the variable there already, PoCL's setenv need not move the list that other threads are reading.
    if (!is_set("HWLOC_PLUGINS_PATH")) environment_.set("HWLOC_PLUGINS_PATH", "/dev/null");
    for (int number = 1; number <= SIGSYS; ++number) sigaction(number, nullptr, &handlers_[number]);
    sigaltstack(nullptr, &signal_stack_);
  }

  KeptState(const KeptState&) = delete;
  KeptState& operator=(const KeptState&) = delete;

  ~KeptState() {
    for (int number = 1; number <= SIGSYS; ++number) {
      struct sigaction now {};
      sigaction(number, nullptr, &now);
      if (now.sa_handler != handlers_[number].sa_handler) sigaction(number, &handlers_[number], nullptr);
    }
    sigaltstack(&signal_stack_, nullptr);
  }

 private:
  std::array<struct sigaction, SIGSYS + 1> handlers_{};
  stack_t signal_stack_{};
  PrivateEnvironment environment_;
};

/// PoCL loads a compiler and starts a thread for each logical CPU, and aborts if it cannot.
void require_room_for_drivers() {
  static std::atomic<bool> are_loaded = false;
  if (are_loaded) return;
  constexpr Index compiler_bytes = Index{1} << 30;
  const int threads = static_cast<int>(std::thread::hardware_concurrency()) + 2;
  const Index bytes = compiler_bytes + threads * thread_bytes();
  if (host_room().value_or(bytes) < bytes)
    throw DeviceError("there is no room to load the OpenCL drivers" + memory_limit_note());
  if (SpareThreads(threads).size() < threads)
    throw DeviceError("the OpenCL drivers cannot start: " + why_no_thread());
  are_loaded = true;
}

/// OpenCL does not tell what is free. A tenth is left to the driver and the display.
Device describe_unused(int number, cl_device_id device) {
  const auto bytes = ask<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  return {.id = number,
          .name = ask_text(clGetDeviceInfo, device, CL_DEVICE_NAME) +
                  " (OpenCL)",  // CUDA's tuning profiles are not its own
          .total_bytes = bytes,
          .free_bytes = bytes / 10 * 9,
          .has_double = ask<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0};
}

/// CLBlast's indices have 32 bits.
Index largest_buffer(cl_device_id device) {
  return static_cast<Index>(std::min<cl_ulong>(ask<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), INT_MAX));
}

/// PoCL 3's CPU devices share their loaded kernels, and miscount the users of one that two of them run at
/// once. That ends the process, so they take turns.
bool takes_turns(cl_device_id device) {
  return (ask<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 &&
         ask_text(clGetPlatformInfo, ask<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME) ==
             "Portable Computing Language";
}

class DriverLink final : public Link {
 public:
  DriverLink(int number, cl_context context, cl_device_id device)
      : number_(number),
        context_(context),
        device_(device),
        worker_(context, device, largest_buffer(device)),
        allocations_(make_queue(context, device)),
        uploads_(make_queue(context, device)),
        downloads_(make_queue(context, device)) {}
  DriverLink(const DriverLink&) = delete;
  DriverLink& operator=(const DriverLink&) = delete;
  ~DriverLink() override { kernels::release_blas_programs(); }

  Device describe() const override {
    Device device = describe_unused(number_, device_);
    device.free_bytes -= std::min<std::size_t>(device.free_bytes, held_);
    return device;
  }

  /// OpenCL gives only compute units and a clock. The rest is what cards for consumers usually have.
  cuda::Rates rates() const override {
    const bool is_gpu = (ask<cl_device_type>(device_, CL_DEVICE_TYPE) & gpu_types) != 0;
    constexpr cl_uint least_megahertz = 300;  // for a driver that reports no clock
    const double cycles = 1e6 * ask<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS) *
                          std::max(ask<cl_uint>(device_, CL_DEVICE_MAX_CLOCK_FREQUENCY), least_megahertz);
    return is_gpu ? cuda::Rates{64 * cycles, 4 * cycles, 4 * cycles}
                  : cuda::Rates{2 * cycles, cycles, cycles};
  }

  Index largest_block() const override { return largest_buffer(device_); }

  /// Each allocation leaves this queue empty, so there is nothing to wait for.
  const char* fault() const noexcept override {
    return clFinish(allocations_.get()) == CL_SUCCESS ? nullptr : "its queues work no more";
  }

  void* allocate(Index bytes) override {
    void* const block = kernels::opencl::allocate(context_, allocations_.get(), bytes);
    if (block != nullptr) held_ += bytes;
    return block;
  }

  void release(void* block, Index bytes) noexcept override {
    kernels::opencl::release(block);
    held_ -= bytes;
  }

  void release_workspace() override { worker_.release_blas_workspace(); }

  void copy(bool is_upload, Tile<std::byte> from, Tile<std::byte> to, void* event) override {
    cl_command_queue queue = is_upload ? uploads_.get() : downloads_.get();
    kernels::opencl::queue_copy(queue, from, to, static_cast<cl_event*>(event));
    check(event != nullptr ? clFlush(queue) : clFinish(queue), "copying a tile");
  }

  void run(Tile<std::byte> scratch, const std::function<void(kernels::OpenCl&)>& work) override {
    static std::mutex mutex;
    const auto turn = takes_turns_ ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
    worker_.run(scratch, [&] { work(worker_); });
  }

 private:
  int number_;
  cl_context context_;  ///< which the queues keep alive
  cl_device_id device_;
  bool takes_turns_ = takes_turns(device_);
  kernels::OpenCl worker_;
  Owned<cl_command_queue> allocations_;
  Owned<cl_command_queue> uploads_;
  Owned<cl_command_queue> downloads_;
  std::atomic<Index> held_ = 0;
};

}  // namespace

std::vector<cl_device_id> devices_of(cl_device_type types, std::size_t most) {
  require_room_for_drivers();
  imports::require(imports::opencl);
  const KeptState kept;
  std::array<cl_platform_id, 4> platforms{};  // as many as StarPU looks at
  if (clGetPlatformIDs(platforms.size(), platforms.data(), nullptr) != CL_SUCCESS) return {};
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms) {
    if (platform == nullptr || ask_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "SOCL Platform")
      continue;
    std::vector<cl_device_id> own(most);
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, types, most, own.data(), &count);
    if (status == CL_DEVICE_NOT_FOUND) continue;
    check(status, "listing a driver's devices");
    own.resize(std::min<std::size_t>(count, most - all.size()));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Device open(int number, cl_device_id device) {
  imports::require(imports::clblast);
  cl_int status = CL_SUCCESS;
  const Owned<cl_context> context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status),
                                  clReleaseContext);
  check(status, text("opening device ", number).c_str());
  make_queue(context.get(), device);
  return describe_unused(number, device);
}

std::unique_ptr<Link> make_link(int number, cl_context context, cl_device_id device) {
  imports::require(imports::clblast);  // the program may have started StarPU
  return std::make_unique<DriverLink>(number, context, device);
}

}  // namespace tegula::runtime::opencl
#endif
