// The benchmark's check of eigensolvers and reductions, and their peers.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/routines.hpp"
#include "src/cli/bench/spectrum.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

constexpr Index order = 70;
constexpr EigenOptions subset{IndexRange{10, 25}};
constexpr Protocol checked{1, CheckMethod::exact};

struct Case {
  const char* routine;
  bool values_only = false;
  EigenOptions options = {};

  bool has_all_vectors() const { return !values_only && options.subset.index() == 0; }
  bool is_reduction() const { return std::string(routine).starts_with("hetrd"); }
  std::string name() const {
    return fmt::format("{}, values only {}, subset {}", routine, values_only, options.subset.index());
  }

  template <Scalar T>
  std::unique_ptr<Problem<T>> make(Index n = order, Memory memory = Memory::pageable) const {
    return find_routine<T>(routine).make({n, n, memory, values_only, options});
  }
};

constexpr std::array cases = {
    Case{"hetrd"},       Case{"hetrd_2stage"},         Case{"hetrd_2stage", true},  Case{"heevd"},
    Case{"heevd", true}, Case{"heevd", false, subset}, Case{"heevd", true, subset}, Case{"hegvd"},
    Case{"hegvd", true}, Case{"hegvd", false, subset}, Case{"hegvd", true, subset}};

/// Whether the check lets the problem's result stand. It may overwrite the result.
template <Scalar T>
bool passes(Problem<T>& problem, CheckMethod method) {
  if (!(problem.error(method) < ratio_limit)) return false;
  Measurement result;
  result.unproven = problem.unproven_values();
  confirm(problem, {1, method}, result);
  return result.failure.empty();
}

/// Solves, lets `spoil` change the result, and expects the check to notice.
template <Scalar T>
void expect_caught(const Case& test, const std::function<void(Outputs<T>)>& spoil) {
  SCOPED_TRACE(test.name());
  const auto problem = test.make<T>();
  for (const CheckMethod method : {CheckMethod::exact, CheckMethod::probe}) {
    problem->reset();
    ASSERT_TRUE(problem->run().ok());
    spoil(problem->outputs());
    EXPECT_FALSE(passes(*problem, method)) << "method " << static_cast<int>(method);
  }
}

/// Ours and the peer's must both pass, and agree.
template <Scalar T>
void expect_peer_to_agree(Peer<T>& peer, Memory memory) {
  for (const Case& test : cases) {
    SCOPED_TRACE(test.name());
    const auto problem = test.make<T>(order, memory);
    Measurement result = measure(*problem, checked);
    EXPECT_EQ(result.unproven.empty(), test.has_all_vectors());
    result.peer_seconds = measure_peer(*problem, peer, checked);
    confirm(*problem, checked, result);
    EXPECT_EQ(result.failure, "");
    EXPECT_GT(result.error.value_or(0), 0);
    // Only the Q of two stages has a form of its own.
    if (std::string(test.routine) != "hetrd_2stage") {
      EXPECT_TRUE(passes(*problem, CheckMethod::probe));
    }
  }
}

template <class T>
class EigenCheck : public ::testing::Test {};

using Precisions = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(EigenCheck, Precisions, );

TYPED_TEST(EigenCheck, PassesOursAndLapacks) {
  expect_peer_to_agree(*lapack_peer<TypeParam>(), Memory::pageable);
}

TYPED_TEST(EigenCheck, PassesTheCudaPeerFromTheHostAndTheDevice) {
  const Machine node = machine();
  if (node.cuda_devices().empty()) GTEST_SKIP() << "no GPU: " << node.why_no_gpu;
  gpu::use(node.devices.front().id);
  for (const Memory memory : {Memory::pageable, Memory::device})
    expect_peer_to_agree(*cuda_peer<TypeParam>(memory), memory);
  shutdown();
}

TYPED_TEST(EigenCheck, FailsOneWrongNumberOrNan) {
  using T = TypeParam;
  const auto slip = static_cast<Real<T>>(std::same_as<Real<T>, float> ? 0.05 : 1e-9);
  for (const Case& test : cases) {
    for (const Real<T> error : {slip, std::numeric_limits<Real<T>>::quiet_NaN()}) {
      expect_caught<T>(test, [&](Outputs<T> out) { out.reals[0].back() += error; });
      if (test.is_reduction()) expect_caught<T>(test, [&](Outputs<T> out) { out.reals[1][3] += error; });
      if (!test.values_only)
        expect_caught<T>(test, [&](Outputs<T> out) { out.matrices[0](order - 1, 1) += error; });
    }
  }
}

TEST(EigenCheckInDouble, FailsTruePairsThatAreOutOfOrderRepeatedOrNotNormalized) {
  for (const Case& test : cases) {
    if (test.is_reduction() || test.values_only) continue;
    const auto column = [](const Outputs<double>& out, Index j) { return &out.matrices[0](0, j); };
    expect_caught<double>(test, [&](Outputs<double> out) {
      std::swap(out.reals[0][4], out.reals[0][5]);
      std::swap_ranges(column(out, 4), column(out, 5), column(out, 5));
    });
    expect_caught<double>(test, [&](Outputs<double> out) {
      out.reals[0][5] = out.reals[0][4];
      std::copy_n(column(out, 4), order, column(out, 5));
    });
    expect_caught<double>(test, [&](Outputs<double> out) { std::fill_n(column(out, 4), order, 0.0); });
  }
}

TEST(EigenCheckInDouble, FailsTheWrongSubsetByThePeerOrWithout) {
  for (const char* routine : {"heevd", "hegvd"}) {
    const auto shifted = Case{routine, false, {IndexRange{11, 26}}}.make<double>();
    Measurement wrong = measure(*shifted, checked);
    ASSERT_EQ(wrong.failure, "");
    const auto problem = Case{routine, false, subset}.make<double>();
    Measurement alone = wrong;
    confirm(*problem, checked, alone);
    EXPECT_THAT(alone.failure, HasSubstr("the values' error"));
    wrong.peer_seconds = measure_peer(*problem, *lapack_peer<double>(), checked);
    confirm(*problem, checked, wrong);
    EXPECT_THAT(wrong.failure, HasSubstr("against the peer's values"));
  }
}

TEST(EigenCheckInDouble, FailsARoutineThatDidNothing) {
  for (const Case& test : cases) {
    const auto problem = test.make<double>();
    ASSERT_EQ(measure(*problem, checked).failure, "");
    problem->reset();
    EXPECT_FALSE(passes(*problem, CheckMethod::probe)) << test.name();
  }
}

TEST(Spectrum, IsSampledFromEndToEnd) {
  constexpr int n = 255;
  const std::vector<double> values = sample_eigenvalues(std::vector(n, 0.0), std::vector(n - 1, 1.0));
  ASSERT_EQ(values.size(), 128);
  for (int k = 0; k < 128; ++k)
    EXPECT_NEAR(values[k], -2 * std::cos((2 * k + 1) * std::numbers::pi / (n + 1)), 1e-14);
  EXPECT_THAT(sample_eigenvalues({3, 0, -1}, {0, 0}),
              ::testing::Pointwise(::testing::DoubleNear(1e-15), {-1, 0, 3}));
}

}  // namespace
}  // namespace tegula::cli
