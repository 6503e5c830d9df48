#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void copy(Graph& graph, Mask mask, Block<T> a, Block<T> b) {
  const auto kernel = [=](auto& worker, Tile<T> from, Tile<T> to) {
    kernels::copy(worker, mask, T{1}, from, to);
  };
  submit(graph, "copy", {}, kernel, read(a), write(b, mask.covers(b.rows(), b.cols())));
}

TEGULA_INSTANTIATE(copy)

}  // namespace tegula::task
