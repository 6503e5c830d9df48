// What the problems of routines that also take stacks have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <mutex>
#include <optional>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/result_vector.hpp"
#include "tegula/stacks.hpp"

namespace tegula::cli {

template <Scalar T>
class StackableProblem : public Problem<T> {
 public:
  explicit StackableProblem(const ProblemSpec& spec) : spec_(spec) {}

  std::optional<Index> count() const override { return spec_.count; }
  Index worst_member() const override { return worst_member_; }

 protected:
  RandomMatrix<T> random(Generator<T> generator) const { return {generator, spec_.place(), spec_.count}; }

  /// Calls a routine with each argument as a stack, or as one matrix or vector.
  CallStatus call(const auto& routine, auto&... arguments) const {
    if (spec_.count) return routine(arguments.stack()...);
    return routine(arguments.view()...);
  }

  /// The worst error_of(k) of all members k, which may read these results.
  double worst(const std::function<double(Index)>& error_of, auto&... results) {
    (results.download(), ...);
    return worst_of_members(error_of);
  }

 private:
  /// The cores share out many members, or else the columns of each.
  double worst_of_members(const std::function<double(Index)>& error_of) {
    constexpr Index many = 16;
    constexpr Index cost_of_allocations = 4096;
    const Index members = spec_.count.value_or(1);
    std::mutex mutex;
    double largest = 0;
    worst_member_ = 0;
    const auto check = [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        const double error = error_of(k);
        const std::scoped_lock lock(mutex);
        if (std::isnan(largest) || error <= largest) continue;
        largest = error;
        worst_member_ = k;
      }
    };
    parallel_for(members, members < many ? 0 : cost_of_allocations + many * spec_.m * spec_.n, check);
    return largest;
  }

  ProblemSpec spec_;
  Index worst_member_ = 0;
};

}  // namespace tegula::cli
