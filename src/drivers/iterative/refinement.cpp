// Each row of a residual is divided by its sum in |A|, so that small rows count as much as large ones. A
// residual is small only beside the terms of A x: badly scaled columns make ‖A‖ ‖x‖ far larger than those.
//
// Refinement also converges for a singular A if B is in its range. So a random column, which is not, goes
// along with B's until its residual is small enough to show that it has a solution too. That takes fewer
// steps than B's columns need.
#include "src/drivers/iterative/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "src/drivers/iterative/gmres.hpp"

namespace tegula::drivers {
namespace {

constexpr double roundoff = 0x1p-53;
constexpr Index max_iterations = 60;
constexpr double stalled = 0.5;  ///< of the residual before
constexpr double slow = 0.1;
constexpr double deepest_cycle = 1e-10;
/// With terms so much larger than b, A may be singular, which is for double precision to tell.
constexpr double most_cancellation = 1e10;
constexpr std::size_t probes_of_column = 3;
/// About the chance that the random column lies nearer than this to a singular A's range.
constexpr double solvable_length = 1e-5;

template <DoubleScalar T>
class Refinement {
 public:
  explicit Refinement(const RefinedSystem<T>& system) : system_(system), b_(system.b) {
    std::vector<T>& random = b_.emplace_back();
    for (const double sum : system.row_sums) random.push_back(sum * factor_(engine_));
    result_.method = MixedMethod::refinement;
    result_.x.assign(b_.size(), std::vector<T>(system.row_sums.size()));
    for (std::size_t j = 0; j < b_.size(); ++j) {
      std::vector<T> residual = weighted(b_[j]);
      const double size = largest(residual);
      const double enough = j < system.b.size() ? 0 : solvable_length / std::sqrt(std::ssize(residual));
      if (size != 0) open_.push_back({j, std::move(residual), size, enough});
    }
  }

  Refined<T> run() && {
    while (!open_.empty() && result_.method != MixedMethod::double_precision) {
      const Vectors<T> corrections = result_.method == MixedMethod::gmres ? gmres_cycle() : plain_step();
      Vectors<T> solutions;
      for (std::size_t k = 0; k < open_.size(); ++k) {
        std::vector<T>& x = result_.x[open_[k].column];
        std::transform(x.begin(), x.end(), corrections[k].begin(), x.begin(), std::plus());
        solutions.push_back(x);
      }
      take_residuals(system_.multiply(solutions));
      judge();
    }
    result_.x.pop_back();
    result_.iterations = std::max<Index>(solves_ - 1, 0);
    return std::move(result_);
  }

 private:
  /// A column that is not solved yet.
  struct Open {
    std::size_t column;
    std::vector<T> residual;
    double size;
    double enough;  ///< a size at which it needs no more digits
    double b_size = size;
    double size_before = 0;
    double x_size = 0;
    double terms = HUGE_VAL;  ///< until they are measured

    /// What the residual is compared with.
    double scale() const { return std::min(x_size, terms); }
  };

  std::vector<T> weighted(std::vector<T> v) const {
    for (std::size_t i = 0; i < v.size(); ++i) v[i] /= system_.row_sums[i];
    return v;
  }

  Vectors<T> precondition(Vectors<T> all) {
    for (std::vector<T>& v : all) {
      for (std::size_t i = 0; i < v.size(); ++i) v[i] *= system_.row_sums[i];
    }
    ++solves_;
    return system_.solve(all);
  }

  Vectors<T> plain_step() {
    Vectors<T> residuals;
    for (Open& open : open_) residuals.push_back(std::move(open.residual));
    return precondition(std::move(residuals));
  }

  Vectors<T> gmres_cycle() {
    std::vector<Gmres<T>> cycles;
    cycles.reserve(open_.size());
    for (Open& open : open_) {
      const double goal = std::max(roundoff * open.scale(), open.enough);
      cycles.emplace_back(std::move(open.residual), open.size,
                          std::clamp(goal / open.size / 2, deepest_cycle, slow));
    }
    while (solves_ <= max_iterations) {
      std::vector<Gmres<T>*> running;
      Vectors<T> next;
      for (Gmres<T>& cycle : cycles) {
        if (!cycle.is_done()) next.push_back(running.emplace_back(&cycle)->next());
      }
      if (running.empty()) break;
      Vectors<T> z = precondition(std::move(next));
      Vectors<T> w = system_.multiply(z);
      for (std::size_t k = 0; k < z.size(); ++k)
        running[k]->extend(std::move(z[k]), weighted(std::move(w[k])));
    }
    Vectors<T> corrections(cycles.size());
    std::transform(cycles.begin(), cycles.end(), corrections.begin(), std::mem_fn(&Gmres<T>::solution));
    return corrections;
  }

  /// Sets `terms` for these columns, to a lower bound on |A| |x|: the largest of b and of some products in
  /// which x has random factors.
  void measure_terms(const std::vector<Open*>& columns) {
    Vectors<T> probes;
    for (const Open* open : columns) {
      for (std::size_t count = 0; count < probes_of_column; ++count) {
        for (T& entry : probes.emplace_back(result_.x[open->column])) entry *= factor_(engine_);
      }
    }
    if (probes.empty()) return;
    Vectors<T> products = system_.multiply(probes);
    for (Open* open : columns) open->terms = open->b_size;
    for (std::size_t k = 0; k < products.size(); ++k) {
      double& terms = columns[k / probes_of_column]->terms;
      terms = std::max(terms, largest(weighted(std::move(products[k]))));
    }
  }

  void take_residuals(Vectors<T> products) {
    for (std::size_t k = 0; k < open_.size(); ++k) {
      Open& open = open_[k];
      const std::vector<T>& b = b_[open.column];
      std::transform(b.begin(), b.end(), products[k].begin(), products[k].begin(), std::minus());
      open.residual = weighted(std::move(products[k]));
      open.size_before = std::exchange(open.size, largest(open.residual));
      open.x_size = largest(result_.x[open.column]);
    }
  }

  /// Closes the columns that are solved, and chooses the method for the rest.
  void judge() {
    const double allowance = roundoff * (4 + std::sqrt(static_cast<double>(system_.row_sums.size())));
    const bool was_gmres = result_.method == MixedMethod::gmres;
    const bool is_last = solves_ > max_iterations;
    const auto has_stalled = [&](const Open& open) {
      return is_last || open.size > stalled * open.size_before;
    };
    const auto seems_solved = [&](const Open& open) {
      return open.size <= (has_stalled(open) ? allowance : was_gmres ? roundoff : 0) * open.x_size;
    };
    std::erase_if(open_, [](const Open& open) { return open.enough > 0 && open.size <= open.enough; });
    std::vector<Open*> candidates;
    for (Open& open : open_) {
      if (seems_solved(open)) candidates.push_back(&open);
    }
    measure_terms(candidates);

    std::vector<Open> rest;
    for (Open& open : open_) {
      const bool is_small = open.size <= allowance * open.scale();
      const bool seems_singular = seems_solved(open) && open.terms > most_cancellation * open.b_size;
      if (!std::isfinite(open.size + open.x_size) || seems_singular ||
          (has_stalled(open) && !is_small && (was_gmres || is_last))) {
        result_.method = MixedMethod::double_precision;
        return;
      }
      if (is_small && seems_solved(open)) continue;
      if (!is_small && open.size > slow * open.size_before) result_.method = MixedMethod::gmres;
      rest.push_back(std::move(open));
    }
    open_ = std::move(rest);
  }

  const RefinedSystem<T>& system_;
  Vectors<T> b_;  ///< with the random column at the end
  Refined<T> result_;
  std::vector<Open> open_;
  Index solves_ = 0;
  std::minstd_rand engine_;
  std::uniform_real_distribution<double> factor_{-1, 1};
};

}  // namespace

template <DoubleScalar T>
double largest(const std::vector<T>& x) {
  double most = 0;
  for (const T& entry : x) {
    const double modulus = std::abs(entry);
    if (std::isnan(modulus)) return modulus;
    most = std::max(most, modulus);
  }
  return most;
}

template <DoubleScalar T>
Refined<T> refine(const RefinedSystem<T>& system) {
  return Refinement<T>(system).run();
}

template double largest(const std::vector<double>&);
template double largest(const std::vector<std::complex<double>>&);
template Refined<double> refine(const RefinedSystem<double>&);
template Refined<std::complex<double>> refine(const RefinedSystem<std::complex<double>>&);

}  // namespace tegula::drivers
