// Each row of a residual is divided by its sum in |A|, so that small rows count as much as large ones. Plain
// refinement goes on until the residual stops falling, not merely until it is small beside ‖A‖ ‖x‖, which
// badly scaled columns would make too easy.
#include "src/drivers/refinement.hpp"

#include <algorithm>
#include <cmath>

#include "src/drivers/gmres.hpp"

namespace tegula::drivers {
namespace {

constexpr double roundoff = 0x1p-53;
constexpr Index max_iterations = 60;
constexpr double stalled = 0.5;  ///< of the residual before
constexpr double slow = 0.1;
constexpr double deepest_cycle = 1e-10;

template <DoubleScalar T>
class Refinement {
 public:
  explicit Refinement(const RefinedSystem<T>& system) : system_(system) {
    result_.method = MixedMethod::refinement;
    result_.x.assign(system.b.size(), std::vector<T>(system.row_sums.size()));
    for (std::size_t j = 0; j < system.b.size(); ++j) {
      std::vector<T> residual = weighted(system.b[j]);
      const double size = largest(residual);
      if (size != 0) open_.push_back({j, std::move(residual), size});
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
      judge(system_.multiply(solutions));
    }
    result_.iterations = std::max<Index>(solves_ - 1, 0);
    return std::move(result_);
  }

 private:
  /// A column that is not solved yet.
  struct Open {
    std::size_t column;
    std::vector<T> residual;
    double size;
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

  /// What the rounding of x alone may leave in the residual.
  double noise(const Open& open) const { return roundoff * largest(result_.x[open.column]); }

  Vectors<T> plain_step() {
    Vectors<T> residuals;
    for (Open& open : open_) residuals.push_back(std::move(open.residual));
    return precondition(std::move(residuals));
  }

  Vectors<T> gmres_cycle() {
    std::vector<Gmres<T>> cycles;
    for (Open& open : open_) {
      cycles.emplace_back(std::move(open.residual), open.size,
                          std::clamp(noise(open) / open.size / 2, deepest_cycle, slow));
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

  /// Closes the columns that are solved, and chooses the method for the rest.
  void judge(Vectors<T> products) {
    const double allowance = 4 + std::sqrt(static_cast<double>(system_.row_sums.size()));
    const bool was_gmres = result_.method == MixedMethod::gmres;
    const bool is_last = solves_ > max_iterations;
    std::vector<Open> rest;
    for (std::size_t k = 0; k < open_.size(); ++k) {
      const std::vector<T>& b = system_.b[open_[k].column];
      std::transform(b.begin(), b.end(), products[k].begin(), products[k].begin(), std::minus());
      std::vector<T> residual = weighted(std::move(products[k]));
      const double size = largest(residual);
      const double floor = noise(open_[k]);
      const bool has_stalled = is_last || size > stalled * open_[k].size;
      const bool is_small = size <= allowance * floor;
      if (!std::isfinite(size + floor) || (has_stalled && !is_small && (was_gmres || is_last))) {
        result_.method = MixedMethod::double_precision;
        return;
      }
      if (size <= (was_gmres ? floor : 0) || (is_small && has_stalled)) continue;
      if (!is_small && size > slow * open_[k].size) result_.method = MixedMethod::gmres;
      rest.push_back({open_[k].column, std::move(residual), size});
    }
    open_ = std::move(rest);
  }

  const RefinedSystem<T>& system_;
  Refined<T> result_;
  std::vector<Open> open_;
  Index solves_ = 0;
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
