// The entrywise tasks of least squares.
#include "codelets/qr.hpp"
#include "codelets/submit.hpp"
#include "kernels/panels/qr.hpp"

namespace tegula::task {

template <Scalar T>
void equilibrate(Graph& graph, Mask mask, Powers columns, std::optional<Powers> rows, Block<T> a) {
  const auto kernel = [mask, across = columns.sign, down = rows ? rows->sign : 0](
                          auto& worker, Tile<T> both, Tile<double> of_columns, Tile<double> of_rows = {}) {
    kernels::equilibrate(worker, mask, {of_rows.data, down}, {of_columns.data, across}, both, both);
  };
  if (!rows)
    return submit<On::cores_or_cuda>(graph, "equilibrate", {}, kernel, update(a), read(columns.sizes));
  submit<On::cores_or_cuda>(graph, "equilibrate", {}, kernel, update(a), read(columns.sizes),
                            read(rows->sizes));
}

template <Scalar T>
void copy_unless_set(Graph& graph, Block<Index> info, Block<T> a, Block<T> b) {
  const auto kernel = [](auto& worker, Tile<Index> status, Tile<T> from, Tile<T> to) {
    kernels::copy_unless_set(worker, status.data, from, to);
  };
  submit<On::cores_or_cuda>(graph, "copy_unless_set", {}, kernel, read(info), read(a), update(b));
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

TEGULA_INSTANTIATE(equilibrate)
TEGULA_INSTANTIATE(copy_unless_set)
TEGULA_INSTANTIATE(make_probe)

}  // namespace tegula::task
