// Cholesky of one tile by cuSOLVER, with LAPACK's meaning of `info`.
#include "kernels/cuda/device.cuh"

namespace tegula::kernels {
namespace {

/// cuSOLVER may let NaN pass. It then shows on the diagonal, in the column where LAPACK would have stopped.
template <class N>
__global__ void report(Strided<N> l, const int* vendor_info, Index origin, Index* info) {
  const Index factored = *vendor_info > 0 ? *vendor_info - 1 : l.cols;
  const Index first = first_where(factored, [&](Index j) { return !(real_part(l(j, j)) > 0); });
  if (threadIdx.x == 0 && first < l.cols && *info == 0) *info = origin + first + 1;
}

}  // namespace

template <Scalar T>
void potrf(Cuda& worker, Tile<T> a, Index origin, Index* info) {
  // The factor of a conjugate is the conjugate of the factor, so only the triangle matters.
  const cublasFillMode_t uplo = a.orientation.transposed ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const cudaDataType type = by_precision<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  cusolverDnHandle_t solver = worker.solver();
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver, nullptr, uplo, a.cols, type, a.data, a.ld, type, &bytes,
                                    &host_bytes),
        "sizing potrf's workspace");
  int* const vendor_info = scratch<int>(worker, 1, 1).data;
  check(cusolverDnXpotrf(solver, nullptr, uplo, a.cols, type, a.data, a.ld, type,
                         worker.solver_workspace(bytes), bytes, worker.solver_host_workspace(host_bytes),
                         host_bytes, vendor_info),
        "running potrf");
  launch(worker, {1, 256}, report<Number<T>>, strided(a), vendor_info, origin, info);
}

#define INSTANTIATE(T) template void potrf(Cuda&, Tile<T>, Index, Index*);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
