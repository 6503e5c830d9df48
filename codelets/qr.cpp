#include "codelets/qr.hpp"

#include "codelets/submit.hpp"
#include "kernels/entrywise/rank_test.hpp"
#include "kernels/panels/geqrf.hpp"

namespace tegula::task {

template <Scalar T>
void geqrf(Graph& graph, Block<T> a, Block<T> tau, Block<T> v, Block<T> t) {
  constexpr Index steps_per_column = 5;
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), a.cols(), 1.5);
  cost.steps = steps_per_column * a.cols();
  cost.gpu_scratch = kernels::geqrf_scratch_bytes<T>(a.rows(), a.cols());
  const auto kernel = [](auto& worker, Tile<T> panel, Tile<T> taus, Tile<T> vectors, Tile<T> triangle) {
    kernels::geqrf(worker, panel, taus, vectors, triangle);
  };
  submit<On::cores_or_cuda>(graph, "geqrf", cost, kernel, update(a), write(tau), replace(v), write(t));
}

template <Scalar T>
void larft(Graph& graph, Mask mask, Block<T> stored, Block<T> tau, Block<T> v, Block<T> t) {
  constexpr Index columns_per_step = 8;
  Cost cost = multiply_adds<T>(v.rows() + 2 * t.rows(), t.rows(), t.cols());
  cost.steps = t.cols() / columns_per_step;
  cost.gpu_scratch = (2 + kernels::gram_sums(v.rows(), std::max<Index>(v.cols(), 1))) * room_for(t);
  const auto kernel = [=](auto& worker, Tile<T> packed, Tile<T> taus, Tile<T> vectors, Tile<T> triangle) {
    kernels::form_block_reflector(worker, mask, packed, taus, vectors, triangle);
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

template <Scalar T>
void make_probe(Graph& graph, Block<T> x) {
  const auto kernel = [](auto& worker, Tile<T> vector) { kernels::make_probe(worker, vector); };
  submit<On::cores_or_cuda>(graph, "make_probe", {}, kernel, write(x));
}

void flag_ratio_above(Graph& graph, double bound, Block<double> lengths, Block<Index> flag) {
  const auto kernel = [=](auto& worker, Tile<double> both, Tile<Index> verdict) {
    kernels::flag_ratio_above(worker, bound, both.data, verdict.data);
  };
  submit<On::cores_or_cuda>(graph, "flag_ratio_above", {}, kernel, read(lengths), write(flag));
}

void report_dependence(Graph& graph, double tolerance, Block<double> lengths, Block<double> moduli,
                       Block<Index> info) {
  const auto kernel = [=](auto& worker, Tile<double> both, Tile<double> entries, Tile<Index> status) {
    kernels::report_dependence(worker, tolerance, both.data, entries, status.data);
  };
  submit<On::cores_or_cuda>(graph, "report_dependence", {}, kernel, read(lengths), read(moduli),
                            update(info));
}

TEGULA_INSTANTIATE(geqrf)
TEGULA_INSTANTIATE(larft)
TEGULA_INSTANTIATE(larfb)
TEGULA_INSTANTIATE(make_probe)

}  // namespace tegula::task
