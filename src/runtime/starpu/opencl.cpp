#if TEGULA_WITH_OPENCL
#include "src/runtime/starpu/opencl.hpp"

#include <starpu.h>

#include "src/runtime/device/opencl_driver.hpp"

#ifndef STARPU_USE_OPENCL
#error "A build with OpenCL needs a StarPU that was built with OpenCL."
#endif

namespace tegula::runtime::opencl {
namespace {

std::vector<cl_device_id> starpus_devices() {
  cl_device_type types = gpu_types;
  if (starpu_getenv_number("STARPU_OPENCL_ON_CPUS") > 0) types |= CL_DEVICE_TYPE_CPU;
  if (starpu_getenv_number("STARPU_OPENCL_ONLY_ON_CPUS") > 0) types = CL_DEVICE_TYPE_CPU;
  return devices_of(types, STARPU_MAXOPENCLDEVS);
}

}  // namespace

std::string version() { return TEGULA_CLBLAST_VERSION; }

bool has_gpu() {
  try {
    return !devices_of(gpu_types, 1).empty();
  } catch (const DeviceError&) {  // device_count will say so, if OpenCL is asked for
    return false;
  }
}

void prepare(StarPuVariables& variables) {
  if (!has_gpu()) variables.suggest("STARPU_OPENCL_ON_CPUS", "1");
}

int device_count(std::string& why_none) {
  try {
    const auto count = static_cast<int>(starpus_devices().size());
    if (count == 0) why_none = "no OpenCL driver reports a device";
    return count;
  } catch (const DeviceError& error) {
    why_none = error.what();
    return 0;
  }
}

Device open(int number) { return open(number, starpus_devices().at(number)); }

std::unique_ptr<Link> link(int number) {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  starpu_opencl_get_context(number, &context);
  starpu_opencl_get_device(number, &device);
  return make_link(number, context, device);
}

}  // namespace tegula::runtime::opencl
#endif
