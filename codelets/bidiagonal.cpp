// The tasks that reduce a square matrix to a bidiagonal one, and solve that.
#include "codelets/submit.hpp"
#include "codelets/svd.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void complete_side(Graph& graph, Block<T> u, Block<T> y, Block<T> l, Block<T> r) {
  const Index b = u.cols();
  const Index earlier = l.cols() - b;
  Cost cost = multiply_adds<T>(l.rows() + r.rows(), b, earlier);
  cost.steps = b / 2;
  cost.gpu_scratch = kernels::scratch_bytes<T>(earlier, b);
  const auto kernel = [=](auto& worker, Tile<T> vt, Tile<T> terms, Tile<T> left, Tile<T> right) {
    // W = (A - L Rᴴ)ᴴ U
    const Tile<T> w = right.block(0, earlier, right.rows, b);
    kernels::sum_blocks(worker, terms, w);
    if (earlier == 0) return;
    const Tile<T> small = kernels::scratch<T>(worker, earlier, b);
    kernels::gemm(worker, T{1}, adjoint(left.block(0, 0, left.rows, earlier)), vt, T{0}, small);
    kernels::gemm(worker, T{-1}, right.block(0, 0, right.rows, earlier), small, T{1}, w);
  };
  submit<On::cores_or_cuda>(graph, "complete_side", cost, kernel, read(u), read(y), read(l), update(r));
}

template <Scalar T>
void chase_to_bidiagonal(Graph& graph, Range sweeps, Block<T> band, Block<T> left, Block<T> right) {
  Cost cost = multiply_adds<T>(band.cols() - (sweeps.begin + sweeps.end) / 2, sweeps.size(), band.rows(), 3);
  cost.steps = 6 * sweeps.size();
  cost.gpu_scratch = kernels::chase_scratch_bytes(sweeps.size());
  const auto kernel = [=](auto& worker, Tile<T> packed, Tile<T> from_left = {}, Tile<T> from_right = {}) {
    kernels::chase_to_bidiagonal(worker, sweeps, packed, from_left, from_right);
  };
  if (left.cols() == 0)
    return submit<On::cores_or_cuda>(graph, "chase_to_bidiagonal", cost, kernel, update(band));
  submit<On::cores_or_cuda>(graph, "chase_to_bidiagonal", cost, kernel, update(band), update(left),
                            update(right));
}

void divide_bidiagonal(Graph& graph, Block<double> b, double epsilon, Block<std::byte> tree,
                       Block<double> values) {
  Cost cost = multiply_adds<double>(b.rows(), b.rows(), 50);
  cost.steps = b.rows();
  cost.gpu_scratch = kernels::divide_scratch_bytes(values.rows());
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<std::byte> bytes, Tile<double> found) {
    kernels::divide_bidiagonal(worker, matrix, epsilon, bytes.data, found.data);
  };
  submit<On::cores_or_cuda>(graph, "divide_and_conquer", cost, kernel, read(b), write(tree), write(values));
}

void turn_left(Graph& graph, Index n, Block<std::byte> right, Block<std::byte> left) {
  const auto kernel = [=](auto& worker, Tile<std::byte> from, Tile<std::byte> to) {
    kernels::turn_left(worker, n, from, to);
  };
  submit<On::cores_or_cuda>(graph, "turn_left", {}, kernel, read(right), write(left));
}

TEGULA_INSTANTIATE(complete_side)
TEGULA_INSTANTIATE(chase_to_bidiagonal)

}  // namespace tegula::task
