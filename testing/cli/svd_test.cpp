#include <cmath>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;

using Words = std::vector<std::string>;

class Svd : public ScratchTest {
 protected:
  /// Decomposes into s.mtx, u.mtx and v.mtx, which hold "old" before.
  Finished svd(const Rows& a, Words flags = {}) const {
    flags.insert(flags.begin(), {"svd", save("a.mtx", array_text(a)), "-o", save("s.mtx", "old"), "--left",
                                 save("u.mtx", "old"), "--right", save("v.mtx", "old")});
    return tegula(flags);
  }

  /// The files hold these values, and thin factors whose product is A.
  Finished expect_factors(const Rows& a, const std::vector<double>& values, const Words& flags = {}) const {
    const Finished run = svd(a, flags);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    const Rows s = read_rows(path("s.mtx"));
    const Rows u = read_rows(path("u.mtx"));
    const Rows v = read_rows(path("v.mtx"));
    const std::size_t k = values.size();
    EXPECT_THAT((std::vector{s.size(), u.size(), u[0].size(), v.size(), v[0].size()}),
                ElementsAre(k, a.size(), k, a[0].size(), k));
    const double tolerance = 1e-14 * values[0];
    for (std::size_t l = 0; l < k; ++l) EXPECT_NEAR(s.at(l)[0].real(), values[l], tolerance) << l;
    for (std::size_t i = 0; i < a.size(); ++i) {
      for (std::size_t j = 0; j < a[i].size(); ++j) {
        Complex sum = 0;
        for (std::size_t l = 0; l < k; ++l) sum += u.at(i).at(l) * std::conj(v.at(j).at(l)) * s[l][0].real();
        EXPECT_LE(std::abs(sum - a[i][j]), tolerance) << i << ", " << j;
      }
    }
    return run;
  }

  void expect_failure(const Finished& run, int status, const std::string& message) const {
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
    for (const char* name : {"s.mtx", "u.mtx", "v.mtx"}) EXPECT_EQ(contents(path(name)), "old") << name;
  }
};

TEST_F(Svd, WritesThinFactorsOfEveryShape) {
  for (const Words& flags : {Words{}, Words{"--tile", "1"}}) {
    expect_factors({{3, 2, 2}, {2, 3, -2}}, {5, 3}, flags);
    expect_factors({{3, 2i}, {2, 3i}, {2i, 2}}, {5, 3}, flags);
    expect_factors({{3i, 2, 2i}, {2i, 3, -2i}}, {5, 3}, flags);
    expect_factors({{0, -2}, {7, 0}}, {7, 2}, flags);
    expect_factors({{-4}}, {4}, flags);
  }
}

TEST_F(Svd, ReportsTheRankAndOnlyAFiniteCondition) {
  EXPECT_THAT(expect_factors({{3, 2, 2}, {2, 3, -2}}, {5, 3}).out,
              ContainsRegex("size +2 x 3, real\nsingular values +2, from 5 to 3\nrank +2\n"
                            "condition +1.67e.00\ntime .*\nresidual +[0-9].*\n"
                            "orthogonality of U +[0-9].*\northogonality of V +[0-9]"));
  EXPECT_THAT(expect_factors({{1, 2}, {2, 4}, {2, 4}}, {std::sqrt(45), 0}).out,
              ContainsRegex("rank +1\ntime"));
  EXPECT_THAT(expect_factors({{0, 0, 0}, {0, 0, 0}}, {0, 0}).out, ContainsRegex("rank +0\ntime"));
}

TEST_F(Svd, HandlesExtremeScales) {
  for (const double s : {1e-300, 1e200, 0x1p1021})
    expect_factors({{3 * s, 2 * s, 2 * s}, {2 * s, 3 * s, -2 * s}}, {5 * s, 3 * s});
  const Finished run = svd({{0x1p-1070, 0x1p-1070}});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(read_rows(path("s.mtx")), (Rows{{23 * 0x1p-1074}}));
  expect_failure(svd({{1.5e308, 1.5e308}}), 1, "the largest singular value overflows");
}

TEST_F(Svd, PreviewsValuesFromAPipeWithoutVectors) {
  const Finished run = tegula({"svd", "/dev/stdin"}, array_text({{3, 2, 2}, {2, 3, -2}}));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(ContainsRegex("\nS .*\n +5\n +3\n"), Not(HasSubstr("residual"))));
}

TEST_F(Svd, WritesOneSideAloneAndKeepsStandardOutputForIt) {
  const std::string a = save("a.mtx", array_text({{3, 4}}));
  const Finished run = tegula({"svd", a, "--right", "/dev/stdout", "-o", path("s.npy")});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("orthogonality of V"));
  EXPECT_THAT(names_in_folder(), ElementsAre("a.mtx", "s.npy"));
  EXPECT_TRUE(open_matrix(path("s.npy"))->header().vector);
  const Rows v = read_rows(save("v.mtx", run.out));
  ASSERT_EQ(v.size(), 2);
  EXPECT_NEAR(std::abs(0.6 * v[0][0] + 0.8 * v[1][0]), 1, 1e-15);
}

TEST_F(Svd, NamesThePlaceOfNanOrInfinity) {
  expect_failure(svd({{1, 2, std::nan("")}, {3, 4, 5}}), 2, "entry (1, 3) is 'nan'");
  expect_failure(svd({{1, 2}, {HUGE_VAL, 4}}), 2, "entry (2, 1) is 'inf'");
}

TEST_F(Svd, RefusesBadInputAndLosesNoFile) {
  const std::string a = save("a.mtx", array_text({{1, 2}}));
  const std::string s = save("s.mtx", "old");
  const std::string u = save("u.mtx", "old");
  const std::string v = save("v.mtx", "old");
  const auto sized = [&](const std::string& sizes) {
    return save("sized.mtx", "%%MatrixMarket matrix coordinate real general\n" + sizes + " 0\n");
  };
  expect_failure(tegula({"svd", sized("0 3"), "-o", s}), 2, "is 0 x 3: it has no singular values");
  expect_failure(tegula({"svd", sized("9000000 4000000"), "-o", s}), 2, "of memory, but only");
  expect_failure(tegula({"svd", a, "--left", u, "--right", u}), 2, "--left and --right name the same file");
  expect_failure(tegula({"svd", a, "-o", v, "--right", v}), 2, "-o and --right name the same file");
  expect_failure(tegula({"svd", a, "-o", s, "--left", ""}), 2, "the file name is empty");
  expect_failure(tegula({"svd", a, "-o", s, "--left", path("absent/u.mtx")}), 2, "cannot write");
  expect_failure(tegula({"svd", a, "-o", s, "--left", u, "--right", "/dev/full"}), 2,
                 "cannot write /dev/full");
  expect_failure(svd({{1, 2}}, {"--tile", "1", "--trace", path("absent/trace.json")}), 2,
                 "absent/trace.json");
}

}  // namespace
}  // namespace tegula::cli
