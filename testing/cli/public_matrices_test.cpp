// `tegula solve`, `eig` and `svd` on the public matrices in $TEGULA_SHARED_DIR/matrices.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <functional>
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

class PublicSvd : public PublicEigenproblem {
 protected:
  /// The singular values, from a run with checked vectors that must find this rank.
  std::vector<double> singular_values(const std::string& name, int rank, const char* tile = nullptr) const {
    std::vector<std::string> arguments = {
        "svd", shared_file(name + ".mtx"), "-o", path("s.npy"), "--left", path("u.npy")};
    if (tile != nullptr) arguments.insert(arguments.end(), {"--tile", tile});
    const Finished run = tegula(arguments);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(reported(run, "rank"), rank);
    std::vector<double> values;
    for (const auto& row : read_rows(path("s.npy"))) values.push_back(row[0].real());
    return values;
  }

  static std::vector<double> listed(const std::string& name) {
    std::ifstream file(shared_file("expected/" + name));
    return {std::istream_iterator<double>(file), {}};
  }

  /// Within 30 √n ε of the largest.
  static void expect_near(const std::vector<double>& values, const std::vector<double>& expected) {
    const double tolerance = 30 * std::sqrt(static_cast<double>(expected.size())) * 0x1p-53 * expected.at(0);
    EXPECT_THAT(values, ::testing::Pointwise(::testing::DoubleNear(tolerance), expected));
  }
};

TEST_F(PublicSvd, West0479) { expect_near(singular_values("west0479", 479), listed("west0479.sv")); }

TEST_F(PublicSvd, Young1c) { expect_near(singular_values("young1c", 841), listed("young1c.sv")); }

TEST_F(PublicSvd, LpE226IsWide) {
  for (const char* tile : {static_cast<const char*>(nullptr), "64"})
    expect_near(singular_values("lp_e226", 223, tile), listed("lp_e226.sv"));
}

TEST_F(PublicSvd, Ragusa16IsRankDeficient) {
  for (const char* tile : {static_cast<const char*>(nullptr), "7"})
    EXPECT_NEAR(singular_values("Ragusa16", 18, tile).at(0), 10.71951435, 5e-9);
}

TEST_F(PublicSvd, Dwt992HasTheModuliOfItsEigenvalues) {
  std::vector<double> expected = listed("dwt_992.eig");
  for (double& value : expected) value = std::abs(value);
  std::sort(expected.begin(), expected.end(), std::greater());
  expect_near(singular_values("dwt_992", 496), expected);
}

TEST_F(PublicSvd, Plskz362HasEqualPairs) {
  const std::vector<double> values = singular_values("plskz362", 362, "100");
  ASSERT_EQ(values.size(), 362);
  EXPECT_NEAR(values.front(), 0.8799314904, 5e-11);
  EXPECT_NEAR(values.back(), 1.885e-6, 5e-10);
  std::vector<double> swapped = values;
  for (std::size_t i = 0; i < swapped.size(); i += 2) std::swap(swapped[i], swapped[i + 1]);
  expect_near(values, swapped);
}

using PublicLeastSquares = PublicEigenproblem;

TEST_F(PublicLeastSquares, LpE226GivesTheProjectionOfOnes) {
  const Finished run = tegula({"solve", shared_file("lp_e226.mtx"), "-o", path("x.mtx")});
  ASSERT_EQ(run.status, 0) << run.err;
  const Rows x = read_rows(path("x.mtx"));
  ASSERT_EQ(x.size(), 472);
  // Ones solve the system too, so they differ from the least solution by a vector orthogonal to it.
  double product = 0;
  double distance = 0;
  for (const auto& entry : x) {
    product += entry[0].real() * (1 - entry[0].real());
    distance += std::norm(1.0 - entry[0]);
  }
  EXPECT_GT(distance, 1);
  EXPECT_NEAR(product, 0, 30 * 472 * 0x1p-53 * 1985.3 / 0.2174);
}

}  // namespace
}  // namespace tegula::cli
