#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>

#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::complex_literals;

template <class Stored>
std::string bytes_of(const std::vector<Stored>& values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const Stored& value : values) {
    std::string one(reinterpret_cast<const char*>(&value), sizeof value);
    if (order != std::endian::native) std::reverse(one.begin(), one.end());
    bytes += one;
  }
  return bytes;
}

std::string npy(const std::string& dictionary, const std::string& data, char version = 1) {
  const std::string length = bytes_of<std::uint32_t>({static_cast<std::uint32_t>(dictionary.size() + 1)});
  return "\x93NUMPY" + std::string{version, 0} + length.substr(0, version == 1 ? 2 : 4) + dictionary + "\n" +
         data;
}

std::string describe(const std::string& type, const std::string& shape, bool fortran = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", type,
                     fortran ? "True" : "False", shape);
}

class Npy : public ScratchTest {
 protected:
  template <class Stored>
  void expect_row(const std::string& code, const std::vector<Stored>& values,
                  const std::vector<Complex>& row) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      const std::string type = (sizeof(Stored) == 1 ? "|" : order == std::endian::big ? ">" : "<") + code;
      const std::string file =
          npy(describe(type, fmt::format("(1, {})", row.size())), bytes_of(values, order));
      EXPECT_EQ(read_rows(save("a.npy", file)), Rows{row}) << type;
    }
  }
};

TEST_F(Npy, ReadsEveryTypeInBothByteOrders) {
  expect_row<std::uint8_t>("b1", {0, 1}, {0, 1});
  expect_row<std::int8_t>("i1", {-128, 5}, {-128, 5});
  expect_row<std::int16_t>("i2", {-300, 5}, {-300, 5});
  expect_row<std::int32_t>("i4", {-70000, 5}, {-70000, 5});
  expect_row<std::int64_t>("i8", {-5000000000, 5}, {-5e9, 5});
  expect_row<std::uint8_t>("u1", {255}, {255});
  expect_row<std::uint16_t>("u2", {65534}, {65534});
  expect_row<std::uint32_t>("u4", {4000000000}, {4e9});
  expect_row<std::uint64_t>("u8", {std::uint64_t{1} << 63}, {0x1p63});
  expect_row<std::uint16_t>("f2", {0x3c00, 0xc100, 0x7bff, 0x0001, 0}, {1, -2.5, 65504, 0x1p-24, 0});
  expect_row<float>("f4", {0.1F, -2}, {double{0.1F}, -2});
  expect_row<double>("f8", {0.1, 1e-310}, {0.1, 1e-310});
  expect_row<float>("c8", {1, 2, 3, -4}, {1. + 2i, 3. - 4i});
  expect_row<double>("c16", {0.1, 2, 3, -4}, {0.1 + 2i, 3. - 4i});
}

TEST_F(Npy, ReadsEveryVersionOrderAndRank) {
  const std::string data = bytes_of<double>({1, 2, 3, 4, 5, 6});
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(read_rows(save("a.npy", npy(describe("<f8", "(2, 3)"), data, version))),
              (Rows{{1, 2, 3}, {4, 5, 6}}));
  }
  EXPECT_EQ(read_rows(save("a.NPY", npy(describe("<f8", "(2L, 3L)", true), data))),
            (Rows{{1, 3, 5}, {2, 4, 6}}));
  const std::string by_another_writer = R"({"shape":(6,),"fortran_order":False,"descr":"<f8"})";
  const std::string vector = save("no_suffix", npy(by_another_writer, data));
  EXPECT_EQ(read_rows(vector), (Rows{{1}, {2}, {3}, {4}, {5}, {6}}));
  EXPECT_TRUE(open_matrix(vector)->header().vector);
}

TEST_F(Npy, ReadsAFileOfSeveralBlocks) {
  constexpr Index m = 1500;
  constexpr Index n = 1450;
  std::vector<double> values(m * n);
  std::iota(values.begin(), values.end(), 0);
  const std::string data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  for (const bool fortran : {false, true}) {
    const Rows rows = read_rows(save("a.npy", npy(describe("=f8", "(1500, 1450)", fortran), data)));
    Index wrong = 0;
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) wrong += rows[i][j] == values[fortran ? i + j * m : j + i * n] ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0);
  }
}

TEST_F(Npy, NamesTheCause) {
  const std::string two = bytes_of<double>({1, 2});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1 2\n3 4\n", "this is no NumPy file"},
      {npy(describe("<f8", "(2,)"), two, 4), "version 4"},
      {npy(describe("<f8", "(2,)"), two).substr(0, 30), "ends inside its header"},
      {npy(describe("<f8", "(2, 2)"), two), "ends after 2 of its 4 entries"},
      {npy(describe("<f8", "(1, 1)"), two), "more data than the 1 entries"},
      {npy(describe("<f8", "(1, 1, 2)"), two), "has 3 dimensions"},
      {npy(describe("<f8", "()"), two), "has 0 dimensions"},
      {npy(describe("<f8", "(-2,)"), two), "'-2' is not a valid size"},
      {npy(describe("|O", "(2,)"), two), "the type '|O' is not supported"},
      {npy(describe("<f16", "(1,)"), two), "the type '<f16' is not supported"},
      {npy("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (2,)}", two), "holds records"},
      {npy("{'descr': '<f8', 'shape': (2,)}", two), "has no 'fortran_order'"},
      {npy(describe("<f8", "(2, 2)"), bytes_of<double>({1, std::numeric_limits<double>::infinity(), 3, 4})),
       "entry (1, 2), counted from 1, is inf"},
      {npy(describe("<f2", "(1,)"), bytes_of<std::uint16_t>({0x7e00})),
       "entry (1, 1), counted from 1, is nan"},
  };
  for (const auto& [file, message] : cases) {
    EXPECT_THAT(refusal(save("a.npy", file)), AllOf(HasSubstr("a.npy: "), HasSubstr(message)));
  }
}

TEST_F(Npy, WritesTheHeaderThatNumPyDefines) {
  std::vector<double> values = {1, 2};
  OutputFile output(path("x.npy"));
  write_matrix(output, MatrixView<double>(values.data(), 2, 1), true);
  output.commit();
  const std::string type = std::endian::native == std::endian::little ? "<f8" : ">f8";
  EXPECT_EQ(contents(path("x.npy")),
            npy(fmt::format("{:<117}", describe(type, "(2,)", true)), bytes_of(values, std::endian::native)));
}

}  // namespace
}  // namespace tegula::cli
