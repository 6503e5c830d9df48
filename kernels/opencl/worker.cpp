#include "kernels/opencl/worker.hpp"

#include <algorithm>
#include <utility>

#include "opencl_source.hpp"
#include "tegula/errors.hpp"

namespace tegula::kernels {
namespace {

using opencl::check;

std::string build_log(cl_program program, cl_device_id device) {
  std::size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
  std::string log(bytes, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
  return log.substr(0, log.find('\0'));
}

opencl::Owned<cl_program> build(cl_context context, cl_device_id device, bool is_double, bool has_two_parts) {
  const char* source = std::data(opencl_source);
  const std::size_t length = std::size(opencl_source);
  cl_int status = CL_SUCCESS;
  opencl::Owned<cl_program> program(clCreateProgramWithSource(context, 1, &source, &length, &status),
                                    clReleaseProgram);
  check(status, "reading the kernels");
  const auto macro = [](const char* name, Index value) {
    return " -D" + std::string(name) + "=" + std::to_string(value);
  };
  const std::string options = "-w" + macro("IS_DOUBLE", is_double ? 1 : 0) +
                              macro("IS_COMPLEX", has_two_parts ? 1 : 0) +
                              macro("GROUP_SIZE", opencl::group_size) + macro("LEAF_SIZE", opencl::leaf_size);
  status = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE)
    throw DeviceError("the OpenCL driver cannot compile the kernels: " + build_log(program.get(), device));
  check(status, "compiling the kernels");
  return program;
}

}  // namespace

opencl::Owned<cl_command_queue> opencl::make_queue(cl_context context, cl_device_id device) {
  cl_int status = CL_SUCCESS;
  Owned<cl_command_queue> queue(clCreateCommandQueue(context, device, 0, &status), clReleaseCommandQueue);
  check(status, "creating a queue");
  return queue;
}

OpenCl::OpenCl(cl_context context, cl_device_id device, Index largest_buffer)
    : context_(context),
      device_(device),
      queue_(opencl::make_queue(context, device)),
      workspace_limit_(std::min(largest_buffer, Index{256} << 20)) {}

cl_mem OpenCl::blas_workspace(Index bytes) {
  if (bytes <= workspace_bytes_) return workspace_.get();
  if (bytes > workspace_limit_) return nullptr;
  release_blas_workspace();
  workspace_.reset(opencl::make_buffer(context_, queue(), bytes));
  if (workspace_) workspace_bytes_ = bytes;
  return workspace_.get();
}

void OpenCl::release_blas_workspace() {
  workspace_.reset();
  workspace_bytes_ = 0;
}

cl_kernel OpenCl::kernel(const char* name, bool is_double, bool has_two_parts) {
  Program& program = programs_.at((is_double ? 1 : 0) + (has_two_parts ? 2 : 0));
  if (!program.code) program.code = build(context_, device_, is_double, has_two_parts);
  if (const auto found = program.kernels.find(name); found != program.kernels.end())
    return found->second.get();
  cl_int status = CL_SUCCESS;
  opencl::Owned<cl_kernel> made(clCreateKernel(program.code.get(), name, &status), clReleaseKernel);
  check(status, "creating a kernel");
  return program.kernels.emplace(name, std::move(made)).first->second.get();
}

void OpenCl::enqueue(cl_kernel kernel, Index items) const {
  const std::size_t group = opencl::group_size;
  const std::size_t all = round_up(items, opencl::group_size);
  check(clEnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &all, &group, 0, nullptr, nullptr),
        "launching a kernel");
}

void OpenCl::Call::add_bytes(const void* value, std::size_t bytes) {
  check(clSetKernelArg(kernel, count++, bytes, value), "passing an argument");
}

void OpenCl::Call::add(const void* address) {
  const auto [buffer, offset] = opencl::locate(address);
  add_bytes(static_cast<const void*>(&buffer), sizeof(cl_mem));
  add(offset);
}

void OpenCl::Call::add(Mask mask) {
  const cl_long side = mask.part == Part::lower ? 1 : -1;
  const std::array<cl_long, 4> fields{mask.part == Part::all ? 0 : side, mask.strict ? 1 : 0,
                                      mask.real_diagonal ? 1 : 0, mask.shift};
  add_bytes(&fields, sizeof(fields));
}

void* allocate_scratch(OpenCl& worker, Index bytes) {
  if (worker.scratch_used_ + bytes > worker.scratch_.rows)
    throw Error("internal error: a task used more scratch than it declared");
  return worker.scratch_.data + std::exchange(worker.scratch_used_, worker.scratch_used_ + bytes);
}

void reuse_scratch(OpenCl& worker) { worker.scratch_used_ = 0; }

void copy_bytes(OpenCl& worker, Tile<std::byte> from, Tile<std::byte> to) {
  opencl::queue_copy(worker.queue(), from, to, nullptr);
}

void fetch(OpenCl& worker, const void* from, void* to, Index bytes) {
  const auto [buffer, offset] = opencl::locate(from);
  check(clEnqueueReadBuffer(worker.queue(), buffer, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
        "reading a result");
}

}  // namespace tegula::kernels
