// The Hermitian eigensolver, standard and generalized, with the scaling of src/algorithms/heevd.cpp. The
// pipelines are at the end of the file.
//
// A smaller member is padded with diagonal entries above all its eigenvalues. They stay uncoupled, and come
// last.
#pragma once

#include "kernels/stacks/cholesky.hpp"
#include "kernels/stacks/divide.hpp"
#include "kernels/stacks/reductions.hpp"
#include "kernels/stacks/scaling.hpp"

namespace tegula::kernels::stacks {

/// The lower triangle of `from`, scaled for its reduction, in the order of the member of `sizes`. A member
/// that has failed gets zeros, so that no iteration sees NaN.
template <class N, class W>
Plain<N> load_for_reduction(W& w, const Operand& from, const Operand& sizes, const int* exponent,
                            bool is_reversed) {
  constexpr int wanted = scaled_exponent<ScalarOf<N>>;
  const Plain<N> a = w.template array<N>(from.rows, from.rows);
  const auto padding = static_cast<RealOf<N>>(std::ldexp(4.0 * a.rows, wanted));
  for_each_patch(w, a.rows, a.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const View<N> own(from, crew.member);
    const int n = *crew.info == 0 ? View<N>(sizes, crew.member).rows() : 0;
    const Scaling scaling(wanted - *crew(exponent));
    patch.fill(crew, crew(a), [&](int i, int j) {
      if (i < j || i >= n) return from_real<N>(i == j ? padding : 0);
      return scaling(entry_of(own, true, is_reversed ? n - 1 - i : i, is_reversed ? n - 1 - j : j));
    });
  });
  return a;
}

template <class N, class W>
void reverse_rows(W& w, const Operand& sizes, Plain<N> z) {
  for_each_column_of(w, z.rows, z.cols, [=] TEGULA_STEP(const Post& post, GroupOf<W>& group, int j) {
    const int n = View<N>(sizes, post.member).rows();
    N* const x = post(z).column(j);
    group.for_rows(0, n / 2, [&](int i) { exchange(x[i], x[n - 1 - i]); });
  });
}

/// As kernels/entrywise/phases.hpp: the first entry within √ε of the largest becomes real and positive.
template <class N, class W>
void normalize_phases(W& w, Plain<N> z) {
  const double share = 1 - std::sqrt(double{std::numeric_limits<RealOf<N>>::epsilon()});
  for_each_column_of(w, z.rows, z.cols, [=] TEGULA_STEP(const Post& post, GroupOf<W>& group, int j) {
    N* const x = post(z).column(j);
    double most = 0;
    group.for_rows(0, z.rows, [&](int i) { most = std::max(most, modulus(x[i])); });
    const double enough = share * largest(group, most);
    const int row = first_where(group, 0, z.rows - 1, [&](int i) { return modulus(x[i]) >= enough; });
    const N chosen = x[row];
    const N size = from_real<N>(static_cast<RealOf<N>>(modulus(chosen)));
    group.sync();
    if (is_zero(size) || is_zero(chosen - size)) return;
    const N turn = divided(conj(chosen), size);
    group.for_rows(0, z.rows, [&](int i) { x[i] = i == row ? size : turn * x[i]; });
  });
}

template <class N>
struct Eigenpairs {
  const double* values;  ///< all, divided by 2^(exponent - scaled_exponent)
  int* exponent;
  Plain<N> z;
};

/// Solves the standard problem in the lower triangle of `a`, for so many vectors.
template <class N, class W>
Eigenpairs<N> diagonalize(W& w, const Request& request, const Operand& a, const Operand& sizes, int vectors) {
  const int n = a.rows;
  // LAPACK starts an upper triangle at its last column, and its users have graded their matrices to suit.
  const bool is_reversed = request.uplo == Uplo::upper;
  double* const values = w.template array<double>(n).data;
  const Eigenpairs<N> pairs{values, find_exponent<N>(w, a, true), w.template array<N>(n, vectors)};
  const Lockstep::Scope scope(w);
  const Plain<double> t = w.template array<double>(n, 2);
  const Reflectors<N> q = hetrd(w, load_for_reduction<N>(w, a, sizes, pairs.exponent, is_reversed), t);
  const Plain<RealOf<N>> real = real_stand_in(w, pairs.z, n);
  solve_tridiagonal(w, t, values, request.first_value, real);
  transform_back(w, q, real, pairs.z);
  if (is_reversed) reverse_rows(w, sizes, pairs.z);
  return pairs;
}

template <class N, class W>
void store_pairs(W& w, const Request& request, const Eigenpairs<N>& pairs, const Operand& values,
                 const Operand& z) {
  store_values<RealOf<N>>(w, pairs.values, request.first_value, pairs.exponent, -scaled_exponent<ScalarOf<N>>,
                          values);
  normalize_phases(w, pairs.z);
  store(w, pairs.z, z, If::successful);
}

/// Both triangles of A, lifted if the standard problem might underflow. `exponent` is A's, and becomes that
/// by which it was divided.
template <class N, class W>
Plain<N> load_for_pencil(W& w, const Operand& a, int* exponent, int power_of_b, const int* exponent_of_b) {
  w.for_each_crew({}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    constexpr int margin = std::numeric_limits<RealOf<N>>::max_exponent / 2;
    *crew(exponent) = std::min(*crew(exponent) + power_of_b * *crew(exponent_of_b) + margin, 0);
  });
  const Plain<N> full = w.template array<N>(a.rows, a.rows);
  for_each_patch(w, a.rows, a.rows, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const View<N> own(a, crew.member);
    const Scaling scaling(-*crew(exponent));
    patch.fill(crew, crew(full),
               [&](int i, int j) { return own.has(i, j) ? scaling(entry_of(own, true, i, j)) : zero<N>(); });
  });
  return full;
}

/// A = L⁻¹ A L⁻ᴴ, or else Lᴴ A L. Above its diagonal, L gets zeros if products take it.
template <class N, class W>
void hegst(W& w, bool inverts, Plain<N> l, Plain<N> a) {
  const Lockstep::Scope scope(w);
  const Plain<N> half = w.template array<N>(a.rows, a.cols);
  if (inverts) {
    trsm(w, Uplo::lower, Diag::non_unit, l, a);
    embed(w, adjoint(a), half);
    trsm(w, Uplo::lower, Diag::non_unit, l, half);
    return embed(w, Factor<N>(half), a);
  }
  for_each_patch(w, l.rows, l.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Plain<N> own = crew(l);
    patch.fill(crew, own, [&](int i, int j) { return i >= j ? own(i, j) : zero<N>(); });
  });
  gemm(w, 1, a, l, 0, half);
  gemm(w, 1, adjoint(l), half, 0, a);
}

template <class N, class W>
void heevd(W& w, const Request& request, const Operand& a, const Operand& values, const Operand& z) {
  store_pairs(w, request, diagonalize<N>(w, request, as_lower(request.uplo, a), a, z.cols), values, z);
}

template <class N, class W>
void hegvd(W& w, const Request& request, const Operand& given_a, const Operand& given_b,
           const Operand& values, const Operand& z) {
  const Operand a = as_lower(request.uplo, given_a);
  const Operand b = as_lower(request.uplo, given_b);
  const bool inverts = request.pencil == 1;
  const int* const exponent_of_b = find_exponent<N>(w, b, true);
  const Plain<N> l = load<N>(w, b, Part::lower, 1, true);
  potrf(w, l);
  int* const shift = find_exponent<N>(w, a, true);
  const Plain<N> standard = load_for_pencil<N>(w, a, shift, inverts ? -1 : 1, exponent_of_b);
  hegst(w, inverts, l, standard);

  Eigenpairs<N> pairs = diagonalize<N>(w, request, w.operand_of(standard), a, z.cols);
  int* const exponent = pairs.exponent;
  w.for_each_crew({}, [=] TEGULA_STEP(CrewOf<W> & crew) { *crew(exponent) += *crew(shift); });
  if (request.pencil == 3) {
    gemm(w, 1, l, pairs.z, 0, standard.columns(0, z.cols));
    pairs.z = standard.columns(0, z.cols);
  } else {
    trsm(w, Uplo::upper, Diag::non_unit, adjoint(l), pairs.z);
  }
  check_finite(w, pairs.z);
  store_pairs(w, request, pairs, values, z);
  store(w, l, b, If::solved, Part::lower, exponent_of_b + 1);
}

}  // namespace tegula::kernels::stacks
