// `tegula solve` and `tegula eig` on the public matrices in $TEGULA_SHARED_DIR/matrices.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <tuple>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

std::string shared_file(const std::string& name) {
  const char* shared = std::getenv("TEGULA_SHARED_DIR");  // NOLINT(concurrency-mt-unsafe)
  return fmt::format("{}/matrices/{}", shared != nullptr ? shared : "", name);
}

/// The number that follows a label in a report.
double reported(const Finished& run, const std::string& label) {
  return std::stod(run.out.substr(run.out.find(label) + label.size()));
}

struct Known {
  std::string name;
  std::string method;
  int info = 0;
  double condition = 0;  ///< in the 1-norm
};

std::vector<Known> known_matrices() {
  return {{"1138_bus", "Cholesky", 0, 1.2e7},
          {"Ragusa16", "LU", 1},
          {"bcsstk13", "Cholesky", 0, 4.6e10},
          {"bcsstm13", "LU", 4},
          {"bnz30_a", "LU", 0, 78},
          {"bnz30_b", "Cholesky", 0, 35},
          {"dwt_992", "LU", 497},
          {"elsi_h", "LU", 0, 1.3e5},
          {"elsi_s", "Cholesky", 0, 7.4e4},
          {"lund_a", "Cholesky", 0, 5.4e6},
          {"lund_b", "Cholesky", 0, 6.0e4},
          {"mhd1280b", "Cholesky", 0, 6.0e12},
          {"olm1000", "LU", 0, 3.1e6},
          {"plskz362", "LU", 0, 1.9e6},
          {"west0479", "LU", 0, 1.4e12},
          {"young1c", "LU", 0, 1.0e3}};
}

/// ‖A 1 − A x‖₁ / (‖A‖₁ ‖x‖₁ ε), as in LAPACK's get02. The command's own figure is this over n.
double scaled_residual(const Rows& a, const Rows& x) {
  std::vector<double> column_sums(a.size());
  double residual = 0;
  double x_norm = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    Complex sum = 0;
    for (std::size_t j = 0; j < a.size(); ++j) {
      if (a[i][j] == 0.0) continue;
      sum += a[i][j] * (1.0 - x.at(j).at(0));
      column_sums[j] += std::abs(a[i][j]);
    }
    residual += std::abs(sum);
    x_norm += std::abs(x.at(i).at(0));
  }
  return residual / (*std::max_element(column_sums.begin(), column_sums.end()) * x_norm * 0x1p-53);
}

/// The parameters are a place in known_matrices(), and whether to force small tiles.
class PublicMatrix : public ScratchTest,
                     public ::testing::WithParamInterface<std::tuple<std::size_t, bool>> {};

TEST_P(PublicMatrix, IsSolvedOrReportedSingular) {
  const Known known = known_matrices()[std::get<0>(GetParam())];
  const std::string file = shared_file(known.name + ".mtx");
  if (!std::filesystem::exists(file))
    GTEST_SKIP() << known.name << ".mtx is not in $TEGULA_SHARED_DIR/matrices";
  const Rows a = read_rows(file);

  std::vector<std::string> arguments = {"solve", file, "-o", path("x.mtx")};
  if (std::get<1>(GetParam())) arguments.insert(arguments.end(), {"--tile", a.size() < 100 ? "7" : "100"});
  const Finished run = tegula(arguments);
  EXPECT_THAT(run.out, ::testing::ContainsRegex("method +" + known.method));
  if (known.name == "dwt_992" && run.err.find("(info = 497)") == std::string::npos) {
    // Its pivot 497 is zero by cancellation, not by structure. Another order of operations may leave a
    // rounding error there, which gives a later zero pivot or the warning.
    EXPECT_THAT(run.err, HasSubstr(run.status == 0 ? "singular to working precision" : "singular"));
    EXPECT_THAT(run.status, ::testing::AnyOf(0, 1));
    return;
  }
  if (known.info != 0) {
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, AllOf(HasSubstr("singular"), HasSubstr(fmt::format("(info = {})", known.info))));
    EXPECT_FALSE(std::filesystem::exists(path("x.mtx")));
    return;
  }
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err, "");
  EXPECT_LT(scaled_residual(a, read_rows(path("x.mtx"))), 30);

  // The estimate is a lower bound, and the known values have two digits.
  const double estimate = reported(run, "condition estimate");
  EXPECT_LT(estimate, known.condition * 1.1);
  EXPECT_GT(estimate, known.condition / 10);
}

TEST_P(PublicMatrix, IsSolvedInMixedPrecision) {
  const Known known = known_matrices()[std::get<0>(GetParam())];
  const std::string file = shared_file(known.name + ".mtx");
  if (!std::filesystem::exists(file))
    GTEST_SKIP() << known.name << ".mtx is not in $TEGULA_SHARED_DIR/matrices";
  if (known.info != 0) GTEST_SKIP() << "it is singular";
  const Rows a = read_rows(file);
  std::vector<std::string> arguments = {"solve", file, "--mixed", "-o", path("x.mtx")};
  if (std::get<1>(GetParam())) arguments.insert(arguments.end(), {"--tile", a.size() < 100 ? "7" : "100"});
  const Finished run = tegula(arguments);
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(scaled_residual(a, read_rows(path("x.mtx"))), 30);
}

INSTANTIATE_TEST_SUITE_P(Solve, PublicMatrix,
                         ::testing::Combine(::testing::Range(std::size_t{0}, known_matrices().size()),
                                            ::testing::Bool()),
                         [](const auto& test) {
                           return known_matrices()[std::get<0>(test.param)].name +
                                  (std::get<1>(test.param) ? "_small_tiles" : "_default");
                         });

struct KnownSpectrum {
  std::string name;  ///< of its file in expected/
  std::string a = name;
  std::string b = {};
  double b_condition = 1;
};

std::vector<KnownSpectrum> known_spectra() {
  return {{"1138_bus"},
          {"bcsstk13"},
          {"bcsstm13"},
          {"bnz30_a"},
          {"bnz30_b"},
          {"dwt_992"},
          {"elsi_h"},
          {"elsi_s"},
          {"lund_a"},
          {"lund_b"},
          {"mhd1280b"},
          {"bnz30", "bnz30_a", "bnz30_b", 35},
          {"elsi", "elsi_h", "elsi_s", 7.4e4},
          {"lund", "lund_a", "lund_b", 6.0e4}};
}

class PublicEigenproblem : public ScratchTest {
 protected:
  void SetUp() override {
    ScratchTest::SetUp();
    if (!std::filesystem::exists(shared_file("expected")))
      GTEST_SKIP() << "$TEGULA_SHARED_DIR/matrices/expected is absent";
  }

  /// Writes the eigenvalues to w.npy.
  Finished eig(const std::string& a, const std::string& b, std::vector<std::string> flags = {}) const {
    if (!b.empty()) flags.insert(flags.begin(), shared_file(b + ".mtx"));
    flags.insert(flags.begin(), {"eig", "-o", path("w.npy"), shared_file(a + ".mtx")});
    return tegula(flags);
  }
};

/// The parameter is a place in known_spectra().
class PublicSpectrum : public PublicEigenproblem, public ::testing::WithParamInterface<std::size_t> {};

TEST_P(PublicSpectrum, IsFound) {
  const KnownSpectrum known = known_spectra()[GetParam()];
  std::ifstream file(shared_file("expected/" + known.name + ".eig"));
  const std::vector<double> expected(std::istream_iterator<double>(file), {});
  const std::size_t n = expected.size();
  ASSERT_GT(n, 0);
  const double limit = 30 * static_cast<double>(n) * 0x1p-53;
  const double tolerance =
      limit * std::sqrt(known.b_condition) * std::max(-expected.front(), expected.back());

  const std::string tile = "--tile=" + std::to_string(n / 3 + 1);
  std::vector<std::vector<std::string>> ways = {
      {"--stages=2"}, {"--stages=2", tile}, {"--stages=1"}, {"--stages=1", tile}};
  // CPU cores take seconds for a large matrix, and longest in one stage, so there the matrices share the
  // ways.
  if (n > 200 && !has_gpu()) ways = {ways[GetParam() % (n > 1000 ? 2 : 4)]};
  for (std::vector<std::string> flags : ways) {
    SCOPED_TRACE(::testing::PrintToString(flags));
    flags.insert(flags.end(), {"--vectors", path("v.npy")});
    const Finished run = eig(known.a, known.b, flags);
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    EXPECT_LT(reported(run, "residual"), limit);
    EXPECT_LT(reported(run, "orthogonality"), limit * known.b_condition);
    const Rows w = read_rows(path("w.npy"));
    ASSERT_EQ(w.size(), n);
    for (std::size_t i = 0; i < n; ++i)
      ASSERT_NEAR(w[i][0].real(), expected[i], tolerance) << "number " << i + 1;
  }
}

INSTANTIATE_TEST_SUITE_P(Eig, PublicSpectrum, ::testing::Range(std::size_t{0}, known_spectra().size()),
                         [](const auto& test) { return known_spectra()[test.param].name; });

TEST_F(PublicEigenproblem, ElsiHasThePublishedBandEnergy) {
  const Finished run = eig("elsi_h", "elsi_s", {"--index", "1:112"});
  ASSERT_EQ(run.status, 0) << run.err;
  double energy = 0;
  for (const auto& level : read_rows(path("w.npy"))) energy += 2 * level[0].real();
  EXPECT_NEAR(energy, -2622.88214509316, 1e-9);
}

TEST_F(PublicEigenproblem, ASingularMassMatrixGivesLapacksInfo) {
  const Finished run = eig("bcsstk13", "bcsstm13");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, AllOf(HasSubstr("bcsstm13.mtx: "), HasSubstr("(info = 2007)")));
  EXPECT_FALSE(std::filesystem::exists(path("w.npy")));
}

TEST_F(PublicEigenproblem, IsRefusedForMatricesThatAreNotHermitian) {
  for (const char* name : {"Ragusa16", "plskz362", "young1c"}) {
    const Finished run = eig(name, "");
    EXPECT_EQ(run.status, 2) << name;
    EXPECT_THAT(run.err, HasSubstr("not Hermitian: entry ("));
  }
}

}  // namespace
}  // namespace tegula::cli
