#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;

using Words = std::vector<std::string>;

/// scale · tridiag(−1, 2, −1).
Rows second_difference(std::size_t n, double scale = 1) {
  Rows a(n, std::vector<Complex>(n));
  for (std::size_t i = 0; i < n; ++i) {
    a[i][i] = 2 * scale;
    if (i > 0) a[i][i - 1] = a[i - 1][i] = -scale;
  }
  return a;
}

/// Its eigenvalues from number `first` to `last`.
std::vector<double> second_difference_values(int n, int first, int last, double scale = 1) {
  std::vector<double> values;
  for (int k = first; k <= last; ++k)
    values.push_back(scale * (2 - 2 * std::cos(k * std::numbers::pi / (n + 1))));
  return values;
}

Rows scaled(Rows a, double factor) {
  for (auto& row : a) {
    for (Complex& x : row) x *= factor;
  }
  return a;
}

class Eig : public ScratchTest {
 protected:
  /// Solves into w.mtx and v.mtx, which hold "old" before.
  Finished eig(const Rows& a, const Rows& b = {}, Words flags = {}) const {
    flags.insert(flags.end(), {save("a.mtx", array_text(a)), "-o", save("w.mtx", "old"), "--vectors",
                               save("v.mtx", "old")});
    if (!b.empty()) flags.push_back(save("b.mtx", array_text(b)));
    flags.insert(flags.begin(), "eig");
    return tegula(flags);
  }

  void expect_values(const Finished& run, const std::vector<double>& expected,
                     double tolerance = 1e-14) const {
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    const Rows w = read_rows(path("w.mtx"));
    ASSERT_EQ(w.size(), expected.size());
    for (std::size_t i = 0; i < w.size(); ++i) EXPECT_NEAR(w[i].at(0).real(), expected[i], tolerance) << i;
  }

  void expect_vectors(const Rows& expected) const {
    const Rows v = read_rows(path("v.mtx"));
    ASSERT_EQ(v.size(), expected.size());
    for (std::size_t i = 0; i < v.size(); ++i) {
      ASSERT_EQ(v[i].size(), expected[i].size());
      for (std::size_t j = 0; j < v[i].size(); ++j)
        EXPECT_LT(std::abs(v[i][j] - expected[i][j]), 1e-14) << i << ", " << j;
    }
  }

  void expect_failure(const Finished& run, int status, const std::string& message) const {
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(contents(path("w.mtx")), "old");
    EXPECT_EQ(contents(path("v.mtx")), "old");
  }
};

TEST_F(Eig, WritesValuesAndNormalizedVectors) {
  const Finished run = eig({{34, 12}, {12, 41}});
  expect_values(run, {25, 50}, 1e-13);
  expect_vectors({{0.8, 0.6}, {-0.6, 0.8}});
  EXPECT_THAT(run.out,
              ContainsRegex("problem +A x = lambda x\nsize +2 x 2, real\neigenvalues +2, from 25 to 50\n"
                            "time .*\nresidual .*scaled.*\northogonality .*scaled"));

  expect_values(eig({{34, 12i}, {-12i, 41}}), {25, 50}, 1e-13);
  expect_vectors({{0.8, 0.6i}, {0.6i, 0.8}});
  EXPECT_THAT(contents(path("w.mtx")), HasSubstr("array real general\n2 1\n"));
}

TEST_F(Eig, SolvesEachTypeOfPair) {
  // With B = diag(4, 1), each of these comes to the standard problem above.
  const Rows b = {{4, 0}, {0, 1}};
  expect_values(eig({{136, 24}, {24, 41}}, b), {25, 50}, 1e-13);
  expect_vectors({{-0.4, 0.3}, {0.6, 0.8}});
  expect_values(eig({{8.5, 6}, {6, 41}}, b, {"--type", "2"}), {25, 50}, 1e-13);
  expect_vectors({{-0.4, 0.3}, {0.6, 0.8}});
  const Finished run = eig({{8.5, 6}, {6, 41}}, b, {"--type", "3"});
  expect_values(run, {25, 50}, 1e-13);
  expect_vectors({{1.6, 1.2}, {-0.6, 0.8}});
  EXPECT_THAT(run.out, HasSubstr("B A x = lambda x"));
}

TEST_F(Eig, MixesRealAndComplexFiles) {
  const Rows real = {{2, 0}, {0, 2}};
  const Rows complex = {{3, 1i}, {-1i, 3}};
  const Finished run = eig(real, complex);
  expect_values(run, {0.5, 1});
  EXPECT_THAT(run.out, AllOf(HasSubstr("complex"), ContainsRegex("condition of B +[12]\\.")));
  expect_values(eig(complex, real), {1, 2});
}

TEST_F(Eig, SelectsByIndexOrRangeInOneOrTwoStages) {
  const Rows a = second_difference(70);
  for (const char* stages : {"1", "2"}) {
    expect_values(eig(a, {}, {"--index", "3:7", "--stages", stages}), second_difference_values(70, 3, 7));
    EXPECT_EQ(read_rows(path("v.mtx")).at(69).size(), 5);
    expect_values(eig(a, {}, {"--range", "-2:0.5", "--stages", stages, "--tile", "32"}),
                  second_difference_values(70, 1, 16));
    EXPECT_EQ(read_rows(path("v.mtx")).at(69).size(), 16);
  }
}

TEST_F(Eig, TakesTheUpperEndOfARangeButNotTheLower) {
  const Rows a = {{-2, 0, 0}, {0, -1, 0}, {0, 0, 3}};
  expect_values(eig(a, {}, {"--range", "-2:-1"}), {-1});
  expect_values(eig(a, {}, {"--range", "-inf:-1.5e0"}), {-2});
  expect_values(eig(a, {}, {"--range=-.5:+inf"}), {3});
  const Finished none = eig(a, {}, {"--range", "3:4"});
  expect_values(none, {});
  EXPECT_THAT(none.out, HasSubstr("none in the range"));
  EXPECT_THAT(contents(path("v.mtx")), HasSubstr("\n3 0\n"));
}

// At these scales a plain check would overflow or underflow.
TEST_F(Eig, ChecksMatricesAtTheEndsOfTheRange) {
  for (const double scale : {1e-310, 1e-15, 4e307}) {
    SCOPED_TRACE(scale);
    expect_values(eig(second_difference(9, scale)), second_difference_values(9, 1, 9, scale),
                  1e-14 * scale + 1e-322);
  }
  const Rows a = {{2, 0}, {0, 2}};
  const Rows b = {{3, 1i}, {-1i, 3}};
  for (const double scale : {1e-290, 1e290}) {
    SCOPED_TRACE(scale);
    expect_values(eig(scaled(a, scale), scaled(b, scale)), {0.5, 1});
    for (const char* type : {"2", "3"}) {
      expect_values(eig(scaled(a, 1 / scale), scaled(b, scale), {"--type", type}), {4, 8}, 1e-13);
    }
  }
  expect_values(eig({{0, 0}, {0, 0}}), {0, 0}, 0);
  expect_failure(eig({{1.7e308, 1.7e308}, {1.7e308, 1.7e308}}), 1, "info = ");
}

TEST_F(Eig, PreviewsValuesFromAPipe) {
  const Finished run = tegula({"eig", "/dev/stdin"},
                              "%%MatrixMarket matrix coordinate real symmetric\n30 30 2\n2 1 3\n30 30 7\n");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(ContainsRegex("first and last 10 of 30[^\n]*\n +-3\n"),
                             ContainsRegex(" 3\n +7\n$"), Not(HasSubstr("residual"))));
}

TEST_F(Eig, KeepsStandardOutputForTheResultAndWritesNumpy) {
  const std::string a = save("a.mtx", array_text({{2, 0}, {0, 1}}));
  const Finished run = tegula({"eig", a, "-o", "/dev/stdout", "--vectors", path("v.npy")});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "%%MatrixMarket matrix array real general\n2 1\n1\n2\n");
  EXPECT_THAT(run.err, HasSubstr("orthogonality"));
  EXPECT_EQ(read_rows(path("v.npy")), Rows({{0, 1}, {1, 0}}));
  ASSERT_EQ(tegula({"eig", a, "-o", path("w.npy")}).status, 0);
  EXPECT_THAT(contents(path("w.npy")), HasSubstr("'shape': (2,)"));
}

TEST_F(Eig, AcceptsAsymmetryFromRounding) {
  expect_values(eig({{2. + 1e-17i, 1}, {std::nextafter(1.0, 2.0), 2}}), {1, 3});
  expect_values(eig({{1, 1e-17}, {-3e-17, 2}}), {1, 2});

  // In single precision, rounding goes further.
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }\n";
  const std::vector<float> entries = {2, 1, 1 + 0x1p-23F, 2};
  const std::string file =
      save("a.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
                        std::string(reinterpret_cast<const char*>(entries.data()), 16));
  expect_values(tegula({"eig", file, "-o", path("w.mtx")}), {1 - 0x1p-24, 3 + 0x1p-24});
  expect_failure(eig({{2, 1}, {1 + 0x1p-23, 2}}), 2, "not Hermitian");
}

TEST_F(Eig, NamesTheEntryFurthestFromHermitian) {
  Rows a = second_difference(130);
  a[5][2] = 0.25;
  a[70][129] = 0.5;
  expect_failure(eig(a), 2,
                 "a.mtx: the matrix is not Hermitian: entry (130, 71) is 0, but entry (71, 130) is 0.5\n");
  expect_failure(eig({{2, 1i}, {1i, 2}}), 2, "entry (2, 1) is 0+1i, but entry (1, 2) is 0+1i");
  expect_failure(eig({{2, 1}, {1, 2. + 0.5i}}), 2, "entry (2, 2) is 2+0.5i, which is not real");
  expect_failure(eig({{0, 1e308}, {-1e308, 0}}), 2, "entry (2, 1)");
  expect_failure(eig({{2, 1}, {0, 2}}), 2, "a file that holds one triangle");
  expect_failure(eig({{1, 0}, {0, 1}}, {{2, 1}, {0.5, 2}}), 2, "b.mtx: the matrix is not Hermitian");
}

TEST_F(Eig, NamesAnEntryThatIsNotFinite) {
  expect_failure(eig({{1, NAN}, {NAN, 1}}), 2, "entry (2, 1)");
  expect_failure(eig({{1, 0}, {0, 1}}, {{1, INFINITY}, {0, 1}}), 2, "entry (1, 2)");
}

TEST_F(Eig, ReportsABThatIsNotPositiveDefinite) {
  const Finished run = eig({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}});
  expect_failure(run, 1, "(info = 5)");
  EXPECT_THAT(run.err, AllOf(HasSubstr("b.mtx: "), HasSubstr("not positive definite")));
}

TEST_F(Eig, WarnsOfANearlySingularB) {
  const Finished run = eig({{1, 0}, {0, 1}}, {{1, 0}, {0, 1e-18}});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("B is singular to working precision"));
}

TEST_F(Eig, RefusesBadSizesAndFlags) {
  const Rows a = {{2, 1}, {1, 2}};
  expect_failure(eig({{1, 2}}), 2, "must be square");
  expect_failure(eig(a, {{1}}), 2, "the sizes do not match");
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"--index", "0:1"}, "1 <= I <= J"},
      {{"--index", "2:1"}, "1 <= I <= J"},
      {{"--index", "1:3"}, "which is number 2"},
      {{"--index", "1"}, "--index: '1' is not"},
      {{"--index", "1:2.0"}, "--index: '1:2.0' is not"},
      {{"--range", "1:1"}, "LO < HI"},
      {{"--range", "nan:1"}, "LO < HI"},
      {{"--range", "0,5:1"}, "--range: '0,5:1' is not"},
      {{"--range", "0:1", "--index", "1:1"}, "excludes"},
      {{"--stages", "3"}, "--stages"},
      {{"--type", "4"}, "--type"},
      {{"--type", "2"}, "--type requires B"}};
  for (const auto& [flags, message] : cases) expect_failure(eig(a, {}, flags), 2, message);
  expect_failure(
      tegula({"eig", save("huge.mtx",
                          "%%MatrixMarket matrix coordinate real symmetric\n2000000000 2000000000 0\n")}),
      2, "of memory");
}

TEST_F(Eig, ReplacesNeitherFileUnlessBothCanBeWritten) {
  const std::string a = save("a.mtx", array_text({{2}}));
  const std::string w = save("w.mtx", "old");
  const std::string v = save("v.mtx", "old");
  expect_failure(tegula({"eig", a, "-o", w, "--vectors", path("./w.mtx")}), 2, "the same file");
  expect_failure(tegula({"eig", a, "-o", "/dev/stdout", "--vectors", "/dev/stdout"}), 2, "the same file");
  expect_failure(tegula({"eig", a, "-o", w, "--vectors", "/dev/full"}), 2, "cannot write /dev/full");
  expect_failure(tegula({"eig", a, "-o", "/dev/full", "--vectors", v}), 2, "cannot write /dev/full");
  EXPECT_THAT(names_in_folder(), ElementsAre("a.mtx", "v.mtx", "w.mtx"));
}

TEST_F(Eig, GivesTheSameBitsWhenDeterministic) {
  Rows a(100, std::vector<Complex>(100, 1.0));  // Its repeated eigenvalues leave the vectors free.
  for (std::size_t i = 0; i < a.size(); ++i) a[i][i] += static_cast<double>(i % 3);
  const auto bits = [&] {
    const Finished run = eig(a, {}, {"--deterministic", "--tile", "32", "--stages", "2"});
    EXPECT_EQ(run.status, 0) << run.err;
    return contents(path("w.mtx")) + contents(path("v.mtx"));
  };
  const std::string first = bits();
  EXPECT_TRUE(bits() == first);
}

}  // namespace
}  // namespace tegula::cli
