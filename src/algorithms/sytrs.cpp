// The solve with the factors of sytrf: forward through L, then D, then backward. Each block of L's columns is
// first unpacked into a panel that the triangular solve and the product can take, so the factors are only
// read.
#include "src/algorithms/indefinite.hpp"

namespace tegula::algorithms {
namespace {

/// One thread of a GPU makes all interchanges of a column of the panel.
constexpr Index widest_block = 256;
/// The panel is small beside a matrix of so many blocks.
constexpr Index least_blocks = 8;
constexpr Index narrowest_block = 32;

template <Scalar T>
Index block_width(Block<T> factors) {
  Index width = widest_block;
  while (width > narrowest_block && least_blocks * width > factors.rows()) width /= 2;
  return std::min(width, factors.step());
}

/// These rows and columns in working order.
template <Scalar T>
Block<T> part(Form form, Block<T> a, Range rows, Range cols) {
  return a(form.range(rows, a.rows()), form.range(cols, a.cols()));
}

}  // namespace

Interchanges unpack_pivots(Graph& graph, Form form, Block<Index> pivots, Block<Index> info) {
  const Interchanges unpacked{workspace<Index>(graph, pivots.rows(), 1),
                              workspace<kernels::indefinite::Role>(graph, pivots.rows(), 1)};
  task::unpack_pivots(graph, form, pivots, unpacked, info);
  return unpacked;
}

template <Scalar T>
void unpack_d(Graph& graph, Form form, Block<T> factors, Interchanges pivots, Block<T> d) {
  const Index n = factors.rows();
  for (const Range k : working_blocks(form, n, factors.step()))
    task::unpack_d(graph, form, pivots(k), part(form, factors, {k.begin, std::min(k.end + 1, n)}, k), d(k));
}

template <Scalar T>
void sytrs(Graph& graph, Form form, Block<T> factors, Interchanges pivots, Block<T> b) {
  const Index n = factors.rows();
  if (n == 0 || b.cols() == 0) return;
  const Index width = block_width(factors);
  const std::vector<Range> blocks = working_blocks(form, n, width);
  const std::vector<Range> strips = pieces(b.all_cols(), b.across());
  const Block<T> room = workspace<T>(graph, n, std::min(width, n));

  const auto unpack = [&](Range k) {
    const Block<T> l = room({0, n - k.begin}, {0, k.size()});
    task::unpack_l(graph, form, pivots({k.begin, n}), k.begin, part(form, factors, {k.begin, n}, k), l);
    return std::pair(l({0, k.size()}), l({k.size(), l.rows()}));
  };
  const auto turn_b = [&] {
    if (!form.is_backward()) return;
    for (const Range j : strips) task::reverse_rows(graph, b({0, n}, j));
  };
  const auto turned = [&](Block<T> l) { return form.is_hermitian ? adjoint(l) : transposed(l); };

  turn_b();
  for (const Range k : blocks) {
    const auto [triangle, below] = unpack(k);
    for (const Range j : strips) {
      task::laswp(graph, Direction::forward, pivots.swaps(k), k.begin, b({k.begin, n}, j));
      task::trsm(graph, Uplo::lower, Diag::unit, triangle, b(k, j));
    }
    gemm(graph, -1, below, b(k), 1, b({k.end, n}));
  }

  const Block<T> d = workspace<T>(graph, n, 2);
  unpack_d(graph, form, factors, pivots, d);
  for (const Range j : strips) task::divide_by_d(graph, form, pivots, d, b({0, n}, j));

  for (const Range k : reversed(blocks)) {
    const auto [triangle, below] = unpack(k);
    gemm(graph, -1, turned(below), b({k.end, n}), 1, b(k));
    for (const Range j : strips) {
      task::trsm(graph, Uplo::upper, Diag::unit, turned(triangle), b(k, j));
      task::laswp(graph, Direction::backward, pivots.swaps(k), k.begin, b({k.begin, n}, j));
    }
  }
  turn_b();
}

TEGULA_INSTANTIATE(unpack_d)
TEGULA_INSTANTIATE(sytrs)

}  // namespace tegula::algorithms
