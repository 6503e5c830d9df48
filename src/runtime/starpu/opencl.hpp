// The OpenCL devices, by the numbers that StarPU gives them. opencl_absent.cpp serves a build without OpenCL.
#pragma once

#include <memory>
#include <string>

#include "src/runtime/device/opencl.hpp"
#include "src/runtime/starpu/embedding.hpp"

namespace tegula::runtime::opencl {

/// CLBlast's. Empty in a build without OpenCL.
std::string version();

/// Whether there is a GPU or an accelerator. This loads every installed driver.
bool has_gpu();

/// Tells StarPU to take OpenCL's CPU devices if there is no GPU. The next two count on it.
void prepare(StarPuVariables& variables);

/// The devices that StarPU will find. If there are none, `why_none` says why.
int device_count(std::string& why_none);

/// Throws DeviceError if the device cannot be used, where StarPU would abort.
Device open(int number);

/// For a device that StarPU has started.
std::unique_ptr<Link> link(int number);

}  // namespace tegula::runtime::opencl
