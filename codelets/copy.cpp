#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void copy(Graph& graph, Mask mask, Block<T> a, Block<T> b) {
  const auto kernel = [=](auto& worker, Tile<T> from, Tile<T> to) {
    kernels::copy(worker, mask, T{1}, from, to);
  };
  submit(graph, "copy", {}, kernel, read(a), write(b, mask.covers(b.rows(), b.cols())));
}

template <Scalar T>
void copy_anew(Graph& graph, Block<T> a, Block<T> workspace) {
  const auto kernel = [](auto& worker, Tile<T> from, Tile<T> to) {
    kernels::copy(worker, {}, T{1}, from, to);
  };
  submit(graph, "copy", {}, kernel, read(a), replace(workspace));
}

TEGULA_INSTANTIATE(copy)
TEGULA_INSTANTIATE(copy_anew)

}  // namespace tegula::task
