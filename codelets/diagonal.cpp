#include "codelets/diagonal.hpp"

#include "codelets/submit.hpp"
#include "kernels/entrywise/truncation.hpp"

namespace tegula::task {

void find_rank(Graph& graph, double cutoff, Block<double> values, Block<Index> rank) {
  const auto kernel = [=](auto& worker, Tile<double> all, Tile<Index> count) {
    kernels::find_rank(worker, cutoff, all, count.data);
  };
  submit<On::cores_or_cuda>(graph, "find_rank", {}, kernel, read(values), write(rank));
}

template <Scalar T>
void divide_rows(Graph& graph, Block<Index> rank, Block<double> values, Block<int> exponent,
                 Block<double> sizes, Block<T> c) {
  const auto kernel = [](auto& worker, Tile<Index> count, Tile<double> divisors, Tile<int> power,
                         Tile<double> of_columns, Tile<T> both) {
    kernels::divide_rows(worker, count.data, divisors.data, power.data, {of_columns.data, 1}, both);
  };
  submit<On::cores_or_cuda>(graph, "divide_rows", {}, kernel, read(rank), read(values), read(exponent),
                            read(sizes), update(c));
}

template <Scalar T>
void multiply_diagonal(Graph& graph, Block<T> a, std::optional<Block<Index>> pivots, Index offset,
                       Block<double> total) {
  const auto kernel = [=](auto& worker, Tile<double> product, Tile<T> square, Tile<Index> swaps = {}) {
    kernels::multiply_diagonal(worker, square, swaps.data, offset, product.data);
  };
  if (!pivots)
    return submit<On::cores_or_cuda>(graph, "multiply_diagonal", {}, kernel, update(total), read(a));
  submit<On::cores_or_cuda>(graph, "multiply_diagonal", {}, kernel, update(total), read(a), read(*pivots));
}

template <Scalar T>
void store_phase(Graph& graph, Block<double> total, Block<T> sign) {
  const auto kernel = [](auto& worker, Tile<double> product, Tile<T> phase) {
    kernels::store_phase(worker, product.data, phase);
  };
  submit<On::cores_or_cuda>(graph, "store_phase", {}, kernel, read(total), write(sign));
}

TEGULA_INSTANTIATE(divide_rows)
TEGULA_INSTANTIATE(multiply_diagonal)
TEGULA_INSTANTIATE(store_phase)

}  // namespace tegula::task
