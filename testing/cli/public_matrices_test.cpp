// `tegula solve` on the public matrices in $TEGULA_SHARED_DIR/matrices.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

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
  const char* shared = std::getenv("TEGULA_SHARED_DIR");  // NOLINT(concurrency-mt-unsafe)
  const std::string file = fmt::format("{}/matrices/{}.mtx", shared != nullptr ? shared : "", known.name);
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
  const std::string label = "condition estimate";
  const double estimate = std::stod(run.out.substr(run.out.find(label) + label.size()));
  EXPECT_LT(estimate, known.condition * 1.1);
  EXPECT_GT(estimate, known.condition / 10);
}

INSTANTIATE_TEST_SUITE_P(Solve, PublicMatrix,
                         ::testing::Combine(::testing::Range(std::size_t{0}, known_matrices().size()),
                                            ::testing::Bool()),
                         [](const auto& test) {
                           return known_matrices()[std::get<0>(test.param)].name +
                                  (std::get<1>(test.param) ? "_small_tiles" : "_default");
                         });

}  // namespace
}  // namespace tegula::cli
