// Each C function must give the bits of its C++ routine, whose own tests show that they are right.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tegula.h>
#if __has_include(<starpu.h>)
#include <starpu.h>
#endif

#include <array>
#include <thread>
#include <vector>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;

constexpr Index n = 5;

/// The arguments of any routine. A and B are positive definite in both triangles, which differ.
template <Scalar T>
struct Arrays {
  Arrays() {
    Random random(Precision::z, 1);
    const auto next = [&]() -> T { return Number{random.number()}; };
    for (auto* matrix : {&a, &b, &c}) {
      for (T& entry : *matrix) entry = next();
    }
    for (Index i = 0; i < n; ++i) a[i * (n + 1)] = b[i * (n + 1)] = static_cast<Real<T>>(8 + i);
    for (T& entry : tau) entry = next();
  }

  bool operator==(const Arrays&) const = default;

  std::array<T, n * n> a{};
  std::array<T, n * n> b{};
  std::array<T, n * n> c{};
  std::array<T, n> tau{};
  std::array<Real<T>, n> d{};
  std::array<Real<T>, n> e{};
  std::array<Index, n> pivots{3, 2, 5, 4, 5};
  double result = 0;
};

template <Scalar T>
tegula_matrix for_c(const T* data, Index cols) {
  if constexpr (is_complex<T>) {
    return (DoubleScalar<T> ? tegula_zmatrix : tegula_cmatrix)(data, n, cols, n);
  } else if constexpr (DoubleScalar<T>) {
    return tegula_dmatrix(data, n, cols, n);
  } else {
    return tegula_smatrix(data, n, cols, n);
  }
}

/// The same arrays on both sides of the interface. B is row-major.
template <Scalar T>
struct Both {
  Both() { cb.layout = TEGULA_ROW_MAJOR; }

  /// Follows the C call, and the C++ call.
  void expect_same(const char* routine, tegula_status status, Status expected = {}) {
    EXPECT_EQ(status, TEGULA_SUCCESS) << routine << ": " << tegula_last_error();
    EXPECT_TRUE(expected.ok()) << routine;
    EXPECT_TRUE(in_c == x) << routine;
    EXPECT_FALSE(x == Arrays<T>()) << routine << " has done nothing";
    in_c = x = {};
  }

  Arrays<T> in_c;
  Arrays<T> x;
  tegula_matrix ca = for_c(in_c.a.data(), n);
  tegula_matrix cb = for_c(in_c.b.data(), n);
  tegula_matrix cc = for_c(in_c.c.data(), n);
  tegula_matrix ctau = for_c(in_c.tau.data(), 1);
  tegula_matrix cd = for_c(in_c.d.data(), 1);
  tegula_matrix ce = for_c(in_c.e.data(), 1);
  MatrixView<T> a{x.a.data(), n, n};
  MatrixView<T> b{x.b.data(), n, n, Layout::row_major};
  MatrixView<T> c{x.c.data(), n, n};
};

template <Scalar T>
void compare_systems() {
  Both<T> both;
  auto& [in_c, x, ca, cb, cc, ctau, cd, ce, a, b, c] = both;
  both.expect_same("potrf", tegula_potrf(TEGULA_UPPER, ca), potrf(Uplo::upper, a));
  potrs(Uplo::lower, a, b);
  both.expect_same("potrs", tegula_potrs(TEGULA_LOWER, ca, cb));
  both.expect_same("posv", tegula_posv(TEGULA_UPPER, ca, cb), posv(Uplo::upper, a, b));
  both.expect_same("potri", tegula_potri(TEGULA_LOWER, ca), potri(Uplo::lower, a));
  x.result = pocon(Uplo::upper, a, 3);
  both.expect_same("pocon", tegula_pocon(TEGULA_UPPER, ca, 3, &in_c.result));
  both.expect_same("getrf", tegula_getrf(cc, in_c.pivots.data()), getrf(c, x.pivots));
  getrs(Op::adjoint, a, x.pivots, b);
  both.expect_same("getrs", tegula_getrs(TEGULA_ADJOINT, ca, in_c.pivots.data(), cb));
  both.expect_same("gesv", tegula_gesv(cc, in_c.pivots.data(), cb), gesv(c, x.pivots, b));
  both.expect_same("getri", tegula_getri(ca, in_c.pivots.data()), getri(a, x.pivots));
  x.result = gecon(Norm::infinity, a, 3);
  both.expect_same("gecon", tegula_gecon(TEGULA_NORM_INFINITY, ca, 3, &in_c.result));
  if constexpr (DoubleScalar<T>) {
    tegula_refinement how{};
    const MixedStatus status = gesv_mixed(a, x.pivots, b, c);
    both.expect_same("gesv_mixed", tegula_gesv_mixed(ca, in_c.pivots.data(), cb, cc, &how), status);
    EXPECT_EQ(how.method, TEGULA_REFINEMENT);
    EXPECT_EQ(how.iterations, status.iterations());
    both.expect_same("posv_mixed", tegula_posv_mixed(TEGULA_UPPER, ca, cb, cc, nullptr),
                     posv_mixed(Uplo::upper, a, b, c));
  }
}

template <Scalar T>
void compare_qr_and_svd() {
  Both<T> both;
  auto& [in_c, x, ca, cb, cc, ctau, cd, ce, a, b, c] = both;
  const tegula_matrix c_tall = for_c(in_c.a.data(), 3);
  const MatrixView<T> tall = a.block(0, 0, n, 3);
  geqrf(tall, x.tau);
  both.expect_same("geqrf", tegula_geqrf(c_tall, ctau));
  unmqr(Side::right, Op::adjoint, tall, x.tau, b);
  both.expect_same("unmqr", tegula_unmqr(TEGULA_RIGHT, TEGULA_ADJOINT, c_tall, ctau, cb));
  ungqr(2, tall, x.tau);
  both.expect_same("ungqr", tegula_ungqr(2, c_tall, ctau));
  both.expect_same("gels", tegula_gels(TEGULA_ADJOINT, c_tall, cb, nullptr), gels(Op::adjoint, tall, b));

  both.expect_same("singular values", tegula_gesvd(c_tall, cd, nullptr, nullptr), gesvd(tall, x.d));
  both.expect_same("all vectors", tegula_gesvd(ca, cd, &cb, &cc), gesvd(a, x.d, b, c));
  const tegula_matrix thin = for_c(in_c.c.data(), 3);
  both.expect_same("thin U alone", tegula_gesvd(c_tall, cd, &thin, nullptr),
                   gesvd(tall, x.d, c.block(0, 0, n, 3), MatrixView<T>()));
  both.expect_same("V alone", tegula_gesvd(ca, cd, nullptr, &cb), gesvd(a, x.d, MatrixView<T>(), b));
}

template <Scalar T>
void compare_eigensolvers() {
  Both<T> both;
  auto& [in_c, x, ca, cb, cc, ctau, cd, ce, a, b, c] = both;
  Index count = -1;
  const tegula_eigen_options by_index{TEGULA_BY_INDEX, 2, 1, 4, 0, 0};
  const tegula_eigen_options by_value{TEGULA_BY_VALUE, 0, 0, 0, 0.05, 0.1};
  both.expect_same("heevd", tegula_heevd(TEGULA_UPPER, ca, cd, &cc, &by_index, &count),
                   heevd(Uplo::upper, a, x.d, c, {IndexRange{1, 4}, Stages::two}));
  EXPECT_EQ(count, 3);
  both.expect_same("heevd in place", tegula_heevd(TEGULA_LOWER, ca, cd, &ca, nullptr, nullptr),
                   heevd(Uplo::lower, a, x.d, a));
  both.expect_same("hegvd", tegula_hegvd(TEGULA_BAX, TEGULA_LOWER, ca, cb, cd, nullptr, nullptr, &count),
                   hegvd(Pencil::bax, Uplo::lower, a, b, x.d));
  EXPECT_EQ(count, n);
  both.expect_same("hegvd_factored",
                   tegula_hegvd_factored(TEGULA_AX_BX, TEGULA_UPPER, ca, cb, cd, &cc, &by_value, nullptr),
                   hegvd_factored(Pencil::ax_bx, Uplo::upper, a, b, x.d, c, {ValueRange{0.05, 0.1}}));
  hegst(Pencil::abx, Uplo::upper, a, b);
  both.expect_same("hegst", tegula_hegst(TEGULA_ABX, TEGULA_UPPER, ca, cb));

  both.expect_same("hetrd", tegula_hetrd(TEGULA_UPPER, ca, cd, ce, ctau),
                   hetrd(Uplo::upper, a, x.d, x.e, x.tau));
  unmtr(Side::right, Uplo::lower, Op::adjoint, a, x.tau, c);
  both.expect_same("unmtr", tegula_unmtr(TEGULA_RIGHT, TEGULA_LOWER, TEGULA_ADJOINT, ca, ctau, cc));
  ungtr(Uplo::upper, a, x.tau);
  both.expect_same("ungtr", tegula_ungtr(TEGULA_UPPER, ca, ctau));
  both.expect_same("hetrd_2stage, T alone", tegula_hetrd_2stage(TEGULA_UPPER, ca, cd, ce, nullptr, nullptr),
                   hetrd_2stage(Uplo::upper, a, x.d, x.e));
  EXPECT_EQ(tegula_hetrd_2stage(TEGULA_LOWER, ca, cd, ce, &cc, &ctau), TEGULA_SUCCESS);
  const Status reduced = hetrd_2stage(Uplo::lower, a, x.d, x.e, c, x.tau);
  unmtr_2stage(Side::right, Op::adjoint, c, x.tau, b);
  both.expect_same("unmtr_2stage", tegula_unmtr_2stage(TEGULA_RIGHT, TEGULA_ADJOINT, cc, ctau, cb), reduced);
}

template <Scalar T>
void compare_blas() {
  Both<T> both;
  auto& [in_c, x, ca, cb, cc, ctau, cd, ce, a, b, c] = both;
  const T alpha = Number{{2, -1}};
  const T beta = Number{{-3, 0.5}};
  gemm(Op::transpose, Op::adjoint, alpha, a, b, beta, c);
  both.expect_same("gemm", tegula_gemm(TEGULA_TRANSPOSE, TEGULA_ADJOINT, &alpha, ca, cb, &beta, cc));
  hemm(Side::right, Uplo::lower, alpha, a, b, beta, c);
  both.expect_same("hemm", tegula_hemm(TEGULA_RIGHT, TEGULA_LOWER, &alpha, ca, cb, &beta, cc));
  herk(Uplo::upper, Op::adjoint, 2, a, 3, c);
  both.expect_same("herk", tegula_herk(TEGULA_UPPER, TEGULA_ADJOINT, 2, ca, 3, cc));
  her2k(Uplo::lower, Op::none, alpha, a, b, 3, c);
  both.expect_same("her2k", tegula_her2k(TEGULA_LOWER, TEGULA_NONE, &alpha, ca, cb, 3, cc));
  trsm(Side::left, Uplo::upper, Op::transpose, Diag::unit, alpha, a, b);
  both.expect_same("trsm",
                   tegula_trsm(TEGULA_LEFT, TEGULA_UPPER, TEGULA_TRANSPOSE, TEGULA_UNIT, &alpha, ca, cb));
  trmm(Side::right, Uplo::lower, Op::none, Diag::non_unit, alpha, a, b);
  both.expect_same("trmm",
                   tegula_trmm(TEGULA_RIGHT, TEGULA_LOWER, TEGULA_NONE, TEGULA_NON_UNIT, &alpha, ca, cb));
  tegula::copy(a, b, Part::upper);
  both.expect_same("copy", tegula_copy(ca, cb, TEGULA_UPPER));
  tegula::fill(alpha, beta, a, Part::all);
  both.expect_same("fill", tegula_fill(&alpha, &beta, ca, TEGULA_ALL));
  x.result = norm(Norm::frobenius, b, Part::lower);
  both.expect_same("norm", tegula_norm(TEGULA_NORM_FROBENIUS, cb, TEGULA_LOWER, &in_c.result));
  x.result = hermitian_norm(Norm::one, Uplo::upper, c);
  both.expect_same("hermitian_norm", tegula_hermitian_norm(TEGULA_NORM_ONE, TEGULA_UPPER, cc, &in_c.result));
  if constexpr (DoubleScalar<T>) {
    std::array<Single<T>, n * n> single{};
    EXPECT_EQ(tegula_lag2s(ca, for_c(single.data(), n)), TEGULA_SUCCESS);
    lag2d(MatrixView(single.data(), n, n), c);
    EXPECT_EQ(single[1], static_cast<Single<T>>(x.a[1]));
    both.expect_same("lag2d", tegula_lag2d(for_c(single.data(), n), cc));
  }
}

class CInterface : public ::testing::Test {
 protected:
  void SetUp() override { configure({.deterministic = true}); }
  void TearDown() override { configure({}); }
};

TEST_F(CInterface, EveryRoutineGivesTheBitsOfItsOriginal) {
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    SCOPED_TRACE(precision);
    with_type(precision, []<class T>(T) {
      compare_systems<T>();
      compare_qr_and_svd<T>();
      compare_eigensolvers<T>();
      compare_blas<T>();
    });
  }
}

TEST_F(CInterface, AnOutcomeHasItsCodeItsInfoAndItsText) {
  Both<double> both;
  both.in_c.b[2 * (n + 1)] = -1;
  EXPECT_EQ(tegula_hegvd(TEGULA_AX_BX, TEGULA_LOWER, both.ca, both.cb, both.cd, nullptr, nullptr, nullptr),
            TEGULA_B_NOT_POSITIVE_DEFINITE);
  std::jthread([&] { EXPECT_EQ(tegula_potrf(TEGULA_LOWER, both.ca), TEGULA_SUCCESS); }).join();
  EXPECT_EQ(tegula_last_info(), n + 3);
  EXPECT_THAT(tegula_last_error(), HasSubstr("minor of order 3"));
  EXPECT_EQ(tegula_potri(TEGULA_LOWER, both.ca), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_last_info(), 0);
  EXPECT_STREQ(tegula_last_error(), "");
}

TEST_F(CInterface, TheToleranceDecidesTheRank) {
  const auto solve = [](double last, const double* tolerance) {
    std::array<double, 6> a{1, 0, 0, 1, last, 0};
    std::array<double, 3> b{1, 0, 0};
    return tegula_gels(TEGULA_NONE, tegula_dmatrix(a.data(), 3, 2, 3), tegula_dmatrix(b.data(), 3, 1, 3),
                       tolerance);
  };
  constexpr double exact = 0;
  constexpr double coarse = 1e-3;
  EXPECT_EQ(solve(1e-20, &exact), TEGULA_SUCCESS);
  EXPECT_EQ(solve(1e-20, nullptr), TEGULA_RANK_DEFICIENT);
  EXPECT_EQ(solve(1e-6, nullptr), TEGULA_SUCCESS);
  EXPECT_EQ(solve(1e-6, &coarse), TEGULA_RANK_DEFICIENT);
  EXPECT_EQ(tegula_last_info(), 2);
  EXPECT_THAT(tegula_last_error(), HasSubstr("rank deficient"));
}

void expect_refused(tegula_status status, const char* text) {
  EXPECT_EQ(status, TEGULA_INVALID_ARGUMENT) << text;
  EXPECT_THAT(tegula_last_error(), HasSubstr(text));
}

TEST_F(CInterface, MisuseIsNamedAndChangesNothing) {
  Both<Complex> both;
  auto& [in_c, x, ca, cb, cc, ctau, cd, ce, a, b, c] = both;
  const Both<float> single;
  expect_refused(tegula_potrf(TEGULA_ALL, ca), "potrf: argument 'uplo' has the illegal value 131");
  expect_refused(tegula_potrf(TEGULA_LOWER, tegula_matrix{}), "'a' has the illegal type 0");
  expect_refused(tegula_potrf(TEGULA_LOWER, tegula_zmatrix(nullptr, n, n, n)), "'a' is a null pointer");
  expect_refused(tegula_getrf(tegula_zmatrix(ca.data, -1, n, n), in_c.pivots.data()),
                 "'a' has the negative size");
  expect_refused(tegula_getrf(ca, nullptr), "'pivots' is a null pointer");
  expect_refused(tegula_posv(TEGULA_LOWER, ca, single.cb),
                 "'b' has the type TEGULA_FLOAT, but must have TEGULA_COMPLEX_DOUBLE");
  expect_refused(tegula_posv_mixed(TEGULA_LOWER, single.ca, single.cb, single.cc, nullptr),
                 "'a' must be in double precision");
  expect_refused(tegula_lag2s(single.ca, single.cb), "'a' has the type TEGULA_FLOAT");
  expect_refused(tegula_heevd(TEGULA_LOWER, ca, ctau, nullptr, nullptr, nullptr),
                 "'w' has the type TEGULA_COMPLEX_DOUBLE");
  expect_refused(
      tegula_heevd(TEGULA_LOWER, ca, tegula_dmatrix(in_c.d.data(), 1, n, 1), nullptr, nullptr, nullptr),
      "'w' must be one column");
  const tegula_eigen_options options{1, 0, 0, 0, 0, 0};
  expect_refused(tegula_heevd(TEGULA_LOWER, ca, cd, nullptr, &options, nullptr), "'subset'");
  expect_refused(tegula_geqrf(ca, cd), "'tau' has the type TEGULA_DOUBLE");
  expect_refused(tegula_unmqr(TEGULA_NONE, TEGULA_LEFT, ca, ctau, cc), "has the illegal value");
  expect_refused(tegula_ungqr(n + 1, ca, ctau), "'k'");
  constexpr double negative = -1;
  expect_refused(tegula_gels(TEGULA_NONE, ca, cb, &negative), "tolerance");
  expect_refused(tegula_gesvd(ca, cd, &cb, &single.cc), "'vh' has the type TEGULA_FLOAT");
  expect_refused(tegula_gesvd(ca, cd, &ca, nullptr), "overlap");
  expect_refused(tegula_hegst(0, TEGULA_LOWER, ca, cb), "'pencil'");
  expect_refused(tegula_hetrd_2stage(TEGULA_LOWER, ca, cd, ce, &cc, nullptr), "'tau' is a null pointer");
  expect_refused(tegula_fill(nullptr, ca.data, cc, TEGULA_ALL), "'off_diagonal' is a null pointer");
  expect_refused(tegula_norm(TEGULA_NORM_MAX, ca, TEGULA_ALL, nullptr), "'norm' is a null pointer");
  EXPECT_TRUE(in_c == x);
}

tegula_matrix strided(double* data, Index rows, Index cols, Index down, Index across) {
  return {data,          rows,           cols,    0,
          TEGULA_DOUBLE, TEGULA_STRIDED, nullptr, {{8 * down, 8 * across}, nullptr, 0, 0}};
}

TEST_F(CInterface, AnyStridesReachTheirEntriesAndNoOthers) {
  const std::array<double, 6> entries{1, 2, 3, 4, 5, 6};
  for (const auto& [down, across] : {std::pair{1, 2}, {1, 5}, {4, 1}, {2, 7}, {-1, 2}, {1, -3}, {-9, -2}}) {
    SCOPED_TRACE(testing::Message() << down << ", " << across);
    std::array<double, 40> array{};
    std::array<double, 40> expected{};
    for (int k = 0; k < 6; ++k) expected.at(20 + k % 2 * down + k / 2 * across) = entries[k];
    const tegula_matrix a = strided(&array[20], 2, 3, down, across);
    EXPECT_EQ(tegula_copy(tegula_dmatrix(entries.data(), 2, 3, 2), a, TEGULA_ALL), TEGULA_SUCCESS);
    EXPECT_EQ(array, expected);
    double largest_row = 0;
    EXPECT_EQ(tegula_norm(TEGULA_NORM_INFINITY, a, TEGULA_ALL, &largest_row), TEGULA_SUCCESS);
    EXPECT_EQ(largest_row, 12);
  }
  expect_refused(tegula_potrf(TEGULA_LOWER, strided(nullptr, 2, 2, 2, 8)), "'a' is a null pointer");
  double one = 1;
  expect_refused(tegula_potrf(TEGULA_LOWER, strided(&one, 2, -2, 2, 8)), "'a' has the negative size");
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, strided(&one, INT64_MAX, INT64_MAX, 0, 0)), TEGULA_OUT_OF_MEMORY);
}

TEST_F(CInterface, StridedVectorsMayReplaceTheirMatrix) {
  std::array<double, 8> array{5, -1, 0, -1, 0, -1, 3, -1};
  std::array<double, 3> w{};
  const tegula_matrix a = strided(array.data(), 2, 2, 2, 4);
  EXPECT_EQ(tegula_heevd(TEGULA_LOWER, a, strided(w.data(), 2, 1, 2, 0), &a, nullptr, nullptr),
            TEGULA_SUCCESS);
  EXPECT_THAT(w, testing::ElementsAre(3, 0, 5));
  EXPECT_THAT(array, testing::ElementsAre(0, -1, 1, -1, 1, -1, 0, -1));
}

TEST_F(CInterface, OneVectorMayReplaceTheFirstColumnWhateverTheStrides) {
  const tegula_eigen_options lowest{TEGULA_BY_INDEX, 0, 0, 1, 0, 0};
  for (const auto& [down, across] : {std::pair{1, 2}, {1, 5}, {4, 1}, {2, 7}, {-1, 2}}) {
    SCOPED_TRACE(testing::Message() << down << ", " << across);
    std::array<double, 20> array{};
    array[1] = 5;
    array.at(1 + down + across) = 3;
    std::array<double, 20> expected = array;
    expected[1] = 0;
    expected.at(1 + down) = 1;
    double w = 0;
    const tegula_matrix z = strided(&array[1], 2, 1, down, across);
    EXPECT_EQ(tegula_heevd(TEGULA_LOWER, strided(&array[1], 2, 2, down, across), tegula_dmatrix(&w, 1, 1, 1),
                           &z, &lowest, nullptr),
              TEGULA_SUCCESS);
    EXPECT_THAT(array, testing::Pointwise(testing::DoubleNear(1e-15), expected));
  }
}

TEST_F(CInterface, StridedOutputsThatOverlapAreNoSuccess) {
  std::array<double, 8> array{4, 0, 0, 0, 0, 0, 4, 0};
  const tegula_matrix a = strided(array.data(), 2, 2, 2, 4);
  EXPECT_EQ(tegula_posv(TEGULA_LOWER, a, a), TEGULA_RUNTIME_ERROR);
  EXPECT_THAT(tegula_last_error(), testing::HasSubstr("overlap"));
}

TEST_F(CInterface, AnArrayWithGapsOnAGpuIsRefused) {
  if (gpus().empty()) GTEST_SKIP() << "there is no GPU";
  Matrix<double> a(4, 4, Memory::device);
  expect_refused(tegula_potrf(TEGULA_LOWER, strided(a.data(), 2, 2, 2, 8)), "'a' is on a GPU");
}

TEST_F(CInterface, BlocksOfColumnsAreDealtOutInTurn) {
  const std::array<double, 10> entries{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  std::array<double, 9> first{};
  std::array<double, 6> second{};
  const std::array<void*, 2> parts{first.data(), second.data()};
  const tegula_matrix a = tegula_block_cyclic_matrix(TEGULA_DOUBLE, parts.data(), 2, 2, 5, 2, 3);
  EXPECT_EQ(tegula_copy(tegula_dmatrix(entries.data(), 2, 5, 2), a, TEGULA_ALL), TEGULA_SUCCESS);
  EXPECT_THAT(first, testing::ElementsAre(1, 2, 0, 3, 4, 0, 9, 10, 0));
  EXPECT_THAT(second, testing::ElementsAre(5, 6, 0, 7, 8, 0));
  EXPECT_EQ(tegula_columns_of_part(5, 2, 2, 0), 3);
  EXPECT_EQ(tegula_columns_of_part(5, 2, 2, 1), 2);
  EXPECT_EQ(tegula_columns_of_part(5, 2, 4, 3), 0);
}

TEST_F(CInterface, SolvesWithABlockCyclicMatrixInEachKindOfMemory) {
  const std::vector<int>& devices = gpus();
  for (const Memory memory : memory_kinds()) {
    Both<Complex> both;
    std::array<void*, 4> parts{};  // the last has no columns
    for (int i = 0; i < 4; ++i) {
      tegula_matrix part{};
      const int device = memory == Memory::device ? devices[i % devices.size()] : -1;
      ASSERT_EQ(tegula_allocate(TEGULA_COMPLEX_DOUBLE, n, tegula_columns_of_part(n, 2, 4, i),
                                TEGULA_PAGEABLE + static_cast<int>(memory), device, &part),
                TEGULA_SUCCESS);
      parts[i] = part.data;
    }
    const tegula_matrix a = tegula_block_cyclic_matrix(TEGULA_COMPLEX_DOUBLE, parts.data(), 4, n, n, 2, n);
    EXPECT_EQ(tegula_copy(both.ca, a, TEGULA_ALL), TEGULA_SUCCESS) << tegula_last_error();
    EXPECT_EQ(tegula_gesv(a, both.in_c.pivots.data(), both.cb), TEGULA_SUCCESS) << tegula_last_error();
    EXPECT_TRUE(gesv(both.a, both.x.pivots, both.b).ok());
    for (Index i = 0; i < n * n; ++i) EXPECT_LT(std::abs(both.in_c.b[i] - both.x.b[i]), 1e-13);
    for (void* part : parts) EXPECT_EQ(tegula_free(part), TEGULA_SUCCESS);
  }
}

TEST_F(CInterface, AnIllegalBlockCyclicMatrixIsRefused) {
  Both<double> both;
  const std::array<void*, 3> parts{both.in_c.b.data(), both.in_c.c.data(), nullptr};
  const auto factor = [](void* const* list, Index count, Index width, Index ld) {
    return tegula_potrf(TEGULA_LOWER,
                        tegula_block_cyclic_matrix(TEGULA_DOUBLE, list, count, n, n, width, ld));
  };
  expect_refused(factor(nullptr, 2, 2, n), "'a' is block-cyclic, and its list of parts is a null pointer");
  expect_refused(factor(parts.data(), 0, 2, n), "'a' is block-cyclic with 0 parts");
  expect_refused(factor(parts.data(), -1, 2, n), "'a' is block-cyclic with -1 parts");
  expect_refused(factor(parts.data(), 3, 2, n), "null");
  expect_refused(factor(parts.data(), 2, 0, n), "has blocks of 0 columns");
  expect_refused(factor(parts.data(), 2, 2, n - 1), "leading dimension");
  const tegula_matrix w = tegula_block_cyclic_matrix(TEGULA_DOUBLE, parts.data(), 1, n, 1, 1, n);
  expect_refused(tegula_heevd(TEGULA_LOWER, both.ca, w, nullptr, nullptr, nullptr),
                 "'w' is a vector, which cannot be block-cyclic");
  EXPECT_TRUE(both.in_c == both.x);

  EXPECT_EQ(tegula_columns_of_part(-1, 2, 2, 0), -1);
  EXPECT_EQ(tegula_columns_of_part(5, 0, 2, 0), -1);
  EXPECT_EQ(tegula_columns_of_part(5, INT64_MAX, 2, 0), -1);
  EXPECT_EQ(tegula_columns_of_part(5, 2, 0, 0), -1);
  EXPECT_EQ(tegula_columns_of_part(5, 2, 2, -1), -1);
  EXPECT_EQ(tegula_columns_of_part(5, 2, 2, 2), -1);
}

TEST_F(CInterface, AllocatesEachKindOfMemory) {
  const Complex entry(3, 4);
  for (const Memory memory : memory_kinds()) {
    for (const Index rows : {0, 7}) {
      tegula_matrix a{};
      double largest = -1;
      ASSERT_EQ(
          tegula_allocate(TEGULA_COMPLEX_DOUBLE, rows, 3, TEGULA_PAGEABLE + static_cast<int>(memory), -1, &a),
          TEGULA_SUCCESS);
      EXPECT_EQ(tegula_fill(&entry, &entry, a, TEGULA_ALL), TEGULA_SUCCESS);
      EXPECT_EQ(tegula_norm(TEGULA_NORM_ONE, a, TEGULA_ALL, &largest), TEGULA_SUCCESS);
      EXPECT_EQ(largest, 5 * rows);
      EXPECT_EQ(tegula_free(a.data), TEGULA_SUCCESS);
      if (rows > 0) expect_refused(tegula_free(a.data), "freed already");
    }
  }
  tegula_matrix a{};
  EXPECT_EQ(tegula_allocate(TEGULA_FLOAT, INT64_MAX, 2, TEGULA_PAGEABLE, -1, &a), TEGULA_OUT_OF_MEMORY);
  if (!gpus().empty()) return;
  EXPECT_EQ(tegula_allocate(TEGULA_FLOAT, 1, 1, TEGULA_DEVICE, -1, &a), TEGULA_DEVICE_ERROR);
}

TEST_F(CInterface, ConfiguresAndReportsTheRuntime) {
  tegula_options chosen = tegula_default_options();
  chosen.tile = 2;
  chosen.cpus = 1;
  chosen.gpus = 0;
  chosen.scheduler = "eager";
  ASSERT_EQ(tegula_configure(&chosen), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_start(), TEGULA_SUCCESS);
  EXPECT_EQ(machine().scheduler, "eager");
  tegula_options now{};
  EXPECT_EQ(tegula_get_options(&now), TEGULA_SUCCESS);
  EXPECT_EQ(now.tile, 2);
  EXPECT_STREQ(now.scheduler, "eager");
  EXPECT_EQ(now.trace, nullptr);
  tegula_machine node{};
  EXPECT_EQ(tegula_get_machine(&node), TEGULA_SUCCESS);
  EXPECT_EQ(node.cpus, 1);
  EXPECT_EQ(node.gpus, 0);
  EXPECT_STREQ(node.scheduler, "eager");
  EXPECT_EQ(node.why_no_gpu, machine().why_no_gpu);
  EXPECT_EQ(node.profile, machine().profile);
  EXPECT_EQ(node.why_no_profile, machine().why_no_profile);

  EXPECT_EQ(tegula_reset_statistics(), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, Both<double>().ca), TEGULA_SUCCESS);
  tegula_statistics totals{};
  EXPECT_EQ(tegula_get_statistics(&totals), TEGULA_SUCCESS);
  EXPECT_EQ(totals.cpu_tasks, 10);
  EXPECT_EQ(totals.gpu_tasks, 0);
  EXPECT_EQ(tegula_release_memory(), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_shutdown(), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_version(), version());

  chosen.tile = 0;
  expect_refused(tegula_configure(&chosen), "'tile'");
  expect_refused(tegula_configure(nullptr), "'options' is a null pointer");
  expect_refused(tegula_register_scheduler(nullptr), "'policy' is a null pointer");
}

TEST_F(CInterface, EachSwitchReachesItsOwnOption) {
  const auto check = [](int tegula_options::*in_c, std::optional<bool> Options::*in_cpp) {
    for (const int value : {0, 1}) {
      tegula_options chosen = tegula_default_options();
      chosen.*in_c = value;
      ASSERT_EQ(tegula_configure(&chosen), TEGULA_SUCCESS);
      EXPECT_EQ(options().*in_cpp, value == 1);
      tegula_options now{};
      EXPECT_EQ(tegula_get_options(&now), TEGULA_SUCCESS);
      EXPECT_EQ(now.*in_c, value);
    }
  };
  check(&tegula_options::placement, &Options::placement);
  check(&tegula_options::priorities, &Options::priorities);
  check(&tegula_options::shortcuts, &Options::shortcuts);
  check(&tegula_options::history_models, &Options::history_models);
}

TEST_F(CInterface, ChoosesTheStreamsAndTheProfile) {
  tegula_options chosen = tegula_default_options();
  chosen.streams = 2;
  chosen.profile = "none";
  ASSERT_EQ(tegula_configure(&chosen), TEGULA_SUCCESS);
  tegula_options now{};
  EXPECT_EQ(tegula_get_options(&now), TEGULA_SUCCESS);
  EXPECT_EQ(now.streams, 2);
  EXPECT_STREQ(now.profile, "none");
  tegula_machine node{};
  EXPECT_EQ(tegula_get_machine(&node), TEGULA_SUCCESS);
  EXPECT_STREQ(node.profile, "");
  for (int i = 0; i < node.gpus; ++i) EXPECT_EQ(node.streams[i], 2);

  chosen.streams = 0;
  expect_refused(tegula_configure(&chosen), "'streams'");
}

TEST_F(CInterface, ChoosesTheBackEnd) {
  tegula_options chosen = tegula_default_options();
  chosen.backend = "opencl";
  chosen.cpus = 1;
  chosen.gpus = 0;
  ASSERT_EQ(tegula_configure(&chosen), TEGULA_SUCCESS);
  tegula_options now{};
  EXPECT_EQ(tegula_get_options(&now), TEGULA_SUCCESS);
  EXPECT_STREQ(now.backend, "opencl");
  tegula_machine node{};
  EXPECT_EQ(tegula_get_machine(&node), TEGULA_SUCCESS);
  EXPECT_STREQ(node.backend, "");

  chosen.backend = "vulkan";
  expect_refused(tegula_configure(&chosen), "'backend'");
}

TEST_F(CInterface, CountsTheBytesThatCrossToAGpu) {
  if (gpus().empty()) GTEST_SKIP() << "there is no GPU";
  configure({.tile = 2, .cpus = 0});
  Both<double> both;
  reset_statistics();
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, both.ca), TEGULA_SUCCESS);
  tegula_statistics totals{};
  EXPECT_EQ(tegula_get_statistics(&totals), TEGULA_SUCCESS);
  EXPECT_GT(totals.bytes_to_gpus, 0);
  EXPECT_EQ(totals.bytes_to_gpus, statistics().bytes_to_gpus);
  EXPECT_EQ(totals.bytes_from_gpus, statistics().bytes_from_gpus);
  EXPECT_EQ(totals.bytes_between_gpus, statistics().bytes_between_gpus);
}

TEST_F(CInterface, RunsUnderARegisteredPolicy) {
#if __has_include(<starpu.h>)
  static starpu_sched_policy policy = **starpu_sched_get_predefined_policies();
  static starpu_sched_policy namesake = policy;
  policy.policy_name = namesake.policy_name = "from_c";
  ASSERT_EQ(tegula_register_scheduler(&policy), TEGULA_SUCCESS) << tegula_last_error();
  expect_refused(tegula_register_scheduler(&namesake), "from_c");
  tegula_options chosen = tegula_default_options();
  chosen.tile = 2;
  chosen.scheduler = "from_c";
  ASSERT_EQ(tegula_configure(&chosen), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, Both<double>().ca), TEGULA_SUCCESS) << tegula_last_error();
  EXPECT_EQ(machine().scheduler, "from_c");
#else
  GTEST_SKIP() << "this program is built without StarPU's headers";
#endif
}

}  // namespace
}  // namespace tegula::test
