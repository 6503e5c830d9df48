// The scale of each member, and the search for entries that are not finite.
#pragma once

#include "kernels/stacks/operands.hpp"

namespace tegula::kernels::stacks {

/// An entry of a matrix that is given whole, or of a Hermitian one that is given by its lower triangle.
template <class N>
TEGULA_STEP N entry_of(const View<N>& a, bool is_hermitian, int i, int j) {
  if (!is_hermitian) return a(i, j);
  const N stored = a(std::max(i, j), std::min(i, j));
  return i == j ? from_real<N>(real_part(stored)) : conjugate_if(i < j, stored);
}

/// Returns the exponent of the largest entry, followed by a flag for whether any is not finite. It reports
/// the first such column.
template <class N, class W>
int* find_exponent(W& w, const Operand& a, bool is_hermitian) {
  int* const exponent = w.template array<int>(2).data;
  const bool is_turned = is_stored_by_rows(a);
  const auto threads = static_cast<int>(std::clamp<Index>(Index{a.rows} * a.cols / 16, 1, 8192));
  w.for_each_crew({.threads = threads, .fills_gpu = true}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const View<N> own(a, crew.member);
    RealOf<N> most = 0;
    int first = own.cols();
    Patch{0, 0, own.rows(), own.cols(), is_turned}.transfer(
        crew,
        [&](int i, int j) { return is_hermitian && i < j ? zero<N>() : entry_of(own, is_hermitian, i, j); },
        [&](int /*i*/, int j, N x) {
          most = std::max(most, size_of(x));
          if (!is_finite(x)) first = std::min(first, j);
        });
    most = largest(crew, most);
    if (!is_finite(most)) first = -largest(crew, -first);
    if (crew.rank > 0) return;
    crew(exponent)[0] = exponent_of(most);
    crew(exponent)[1] = is_finite(most) ? 0 : 1;
    if (!is_finite(most)) crew.report(-first - 1);
  });
  return exponent;
}

template <class N, class W>
void check_finite(W& w, Plain<N> a) {
  const Lockstep::Scope scope(w);
  find_exponent<N>(w, w.operand_of(a), false);
}

/// Multiplies each value from `first` on by 2^(exponent + more), and stores as many as the operand has room
/// for. If one overflows, it is reported instead.
template <class R, class W>
void store_values(W& w, const double* values, int first, const int* exponent, int more, const Operand& to) {
  w.for_each_crew({.threads = to.rows}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const View<R> own(to, crew.member);
    const bool has_failed = *crew.info != 0;
    const int power = *crew(exponent) + more;
    const auto value = [&](int i) {
      const double scaled = crew(values)[first + i];
      return static_cast<R>(std::abs(power) < 1000 ? Scaling(power)(scaled) : std::ldexp(scaled, power));
    };
    const int overflowing = first_where(crew, 0, own.rows(), [&](int i) { return !is_finite(value(i)); });
    if (has_failed) return;
    if (overflowing == own.rows())
      return crew.for_rows(0, own.rows(), [&](int i) { own.set(i, 0, value(i)); });
    if (crew.rank == 0) crew.report(-overflowing - 1);
  });
}

}  // namespace tegula::kernels::stacks
