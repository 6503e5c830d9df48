// The singular value decomposition. A wide matrix is taken as its adjoint.
#pragma once

#include "kernels/stacks/divide.hpp"
#include "kernels/stacks/reductions.hpp"
#include "kernels/stacks/scaling.hpp"

namespace tegula::kernels::stacks {

template <class N, class W>
void gesvd(W& w, const Operand& given, const Operand& values, const Operand& given_u,
           const Operand& given_vh) {
  constexpr int wanted = scaled_exponent<ScalarOf<N>>;
  const bool is_wide = given.cols > given.rows;
  const Operand tall = is_wide ? tegula::adjoint(given) : given;
  const Operand left = is_wide ? tegula::adjoint(given_vh) : given_u;
  const Operand right = is_wide ? given_u : tegula::adjoint(given_vh);
  const int n = tall.cols;
  if (n == 0) return store(w, identity<N>(w, left.rows, left.cols), left, If::ever);

  // A member that has failed gets zeros, so that no iteration sees NaN.
  const int* const exponent = find_exponent<N>(w, given, false);
  const Plain<N> a = w.template array<N>(tall.rows, n);
  for_each_patch(w, a.rows, n, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const View<N> own(tall, crew.member);
    const bool has_failed = *crew.info != 0;
    const Scaling scaling(wanted - *crew(exponent));
    patch.fill(crew, crew(a), [&](int i, int j) { return has_failed ? zero<N>() : scaling(own(i, j)); });
  });

  const Plain<double> b = w.template array<double>(n, 2);
  double* const found = w.template array<double>(n + 1).data;
  const BothSides<N> sides = gebrd(w, a, b);
  const Plain<N> u = w.template array<N>(a.rows, left.cols);
  const Plain<N> v = w.template array<N>(n, right.cols);
  const Plain<RealOf<N>> real_u = real_stand_in(w, u, n);
  const Plain<RealOf<N>> real_v = real_stand_in(w, v, n);
  solve_bidiagonal(w, b, found, real_u, real_v);
  transform_back(w, sides.q, real_u, u);
  transform_back(w, sides.p, real_v, v);

  store_values<RealOf<N>>(w, found, 0, exponent, -wanted, values);
  store(w, u, left, If::successful);
  store(w, v, right, If::successful);
}

}  // namespace tegula::kernels::stacks
