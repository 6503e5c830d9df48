// The factors of a copy of A in single precision, and the solves with them.
#pragma once

#include "src/algorithms/conversion.hpp"
#include "src/drivers/iterative/mixed_solver.hpp"

namespace tegula::drivers {

template <DoubleScalar T>
class SingleFactors {
  using S = Single<T>;

 public:
  SingleFactors(Call& call, const MixedProblem<T>& problem) : call_(call), problem_(problem) {}

  Index step() const { return factors_.step(); }
  /// Whether one GPU holds everything. The solves and the products with A are then chains of short kernels.
  bool is_resident() const { return is_resident_; }

  /// Factors A / 2^exponent, and waits. False if that fails.
  bool factor(int exponent) {
    using Keep = runtime::Storage::Keep;
    Graph& graph = call_.graph();
    const auto power = call_.temporary<int>(1, 1, Keep::result);
    const auto info = call_.temporary<Index>(1, 1, Keep::result);
    entries<int>(*power).front() = exponent;
    algorithms::convert(graph, {.mask = problem_.stored(), .scaling = -1}, Block<int>(*power), problem_.a,
                        factors_);
    if (problem_.pivots) {
      algorithms::getrf(graph, factors_, *problem_.pivots, Block<Index>(*info),
                        call_.has_cuda() ? algorithms::split_products(graph, factors_) : nullptr);
    } else {
      const Graph::Rounding on_tensor_cores(graph);  // Cholesky's entries do not grow, so it can bear that
      algorithms::potrf(graph, factors_, Block<Index>(*info));
    }
    if (is_resident_ && n_ > 1024) {
      of_l_ = inverses(Uplo::lower, problem_.pivots ? Diag::unit : Diag::non_unit);
      of_u_ = problem_.pivots ? inverses(Uplo::upper, Diag::non_unit) : of_l_;
    }
    call_.submit()->get();
    return entries<Index>(*info).front() == 0;
  }

  /// Adds the tasks that overwrite B with the solution.
  void solve(Block<S> b) const {
    Graph& graph = call_.graph();
    const std::optional<Block<Index>>& pivots = problem_.pivots;
    if (!of_l_) {
      return pivots ? algorithms::getrs(graph, Op::none, factors_, *pivots, b)
                    : algorithms::potrs(graph, factors_, b);
    }
    const Block<S> y = algorithms::workspace<S>(graph, n_, b.cols());
    if (pivots) task::laswp(graph, Direction::forward, *pivots, 0, b);
    algorithms::solve_by_inverses(graph, Op::none, Uplo::lower, factors_, *of_l_, b, y);
    algorithms::solve_by_inverses(graph, pivots ? Op::none : Op::adjoint, pivots ? Uplo::upper : Uplo::lower,
                                  factors_, *of_u_, y, b);
  }

 private:
  /// Of the block columns. Their tasks take as much memory as those of LU in double precision. LU's
  /// panels do not use the tensor cores, so they should not be wide.
  Index width() const {
    if (call_.options().tile || !call_.has_workers()) return problem_.a.step();
    const Index usual =
        matrix::choose_tile_size(Shape::columns, {n_, n_}, sizeof(T), false,
                                 {.deterministic = call_.graph().rules().deterministic, .is_double = false});
    return problem_.pivots ? std::min<Index>(usual, 1536) : usual;
  }

  bool fits_one_gpu() const {
    const Index bytes = call_.copied_bytes() + n_ * (n_ + 4 * std::min(n_, step())) * Index{sizeof(S)};
    return call_.gpus() == 1 && bytes <= matrix::gpu_room(bytes, call_.graph().rules().deterministic);
  }

  Block<S> inverses(Uplo uplo, Diag diag) const {
    const Block<S> blocks = call_.workspace<S>(std::min(n_, step()), n_, step());
    algorithms::invert_blocks(call_.graph(), uplo, diag, factors_, blocks);
    return blocks;
  }

  Call& call_;
  const MixedProblem<T>& problem_;
  const Index n_ = problem_.a.rows();
  const Block<S> factors_ = call_.workspace<S>(n_, n_, width());
  const bool is_resident_ = fits_one_gpu();
  std::optional<Block<S>> of_l_;  ///< the inverses of its diagonal blocks, where they pay
  std::optional<Block<S>> of_u_;
};

}  // namespace tegula::drivers
