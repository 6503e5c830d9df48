#include "codelets/scaling.hpp"

#include "codelets/submit.hpp"
#include "kernels/entrywise/equilibration.hpp"

namespace tegula::task {

template <Scalar From, Scalar To>
void convert(Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b) {
  const auto kernel = [=](auto& worker, Tile<int> power, Tile<From> from, Tile<To> to) {
    kernels::convert(worker, how, power.data, from, to);
  };
  submit(graph, "convert", {}, kernel, read(exponent), read(a),
         write(b, how.mask.covers(b.rows(), b.cols())));
}

template <Scalar T>
void rescale(Graph& graph, Conversion how, Block<int> exponent, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<int> power, Tile<T> both) {
    kernels::convert(worker, how, power.data, both, both);
  };
  submit(graph, "rescale", {}, kernel, read(exponent), update(a));
}

void find_exponent(Graph& graph, Block<double> sizes, Block<int> exponent, Block<Index> info, int wanted) {
  const auto kernel = [=](auto& worker, Tile<double> all, Tile<int> power, Tile<Index> status) {
    kernels::find_exponent(worker, all, wanted, power.data, status.data);
  };
  submit<On::cores_or_cuda>(graph, "find_exponent", {.gpu_scratch = kernels::exponent_scratch_bytes}, kernel,
                            read(sizes), write(exponent), update(info));
}

void add_exponents(Graph& graph, kernels::ExponentSum sum, Block<int> other, Block<int> exponent) {
  const auto kernel = [=](auto& worker, Tile<int> term, Tile<int> power) {
    kernels::add_exponents(worker, sum, term.data, power.data);
  };
  submit<On::cores_or_cuda>(graph, "add_exponents", {}, kernel, read(other), update(exponent));
}

template <std::floating_point R>
void clamp(Graph& graph, R lowest, R highest, Block<R> values) {
  const auto kernel = [=](auto& worker, Tile<R> own) { kernels::clamp(worker, lowest, highest, own); };
  submit<On::cores_or_cuda>(graph, "clamp", {}, kernel, update(values));
}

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

TEGULA_INSTANTIATE(rescale)
TEGULA_INSTANTIATE_REAL(clamp)
TEGULA_INSTANTIATE(equilibrate)
#define INSTANTIATE(From, To) template decltype(convert<From, To>) convert<From, To>;
TEGULA_FOR_EACH_CONVERSION(INSTANTIATE)

}  // namespace tegula::task
