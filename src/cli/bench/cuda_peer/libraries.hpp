// What the calls of cuBLAS and cuSOLVER share: handles, types and workspaces.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <complex>
#include <memory>
#include <string>
#include <type_traits>

#include "src/cli/bench/device_arrays.hpp"
#include "src/cli/bench/peer.hpp"
#include "src/cli/support/numbers.hpp"
#include "tegula/errors.hpp"

namespace tegula::cli::vendor {

using gpu::Mirror;
using gpu::Scratch;
using gpu::Workspace;

/// For cuBLAS and cuSOLVER alike, zero is success.
template <class Code>
void check(Code status, const std::string& call) {
  if (static_cast<int>(status) != 0) {
    throw DeviceError(call + " failed with status " + std::to_string(static_cast<int>(status)));
  }
}

template <class Handle, class Code>
auto make_handle(Code (*create)(Handle*), Code (*destroy)(Handle), const std::string& call) {
  Handle handle = nullptr;
  check(create(&handle), call);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

template <class Code>
std::string version(Code (*get_property)(libraryPropertyType, int*)) {
  const auto part = [&](libraryPropertyType which) {
    int value = 0;
    check(get_property(which, &value), "asking for the version");
    return std::to_string(value);
  };
  return part(MAJOR_VERSION) + "." + part(MINOR_VERSION) + "." + part(PATCH_LEVEL);
}

/// Copies share the handles.
struct Libraries {
  Memory memory;  ///< where the matrices lie
  std::shared_ptr<cublasContext> blas = make_handle(cublasCreate, cublasDestroy, "cublasCreate");
  std::shared_ptr<cusolverDnContext> solver =
      make_handle(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
  std::shared_ptr<cusolverDnParams> params =
      make_handle(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
};

template <Scalar T>
constexpr bool is_double = std::same_as<Real<T>, double>;
template <Scalar T>
constexpr cudaDataType real_type = is_double<T> ? CUDA_R_64F : CUDA_R_32F;
template <Scalar T>
constexpr cudaDataType type = is_complex<T> ? (is_double<T> ? CUDA_C_64F : CUDA_C_32F) : real_type<T>;
template <Scalar T>
constexpr cublasOperation_t adjoint_op = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;

template <Scalar T>
auto* native(T* array) {
  using Complex = std::conditional_t<is_double<T>, cuDoubleComplex, cuComplex>;
  return reinterpret_cast<std::conditional_t<is_complex<T>, Complex, T>*>(array);
}

/// Binds a routine of the 64-bit interface to the workspace that `query` asks for. call(routine, rest...)
/// passes the arguments that the two share, and then the rest.
template <class Call, class Query, class Routine>
PeerCall with_workspace(Call call, Query query, Routine routine, const std::string& name) {
  Workspace work;
  check(call(query, &work.device_bytes, &work.host_bytes), name + "_bufferSize");
  work.reserve();
  return [=]() mutable {
    check(call(routine, work.device.get(), work.device_bytes, work.host.data(), work.host_bytes,
               work.info.get()),
          name);
    return work.read_info();
  };
}

/// The same for a routine that has no 64-bit form, whose workspace is counted in entries of type T.
template <Scalar T, class Call, class Query, class Routine>
PeerCall with_entries(Call call, Query query, Routine routine, const std::string& name) {
  int entries = 0;
  check(call(query, &entries), name + "_bufferSize");
  if (entries < 0) throw DeviceError("the workspace is too large for cuSOLVER's integers");
  Workspace work;
  work.device_bytes = sizeof(T) * static_cast<std::size_t>(entries);
  work.reserve();
  return [=] {
    check(call(routine, native(reinterpret_cast<T*>(work.device.get())), entries, work.info.get()), name);
    return work.read_info();
  };
}

template <Scalar T>
void copy_adjoint(const Libraries& cuda, MatrixView<T> from, MatrixView<T> to) {
  alignas(16) T one = 1;
  alignas(16) T zero = 0;
  check(pick<T>(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64)(
            cuda.blas.get(), adjoint_op<T>, CUBLAS_OP_N, to.rows(), to.cols(), native(&one),
            native(from.data()), from.ld(), native(&zero), native(to.data()), to.ld(), native(to.data()),
            to.ld()),
        "cublas?geam");
}

}  // namespace tegula::cli::vendor
