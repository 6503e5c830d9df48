#include <fmt/core.h>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;

class MatrixMarket : public ScratchTest {
 protected:
  /// `text` goes on from the banner's third word.
  std::string file(const std::string& text) const { return save("a.mtx", "%%MatrixMarket matrix " + text); }
};

TEST_F(MatrixMarket, ReadsEveryFormatFieldAndSymmetry) {
  const std::vector<std::pair<std::string, Rows>> cases = {
      {"array real general\n2 3\n1\n2\n3\n4\n5\n6.5\n", {{1, 3, 5}, {2, 4, 6.5}}},
      {"array integer symmetric\n2 2\n1\n-2\n3\n", {{1, -2}, {-2, 3}}},
      {"array real skew-symmetric\n3 3\n1\n2\n3\n", {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}},
      {"array real skew-symmetric\n1 1\n", {{0}}},
      {"array real hermitian\n2 2\n1\n2\n3\n", {{1, 2}, {2, 3}}},
      {"array complex general\n1 2\n1 2\n3 -4\n", {{1. + 2i, 3. - 4i}}},
      {"array complex symmetric\n2 2\n1 1\n2 3\n4 0\n", {{1. + 1i, 2. + 3i}, {2. + 3i, 4}}},
      {"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {{1, 2. - 3i}, {2. + 3i, 4}}},
      {"array complex skew-symmetric\n2 2\n2 3\n", {{0, -2. - 3i}, {2. + 3i, 0}}},
      {"coordinate real general\n2 3 2\n2 3 1.5\n1 1 -1\n", {{-1, 0, 0}, {0, 0, 1.5}}},
      {"coordinate real general\n1 2 0\n", {{0, 0}}},
      {"coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 7\n", {{4, 7}, {7, 0}}},
      {"coordinate real skew-symmetric\n2 2 2\n2 1 7\n1 1 0\n", {{0, -7}, {7, 0}}},
      {"coordinate complex hermitian\n2 2 2\n2 1 1 2\n2 2 3 0\n", {{0, 1. - 2i}, {1. + 2i, 3}}},
      {"coordinate pattern general\n2 2 2\n1 2\n2 2\n", {{0, 1}, {0, 1}}},
      {"coordinate pattern symmetric\n2 2 1\n2 1\n", {{0, 1}, {1, 0}}},
  };
  for (const auto& [text, rows] : cases) EXPECT_EQ(read_rows(file(text)), rows) << text;
}

TEST_F(MatrixMarket, MirrorsEitherTriangleAndSumsDuplicates) {
  EXPECT_EQ(read_rows(file("coordinate complex hermitian\n2 2 1\n1 2 1 2\n")),
            (Rows{{0, 1. + 2i}, {1. - 2i, 0}}));
  EXPECT_EQ(read_rows(file("coordinate real skew-symmetric\n3 3 2\n1 2 5\n3 2 6\n")),
            (Rows{{0, 5, 0}, {-5, 0, -6}, {0, 6, 0}}));
  EXPECT_EQ(read_rows(file("coordinate real symmetric\n2 2 4\n2 1 1\n1 1 2\n2 1 0.5\n1 1 2\n")),
            (Rows{{4, 1.5}, {1.5, 0}}));
}

TEST_F(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general";
  const std::vector<std::string> texts = {
      "\xef\xbb\xbf" + banner + "\r\n2 2 2\r\n1 1 1.5\r\n2 1 -200\r\n",
      banner + "\r2 2 2\r1 1 1.5\r2 1 -200\r",
      "%%matrixmarket MATRIX Coordinate REAL General\n2 2 2\n1 1 1.5\n2 1 -200",
      "%MatrixMarket matrix coordinate double general\n2 2 2\n1 1 1.5\n2 1 -200\n",
      "\n% MatrixMarket file, größer\n" + banner +
          " \n%\n\n2 2 2\n \n% a, b\n1 1 1.5 % one\n\n2 1 -200\n% end\n\n",
      banner + "\n\t2\t2\t2\t\n  1   1\t+1.5  \n+2 01 -2.E+2\n",
      banner + "\n2\u00a02 2\n\u00a01 1\u00a0 1.5\u00a0\n2 1 -200\n",
      banner + "\n2 2 2\n1 1 0.15D+01\n2 1 -.2d3\n",
      banner + "\n2.0 2.0 2.0\n1.0e+00 1.0e+00 1.5e+00\n2.0e+00 1.0e+00 -2.0e+02\n",
  };
  for (const std::string& text : texts) {
    EXPECT_EQ(read_rows(save("a.mtx", text)), (Rows{{1.5, 0}, {-200, 0}})) << text;
  }
  EXPECT_EQ(read_rows(file("array real general\n1 4\n0.25-300\n-0.5+101\n1e-310\n1e-999\n")),
            (Rows{{0.25e-300, -0.5e101, 1e-310, 0}}));
}

TEST_F(MatrixMarket, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"array real\n1 1\n1\n", ":1: the banner must have five words"},
      {"dense real general\n", ":1: the banner's format is 'dense'"},
      {"array float general\n", ":1: the banner's field is 'float'"},
      {"array real lower\n", ":1: the banner's symmetry is 'lower'"},
      {"array pattern general\n", ":1: a pattern needs the coordinate format"},
      {"array real general\n% only this\n", ":2: the file ends before the line with its sizes"},
      {"array real general\n2 2 4\n", ":2: expected 2 numbers on the line (rows, columns), but found 3"},
      {"array real general\n-1 2\n", ":2: '-1' is not a valid size"},
      {"array real general\n1 99999999999999999999\n", ":2: '99999999999999999999' is not a valid size"},
      {"array real symmetric\n2 3\n", ":2: a matrix with a symmetry must be square"},
      {"array real general\n2 2\n1\n2\n3\n", ":5: the file ends after 3 of its 4 entries"},
      {"array real symmetric\n2 2\n1\n2\n2\n1\n", ":6: there are more than the 3 entries"},
      {"array real general\n2 2\n1 2\n3 4\n", ":3: expected 1 number on the line"},
      {"array complex general\n1 1\n1\n", ":3: expected 2 numbers on the line (real part, imaginary part)"},
      {"array real general\n1 1\n1,5\n", ":3: '1,5' has a comma"},
      {"array real general\r\n1 1\r\n\r\n1.5e\r\n", ":4: '1.5e' is not a number"},
      {"array real general\n1 1\n0x10\n", ":3: '0x10' is not a number"},
      {"array real general\n1 1\n1-100\n", ":3: '1-100' is not a number"},
      {"array real general\n1 1\n\033[2J\n", ":3: '\\x1b[2J' is not a number"},
      {"array integer general\n1 1\n1.5\n", ":3: '1.5' is not an integer"},
      {"array real general\n2 1\n1\nNaN\n", ":4: entry (2, 1) is 'NaN', which is not finite"},
      {"array complex general\n1 1\n0 -Inf\n", ":3: entry (1, 1) is '-Inf', which is not finite"},
      {"array real general\n1 1\n1e999\n", ":3: entry (1, 1) is '1e999', which is not finite"},
      {"coordinate real general\n2 2 1\n0 1 1\n", ":3: the row index is 0, but Matrix Market counts from 1"},
      {"coordinate real general\n2 2 1\n1 3 1\n", ":3: the column index 3 is outside 1 to 2"},
      {"coordinate real general\n2 2 1\n1.5 1 1\n", ":3: '1.5' is not a row index"},
      {"coordinate real general\n2 2 2\n1 1 1\n2 2", ":4: expected 3 numbers"},
      {"coordinate pattern general\n2 2 1\n1 1 5\n", ":3: expected 2 numbers"},
      {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", ":4: there are more than the 1 entries"},
      {"coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n",
       ":4: the values given for entry (1, 1) overflow"},
      {"coordinate real symmetric\n2 2 2\n2 1 0\n1 2 5\n", ":4: both (1, 2) and (2, 1) are given"},
      {"coordinate real skew-symmetric\n2 2 1\n2 2 1\n", ":3: entry (2, 2) must be zero"},
      {"coordinate complex hermitian\n2 2 1\n1 1 1 1\n", ":3: entry (1, 1) must be real"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(file(text)), HasSubstr("a.mtx" + message));
}

TEST_F(MatrixMarket, SaysWhatElseAFileIs) {
  EXPECT_THAT(refusal(save("a.mtx", "")), HasSubstr("a.mtx: the file is empty"));
  EXPECT_THAT(refusal(save("a.mtx", "\n1 2\n3 4\n")), HasSubstr("a.mtx:2: expected a banner"));
  EXPECT_THAT(refusal(save("a.mtx", "% no more\n")), HasSubstr("ends without a banner"));
  EXPECT_THAT(refusal(save("a.mtx.gz", "\x1f\x8b\x08")), HasSubstr("truncated or damaged"));
  EXPECT_THAT(refusal(save("a.mtx", "\xff\xfe%")), HasSubstr("UTF-16 text is truncated"));
  EXPECT_THAT(refusal(save("a.mtx", "<!DOCTYPE html>\n")), HasSubstr("did the download fail?"));
  EXPECT_THAT(refusal(save("a.mat", "MATLAB 5.0 MAT-file")), HasSubstr("is in MATLAB's format"));
  EXPECT_THAT(refusal(save("a.rua", "1 2\n")), HasSubstr("Harwell-Boeing"));
  EXPECT_THAT(refusal(save("a.bin", std::string("1\0", 2))), HasSubstr("neither text nor a NumPy array"));
  EXPECT_THAT(refusal(save("a.mtx", std::string(17 << 20, '1'))), HasSubstr("a.mtx:1: the line is longer"));
  EXPECT_THAT(refusal(path("absent.mtx")), HasSubstr("absent.mtx: No such file"));
  EXPECT_THAT(refusal(path(".")), HasSubstr("Is a directory"));
}

TEST_F(MatrixMarket, CountsLinesAcrossTheReadBuffer) {
  // With lines of three bytes, some CRLF falls on each side of a boundary between two reads.
  constexpr int count = 100000;
  std::string text = fmt::format("array real general\r\n{} 1\r\n", count + 1);
  for (int i = 0; i < count; ++i) text += "1\r\n";
  EXPECT_THAT(refusal(file(text + "x\r\n")), HasSubstr(fmt::format(":{}: 'x' is not", count + 3)));
}

}  // namespace
}  // namespace tegula::cli
