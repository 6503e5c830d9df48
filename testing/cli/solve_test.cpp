#include <cmath>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;

class Solve : public ScratchTest {
 protected:
  /// Solves into x.mtx, which holds "old" before.
  Finished solve(const Rows& a, const Rows& b = {}, bool mixed = false) const {
    std::vector<std::string> arguments = {"solve", save("a.mtx", array_text(a)), "-o", save("x.mtx", "old")};
    if (!b.empty()) arguments.push_back(save("b.mtx", array_text(b)));
    if (mixed) arguments.emplace_back("--mixed");
    return tegula(arguments);
  }

  void expect_solution(const Finished& run, const std::string& method, const Rows& expected) const {
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.out, ContainsRegex("method +" + method + "\n"));
    const Rows x = read_rows(path("x.mtx"));
    ASSERT_EQ(x.size(), expected.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_EQ(x[i].size(), expected[i].size());
      for (std::size_t j = 0; j < x[i].size(); ++j) {
        EXPECT_LE(std::abs(x[i][j] - expected[i][j]), 1e-14 * std::abs(expected[i][j])) << i << ", " << j;
      }
    }
  }

  void expect_failure(const Finished& run, int status, const std::string& message) const {
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(contents(path("x.mtx")), "old");
  }
};

TEST_F(Solve, ChoosesTheMethodFromTheEntries) {
  const Rows ones = {{1}, {1}};
  expect_solution(solve({{4, 1}, {1, 3}}), "Cholesky", ones);
  expect_solution(solve({{4, 1i}, {-1i, 3}}), "Cholesky", ones);
  expect_solution(solve({{4, 1i}, {1i, 3}}), "LU", ones);
  expect_solution(solve({{4. + 1i, 1}, {1, 3}}), "LU", ones);
  expect_solution(solve({{4, 1}, {std::nextafter(1.0, 2.0), 3}}), "LU", ones);
  expect_solution(solve({{0, 1}, {1, 3}}), "LU", ones);
  expect_solution(solve({{1, 2}, {2, 1}}), "LU .the matrix is not positive definite.", ones);
}

TEST_F(Solve, MixedRefinesOrFallsBack) {
  const Rows ones = {{1}, {1}};
  const Finished refined = solve({{4.1, 0.7i}, {-0.7i, 3.3}}, {}, true);
  expect_solution(refined, "Cholesky", ones);
  EXPECT_THAT(refined.out, ContainsRegex("mixed method +refinement\niterations +[1-9]\n"));
  EXPECT_THAT(refined.out, ::testing::Not(HasSubstr("condition")));
  expect_solution(solve({{1, 2}, {2, 1}}, {}, true), "LU .the matrix is not positive definite.", ones);

  const Finished fallen = solve({{1, 2}, {1, 2 + 0x1p-40}}, {}, true);
  expect_solution(fallen, "LU", ones);
  EXPECT_THAT(fallen.out, ContainsRegex("mixed method +double_precision\n"));
  EXPECT_THAT(fallen.out, ContainsRegex("condition estimate +1.32e.13"));
  expect_failure(solve({{1, 2}, {1, 2}}, {}, true), 1, "(info = 2)");
}

TEST_F(Solve, MixedReportsASingularSystemThatHasASolution) {
  // The Laplacian of a weighted ring, whose rows sum to 0 but for rounding.
  constexpr std::size_t n = 12;
  Rows a(n, std::vector<Complex>(n));
  Rows b(n, {0});
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t j = (i + 1) % n;
    const double weight = 1 / static_cast<double>(i + 3);
    a[i][j] = a[j][i] = -weight;
    a[i][i] += weight;
    a[j][j] += weight;
    b[i][0] = i % 2 == 0 ? 1 : -1;
  }
  const Finished plain = solve(a, b);
  const Finished mixed = solve(a, b, true);
  EXPECT_THAT(plain.err, HasSubstr("singular"));
  EXPECT_EQ(mixed.err, plain.err);
  EXPECT_EQ(mixed.status, plain.status);
}

TEST_F(Solve, MixesRealAndComplexFiles) {
  expect_solution(solve({{2, 0}, {1, 4}}, {{2i, 4}, {4. + 1i, 6}}), "LU", {{1i, 2}, {1, 1}});
  expect_solution(solve({{2i}}, {{4}}), "LU", {{-2i}});
  expect_solution(solve({{2}}, {{0, 4}}), "Cholesky", {{0, 2}});
}

TEST_F(Solve, ReportsAndPreviewsFromAPipe) {
  const Finished run =
      tegula({"solve", "/dev/stdin", save("b.mtx", array_text({{3}, {1}}))}, array_text({{2, 0}, {0, 0.25}}));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(ContainsRegex("size +2 x 2, real, 1 right-hand side\ntime +[0-9]"),
                             ContainsRegex("backward error +[0-9].*\nscaled residual +[0-9]"),
                             ContainsRegex("condition estimate +8.00e\\+00"), ContainsRegex(" 1.5\n +4\n")));
}

TEST_F(Solve, KeepsStandardOutputForXAlone) {
  const Finished run = tegula({"solve", save("a.mtx", array_text({{4}})), "-o", "/dev/stdout"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, array_text({{1}}));
  EXPECT_THAT(run.err, HasSubstr("Cholesky"));
}

TEST_F(Solve, GivesANumPyVectorForAVector) {
  const std::string a = save("a.mtx", array_text({{4, 0}, {0, 16}}));
  ASSERT_EQ(tegula({"solve", a, "-o", path("b.npy")}).status, 0);
  ASSERT_EQ(tegula({"solve", a, path("b.npy"), "-o", path("x.npy")}).status, 0);
  EXPECT_TRUE(open_matrix(path("x.npy"))->header().vector);
  EXPECT_EQ(read_rows(path("x.npy")), (Rows{{0.25}, {0.0625}}));
}

TEST_F(Solve, HandlesExtremeScales) {
  for (const double s : {0x1p-1030, 0x1p-1073, 1e-200, 1e200, 0x1.8p1022}) {
    SCOPED_TRACE(s);
    expect_solution(solve({{2 * s, s}, {s, 2 * s}}), "Cholesky", {{1}, {1}});
    expect_solution(solve({{s, 2i * s}, {2 * s, -s}}, {{s + 2i * s}, {s}}), "LU", {{1}, {1}});
  }
  expect_solution(solve({{2, 1}, {0, 1}}, {{1.5e308, 0x3p-1060}, {-1e308, 0x1p-1060}}), "LU",
                  {{1.25e308, 0x1p-1060}, {-1e308, 0x1p-1060}});
  expect_solution(solve({{1, 0}, {0, 1}}, {{1e200}, {1e-200}}), "Cholesky", {{1e200}, {1e-200}});
}

TEST_F(Solve, WarnsWhenSingularToWorkingPrecision) {
  for (const Rows& a : {Rows{{1, 1}, {1, 1 + 0x1p-52}}, Rows{{-1e200, 0}, {0, 1e-200}}}) {
    const Finished run = solve(a);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.err, HasSubstr("warning: the matrix is singular to working precision"));
    EXPECT_EQ(read_rows(path("x.mtx")).size(), 2);
  }
}

TEST_F(Solve, ReportsASingularMatrixWithItsInfo) {
  expect_failure(solve({{1, 1}, {1, 1}}), 1, "info = 2");
  expect_failure(solve({{0, 0}, {0, 0}}), 1, "singular");
  EXPECT_THAT(names_in_folder(), ElementsAre("a.mtx", "x.mtx"));
}

TEST_F(Solve, FailsWhenXIsOutOfRange) {
  expect_failure(solve({{1e-300}}, {{1e300}}), 1, "overflows");
  expect_failure(solve({{1e300}}, {{1e-300}}), 1, "underflows");
}

TEST_F(Solve, FailsWhenPivotGrowthRuinsX) {
  // Wilkinson's matrix is well conditioned, but its last column doubles in each step of the elimination.
  constexpr std::size_t n = 90;
  Rows a(n, std::vector<Complex>(n));
  Rows b(n);
  for (std::size_t i = 0; i < n; ++i) {
    std::fill_n(a[i].begin(), i, -1);
    a[i][i] = a[i][n - 1] = 1;
    b[i] = {std::sin(static_cast<double>(i))};
  }
  expect_failure(solve(a, b), 1, "the solution is not accurate");
}

constexpr const char* least_squares = "QR .least squares.";
constexpr const char* least_norm = "LQ .least norm.";

TEST_F(Solve, FitsATallSystemAndReportsItsResidual) {
  // The best line through (0, 3), (1, 4) and (2, 11) misses them by 1, -2 and 1.
  const Rows a = {{1, 0}, {1, 1}, {1, 2}};
  const Finished run = solve(a, {{3, 3}, {4, 5}, {11, 7}});
  expect_solution(run, least_squares, {{2, 3}, {4, 2}});
  EXPECT_THAT(run.out, AllOf(ContainsRegex("size +3 x 2, real, 2 right-hand sides\n"),
                             ContainsRegex("residual norm +2.449489743\noptimality +[0-9].*, scaled [0-9]"),
                             ContainsRegex("condition estimate +[1-9].*e.00")));
  expect_solution(solve(a), least_squares, {{1}, {1}});
  expect_solution(solve({{1}, {1i}}, {{1}, {3}}), least_squares, {{0.5 - 1.5i}});
  expect_solution(solve({{2}, {0}}, {{0}, {0}}), least_squares, {{0}});
}

TEST_F(Solve, FindsTheLeastSolutionOfAWideSystem) {
  const Finished run = solve({{1, 1, 0}, {0, 1, 1}}, {{3, 4}, {3, 5}});
  expect_solution(run, least_norm, {{1, 1}, {2, 3}, {1, 2}});
  EXPECT_THAT(run.out, AllOf(ContainsRegex("size +2 x 3"), HasSubstr("scaled residual")));
  expect_solution(solve({{1, 1i}}, {{2}}), least_norm, {{1}, {-1i}});
}

TEST_F(Solve, AcceptsALargeXFromNearlyDependentColumns) {
  const Finished run = solve({{1.1, 1.1}, {0.7, 0.7 + 1e-11}, {0.3, 0.3 - 1e-11}}, {{1}, {2}, {3}});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_GT(std::abs(read_rows(path("x.mtx"))[0][0]), 1e10);
  EXPECT_THAT(run.out, ContainsRegex("condition estimate +[1-9].*e.11"));
}

TEST_F(Solve, GivesTheLeastNormAndTheRankOfADeficientMatrix) {
  const auto expect_fit = [&](Finished run, const std::string& ranks, const Rows& x) {
    EXPECT_EQ(run.err,
              "tegula: warning: the matrix has the rank " + ranks + "; X is the solution of least norm\n");
    run.err.clear();
    expect_solution(run, "SVD .least squares of least norm.", x);
  };
  for (const double s : {1.0, 0x1p-1000, 0x1p1000}) {
    expect_fit(
        solve({{s, 2 * s, 0}, {s, 2 * s, 0}, {0, 0, s}, {0, 0, s}}, {{4 * s}, {6 * s}, {2 * s}, {4 * s}}),
        "2, not 3", {{1}, {2}, {3}});
  }
  expect_fit(solve({{1, 2i, 2}, {2, 4i, 4}}, {{45}, {0}}), "1, not 2", {{1}, {-2i}, {2}});
  expect_fit(solve({{0}, {0}}), "0, not 1", {{0}});
}

TEST_F(Solve, KeepsShortColumnsBesideARedundantOne) {
  // Times in microseconds, an intercept, and an indicator for each of two groups.
  Rows a;
  Rows b;
  for (int i = 0; i < 200; ++i) {
    a.push_back({1.7e15 + 1e13 * i * i, 1, i % 2 == 0 ? 1.0 : 0.0, i % 2 == 0 ? 0.0 : 1.0});
    b.push_back({i % 2 == 0 ? 10.0 : -10.0});
  }
  const Finished run = solve(a, b);
  EXPECT_THAT(run.err, HasSubstr("the rank 3, not 4; X is one of many"));
  EXPECT_THAT(run.out, ContainsRegex("residual norm +[0-9.]+e-1[0-9]"));
}

TEST_F(Solve, HandlesExtremeScalesOfARectangularSystem) {
  for (const double s : {0x1p-1073, 1e-200, 0x1.8p1022}) {
    SCOPED_TRACE(s);
    expect_solution(solve({{2 * s, s}, {s, 2 * s}, {2 * s, 2 * s}}), least_squares, {{1}, {1}});
    expect_solution(solve({{2 * s, 2 * s, 2 * s}}), least_norm, {{1}, {1}, {1}});
  }
  const Finished run = solve({{1e-250, 0}, {1e-250, 1e250}, {1e-250, 2e250}}, {{3e50}, {4e50}, {11e50}});
  expect_solution(run, least_squares, {{2e300}, {4e-200}});
  EXPECT_THAT(run.out, ContainsRegex("residual norm +2.449489743e.50"));
  expect_solution(solve({{1e-300, 1e-300, 0}, {0, 1e300, 1e300}}, {{4e-300}, {5e300}}), least_norm,
                  {{1}, {3}, {2}});
  expect_failure(solve({{1e-300}, {1e-300}}, {{1e300}, {0}}), 1, "overflows");
  expect_failure(solve({{1e300}, {1e300}}, {{1e-300}, {0}}), 1,
                 "underflows double precision: its scaled optimality");
  expect_failure(solve({{1e300, 1e300}}, {{1e-300}}), 1, "underflows double precision: its scaled residual");
}

TEST_F(Solve, RefusesBadInput) {
  expect_failure(solve({{1, 2, 3}, {4, 5, 6}}, {}, true), 2, "--mixed needs a square A, but");
  expect_failure(solve({{1, 2, 3}, {4, 5, 6}}, {{1}, {2}, {3}}), 2, "b.mtx is 3 x 1; B needs 2 rows");
  const std::string empty = save("a.mtx", "%%MatrixMarket matrix array real general\n3 0\n");
  expect_failure(tegula({"solve", empty, "-o", path("x.mtx")}), 2, "is 3 x 0: there is nothing to solve");
  expect_failure(solve({{1, 2}, {3, 4}}, {{1, 2}}), 2, "b.mtx is 1 x 2; B needs 2 rows");
  expect_failure(solve({{1, std::nan("")}, {3, 4}}), 2, "a.mtx:5: entry (1, 2) is 'nan'");
  expect_failure(solve({{1}}, {{HUGE_VAL}}), 2, "b.mtx:3: entry (1, 1) is 'inf'");
  const std::string a = save("a.mtx", array_text({{1}}));
  expect_failure(tegula({"solve", a, "", "-o", path("x.mtx")}), 2, "the file name is empty");
  expect_failure(tegula({"solve", a, "-o", ""}), 2, "the file name is empty");
}

TEST_F(Solve, RefusesASizeThatMemoryCannotHold) {
  save("x.mtx", "old");
  for (const char* sizes : {"5000000 5000000", "9000000 4000000", "1 9223372036854775807",
                            "4294967296 4294967296", "9223372036854775807 9223372036854775807"}) {
    const std::string text = std::string("%%MatrixMarket matrix coordinate real general\n") + sizes + " 0\n";
    expect_failure(tegula({"solve", save("a.mtx", text), "-o", path("x.mtx")}), 2, "of memory, but only");
  }
}

TEST_F(Solve, FindsAnUnwritableOutputBeforeTheWork) {
  const Finished run = tegula({"solve", save("a.mtx", array_text({{1}})), "-o", path("absent/x.mtx")});
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("cannot write"));
}

TEST_F(Solve, WritesATraceOrFailsWithoutTouchingX) {
  const auto trace_to = [&](const std::string& name) {
    return tegula({"solve", save("a.mtx", array_text({{4, 1}, {1, 3}})), "-o", save("x.mtx", "old"), "--tile",
                   "1", "--gpus", "0", "--trace", path(name)});
  };
  expect_solution(trace_to("trace.json"), "Cholesky", {{1}, {1}});
  EXPECT_THAT(contents(path("trace.json")), HasSubstr("potrf"));
  expect_failure(trace_to("absent/trace.json"), 2, "absent/trace.json");
}

}  // namespace
}  // namespace tegula::cli
