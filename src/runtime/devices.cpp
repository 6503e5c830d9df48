#include "src/runtime/devices.hpp"

#include <starpu_config.h>

#include <algorithm>

#include "src/runtime/opencl.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {

int max_gpus() { return STARPU_MAXCUDADEVS; }

bool uses_opencl(const Options& options) {
  if (options.backend) return options.backend == "opencl";
  std::string ignored;
  if (options.gpus == 0 || cuda::device_count(ignored) > 0) return false;
  return asks_starpu_for_opencl() || opencl::has_gpu();
}

std::vector<int> choose_devices(const Options& options, bool on_opencl, std::string& why_none) {
  if (options.gpus == 0) {
    why_none = "the options allow none";
    return {};
  }
  const int visible =
      on_opencl ? opencl::device_count(why_none) : std::min(cuda::device_count(why_none), max_gpus());
  const auto open = [&](int device) {
    on_opencl ? static_cast<void>(opencl::open(device)) : cuda::open(device);
  };
  const auto shortage = [&](std::size_t usable) {
    return text(", but ", usable, usable == 1 ? " GPU is" : " GPUs are", " available",
                why_none.empty() ? "" : ": ", why_none);
  };
  for (const int device : options.devices) {
    if (device >= visible)
      throw InvalidArgument("options", "devices", text("names device ", device, shortage(visible)));
    open(device);
  }
  if (!options.devices.empty()) return options.devices;

  std::vector<int> devices;
  const auto wanted = static_cast<std::size_t>(options.gpus.value_or(visible));
  for (int device = 0; device < visible && devices.size() < wanted; ++device) {
    try {
      open(device);
      devices.push_back(device);
    } catch (const DeviceError& error) {  // too old, or another process has it to itself
      why_none = error.what();
    }
  }
  if (options.gpus && devices.size() < wanted) {
    throw InvalidArgument("options", "gpus", text("is ", wanted, shortage(devices.size())));
  }
  if (options.backend && devices.empty())
    throw InvalidArgument("options", "backend", text("is '", *options.backend, "'", shortage(0)));
  return devices;
}

}  // namespace tegula::runtime
