// The benchmark's check and its peers. Results come from the peers here, so the check is judged by itself.
#include <fmt/core.h>

#include <array>
#include <limits>
#include <string_view>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/routines.hpp"
#include "src/cli/check/least_squares.hpp"
#include "src/cli/check/reflectors.hpp"
#include "tegula/runtime.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

constexpr std::array methods = {CheckMethod::exact, CheckMethod::probe};

struct Case {
  const char* routine;
  Index m;
  Index n;
};

constexpr std::array cases = {
    Case{"trsm", 45, 45},  Case{"gemm", 45, 45},  Case{"gemm", 20, 51},  Case{"gemm", 51, 20},
    Case{"potrf", 45, 45}, Case{"getrf", 45, 45}, Case{"getrf", 20, 51}, Case{"getrf", 51, 20},
    Case{"posv", 45, 45},  Case{"gesv", 45, 45},  Case{"geqrf", 45, 45}, Case{"geqrf", 20, 51},
    Case{"geqrf", 51, 20}, Case{"gels", 45, 45},  Case{"gels", 20, 51},  Case{"gels", 51, 20},
    Case{"gesvd", 45, 45}, Case{"gesvd", 20, 51}, Case{"gesvd", 51, 20}};

template <Scalar T>
std::unique_ptr<Problem<T>> solved_by(Peer<T>& peer, const Case& test, Memory memory = Memory::pageable) {
  auto problem = find_routine<T>(test.routine).make({test.m, test.n, memory});
  const PeerCall call = problem->prepare(peer);
  // The second round starts from the restored input.
  for (int round = 0; round < 2; ++round) {
    problem->reset();
    EXPECT_EQ(call(), 0);
  }
  return problem;
}

/// Makes the first GPU current, or says why there is none.
std::string use_first_gpu() {
  const Machine node = machine();
  if (node.cuda_devices().empty()) return "no GPU: " + node.why_no_gpu;
  gpu::use(node.devices.front().id);
  return "";
}

template <Scalar T>
void expect_failure(Problem<T>& problem) {
  for (const CheckMethod method : methods) {
    const double error = problem.error(method);
    EXPECT_FALSE(error < ratio_limit) << "method " << static_cast<int>(method) << " gave " << error;
  }
}

/// Gram–Schmidt in extended precision, which leaves only the error of rounding each entry.
template <Scalar T>
void orthonormalize(MatrixView<T> q) {
  using Extended = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
  for (Index j = 0; j < q.cols(); ++j) {
    std::vector<Extended> column(q.rows());
    for (Index i = 0; i < q.rows(); ++i) column[i] = q(i, j);
    for (Index k = 0; k < j; ++k) {
      Extended share = 0;
      for (Index i = 0; i < q.rows(); ++i) share += Extended(conjugate(q(i, k))) * column[i];
      for (Index i = 0; i < q.rows(); ++i) column[i] -= share * Extended(q(i, k));
    }
    long double square = 0;
    for (const Extended& entry : column) square += std::norm(entry);
    for (Index i = 0; i < q.rows(); ++i) q(i, j) = static_cast<T>(column[i] / std::sqrt(square));
  }
}

/// LAPACK's result, but with orthonormal singular vectors. How far its own are from that depends on the
/// kernels that the BLAS picks for the processor, and can exceed a ratio of 3.
template <Scalar T>
std::unique_ptr<Problem<T>> right_result(const Case& test) {
  auto problem = solved_by(*lapack_peer<T>(), test);
  if (std::string_view(test.routine) == "gesvd") {
    const Outputs<T> out = problem->outputs();
    orthonormalize(out.matrices[0]);
    orthonormalize(out.matrices[1].transposed());
  }
  return problem;
}

template <class T>
class Check : public ::testing::Test {
 protected:
  template <class Body>
  void for_each_result(const Body& body) {
    for (const Case& test : cases) {
      SCOPED_TRACE(fmt::format("{} {} x {}", test.routine, test.m, test.n));
      body(*right_result<T>(test), std::string(test.routine));
    }
  }
};

using Precisions = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Check, Precisions, );

TYPED_TEST(Check, PassesRightResultsAndBothMethodsAgree) {
  this->for_each_result([](Problem<TypeParam>& problem, const std::string&) {
    const double exact = problem.error(CheckMethod::exact);
    const double probed = problem.error(CheckMethod::probe);
    EXPECT_GT(exact, 0);
    EXPECT_LT(exact, 3);
    EXPECT_LE(probed, exact * (1 + 1e-9));
    EXPECT_GT(probed, exact / 4);
  });
}

TYPED_TEST(Check, MeasuresASingularVectorOfKnownLength) {
  using T = TypeParam;
  constexpr double ratio = 200;
  for (const bool left : {true, false}) {
    const auto problem = right_result<T>({"gesvd", 51, 20});
    const Outputs<T> out = problem->outputs();
    const MatrixView<T> side = left ? out.matrices[0] : out.matrices[1].transposed();
    const auto length =
        static_cast<Real<T>>(std::sqrt(1 + ratio * static_cast<double>(side.rows()) * roundoff<T>));
    for (Index i = 0; i < side.rows(); ++i) side(i, side.cols() - 1) *= length;
    out.reals[0].back() /= length;
    for (const CheckMethod method : methods) EXPECT_NEAR(problem->error(method), ratio, 2) << left;
  }
}

TYPED_TEST(Check, FailsOneCorruptedEntryOrNan) {
  using T = TypeParam;
  const auto slip = static_cast<Real<T>>(std::same_as<Real<T>, float> ? 0.1 : 1e-9);
  this->for_each_result([&](Problem<T>& problem, const std::string& routine) {
    const std::vector<MatrixView<T>> matrices = problem.outputs().matrices;
    for (const MatrixView<T>& a : matrices) {
      if (a.cols() == 0) continue;
      for (const Index i : {Index{0}, a.rows() / 2, a.rows() - 1}) {
        for (const Index j : {Index{0}, a.cols() / 3, a.cols() - 1}) {
          if (routine.starts_with("po") && i < j) continue;  // The upper triangle is no part of the result.
          SCOPED_TRACE(fmt::format("entry ({}, {}) of {} columns", i, j, a.cols()));
          const T right = a(i, j);
          for (const T wrong : {right + slip, T(std::numeric_limits<Real<T>>::quiet_NaN()),
                                T(std::numeric_limits<Real<T>>::infinity())}) {
            a(i, j) = wrong;
            expect_failure(problem);
          }
          a(i, j) = right;
        }
      }
    }
  });
}

TYPED_TEST(Check, FailsOneCorruptedPivot) {
  this->for_each_result([](Problem<TypeParam>& problem, const std::string&) {
    const auto outputs = problem.outputs();
    if (outputs.pivots.empty()) return;
    const Index m = outputs.matrices[0].rows();
    for (const std::size_t i : {std::size_t{0}, outputs.pivots.size() / 2, outputs.pivots.size() - 1}) {
      const Index right = outputs.pivots[i];
      for (const Index wrong : {right == m ? m - 1 : m, Index{0}, m + 1}) {
        outputs.pivots[i] = wrong;
        expect_failure(problem);
      }
      outputs.pivots[i] = right;
    }
  });
}

TYPED_TEST(Check, FailsARoutineThatDidNothing) {
  this->for_each_result([](Problem<TypeParam>& problem, const std::string&) {
    problem.reset();
    expect_failure(problem);
  });
}

TEST(CheckInDouble, FailsExactFactorsWithoutPartialPivoting) {
  const auto problem = find_routine<double>("getrf").make({40, 1, Memory::pageable});
  problem->reset();
  const auto outputs = problem->outputs();
  const MatrixView<double> a = outputs.matrices[0];
  for (Index i = 1; i < a.rows(); ++i) a(i, 0) /= a(0, 0);
  outputs.pivots[0] = 1;
  expect_failure(*problem);
}

TEST(CheckInDouble, ProbesFindOneWrongEntryOfALargeResult) {
  for (const char* routine : {"gemm", "potrf", "getrf", "geqrf"}) {
    const auto problem = solved_by(*lapack_peer<double>(), {routine, 900, 900});
    EXPECT_LT(problem->error(CheckMethod::probe), 3) << routine;
    problem->outputs().matrices[0](611, 302) += 1e-7;
    EXPECT_GT(problem->error(CheckMethod::probe), ratio_limit) << routine;
  }
}

TEST(CheckInDouble, FailsASolutionThatIsNotTheLeast) {
  constexpr Index m = 20;
  const auto problem = solved_by(*lapack_peer<double>(), {"gels", m, 51});
  // A matrix's entries do not depend on its size, so this solves the same system by its first columns alone.
  const auto square = solved_by(*lapack_peer<double>(), {"gesv", m, m});
  const MatrixView<double> basic = square->outputs().matrices[1];
  const MatrixView<double> x = problem->outputs().matrices[0];
  for (Index i = 0; i < x.rows(); ++i) x(i, 0) += 1e-9 * ((i < m ? basic(i, 0) : 0) - x(i, 0));

  RandomMatrix<double> a({m, 51, Structure::general, 1}, {});
  const Generator<double> b(m, 1, Structure::general, 2);
  const Vectors<double> product = multiply(a.original(), {{x.data(), x.data() + x.rows()}});
  for (Index i = 0; i < m; ++i) ASSERT_NEAR(product[0][i], b(i, 0), 1e-14);
  expect_failure(*problem);
}

// In OpenBLAS 0.3.21 these calls read up to a column past A.
TEST(LapackPeer, StaysWithinTheArraysOfAComplexProblem) {
  for (const Case& test : {Case{"gels", 600, 601}, Case{"gesvd", 600, 599}})
    EXPECT_LT(solved_by(*lapack_peer<Complex>(), test)->error(CheckMethod::probe), 3) << test.routine;
}

TEST(CheckInSingle, FailsAWrongLeastSquaresSolutionOfALargeProblem) {
  const auto problem = solved_by(*lapack_peer<float>(), {"gels", 100000, 20});
  EXPECT_LT(problem->error(CheckMethod::probe), 3);
  problem->outputs().matrices[0](7, 0) += 0.002F;
  expect_failure(*problem);
}

TEST(CheckInDouble, FailsTrueSingularTripletsThatAreOutOfOrderNegatedOrNotNormalized) {
  using Spoil = std::function<void(std::span<double>, MatrixView<double>, MatrixView<double>)>;
  const auto rescale = [](MatrixView<double> side, double& value, double factor) {
    for (Index i = 0; i < side.rows(); ++i) side(i, side.cols() - 1) *= factor;
    value /= factor;
  };
  // Each leaves the product U diag(s) Vᴴ as it was.
  const std::vector<Spoil> spoils = {[](auto s, auto u, auto v) {
                                       std::swap(s[4], s[5]);
                                       for (const MatrixView<double>& side : {u, v}) {
                                         for (Index i = 0; i < side.rows(); ++i)
                                           std::swap(side(i, 4), side(i, 5));
                                       }
                                     },
                                     [&](auto s, auto u, auto /*v*/) { rescale(u, s.back(), -1); },
                                     [&](auto s, auto u, auto /*v*/) { rescale(u, s.back(), 1 + 1e-9); },
                                     [&](auto s, auto /*u*/, auto v) { rescale(v, s.back(), 1 + 1e-9); }};
  for (const Spoil& spoil : spoils) {
    const auto problem = solved_by(*lapack_peer<double>(), {"gesvd", 51, 20});
    const Outputs<double> out = problem->outputs();
    spoil(out.reals[0], out.matrices[0], out.matrices[1].transposed());
    expect_failure(*problem);
  }
}

/// A peer's decomposition passes, and its values alone are those that we find with all the vectors.
template <Scalar T>
void expect_singular_values_to_agree(Peer<T>& peer, Memory memory) {
  for (const Case& test : {Case{"gesvd", 51, 20}, Case{"gesvd", 20, 51}}) {
    EXPECT_LT(solved_by(peer, test, memory)->error(CheckMethod::exact), ratio_limit) << test.m;
    const auto problem = find_routine<T>("gesvd").make({test.m, test.n, memory, true});
    const Protocol protocol{1, CheckMethod::exact};
    measure_peer(*problem, peer, protocol);
    Measurement result;
    result.unproven = problem->unproven_values();
    ASSERT_EQ(result.unproven.size(), 20);
    confirm(*problem, protocol, result);
    EXPECT_EQ(result.failure, "") << test.m;
  }
}

TYPED_TEST(Check, PassesTheSingularValuesOfEveryPeerRoutine) {
  for (const SvdRoutine routine : {SvdRoutine::gesdd, SvdRoutine::gesvd})
    expect_singular_values_to_agree(*lapack_peer<TypeParam>(routine), Memory::pageable);
  if (use_first_gpu().empty()) {
    for (const SvdRoutine routine : {SvdRoutine::gesvd, SvdRoutine::gesvdp}) {
      for (const Memory memory : {Memory::pageable, Memory::device})
        expect_singular_values_to_agree(*cuda_peer<TypeParam>(memory, routine), memory);
    }
  }
  shutdown();
}

TYPED_TEST(Check, FailsOneWrongSingularValueByThePeerOrWithout) {
  using T = TypeParam;
  const Protocol protocol{0, CheckMethod::exact};
  for (const bool by_peer : {false, true}) {
    const auto problem = find_routine<T>("gesvd").make({20, 51, Memory::pageable, true});
    ASSERT_EQ(measure(*problem, protocol).failure, "");
    problem->outputs().reals[0][0] += static_cast<Real<T>>(std::same_as<Real<T>, float> ? 1e-3 : 1e-11);
    Measurement result;
    result.unproven = problem->unproven_values();
    if (by_peer) result.peer_seconds = measure_peer(*problem, *lapack_peer<T>(), {.repeat = 1, .check = {}});
    confirm(*problem, protocol, result);
    EXPECT_THAT(result.failure, HasSubstr(by_peer ? "against the peer's values" : "the values' error"));
  }
  shutdown();
}

TEST(Generator, MakesMatricesThatAreNotTrivial) {
  constexpr Index n = 300;
  const auto problem = solved_by(*lapack_peer<double>(), {"getrf", n, n});
  Index exchanges = 0;
  for (Index i = 0; i < n; ++i) exchanges += problem->outputs().pivots[i] != i + 1 ? 1 : 0;
  EXPECT_GT(exchanges, n * 9 / 10);

  const Generator<Complex> a(n, n, Structure::positive_definite, 1);
  double off_diagonal = 0;
  for (Index i = 0; i < n; ++i) {
    EXPECT_EQ(a(i, 7), std::conj(a(7, i)));
    if (i != 7) off_diagonal += std::abs(a(i, 7));
  }
  EXPECT_GT(off_diagonal, 3 * a(7, 7).real());
}

/// Products and norms must not depend on how a matrix is cut into blocks, nor on where it lies.
void expect_blocks_change_nothing(Memory memory) {
  for (const Index rows : {23, 41}) {
    const Generator<Complex> entries(rows, 31, Structure::general, 9);
    RandomMatrix<Complex> whole(entries, {});
    RandomMatrix<Complex> cut(entries, {memory}, std::nullopt, 4 * rows * Index{sizeof(Complex)});
    cut.reset();
    for (const Region region : {Region::all, Region::lower, Region::unit_lower, Region::upper}) {
      const auto x = probes<Complex>(41);
      EXPECT_EQ(multiply(cut.current(), x, region), multiply(whole.original(), x, region));
      EXPECT_EQ(multiply_adjoint(cut.current(), x, region), multiply_adjoint(whole.original(), x, region));
      EXPECT_EQ(norm_of<Norm::one>(cut.current(), region), norm_of<Norm::one>(whole.original(), region));
    }
    const std::vector<Complex> tau(std::min<Index>(rows, 31), {0.05, 0.02});
    for (const Op op : {Op::none, Op::adjoint}) {
      EXPECT_EQ(multiply_by_q<Complex>(op, cut.current(), tau, probes<Complex>(rows)),
                multiply_by_q<Complex>(op, whole.original(), tau, probes<Complex>(rows)));
      EXPECT_EQ(solve_lower(op, cut.current(), probes<Complex>(23)[0]),
                solve_lower(op, whole.original(), probes<Complex>(23)[0]));
    }
    EXPECT_EQ(row_lengths(cut.current()), row_lengths(whole.original()));
  }
}

TEST(RandomMatrix, IsReadInBlocksOnTheHost) { expect_blocks_change_nothing(Memory::pageable); }

TEST(RandomMatrix, IsReadInBlocksOnTheDevice) {
  if (const std::string why = use_first_gpu(); !why.empty()) GTEST_SKIP() << why;
  expect_blocks_change_nothing(Memory::device);
  shutdown();
}

TYPED_TEST(Check, PassesTheCudaPeerFromEveryMemory) {
  if (const std::string why = use_first_gpu(); !why.empty()) GTEST_SKIP() << why;
  for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
    const auto peer = cuda_peer<TypeParam>(memory);
    for (const Case& test : cases) {
      SCOPED_TRACE(
          fmt::format("{} {} x {} in memory {}", test.routine, test.m, test.n, static_cast<int>(memory)));
      const auto problem = solved_by(*peer, test, memory);
      for (const CheckMethod method : methods) EXPECT_LT(problem->error(method), ratio_limit);
      problem->reset();
      expect_failure(*problem);
    }
  }
  shutdown();
}

}  // namespace
}  // namespace tegula::cli
