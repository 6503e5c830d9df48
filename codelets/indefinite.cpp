#include "codelets/indefinite.hpp"

#include "codelets/submit.hpp"
#include "kernels/indefinite/unpack.hpp"

namespace tegula::task {

using kernels::Entries;
using kernels::indefinite::Role;
namespace steps = kernels::steps;

template <Scalar T>
void lasyf(Graph& graph, bool needs_core, kernels::PanelPlace place, Block<T> a, PanelWork<T> work,
           Block<Index> pivots, Block<Index> info) {
  constexpr Index steps_per_column = 5;
  Cost cost = multiply_adds<T>(a.rows(), place.width, place.width);
  cost.steps = steps_per_column * place.width;
  cost.gpu_scratch = kernels::lasyf_scratch_bytes<T>(a.rows());
  const auto kernel = [=](auto& worker, Tile<T> rest, Tile<T> l, Tile<T> w, Tile<T> original,
                          Tile<Index> chosen, Tile<Index> status) {
    kernels::lasyf<T>(worker, place, {rest, l, w, original, chosen, status.data});
  };
  const auto add = [&]<On workers>() {
    submit<workers>(graph, "lasyf", cost, kernel, update(a), replace(work.l), replace(work.w),
                    replace(work.original), update(pivots), update(info));
  };
  needs_core ? add.template operator()<On::cores>() : add.template operator()<On::cores_or_cuda>();
}

template <Scalar T>
void gemmt(Graph& graph, Block<T> l, Block<T> w, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), l.cols(), 0.5);
  cost.opencl_scratch = kernels::scratch_bytes<T>(kernels::gemmt_square, kernels::gemmt_square);
  const auto kernel = [](auto& worker, Tile<T> left, Tile<T> right, Tile<T> lower) {
    kernels::gemmt(worker, left, right, lower);
  };
  submit(graph, "gemmt", cost, kernel, read(l), read(w), update(c));
}

void unpack_pivots(Graph& graph, Form form, Block<Index> pivots, Interchanges unpacked, Block<Index> info) {
  const auto kernel = [=](auto& worker, Tile<Index> given, Tile<Index> swaps, Tile<Role> roles,
                          Tile<Index> status) {
    kernels::for_each_index(
        worker, given.rows,
        steps::UnpackPivots{form, given.rows, given.data, swaps.data, roles.data, status.data});
  };
  submit<On::cores_or_cuda>(graph, "unpack_pivots", {}, kernel, read(pivots), write(unpacked.swaps),
                            write(unpacked.roles), update(info));
}

template <Scalar T>
void unpack_d(Graph& graph, Form form, Interchanges pivots, Block<T> a, Block<T> d) {
  const auto kernel = [=](auto& worker, Tile<Role> roles, Tile<T> factors, Tile<T> band) {
    kernels::for_each_index(worker, band.rows,
                            steps::UnpackD<T>{form.is_hermitian, roles.data,
                                              Entries(factors, form.is_backward()), Entries(band)});
  };
  submit<On::cores_or_cuda>(graph, "unpack_d", {}, kernel, read(pivots.roles), read(a), write(d));
}

template <Scalar T>
void unpack_l(Graph& graph, Form form, Interchanges pivots, Index origin, Block<T> a, Block<T> l) {
  const auto kernel = [=](auto& worker, Tile<Index> swaps, Tile<Role> roles, Tile<T> factors, Tile<T> panel) {
    kernels::for_each_column(
        worker, panel.cols,
        steps::CopyMultipliers<T>{roles.data, Entries(factors, form.is_backward()), Entries(panel)});
    kernels::for_each_index(worker, panel.cols,
                            steps::SwapMultipliers<T>{origin, swaps.data, roles.data, Entries(panel)});
  };
  submit<On::cores_or_cuda>(graph, "unpack_l", {.steps = l.cols()}, kernel, read(pivots.swaps),
                            read(pivots.roles), read(a), replace(l));
}

template <Scalar T>
void divide_by_d(Graph& graph, Form form, Interchanges pivots, Block<T> d, Block<T> b) {
  const auto kernel = [=](auto& worker, Tile<Role> roles, Tile<T> band, Tile<T> x) {
    kernels::for_each_column(worker, x.cols,
                             steps::DivideByD<T>{form, roles.data, Entries(band), Entries(x)});
  };
  submit<On::cores_or_cuda>(graph, "divide_by_d", {}, kernel, read(pivots.roles), read(d), update(b));
}

TEGULA_INSTANTIATE(lasyf)
TEGULA_INSTANTIATE(gemmt)
TEGULA_INSTANTIATE(unpack_d)
TEGULA_INSTANTIATE(unpack_l)
TEGULA_INSTANTIATE(divide_by_d)

}  // namespace tegula::task
