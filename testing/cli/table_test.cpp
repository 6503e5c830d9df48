#include <fmt/core.h>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;

class Table : public ScratchTest {
 protected:
  std::string file(const std::string& text) const { return save("a.csv", text); }

  void expect_all(const std::vector<std::string>& texts, const Rows& rows) const {
    for (const std::string& text : texts) {
      const std::string message = refusal(file(text));
      EXPECT_EQ(message, "accepted") << text;
      if (message == "accepted") {
        EXPECT_EQ(read_rows(file(text)), rows) << text;
      }
    }
  }

  const Rows sample = {{1.5, -2, 3}, {4, 0.25, 6000}};
};

TEST_F(Table, ReadsWhatNumPyMatlabAndFortranWrite) {
  expect_all(
      {"1.500000000000000000e+00 -2.000000000000000000e+00 3.0e+00\n4.0e+00 2.5e-01 6.0e+03\n",
       "# a, b; c\n# 1 2 3\n1.5,-2,3\n4,0.25,6000\n# end\n",
       "% from MATLAB\n   1.5  -2   3 % first\n\n   4\t0.25  6e3 # second",
       "1.5, -2, 3 # first\n4, 0.25, 6000\n",
       "# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 1.5 -2 3\n 4 0.25 6000\n\n\n",
       "  0.15D+01 -0.20D+01  0.3+001\n  0.40d+01  .25  0.6E+004\n", "1.5,-2,3,\n4,0.25,6000,\n",
       "```csv\n1.5,-2,3\n4,0.25,6000\n```\n", "a | b | c\n---|---|---\n1.5 | -2 | 3\n4 | 0.25 | 6000\n"},
      sample);
  expect_all({" 2*1.5, 0.25-300\n 3*0.\n", "2*1.5 2.5e-301\n0 2*0\n"}, {{1.5, 1.5, 0.25e-300}, {0, 0, 0}});
}

TEST_F(Table, ReadsWhatSpreadsheetsWrite) {
  expect_all({"\ufeff1.5,-2,3\r\n4,0.25,6000\r\n", "1.5,-2,3\r4,0.25,6000\r",
              "\"1.5\",\"-2\",\"3\"\n\"4\",\"0.25\",\"6,000.00\"\n", "\"1,5\",-2,3\n4,\"0,25\",6000\n",
              "1,5;-2;3\n4;0,25;6.000\n", "sep=;\n1,5;\u22122;3\n4;2,5E-01;6\u202f000,0\n",
              "1.5;-2;3\n4;0.25;6'000\n", "1,5\t-2\t3\n4\t0,25\t6000\n", "1,5 -2 3\n4 0,25 6000\n",
              "Table 1: loads,,,\n,,,\n\"a, \"\"in\"\"\nkN\",b,c,\n1.5,-2,3,,\n4,0.25,6000,,\n,,,\n,,,\n",
              ",,,\n,a,b,c\n,1.5,-2,3\n,4,0.25,6000\n", "Gr\366\337e;b;c\nm;s;kg\n1,5;-2;3\n4;0,25;6000\n"},
             sample);
  expect_all({"1,5\n-2\n0,25\n", "x\n1,5\n-2\n0,25\n", "1.5\n-2\n.25", "\"1,5\"\n-2\n\"0,25\"\n"},
             {{1.5}, {-2}, {0.25}});
}

TEST_F(Table, ReadsUtf16InBothByteOrders) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : "#" + std::string(200000, 'c') + "\r\n1.5\t-2\t3\r\n4\t0.25\t6000\r\n") {
    little += {c, 0};
    big += {0, c};
  }
  EXPECT_EQ(read_rows(file(little)), sample);
  EXPECT_EQ(read_rows(file(big)), sample);
}

TEST_F(Table, LeavesOutTheNamesAndLabelsOfPandasAndR) {
  expect_all(
      {"a,b,c\n1.5,-2,3\n4,0.25,6000\n", ",0,1,2\n0,1.5,-2.0,3.0\n1,4.0,0.25,6000.0\n",
       ",a,b,c\n7,1.5,-2,3\n9,4,0.25,6000\n", "     0     1     2\n0  1.5 -2.00     3\n1  4.0  0.25  6000\n",
       "date,a,b,c\n2024-01-31,1.5,-2,3\n2024-02-29,4,0.25,6000\n", "x,1.5,-2,3\ny,4,0.25,6000\n",
       "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,0.25,6000\n",
       "\"\";\"1\";\"2\";\"3\"\n\"1\";1,5;-2;3\n\"2\";4;0,25;6000\n",
       "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3\n\"2\" 4 0.25 6000\n",
       "     [,1]  [,2] [,3]\n[1,]  1.5 -2.00    3\n[2,]  4.0  0.25 6000\n"},
      sample);
}

TEST_F(Table, ReadsComplexNumbers) {
  expect_all({" (1.0e+00+2.0e+00j)  (3.0e+00-4.0e-01j)\n (0.0e+00+5.0e+00j)  (6.0e+00+0.0e+00j)\n",
              " (1.0e+00+2.0e+00j), (3.0e+00+-4.0e-01j)\n5j,(6+0j)\n", "1+2i,3-0.4i\n0+5i,6\n",
              "1 + 2im\t3 - 0.4im\n0 + 5im\t6 + 0im\n", "1+2i;3-0,4i\n5i;6\n",
              "   (1.0,2.0)    (3.0,-0.4)\n ( 0.0D0 , 5.0D0 ) (6.,0.)\n", "(1,2),(3,-0.4)\n(0,5),(6,0)\n"},
             {{1. + 2i, 3. - 0.4i}, {5i, 6}});
}

TEST_F(Table, TakesSmallWholeNumbersAsData) {
  expect_all({"0,1\n1,0\n", "0 1\n1 0\n"}, {{0, 1}, {1, 0}});
  expect_all({"1,2,3\n2,5,6\n3,6,9\n"}, {{1, 2, 3}, {2, 5, 6}, {3, 6, 9}});
  expect_all({"t,y\n0,5\n1,7\n2,8\n"}, {{0, 5}, {1, 7}, {2, 8}});
  expect_all({"0\n1\n2\n"}, {{0}, {1}, {2}});
}

TEST_F(Table, AsksWhereItIsAmbiguousAndTakesEitherAnswer) {
  struct Doubt {
    std::string text;
    std::string message;
    Rows if_yes;
    Rows if_no;
  };
  const auto check = [this](std::optional<bool> TableOptions::*flag, const char* fix,
                            const std::vector<Doubt>& doubts) {
    for (const Doubt& doubt : doubts) {
      EXPECT_THAT(refusal(file(doubt.text)), AllOf(HasSubstr("a.csv:" + doubt.message), HasSubstr(fix)));
      for (const bool answer : {true, false}) {
        TableOptions options;
        options.*flag = answer;
        EXPECT_EQ(read_rows(file(doubt.text), options), answer ? doubt.if_yes : doubt.if_no) << doubt.text;
      }
    }
  };
  check(&TableOptions::decimal_comma, "--decimal comma",
        {{"5\t6\n1,234\t7\n", "2: the mark in '1,234'", {{5, 6}, {1.234, 7}}, {{5, 6}, {1234, 7}}},
         {"1.234;7\n", "1: the mark in '1.234'", {{1234, 7}}, {{1.234, 7}}},
         {"1,234\n5,678\n", "1: '1,234' may be two numbers", {{1.234}, {5.678}}, {{1, 234}, {5, 678}}},
         {"1,5\n7,25\n3,5\n", "1: '1,5' may be two", {{1.5}, {7.25}, {3.5}}, {{1, 5}, {7, 25}, {3, 5}}}});
  check(&TableOptions::header, "--header no",
        {{"0,1,2\n4.5,5,6\n",
          "1: the row, from '0' on, may number the columns",
          {{4.5, 5, 6}},
          {{0, 1, 2}, {4.5, 5, 6}}},
         {"0 1 2\n4 5 6\n", "1: the row, from '0' on", {{4, 5, 6}}, {{0, 1, 2}, {4, 5, 6}}},
         {"0\n4.5\n5.0\n", "1: the row, from '0' on", {{4.5}, {5}}, {{0}, {4.5}, {5}}},
         {"site,2020,2021\nx,4.5,5\n", "1: the row, from '2020' on", {{4.5, 5}}, {{2020, 2021}, {4.5, 5}}},
         {"2 2 3\n1 1 5\n1 2 6\n2 2 7\n",
          "1: this looks like the sizes of a Matrix Market file",
          {{1, 1, 5}, {1, 2, 6}, {2, 2, 7}},
          {{2, 2, 3}, {1, 1, 5}, {1, 2, 6}, {2, 2, 7}}}});
  check(&TableOptions::row_labels, "--row-labels no",
        {{"id,a\n7,1.5\n9,2\n", "2: the first column, from '7' on", {{1.5}, {2}}, {{7, 1.5}, {9, 2}}},
         {"0,1.5\n1,2.0\n2,3.0\n", "1: the first column", {{1.5}, {2}, {3}}, {{0, 1.5}, {1, 2}, {2, 3}}},
         {"0 5\n1 7\n2 8\n", "1: the first column", {{5}, {7}, {8}}, {{0, 5}, {1, 7}, {2, 8}}},
         {"\"1\" 5\n\"2\" 6\n", "1: the first column", {{5}, {6}}, {{1, 5}, {2, 6}}},
         {"a b\n1 5 6\n2 7 8\n", "2: the first column", {{5, 6}, {7, 8}}, {{1, 5, 6}, {2, 7, 8}}}});
}

TEST_F(Table, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1 2 3\n4 5\n", ":2: the row '4 5' has 2 cells, but line 1 has 3"},
      {"2 3\n1 2 3\n4 5 6\n", ":2: the row '1 2 3' has 3 cells, but line 1 has 2"},
      {"a,b,c\n1,2,\n4,5,\n", ":2: the row has 2 cells, but line 1 names 3 columns"},
      {"1,2,3\n4,,6\n", ":2: column 2 is empty"},
      {"1\t2\t3\n4\t\t6\n7\t\t9\n", ":2: column 2 is empty"},
      {",5,3\n4,5,6\n", ":1: the first cell is empty"},
      {",5,3\n,5,6\n7,8,9\n", ":1: column 1 is empty, but not on line 3"},
      {"a\n1.5\n\"\"\n2.5\n", ":3: column 1 is empty"},
      {"1,2,3\n#N/A,5,6\n", ":2: '#N/A' in column 1 is not a number; a matrix can have no missing values"},
      {"1,2,3\n########,5,6\n7,8,9\n", ":2: '########' in column 1 is not a number"},
      {"NA,2,3\nNA,5,6\n", ":1: 'NA' in column 1 is not a number"},
      {"1.O,2,3\n", ":1: '1.O' in column 1 is not a number"},
      {"5%,2,3\n6%,5,6\n", ":1: '5%' in column 1 is not a number"},
      {"x,2,3\n4,5,6\n", ":1: 'x' is not a number, but '4' below it is"},
      {"1,x,3\n4,5,6\n", ":1: 'x' in column 2 is not a number"},
      {"n,a,b\nx,oops,3\ny,5,6\n", ":2: the row has both text and numbers"},
      {"x,u,1\ny,v,2\n", ":2: 'v' is not a number"},
      {"1.5 ******\n", ":1: '******' in column 2 is not a number; Fortran writes that"},
      {"1.50-2.50\n", ":1: '1.50-2.50' in column 1 is not a number"},
      {"1 2\n3 nan\n", ":2: 'nan' in column 2 is not finite"},
      {"1 2\n3 1+1e999j\n", ":2: '1+1e999j' in column 2 is not finite"},
      {"1.5;2\n3;4,5\n", ":2: '4,5' has a decimal comma, but '1.5' on line 1 has a point"},
      {"1;(2,5)\n", ":1: '(2,5)' would be complex, but '1' on line 1 is no such pair"},
      {"1,(2.5)\n", ":1: '(2.5)' in column 2 is not a number"},
      {"x,5,2\ny,3,4\nTotal,8,6\n", ":3: the row 'Total' seems to sum the others"},
      {"1,2\n\"3,4\n", ":2: a quotation mark is not closed"},
      {"1 2\n3 \033[2J\n", ":2: '\\x1b[2J' in column 2"},
      {"999999999999*1\n", ":1: '999999999999*1' makes the row longer"},
      {"# type: sparse matrix\n1 1 5\n",
       ":1: at '# type: sparse matrix', this file of Octave's is not one full"},
      {"# nothing\n", ":1: the file holds no numbers"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(refusal(file(text)), HasSubstr("a.csv" + message)) << text;
}

TEST_F(Table, IsToldFromMatrixMarketByItsContents) {
  EXPECT_EQ(read_rows(file("% a note\n" + array_text(sample))), sample);
}

TEST_F(Table, ServesEveryCommandAndSaysWhatItLeavesOut) {
  const std::string a = file(",u,v\nu,4,0\nv,0,2\n");
  // Fortran's `print *, b` writes a vector as one line.
  const Finished solved = tegula({"solve", a, "/dev/stdin", "-o", path("x.csv")}, "   8.0000   1.0000\n");
  EXPECT_EQ(solved.status, 0);
  EXPECT_THAT(solved.err,
              AllOf(HasSubstr("the numbers start on line 2"), HasSubstr("from 'u' on, is left out")));
  EXPECT_THAT(read_rows(path("x.csv")), ::testing::SizeIs(2));
  EXPECT_NEAR(read_rows(path("x.csv"))[1][0].real(), 0.5, 1e-15);

  const std::string numbered = save("b.csv", "7;8;9\n1;4,000;0\n2;0;2\n");
  for (const char* command : {"eig", "svd"}) {
    const Finished run =
        tegula({command, numbered, "--header", "yes", "--row-labels", "yes", "--decimal", "comma"});
    EXPECT_THAT(run.out, AllOf(HasSubstr("2 x 2"), ::testing::ContainsRegex("from (2 to 4|4 to 2)")))
        << run.err;
  }
}

}  // namespace
}  // namespace tegula::cli
