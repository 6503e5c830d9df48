// The tasks that solve a real tridiagonal eigenproblem.
#include "codelets/eigen.hpp"
#include "codelets/submit.hpp"

namespace tegula::task {

void bisect(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values) {
  Cost cost = multiply_adds<double>(t.rows(), values.rows(), 200);
  cost.steps = t.rows();
  cost.gpu_scratch = kernels::survey_scratch_bytes;
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<double> found) {
    kernels::bisect(worker, matrix, epsilon, first, found);
  };
  submit<On::cores_or_cuda>(graph, "bisect", cost, kernel, read(t), write(values));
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
  Cost cost = multiply_adds<double>(t.rows(), t.rows(), 50);
  cost.steps = t.rows();
  cost.gpu_scratch = kernels::divide_scratch_bytes(t.rows());
  const auto kernel = [=](auto& worker, Tile<double> matrix, Tile<std::byte> bytes, Tile<double> found) {
    kernels::divide_and_conquer(worker, matrix, epsilon, bytes.data, found.data);
  };
  submit<On::cores_or_cuda>(graph, "divide_and_conquer", cost, kernel, read(t), write(tree), write(values));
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

#define INSTANTIATE(R)                              \
  template decltype(form_leaves<R>) form_leaves<R>; \
  template decltype(merge_vectors<R>) merge_vectors<R>;
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace tegula::task
