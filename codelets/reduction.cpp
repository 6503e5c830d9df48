// The tasks that reduce a Hermitian matrix to a band.
#include "codelets/eigen.hpp"
#include "codelets/submit.hpp"
#include "kernels/panels/block_reflector.hpp"

namespace tegula::task {
namespace {

/// A -= L Rᴴ in the lower triangle, and in small squares along the diagonal. Halving gives large products,
/// which run faster than herk.
template <Scalar T, class Worker>
void update_lower(Worker& worker, Tile<T> l, Tile<T> r, Tile<T> a) {
  const Index n = a.rows;
  const Index k = l.cols;
  const Index square = std::same_as<Worker, kernels::Cpu> ? 128 : 1536;
  if (n <= square) return kernels::gemm(worker, T{-1}, l, adjoint(r), T{1}, a);
  const Index half = round_up(n / 2, square / 12);
  update_lower(worker, l.block(0, 0, half, k), r.block(0, 0, half, k), a.block(0, 0, half, half));
  kernels::gemm(worker, T{-1}, l.block(half, 0, n - half, k), adjoint(r.block(0, 0, half, k)), T{1},
                a.block(half, 0, n - half, half));
  update_lower(worker, l.block(half, 0, n - half, k), r.block(half, 0, n - half, k),
               a.block(half, half, n - half, n - half));
}

}  // namespace

template <Scalar T>
void factor_panel(Graph& graph, Index earlier, Block<T> a, Block<T> tau, Block<T> l, Block<T> r, Block<T> u) {
  const Index b = a.cols();
  const Index top = a.rows() - u.rows();
  Cost cost = multiply_adds<T>(a.rows(), b, earlier + 2 * b);
  cost.steps = 4 * b;
  cost.gpu_scratch = kernels::geqrt_scratch_bytes<T>(a.rows(), b) + kernels::scratch_bytes<T>(b, b);
  const auto kernel = [=](auto& worker, Tile<T> panel, Tile<T> taus, Tile<T> left, Tile<T> right,
                          Tile<T> vt) {
    if (earlier > 0) {
      kernels::gemm(worker, T{-1}, left.block(0, 0, panel.rows, earlier),
                    adjoint(right.block(0, 0, b, earlier)), T{1}, panel);
    }
    const Tile<T> below = panel.block(top, 0, vt.rows, b);
    const Tile<T> v = left.block(top, earlier, vt.rows, b);
    const Tile<T> t = kernels::scratch<T>(worker, b, b);
    kernels::geqrt(worker, below, taus.data, t);
    kernels::expand_reflectors(worker, {.part = Part::lower, .strict = true}, below, v);
    kernels::gemm(worker, T{1}, v, t, T{0}, vt);
  };
  // Before a block's first panel L and R hold nothing that is worth fetching.
  submit<On::cores_or_cuda>(graph, "factor_panel", cost, kernel, update(a), write(tau),
                            earlier > 0 ? update(l) : replace(l), earlier > 0 ? read(r) : replace(r),
                            replace(u));
}

template <Scalar T>
void multiply_panel(Graph& graph, Block<T> a, Block<T> u, Block<T> y) {
  const auto kernel = [](auto& worker, Tile<T> columns, Tile<T> vt, Tile<T> product) {
    kernels::gemm(worker, T{1}, adjoint(columns), vt, T{0}, product);
  };
  submit(graph, "multiply_panel", multiply_adds<T>(y.rows(), y.cols(), u.rows()), kernel, read(a), read(u),
         write(y));
}

template <Scalar T>
void complete_panel(Graph& graph, Block<T> u, Block<T> y, Block<T> l, Block<T> r) {
  const Index m = u.rows();
  const Index b = u.cols();
  const Index earlier = l.cols() - 2 * b;
  Cost cost = multiply_adds<T>(m, b, 2 * (earlier + b));
  cost.steps = b;
  cost.gpu_scratch = kernels::scratch_bytes<T>(earlier + b, b);
  const auto kernel = [=](auto& worker, Tile<T> vt, Tile<T> product, Tile<T> left, Tile<T> right) {
    const Tile<T> v = left.block(0, earlier, m, b);
    const Tile<T> w = left.block(0, earlier + b, m, b);
    const Tile<T> small = kernels::scratch<T>(worker, earlier + b, b);
    // W = X - V (Uᴴ X) / 2, where X = (A - L Rᴴ) U.
    kernels::copy(worker, {}, T{1}, product, w);
    if (earlier > 0) {
      kernels::gemm(worker, T{1}, adjoint(right.block(0, 0, m, earlier)), vt, T{0},
                    small.block(0, 0, earlier, b));
      kernels::gemm(worker, T{-1}, left.block(0, 0, m, earlier), small.block(0, 0, earlier, b), T{1}, w);
    }
    kernels::gemm(worker, T{1}, adjoint(vt), w, T{0}, small.block(0, 0, b, b));
    kernels::gemm(worker, T{-0.5}, v, small.block(0, 0, b, b), T{1}, w);
    kernels::copy(worker, {}, T{1}, w, right.block(0, earlier, m, b));
    kernels::copy(worker, {}, T{1}, v, right.block(0, earlier + b, m, b));
  };
  submit<On::cores_or_cuda>(graph, "complete_panel", cost, kernel, read(u), read(y), update(l), update(r));
}

template <Scalar T>
void latrd(Graph& graph, Block<T> a, Block<T> tau, Block<T> l, Block<T> r) {
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), tau.rows());
  cost.steps = 8 * tau.rows();
  cost.gpu_scratch = kernels::latrd_scratch_bytes<T>(a.rows());
  const auto kernel = [](auto& worker, Tile<T> lower, Tile<T> taus, Tile<T> left, Tile<T> right) {
    kernels::latrd(worker, lower, taus.rows, taus.data, left, right);
  };
  submit<On::cores_or_cuda>(graph, "latrd", cost, kernel, update(a), write(tau), update(l), update(r));
}

template <Scalar T>
void hetd2(Graph& graph, Block<T> a, Block<T> tau) {
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), 2 * a.cols() / 3);
  cost.steps = 2 * a.cols();
  cost.gpu_scratch = kernels::hetd2_scratch_bytes<T>(a.rows());
  const auto kernel = [](auto& worker, Tile<T> lower, Tile<T> taus) {
    kernels::hetd2(worker, lower, taus.data);
  };
  submit<On::cores_or_cuda>(graph, "hetd2", cost, kernel, update(a), write(tau));
}

template <Scalar T>
void update_trailing(Graph& graph, Part part, Index diagonal, Block<T> l, Block<T> r, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<T> left, Tile<T> right, Tile<T> columns) {
    const Index width = columns.cols;
    const auto update_rows = [&](Index first, Index count) {
      if (count == 0) return;
      kernels::gemm(worker, T{-1}, left.block(first, 0, count, left.cols), adjoint(right), T{1},
                    columns.block(first, 0, count, width));
    };
    const Tile<T> square = columns.block(diagonal, 0, width, width);
    update_lower(worker, left.block(diagonal, 0, width, left.cols), right, square);
    update_rows(diagonal + width, columns.rows - diagonal - width);
    if (part == Part::lower) return;
    update_rows(0, diagonal);
    kernels::copy(worker, {.part = Part::upper, .strict = true}, T{1}, adjoint(square), square);
  };
  submit(graph, "update_trailing", multiply_adds<T>(a.rows() - a.cols() / 2, a.cols(), l.cols()), kernel,
         read(l), read(r), update(a));
}

TEGULA_INSTANTIATE(factor_panel)
TEGULA_INSTANTIATE(multiply_panel)
TEGULA_INSTANTIATE(complete_panel)
TEGULA_INSTANTIATE(latrd)
TEGULA_INSTANTIATE(hetd2)
TEGULA_INSTANTIATE(update_trailing)

}  // namespace tegula::task
