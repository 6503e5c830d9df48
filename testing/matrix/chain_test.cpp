// Calls on tile matrices that follow each other in one graph. Single calls are tested with the drivers.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/orthogonal.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Chain);

std::vector<Size> sizes() { return repeated(4, {{5}, {11, 4}, {70, 32}, {230, 100, 230, 120}}); }

/// Half of the trials give each matrix a tile size of its own.
class Stage {
 public:
  explicit Stage(Trial& trial) : trial_(trial), mixed_(trial.cycle({false, true})) {}

  Placement placement() {
    Placement placement = trial_.placement();
    const Index tile = trial_.size().tile.value_or(3);
    placement.tile = mixed_ ? std::optional(trial_.pick({tile, tile + 1, 2 * tile})) : std::nullopt;
    return placement;
  }
  PlacedMatrix operand(const Dense& values) { return {trial_.precision(), values, placement()}; }
  PlacedMatrix unset(Index rows, Index cols) { return operand(Dense(rows, cols, not_a_number)); }

 private:
  Trial& trial_;
  bool mixed_;
};

template <class... Tiles>
void wait_for(Tiles&... tiles) {
  (tiles.wait(), ...);
}

/// Forms A = G Gᴴ + n I, and solves A X = B by Cholesky and then A Y = X by LU, on the same matrices.
template <Scalar T>
void check_solves(Trial& trial) {
  Stage stage(trial);
  const Uplo uplo = trial.uplo();
  const Index n = trial.size().n;
  const auto shift = static_cast<Real<T>>(n);
  const Dense g_values = trial.matrix(n, n);
  const Dense b_values = trial.matrix(n, trial.size().k);
  const PlacedMatrix g_array = stage.operand(g_values);
  PlacedMatrix a_array = stage.unset(n, n);
  PlacedMatrix work_array = stage.unset(n, n);
  PlacedMatrix x_array = stage.unset(n, b_values.cols());
  PlacedMatrix y_array = stage.operand(b_values);
  Pivots pivot_array(n, stage.placement());
  auto g = g_array.tiles<T>();
  auto a = a_array.tiles<T>();
  auto work = work_array.tiles<T>();
  auto x = x_array.tiles<T>();
  auto y = y_array.tiles<T>();
  auto pivots = pivot_array.tiles();

  tegula::fill(0, shift, a);
  gemm(Op::none, Op::adjoint, 1, g, g, 1, a);
  tegula::copy(a, work);
  auto norm_before = norm(Norm::one, work);
  auto cholesky = potrf(uplo, work);
  potrs(uplo, work, y);
  tegula::copy(y, x);
  tegula::copy(a, work);
  auto lu = getrf(work, pivots);
  getrs(Op::adjoint, work, pivots, y);
  auto inversion = getri(work, pivots);
  wait_for(y, work, x, a, pivots, g);

  const Precision precision = trial.precision();
  const Dense formed = a_array.read();
  EXPECT_TRUE(cholesky.get().ok() && lu.get().ok() && inversion.get().ok());
  EXPECT_LT(difference_ratio(precision, formed, g_values * adjoint(g_values) + shift * Dense::identity(n),
                             norm_of(g_values) * norm_of(g_values, Norm::infinity) + shift),
            threshold);
  EXPECT_NEAR(norm_before.get() / norm_of(formed), 1, threshold * epsilon(precision));
  EXPECT_LT(solve_ratio(precision, formed, x_array.read(), b_values), threshold);
  EXPECT_LT(solve_ratio(precision, adjoint(formed), y_array.read(), x_array.read()), threshold);
  EXPECT_LT(inverse_ratio(precision, formed, work_array.read()), threshold);
  EXPECT_TRUE(g_array.unchanged());
}

/// Each step undoes the one before, so a task that runs out of turn leaves a trace.
template <Scalar T>
void check_round_trip(Trial& trial) {
  Stage stage(trial);
  const Uplo uplo = trial.uplo();
  const Op op = trial.pick({Op::none, Op::transpose, Op::adjoint});
  const Index n = trial.size().n;
  const Dense a_values = trial.positive_definite(n);
  const Dense b_values = trial.matrix(n, trial.size().k);
  PlacedMatrix a_array = stage.operand(a_values);
  PlacedMatrix b_array = stage.operand(b_values);
  PlacedMatrix c_array = stage.unset(n, b_values.cols());
  auto a = a_array.tiles<T>();
  auto b = b_array.tiles<T>();
  auto c = c_array.tiles<T>();

  hemm(Side::left, uplo, 1, a, b, 0, c);
  herk(uplo, Op::none, 2, b, 1, a);
  her2k(uplo, Op::none, -1, b, b, 1, a);
  auto solved = posv(uplo, a, c);
  trmm(Side::left, uplo, op, Diag::non_unit, 2, a, c);
  trsm(Side::left, uplo, op, Diag::non_unit, 0.5, a, c);
  auto inverted = potri(uplo, a);
  auto inverse_norm = hermitian_norm(Norm::one, uplo, a);
  EXPECT_TRUE(solved.get().ok() && inverted.get().ok());
  wait_for(c, b, a);

  const Dense inverse = mirrored(uplo, a_array.read());
  // Adding and removing 2 B Bᴴ perturbs A by its rounding errors, and the condition number amplifies them.
  const double growth =
      (norm_of(a_values) + 2 * norm_of(b_values) * norm_of(b_values, Norm::infinity)) * norm_of(inverse);
  const Precision precision = trial.precision();
  EXPECT_LT(difference_ratio(precision, c_array.read(), b_values, growth * norm_of(b_values)), threshold);
  EXPECT_LT(difference_ratio(precision, inverse * a_values, Dense::identity(n), growth), threshold);
  EXPECT_NEAR(inverse_norm.get() / norm_of(inverse), 1, threshold * epsilon(precision));
}

/// A failure is a result like any other: B stays, and the same matrices serve the calls that follow.
template <Scalar T>
void check_failures(Trial& trial) {
  Stage stage(trial);
  const Uplo uplo = trial.uplo();
  const Index n = trial.size().n;
  const Index bad = trial.below(n);
  const Dense good_values = trial.positive_definite(n);
  const Dense b_values = trial.matrix(n, trial.size().k);
  Dense bad_values = good_values;
  for (Index i = 0; i < n; ++i) bad_values(i, bad) = bad_values(bad, i) = 0;
  const PlacedMatrix good_array = stage.operand(good_values);
  const PlacedMatrix bad_array = stage.operand(bad_values);
  PlacedMatrix a_array = stage.unset(n, n);
  PlacedMatrix b_array = stage.operand(b_values);
  PlacedMatrix kept_array = stage.unset(n, b_values.cols());
  Pivots pivot_array(n, stage.placement());
  auto good = good_array.tiles<T>();
  auto singular = bad_array.tiles<T>();
  auto a = a_array.tiles<T>();
  auto b = b_array.tiles<T>();
  auto kept = kept_array.tiles<T>();
  auto pivots = pivot_array.tiles();

  tegula::copy(singular, a);
  auto first = posv(uplo, a, b);
  tegula::copy(singular, a);
  auto second = gesv(a, pivots, b);
  tegula::copy(b, kept);
  tegula::copy(good, a);
  auto third = posv(uplo, a, b);
  wait_for(b, kept);

  EXPECT_TRUE(third.get().ok());
  EXPECT_EQ(second.get().outcome(), Outcome::singular);
  EXPECT_EQ(second.get().info(), bad + 1);
  EXPECT_EQ(first.get().outcome(), Outcome::not_positive_definite);
  EXPECT_EQ(first.get().info(), bad + 1);
  EXPECT_EQ(norm_of(kept_array.read() - b_values), 0);
  EXPECT_LT(solve_ratio(trial.precision(), good_values, b_array.read(), b_values), threshold);
}

/// The estimates wait in the middle of a graph, which then goes on.
template <Scalar T>
void check_estimates(Trial& trial) {
  Stage stage(trial);
  const Uplo uplo = trial.uplo();
  const Index n = trial.size().n;
  const Dense a_values = trial.positive_definite(n);
  const Dense b_values = trial.matrix(n, trial.size().k);
  PlacedMatrix a_array = stage.operand(a_values);
  PlacedMatrix lu_array = stage.operand(a_values);
  PlacedMatrix b_array = stage.operand(b_values);
  Pivots pivot_array(n, stage.placement());
  auto a = a_array.tiles<T>();
  auto lu = lu_array.tiles<T>();
  auto b = b_array.tiles<T>();
  auto pivots = pivot_array.tiles();

  auto a_norm = hermitian_norm(Norm::one, uplo, a);
  auto cholesky = potrf(uplo, a);
  auto elimination = getrf(lu, pivots);
  const double exact = 1 / (norm_of(a_values) * norm_of(lapack_inverse(a_values)));
  for (const double estimate : {pocon(uplo, a, a_norm.get()), gecon(Norm::one, lu, a_norm.get())}) {
    EXPECT_GT(estimate, 0.9 * exact);
    EXPECT_LT(estimate, 10 * exact);
  }
  getrs(Op::none, lu, pivots, b);
  b.wait();
  EXPECT_TRUE(cholesky.get().ok() && elimination.get().ok());
  EXPECT_LT(solve_ratio(trial.precision(), a_values, b_array.read(), b_values), threshold);
}

/// Steps of a self-consistent field: the projector on the lowest vectors goes into the next matrix.
template <Scalar T>
void check_field(Trial& trial) {
  Stage stage(trial);
  const Stages stages = trial.cycle({Stages::one, Stages::two});
  const Uplo uplo = trial.pick({Uplo::lower, Uplo::upper});
  const Precision precision = trial.precision();
  const Index n = trial.size().n;
  const Index count = n / 2;
  const Dense a_values = trial.hermitian(n);
  const Dense b_values = trial.positive_definite(n);
  PlacedMatrix a_array = stage.operand(a_values);
  PlacedMatrix b_array = stage.operand(b_values);
  PlacedMatrix z_array = stage.unset(n, count);
  PlacedMatrix first_z_array = stage.unset(n, count);
  const PlacedMatrix nan_array = stage.unset(n, n);
  Reals w_array(precision, Dense(count, 1), stage.placement());
  Reals first_w_array(precision, Dense(count, 1), stage.placement());
  auto a = a_array.tiles<T>();
  auto b = b_array.tiles<T>();
  auto z = z_array.tiles<T>();
  auto first_z = first_z_array.tiles<T>();
  auto nan = nan_array.tiles<T>();
  auto w = w_array.tiles<T>();
  auto first_w = first_w_array.tiles<T>();

  const EigenOptions lowest = {IndexRange{0, count}, stages};
  auto cholesky = potrf(uplo, b);
  auto first = hegvd_factored(Pencil::ax_bx, uplo, a, b, w, z, lowest);
  herk(uplo, Op::none, 8, z, 1, a);
  auto failed = heevd(uplo, nan, w, z, lowest);
  tegula::copy(z, first_z);
  tegula::copy(w, first_w);
  auto second = hegvd_factored(Pencil::ax_bx, uplo, a, b, w, z, lowest);
  wait_for(z, w, a, first_z, first_w);

  EXPECT_TRUE(cholesky.get().ok());
  EXPECT_EQ(second.get().count(), count);
  EXPECT_EQ(failed.get().outcome(), Outcome::not_finite);
  EXPECT_EQ(first.get().count(), count);
  const Eigenpairs before = {first_w_array.read(count), first_z_array.read()};
  const Dense next = mirrored(uplo, a_array.read());
  EXPECT_LT(pencil_ratio(precision, Pencil::ax_bx, a_values, b_values, before), threshold);
  EXPECT_LT(difference_ratio(precision, next, a_values + 8 * (before.vectors * adjoint(before.vectors)),
                             norm_of(next)),
            threshold);
  EXPECT_LT(pencil_ratio(precision, Pencil::ax_bx, next, b_values, {w_array.read(count), z_array.read()}),
            threshold);
}

/// Takes A = Q R apart and puts it together again, to decompose it and to fit its own columns.
template <Scalar T>
void check_orthogonal(Trial& trial) {
  Stage stage(trial);
  const Precision precision = trial.precision();
  const Index m = trial.size().m;
  const Index n = trial.size().n;
  const Dense a_values = with_singular_values(trial, m, n, [](Index i) { return 1 + i % 2; });
  PlacedMatrix a_array = stage.operand(a_values);
  PlacedMatrix b_array = stage.operand(Dense(m, n));
  PlacedMatrix x_array = stage.unset(m, n);
  PlacedMatrix u_array = stage.unset(m, n);
  PlacedMatrix vh_array = stage.unset(n, n);
  Scalars tau_array(precision, Dense(n, 1), stage.placement());
  Reals s_array(precision, Dense(n, 1), stage.placement());
  auto a = a_array.tiles<T>();
  auto b = b_array.tiles<T>();
  auto x = x_array.tiles<T>();
  auto u = u_array.tiles<T>();
  auto vh = vh_array.tiles<T>();
  auto tau = tau_array.tiles<T>();
  auto s = s_array.tiles<T>();

  geqrf(a, tau);
  tegula::copy(a, b, Part::upper);
  unmqr(Side::left, Op::none, a, tau, b);
  ungqr(n, a, tau);
  auto decomposed = gesvd(b, s, u, vh);
  tegula::copy(b, x);
  auto fitted = gels(Op::none, b, x);
  wait_for(x, vh, u, s, a);

  EXPECT_TRUE(decomposed.get().ok() && fitted.get().ok());
  const Dense q = a_array.read();
  const double scale = static_cast<double>(m) * norm_of(a_values);
  EXPECT_LT(difference_ratio(precision, q * (adjoint(q) * a_values), a_values, scale), threshold);
  EXPECT_LT(difference_ratio(precision, x_array.read().block(0, 0, n, n), Dense::identity(n), scale),
            threshold);
  expect_svd(precision, a_values, {s_array.read(n), u_array.read(), vh_array.read()});
}

TEST_P(Chain, FactorsFitsAndDecomposes) {
  with_type(GetParam(), []<class T>(T) {
    sweep(repeated(2, {{5, {}, 7}, {70, 32, 90}}), check_orthogonal<T>);
  });
}

TEST_P(Chain, FeedsEigenvectorsIntoTheNextProblem) {
  with_type(GetParam(), []<class T>(T) { sweep(repeated(4, {{5}, {11, 4}, {100, 32}}), check_field<T>); });
}

TEST_P(Chain, FormsAndSolvesSystems) {
  with_type(GetParam(), []<class T>(T) { sweep(sizes(), check_solves<T>); });
}

TEST_P(Chain, KeepsTheOrderOfItsCalls) {
  with_type(GetParam(), []<class T>(T) { sweep(sizes(), check_round_trip<T>); });
}

TEST_P(Chain, GoesOnAfterAFailedFactorization) {
  with_type(GetParam(), []<class T>(T) { sweep(sizes(), check_failures<T>); });
}

TEST_P(Chain, GoesOnAfterAConditionEstimate) {
  with_type(GetParam(), []<class T>(T) { sweep(sizes(), check_estimates<T>); });
}

}  // namespace
}  // namespace tegula::test
