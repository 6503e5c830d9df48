#include "src/runtime/starpu/devices.hpp"

#include <starpu_config.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "src/imports/library.hpp"
#include "src/runtime/base/device_id.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/breakdown.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/device/share.hpp"
#include "src/runtime/settings/options.hpp"
#include "src/runtime/starpu/opencl.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

/// To ask OpenCL is to load all its drivers, also those for the cores alone, which bring a compiler and
/// threads. That is of no use unless the kernel shows a GPU or an accelerator, or the user has chosen the
/// drivers.
bool may_have_opencl_gpu() {
  constexpr std::array files{"/dev/dri",   "/dev/kfd",   "/dev/nvidiactl", "/dev/dxg",
                             "/dev/accel", "/dev/mali0", "/dev/kgsl-3d0",  "/dev/galcore"};
  return is_set("OCL_ICD_VENDORS") || is_set("OCL_ICD_FILENAMES") ||
         std::ranges::any_of(files, [](const char* file) { return access(file, F_OK) == 0; });
}

}  // namespace

int max_gpus() { return STARPU_MAXCUDADEVS; }

bool uses_opencl(const Options& options) {
  if (options.backend) return options.backend == "opencl";
  std::string ignored;
  if (options.gpus == 0 || cuda::device_count(ignored) > 0) return false;
  if (asks_starpu_for_opencl()) return true;
  // NVIDIA's driver has OpenCL too, which is far slower, and would hide that a library is all that is
  // missing.
  return !imports::lacks_cuda_library() && may_have_opencl_gpu() && opencl::has_gpu();
}

std::vector<int> choose_devices(const Options& options, bool on_opencl, std::string& why_none,
                                Crowding& crowding) {
  if (options.gpus == 0) {
    why_none = "the options allow none";
    return {};
  }
  const int visible =
      on_opencl ? opencl::device_count(why_none) : std::min(cuda::device_count(why_none), max_gpus());
  std::size_t failed = 0;
  const auto open = [&](int device) {
    const int id = (on_opencl ? first_opencl : 0) + device;
    try {
      if (on_opencl) opencl::open(device);
      const bool has_room = on_opencl || crowding.open(device);
      breakdown().forgive(id);
      if (!has_room) why_none = crowding.complaint(device, crowding.is_needed(device)).what();
      return has_room;
    } catch (const DeviceError&) {
      const std::optional<DeviceError> failure = breakdown().past_failure(id);
      if (!failure) throw;
      why_none = failure->what();
      ++failed;
      return false;
    }
  };
  const auto shortage = [&](std::size_t usable) {
    return text(", but ", usable, usable == 1 ? " GPU is" : " GPUs are", " available",
                why_none.empty() ? "" : ": ", why_none);
  };
  std::vector<int> devices;
  for (const int device : options.devices) {
    if (device >= visible)
      throw InvalidArgument("options", "devices", text("names device ", device, shortage(visible)));
    if (open(device)) devices.push_back(device);
  }
  if (!options.devices.empty()) return devices;

  std::vector<int> own = devices_of_this_rank(visible);
  own.insert(own.end(), crowding.needed.begin(), crowding.needed.end());
  const auto wanted = static_cast<std::size_t>(options.gpus.value_or(visible));
  for (int device = 0; device < visible && devices.size() < wanted; ++device) {
    if (!options.gpus && !is_simulated && std::ranges::count(own, device) == 0) continue;
    try {
      if (open(device)) devices.push_back(device);
    } catch (const DeviceError& error) {  // too old, or another process has it to itself
      why_none = error.what();
    }
  }
  const std::size_t working = devices.size() + crowding.left_out.size() + failed;
  if (options.gpus && working < wanted) {
    throw InvalidArgument("options", "gpus", text("is ", wanted, shortage(working)));
  }
  if (options.backend && working == 0)
    throw InvalidArgument("options", "backend", text("is '", *options.backend, "'", shortage(0)));
  return devices;
}

}  // namespace tegula::runtime
