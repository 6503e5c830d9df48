// What a kernel has at hand on an OpenCL device: a queue, our programs, and the task's scratch.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <type_traits>

#include "kernels/core/primitives.hpp"
#include "kernels/opencl/memory.hpp"

namespace tegula::kernels {
namespace opencl {

/// One reference to an object of OpenCL's.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

Owned<cl_command_queue> make_queue(cl_context context, cl_device_id device);

/// The work-items of a group. Every device has so many, and a driver may compile anew for each size.
inline constexpr Index group_size = 64;
/// The largest triangle that one of our kernels takes.
inline constexpr Index leaf_size = 32;

}  // namespace opencl

/// It runs one task at a time.
class OpenCl {
 public:
  OpenCl(cl_context context, cl_device_id device, Index largest_buffer);

  cl_command_queue queue() const { return queue_.get(); }

  /// For CLBlast's padded copies of its operands, or null if the device has no room. CLBlast would end the
  /// process if it failed to allocate that itself. It is not part of the scratch, since only the device's
  /// tuning says how large it is.
  cl_mem blas_workspace(Index bytes);
  void release_blas_workspace();

  /// Calls `work`, which queues a task's kernels, and waits for them, also if it throws.
  template <class Work>
  void run(Tile<std::byte> scratch, const Work& work) {
    scratch_ = scratch;
    scratch_used_ = 0;
    try {
      work();
    } catch (...) {
      clFinish(queue());
      throw;
    }
    opencl::check(clFinish(queue()), "running a kernel");
  }

  /// Queues a kernel of T's program, which is built when it is first needed. Whole numbers, truths and
  /// enumerations arrive as `long`; matrix.cl says how tiles, masks and pointers do.
  template <Scalar T, class... Arguments>
  void launch(const char* name, Index items, const Arguments&... arguments) {
    if (items == 0) return;
    Call call{kernel(name, std::same_as<Real<T>, double>, is_complex<T>)};
    (call.add(arguments), ...);
    enqueue(call.kernel, items);
  }

 private:
  friend void* allocate_scratch(OpenCl& worker, Index bytes);
  friend void reuse_scratch(OpenCl& worker);

  struct Call {
    cl_kernel kernel;
    cl_uint count = 0;

    void add_bytes(const void* value, std::size_t bytes);
    void add(const void* address);
    void add(Mask mask);

    template <Scalar T>
    void add(T value) {
      add_bytes(&value, sizeof(value));
    }

    template <class Whole>
    requires std::is_integral_v<Whole> || std::is_enum_v<Whole>
    void add(Whole value) {
      const auto wide = static_cast<cl_long>(value);
      add_bytes(&wide, sizeof(wide));
    }

    template <Scalar T>
    void add(Tile<T> a) {
      const auto [buffer, offset] = opencl::locate(a.data);
      const std::array<cl_long, 8> shape{
          offset / Index{sizeof(T)}, a.rows, a.cols, a.row_stride(), a.col_stride(),
          a.orientation.conjugated};
      add_bytes(static_cast<const void*>(&buffer), sizeof(cl_mem));
      add_bytes(&shape, sizeof(shape));
    }
  };

  struct Program {
    opencl::Owned<cl_program> code{nullptr, clReleaseProgram};
    std::map<std::string, opencl::Owned<cl_kernel>, std::less<>> kernels;
  };

  cl_kernel kernel(const char* name, bool is_double, bool has_two_parts);
  void enqueue(cl_kernel kernel, Index items) const;

  cl_context context_;  ///< which the queue keeps alive
  cl_device_id device_;
  opencl::Owned<cl_command_queue> queue_;
  std::array<Program, 4> programs_;
  Tile<std::byte> scratch_;
  Index scratch_used_ = 0;
  Index workspace_limit_;
  opencl::Owned<cl_mem> workspace_{nullptr, clReleaseMemObject};
  Index workspace_bytes_ = 0;
};

/// Frees the programs that CLBlast keeps, and with them their contexts.
void release_blas_programs();

}  // namespace tegula::kernels
