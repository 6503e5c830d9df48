// The entrywise tasks around an eigensolver.
#include "codelets/eigen.hpp"
#include "codelets/submit.hpp"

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
void reverse_rows(Graph& graph, Block<T> a) {
  const auto kernel = [](auto& worker, Tile<T> own) { kernels::reverse_rows(worker, own); };
  submit<On::cores_or_cuda>(graph, "reverse_rows", {}, kernel, update(a));
}

template <Scalar T>
void swap_mirrored(Graph& graph, Block<T> a, Block<T> b) {
  const auto kernel = [](auto& worker, Tile<T> left, Tile<T> right) {
    kernels::swap_mirrored(worker, left, right);
  };
  submit<On::cores_or_cuda>(graph, "swap_mirrored", {}, kernel, update(a), update(b));
}

template <Scalar T>
void take_band(Graph& graph, Index width, Block<T> a, Block<T> band) {
  const auto kernel = [=](auto& worker, Tile<T> full, Tile<T> packed) {
    kernels::take_band(worker, width, full, packed);
  };
  submit<On::cores_or_cuda>(graph, "take_band", {}, kernel, read(a), write(band));
}

template <Scalar T>
void normalize_phases(Graph& graph, Block<T> z) {
  const auto kernel = [](auto& worker, Tile<T> vectors) { kernels::normalize_phases(worker, vectors); };
  submit<On::cores_or_cuda>(graph, "normalize_phases",
                            {.gpu_scratch = kernels::phase_scratch_bytes(z.cols())}, kernel, update(z));
}

#define INSTANTIATE(From, To) template decltype(convert<From, To>) convert<From, To>;
TEGULA_FOR_EACH_CONVERSION(INSTANTIATE)
template decltype(clamp<float>) clamp<float>;
template decltype(clamp<double>) clamp<double>;
TEGULA_INSTANTIATE(rescale)
TEGULA_INSTANTIATE(reverse_rows)
TEGULA_INSTANTIATE(swap_mirrored)
TEGULA_INSTANTIATE(take_band)
TEGULA_INSTANTIATE(normalize_phases)

}  // namespace tegula::task
