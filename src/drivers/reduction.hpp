// What the reductions and the eigensolvers share: their operands, and the scaled copy on which they work.
#pragma once

#include <algorithm>

#include "src/algorithms/eigen.hpp"
#include "src/drivers/call.hpp"

namespace tegula::drivers {

inline constexpr Mask hermitian{.part = Part::lower, .real_diagonal = true};

/// Takes A as an input and `result` as an output. If `result` is A, or A's first columns, they are one
/// operand.
template <class T, class In, class Out>
std::pair<Block<T>, Block<T>> take_both(Call& call, const In& a, const char* name, Out& result) {
  if constexpr (std::same_as<Out, MatrixView<T>>) {
    const auto both_in = [&](MatrixView<T> whole) {
      if (const std::optional<Stream> stream = a.stream() ? a.stream() : result.stream())
        whole = whole.after(*stream);
      const Block<T> both = call.output("a", whole);
      return std::pair(both, both(both.all_rows(), {0, result.cols()}));
    };
    const auto step_down = [](const auto& view) {
      return view.layout() == Layout::row_major ? view.ld() : 1;
    };
    const bool steps_alike = result.cols() == 1 ? a.rows() == 1 || step_down(result) == step_down(a)
                                                : result.ld() == a.ld() && result.layout() == a.layout();
    if (result.layout() == Layout::block_cyclic) {
      const bool is_same = std::ranges::equal(result.parts(), a.parts()) && result.ld() == a.ld() &&
                           result.block_width() == a.block_width();
      if (is_same && result.rows() == a.rows() && result.cols() >= 0 && result.cols() <= a.cols()) {
        return both_in(
            MatrixView<T>::block_cyclic(result.parts(), a.rows(), a.cols(), a.block_width(), a.ld()));
      }
    } else if (result.data() == a.data() && steps_alike && result.rows() == a.rows() && result.cols() >= 0 &&
               result.cols() <= a.cols()) {
      return both_in(MatrixView<T>(result.data(), a.rows(), a.cols(), a.ld(), a.layout()));
    }
  } else if (&a == &result) {
    const Block<T> both = call.output("a", result);
    return {both, both};
  }
  const Block<T> input = call.input("a", a);
  return {input, call.output(name, result)};
}

/// Follows Call::begin. Chooses the tiles of a problem of order n that has `other_bytes` of work arrays
/// beside its operands and a copy of A, and cuts the operands that are views: `strips` into block columns,
/// and all into one tile if the copy is one.
template <Scalar T>
matrix::EigenTiling choose_tiles(Call& call, Index n, Index other_bytes, std::optional<Block<T>> strips,
                                 matrix::Spreading spreading = matrix::Spreading::when_it_pays) {
  const matrix::EigenTiling tiling = matrix::choose_eigen_tiling(
      {n, sizeof(T), call.copied_bytes() + other_bytes, spreading}, call.options(), call.has_workers());
  if (strips) {
    const Index width = call.options().tile ? tiling.width : tiling.strip(strips->cols(), call.gpus());
    call.cut_again(strips->storage(),
                   matrix::tiling(Shape::columns, width, strips->orientation().transposed, false));
  }
  if (tiling.is_whole) call.cut_all_again(matrix::one_tile(tiling.step));
  call.graph().rules().keeps_to_gpus = true;
  call.graph().rules().joins_tasks = tiling.is_whole;
  return tiling;
}

/// The arrays of a reduction. They last through the call, also past Call::submit().
template <Scalar T>
struct Reduction {
  Reduction(Call& call, const matrix::EigenTiling& chosen, Index n, Index band_width)
      : tiling(chosen),
        width(band_width),
        a(call.workspace<T>(n, n, tiling.width)),
        tau(call.workspace<T>(n, 1, 1)),
        t(call.workspace<double>(n, 2, 2)),
        exponent(call.workspace<int>(1, 1, 1)) {}

  /// Reduces the lower triangle of `a`, unless it is not finite or `info` is set: then nothing later runs.
  void run(Call& call, bool keeps_reflectors) const {
    Graph& graph = call.graph();
    algorithms::find_exponent(graph, hermitian, a, exponent, call.info());
    graph.continue_only_if_zero(call.info().storage());
    graph.begin_stage(width == 1 ? "tridiagonal" : "band");
    algorithms::scale_down(graph, exponent, a);
    algorithms::reduce_to_band(graph, tiling, width, a, tau);
    if (width > 1) graph.begin_stage("chase");
    algorithms::band_to_tridiagonal(graph, width, keeps_reflectors, exponent, a, t);
  }

  /// Undoes the scaling on the way from `scaled` to `result`, and reports an overflow.
  void give(Call& call, Block<double> scaled, Block<Real<T>> result, bool reversed = false) const {
    Graph& graph = call.graph();
    algorithms::convert(graph, {.reversed = reversed, .scaling = 1}, exponent, scaled, result);
    algorithms::find_exponent(graph, {}, transposed(result), algorithms::workspace<int>(graph, 1, 1),
                              call.info());
  }

  matrix::EigenTiling tiling;
  Index width;
  Block<T> a;
  Block<T> tau;
  Block<double> t;
  Block<int> exponent;
};

/// C = Q C or Qᴴ C, for the Q that a reduction to a band of this width and on to T has left in `a` and `tau`.
template <Scalar T>
void apply_q(Graph& graph, const matrix::EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
             Block<T> a, Block<T> tau, Block<T> c) {
  for (const bool is_second_stage : {!adjoint, adjoint}) {
    graph.begin_stage(is_second_stage ? "back_chase" : "back");
    for (const Range j : pieces(c.all_cols(), Cuts{0, tiling.slab})) {
      const Block<T> slab = c(c.all_rows(), j);
      if (is_second_stage && width > 1) algorithms::apply_sweeps(graph, adjoint, a, slab);
      if (!is_second_stage) algorithms::apply_reflectors(graph, tiling, uplo, width, adjoint, a, tau, slab);
    }
  }
}

}  // namespace tegula::drivers
