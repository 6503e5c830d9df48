// Products in single precision on the tensor cores, as kernels/entrywise/split.hpp describes them.
#include "kernels/entrywise/split.hpp"

#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void split(Graph& graph, Block<T> a, Block<T> pieces) {
  const auto kernel = [](auto& worker, Tile<T> left, Tile<T> stacked) {
    kernels::split(worker, Side::left, transposed(left), stacked);
  };
  submit<On::cores_or_cuda>(graph, "split", {}, kernel, read(a), replace(pieces));
}

template <Scalar T>
void split_gemm(Graph& graph, Block<T> pieces, Block<T> b, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), b.rows());
  cost.gpu_scratch = kernels::scratch_bytes<T>(pieces.rows(), b.cols());
  const auto kernel = [](auto& worker, Tile<T> left, Tile<T> right, Tile<T> product) {
    const Tile<T> stacked = kernels::scratch<T>(worker, left.rows, right.cols);
    kernels::split(worker, Side::right, right, stacked);
    kernels::gemm(worker, T{-1}, transposed(left), stacked, T{1}, product);
  };
  const Graph::Rounding on_tensor_cores(graph);
  submit<On::cores_or_cuda>(graph, "split_gemm", cost, kernel, read(pieces), read(b), update(c));
}

template decltype(split<float>) split<float>;
template decltype(split<std::complex<float>>) split<std::complex<float>>;
template decltype(split_gemm<float>) split_gemm<float>;
template decltype(split_gemm<std::complex<float>>) split_gemm<std::complex<float>>;

}  // namespace tegula::task
