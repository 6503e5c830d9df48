#include "testing/opencl/driver.hpp"

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>
#include <ctime>

// The loader's own function of that name.
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace tegula::test {
namespace {

Pretence pretended;
std::atomic<int> overreached = 0;
std::atomic<long> commands_to_live = LONG_MAX;

thread_local std::chrono::seconds pretended_time{0};

std::ptrdiff_t place_of(cl_device_id device) {
  cl_platform_id platform = nullptr;
  REAL(clGetDeviceInfo)
  (device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), static_cast<void*>(&platform), nullptr);
  std::array<cl_device_id, 8> all{};
  REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  return std::ranges::find(all, device) - all.begin();
}

bool lacks_double(cl_device_id device) {
  return pretended.without_double > 0 && place_of(device) < pretended.without_double;
}

bool is_on_first_device(cl_command_queue queue) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device), nullptr);
  return place_of(device) == 0;
}

void let_time_pass(cl_command_queue queue) {
  pretended_time += std::chrono::seconds(is_on_first_device(queue) ? 1 : pretended.seconds_on_others);
}

void count_command(cl_command_queue queue) {
  if (is_on_first_device(queue)) --commands_to_live;
}

bool is_lost(cl_command_queue queue) { return commands_to_live < 0 && is_on_first_device(queue); }

bool is_lost(cl_event event) {
  cl_command_queue queue = nullptr;
  REAL(clGetEventInfo)
  (event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), static_cast<void*>(&queue), nullptr);
  return is_lost(queue);
}

void* signal_stack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  return stack.ss_sp;
}

/// AddressSanitizer aborts if a thread ends with the signal stack that PoCL's compiler gives it.
struct SignalStackCheck {
  void* before = signal_stack();
  ~SignalStackCheck() { EXPECT_EQ(signal_stack(), before) << "a driver has replaced the signal stack"; }
};

}  // namespace

void pretend(const Pretence& pretence) {
  shutdown();
  pretended = pretence;
  commands_to_live = LONG_MAX;
}

void lose_first_device_after(int commands) { commands_to_live = commands; }

int overreaches() { return overreached.exchange(0); }

Index tasks_on(const std::string& processor) { return statistics().tasks[processor]; }

}  // namespace tegula::test

using tegula::test::pretended;

/// In place of the standard library's.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  timespec real{};
  clock_gettime(CLOCK_MONOTONIC, &real);
  return time_point(seconds(real.tv_sec) + nanoseconds(real.tv_nsec) + tegula::test::pretended_time);
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): OpenCL's

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  thread_local const tegula::test::SignalStackCheck at_the_threads_end;
  return REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  if (pretended.are_absent) return CL_DEVICE_NOT_FOUND;
  return REAL(clGetDeviceIDs)(platform, pretended.are_gpus ? CL_DEVICE_TYPE_ALL : types, room, devices,
                              count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
  const auto answer = [&](cl_ulong number) {
    if (value != nullptr) std::memcpy(value, &number, sizeof(number));
  };
  if (what == CL_DEVICE_DOUBLE_FP_CONFIG && tegula::test::lacks_double(device)) answer(0);
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && pretended.memory > 0) answer(pretended.memory);
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && pretended.largest_buffer > 0) answer(pretended.largest_buffer);
  if (what == CL_DEVICE_MAX_CLOCK_FREQUENCY && pretended.megahertz > 0 && value != nullptr)
    *static_cast<cl_uint*>(value) = pretended.megahertz;
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
  if (pretended.largest_buffer > 0 && bytes > pretended.largest_buffer) ++tegula::test::overreached;
  return REAL(clCreateBuffer)(context, flags, bytes, host, status);
}

// These three refuse the rectangles that NVIDIA's driver does, and PoCL does not.

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_pitch,
                               size_t from_slice, size_t to_pitch, size_t to_slice, cl_uint waits,
                               const cl_event* events, cl_event* event) {
  const auto fits = [&](cl_mem buffer, const size_t* origin, size_t pitch) {
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, nullptr);
    return (origin[1] + region[1]) * pitch <= size;
  };
  if (!fits(from, from_origin, from_pitch) || !fits(to, to_origin, to_pitch)) return CL_INVALID_VALUE;
  return REAL(clEnqueueCopyBufferRect)(queue, from, to, from_origin, to_origin, region, from_pitch,
                                       from_slice, to_pitch, to_slice, waits, events, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                                size_t host_pitch, size_t host_slice, const void* host, cl_uint waits,
                                const cl_event* events, cl_event* event) {
  if (pretended.uploads_fail || host_pitch > INT_MAX) return CL_INVALID_VALUE;
  tegula::test::count_command(queue);
  return REAL(clEnqueueWriteBufferRect)(queue, buffer, blocks, origin, host_origin, region, pitch, slice,
                                        host_pitch, host_slice, host, waits, events, event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                               size_t host_pitch, size_t host_slice, void* host, cl_uint waits,
                               const cl_event* events, cl_event* event) {
  if (pretended.downloads_fail || host_pitch > INT_MAX) return CL_INVALID_VALUE;
  tegula::test::count_command(queue);
  return REAL(clEnqueueReadBufferRect)(queue, buffer, blocks, origin, host_origin, region, pitch, slice,
                                       host_pitch, host_slice, host, waits, events, event);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* argument) {
  if (pretended.builds_fail) return CL_BUILD_PROGRAM_FAILURE;
  const bool is_ours_in_double = options != nullptr && std::strstr(options, "IS_DOUBLE=1") != nullptr;
  if (is_ours_in_double && tegula::test::lacks_double(*devices)) ++tegula::test::overreached;
  return REAL(clBuildProgram)(program, count, devices, options, notify, argument);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* all, const size_t* group, cl_uint waits,
                              const cl_event* events, cl_event* event) {
  if (pretended.launches_fail) return CL_OUT_OF_RESOURCES;
  tegula::test::count_command(queue);
  if (pretended.seconds_on_others > 0) tegula::test::let_time_pass(queue);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, all, group, waits, events, event);
}

// These four tell of a lost device.

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* argument,
                           cl_int* status) {
  if (tegula::test::commands_to_live >= 0 || tegula::test::place_of(*devices) != 0)
    return REAL(clCreateContext)(properties, count, devices, notify, argument, status);
  *status = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

cl_int clFinish(cl_command_queue queue) {
  const cl_int status = REAL(clFinish)(queue);
  return tegula::test::is_lost(queue) ? CL_OUT_OF_RESOURCES : status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  const cl_int status = REAL(clWaitForEvents)(count, events);
  return tegula::test::is_lost(*events) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetEventInfo)(event, what, room, value, size);
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && tegula::test::is_lost(event))
    *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
  return status;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
