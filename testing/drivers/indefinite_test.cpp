#include "tegula/indefinite.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "testing/support/lapacke.hpp"
#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Indefinite);

/// Which routines a trial calls.
struct Kind {
  explicit Kind(Trial& trial) : uplo(trial.uplo()), is_hermitian(trial.cycle({false, true})) {}

  Op op() const { return is_hermitian ? Op::adjoint : Op::transpose; }

  Uplo uplo;
  bool is_hermitian;
};

struct Factors {
  Dense a;
  std::vector<Index> pivots;
  Index info = 0;
};

Dense random_matrix(Trial& trial, Kind kind, Index n) {
  const Dense a = trial.matrix(n, n);
  return rounded(trial.precision(), a + applied(kind.op(), a));
}

/// Unblocked, since the blocked routine does not look for NaN.
Factors lapack_factors(Kind kind, const Dense& a) {
  std::vector<Complex> entries = with_spare_column<Complex>(a);
  std::vector<lapack_int> pivots(a.rows() + 1);
  Complex work = 0;
  const lapack_int info = (kind.is_hermitian ? LAPACKE_zhetrf_work : LAPACKE_zsytrf_work)(
      LAPACK_COL_MAJOR, kind.uplo == Uplo::lower ? 'L' : 'U', narrow(a.rows()), entries.data(), ld(a),
      pivots.data(), &work, 1);
  Dense factors = a;
  std::copy_n(entries.begin(), a.entries().size(), factors.entries().begin());
  return {only(part_of(kind.uplo), factors), {pivots.begin(), pivots.end() - 1}, info};
}

/// The matrix that has these factors, undoing the steps from the last to the first.
Dense product(Kind kind, const Factors& factors) {
  const Index n = factors.a.rows();
  const auto at = [&](Index i) { return kind.uplo == Uplo::lower ? i : n - 1 - i; };
  const auto stored = [&](Index i, Index j) { return factors.a(at(i), at(j)); };
  Dense l = Dense::identity(n);
  Dense d(n, n);
  for (Index k = 0, end = 0; k < n; k = end) {
    const Index pivot = factors.pivots[at(k)];
    end = k + (pivot < 0 ? 2 : 1);
    for (Index j = 0; j < k; ++j) std::swap(l(end - 1, j), l(at(std::abs(pivot) - 1), j));
    for (Index j = k; j < end; ++j) {
      for (Index i = j; i < n; ++i) (i < end ? d : l)(i, j) = stored(i, j);
    }
    if (pivot < 0) d(k, k + 1) = kind.is_hermitian ? std::conj(d(k + 1, k)) : d(k + 1, k);
  }
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  for (Index k = 0; k < n; ++k) {
    if (factors.pivots[at(k)] < 0) ++k;
    std::swap(rows[k], rows[at(std::abs(factors.pivots[at(k)]) - 1)]);
  }
  const Dense permuted = l * d * applied(kind.op(), l);
  Dense a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) a(at(rows[i]), at(rows[j])) = permuted(i, j);
  }
  return a;
}

/// With a B this is sysv, and B gets the solution.
Factors factor(Trial& trial, Kind kind, Dense a, Dense* b = nullptr) {
  if (kind.is_hermitian && !is_real(trial.precision())) {
    for (Index i = 0; i < a.rows(); ++i) a(i, i).imag(not_a_number);
  }
  PlacedMatrix stored = trial.operand(a, kind.uplo);
  Pivots pivots(a.rows(), trial.placement());
  Status status;
  if (b == nullptr) {
    const auto routine = [&](auto&... x) {
      return kind.is_hermitian ? hetrf(kind.uplo, x...) : sytrf(kind.uplo, x...);
    };
    status = trial.call(routine, stored, pivots).status;
  } else {
    PlacedMatrix solution = trial.operand(*b);
    const auto routine = [&](auto&... x) {
      return kind.is_hermitian ? hesv(kind.uplo, x...) : sysv(kind.uplo, x...);
    };
    status = trial.call(routine, stored, pivots, solution).status;
    EXPECT_TRUE(status.ok() || solution.unchanged()) << "B has changed although A is singular";
    *b = solution.read();
  }
  EXPECT_EQ(status.outcome(), status.info() == 0 ? Outcome::success : Outcome::singular);
  return {stored.read(), pivots.read(), status.info()};
}

void expect_factors(const Trial& trial, Kind kind, const Dense& a, const Factors& factors,
                    bool is_exact = false) {
  const Factors expected = lapack_factors(kind, a);
  EXPECT_EQ(factors.info, expected.info);
  // In single precision, rounding may decide between two close candidates.
  if (is_exact || !is_single(trial.precision())) {
    ASSERT_EQ(factors.pivots, expected.pivots);
  }
  const double scale = static_cast<double>(a.rows()) * norm_of(a);
  EXPECT_LT(difference_ratio(trial.precision(), product(kind, factors), a, scale), threshold);
}

void check_sytrf(Trial& trial) {
  const Kind kind(trial);
  const Dense a = random_matrix(trial, kind, trial.size().n);
  expect_factors(trial, kind, a, factor(trial, kind, a));
}

void check_sysv(Trial& trial) {
  const Kind kind(trial);
  const Dense a = random_matrix(trial, kind, trial.size().n);
  const Dense b = trial.matrix(a.rows(), trial.size().k);
  Dense x = b;
  expect_factors(trial, kind, a, factor(trial, kind, a, &x));
  EXPECT_LT(solve_ratio(trial.precision(), a, x, b), threshold);
}

/// Calls routine(uplo, factors, pivots, more...) on LAPACK's factors of A.
template <class Routine, class... More>
Result on_factors(Trial& trial, Kind kind, const Dense& a, const Routine& routine, More&... more) {
  const Factors factors = lapack_factors(kind, a);
  const PlacedMatrix stored = trial.operand(rounded(trial.precision(), factors.a), kind.uplo);
  const Pivots pivots(factors.pivots, trial.placement());
  return trial.call([&](auto&... x) { return routine(kind.uplo, x...); }, stored, pivots, more...);
}

void check_sytrs(Trial& trial) {
  const Kind kind(trial);
  const Dense a = random_matrix(trial, kind, trial.size().n);
  const Dense b = trial.matrix(a.rows(), trial.size().k);
  PlacedMatrix x = trial.operand(b);
  on_factors(
      trial, kind, a, [&](auto&... all) { kind.is_hermitian ? hetrs(all...) : sytrs(all...); }, x);
  EXPECT_LT(solve_ratio(trial.precision(), a, x.read(), b), threshold);
}

double estimate(Trial& trial, Kind kind, const Dense& a) {
  const auto norm = static_cast<float>(norm_of(a));
  return on_factors(trial, kind, a,
                    [&](auto&... x) { return kind.is_hermitian ? hecon(x..., norm) : sycon(x..., norm); })
      .value;
}

std::pair<Complex, double> log_determinant(Trial& trial, Kind kind, const Dense& a) {
  Scalars sign(trial.precision(), Dense(1, 1), trial.placement());
  const auto routine = [&](auto&... x) {
    return kind.is_hermitian ? hetrf_logdet(x...) : sytrf_logdet(x...);
  };
  const double logarithm = on_factors(trial, kind, a, routine, sign).value;
  return {sign.read(1)(0, 0), logarithm};
}

Inertia inertia(Trial& trial, Kind kind, const Dense& a) {
  Inertia found;
  on_factors(trial, kind, a, [&](auto&... x) { found = hetrf_inertia(x...); });
  return found;
}

TEST_P(Indefinite, SytrfAtEdgeSizes) { sweep(edge_sizes(), check_sytrf); }
TEST_P(Indefinite, SysvAtEdgeSizes) { sweep(edge_sizes(), check_sysv); }
TEST_P(Indefinite, SytrsAtEdgeSizes) { sweep(edge_sizes(), check_sytrs); }

TEST_P(Indefinite, BlocksOfOrderTwoCrossEveryBorder) {
  const std::vector<Size> sizes = repeated(4, {{13, 1}, {14, 2}, {23, 3}, {40, 5}});
  sweep(sizes, check_sysv);
  sweep(sizes, check_sytrs);
}

TEST_P(Indefinite, Large) {
  sweep(repeated(4, {{330, 150, 330, 160}, {390}}), check_sysv);
  sweep(repeated(4, {{300, {}, 300, 1}}), check_sytrs);
}

// The panels have their full width, and many thread blocks.
TEST_P(Indefinite, VeryLarge) {
  TEGULA_REQUIRE_GPU();
  sweep(repeated(4, {{2100}}), [](Trial& trial) {
    const Kind kind(trial);
    const Dense a = random_matrix(trial, kind, trial.size().n);
    const Dense b = trial.matrix(a.rows(), 2);
    Dense x = b;
    EXPECT_EQ(factor(trial, kind, a, &x).info, 0);
    EXPECT_LT(solve_ratio(trial.precision(), a, x, b), threshold);
  });
}

TEST_P(Indefinite, TakesTheFirstOfEqualCandidates) {
  sweep(repeated(4, {{12, 5}, {300}}), [](Trial& trial) {
    const Kind kind(trial);
    const Index n = trial.size().n;
    const Index first = kind.uplo == Uplo::lower ? 0 : n - 1;
    Dense a = Complex(1024) * Dense::identity(n);
    for (Index i = 0; i < n; ++i) a(i, first) = a(first, i) = i == first ? 0 : 1;
    const Factors factors = factor(trial, kind, a);
    EXPECT_EQ(factors.pivots[first], kind.uplo == Uplo::lower ? 2 : 1);
  });
}

TEST_P(Indefinite, SaddlePoint) {
  sweep(repeated(4, {{30, 7}}), [](Trial& trial) {
    const Kind kind(trial);
    const Index n = trial.size().n;
    Dense a = random_matrix(trial, kind, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) a(i, j) *= (i < n / 2) == (j < n / 2) ? 0 : 1;
    }
    expect_factors(trial, kind, a, factor(trial, kind, a));
    if (kind.is_hermitian) {
      EXPECT_EQ(inertia(trial, kind, a), (Inertia{n / 2, n / 2, 0}));
    }
  });
}

TEST_P(Indefinite, SingularMatrixGetsLapacksInfo) {
  sweep(repeated(4, {{1}, {9, 4}, {45}}), [](Trial& trial) {
    const Kind kind(trial);
    const Index n = trial.size().n;
    Dense a = random_matrix(trial, kind, n);
    const Index zero = trial.below(n);
    for (Index i = 0; i < n; ++i) a(i, zero) = a(zero, i) = 0;
    Dense b = trial.matrix(n, 2);
    const Factors factors = factor(trial, kind, a, &b);
    EXPECT_GT(factors.info, 0);
    expect_factors(trial, kind, a, factors);
    EXPECT_EQ(estimate(trial, kind, a), 0);
    EXPECT_EQ(log_determinant(trial, kind, a), std::pair(Complex(0), -infinity));
    if (kind.is_hermitian) {
      EXPECT_EQ(inertia(trial, kind, a).zero, 1);
    }
  });
}

// The reciprocal of 49 is not exact, and its product with 49 is not 1.
TEST_P(Indefinite, EqualRowsLeaveAnExactZero) {
  sweep(repeated(4, {{2}}), [](Trial& trial) {
    const Kind kind(trial);
    EXPECT_EQ(factor(trial, kind, Dense(2, 2, 49)).info, kind.uplo == Uplo::lower ? 2 : 1);
  });
}

TEST_P(Indefinite, NanOnTheDiagonalGetsLapacksInfo) {
  sweep(repeated(4, {{9, 4}, {150}}), [](Trial& trial) {
    const Kind kind(trial);
    const Index n = trial.size().n;
    Dense a = random_matrix(trial, kind, n) + Complex(4.0 * static_cast<double>(n)) * Dense::identity(n);
    const Index spoiled = trial.below(n);
    a(spoiled, spoiled) = not_a_number;
    EXPECT_EQ(factor(trial, kind, a).info, spoiled + 1);
  });
}

TEST_P(Indefinite, NanAndInfinityLeaveLegalPivots) {
  sweep(repeated(8, {{9, 4}, {150}}), [](Trial& trial) {
    const Kind kind(trial);
    const double junk = trial.cycle({not_a_number, infinity});
    const Index n = trial.size().n;
    Dense a = random_matrix(trial, kind, n);
    const Index row = trial.below(n);
    const Index col = trial.below(n);
    a(row, col) = a(col, row) = junk;
    const Factors factors = factor(trial, kind, a);
    const PlacedMatrix stored = trial.operand(Dense::identity(n), kind.uplo);
    const Pivots pivots(factors.pivots, trial.placement());
    EXPECT_NO_THROW(
        trial.call([&](auto&... x) { static_cast<void>(hetrf_inertia(kind.uplo, x...)); }, stored, pivots));
  });
}

TEST_P(Indefinite, ExtremeScalesKeepTheirDigits) {
  sweep(repeated(8, {{20, 7}}), [](Trial& trial) {
    const Kind kind(trial);
    const double scale = std::ldexp(1, trial.cycle({-1, 1}) * (is_single(trial.precision()) ? 95 : 960));
    const Dense a = random_matrix(trial, kind, trial.size().n);
    const Dense b = trial.matrix(a.rows(), 2);
    Dense x = Complex(scale) * b;
    EXPECT_EQ(factor(trial, kind, Complex(scale) * a, &x).info, 0);
    EXPECT_LT(solve_ratio(trial.precision(), a, x, b), threshold);
    const double expected =
        log_determinant(trial, kind, a).second + static_cast<double>(a.rows()) * std::log(scale);
    EXPECT_NEAR(log_determinant(trial, kind, Complex(scale) * a).second, expected,
                threshold * epsilon(trial.precision()) * std::abs(expected));
  });
}

TEST_P(Indefinite, ConditionInertiaAndDeterminant) {
  sweep(repeated(4, {{1}, {21, 4}, {70}}), [](Trial& trial) {
    const Kind kind(trial);
    const Index n = trial.size().n;
    const Dense a = random_matrix(trial, kind, n);
    const double condition = norm_of(a) * norm_of(lapack_inverse(a));
    const double ratio = estimate(trial, kind, a) * condition;
    EXPECT_GT(ratio, 0.99);
    EXPECT_LT(ratio, 10);

    const LuFactors lu = lapack_lu(a);
    Complex determinant = 1;
    for (Index i = 0; i < n; ++i) determinant *= lu.pivots[i] == i + 1 ? lu.lu(i, i) : -lu.lu(i, i);
    const auto [sign, logarithm] = log_determinant(trial, kind, a);
    EXPECT_LT(std::abs(sign * std::exp(logarithm) / determinant - 1.0),
              threshold * epsilon(trial.precision()) * condition);

    if (!kind.is_hermitian) return;
    const auto is_negative = [](Complex value) { return value.real() < 0; };
    const Index negative = std::ranges::count_if(lapack_eigenvalues(a).entries(), is_negative);
    EXPECT_EQ(inertia(trial, kind, a), (Inertia{n - negative, negative, 0}));
  });
}

TEST_P(Indefinite, EmptyMatrix) {
  sweep(repeated(4, {{0}}), [](Trial& trial) {
    const Kind kind(trial);
    EXPECT_EQ(estimate(trial, kind, {}), 1);
    EXPECT_EQ(log_determinant(trial, kind, {}), std::pair(Complex(1), 0.0));
    EXPECT_EQ(inertia(trial, kind, {}), Inertia{});
  });
}

const std::vector<std::vector<Index>> illegal_pivots = {
    {0, 2, 3}, {4, 2, 3}, {1, 1, 3}, {-2, 2, 3}, {1, 2, -3}, {-1, -1, 3}, {-3, -3, -3}, {INT64_MIN, 2, 3}};

TEST(IndefiniteArguments, AreRefusedBeforeAnythingChanges) {
  std::vector<double> entries(9, 1);
  std::vector<double> right(3, 5);
  const MatrixView<double> a(entries.data(), 3, 3);
  const MatrixView<double> b(right.data(), 3, 1);
  std::vector<Index> legal{1, 2, 3};
  for (const std::vector<Index>& pivots : illegal_pivots) {
    EXPECT_THROW(sytrs(Uplo::lower, a, pivots, b), InvalidArgument);
    EXPECT_THROW(sycon(Uplo::lower, a, pivots, 1), InvalidArgument);
    EXPECT_THROW(hetrf_inertia(Uplo::lower, a, pivots), InvalidArgument);
  }
  EXPECT_THROW(static_cast<void>(sytrf(Uplo{2}, a, legal)), InvalidArgument);
  EXPECT_THROW(static_cast<void>(sytrf(Uplo::lower, a.block(0, 0, 3, 2), legal)), InvalidArgument);
  EXPECT_THROW(static_cast<void>(sytrf(Uplo::lower, a, std::span(legal).first(2))), InvalidArgument);
  EXPECT_THROW(static_cast<void>(sysv(Uplo::lower, a, legal, b.block(0, 0, 2, 1))), InvalidArgument);
  EXPECT_THROW(static_cast<void>(sysv(Uplo::lower, a, legal, a)), InvalidArgument);
  EXPECT_EQ(entries, std::vector<double>(9, 1));
  EXPECT_EQ(right, std::vector<double>(3, 5));
}

TEST(IndefiniteArguments, IllegalPivotsOnAStreamShowInTheStatus) {
  TEGULA_REQUIRE_GPU();
  const Placement on_device{.memory = Memory::device};
  const PlacedMatrix a(Precision::d, Dense::identity(3), on_device);
  for (const std::vector<Index>& values : illegal_pivots) {
    const Pivots pivots(values, on_device);
    PlacedMatrix b(Precision::d, Dense(3, 1, 1), on_device);
    const OnStream scope(nullptr);
    sytrs(Uplo::lower, a.view<double>(), pivots.view(), b.view<double>());
    EXPECT_THROW(static_cast<void>(scope.status().get()), InvalidArgument);
  }
}

}  // namespace
}  // namespace tegula::test
