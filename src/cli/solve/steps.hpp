// The steps that square and rectangular systems share.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "src/cli/solve/solver.hpp"
#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"

namespace tegula::cli {

template <Scalar T>
void assign(Matrix<T>& to, const Matrix<T>& from) {
  parallel_for(from.rows() * from.cols(), 1, [&](Index begin, Index end) {
    std::copy(from.data() + begin, from.data() + end, to.data() + begin);
  });
}

template <Scalar T>
Matrix<T> copy_to_factor(const Matrix<T>& a) {
  // From this order on, faster copies to the GPUs repay the time that pinning takes.
  constexpr Index least_pinned_order = 4096;
  const bool pinned = std::min(a.rows(), a.cols()) >= least_pinned_order;
  Matrix<T> copy(a.rows(), a.cols(), pinned ? Memory::pinned : Memory::pageable);
  assign(copy, a);
  return copy;
}

template <Scalar T>
Matrix<T> times_ones(const Matrix<T>& a) {
  Matrix<T> b(a.rows(), 1);
  parallel_for(a.rows(), a.cols(), [&](Index begin, Index end) {
    std::fill(b.data() + begin, b.data() + end, T());
    for (Index j = 0; j < a.cols(); ++j) {
      for (Index i = begin; i < end; ++i) b(i, 0) += a(i, j);
    }
  });
  return b;
}

/// Returns whether X is finite, and sets the failure if it is not.
template <Scalar T>
bool require_finite(Solution<T>& result) {
  const Matrix<T>& x = result.x;
  if (std::all_of(x.data(), x.data() + x.rows() * x.cols(), is_finite<T>)) return true;
  result.failure = "the solution is not finite: it overflows double precision";
  return false;
}

/// Sets the failure unless the test ratio of that name passes.
template <Scalar T>
void require_accurate(Solution<T>& result, const char* name, double ratio, bool underflows) {
  if (ratio < ratio_limit) return;
  result.failure =
      fmt::format("the solution is not accurate{}: its scaled {} {:.3g} is not below {}",
                  underflows ? ", since it underflows double precision" : "", name, ratio, ratio_limit);
}

}  // namespace tegula::cli
