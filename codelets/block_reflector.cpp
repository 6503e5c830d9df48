// The tasks that form a block of reflectors and apply it.
#include "kernels/panels/block_reflector.hpp"
#include "codelets/qr.hpp"
#include "codelets/submit.hpp"
#include "kernels/panels/geqrf.hpp"

namespace tegula::task {

template <Scalar T>
void geqrf(Graph& graph, Block<T> a, Block<T> tau, Block<T> v, Block<T> t) {
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), a.cols(), 1.5);
  cost.steps = 5 * a.cols();
  cost.gpu_scratch = kernels::geqrf_scratch_bytes<T>(a.rows(), a.cols());
  const auto kernel = [](auto& worker, Tile<T> panel, Tile<T> taus, Tile<T> vectors, Tile<T> triangle) {
    const Orientation turn = vectors.orientation;  // conjugated factors are those of the conjugate
    kernels::geqrf(worker, panel.turned(turn), taus.data, vectors.stored(), triangle.stored());
    if (turn.conjugated) kernels::copy(worker, {}, T{1}, taus.turned(turn), taus);
  };
  submit<On::cores_or_cuda>(graph, "geqrf", cost, kernel, update(a), write(tau), replace(v), write(t));
}

template <Scalar T>
void larft(Graph& graph, Mask mask, Block<T> stored, Block<T> tau, Block<T> v, Block<T> t) {
  Cost cost = multiply_adds<T>(v.rows() + 2 * t.rows(), t.rows(), t.cols());
  cost.steps = t.cols() / 8;
  cost.gpu_scratch = (2 + kernels::gram_sums(v.rows(), std::max<Index>(v.cols(), 1))) * room_for(t);
  const auto kernel = [=](auto& worker, Tile<T> packed, Tile<T> taus, Tile<T> vectors, Tile<T> triangle) {
    kernels::expand_reflectors(worker, mask, packed, vectors);
    kernels::larft(worker, vectors, taus, triangle);
  };
  submit(graph, "larft", cost, kernel, read(stored), read(tau), replace(v), write(t));
}

template <Scalar T>
void larfb(Graph& graph, Block<T> v, Block<T> t, Block<T> c, bool in_runs) {
  Cost cost = multiply_adds<T>(2 * v.rows() + t.rows(), v.cols(), c.cols());
  cost.gpu_scratch = 2 * kernels::scratch_bytes<T>(v.cols(), c.cols());
  const auto kernel = [=](auto& worker, Tile<T> vectors, Tile<T> triangle, Tile<T> target) {
    kernels::larfb(worker, vectors, triangle, target, in_runs);
  };
  submit(graph, "larfb", cost, kernel, read(v), read(t), update(c));
}

TEGULA_INSTANTIATE(geqrf)
TEGULA_INSTANTIATE(larft)
TEGULA_INSTANTIATE(larfb)

}  // namespace tegula::task
