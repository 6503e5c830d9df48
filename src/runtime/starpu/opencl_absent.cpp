// A build without OpenCL has no such devices, so nothing that takes one is ever reached.
#if !TEGULA_WITH_OPENCL
#include "src/runtime/starpu/opencl.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime::opencl {
namespace {

constexpr const char* absent = "this build has no OpenCL support";

}  // namespace

std::string version() { return ""; }
bool has_gpu() { return false; }
void prepare(StarPuVariables& /*variables*/) {}

int device_count(std::string& why_none) {
  why_none = absent;
  return 0;
}

Device open(int /*number*/) { throw DeviceError(absent); }
std::unique_ptr<Link> link(int /*number*/) { throw DeviceError(absent); }

}  // namespace tegula::runtime::opencl
#endif
