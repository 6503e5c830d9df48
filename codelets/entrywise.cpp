#include "codelets/entrywise.hpp"

#include "codelets/submit.hpp"
#include "kernels/entrywise/measure.hpp"
#include "kernels/entrywise/phases.hpp"
#include "kernels/entrywise/rearrange.hpp"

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

template <Scalar T>
void copy_unless_set(Graph& graph, Block<Index> info, Block<T> a, Block<T> b) {
  const auto kernel = [](auto& worker, Tile<Index> status, Tile<T> from, Tile<T> to) {
    kernels::copy_unless_set(worker, status.data, from, to);
  };
  submit<On::cores_or_cuda>(graph, "copy_unless_set", {}, kernel, read(info), read(a), update(b));
}

template <Scalar T>
void clear_if_set(Graph& graph, Block<Index> info, Block<T> a) {
  const auto kernel = [](auto& worker, Tile<T> tile, Tile<Index> status) {
    kernels::clear_if_set(worker, status.data, tile);
  };
  submit<On::cores_or_cuda>(graph, "clear_if_set", {}, kernel, update(a), read(info));
}

void copy_legal_pivots(Graph& graph, Block<Index> given, Block<Index> legal, Block<Index> info) {
  const auto kernel = [](auto& worker, Tile<Index> to, Tile<Index> from, Tile<Index> status) {
    kernels::copy_legal_pivots(worker, from, to, status.data);
  };
  submit<On::cores_or_cuda>(graph, "copy_legal_pivots", {}, kernel, write(legal), read(given), update(info));
}

template <Scalar T>
void scale(Graph& graph, Mask mask, Value<T> alpha, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<T> tile) { kernels::copy(worker, mask, alpha, tile, tile); };
  submit(graph, "scale", {}, kernel, update(a));
}

template <Scalar T>
void fill(Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<T> tile) {
    kernels::fill(worker, mask, off_diagonal, diagonal, tile);
  };
  submit(graph, "fill", {}, kernel, write(a, mask.covers(a.rows(), a.cols())));
}

template <Scalar T>
void measure_columns(Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals) {
  const auto kernel = [=](auto& worker, Tile<T> tile, Tile<double> so_far) {
    kernels::measure_columns(worker, measure, mask, tile, so_far.data);
  };
  submit(graph, "measure_columns", {}, kernel, read(a), update(totals));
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

TEGULA_INSTANTIATE(copy)
TEGULA_INSTANTIATE(copy_anew)
TEGULA_INSTANTIATE(clear_if_set)
TEGULA_INSTANTIATE(copy_unless_set)
TEGULA_INSTANTIATE(scale)
TEGULA_INSTANTIATE(fill)
TEGULA_INSTANTIATE(measure_columns)
TEGULA_INSTANTIATE(reverse_rows)
TEGULA_INSTANTIATE(swap_mirrored)
TEGULA_INSTANTIATE(take_band)
TEGULA_INSTANTIATE(normalize_phases)

}  // namespace tegula::task
