// Least squares by QR, with the scaling and the rank test of src/algorithms/gels.cpp and check_rank.cpp. A
// member whose rank is in doubt is left to those.
#pragma once

#include "kernels/entrywise/rank_test.hpp"
#include "kernels/stacks/qr.hpp"
#include "kernels/stacks/scaling.hpp"
#include "kernels/stacks/triangles.hpp"

namespace tegula::kernels::stacks {

/// Reports the first column that has no exponent.
template <class W>
void check_exponents(W& w, const int* exponents, int count) {
  w.for_each_crew({.threads = count}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const int first = first_where(crew, 0, count, [&](int j) { return crew(exponents)[j] == no_exponent; });
    if (crew.rank == 0 && first < count) crew.report(-first - 1);
  });
}

/// One step of inverse iteration: y = R⁻¹ (any vector), and ‖y‖ / ‖R⁻ᴴ y‖ bounds R's least singular value.
template <class N, class W>
void check_rank(W& w, double tolerance, double suspicion, Plain<N> r) {
  const int n = r.cols;
  const Plain<N> y = w.template array<N>(n);
  const Plain<double> moduli = w.template array<double>(n + 1);  // and then ‖y‖
  w.for_each_crew({.threads = n}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    crew.for_rows(
        0, n, [&](int i) { crew(y)(i, 0) = from_real<N>(static_cast<RealOf<N>>(steps::probe_entry(i))); });
  });
  trsm(w, Uplo::upper, Diag::non_unit, r, y);
  w.for_each_crew({.threads = n}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    crew.for_rows(0, n, [&](int i) { crew(moduli)(i, 0) = modulus(crew(y)(i, 0)); });
    const double length = length_of(crew, crew(y).data, n);
    if (crew.rank == 0) crew(moduli)(n, 0) = length;
  });
  trsm(w, Uplo::lower, Diag::non_unit, adjoint(r), y);
  w.for_each_crew({.threads = n}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const double lengths[] = {crew(moduli)(n, 0), length_of(crew, crew(y).data, n)};
    if (crew.rank > 0) return;
    steps::ReportDependence{tolerance, lengths, {crew(moduli).data, n, 1, n}, crew.info}(0);
    if (!steps::ratio_is_above(suspicion, lengths)) crew.report(unsolved);
  });
}

template <class N, class W>
void gels(W& w, const Request& request, const Operand& given_a, const Operand& given_b) {
  const bool is_wide = given_a.cols > given_a.rows;
  const bool wants_least_norm = (request.op == Op::none) == is_wide;
  const Operand a = is_wide ? tegula::adjoint(given_a) : given_a;
  // The conjugate of Aᵀ X = B is a system with Aᴴ.
  const Operand b = given_b.turned({.conjugated = request.op == Op::transpose});
  const int n = a.cols;
  const Plain<N> qr = load<N>(w, a);
  const Plain<N> x = load<N>(w, b);
  const Plain<N> r = qr.top(n);
  N* const tau = w.template array<N>(n).data;
  const Reflectors<N> q{qr, tau};

  const int* const of_a = equilibrate(w, Measure::euclidean, qr);
  check_exponents(w, of_a, n);
  check_finite(w, wants_least_norm ? x.top(n) : x);
  if (n > 0) geqrf(w, qr, tau);
  check_diagonal(w, r);
  if (request.tolerance > 0 && n > 0) check_rank(w, request.tolerance, request.suspicion, r);

  if (wants_least_norm) {
    rescale(w, Part::all, x.top(n), nullptr, of_a);
    trsm(w, Uplo::lower, Diag::non_unit, adjoint(r), x.top(n));
    scale(w, N{}, x.from(n, 0));
    apply_q(w, q, false, x);
  } else {
    const int* const of_b = equilibrate(w, Measure::max, x);
    apply_q(w, q, true, x);
    trsm(w, Uplo::upper, Diag::non_unit, r, x.top(n));
    rescale(w, Part::all, x.top(n), of_b, of_a);
    rescale(w, Part::all, x.from(n, 0), of_b);
  }
  check_finite(w, x);
  rescale(w, Part::upper, r, of_a);
  store(w, qr, a, If::solved);
  store(w, x, b, If::successful);
}

}  // namespace tegula::kernels::stacks
