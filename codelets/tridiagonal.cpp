#include "codelets/tridiagonal.hpp"

#include "codelets/submit.hpp"
#include "kernels/cpu/divide.hpp"
#include "kernels/spectral/bisection.hpp"
#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/spectral/divide_tridiagonal.hpp"

namespace tegula::task {
namespace {

Cost divide_cost(Index rows, Index tree_order) {
  constexpr Index work_per_pole_and_root = 50;  // over all levels, and all iterations of the secular equation
  Cost cost = multiply_adds<double>(rows, rows, work_per_pole_and_root);
  cost.steps = rows;
  cost.gpu_scratch = kernels::divide::solve_scratch_bytes(tree_order);
  return cost;
}

}  // namespace

void bisect(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values) {
  constexpr Index work_per_row_and_value = 200;  // some 50 passes over T, of a few operations for each row
  const Cost cost = multiply_adds<double>(t.rows(), values.rows(), work_per_row_and_value);
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<double> found) {
    kernels::bisect(worker, matrix, epsilon, first, found);
  };
  submit<On::cores>(graph, "bisect", cost, kernel, read(t), write(values));
}

void count_eigenvalues(Graph& graph, Block<double> t, Block<int> exponent, double lower, double upper,
                       Block<Index> counts) {
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<int> power, Tile<Index> found) {
    kernels::count_eigenvalues(worker, matrix, power.data, lower, upper, found.data);
  };
  submit<On::cores_or_cuda>(graph, "count_eigenvalues", {}, kernel, read(t), read(exponent), write(counts));
}

void divide_and_conquer(Graph& graph, Block<double> t, double epsilon, Block<std::byte> tree,
                        Block<double> values) {
  const Cost cost = divide_cost(t.rows(), t.rows());
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<std::byte> bytes, Tile<double> found) {
    kernels::divide_and_conquer(worker, matrix, epsilon, bytes.data, found.data);
  };
  submit<On::cores_or_cuda>(graph, "divide_and_conquer", cost, kernel, read(t), write(tree), write(values));
}

void conquer_half(Graph& graph, Block<double> t, double epsilon, int half, Block<std::byte> halves) {
  const Cost cost = divide_cost(t.rows() / 2, t.rows());
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<std::byte> bytes) {
    kernels::conquer_half(worker, matrix, epsilon, half, bytes.data);
  };
  submit<On::cores_or_cuda>(graph, "divide_and_conquer", cost, kernel, read(t), write(halves, half == 0));
}

void conquer_root(Graph& graph, Block<double> t, double epsilon, Block<std::byte> halves,
                  Block<std::byte> tree, Block<double> values) {
  Cost cost = divide_cost(t.rows(), t.rows());
  cost.flops /= 2;  // the halves have done the rest
  cost.steps /= 2;
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<std::byte> below, Tile<std::byte> bytes,
                          Tile<double> found) {
    kernels::conquer_root(worker, matrix, epsilon, below.data, bytes.data, found.data);
  };
  submit<On::cores_or_cuda>(graph, "divide_and_conquer", cost, kernel, read(t), read(halves), write(tree),
                            write(values));
}

Index halves_bytes(Index n) { return kernels::halves_bytes(n); }

void divide_bidiagonal(Graph& graph, Block<double> b, double epsilon, Block<std::byte> tree,
                       Block<double> values) {
  const Cost cost = divide_cost(b.rows(), values.rows());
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

template <std::floating_point R>
void form_leaves(Graph& graph, Block<std::byte> tree, int level, Block<R> vectors) {
  Cost cost = multiply_adds<R>(vectors.rows(), vectors.cols(), vectors.cols());
  cost.gpu_scratch = room_for(vectors);
  const auto kernel = [=](auto& worker, Tile<std::byte> bytes, Tile<R> stacked) {
    kernels::form_leaves(worker, bytes.data, level, stacked);
  };
  submit<On::cores_or_cuda>(graph, "form_leaves", cost, kernel, read(tree), write(vectors));
}

template <std::floating_point R>
void merge_vectors(Graph& graph, Block<std::byte> tree, kernels::Merge merge, Block<R> child,
                   Block<R> vectors) {
  Cost cost = multiply_adds<R>(vectors.rows(), vectors.cols(), child.cols());  // if nothing deflates
  cost.gpu_scratch = kernels::scratch_bytes<R>(round_up(child.cols(), 4), vectors.cols());
  const auto kernel = [=](auto& worker, Tile<std::byte> bytes, Tile<R> from, Tile<R> to) {
    kernels::merge_vectors(worker, bytes.data, merge, from, to);
  };
  submit(graph, "merge_vectors", cost, kernel, read(tree), read(child),
         write(vectors, merge.child_first == 0));
}

TEGULA_INSTANTIATE_REAL(form_leaves)
TEGULA_INSTANTIATE_REAL(merge_vectors)

}  // namespace tegula::task
