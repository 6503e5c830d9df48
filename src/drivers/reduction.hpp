// What the reductions, the eigensolvers and the SVD share: their operands, and the scaled copy on which they
// work.
#pragma once

#include <algorithm>

#include "src/algorithms/eigen.hpp"
#include "src/algorithms/qr.hpp"
#include "src/drivers/call.hpp"
#include "src/matrix/graph_limit.hpp"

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

/// Follows Call::begin. Chooses the tiles of a problem whose `other_bytes` are work arrays beside its
/// operands and a copy of A, and cuts the operands that are views: those in `strips` into block columns, and
/// all into one tile if the copy is one.
template <Scalar T>
matrix::EigenTiling choose_tiles(Call& call, matrix::EigenSize size,
                                 std::initializer_list<std::optional<Block<T>>> strips = {}) {
  size.entry_bytes = sizeof(T);
  size.is_double = std::same_as<Real<T>, double>;
  size.on_cores = call.gpus() == 0;
  size.other_bytes += call.copied_bytes();
  const matrix::EigenTiling tiling = matrix::choose_eigen_tiling(size, call.options(), call.has_workers());
  if (call.options().tile) {  // which cuts the copy, also where the operands are tile matrices
    const matrix::CutArray copy{"a", {size.n, size.n}, sizeof(T), matrix::block_columns(tiling.width)};
    matrix::require_moderate_graph(call.graph().routine(), {&copy, 1}, size.n);
  }
  for (const std::optional<Block<T>>& own : strips) {
    if (!own || own->cols() == 0) continue;
    const Index width = call.options().tile ? tiling.width : tiling.strip(own->cols(), call.gpus());
    call.cut_again(own->storage(),
                   matrix::tiling(Shape::columns, width, own->orientation().transposed, false));
  }
  if (tiling.is_whole) call.cut_all_again(matrix::one_tile(tiling.step));
  call.graph().rules().keeps_to_gpus = true;
  call.graph().rules().keeps_to_cores = !tiling.on_gpus;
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
  /// With `from_the_end` it reverses the rows and columns first.
  void run(Call& call, bool keeps_reflectors, bool from_the_end = false) const {
    Graph& graph = call.graph();
    algorithms::find_exponent(graph, hermitian, a, exponent, call.info(), kernels::scaled_exponent<T>);
    graph.continue_only_if_zero(call.info().storage());
    graph.begin_stage(width == 1 ? "tridiagonal" : "band");
    algorithms::scale_down(graph, exponent, a);
    if (from_the_end) algorithms::reverse_hermitian(graph, a);
    algorithms::reduce_to_band(graph, tiling, width, a, tau);
    if (width > 1) graph.begin_stage("chase");
    algorithms::band_to_tridiagonal(graph, width, keeps_reflectors, exponent, a, t);
  }

  matrix::EigenTiling tiling;
  Index width;
  Block<T> a;
  Block<T> tau;
  Block<double> t;
  Block<int> exponent;
};

/// Undoes the scaling on the way from `scaled` to `result`, and reports an overflow.
template <std::floating_point R>
void give(Call& call, Block<int> exponent, Block<double> scaled, Block<R> result, bool reversed = false) {
  Graph& graph = call.graph();
  algorithms::convert(graph, {.reversed = reversed, .scaling = 1}, exponent, scaled, result);
  algorithms::find_exponent(graph, {}, transposed(result), algorithms::workspace<int>(graph, 1, 1),
                            call.info());
}

/// C = Q C or Qᴴ C, for the Q of the reflectors that lie beyond a band of this width in a triangle of `a`.
template <Scalar T>
void apply_first_stage(Graph& graph, const matrix::EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
                       Block<T> a, Block<T> tau, Block<T> c) {
  graph.begin_stage("back");
  if (a.cols() <= width) return;
  const Range first{0, a.cols() - width};
  const Range last{width, a.rows()};
  const auto [rows, columns] = uplo == Uplo::lower ? std::pair(last, first) : std::pair(first, last);
  for (const Range j : pieces(c.all_cols(), Cuts{0, tiling.slab})) {
    // Forming a block costs as much as applying it to half as many columns as it has.
    const Index block = ceil_div(tiling.reflector_block, j.size() < 8 * tiling.reflector_block ? 2 : 1);
    algorithms::apply_reflectors(graph, block, uplo, adjoint, a(rows, columns), tau, c(rows, j));
  }
}

/// The same for the Q of the sweeps, in the strict upper triangle.
template <Scalar T>
void apply_second_stage(Graph& graph, const matrix::EigenTiling& tiling, bool adjoint, Block<T> a,
                        Block<T> c) {
  graph.begin_stage("back_chase");
  for (const Range j : pieces(c.all_cols(), Cuts{0, tiling.slab}))
    algorithms::apply_sweeps(graph, adjoint, a, c(c.all_rows(), j));
}

/// Both, for the Q that a reduction to a band of this width and on to T has left in `a` and `tau`.
template <Scalar T>
void apply_q(Graph& graph, const matrix::EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
             Block<T> a, Block<T> tau, Block<T> c) {
  if (width > 1 && !adjoint) apply_second_stage(graph, tiling, adjoint, a, c);
  apply_first_stage(graph, tiling, uplo, width, adjoint, a, tau, c);
  if (width > 1 && adjoint) apply_second_stage(graph, tiling, adjoint, a, c);
}

}  // namespace tegula::drivers
