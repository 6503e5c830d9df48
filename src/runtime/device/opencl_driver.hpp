// The devices of OpenCL's drivers. Only a build with OpenCL may include it.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <vector>

#include "src/runtime/device/opencl.hpp"

namespace tegula::runtime::opencl {

inline constexpr cl_device_type gpu_types = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;

/// The first `most` of them, in the order in which StarPU lists them. This loads every installed driver.
std::vector<cl_device_id> devices_of(cl_device_type types, std::size_t most);

/// Throws DeviceError unless the device gives a context and a queue. `number` is for the user.
Device open(int number, cl_device_id device);

std::unique_ptr<Link> make_link(int number, cl_context context, cl_device_id device);

}  // namespace tegula::runtime::opencl
