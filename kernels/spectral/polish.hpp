// Divide and conquer promises each eigenvalue only to ε‖T‖. Where T holds a small one to more digits, Sturm's
// count confirms it here, or else finds it in a bracket that widens from the estimate.
#pragma once

#include "kernels/spectral/sturm.hpp"

namespace tegula::kernels {
namespace sturm {

/// T's last `count` eigenvalues in ascending order, each `stride` from the one before.
struct Estimates {
  double* data;
  Index count;
  Index stride;

  TEGULA_ANYWHERE double& operator[](Index i) const { return data[i * stride]; }
};

struct Clear {
  bool* flag;

  TEGULA_ANYWHERE void move(Shift shift) { shift(flag); }

  TEGULA_ANYWHERE void operator()(Index /*only*/) const { *flag = false; }
};

/// Confirms or replaces `batch` estimates.
template <class Worker>
struct Polish {
  static constexpr int batch = std::same_as<Worker, Cpu> ? 4 : 1;  ///< a core fills its SIMD lanes with them

  Tile<double> t;
  const Discs* surveyed;
  double epsilon;
  Estimates values;
  bool* has_changed;

  TEGULA_ANYWHERE void move(Shift shift) { shift(t.data, surveyed, values.data, has_changed); }

  struct Search {
    double estimate;
    Bracket bracket;
    Place reach;  ///< of the next two cuts on either side of the estimate

    TEGULA_ANYWHERE void choose_cuts(const Discs& discs, double* x) {
      constexpr Place binade = Place{1} << 52;
      const bool is_tried = bracket.places() <= reach || reach > binade;
      x[0] = is_tried ? discs.point(bracket, 1.0 / 3) : number_at(place_of(estimate) - reach);
      x[1] = is_tried ? discs.point(bracket, 2.0 / 3) : number_at(place_of(estimate) + reach);
      if (!is_tried) reach *= 32;
    }
  };

  TEGULA_ANYWHERE void operator()(Index number) const {
    const Discs discs = *surveyed;
    const double limit = doubtful_below(discs);
    const Place slack = 2 * places_in(epsilon);
    Search searches[batch];
    for (int own = 0; own < batch; ++own) {
      const double estimate = number * batch + own < values.count ? values[number * batch + own] : limit;
      searches[own] = {estimate, fabs(estimate) < limit ? discs.all : Bracket{estimate, estimate}, slack};
    }
    while (true) {
      double x[2 * batch];
      double counts[2 * batch];
      bool is_open = false;
      for (int own = 0; own < batch; ++own) {
        x[2 * own] = x[2 * own + 1] = discs.all.upper;
        if (searches[own].bracket.places() <= 2 * slack) continue;
        searches[own].choose_cuts(discs, x + 2 * own);
        is_open = true;
      }
      if (!is_open) break;
      count_below<2 * batch>(t, discs.norm(), x, counts);
      for (int p = 0; p < 2 * batch; ++p)
        searches[p / 2].bracket.cut(x[p], counts[p], t.rows - values.count + number * batch + p / 2);
    }
    for (int own = 0; own < batch; ++own) {
      const Bracket found = searches[own].bracket;
      if (found.places() == 0 || found.holds(searches[own].estimate)) continue;
      values[number * batch + own] = found.holds(0) ? 0 : discs.point(found, 0.5);
      *has_changed = true;
    }
  }

  /// The modulus below which an estimate is checked. Rounding T's entries moves an eigenvalue by about ε
  /// times the size of the rows in which its vector lies, so only a graded T holds small ones much better
  /// than to ε‖T‖. The rows from a dense random matrix are within a factor of √n of each other. There only
  /// estimates that have lost half their digits are checked, since a bidiagonal matrix still determines
  /// those.
  TEGULA_ANYWHERE double doubtful_below(const Discs& discs) const {
    const bool is_graded = discs.least_row * 32 * sqrt(static_cast<double>(t.rows)) < discs.norm();
    return discs.norm() * (is_graded ? 0x1p-4 : 0x1p-26);
  }
};

/// Neighbours that agree to the last bits may have changed places.
struct KeepOrder {
  Estimates values;
  const bool* has_changed;

  TEGULA_ANYWHERE void move(Shift shift) { shift(values.data, has_changed); }

  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    if (!*has_changed) return;
    constexpr int run = 16;  // loaded together, or a GPU would wait for each
    double highest = -HUGE_VAL;
    for (Index first = 0; first < values.count; first += run) {
      double loaded[run];
      for (int i = 0; i < run; ++i) loaded[i] = first + i < values.count ? values[first + i] : HUGE_VAL;
      for (int i = 0; i < run; ++i) {
        if (loaded[i] < highest) values[first + i] = highest;
        highest = fmax(highest, loaded[i]);
      }
    }
  }
};

}  // namespace sturm

template <class Worker>
void polish(Worker& worker, Tile<double> t, double epsilon, sturm::Estimates values) {
  using Step = sturm::Polish<Worker>;
  bool* const has_changed = scratch<bool>(worker, 1, 1).data;
  for_each_index(worker, 1, sturm::Clear{has_changed});
  for_each_index(worker, ceil_div(values.count, Step::batch),
                 Step{t, sturm::survey(worker, t), epsilon, values, has_changed});
  for_each_index(worker, 1, sturm::KeepOrder{values, has_changed});
}

}  // namespace tegula::kernels
